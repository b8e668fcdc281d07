//! Where static bodies wait to be judged for stress. A body that waits for nothing costs nothing.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Journal, LeafPool, LeafReader, LeafWriter, Lists, Slot};
use rubblestep_core::{BodyKind, Error, Kernel, Limits, VoxelBox};

use super::Pools;

/// The owner of the one list.
const WAITING: Slot = 0;
/// Standing loads are judged this many times a second, and this often while a collapse spreads.
pub(crate) const JUDGEMENTS_A_SECOND: u32 = 4;
pub(crate) const COLLAPSES_A_SECOND: u32 = 15;

/// It lies in the same slot as its body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Waiting {
    /// 0 if it waits for nothing.
    pub body: u32,
    /// 1 once it has creaked under an overload, so that it breaks when it is next judged.
    pub warned: u32,
    /// The tick. Further changes do not put it off.
    pub due: u64,
    /// The first is judged next. Empty ones come last.
    pub areas: [VoxelBox; 4],
}

impl Waiting {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            body: _,
            warned,
            due,
            areas,
        } = *self;
        out.u64(due).u8(warned as u8);
        for along in bytemuck::cast::<_, [u16; 24]>(areas) {
            out.u16(along);
        }
    }

    pub fn decode(body: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let (due, warned, mut areas) = (leaf.u64()?, leaf.u8()?.into(), [0; 24]);
        for along in &mut areas {
            *along = leaf.u16()?;
        }
        let is_valid = warned < 2 && areas.iter().all(|&it| it <= rubblestep_core::MAX_SIDE);
        Error::unless(is_valid, "area")?;
        Ok(Self {
            body,
            warned,
            due,
            areas: bytemuck::cast(areas),
        })
    }

    /// Areas are kept apart only where their union would be more than `bricks`, which can be judged at once.
    fn add(&mut self, area: &VoxelBox, bricks: usize) {
        let size = |old: &VoxelBox| old.union(area).bricks().len();
        let roomy = self
            .areas
            .iter()
            .position(|old| old.is_empty() || size(old) <= bricks);
        let place = roomy
            .or((0..4).min_by_key(|&n| size(&self.areas[n])))
            .unwrap_or(0);
        self.areas[place] = self.areas[place].union(area);
    }
}

const fn capacity(limits: &Limits) -> u32 {
    if limits.stress_bricks == 0 {
        0
    } else {
        limits.bodies
    }
}

rubblestep_core::carved! {
    pub(crate) struct Unjudged<'a>(limits: &Limits) {
        pub records: LeafPool<'a, Waiting> = (capacity(limits)),
        by_number: Lists<'a> = (0, capacity(limits)),
    }
}

impl Unjudged<'_> {
    /// The bodies that wait, in the order of their numbers.
    pub fn bodies(&self) -> impl Iterator<Item = Slot> {
        self.by_number.iter(WAITING)
    }

    pub fn set(&mut self, journal: &mut Journal<'_>, body: Slot, record: Waiting) {
        if core::mem::replace(self.records.write(journal, body), record).body == 0 {
            let number = |slot: Slot| self.records[slot].body.into();
            self.by_number
                .insert_sorted(journal, WAITING, body, &number);
        }
    }

    #[inline]
    pub fn remove(&mut self, journal: &mut Journal<'_>, body: Slot) {
        if body <= self.records.capacity() && self.records[body].body != 0 {
            *self.records.write(journal, body) = Waiting::zeroed();
            self.by_number.remove(journal, WAITING, body);
        }
    }
}

impl Pools<'_> {
    /// The tick that lies one part in `parts` of a second ahead.
    pub fn tick_after(&self, parts: u32) -> u64 {
        self.clock[0].tick + u64::from(self.settings[0].tick_rate.div_ceil(parts))
    }

    /// Has the structures that reach into `area` of a static body judged soon.
    pub fn doubt(&mut self, kernel: &mut Kernel<'_>, slot: Slot, area: &VoxelBox) {
        let (body, window) = (kernel.body_at(slot), kernel.limits().stress_bricks);
        let area = area.grown(1).intersection(&body.bounds());
        if body.kind() != BodyKind::Static || area.is_empty() {
            return;
        }
        let mut record = self.unjudged.records[slot];
        if record.body == 0 {
            (record.body, record.due) = (body.id().number, self.tick_after(JUDGEMENTS_A_SECOND));
        }
        record.add(
            &area,
            if body.brick_count() <= window {
                usize::MAX
            } else {
                window as usize / 4
            },
        );
        self.unjudged.set(kernel.journal(), slot, record);
    }
}
