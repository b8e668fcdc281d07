//! Contact events, and the impacts that may do damage.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{ScratchVec, Slot, sort_by_key};
use rubblestep_core::{BodyId, Fx, Kernel, Vec3};

use super::pairs::GROUND;
use super::tuning::SAME_IMPACT;

/// The most holes that impacts make in one tick.
const MAX_IMPACTS: usize = 8;

/// What happened between two bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ContactKind {
    /// They came to touch.
    Began,
    /// They were touching already, and struck each other at 1 m/s or more.
    Struck,
    /// They parted. This is not told when one of them is removed, moved by hand or changes kind.
    Ended,
}

/// A contact during the last tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ContactEvent {
    /// What happened. For [`ContactKind::Ended`] all that follows the bodies is zero.
    pub kind: ContactKind,
    /// The body with the higher id.
    pub first: BodyId,
    /// The other, unless it is the ground.
    pub second: Option<BodyId>,
    /// Where they pushed hardest, in the world.
    pub point: Vec3,
    /// The direction in which the first was pushed there.
    pub normal: Vec3,
    /// How fast they came together there, in voxels a second.
    pub speed: Fx,
    /// Over all their points and the whole tick, in kilogram-voxels a second. A landing near the
    /// end of a tick gives the rest in the next, as [`ContactKind::Struck`].
    pub impulse: Fx,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ContactRecord {
    pub bodies: [BodyId; 2],
    pub point: Vec3,
    pub normal: Vec3,
    pub speed: Fx,
    pub impulse: Fx,
    pub kind: u64,
}

/// Where bodies struck, and with how many joules.
#[derive(Clone, Copy)]
pub(crate) struct Impact {
    pub point: Vec3,
    pub energy: Fx,
}

rubblestep_core::carved! {
    pub(crate) struct ContactEvents<'a>(capacity: u32) {
        stored: ScratchVec<'a, ContactRecord> = (capacity),
        ..
        /// The hardest first.
        pub impacts: heapless::Vec<Impact, MAX_IMPACTS>,
        overflowed: bool,
    }
}

pub(super) fn ids_of(kernel: &Kernel<'_>, bodies: [Slot; 2]) -> [BodyId; 2] {
    bodies.map(|body| {
        if body == GROUND {
            BodyId::default()
        } else {
            kernel.body_at(body).id()
        }
    })
}

impl ContactEvents<'_> {
    pub fn clear(&mut self) {
        self.stored.truncate(0);
        self.impacts.clear();
        self.overflowed = false;
    }

    pub(super) fn push(&mut self, mut event: ContactRecord) {
        if event.bodies[0].number < event.bodies[1].number {
            event.bodies.swap(0, 1);
            event.normal = -event.normal;
        }
        match self.stored.capacity() {
            room if self.stored.len() < room => self.stored.push(event),
            room => self.overflowed = room > 0,
        }
    }

    pub(super) fn ended(&mut self, kernel: &Kernel<'_>, bodies: [Slot; 2]) {
        self.push(ContactRecord {
            bodies: ids_of(kernel, bodies),
            kind: ContactKind::Ended as u64,
            ..ContactRecord::default()
        });
    }

    /// Keeps `impact`, together with any other at about the same place, if it is among the hardest.
    pub(super) fn offer(&mut self, mut impact: Impact) {
        let near = |other: &Impact| (other.point - impact.point).length() < SAME_IMPACT;
        if let Some(index) = self.impacts.iter().position(near) {
            let other = self.impacts.remove(index);
            impact.energy += other.energy;
            impact.point += (other.point - impact.point) * (other.energy / impact.energy);
        }
        let place = self
            .impacts
            .partition_point(|other| other.energy >= impact.energy);
        if place < MAX_IMPACTS {
            self.impacts.truncate(MAX_IMPACTS - 1);
            let inserted = self.impacts.insert(place, impact);
            debug_assert!(inserted.is_ok());
        }
    }

    /// Puts the tick's events in order, and says whether some were dropped.
    pub(super) fn finish(&mut self) -> bool {
        sort_by_key(&mut self.stored, |event| {
            event.bodies.map(|body| body.number)
        });
        self.overflowed
    }

    pub fn iter(&self) -> impl Iterator<Item = ContactEvent> {
        const KINDS: [ContactKind; 3] =
            [ContactKind::Began, ContactKind::Struck, ContactKind::Ended];
        self.stored.iter().map(|it| ContactEvent {
            kind: KINDS[it.kind as usize % 3],
            first: it.bodies[0],
            second: Some(it.bodies[1]).filter(|body| body.number != GROUND),
            point: it.point,
            normal: it.normal,
            speed: it.speed,
            impulse: it.impulse,
        })
    }
}
