//! `ggpo_log`. Rust cannot take C's variable arguments, so it hands the call on to `fprintf`, whose shape is the same.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::session::Session;
use crate::raw;

type File = *mut c_void;

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    fn fopen(path: *const c_char, mode: *const c_char) -> File;
    fn setbuf(file: File, buffer: *mut c_char);
    fn fclose(file: File) -> c_int;
    fn fprintf(file: File, format: *const c_char, ...) -> c_int;
    /// A `va_list` is passed as one pointer in every ABI that Rust has.
    fn vfprintf(file: File, format: *const c_char, arguments: *mut c_void) -> c_int;
}

/// `ggpo_log` knows this layout.
#[repr(C)]
pub(super) struct Log {
    /// Null while nothing is logged.
    file: Cell<File>,
    print: unsafe extern "C" fn(File, *const c_char, ...) -> c_int,
}

impl Log {
    pub fn new() -> Log {
        Log { file: Cell::new(ptr::null_mut()), print: fprintf }
    }

    /// Goes on in a file, which is appended to or emptied. If that cannot be opened, nothing is logged.
    pub fn open(&self, path: &str, append: bool) {
        self.close();
        self.file.set(unsafe { fopen(raw::c_text(path).as_ptr(), if append { c"a" } else { c"w" }.as_ptr()) });
        if !self.file.get().is_null() {
            // The last lines before a crash are those that matter.
            unsafe { setbuf(self.file.get(), ptr::null_mut()) };
        }
    }

    pub fn close(&self) {
        let file = self.file.replace(ptr::null_mut());
        if !file.is_null() {
            unsafe { fclose(file) };
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.close();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_logv(session: *const Session, format: *const c_char, arguments: *mut c_void) {
    let file = unsafe { session.as_ref() }.map_or(ptr::null_mut(), |session| session.client.log.file.get());
    if !file.is_null() && !format.is_null() {
        unsafe { vfprintf(file, format, arguments) };
    }
}

/// Takes the registers of the first two arguments.
#[cfg(target_arch = "x86_64")]
macro_rules! hand_on {
    ($session:literal, $format:literal) => {
        std::arch::naked_asm!(
            concat!("test ", $session, ", ", $session),
            "jz 2f",
            concat!("test ", $format, ", ", $format),
            "jz 2f",
            concat!("mov r11, [", $session, "]"),
            concat!("mov ", $session, ", [r11]"),
            concat!("test ", $session, ", ", $session),
            "jz 2f",
            "jmp qword ptr [r11 + 8]",
            "2: ret",
        )
    };
}

/// Puts the log's file in the place of the session, and jumps to the log's `print`. It returns if anything is null.
#[cfg(any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64"))]
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_log(session: *const Session, format: *const c_char) {
    #[cfg(all(target_arch = "x86_64", windows))]
    hand_on!("rcx", "rdx");
    #[cfg(all(target_arch = "x86_64", not(windows)))]
    hand_on!("rdi", "rsi");
    #[cfg(target_arch = "x86")]
    std::arch::naked_asm!(
        "mov eax, [esp + 4]",
        "test eax, eax",
        "jz 2f",
        "cmp dword ptr [esp + 8], 0",
        "jz 2f",
        "mov eax, [eax]",
        "mov ecx, [eax]",
        "test ecx, ecx",
        "jz 2f",
        "mov [esp + 4], ecx",
        "jmp dword ptr [eax + 4]",
        "2: ret",
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        "cbz x0, 2f",
        "cbz x1, 2f",
        "ldr x16, [x0]",
        "ldp x0, x16, [x16]",
        "cbz x0, 2f",
        "br x16",
        "2: ret",
    );
}

/// On any other processor the format is logged as it stands.
#[cfg(not(any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64")))]
#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_log(session: *const Session, format: *const c_char) {
    let Some(Log { file, print }) = unsafe { session.as_ref() }.map(|session| &session.client.log) else { return };
    if !file.get().is_null() && !format.is_null() {
        unsafe { print(file.get(), c"%s".as_ptr(), format) };
    }
}
