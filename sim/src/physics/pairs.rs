//! Pairs of bodies that touch or nearly do, with their contact points.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{
    Journal, Keyed, LeafReader, LeafWriter, Lists, NO_SLOT, Pool, Slot, Slots, Table,
};
use rubblestep_core::{Error, Limits, MAX_SIDE};

use super::int::{UNIT, V, VOXEL};

const BLOCK: usize = 4;
const BLOCKS: usize = 3;
/// The most contact points between two bodies.
pub(crate) const MAX_POINTS: usize = BLOCK * BLOCKS;
/// The ground's slot and number.
pub(crate) const GROUND: u32 = 0;

/// A point of the first body, held out of a plane of the second.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Site {
    /// In the first body's grid.
    pub anchor: [i32; 3],
    /// How far along the normal the plane lies.
    pub level: i32,
    /// Out of the second body, in its grid.
    pub normal: [i32; 3],
    /// The friction in the low half and the restitution in the high, both with 12 binary places.
    pub surface: u32,
}

impl Site {
    pub const NONE: Self = Self {
        anchor: [0; 3],
        level: 0,
        normal: [0; 3],
        surface: 0,
    };

    #[inline(always)]
    pub fn rows(&self) -> &[[i32; 4]; 2] {
        bytemuck::cast_ref(self)
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    pub site: Site,
    /// The last sub-step's, along the normal and two tangents, divided by the pair's mass.
    pub impulses: [i32; 3],
}

/// Where the first body lay against the second when the points were found.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Stance {
    /// Of the middle of the first body's box.
    pub position: [i32; 3],
    pub rotation: [i32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pair {
    pub numbers: [u32; 2],
    /// The mass that its impulses were divided by.
    pub grams: u64,
    /// Derived from `numbers`.
    pub bodies: [Slot; 2],
    pub stance: Stance,
    /// Derived: where the points lie.
    blocks: [Slot; BLOCKS],
    len: u32,
    flags: u32,
}

impl Pair {
    pub const TOUCHING: u32 = 1;
    /// One body was found deep in the other.
    pub const BURIED: u32 = 2;
    /// The points hold for as long as the stance does.
    pub const REUSABLE: u32 = 4;
    /// They have been slow since they were last checked for being buried.
    pub const CALM: u32 = 8;
    const FLAGS: u32 = 15;

    #[inline]
    pub fn key_of([first, second]: [u32; 2]) -> u64 {
        u64::from(first.min(second)) << 32 | u64::from(first.max(second))
    }

    #[inline]
    pub fn point_count(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn set(&mut self, flag: u32, on: bool) {
        self.flags = if on {
            self.flags | flag
        } else {
            self.flags & !flag
        };
    }
}

impl Keyed for Pair {
    #[inline]
    fn key(&self) -> u64 {
        Self::key_of(self.numbers)
    }
}

rubblestep_core::carved! {
    pub(crate) struct Pairs<'a>(limits: &Limits) {
        sites: Pool<'a, [Site; BLOCK]> = (limits.contacts),
        /// Kept apart, since they change in every tick and the sites only when they are found anew.
        impulses: Pool<'a, [[i32; 3]; BLOCK]> = (limits.contacts),
        pub table: Table<'a, Pair> = (limits.pairs),
        block_slots: Slots<'a> = (limits.contacts),
        /// Members are twice the pair's slot, plus the side. A dynamic body's are sorted by the
        /// other body's number, which gives islands an order that depends on content alone.
        sides_of_body: Lists<'a> = (limits.bodies, limits.pairs.saturating_mul(2) | 1),
    }
}

impl Pairs<'_> {
    /// How much of the limits `pairs` and `contacts` is in use.
    pub fn used(&self) -> (u32, u32) {
        (self.table.slots().used(), self.block_slots.used())
    }

    #[inline]
    pub fn find(&self, numbers: [u32; 2]) -> Option<Slot> {
        self.table.find(Pair::key_of(numbers))
    }

    #[inline]
    pub fn first_side(&self, body: Slot) -> Option<Slot> {
        self.sides_of_body.first(body)
    }

    #[inline]
    pub fn next_side(&self, side: Slot) -> Option<Slot> {
        self.sides_of_body.next(side)
    }

    #[inline]
    pub fn sides_of(&self, body: Slot) -> impl Iterator<Item = Slot> {
        self.sides_of_body.iter(body)
    }

    #[inline]
    pub fn touches_anything(&self, body: Slot) -> bool {
        self.sides_of(body)
            .any(|side| self.table[side / 2].is(Pair::TOUCHING))
    }

    /// The body across from `side`.
    #[inline]
    pub fn opposite(&self, side: Slot) -> Slot {
        self.table[side / 2].bodies[1 - side as usize % 2]
    }

    /// A pair with no points, if there is room. `sorted` says which of its bodies are dynamic.
    pub fn insert(
        &mut self,
        journal: &mut Journal<'_>,
        (numbers, bodies): ([u32; 2], [Slot; 2]),
        sorted: [bool; 2],
    ) -> Option<Slot> {
        if self.table.slots().room() == 0 {
            return None;
        }
        let slot = self.table.insert(
            journal,
            Pair {
                numbers,
                bodies,
                ..Pair::zeroed()
            },
        );
        let order = |side: Slot| self.table[side / 2].numbers[1 - side as usize % 2].into();
        for side in (0..2).filter(|&side| bodies[side] != GROUND) {
            let member = 2 * slot + side as Slot;
            if sorted[side] {
                self.sides_of_body
                    .insert_sorted(journal, bodies[side], member, &order);
            } else {
                self.sides_of_body.push(journal, bodies[side], member);
            }
        }
        Some(slot)
    }

    pub fn remove(&mut self, journal: &mut Journal<'_>, slot: Slot) {
        let Pair { bodies, blocks, .. } = self.table[slot];
        for block in blocks.into_iter().filter(|&block| block != NO_SLOT) {
            self.block_slots.release(journal, block);
        }
        for side in (0..2).filter(|&side| bodies[side] != GROUND) {
            self.sides_of_body
                .remove(journal, bodies[side], 2 * slot + side as Slot);
        }
        self.table.remove(journal, slot);
    }

    #[inline]
    pub fn points(&self, slot: Slot) -> impl Iterator<Item = Point> {
        (0..self.table[slot].point_count()).map(move |index| {
            let (&site, impulses) = self.point(slot, index);
            Point { site, impulses }
        })
    }

    #[inline(always)]
    pub fn point(&self, slot: Slot, index: usize) -> (&Site, [i32; 3]) {
        let block = self.table[slot].blocks[index / BLOCK];
        (
            &self.sites[block][index % BLOCK],
            self.impulses[block][index % BLOCK],
        )
    }

    /// Replaces the pair's points with as many of `points` as fit, and lends the pair for changing.
    pub fn set_points(
        &mut self,
        journal: &mut Journal<'_>,
        slot: Slot,
        points: &[Point],
    ) -> &mut Pair {
        let pair = self.table.records.write(journal, slot);
        let mut chunks = points.chunks(BLOCK);
        pair.len = 0;
        for block in &mut pair.blocks {
            match chunks.next() {
                Some(chunk) if *block != NO_SLOT || self.block_slots.room() > 0 => {
                    if *block == NO_SLOT {
                        *block = self.block_slots.take(journal);
                    }
                    let (sites, impulses) = (
                        self.sites.write(journal, *block),
                        self.impulses.write(journal, *block),
                    );
                    for (n, point) in chunk.iter().enumerate() {
                        (sites[n], impulses[n]) = (point.site, point.impulses);
                    }
                    pair.len += chunk.len() as u32;
                }
                None if *block != NO_SLOT => {
                    self.block_slots.release(journal, core::mem::take(block))
                }
                _ => {}
            }
        }
        pair
    }

    /// Replaces the impulses of the pair's points.
    #[inline(always)]
    pub fn set_impulses(
        &mut self,
        journal: &mut Journal<'_>,
        slot: Slot,
        of_point: impl Fn(usize) -> [i32; 3],
    ) {
        self.table.records.touch(journal, slot);
        let pair = &self.table[slot];
        for (first, &block) in (0..pair.point_count()).step_by(BLOCK).zip(&pair.blocks) {
            let impulses = self.impulses.write(journal, block);
            for (point, own) in (first..pair.point_count()).zip(impulses) {
                *own = of_point(point);
            }
        }
    }

    pub fn encode(&self, slot: Slot, out: &mut LeafWriter) {
        let Pair {
            numbers,
            grams,
            bodies: _,
            stance: Stance { position, rotation },
            blocks: _,
            len,
            flags,
        } = self.table[slot];
        out.u8((numbers[0] < numbers[1]).into())
            .u8(flags as u8)
            .u8(len as u8)
            .u64(grams);
        for word in position.into_iter().chain(rotation) {
            out.i32(word);
        }
        for Point {
            site:
                Site {
                    anchor,
                    level,
                    normal,
                    surface,
                },
            impulses,
        } in self.points(slot)
        {
            for word in [anchor, normal, impulses].into_iter().flatten() {
                out.i32(word);
            }
            out.i32(level).u32(surface);
        }
    }

    /// The numbers of the bodies of the pair that `leaf` holds, in their order.
    pub fn decode_numbers(key: u64, leaf: &mut LeafReader<'_>) -> Result<[u32; 2], Error> {
        let (low, high) = ((key >> 32) as u32, key as u32);
        let numbers = if leaf.u8()? != 0 {
            [low, high]
        } else {
            [high, low]
        };
        Error::unless(low < high && numbers[0] != GROUND, "pair").map(|()| numbers)
    }

    /// Reads the rest of the leaf into a new pair.
    pub fn decode_into(
        &mut self,
        journal: &mut Journal<'_>,
        slot: Slot,
        leaf: &mut LeafReader<'_>,
    ) -> Result<(), Error> {
        let (flags, len) = (u32::from(leaf.u8()?), usize::from(leaf.u8()?));
        Error::unless(flags & !Pair::FLAGS == 0 && len <= MAX_POINTS, "pair")?;
        let grams = leaf.u64()?;
        let stance = Stance {
            position: words(leaf)?,
            rotation: words(leaf)?,
        };
        let mut points = [Point::default(); MAX_POINTS];
        for point in &mut points[..len] {
            let (anchor, normal, impulses) = (words(leaf)?, words(leaf)?, words(leaf)?);
            let site = Site {
                anchor,
                normal,
                level: leaf.i32()?,
                surface: leaf.u32()?,
            };
            *point = Point { site, impulses };
            let (anchor, normal) = (V::from_stored(anchor), V::from_stored(normal));
            let unit =
                normal.widest() <= UNIT + 64 && (normal.dot(normal) - UNIT).abs() < UNIT >> 8;
            Error::unless(
                unit && anchor.widest() <= 2 * i64::from(MAX_SIDE) * VOXEL,
                "contact point",
            )?;
        }
        let pair = self.set_points(journal, slot, &points[..len]);
        (pair.flags, pair.grams, pair.stance) = (flags, grams, stance);
        if pair.point_count() == len {
            Ok(())
        } else {
            Err(Error::Full(rubblestep_core::Resource::Contacts))
        }
    }
}

fn words<const N: usize>(leaf: &mut LeafReader<'_>) -> Result<[i32; N], Error> {
    let mut words = [0; N];
    for word in &mut words {
        *word = leaf.i32()?;
    }
    Ok(words)
}
