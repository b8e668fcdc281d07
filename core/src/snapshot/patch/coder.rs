//! Binary arithmetic coding with odds that learn. One trait serves both directions, so each model
//! is written once.

use crate::file::FileError;

/// The chance of a 1 in the upper twelve bits, and how often it has been used in the rest.
#[derive(Clone, Copy)]
pub struct Odds(u16);

impl Odds {
    pub const EVEN: Self = Self(1 << 15);

    /// Where a range is cut: at or below this lie the ones.
    fn cut(self, (low, high): (u32, u32)) -> u32 {
        low + ((high - low) >> 12) * u32::from(self.0 >> 4)
    }

    /// Learns fast at first, and then steadily.
    fn learn(&mut self, bit: bool) {
        let (chance, uses) = (self.0 >> 4, self.0 & 15);
        let shift = (uses + 2).ilog2() + u32::from(uses == 15);
        let chance = if bit {
            chance + ((4096 - chance) >> shift)
        } else {
            chance - (chance >> shift)
        };
        self.0 = chance.clamp(8, 4088) << 4 | (uses + 1).min(15);
    }
}

/// Odds for a number: for its length in bits, as a tree.
pub type NumberOdds = [Odds; 128];
pub type ByteOdds = [Odds; 256];

pub trait Coder {
    /// An encoder writes `bit` and gives it back. A decoder ignores it, and gives what it reads.
    fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool;

    /// Whether it has run off the end of its bytes.
    fn check(&self) -> Result<(), FileError>;

    /// The low bits of `value`, as many as `odds` has a tree for.
    fn bits(&mut self, odds: &mut [Odds], value: u8) -> u8 {
        let mut node = 1;
        for place in (0..odds.len().ilog2()).rev() {
            node = node << 1 | usize::from(self.bit(&mut odds[node], value >> place & 1 == 1));
        }
        (node - odds.len()) as u8
    }

    fn number(&mut self, odds: &mut NumberOdds, value: u64) -> u64 {
        let len = self.bits(odds, (64 - value.leading_zeros()) as u8).min(64);
        (1..len).rev().fold(u64::from(len > 0), |number, place| {
            number << 1 | u64::from(self.bit(&mut { Odds::EVEN }, value >> (place - 1) & 1 == 1))
        })
    }
}

fn narrow(range: &mut (u32, u32), cut: u32, bit: bool) {
    *range = if bit {
        (range.0, cut)
    } else {
        (cut + 1, range.1)
    };
}

/// Takes off the top byte of the range, if both ends have the same.
fn settled_byte((low, high): &mut (u32, u32)) -> Option<u8> {
    let byte = (*low >> 24 == *high >> 24).then_some((*low >> 24) as u8)?;
    (*low, *high) = (*low << 8, *high << 8 | 0xFF);
    Some(byte)
}

pub struct Encoder<'b> {
    bytes: &'b mut [u8],
    len: usize,
    range: (u32, u32),
}

impl<'b> Encoder<'b> {
    pub fn new(bytes: &'b mut [u8]) -> Self {
        Self {
            bytes,
            len: 0,
            range: (0, u32::MAX),
        }
    }

    fn put(&mut self, byte: u8) {
        if let Some(place) = self.bytes.get_mut(self.len) {
            *place = byte;
        }
        self.len += 1;
    }

    pub fn finish(&mut self) -> Result<usize, FileError> {
        self.range
            .0
            .to_be_bytes()
            .into_iter()
            .for_each(|byte| self.put(byte));
        self.check().map(|()| self.len)
    }
}

impl Coder for Encoder<'_> {
    fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool {
        let cut = odds.cut(self.range);
        narrow(&mut self.range, cut, bit);
        odds.learn(bit);
        while let Some(byte) = settled_byte(&mut self.range) {
            self.put(byte);
        }
        bit
    }

    fn check(&self) -> Result<(), FileError> {
        (self.len <= self.bytes.len())
            .then_some(())
            .ok_or(FileError::NoRoom)
    }
}

pub struct Decoder<'b> {
    bytes: &'b [u8],
    len: usize,
    range: (u32, u32),
    point: u32,
}

impl<'b> Decoder<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        let mut decoder = Self {
            bytes,
            len: 0,
            range: (0, u32::MAX),
            point: 0,
        };
        (0..4).for_each(|_| decoder.take());
        decoder
    }

    fn take(&mut self) {
        self.point = self.point << 8 | u32::from(self.bytes.get(self.len).copied().unwrap_or(0));
        self.len += 1;
    }
}

impl Coder for Decoder<'_> {
    fn bit(&mut self, odds: &mut Odds, _: bool) -> bool {
        let cut = odds.cut(self.range);
        let bit = self.point <= cut;
        narrow(&mut self.range, cut, bit);
        odds.learn(bit);
        while settled_byte(&mut self.range).is_some() {
            self.take();
        }
        bit
    }

    fn check(&self) -> Result<(), FileError> {
        (self.len <= self.bytes.len())
            .then_some(())
            .ok_or(FileError::CutShort)
    }
}
