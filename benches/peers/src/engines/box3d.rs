//! Box3D, with the four sub-steps that its manual advises.

use anyhow::Result;
use boxddd_sys::ffi::*;
use parry3d::math::{Pose, Rotation, Vector};

use super::{Engine, check_processor, compiled_for};
use crate::model::{Body, Cuboid, DENSITY, FRICTION, Model};

const SUB_STEPS: i32 = 4;

/// Its ids are good until it is dropped, which is all that the calls below need to be safe.
pub struct Box3d {
    world: b3WorldId,
    moving: Vec<b3BodyId>,
    tick_seconds: f32,
}

impl Box3d {
    pub fn new(model: &Model) -> Result<Self> {
        check_processor()?;
        // SAFETY: the definition starts from the defaults, as Box3D requires.
        let world = unsafe {
            b3CreateWorld(&b3WorldDef {
                gravity: vector(model.gravity),
                enableSleep: false,
                // It is faster without, though we always guard against tunnelling.
                enableContinuous: false,
                workerCount: 1,
                ..b3DefaultWorldDef()
            })
        };
        let mut this = Self {
            world,
            moving: Vec::new(),
            tick_seconds: model.tick_seconds,
        };
        for body in &model.fixed {
            this.add(body, b3BodyType_b3_staticBody);
        }
        this.moving = model
            .moving
            .iter()
            .map(|body| this.add(body, b3BodyType_b3_dynamicBody))
            .collect();
        Ok(this)
    }

    fn add(&self, body: &Body, kind: b3BodyType) -> b3BodyId {
        let Pose {
            translation,
            rotation,
            ..
        } = body.pose;
        // SAFETY: the definitions start from the defaults, and Box3D copies each hull.
        unsafe {
            let def = b3BodyDef {
                type_: kind,
                position: vector(translation),
                rotation: b3Quat {
                    v: vector(rotation.xyz()),
                    s: rotation.w,
                },
                ..b3DefaultBodyDef()
            };
            let (id, mut shape) = (b3CreateBody(self.world, &def), b3DefaultShapeDef());
            (shape.density, shape.baseMaterial.friction) = (DENSITY, FRICTION);
            for &Cuboid { centre, half } in &body.boxes {
                let hull = b3MakeOffsetBoxHull(half.x, half.y, half.z, vector(centre));
                b3CreateHullShape(id, &shape, (&raw const hull).cast());
            }
            b3Body_SetLinearVelocity(id, vector(body.velocity));
            b3Body_SetAngularVelocity(id, vector(body.spin));
            id
        }
    }
}

fn vector(Vector { x, y, z }: Vector) -> b3Vec3 {
    b3Vec3 { x, y, z }
}

impl Engine for Box3d {
    fn name(&self) -> &'static str {
        "Box3D"
    }

    fn vectors(&self) -> &'static str {
        compiled_for("SSE2 built for AVX2", "NEON")
    }

    fn tick(&mut self) -> Result<()> {
        unsafe { b3World_Step(self.world, self.tick_seconds, SUB_STEPS) };
        Ok(())
    }

    fn awake(&self) -> usize {
        unsafe { b3World_GetAwakeBodyCount(self.world) as usize }
    }

    fn poses(&self) -> Vec<Pose> {
        let pose = |&id| {
            let b3Transform { p, q } = unsafe { b3Body_GetTransform(id) };
            Pose::from_parts(
                Vector::new(p.x, p.y, p.z),
                Rotation::from_xyzw(q.v.x, q.v.y, q.v.z, q.s),
            )
        };
        self.moving.iter().map(pose).collect()
    }

    fn masses(&self) -> Vec<f32> {
        self.moving
            .iter()
            .map(|&id| unsafe { b3Body_GetMass(id) })
            .collect()
    }
}

impl Drop for Box3d {
    fn drop(&mut self) {
        unsafe { b3DestroyWorld(self.world) }
    }
}
