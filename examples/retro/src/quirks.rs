//! What each known core needs before it can be rolled back.

use tickback::state::Checksum;

/// When a core is brought to rest, so that it plays alike on peers that save and load on different frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Settle {
    /// Never: neither a save nor a load changes anything
    Never,
    /// Save before the pads change: a save runs the core a little further, and it may read them
    Input,
    /// Save and load after every frame: the slowest and the safest
    Always,
}

#[derive(Clone, Copy)]
pub(crate) struct Quirks {
    pub settle: Settle,
    /// The buttons that reach the core.
    pub buttons: u16,
    /// To keep its sound in step, it sometimes runs nothing, by a count that is not in its state.
    pub skips_runs: bool,
    /// It reads a whole state, whatever length it is told.
    pub ignores_length: bool,
    /// Hashes a state that holds junk.
    pub hash: Option<fn(&[u8]) -> Checksum>,
}

impl Quirks {
    /// Those of the core with this name and version.
    pub fn of(core: &str, rom: &[u8]) -> Quirks {
        let unknown =
            Quirks { settle: Settle::Always, buttons: u16::MAX, skips_runs: false, ignores_length: false, hash: None };
        match core.split(' ').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            // Its other buttons are turbo fire and the like, which count frames outside its state.
            "nestopia" => Quirks { settle: Settle::Never, buttons: 0x1fd, ..unknown },
            "gambatte" => Quirks {
                settle: Settle::Never,
                skips_runs: true,
                ignores_length: true,
                hash: Some(hash_gambatte),
                ..unknown
            },
            // A save runs each of its threads on to a resting point. A chip with a thread then gets ahead of the CPU.
            "bsnes-mercury" if core.contains("Performance") && has_no_chip(rom) => {
                Quirks { settle: Settle::Input, ignores_length: true, ..unknown }
            }
            "bsnes-mercury" => Quirks { ignores_length: true, ..unknown },
            _ => unknown,
        }
    }
}

/// Whether a SNES ROM says that its cartridge holds only memory.
fn has_no_chip(rom: &[u8]) -> bool {
    // Some files start with 512 bytes from the device that copied them.
    let headers = [0x7fc0, 0xffc0, 0x40_ffc0].map(|at| rom.get(rom.len() % 1024 + at..)?.first_chunk::<32>());
    let genuine = headers.into_iter().flatten().filter(|it| it[28] == !it[30] && it[29] == !it[31]);
    genuine.map(|header| header[22]).max().is_some_and(|kind| kind <= 2)
}

/// Gambatte saves the registers of every kind of cartridge, and takes those that this one lacks from its stack.
/// A state is a list of fields: a name, a zero, a length of three bytes, and the value.
fn hash_gambatte(state: &[u8]) -> Checksum {
    const JUNK: [&[u8]; 3] = [b"rambank", b"rambmod", b"rombank"];
    let (mut clean, mut at) = (state.to_vec(), 0);
    // Its first two bytes are 0 and 1, and then comes a thumbnail with no name.
    let mut name_length = Some(1);
    while let Some(end) = name_length.map(|length| at + length)
        && let Some(&[high, middle, low]) = state.get(end + 1..end + 4)
    {
        let value = end + 4..end + 4 + u32::from_be_bytes([0, high, middle, low]) as usize;
        if JUNK.contains(&&state[at..end]) {
            clean.get_mut(value.clone()).unwrap_or_default().fill(0);
        }
        at = value.end;
        name_length = state.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == 0));
    }
    Checksum::of(&clean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gambatte_is_hashed_without_its_junk_alone() {
        let state =
            |bank: u8, ram: u8| [&b"\0\x01\0\0\0rombank\0\0\0\x01"[..], &[bank], b"wram\0\0\0\x01", &[ram]].concat();
        assert_eq!(hash_gambatte(&state(1, 7)), hash_gambatte(&state(2, 7)));
        assert_ne!(hash_gambatte(&state(1, 7)), hash_gambatte(&state(1, 8)));
        let whole = state(1, 7);
        (0..whole.len()).for_each(|length| assert_ne!(hash_gambatte(&whole[..length]), hash_gambatte(&whole)));
    }

    #[test]
    fn bsnes_always_settles_unless_its_cartridge_is_known_to_be_plain() {
        let settle = |rom: &[u8]| Quirks::of("bsnes-mercury v094 (Performance)", rom).settle;
        let mut rom = vec![0; 0x8000];
        assert_eq!(settle(&rom), Settle::Always);
        rom[0x7fdc..0x7fde].fill(0xff);
        assert_eq!([settle(&rom), settle(&[&[0; 512], &rom[..]].concat())], [Settle::Input; 2]);
        assert_eq!(Quirks::of("bsnes-mercury v094 (Accuracy)", &rom).settle, Settle::Always);
        rom[0x7fd6] = 0x34;
        assert_eq!([settle(&rom), settle(&[1])], [Settle::Always; 2]);
    }
}
