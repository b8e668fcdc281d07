//! Finds the voxels that a scenario's joints hold.

use std::array;
use std::collections::HashMap;

use rubblestep::{Fx, Vec3, Voxel};

use super::Part;
use crate::Bounds;
use crate::scenario::{Error, Joint};

/// How many cells from its point, along each axis, a joint looks for a voxel.
const REACH: i32 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct End {
    /// Which moving body, or the scene.
    pub body: Option<usize>,
    pub voxel: Voxel,
}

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
            let voxel = nearest_voxel(
                body.map_or(scene, |body| &moving[body]),
                joint.points[which],
            );
            voxel.map(|voxel| End { body, voxel }).ok_or_else(|| {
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

fn nearest_voxel(part: &Part, point: Vec3) -> Option<Voxel> {
    let local = part.pose.to_local(point);
    let around = Bounds::new(
        local.to_array().map(|at| at.floor_int() - REACH),
        [2 * REACH + 1; 3],
    );
    let solid = around.cells().filter(|cell| {
        part.voxels
            .get(array::from_fn(|axis| cell[axis] + part.origin[axis]))
            != 0
    });
    let nearest = solid.min_by_key(|&[x, y, z]| {
        (Vec3::from_ints(x, y, z) + Vec3::splat(Fx::HALF) - local).length()
    });
    nearest.map(|cell| cell.map(|at| at as u16))
}
