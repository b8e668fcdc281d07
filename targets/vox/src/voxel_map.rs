//! Voxels in ordinary memory, on their way between files and the kernel.

use std::array;
use std::collections::{BTreeMap, BTreeSet};

/// A place on the voxel grid.
pub type Cell = [i32; 3];

/// The voxels of an 8×8×8 brick, x fastest and z slowest. Zero is empty.
pub type BrickCells = [u16; 512];

/// The cells from `low` up to, but not including, `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The lowest cell.
    pub low: Cell,
    /// One past the highest cell on each axis.
    pub high: Cell,
}

impl Bounds {
    /// The box with this lowest cell and size.
    pub fn new(low: Cell, size: Cell) -> Self {
        Self {
            low,
            high: array::from_fn(|axis| low[axis] + size[axis]),
        }
    }

    /// Cells along each axis.
    pub fn size(self) -> Cell {
        array::from_fn(|axis| self.high[axis] - self.low[axis])
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self {
            low: array::from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: array::from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// How many cells it holds.
    pub fn count(self) -> u64 {
        self.size().iter().map(|&side| side.max(0) as u64).product()
    }

    /// Each cell, x fastest.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let along = move |axis: usize| self.low[axis]..self.high[axis];
        along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
    }

    /// The bricks that it reaches, in brick coordinates.
    pub fn bricks(self) -> Self {
        Self {
            low: self.low.map(|low| low >> 3),
            high: self.high.map(|high| (high + 7) >> 3),
        }
    }

    fn contains(self, cell: Cell) -> bool {
        (0..3).all(|axis| (self.low[axis]..self.high[axis]).contains(&cell[axis]))
    }

    fn of_brick(brick: Cell) -> Self {
        Self::new(brick.map(|coordinate| coordinate * 8), [8; 3])
    }

    fn overlap(self, other: Self) -> Self {
        Self {
            low: array::from_fn(|axis| self.low[axis].max(other.low[axis])),
            high: array::from_fn(|axis| self.high[axis].min(other.high[axis])),
        }
    }
}

#[derive(Clone, Debug)]
enum Brick {
    /// One box of one material, which is all that most bricks of a large box ever hold.
    Block(Bounds, u16),
    Cells(Box<BrickCells>),
}

fn fill_cells(cells: &mut BrickCells, part: Bounds, material: u16) {
    let width = part.size()[0] as usize;
    let row_starts = Bounds {
        high: [part.low[0] + 1, part.high[1], part.high[2]],
        ..part
    };
    row_starts
        .cells()
        .for_each(|start| cells[index_in_brick(start)..][..width].fill(material));
}

impl Brick {
    fn cells(&self) -> BrickCells {
        match self {
            Self::Block(part, material) if part.count() == 512 => [*material; 512],
            Self::Block(part, material) => {
                let mut cells = [0; 512];
                fill_cells(&mut cells, *part, *material);
                cells
            }
            Self::Cells(cells) => **cells,
        }
    }

    fn cells_mut(&mut self) -> &mut BrickCells {
        match self {
            Self::Cells(cells) => cells,
            Self::Block(..) => {
                *self = Self::Cells(Box::new(self.cells()));
                self.cells_mut()
            }
        }
    }
}

/// A sparse grid of material numbers, zero meaning empty.
///
/// ```
/// use rubblestep_vox::{Bounds, VoxelMap};
///
/// let mut hut = VoxelMap::default();
/// hut.fill(Bounds::new([0, 0, 0], [10, 10, 10]), 1);
/// hut.fill(Bounds::new([1, 1, 0], [8, 8, 9]), 0);
/// assert_eq!(hut.count(), 1000 - 576);
/// ```
#[derive(Clone, Debug, Default)]
pub struct VoxelMap {
    bricks: BTreeMap<Cell, Brick>,
}

fn brick_of(cell: Cell) -> Cell {
    cell.map(|coordinate| coordinate >> 3)
}

fn index_in_brick([x, y, z]: Cell) -> usize {
    ((x & 7) | (y & 7) << 3 | (z & 7) << 6) as usize
}

/// The solid cells of one brick.
fn solid_cells(brick: Cell, cells: BrickCells) -> impl Iterator<Item = (Cell, u16)> {
    let [x, y, z] = Bounds::of_brick(brick).low;
    let solid = (0..).zip(cells).filter(|&(_, material)| material != 0);
    solid.map(move |(at, material)| ([x + (at & 7), y + (at >> 3 & 7), z + (at >> 6)], material))
}

impl VoxelMap {
    /// The material of a cell.
    pub fn get(&self, cell: Cell) -> u16 {
        match self.bricks.get(&brick_of(cell)) {
            Some(Brick::Cells(cells)) => cells[index_in_brick(cell)],
            Some(Brick::Block(part, material)) if part.contains(cell) => *material,
            _ => 0,
        }
    }

