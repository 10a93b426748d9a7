//! The tiles and the map that all the ROMs show.

/// The characters by tile number. `.` is a dark lamp and `*` a lit one.
const CHARACTERS: &str = "0123456789ABCDEF.* IKMPTX";
/// Five rows of three pixels each, a row to an octal digit.
const SHAPES: [u16; 25] = [
    0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717, 0o25755, 0o65656,
    0o34443, 0o65556, 0o74647, 0o74644, 0o00200, 0o77777, 0o00000, 0o72227, 0o55655, 0o57755, 0o65644, 0o72222,
    0o55255,
];

/// Each tile's two bit planes. Text has colour 1, a dark lamp 2 and a lit one 3.
fn planes() -> impl Iterator<Item = [[u8; 8]; 2]> {
    CHARACTERS.chars().zip(SHAPES).map(|(character, shape)| {
        let mut rows = [0; 8];
        for (row, shift) in rows[1..6].iter_mut().zip([12, 9, 6, 3, 0]) {
            *row = (0..3).filter(|pixel| shape >> shift >> pixel & 1 == 1).map(|pixel| 6 << (2 * pixel)).sum();
        }
        match character {
            '.' => [[0; 8], rows],
            '*' => [rows, rows],
            _ => [rows, [0; 8]],
        }
    })
}

/// The tiles as the NES has them, one plane after the other.
pub fn planar_tiles() -> Vec<u8> {
    planes().flatten().flatten().collect()
}

/// The tiles as the Game Boy and the SNES have them, row by row.
pub fn interleaved_tiles() -> Vec<u8> {
    planes().flat_map(|[low, high]| (0..8).flat_map(move |row| [low[row], high[row]])).collect()
}

/// 30 rows of 32 tiles, with a label for each pad.
pub fn map(pads: &[&str]) -> Vec<u8> {
    let tile = |character| CHARACTERS.find(character).unwrap() as u8;
    let mut map = vec![tile(' '); 30 * 32];
    let labels = [(9, "  TICKBACK"), (17, "MIX")].into_iter().chain([12, 14].into_iter().zip(pads.iter().copied()));
    for (row, label) in labels {
        map[row * 32 + 10..].iter_mut().zip(label.chars()).for_each(|(cell, character)| *cell = tile(character));
    }
    map
}
