//! A live match in which one authenticated peer sends anything.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tickback::lab::hostile::session(data));
