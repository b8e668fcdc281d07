//! Poses between two ticks.

use std::collections::BTreeMap;

use rubblestep::{BodyId, Fx, Pose, World};

#[derive(Default)]
pub struct Motion {
    tick: u64,
    /// Each body's pose at that tick, and at the one that was noted before.
    latest: BTreeMap<BodyId, Pose>,
    earlier: BTreeMap<BodyId, Pose>,
    /// What the page was last told, by the body's number.
    told: BTreeMap<u32, Pose>,
}

impl Motion {
    pub fn note(&mut self, tick: u64, world: &World<'_>) {
        if std::mem::replace(&mut self.tick, tick) != tick {
            let poses = world.bodies().map(|body| (body.id(), body.pose()));
            self.earlier = std::mem::replace(&mut self.latest, poses.collect());
        }
    }

    pub fn forget(&mut self, numbers: &[u32]) {
        for number in numbers {
            self.told.remove(number);
        }
    }

    /// The number, position and rotation of each body that is not where the page has it.
    pub fn take_moved(&mut self, world: &World<'_>, fraction: Fx) -> Vec<[f32; 8]> {
        let mut moved = Vec::new();
        for body in world.bodies() {
            let (id, now) = (body.id(), body.pose());
            let pose = match self.earlier.get(&id) {
                Some(&then) if then != now => Pose {
                    position: then.position + (now.position - then.position) * fraction,
                    rotation: then.rotation.nlerp(now.rotation, fraction),
                },
                _ => now,
            };
            if self.told.insert(id.number, pose) != Some(pose) {
                let ([x, y, z], [i, j, k, w]) = (pose.position.to_f32(), pose.rotation.to_f32());
                moved.push([id.number as f32, x, y, z, i, j, k, w]);
            }
        }
        moved
    }
}
