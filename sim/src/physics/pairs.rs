//! Pairs of bodies that touch or nearly do, with their contact points.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{
    Journal, Keyed, LeafReader, LeafWriter, Lists, NO_SLOT, Pool, Slot, Slots, Table,
};
use rubblestep_core::{Error, Limits, MAX_SIDE};

use super::int::{UNIT, V, VOXEL};
use super::manifold::{ContactPoint, MAX_POINTS, ManifoldPoint, RelativePose};

/// Points are stored in blocks of this many, which `Limits::contacts` counts.
const BLOCK: usize = 4;
const BLOCKS: usize = MAX_POINTS / BLOCK;
/// The ground's slot and number.
pub(crate) const GROUND: u32 = 0;

/// One of the two bodies of a pair: twice the pair's slot, plus 0 or 1.
#[derive(Clone, Copy)]
pub(crate) struct PairSide(Slot);

impl PairSide {
    #[inline]
    pub fn pair(self) -> Slot {
        self.0 / 2
    }

    #[inline]
    pub fn is_first(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

/// Two bodies whose manifold is kept from tick to tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pair {
    pub numbers: [u32; 2],
    /// The mass that its impulses were divided by.
    pub grams: u64,
    /// Derived from `numbers`.
    pub bodies: [Slot; 2],
    pub relative_pose: RelativePose,
    /// Derived: where the points lie.
    blocks: [Slot; BLOCKS],
    len: u32,
    flags: u32,
}

impl Pair {
    pub const TOUCHING: u32 = 1;
    /// One body was found deep in the other.
    pub const BURIED: u32 = 2;
    /// The points may be used again while the bodies keep their relative pose.
    pub const REUSABLE: u32 = 4;
    /// The bodies were checked for deep overlap, and have been too slow since to make one.
    pub const CHECKED: u32 = 8;
    /// The bodies are about to strike each other.
    pub const IMPACT: u32 = 16;
    /// Some point has restitution.
    pub const BOUNCY: u32 = 32;
    const FLAGS: u32 = 63;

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
        contacts: Pool<'a, [ContactPoint; BLOCK]> = (limits.contacts),
        /// Apart from the points, which change less often, so that a tick journals fewer bytes.
        impulses: Pool<'a, [[i32; 3]; BLOCK]> = (limits.contacts),
        pub table: Table<'a, Pair> = (limits.pairs),
        block_slots: Slots<'a> = (limits.contacts),
        /// Its members are [`PairSide`]s. A dynamic body's are sorted by the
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

    /// The side of `body` that follows `after`, or its first. It is for loops that change the pairs.
    #[inline]
    pub fn next_side(&self, body: Slot, after: Option<PairSide>) -> Option<PairSide> {
        let sides = &self.sides_of_body;
        after
            .map_or_else(|| sides.first(body), |side| sides.next(side.0))
            .map(PairSide)
    }

    #[inline]
    pub fn sides_of(&self, body: Slot) -> impl Iterator<Item = PairSide> {
        self.sides_of_body.iter(body).map(PairSide)
    }

    #[inline]
    pub fn touches_anything(&self, body: Slot) -> bool {
        self.sides_of(body)
            .any(|side| self.table[side.pair()].is(Pair::TOUCHING))
    }

    /// The body across from `side`.
    #[inline]
    pub fn opposite(&self, side: PairSide) -> Slot {
        self.table[side.pair()].bodies[usize::from(side.is_first())]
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
    pub fn points(&self, slot: Slot) -> impl Iterator<Item = ManifoldPoint> {
        (0..self.table[slot].point_count()).map(move |index| {
            let (&contact, impulses) = self.point(slot, index);
            ManifoldPoint { contact, impulses }
        })
    }

    #[inline(always)]
    pub fn point(&self, slot: Slot, index: usize) -> (&ContactPoint, [i32; 3]) {
        let block = self.table[slot].blocks[index / BLOCK];
        (
            &self.contacts[block][index % BLOCK],
            self.impulses[block][index % BLOCK],
        )
    }

    /// Replaces the pair's points with as many of `points` as fit, and lends the pair for changing.
    pub fn set_points(
        &mut self,
        journal: &mut Journal<'_>,
        slot: Slot,
        points: &[ManifoldPoint],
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
                    let (contacts, impulses) = (
                        self.contacts.write(journal, *block),
                        self.impulses.write(journal, *block),
                    );
                    for (n, point) in chunk.iter().enumerate() {
                        (contacts[n], impulses[n]) = (point.contact, point.impulses);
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
        let pair = &self.table[slot];
        out.u8((pair.numbers[0] < pair.numbers[1]).into());
        out.u8(pair.flags as u8).u8(pair.len as u8).u64(pair.grams);
        let RelativePose { position, rotation } = pair.relative_pose;
        for word in position.into_iter().chain(rotation) {
            out.i32(word);
        }
        for ManifoldPoint { contact, impulses } in self.points(slot) {
            for word in [contact.anchor, contact.normal, impulses].as_flattened() {
                out.i32(*word);
            }
            out.i32(contact.level).u32(contact.surface);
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
        let relative_pose = RelativePose {
            position: words(leaf)?,
            rotation: words(leaf)?,
        };
        let mut points = [ManifoldPoint::default(); MAX_POINTS];
        for point in &mut points[..len] {
            let (anchor, normal, impulses) = (words(leaf)?, words(leaf)?, words(leaf)?);
            let contact = ContactPoint {
                anchor,
                normal,
                level: leaf.i32()?,
                surface: leaf.u32()?,
            };
            *point = ManifoldPoint { contact, impulses };
            let (anchor, normal) = (V::from_stored(anchor), V::from_stored(normal));
            let unit =
                normal.widest() <= UNIT + 64 && (normal.dot(normal) - UNIT).abs() < UNIT >> 8;
            Error::unless(
                unit && anchor.widest() <= 2 * i64::from(MAX_SIDE) * VOXEL,
                "contact point",
            )?;
        }
        let pair = self.set_points(journal, slot, &points[..len]);
        (pair.flags, pair.grams, pair.relative_pose) = (flags, grams, relative_pose);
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
