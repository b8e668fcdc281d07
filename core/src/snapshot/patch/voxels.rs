//! A brick in a patch. Each voxel is guessed from the neighbours that come before it, which makes
//! the smooth side of a hole nearly free.

use super::coder::{ByteOdds, Coder, Odds};
use crate::store::LeafWriter;
use crate::{Brick, Voxel};

/// A brick's palette indices, x fastest.
pub type Cells = [u8; 512];

/// The first three share a face with the voxel.
const NEIGHBOURS: [[i8; 3]; 6] = [
    [-1, 0, 0],
    [0, -1, 0],
    [0, 0, -1],
    [1, -1, 0],
    [0, 1, -1],
    [1, 0, -1],
];

fn voxel(cell: usize) -> Voxel {
    [cell % 8, cell / 8 % 8, cell / 64].map(|it| it as u16)
}

fn neighbour(cell: usize, step: [i8; 3]) -> Option<usize> {
    let at = voxel(cell);
    let [x, y, z] = [0, 1, 2].map(|axis| at[axis].wrapping_add_signed(step[axis].into()));
    (x | y | z < 8).then(|| usize::from(x + 8 * y + 64 * z))
}

/// The cells of a brick's leaf, if it is the one encoding of any.
pub fn decode(leaf: &[u8]) -> Option<Cells> {
    let (mut brick, mut again) = (Brick::default(), LeafWriter::default());
    brick.decode(leaf).ok()?;
    brick.encode(&mut again);
    (again.bytes() == leaf).then(|| core::array::from_fn(|cell| brick.get(voxel(cell))))
}

pub fn encode(cells: &Cells, out: &mut LeafWriter) {
    Brick::from_fn(|[x, y, z]| cells[usize::from(x + 8 * y + 64 * z)]).encode(out);
}

pub fn is_carved_from(cells: &Cells, whole: &Cells) -> bool {
    cells
        .iter()
        .zip(whole)
        .all(|(&now, &before)| now == 0 || now == before)
}

pub struct VoxelModel {
    /// By whether each neighbour is unknown, solid or gone.
    solid: [Odds; 3usize.pow(NEIGHBOURS.len() as u32)],
    /// By which guess it is, and which of the face neighbours agree with it.
    same: [[Odds; 8]; 4],
    index: ByteOdds,
    latest: u8,
}

impl VoxelModel {
    pub const NEW: Self = Self {
        solid: [Odds::EVEN; _],
        same: [[Odds::EVEN; _]; _],
        index: [Odds::EVEN; _],
        latest: 1,
    };

    /// Codes `cells`, which a decoder fills. With `whole`, they are what is left of that.
    pub fn code(&mut self, coder: &mut dyn Coder, cells: &mut Cells, whole: Option<&Cells>) {
        let was_solid = |cell: &usize| whole.is_none_or(|whole| whole[*cell] != 0);
        for cell in (0..cells.len()).filter(was_solid) {
            let context = NEIGHBOURS.iter().fold(0, |context, &step| {
                let known = neighbour(cell, step).filter(was_solid);
                context * 3 + known.map_or(0, |other| 1 + usize::from(cells[other] == 0))
            });
            cells[cell] = match (coder.bit(&mut self.solid[context], cells[cell] != 0), whole) {
                (false, _) => 0,
                (true, Some(whole)) => whole[cell],
                (true, None) => self.code_index(coder, cells, cell),
            };
        }
    }

    fn code_index(&mut self, coder: &mut dyn Coder, cells: &Cells, cell: usize) -> u8 {
        let faces =
            [0, 1, 2].map(|n| neighbour(cell, NEIGHBOURS[n]).map_or(0, |other| cells[other]));
        let guesses = [faces[0], faces[1], faces[2], self.latest];
        let mut untried =
            (0..guesses.len()).filter(|&n| guesses[n] != 0 && !guesses[..n].contains(&guesses[n]));
        let right = untried.find(|&n| {
            let agreeing = faces
                .iter()
                .fold(0, |set, &it| set << 1 | usize::from(it == guesses[n]));
            coder.bit(&mut self.same[n][agreeing], cells[cell] == guesses[n])
        });
        self.latest =
            right.map_or_else(|| coder.bits(&mut self.index, cells[cell]), |n| guesses[n]);
        self.latest
    }
}