    /// Sets one cell.
    pub fn set(&mut self, cell: Cell, material: u16) {
        self.brick_mut(brick_of(cell)).cells_mut()[index_in_brick(cell)] = material;
    }

    /// Sets every cell of a box, at a cost that follows its bricks and not its voxels.
    pub fn fill(&mut self, bounds: Bounds, material: u16) {
        if bounds.count() == 0 {
            return;
        }
        // In the order of the map's keys, in which inserting is several times faster.
        let flip = |[x, y, z]: Cell| [z, y, x];
        let Bounds { low, high } = bounds.bricks();
        for brick in (Bounds {
            low: flip(low),
            high: flip(high),
        })
        .cells()
        .map(flip)
        {
            let part = bounds.overlap(Bounds::of_brick(brick));
            if part.count() == 512 || !self.bricks.contains_key(&brick) {
                self.bricks.insert(brick, Brick::Block(part, material));
            } else {
                fill_cells(self.brick_mut(brick).cells_mut(), part, material);
            }
        }
    }

    fn brick_mut(&mut self, brick: Cell) -> &mut Brick {
        self.bricks
            .entry(brick)
            .or_insert(Brick::Block(Bounds::of_brick(brick), 0))
    }

    /// Each brick that holds a voxel, with its brick coordinates, in their order.
    pub fn bricks(&self) -> impl Iterator<Item = (Cell, BrickCells)> {
        let all = self.bricks.iter().map(|(&at, brick)| (at, brick.cells()));
        all.filter(|(_, cells)| *cells != [0; 512])
    }

    /// How many bricks hold a voxel.
    pub fn brick_count(&self) -> usize {
        let holds_voxel = |brick: &&Brick| match brick {
            Brick::Block(_, material) => *material != 0,
            Brick::Cells(cells) => **cells != [0; 512],
        };
        self.bricks.values().filter(holds_voxel).count()
    }

    /// Each voxel with its material.
    pub fn voxels(&self) -> impl Iterator<Item = (Cell, u16)> {
        self.bricks()
            .flat_map(|(brick, cells)| solid_cells(brick, cells))
    }

    /// How many voxels there are.
    pub fn count(&self) -> u64 {
        let solid = |cells: BrickCells| cells.iter().filter(|&&material| material != 0).count();
        self.bricks().map(|(_, cells)| solid(cells) as u64).sum()
    }

    /// The materials that its voxels have.
    pub fn materials(&self) -> BTreeSet<u16> {
        let mut found = BTreeSet::new();
        for brick in self.bricks.values() {
            match brick {
                Brick::Block(_, material) => found.extend([*material]),
                Brick::Cells(cells) => found.extend(cells.chunk_by(u16::eq).map(|run| run[0])),
            }
        }
        found.remove(&0);
        found
    }

    /// The tight box round the voxels, if there are any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bricks
            .iter()
            .fold(None, |so_far: Option<Bounds>, (&at, brick)| {
                let own = match brick {
                    _ if so_far.is_some_and(|it| it.union(Bounds::of_brick(at)) == it) => None,
                    Brick::Block(part, material) => (*material != 0).then_some(*part),
                    Brick::Cells(cells) => {
                        let voxels = solid_cells(at, **cells);
                        voxels
                            .map(|(cell, _)| Bounds::new(cell, [1; 3]))
                            .reduce(Bounds::union)
                    }
                };
                own.into_iter().chain(so_far).reduce(Bounds::union)
            })
    }
}

impl Extend<(Cell, u16)> for VoxelMap {
    fn extend<I: IntoIterator<Item = (Cell, u16)>>(&mut self, voxels: I) {
        // Neighbours usually come together, so a brick is looked up once for the whole run.
        let mut voxels = voxels.into_iter().peekable();
        while let Some(&(first, _)) = voxels.peek() {
            let brick = brick_of(first);
            let cells = self.brick_mut(brick).cells_mut();
            while let Some((cell, material)) = voxels.next_if(|(at, _)| brick_of(*at) == brick) {
                cells[index_in_brick(cell)] = material;
            }
        }
    }
}
