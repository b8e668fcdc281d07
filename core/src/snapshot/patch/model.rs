//! What a patch says, and the odds of it.

use super::coder::{ByteOdds, Coder, NumberOdds, Odds};
use super::voxels::VoxelModel;
use crate::{Limits, Summary};

/// One step through the leaves of the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Keep,
    Drop,
    /// Keeps some of a brick's voxels.
    Carve,
    /// Adds a leaf, as voxels or as bytes.
    AddBrick,
    AddBytes,
    /// What follows is in a later section.
    Section,
    End,
}

/// Bytes are compared with those at the same place in the last leaf, modulo this.
const COLUMNS: usize = 64;

pub struct Model {
    pub voxels: VoxelModel,
    /// By the edit before.
    edits: [[Odds; 8]; 7],
    edit: Edit,
    numbers: [NumberOdds; 2],
    key: u64,
    repeats: [Odds; COLUMNS],
    columns: [u8; COLUMNS],
    bytes: ByteOdds,
}

impl Model {
    pub const NEW: Self = Self {
        voxels: VoxelModel::NEW,
        edits: [[Odds::EVEN; _]; _],
        edit: Edit::End,
        numbers: [[Odds::EVEN; _]; _],
        key: 0,
        repeats: [Odds::EVEN; _],
        columns: [0; _],
        bytes: [Odds::EVEN; _],
    };

    pub fn edit(&mut self, coder: &mut dyn Coder, edit: Edit) -> Edit {
        use Edit::{AddBrick, AddBytes, Carve, Drop, End, Keep, Section};
        let code = coder.bits(&mut self.edits[self.edit as usize], edit as u8);
        self.edit = [Keep, Drop, Carve, AddBrick, AddBytes, Section, End, End][usize::from(code)];
        self.edit
    }

    pub fn number(&mut self, coder: &mut dyn Coder, value: u64) -> u64 {
        coder.number(&mut self.numbers[0], value)
    }

    /// Each half is coded against that of the last key that was added.
    pub fn key(&mut self, coder: &mut dyn Coder, key: u64) -> u64 {
        let [high, low] = [32, 0].map(|shift| {
            let before = (self.key >> shift) as u32;
            let step = ((key >> shift) as u32).wrapping_sub(before) as i32;
            let folded = coder.number(
                &mut self.numbers[1],
                u64::from((step << 1 ^ step >> 31) as u32),
            ) as u32;
            u64::from(before.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg()))
        });
        self.key = high << 32 | low;
        self.key
    }

    pub fn byte(&mut self, coder: &mut dyn Coder, place: usize, byte: u8) -> u8 {
        let (odds, column) = (
            &mut self.repeats[place % COLUMNS],
            &mut self.columns[place % COLUMNS],
        );
        if !coder.bit(odds, byte == *column) {
            *column = coder.bits(&mut self.bytes, byte);
        }
        *column
    }

    pub fn summary(&mut self, coder: &mut dyn Coder, summary: &Summary) -> Summary {
        let [hash, state_hash] =
            [summary.hash, summary.state_hash].map(|it| self.number(coder, it));
        let [limits, needs] = [summary.limits, summary.needs].map(|limits| {
            Limits::from_array(
                limits
                    .named()
                    .map(|(_, it)| self.number(coder, it.into()) as u32),
            )
        });
        Summary {
            hash,
            state_hash,
            limits,
            needs,
        }
    }
}
