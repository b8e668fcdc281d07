//! What presses on a body.

use rubblestep_core::{BodyId, Vec3};

use super::World;
use crate::physics::{GROUND, KILONEWTON, PairLoads};

/// A place where something presses on a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Contact {
    /// What presses, unless it is the ground.
    pub other: Option<BodyId>,
    /// Where, in the world.
    pub point: Vec3,
    /// Along the contact's normal, in kilogram-voxels a second squared. Friction is left out.
    pub force: Vec3,
}

impl World<'_> {
    /// What pressed on a dynamic body at the end of its last tick, in the order of the others' ids.
    /// Blows that were over by then are among the [`contact_events`](Self::contact_events).
    pub fn contacts(&self, body: BodyId) -> impl Iterator<Item = Contact> {
        let pools = &self.physics.pools;
        let slot = self.slot_of(body).ok();
        let slot = slot.filter(|&slot| pools.inertias[slot].is_dynamic());
        slot.into_iter().flat_map(move |slot| {
            pools.pairs.sides_of(slot).flat_map(move |side| {
                let other = pools.pairs.opposite(side);
                let other = (other != GROUND).then(|| self.body_at(other).id());
                let loads = PairLoads::new(self, pools, (side.pair(), slot), None).gist();
                loads.into_iter().map(move |load| Contact {
                    other,
                    point: load.point,
                    force: load.force * KILONEWTON,
                })
            })
        })
    }
}
