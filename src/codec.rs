//! The integers that packets and files are made of.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{limits, metered};

/// Bytes that do not follow their format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed;

/// Reads from the front of a slice.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(Malformed)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*array)
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return if shift == 63 && byte > 1 { Err(Malformed) } else { Ok(value) };
            }
        }
        Err(Malformed)
    }

    /// A varint of at most `limit`.
    pub fn count(&mut self, limit: usize) -> Result<usize, Malformed> {
        usize::try_from(self.varint()?).ok().filter(|&count| count <= limit).ok_or(Malformed)
    }

    /// The length, of at most `limit`, to which an LZ4 block in what follows expands.
    pub fn expanded_length(&mut self, limit: usize) -> Result<usize, Malformed> {
        // LZ4 cannot shrink anything by more than 255 to 1, so a false length allocates little.
        self.count(limit.min(self.0.len().saturating_mul(255)))
    }

    /// A length of at most `limit`, and that many bytes.
    pub fn blob(&mut self, limit: usize) -> Result<&'a [u8], Malformed> {
        let length = self.count(limit)?;
        self.bytes(length)
    }
}

/// Appends to a buffer.
pub(crate) trait Put {
    fn put_u16(&mut self, value: u16);
    fn put_varint(&mut self, value: u64);
    fn put_blob(&mut self, bytes: &[u8]);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_blob(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

/// The number nearest to `near` whose low 16 bits are `low`.
pub(crate) fn expand(low: u16, near: u64) -> u64 {
    let difference = low.wrapping_sub(near as u16) as i16;
    near.checked_add_signed(difference.into()).unwrap_or(low.into())
}

/// One of the engine's own types in postcard form.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("the engine's types have known lengths, and a Vec has room")
}

/// The hash of that form. It allocates nothing if `scratch` has room for it.
pub(crate) fn hash(value: &impl Serialize, scratch: &mut Vec<u8>) -> u64 {
    scratch.clear();
    postcard::to_io(value, &mut *scratch).expect("the engine's types have known lengths, and a Vec has room");
    xxhash_rust::xxh3::xxh3_64(scratch)
}

/// One of the engine's own types from the front of `bytes`, and what follows it.
pub(crate) fn take<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Malformed> {
    metered::take_within(bytes, limits::DECODED).or(Err(Malformed))
}

/// One that takes up all of `bytes`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    match take(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Malformed),
    }
}

/// Appends `bytes` as their length, their hash and an LZ4 block.
pub(crate) fn pack(bytes: &[u8], out: &mut Vec<u8>) {
    out.put_varint(bytes.len() as u64);
    out.extend_from_slice(&xxhash_rust::xxh3::xxh3_64(bytes).to_le_bytes());
    out.extend_from_slice(&lz4_flex::block::compress(bytes));
}

/// Undoes [`pack`]. The length is checked before anything is allocated.
pub(crate) fn unpack(packed: &[u8], limit: usize) -> Result<Vec<u8>, Malformed> {
    let mut reader = Reader(packed);
    let length = reader.expanded_length(limit)?;
    let hash = u64::from_le_bytes(reader.array()?);
    let bytes = lz4_flex::block::decompress(reader.0, length).map_err(|_| Malformed)?;
    if bytes.len() == length && xxhash_rust::xxh3::xxh3_64(&bytes) == hash { Ok(bytes) } else { Err(Malformed) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_round_trip_and_overlong_ones_fail() {
        for value in [0, 127, 128, 300, u64::from(u32::MAX), u64::MAX] {
            let mut bytes = Vec::new();
            bytes.put_varint(value);
            assert_eq!(Reader(&bytes).varint(), Ok(value));
        }
        assert_eq!(Reader(&[0xff; 11]).varint(), Err(Malformed));
        assert_eq!(Reader(&[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2]).varint(), Err(Malformed));
    }

    #[test]
    fn short_numbers_expand_across_every_wrap() {
        for near in [0, 5, 65_535, 65_536, 1 << 32, (1 << 40) - 1] {
            for value in [near.max(30_000) - 30_000, near, near + 1, near + 30_000] {
                assert_eq!(expand(value as u16, near), value);
            }
        }
    }

    #[test]
    fn packed_bytes_are_bounded_and_checked() {
        let bytes = vec![0; 100_000];
        let mut packed = Vec::new();
        pack(&bytes, &mut packed);
        assert_eq!(unpack(&packed, 100_000), Ok(bytes));
        assert_eq!(unpack(&packed, 99_999), Err(Malformed));
        packed[5] ^= 1;
        assert_eq!(unpack(&packed, 100_000), Err(Malformed));
    }
}
