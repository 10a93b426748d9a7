//! Turns a listing into machine code.

use std::collections::HashMap;

/// Machine code, and where its labels are.
pub struct Program {
    pub code: Vec<u8>,
    labels: HashMap<String, u16>,
}

impl Program {
    /// A listing has bytes in hexadecimal, `label:`, `@label` for an address, `~label` for a branch, and `; comments`.
    pub fn assemble(listing: &str, origin: u16) -> Program {
        let mut program = Program { code: Vec::new(), labels: HashMap::new() };
        for last_pass in [false, true] {
            program.code.clear();
            for word in listing.lines().flat_map(|line| line.split(';').next().unwrap().split_whitespace()) {
                let here = origin + program.code.len() as u16;
                let target = |label: &str| if last_pass { program.labels[label] } else { here };
                if let Some(label) = word.strip_suffix(':') {
                    program.labels.insert(label.into(), here);
                } else if let Some(label) = word.strip_prefix('@') {
                    program.code.extend(target(label).to_le_bytes());
                } else if let Some(label) = word.strip_prefix('~') {
                    let distance = i32::from(target(label)) - i32::from(here + 1);
                    program.code.push(i8::try_from(distance).unwrap() as u8);
                } else {
                    program.code.push(u8::from_str_radix(word, 16).unwrap());
                }
            }
        }
        program
    }

    /// A label's address, low byte first.
    pub fn address(&self, label: &str) -> [u8; 2] {
        self.labels[label].to_le_bytes()
    }
}
