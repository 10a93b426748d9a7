//! Prints checksums that must be the same on every target and in every profile.

mod sums;

/// Line `index` of the output. wasm32 has nowhere to print, so node calls this.
#[unsafe(no_mangle)]
pub extern "C" fn golden(index: usize) -> u64 {
    sums::ALL[index]()
}

fn main() {
    print!("{}", sums::report());
}
