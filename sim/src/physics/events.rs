//! What a tick tells of contacts.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot, sort_by_key};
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
pub(super) struct Stored {
    pub bodies: [BodyId; 2],
    pub point: Vec3,
    pub normal: Vec3,
    pub speed: Fx,
    pub impulse: Fx,
    pub kind: u64,
}

/// Where bodies struck, and with how many joules.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Impact {
    pub point: Vec3,
    pub energy: Fx,
}

rubblestep_core::carved! {
    pub(crate) struct Events<'a>(capacity: u32) {
        stored: Slice<'a, Stored> = (capacity),
        /// The hardest first.
        impacts: Slice<'a, Impact> = (MAX_IMPACTS as u32),
        ..
        len: usize,
        impacts_len: usize,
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

impl Events<'_> {
    pub fn clear(&mut self) {
        (self.len, self.impacts_len, self.overflowed) = (0, 0, false);
    }

    pub(super) fn push(&mut self, mut event: Stored) {
        if event.bodies[0].number < event.bodies[1].number {
            event.bodies.swap(0, 1);
            event.normal = -event.normal;
        }
        match self.stored.get_mut(self.len) {
            Some(free) => (*free, self.len) = (event, self.len + 1),
            None => self.overflowed = !self.stored.is_empty(),
        }
    }

    pub(super) fn ended(&mut self, kernel: &Kernel<'_>, bodies: [Slot; 2]) {
        self.push(Stored {
            bodies: ids_of(kernel, bodies),
            kind: ContactKind::Ended as u64,
            ..Stored::default()
        });
    }

    /// Keeps `impact`, together with any other at about the same place, if it is among the hardest.
    pub(super) fn offer(&mut self, mut impact: Impact) {
        let near = |other: &Impact| (other.point - impact.point).length() < SAME_IMPACT;
        if let Some(index) = self.impacts().iter().position(near) {
            let other = self.impacts[index];
            impact.energy += other.energy;
            impact.point += (other.point - impact.point) * (other.energy / impact.energy);
            self.impacts.copy_within(index + 1..self.impacts_len, index);
            self.impacts_len -= 1;
        }
        let place = self
            .impacts()
            .iter()
            .take_while(|other| other.energy >= impact.energy)
            .count();
        if place < MAX_IMPACTS {
            self.impacts_len = MAX_IMPACTS.min(self.impacts_len + 1);
            self.impacts
                .copy_within(place..self.impacts_len - 1, place + 1);
            self.impacts[place] = impact;
        }
    }

    pub fn impacts(&self) -> &[Impact] {
        &self.impacts[..self.impacts_len]
    }

    /// Puts the tick's events in order, and says whether some were dropped.
    pub(super) fn finish(&mut self) -> bool {
        sort_by_key(&mut self.stored[..self.len], |event| {
            event.bodies.map(|body| body.number)
        });
        self.overflowed
    }

    pub fn iter(&self) -> impl Iterator<Item = ContactEvent> {
        self.stored[..self.len].iter().map(
            |&Stored {
                 bodies: [first, second],
                 point,
                 normal,
                 speed,
                 impulse,
                 kind,
             }| {
                let kind = [ContactKind::Began, ContactKind::Struck, ContactKind::Ended]
                    [kind as usize % 3];
                ContactEvent {
                    kind,
                    first,
                    second: (second.number != GROUND).then_some(second),
                    point,
                    normal,
                    speed,
                    impulse,
                }
            },
        )
    }
}
