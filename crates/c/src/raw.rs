//! Reads and writes what C points to. A pointer that is not null is trusted to be good for its length.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::error::{Failure, Fallible};

/// Some bytes. `data` may be null if `length` is 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbBytes {
    pub data: *const c_void,
    pub length: usize,
}

impl TbBytes {
    pub(crate) const NONE: TbBytes = TbBytes { data: ptr::null(), length: 0 };

    pub(crate) fn of(bytes: &[u8]) -> TbBytes {
        if bytes.is_empty() { TbBytes::NONE } else { TbBytes { data: bytes.as_ptr().cast(), length: bytes.len() } }
    }

    pub(crate) unsafe fn get<'a>(self, name: &str, most: usize) -> Fallible<&'a [u8]> {
        unsafe { items(name, self.data.cast(), self.length, most) }
    }
}

pub(crate) fn null(name: &str) -> Failure {
    Failure::argument(name, "it is null")
}

pub(crate) fn unknown_field(name: &str) -> Failure {
    Failure::argument(name, "it sets a field that this version of the library lacks")
}

pub(crate) fn at_most(name: &str, length: usize, most: usize) -> Fallible {
    let refuse = || Failure::argument(name, format!("its length is {length}, and the limit is {most}"));
    (length <= most).then_some(()).ok_or_else(refuse)
}

/// Up to `most` items. A count that is too high is refused before anything is read.
pub(crate) unsafe fn items<'a, T>(name: &str, first: *const T, count: usize, most: usize) -> Fallible<&'a [T]> {
    at_most(name, count, most)?;
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(null(name)),
        _ => Ok(unsafe { slice::from_raw_parts(first, count) }),
    }
}

pub(crate) unsafe fn optional_text<'a>(name: &str, text: *const c_char) -> Fallible<Option<&'a str>> {
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|error| Failure::argument(name, error))
}

pub(crate) unsafe fn text<'a>(name: &str, text: *const c_char) -> Fallible<&'a str> {
    unsafe { optional_text(name, text) }?.ok_or_else(|| null(name))
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Keeps the texts that a struct for C points to.
#[derive(Default)]
pub(crate) struct Texts(Vec<CString>);

impl Texts {
    /// Lets go of those of the last struct.
    pub fn clear(&mut self) -> &mut Texts {
        self.0.clear();
        self
    }

    pub fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push(c_text(text));
        self.0[self.0.len() - 1].as_ptr()
    }
}

pub(crate) unsafe fn put_text(text: &str, buffer: *mut c_char, capacity: usize) -> Fallible {
    let text = c_text(text);
    match text.as_bytes_with_nul().len() {
        _ if buffer.is_null() => Err(null("buffer")),
        length if length > capacity => {
            Err(Failure::argument("capacity", format!("it is {capacity}, and the text takes {length}")))
        }
        length => {
            unsafe { buffer.copy_from_nonoverlapping(text.as_ptr(), length) };
            Ok(())
        }
    }
}

/// A place for a result. It is checked before the work is done, so that a wrong call loses nothing.
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    pub unsafe fn new(name: &str, place: *mut T) -> Fallible<Out<T>> {
        if place.is_null() { Err(null(name)) } else { Ok(Out(place)) }
    }

    pub fn put(self, value: T) {
        unsafe { self.0.write(value) }
    }
}

/// A struct whose first field is its size, and of which zeros are a valid value.
pub(crate) trait Growing: Sized {
    /// Its sizes in earlier headers, padding included.
    const EARLIER: &[usize] = &[];
}

/// The size that the caller's header gives a struct.
unsafe fn size<T: Growing>(name: &str, sized: *const T) -> Fallible<usize> {
    const MOST: usize = 4096;
    let size = *unsafe { sized.cast::<usize>().as_ref() }.ok_or_else(|| null(name))?;
    let known = (size_of::<T>()..=MOST).contains(&size) || T::EARLIER.contains(&size);
    known
        .then_some(size)
        .ok_or_else(|| Failure::argument(name, format!("its `size` is {size}; set that to its sizeof")))
}

/// Reads a struct that carries its size. What one from an earlier header lacks is zero. One from a newer header will do
/// if it sets nothing that is unknown here.
pub(crate) unsafe fn read<T: Growing>(name: &str, sized: *const T) -> Fallible<T> {
    let (size, mut value) = (unsafe { size(name, sized) }?, MaybeUninit::<T>::zeroed());
    let (bytes, shared) = (sized.cast::<u8>(), size.min(size_of::<T>()));
    if unsafe { slice::from_raw_parts(bytes.add(shared), size - shared) }.iter().any(|byte| *byte != 0) {
        return Err(unknown_field(name));
    }
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes, shared);
        Ok(value.assume_init())
    }
}

/// A place for a struct that carries its size. The caller's `size` stays, and fields unknown here become zero.
pub(crate) struct SizedOut<T>(*mut T, usize);

impl<T: Growing> SizedOut<T> {
    pub unsafe fn new(name: &str, sized: *mut T) -> Fallible<SizedOut<T>> {
        Ok(SizedOut(sized, unsafe { size(name, sized) }?))
    }

    pub fn put(self, value: T) {
        let (place, size, shared) = (self.0.cast::<u8>(), self.1, self.1.min(size_of::<T>()));
        unsafe {
            place.copy_from_nonoverlapping(ptr::from_ref(&value).cast(), shared);
            place.cast::<usize>().write(size);
            place.add(shared).write_bytes(0, size - shared);
        }
    }
}
