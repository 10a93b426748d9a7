//! A libretro core behind safe calls. All of the crate's `unsafe` is in this module.

#![allow(unsafe_code)]

mod api;
mod callbacks;
mod chatter;

use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;
use std::path::Path;
use std::ptr::null;
use std::rc::Rc;

use api::{Api, AvInfo, GameInfo, JOYPAD, SystemInfo};
use callbacks::Exchange;
use tickback::limits;

use crate::{Error, Picture};

/// The joypads that are plugged in.
pub const PORTS: usize = 2;

/// How often a core has been asked for each thing that takes time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    /// Of `retro_run`.
    pub runs: u64,
    /// Of `retro_serialize`.
    pub saves: u64,
    /// Of `retro_unserialize`.
    pub loads: u64,
}

/// A core with a ROM in it, as libretro gives it: nothing here makes it fit for rollback.
pub struct Core {
    api: Api,
    exchange: Exchange,
    name: String,
    av: AvInfo,
    calls: Calls,
    /// The ROM and its path once it is loaded, since a core may keep pointers to both.
    content: Option<(Rc<[u8]>, CString)>,
    /// A core's coroutines belong to one thread.
    _thread: PhantomData<*const ()>,
}

impl Core {
    /// Loads the core at `path`, and then `rom`, which was read from `rom_path`. Firmware is looked for beside the ROM.
    pub fn open(path: &Path, rom_path: &Path, rom: Rc<[u8]>) -> Result<Core, Error> {
        let bad_rom = |cause: String| Error::new("ROM", rom_path, cause);
        let whole_path = std::path::absolute(rom_path).map_err(|error| bad_rom(error.to_string()))?;
        let c_path = |path: &Path| CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default();
        let (file, system_folder) = (c_path(&whole_path), c_path(whole_path.parent().unwrap_or(&whole_path)));
        let api = Api::open(path).map_err(|cause| Error::new("core", path, cause))?;
        let mut exchange = Exchange { system_folder, ..Exchange::default() };
        let mut info = SystemInfo {
            name: null(),
            version: null(),
            extensions: null(),
            needs_path: false,
            blocks_extraction: false,
        };
        // SAFETY: these are libretro's first calls, in its order, and the texts that it gives are static.
        let [name, version, extensions] = exchange.during(|| unsafe {
            (api.set_environment)(callbacks::environment);
            (api.set_video_refresh)(callbacks::video);
            (api.set_audio_sample)(callbacks::drop_sample);
            (api.set_audio_sample_batch)(callbacks::drop_samples);
            (api.set_input_poll)(callbacks::poll);
            (api.set_input_state)(callbacks::input);
            chatter::diverted(|| (api.init)());
            (api.get_system_info)(&mut info);
            [info.name, info.version, info.extensions].map(|it| text(it))
        });
        let (name, av, calls) = (format!("{name} {version}"), AvInfo::default(), Calls::default());
        let mut core = Core { api, exchange, name, av, calls, content: None, _thread: PhantomData };
        // Some cores take any bytes for a ROM, and then run them.
        let extension = rom_path.extension().unwrap_or_default();
        if !extensions.is_empty() && !extensions.split('|').any(|it| extension.eq_ignore_ascii_case(it)) {
            return Err(bad_rom(format!("{} takes only files that end in {extensions}", core.name)));
        }
        if !chatter::diverted(|| core.insert(rom, file)) {
            return Err(bad_rom(format!("{} cannot load it", core.name)));
        }
        Ok(core)
    }

    fn insert(&mut self, rom: Rc<[u8]>, path: CString) -> bool {
        let game = GameInfo { path: path.as_ptr(), data: rom.as_ptr(), size: rom.len(), meta: null() };
        let Core { api, exchange, av, content, .. } = self;
        // SAFETY: the core is initialised, and `content` keeps what `game` points to until it is unloaded.
        exchange.during(|| unsafe {
            if (api.load_game)(&game) {
                *content = Some((rom, path));
                (api.get_system_av_info)(av);
                (0..PORTS as u32).for_each(|port| (api.set_controller_port_device)(port, JOYPAD));
            }
        });
        content.is_some()
    }

    /// Its name and version.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Frames a second.
    pub fn frame_rate(&self) -> f64 {
        self.av.fps
    }

    /// The picture's width over its height on the real screen, if that is not the ratio of its pixels.
    pub fn aspect(&self) -> Option<f32> {
        Some(self.av.aspect).filter(|aspect| (0.1..10.0).contains(aspect))
    }

    /// Whether it reads the first port alone, as a handheld does.
    pub fn has_one_pad(&self) -> bool {
        self.exchange.has_one_pad
    }

    /// The pads of the last run, which are also what the core reads during a save.
    pub fn pads(&self) -> [u16; PORTS] {
        self.exchange.pads
    }

    /// The picture of the last run that was asked for one.
    pub fn picture(&self) -> &Picture {
        &self.exchange.picture
    }

    /// What it has been asked for so far.
    pub fn calls(&self) -> Calls {
        self.calls
    }

    /// Runs a frame. Returns false if the core only repeated its last picture.
    pub fn run(&mut self, pads: [u16; PORTS], wants_picture: bool) -> bool {
        (self.exchange.pads, self.exchange.wants_picture, self.exchange.repeated) = (pads, wants_picture, false);
        self.calls.runs += 1;
        // SAFETY: a game is loaded.
        self.exchange.during(|| unsafe { (self.api.run)() });
        !self.exchange.repeated
    }

    /// Makes `bytes` the core's state. Returns false if it has none to give, or one that is too large to send.
    #[must_use]
    pub fn save(&mut self, bytes: &mut Vec<u8>) -> bool {
        self.calls.saves += 1;
        // SAFETY: a game is loaded, and the core is given the room that it asked for.
        self.exchange.during(|| unsafe {
            let size = (self.api.serialize_size)();
            (1..=limits::STATE).contains(&size) && {
                // A core need not write every byte.
                bytes.clear();
                bytes.resize(size, 0);
                (self.api.serialize)(bytes.as_mut_ptr(), size)
            }
        })
    }

    /// Hands the core a state, which it is trusted to check. Returns false if it refuses.
    #[must_use]
    pub fn load(&mut self, bytes: &[u8]) -> bool {
        self.calls.loads += 1;
        // SAFETY: a game is loaded, and the length is that of the bytes.
        self.exchange.during(|| unsafe { (self.api.unserialize)(bytes.as_ptr(), bytes.len()) })
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // SAFETY: these are libretro's last calls, and the library is closed after them.
        self.exchange.during(|| unsafe {
            if self.content.is_some() {
                (self.api.unload_game)();
            }
            (self.api.deinit)();
        });
    }
}

/// `pointer` must be null or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: as the caller promises.
    if pointer.is_null() { String::new() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().trim().into() }
}
