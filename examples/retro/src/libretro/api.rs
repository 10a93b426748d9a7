//! The part of libretro's C interface that is used, and the library that has it.

use std::ffi::{c_char, c_uint, c_void};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;
use tempfile::TempDir;

pub const JOYPAD: c_uint = 1;

#[repr(C)]
pub struct SystemInfo {
    pub name: *const c_char,
    pub version: *const c_char,
    pub extensions: *const c_char,
    pub needs_path: bool,
    pub blocks_extraction: bool,
}

#[repr(C)]
pub struct GameInfo {
    pub path: *const c_char,
    pub data: *const u8,
    pub size: usize,
    pub meta: *const c_char,
}

#[repr(C)]
#[derive(Default)]
pub struct AvInfo {
    pub size: [c_uint; 2],
    pub largest_size: [c_uint; 2],
    pub aspect: f32,
    // The first of a nested struct, which its doubles align in the same way.
    pub fps: f64,
    pub sample_rate: f64,
}

#[repr(C)]
pub struct InputDescriptor {
    pub port: c_uint,
    pub device: c_uint,
    pub index: c_uint,
    pub id: c_uint,
    pub description: *const c_char,
}

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// A core's functions, which last as long as this does.
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
            _copy: Option<TempDir>,
        }

        impl Api {
            fn find(library: Library, copy: Option<TempDir>) -> Result<Api, String> {
                $(
                    let symbol = concat!("retro_", stringify!($name));
                    // SAFETY: libretro gives the function of this name this type.
                    let found = unsafe { library.get(symbol.as_bytes()) };
                    let $name = *found.map_err(|_| format!("it is no libretro core, since it lacks {symbol}"))?;
                )*
                Ok(Api { $($name,)* _library: library, _copy: copy })
            }
        }
    };
}

api! {
    api_version() -> c_uint;
    set_environment(unsafe extern "C" fn(c_uint, *mut c_void) -> bool);
    set_video_refresh(unsafe extern "C" fn(*const u8, c_uint, c_uint, usize));
    set_audio_sample(extern "C" fn(i16, i16));
    set_audio_sample_batch(extern "C" fn(*const i16, usize) -> usize);
    set_input_poll(extern "C" fn());
    set_input_state(extern "C" fn(c_uint, c_uint, c_uint, c_uint) -> i16);
    init();
    deinit();
    get_system_info(*mut SystemInfo);
    get_system_av_info(*mut AvInfo);
    set_controller_port_device(c_uint, c_uint);
    load_game(*const GameInfo) -> bool;
    unload_game();
    run();
    serialize_size() -> usize;
    serialize(*mut u8, usize) -> bool;
    unserialize(*const u8, usize) -> bool;
}

impl Api {
    /// A core keeps its machine in globals, and a file that is loaded twice shares them. So every core but the
    /// process's first is loaded from a copy.
    pub fn open(path: &Path) -> Result<Api, Box<dyn std::error::Error>> {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        // A bare name would be looked for among the system's libraries.
        let (mut path, mut copy) = (path.canonicalize()?, None);
        if !path.is_file() {
            return Err("it is not a regular file".into());
        }
        if TAKEN.swap(true, Ordering::Relaxed) {
            let twin = copy.insert(TempDir::new()?).path().join(path.file_name().unwrap_or_default());
            std::fs::copy(&path, &twin)?;
            path = twin;
        }
        // SAFETY: a core is native code that the user has chosen to run.
        let library = unsafe { Library::new(&path) }?;
        // Where a loaded file can be removed, a process that is killed leaves none behind.
        let api = Api::find(library, copy.filter(|_| cfg!(not(unix))))?;
        // SAFETY: this may be called at any time.
        match unsafe { (api.api_version)() } {
            1 => Ok(api),
            version => Err(format!("it is for version {version} of libretro, and not 1").into()),
        }
    }
}
