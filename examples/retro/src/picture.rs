//! A core's picture, in one pixel format.

/// How a core lays out a pixel.
#[derive(Clone, Copy, Default)]
pub(crate) enum Format {
    #[default]
    Xrgb1555,
    Xrgb8888,
    Rgb565,
}

impl Format {
    pub fn bytes(self) -> usize {
        if matches!(self, Format::Xrgb8888) { 4 } else { 2 }
    }
}

/// The last frame that was shown. It is empty before the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picture {
    /// Pixels in a row.
    pub width: u16,
    /// Rows.
    pub height: u16,
    /// Red, green, blue and alpha, row by row from the top left.
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub(crate) fn fill<'a>(&mut self, format: Format, width: u16, rows: impl ExactSizeIterator<Item = &'a [u8]>) {
        (self.width, self.height) = (width, rows.len() as u16);
        self.pixels.clear();
        for row in rows {
            let narrow = row.as_chunks().0.iter().map(|&bytes| u16::from_ne_bytes(bytes));
            match format {
                Format::Xrgb1555 => self.pixels.extend(narrow.map(|it| widen(it, 5))),
                Format::Rgb565 => self.pixels.extend(narrow.map(|it| widen(it, 6))),
                Format::Xrgb8888 => self.pixels.extend(
                    row.as_chunks().0.iter().map(|&bytes| (u32::from_ne_bytes(bytes) << 8 | 0xff).to_be_bytes()),
                ),
            }
        }
    }
}

fn widen(pixel: u16, green_bits: u16) -> [u8; 4] {
    let channel = |shift: u16, bits: u16| {
        let most = (1 << bits) - 1;
        ((pixel >> shift & most) * 255 / most) as u8
    };
    [channel(5 + green_bits, 5), channel(5, green_bits), channel(0, 5), 0xff]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_gives_the_same_primaries() {
        let rows = [
            (Format::Xrgb1555, [0xfc00, 0x03e0, 0x001f].map(u16::to_ne_bytes).concat()),
            (Format::Rgb565, [0xf800, 0x07e0, 0x001f].map(u16::to_ne_bytes).concat()),
            (Format::Xrgb8888, [0x12ff_0000, 0xff00, 0xff].map(u32::to_ne_bytes).concat()),
        ];
        for (format, row) in rows {
            let mut picture = Picture::default();
            picture.fill(format, 3, [&row[..]].into_iter());
            assert_eq!(picture.pixels, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]);
        }
    }
}
