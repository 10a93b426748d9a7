//! Every packet decoder, and a host fed a stranger's datagrams.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tickback::lab::hostile::packet(data));
