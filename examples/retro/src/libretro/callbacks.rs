//! What a core calls.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};

use super::PORTS;
use super::api::{InputDescriptor, JOYPAD};
use crate::picture::{Format, Picture};

const GET_CAN_DUPE: c_uint = 3;
const GET_SYSTEM_DIRECTORY: c_uint = 9;
const SET_PIXEL_FORMAT: c_uint = 10;
const SET_INPUT_DESCRIPTORS: c_uint = 11;
const GET_AUDIO_VIDEO_ENABLE: c_uint = 47 | 0x10000;

/// What one core's callbacks read and write.
#[derive(Default)]
pub struct Exchange {
    pub pads: [u16; PORTS],
    pub wants_picture: bool,
    pub picture: Picture,
    /// Whether the core said that the picture is as before.
    pub repeated: bool,
    /// Whether the core has described the buttons of its first port, and of no other.
    pub has_one_pad: bool,
    pub system_folder: CString,
    pub format: Format,
}

thread_local! {
    // Callbacks carry no pointer of ours.
    static CURRENT: RefCell<Option<Exchange>> = const { RefCell::new(None) };
}

impl Exchange {
    /// Lends this to the callbacks for the length of a call into the core.
    pub fn during<R>(&mut self, call: impl FnOnce() -> R) -> R {
        CURRENT.set(Some(std::mem::take(self)));
        let result = call();
        *self = CURRENT.take().unwrap_or_default();
        result
    }
}

/// A call from one of the core's own threads finds nothing.
fn with<R: Default>(answer: impl FnOnce(&mut Exchange) -> R) -> R {
    CURRENT.try_with(|current| current.borrow_mut().as_mut().map(answer)).ok().flatten().unwrap_or_default()
}

/// No option is ever answered, so every peer's core runs on its defaults.
pub unsafe extern "C" fn environment(command: c_uint, data: *mut c_void) -> bool {
    if data.is_null() {
        return false;
    }
    // SAFETY: libretro says what `data` points to for each command. A list of descriptors ends with one that has no text.
    with(|exchange| unsafe {
        match command {
            GET_CAN_DUPE => data.cast::<bool>().write(true),
            GET_SYSTEM_DIRECTORY => data.cast::<*const c_char>().write(exchange.system_folder.as_ptr()),
            // The lowest bit asks for the picture. The next would ask for sound.
            GET_AUDIO_VIDEO_ENABLE => data.cast::<c_int>().write(exchange.wants_picture.into()),
            SET_PIXEL_FORMAT => match data.cast::<c_int>().read() {
                0 => exchange.format = Format::Xrgb1555,
                1 => exchange.format = Format::Xrgb8888,
                2 => exchange.format = Format::Rgb565,
                _ => return false,
            },
            SET_INPUT_DESCRIPTORS => {
                let all = (0..).map(|index| &*data.cast::<InputDescriptor>().add(index));
                exchange.has_one_pad =
                    all.take_while(|it| !it.description.is_null()).map(|it| it.port).max() == Some(0);
            }
            _ => return false,
        }
        true
    })
}

pub unsafe extern "C" fn video(data: *const u8, width: c_uint, height: c_uint, pitch: usize) {
    with(|exchange| {
        exchange.repeated = data.is_null();
        let (Ok(width), Ok(height)) = (u16::try_from(width), u16::try_from(height)) else { return };
        let length = usize::from(width) * exchange.format.bytes();
        if exchange.wants_picture && !data.is_null() && length <= pitch {
            // SAFETY: the core gives `height` rows of `width` pixels, each `pitch` bytes after the last.
            let row = |y: usize| unsafe { std::slice::from_raw_parts(data.add(y * pitch), length) };
            exchange.picture.fill(exchange.format, width, (0..height.into()).map(row));
        }
    });
}

pub extern "C" fn input(port: c_uint, device: c_uint, _index: c_uint, button: c_uint) -> i16 {
    let pad = with(|exchange| exchange.pads.get(port as usize).copied().filter(|_| device == JOYPAD));
    pad.and_then(|pad| pad.checked_shr(button)).map_or(0, |bits| (bits & 1) as i16)
}

pub extern "C" fn poll() {}

pub extern "C" fn drop_sample(_left: i16, _right: i16) {}

pub extern "C" fn drop_samples(_samples: *const i16, count: usize) -> usize {
    count
}
