//! One model's voxels, listed (XYZI) or compressed (TDCZ).

use std::collections::HashSet;

use miniz_oxide::inflate::TINFLStatus::{Done, FailedCannotMakeProgress};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags as flags};

use super::cursor::Cursor;
use super::{Error, Result};
use crate::{Bounds, Cell, limits};

#[derive(Debug)]
pub(super) struct Model<'a> {
    pub size: Cell,
    data: Cursor<'a>,
    compressed: bool,
}

/// What placing a model would take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Survey {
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

    /// Hands `visit` the voxels and their colours.
    pub fn with_voxels<T>(
        &self,
        visit: impl FnOnce(&mut dyn Iterator<Item = (Cell, u8)>) -> T,
    ) -> Result<T> {
        let solid = |&(_, colour): &(Cell, u8)| colour != 0;
        if self.compressed {
            let cells = Bounds::new([0; 3], self.size).cells();
            return Ok(visit(&mut cells.zip(self.inflate()?).filter(solid)));
        }
        let listed = self.data.rest.as_chunks().0.iter();
        let voxels = listed.map(|&[x, y, z, colour]| ([x, y, z].map(i32::from), colour));
        Ok(visit(&mut voxels.filter(solid)))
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
        self.with_voxels(|voxels| {
            let (mut bricks, mut latest) = (HashSet::new(), None);
            let boxes = voxels.map(|(cell, _)| {
                let brick = cell.map(|coordinate| coordinate >> 3);
                if latest.replace(brick) != Some(brick) {
                    bricks.insert(brick);
                }
                Bounds::new(cell, [1; 3])
            });
            Survey {
                bounds: boxes.reduce(Bounds::union),
                bricks: bricks.len() as u64,
            }
        })
    }
}
