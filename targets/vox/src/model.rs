//! One model's voxels, listed (XYZI) or compressed (TDCZ).

use miniz_oxide::inflate::TINFLStatus::{Done, FailedCannotMakeProgress};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags as flags};

use crate::cursor::Cursor;
use crate::{Bounds, Cell, limits};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Model<'a> {
    pub size: Cell,
    data: Cursor<'a>,
    compressed: bool,
}

/// What placing a model would take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey {
    pub bounds: Option<Bounds>,
    pub bricks: u64,
}

impl<'a> Model<'a> {
    pub fn read_size(content: &mut Cursor<'_>) -> Result<[u32; 3]> {
        let mut side = || content.u32("a model's size");
        Ok([side()?, side()?, side()?])
    }

    pub fn listed(size: [u32; 3], mut content: Cursor<'a>) -> Result<Self> {
        let count = content.count(4, "voxels")?;
        Self::new(size, content.take(4 * count, "the voxels")?, false)
    }

    pub fn compressed(mut content: Cursor<'a>) -> Result<Self> {
        let model = Self::new(Self::read_size(&mut content)?, content, true)?;
        if model.most_voxels() > limits::COMPRESSED_CELLS {
            let what = "cells in a compressed model";
            return Err(Error::over_limit(
                content.offset,
                limits::COMPRESSED_CELLS,
                what,
            ));
        }
        Ok(model)
    }

    fn new(size: [u32; 3], data: Cursor<'a>, compressed: bool) -> Result<Self> {
        if size.iter().any(|&side| side > limits::EXTENT as u32) {
            return Err(Error::over_limit(
                data.offset,
                limits::EXTENT,
                "voxels along a model",
            ));
        }
        Ok(Self {
            size: size.map(|side| side as i32),
            data,
            compressed,
        })
    }

    pub fn offset(&self) -> usize {
        self.data.offset
    }

    /// A bound on the voxels that is known without reading them.
    pub fn most_voxels(&self) -> u64 {
        if self.compressed {
            Bounds::new([0; 3], self.size).count()
        } else {
            self.data.rest.len() as u64 / 4
        }
    }

    /// The voxels and their colours.
    pub fn voxels(&self) -> Result<impl Iterator<Item = (Cell, u8)>> {
        let (listed, cells) = if self.compressed {
            (&[][..], self.inflate()?)
        } else {
            (self.data.rest, Vec::new())
        };
        let [width, depth, _] = self.size.map(|side| side as usize);
        let solid = cells
            .into_iter()
            .enumerate()
            .filter(|&(_, colour)| colour != 0);
        let place =
            move |at: usize| [at % width, at / width % depth, at / width / depth].map(|n| n as i32);
        Ok(solid_entries(listed).chain(solid.map(move |(at, colour)| (place(at), colour))))
    }

    fn inflate(&self) -> Result<Vec<u8>> {
        let mut cells = vec![0; self.most_voxels() as usize];
        let flags =
            flags::TINFL_FLAG_PARSE_ZLIB_HEADER | flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
        let (status, _, written) = decompress(
            &mut DecompressorOxide::new(),
            self.data.rest,
            &mut cells,
            0,
            flags,
        );
        // Teardown's tools flush the stream without ending it, so running out of input is no fault.
        if matches!(status, Done | FailedCannotMakeProgress) && written == cells.len() {
            return Ok(cells);
        }
        let cause = format!(
            "the compressed voxels are damaged, or are not {} cells",
            cells.len()
        );
        Err(self.data.error(cause))
    }

    pub fn survey(&self) -> Result<Survey> {
        if !self.compressed {
            // Some writers list voxels outside the size that they gave.
            let mut tally = Tally::new([256; 3]);
            solid_entries(self.data.rest).for_each(|(cell, _)| tally.add(cell, 1));
            return Ok(tally.finish());
        }
        let (cells, mut tally) = (self.inflate()?, Tally::new(self.size));
        let [width, depth, _] = self.size.map(|side| side.max(1));
        for (number, row) in (0..).zip(cells.chunks(width as usize)) {
            tally.add_row(row, number % depth, number / depth);
        }
        Ok(tally.finish())
    }
}

fn solid_entries(listed: &[u8]) -> impl Iterator<Item = (Cell, u8)> {
    let solid = listed
        .as_chunks()
        .0
        .iter()
        .filter(|&&[.., colour]: &&[u8; 4]| colour != 0);
    solid.map(|&[x, y, z, colour]| ([x.into(), y.into(), z.into()], colour))
}

/// A survey in the making.
struct Tally {
    bounds: Bounds,
    /// The model's size in bricks, and a bit for each of them.
    size: Cell,
    reached: Vec<u64>,
}

impl Tally {
    fn new(size: Cell) -> Self {
        let bricks = Bounds::new([0; 3], size).bricks();
        let reached = vec![0; bricks.count().div_ceil(64) as usize];
        Self {
            bounds: Bounds {
                low: [i32::MAX; 3],
                high: [0; 3],
            },
            size: bricks.size(),
            reached,
        }
    }

    fn mark(&mut self, [x, y, z]: Cell) {
        let brick = (((z >> 3) * self.size[1] + (y >> 3)) * self.size[0] + (x >> 3)) as usize;
        self.reached[brick / 64] |= 1 << (brick % 64);
    }

    /// Notes a voxel, and stretches the bounds over `length` cells along x from it.
    fn add(&mut self, cell: Cell, length: i32) {
        self.mark(cell);
        self.bounds = self.bounds.union(Bounds::new(cell, [length, 1, 1]));
    }

    /// Eight cells at a time: a few bytes of file can stand for millions of them.
    fn add_row(&mut self, row: &[u8], y: i32, z: i32) {
        let (whole, rest) = row.as_chunks::<8>();
        let rest = rest
            .iter()
            .rfold(0, |word, &colour| word << 8 | u64::from(colour));
        let words = whole
            .iter()
            .map(|&colours| u64::from_le_bytes(colours))
            .chain([rest]);
        let (mut first, mut past) = (i32::MAX, 0);
        for (index, word) in words.enumerate().filter(|&(_, word)| word != 0) {
            let x = index as i32 * 8;
            self.mark([x, y, z]);
            first = first.min(x + word.trailing_zeros() as i32 / 8);
            past = x + 8 - word.leading_zeros() as i32 / 8;
        }
        if past > 0 {
            self.add([first, y, z], past - first);
        }
    }

    fn finish(self) -> Survey {
        let bricks = self
            .reached
            .iter()
            .map(|word| u64::from(word.count_ones()))
            .sum();
        Survey {
            bounds: (bricks > 0).then_some(self.bounds),
            bricks,
        }
    }
}
