//! Reading, playing, seeking and verifying a replay file. Seed it with `tests/fixtures`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tickback::replay::fuzz(data));
