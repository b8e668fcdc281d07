//! Clearing away debris that has left the world.

use rubblestep_core::layer::WorldBox;
use rubblestep_core::{Fx, MAX_COORDINATE};

use super::{Watcher, World};
use crate::gameplay::DamageCause;
use crate::physics::StepReport;

/// Debris that is wholly this many voxels under the ground has passed through it, and is not just
/// being pushed out of it.
const UNDER_THE_GROUND: i32 = 64;
/// Where there is no ground, debris is cleared this many voxels under the origin.
const ABYSS: i32 = 1 << 16;
/// Slower debris is not looked at, which spares a search for what lives under the ground.
const FALLING: Fx = Fx::from_int(-200);

impl World<'_> {
    /// Such debris would fall for ever, and cost a little in every tick. It counts as dust.
    pub(super) fn clear_fallen_debris(
        &mut self,
        report: &mut StepReport,
        watcher: &mut impl Watcher,
    ) {
        let depth = if self.settings().ground {
            UNDER_THE_GROUND
        } else {
            ABYSS
        };
        for index in 0..self.physics.moves.len() {
            let body = self.kernel.body_at(self.physics.moves[index].body);
            let is_falling = self.physics.moves[index].velocity.z < FALLING;
            if is_falling
                && body.world_box().max[2] < -depth * WorldBox::VOXEL
                && body.is_debris()
                && self.is_lowest(body.world_box())
            {
                let id = body.id();
                let removed =
                    watcher.edit(self, DamageCause::Fall, |editor| editor.remove_body(id));
                report.refused = removed.err().or(report.refused);
            }
        }
    }

    /// Whether nothing that stays in place, such as a cave's floor, lies anywhere under `area`.
    fn is_lowest(&self, area: &WorldBox) -> bool {
        let (far, mut is_lowest) = (MAX_COORDINATE * WorldBox::VOXEL, true);
        let under = WorldBox {
            min: [-far; 3],
            max: [far, far, area.max[2]],
        };
        self.visit_bodies(&under, |body| {
            is_lowest &= self.physics.pools.inertias[body].is_dynamic()
        });
        is_lowest
    }
}
