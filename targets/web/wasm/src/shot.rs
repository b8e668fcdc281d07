//! The game's one action: a blast that leaves rubble as well as a hole.

use rubblestep::script::Action;
use rubblestep::{Fx, Hardness, Hit, Pose, Quat, Random, Vec3, Volume};
use serde::{Deserialize, Serialize};

const MAX_RADIUS: Fx = Fx::from_int(48);
/// Smaller shots would leave only dust between their cracks.
const CRACKING_RADIUS: Fx = Fx::from_int(7);
/// Where cracks cross each axis, in hundredths of the radius. The outer ones close a box.
const CRACKS: [i32; 4] = [-80, -27, 27, 80];
/// A little over half a voxel, so that no two faces touch across a crack.
const HALF_CRACK: Fx = Fx::from_ratio(9, 16);
/// In voxels a second. Pieces lie far from the centre, and get about half of it.
const SPEED: Fx = Fx::from_int(230);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    pub centre: Vec3,
    pub radius: Fx,
    /// Turns the cracks.
    pub seed: u32,
}

impl Shot {
    pub fn is_sound(&self) -> bool {
        (Fx::ONE..=MAX_RADIUS).contains(&self.radius)
    }

    /// Dices what is round the centre, and then blows out the middle, which throws the pieces.
    pub fn actions(self) -> Vec<Action> {
        if self.radius < CRACKING_RADIUS {
            return vec![self.blast(self.radius)];
        }
        let dice = &mut Random::new(self.seed.into());
        let turn = Quat::from_axis_angle(dice.direction(), dice.between(Fx::HALF, Fx::ONE));
        let cracks = (0..3).flat_map(|axis| CRACKS.map(|at| self.crack(turn, axis, at)));
        cracks.chain([self.blast(self.share(55))]).collect()
    }

    fn share(&self, hundredths: i32) -> Fx {
        self.radius * Fx::from_ratio(hundredths, 100)
    }

    fn crack(&self, rotation: Quat, axis: usize, hundredths: i32) -> Action {
        let (mut offset, mut half) = ([Fx::ZERO; 3], [self.share(CRACKS[3]) + HALF_CRACK; 3]);
        (offset[axis], half[axis]) = (self.share(hundredths), HALF_CRACK);
        let position = self.centre + rotation.rotate(Vec3::from_array(offset));
        let (pose, half) = (Pose { position, rotation }, Vec3::from_array(half));
        Action::Hit(Hit::volume(Volume::Box { pose, half }, Hardness::Hard))
    }

    fn blast(&self, radius: Fx) -> Action {
        Action::Blast {
            centre: self.centre,
            radii: [radius; 3],
            ragged: radius * Fx::from_ratio(1, 4),
            speed: SPEED,
        }
    }
}
