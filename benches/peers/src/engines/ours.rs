//! Our own world as a contestant.

use anyhow::Result;
use parry3d::math::Pose;
use rubblestep::World;
use rubblestep_speed::pile::whole;

use super::Engine;
use crate::model::{moving, pose};

impl Engine for World<'_> {
    fn name(&self) -> &'static str {
        "ours"
    }

    fn vectors(&self) -> &'static str {
        World::vectors(self).unwrap_or("no vectors")
    }

    fn tick(&mut self) -> Result<()> {
        whole(self.step())
    }

    fn awake(&self) -> usize {
        let motions = moving(self).filter_map(|body| self.motion(body.id()));
        motions.filter(|motion| !motion.asleep).count()
    }

    fn poses(&self) -> Vec<Pose> {
        moving(self).map(pose).collect()
    }

    fn masses(&self) -> Vec<f32> {
        moving(self).map(|body| body.mass().mass.to_f32()).collect()
    }
}
