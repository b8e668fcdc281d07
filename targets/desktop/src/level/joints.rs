//! Finds the bodies that a scenario's joints hold, and says the rest in physics' terms.

use std::array;
use std::collections::HashMap;

use rubblestep::{BodyId, BodyKind, Fx, JointDef, Motor, Spring, Vec3};

use super::Part;
use crate::Bounds;
use crate::scenario::{Error, Joint, JointKind};

/// How many cells from its point, along each axis, a joint looks for a voxel.
const REACH: i32 = 2;

/// Physics counts lengths in voxels, of which this many make a metre.
const METRE: Fx = Fx::from_int(10);

/// Which moving body, or the scene.
type End = Option<usize>;

#[derive(Debug)]
pub(super) struct Attachment {
    pub first: End,
    /// `None` is the world itself, which nothing can cut.
    pub second: Option<End>,
}

impl Attachment {
    pub fn new(
        joint: &Joint,
        scene: &Part,
        moving: &[Part],
        names: &HashMap<&str, usize>,
    ) -> Result<Self, Error> {
        let end = |which: usize| {
            let name = joint.bodies[which].as_deref();
            let body = name.and_then(|name| names.get(name).copied());
            let part = body.map_or(scene, |body| &moving[body]);
            if part.kind == BodyKind::Prefab {
                return Err(Error::at(joint.line, "a joint cannot hold a prefab"));
            }
            has_voxel_near(part, joint.points[which])
                .then_some(body)
                .ok_or_else(|| {
                    let owner = name.map_or("the scene".into(), |name| format!("{name:?}"));
                    Error::at(
                        joint.line,
                        format!("no voxel of {owner} is within {REACH} of the joint"),
                    )
                })
        };
        let second = if joint.bodies[1].is_some() {
            Some(end(1)?)
        } else {
            end(1).ok()
        };
        Ok(Self {
            first: end(0)?,
            second,
        })
    }
}

fn has_voxel_near(part: &Part, point: Vec3) -> bool {
    let local = part.pose.to_local(point);
    let around = Bounds::new(
        local.to_array().map(|at| at.floor_int() - REACH),
        [2 * REACH + 1; 3],
    );
    around.cells().any(|cell| {
        part.voxels
            .get(array::from_fn(|axis| cell[axis] + part.origin[axis]))
            != 0
    })
}

pub(super) fn definition(joint: &Joint, first: BodyId, second: Option<BodyId>) -> JointDef {
    let Joint {
        points,
        axis,
        length,
        ..
    } = *joint;
    let mut def = match joint.kind {
        JointKind::Weld => JointDef::weld(first, second, points[0]),
        JointKind::Ball => JointDef::ball(first, second, points[0]),
        JointKind::Hinge => JointDef::hinge(first, second, points[0], axis),
        JointKind::Slider => JointDef::slider(first, second, points[0], axis),
        JointKind::Rope => JointDef::rope(first, second, points, length),
        JointKind::Spring => {
            let (frequency, damping) = (joint.spring.frequency, joint.spring.damping);
            JointDef::spring(
                first,
                second,
                points,
                Spring {
                    rest: length,
                    frequency,
                    damping,
                },
            )
        }
    };
    let unit = if joint.kind == JointKind::Hinge {
        METRE * METRE
    } else {
        METRE
    };
    def.limits = joint.range.or(def.limits);
    def.motor = joint.motor.map(|motor| Motor {
        speed: motor.speed,
        strength: motor.force * unit,
    });
    def.break_force = joint
        .break_force
        .map(|force| (force * METRE).max(Fx::from_bits(1)));
    def
}
