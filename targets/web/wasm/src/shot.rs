//! The game's one action: a blast that leaves rubble as well as a hole.

use rubblestep::script::Action;
use rubblestep::{Fx, Vec3};
use serde::{Deserialize, Serialize};

const MAX_RADIUS: Fx = Fx::from_int(48);
const RUBBLE: Fx = Fx::from_ratio(2, 5);
/// In voxels a second. Chunks lie far from the centre, and get about half of it.
const SPEED: Fx = Fx::from_int(130);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    pub centre: Vec3,
    pub radius: Fx,
}

impl Shot {
    pub fn is_sound(&self) -> bool {
        (Fx::ONE..=MAX_RADIUS).contains(&self.radius)
    }

    pub fn actions(self) -> [Action; 2] {
        let blast = Action::Blast {
            centre: self.centre,
            radii: [self.radius; 3],
            ragged: self.radius * Fx::from_ratio(1, 8),
            speed: SPEED,
        };
        [Action::Rubble(RUBBLE), blast]
    }
}
