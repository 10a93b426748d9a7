//! One player's input.

use tickback::input::Input;

/// GGPO's own limit is 9 bytes. With this one an input is still copied without a call, many times in each rollback.
pub(super) const MAX_INPUT: usize = 64;

/// The bytes beyond the game's input are zero.
#[derive(Clone, Copy)]
pub(super) struct Keys(pub [u8; MAX_INPUT]);

impl Input for Keys {
    const SIZE: usize = MAX_INPUT;

    #[inline]
    fn blank() -> Keys {
        Keys([0; _])
    }

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        copy(out, &self.0[..out.len()]);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Option<Keys> {
        let mut keys = Keys::blank();
        copy(keys.0.get_mut(..bytes.len())?, bytes);
        Some(keys)
    }
}

/// `copy_from_slice`, but the usual sizes of an input or a row of them take one move.
#[inline]
pub(super) fn copy(to: &mut [u8], from: &[u8]) {
    fn exactly<const N: usize>(to: &mut [u8], from: &[u8]) -> Option<()> {
        *<&mut [u8; N]>::try_from(to).ok()? = from.try_into().ok()?;
        Some(())
    }
    let moved = match to.len() {
        2 => exactly::<2>(to, from),
        4 => exactly::<4>(to, from),
        8 => exactly::<8>(to, from),
        _ => None,
    };
    moved.unwrap_or_else(|| to.copy_from_slice(from));
}
