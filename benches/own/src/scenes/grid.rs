//! The benchmarks' scenes as plain arrays, from which every contestant is built.

use std::array;

use rubblestep::Random;

pub type Cell = [u16; 3];

/// A sphere about the centre of a voxel.
#[derive(Clone, Copy)]
pub struct Hole {
    pub centre: Cell,
    pub radius: u16,
}

/// A byte a cell, 1 for solid, x fastest.
#[derive(Clone)]
pub struct Grid {
    pub size: Cell,
    pub cells: Vec<u8>,
}

pub fn cells_between(low: Cell, high: Cell) -> impl Iterator<Item = Cell> {
    let along = move |axis: usize| low[axis]..high[axis];
    along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
}

impl Hole {
    /// The cells of a grid of this size whose centres are within the radius.
    pub fn cells(self, size: Cell) -> impl Iterator<Item = Cell> {
        let Self { centre, radius } = self;
        let low = centre.map(|at| at.saturating_sub(radius));
        let high = array::from_fn(|axis| size[axis].min(centre[axis] + radius + 1));
        cells_between(low, high).filter(move |cell| {
            let squares = (0..3).map(|axis| cell[axis].abs_diff(centre[axis]).pow(2));
            squares.sum::<u16>() <= radius.pow(2)
        })
    }
}

impl Grid {
    fn from_fn(size: Cell, solid: impl Fn(Cell) -> bool) -> Self {
        Self {
            size,
            cells: cells_between([0; 3], size)
                .map(|cell| solid(cell).into())
                .collect(),
        }
    }

    pub fn solid(size: Cell) -> Self {
        Self::from_fn(size, |_| true)
    }

    /// Eight by eight rooms on each of four floors. Walls and floors are 2, 3 and 4 thick in turn.
    pub fn building() -> Self {
        let in_wall = |at: u16, side: u16| at % 32 < 2 + at / 32 % 3 || at >= side - 3;
        let in_doorway = |along: u16, z: u16| (12..20).contains(&(along % 32)) && z % 32 < 24;
        Self::from_fn([256, 256, 128], |[x, y, z]| {
            in_wall(z, 128)
                || in_wall(x, 256) && !in_doorway(y, z)
                || in_wall(y, 256) && !in_doorway(x, z)
        })
    }

    pub fn hills() -> Self {
        Self::from_fn([256, 256, 64], |cell| {
            let [x, y, z] = cell.map(f64::from);
            z < 28.0
                + 18.0 * (x / 23.0).sin() * (y / 31.0).cos()
                + 6.0 * ((x + 2.0 * y) / 13.0).sin()
        })
    }

    fn index(&self, cell: Cell) -> usize {
        let ([x, y, z], [width, depth, _]) = (cell.map(usize::from), self.size.map(usize::from));
        (z * depth + y) * width + x
    }

    pub fn is_solid(&self, cell: Cell) -> bool {
        self.cells[self.index(cell)] == 1
    }

    pub fn count(&self) -> u64 {
        self.cells.iter().map(|&cell| u64::from(cell)).sum()
    }

    /// The grid after these holes.
    pub fn carved(mut self, holes: &[Hole]) -> Self {
        let size = self.size;
        for cell in holes.iter().flat_map(|hole| hole.cells(size)) {
            let index = self.index(cell);
            self.cells[index] = 0;
        }
        self
    }

    /// Seeded holes, each centred on a random voxel that the ones before it have left solid.
    pub fn holes(&self, count: usize, [least, most]: [u16; 2]) -> Vec<Hole> {
        let (mut random, mut left, mut holes) = (Random::new(1), self.clone(), Vec::new());
        while holes.len() < count {
            let centre = self.size.map(|side| random.below(side.into()) as u16);
            if left.is_solid(centre) {
                let hole = Hole {
                    centre,
                    radius: random.range(least.into()..=most.into()) as u16,
                };
                left = left.carved(&[hole]);
                holes.push(hole);
            }
        }
        holes
    }

    pub fn solid_cells(&self) -> impl Iterator<Item = Cell> {
        cells_between([0; 3], self.size).filter(|&cell| self.is_solid(cell))
    }
}
