//! Jolt, with its default iterations and no damping.

use std::mem::zeroed;
use std::ptr::null;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use oxijolt_sys::*;
use parry3d::math::{Pose, Rotation, Vector};

use super::{Engine, check_processor, compiled_for};
use crate::model::{Body, Cuboid, FRICTION, Model};

/// Layers, of objects and of the broad phase alike.
const FIXED: u8 = 0;
const MOVING: u8 = 1;
/// Tables that are too large cost Jolt time, and `tick` fails if they are too small.
const PAIRS_A_BODY: u32 = 32;
/// Ours, in radians a second.
const MAX_SPIN: f32 = 100.0;
const SCRATCH_BYTES: u32 = 256 << 20;
/// Jolt's default, in metres. It rounds the boxes' edges, and makes a tick up to twice as fast.
const CONVEX_RADIUS: f32 = JPH_DEFAULT_CONVEX_RADIUS as f32;

static STARTED: LazyLock<bool> = LazyLock::new(|| unsafe { JPH_Init() });

/// It owns what it points to until it is dropped, which is all that the calls below need to be safe.
pub struct Jolt {
    system: *mut JPH_PhysicsSystem,
    jobs: *mut JPH_JobSystem,
    scratch: *mut JPH_TempAllocator,
    moving: Vec<JPH_BodyID>,
    tick_seconds: f32,
}

impl Jolt {
    pub fn new(model: &Model) -> Result<Self> {
        check_processor()?;
        ensure!(*STARTED, "Jolt did not start");
        // SAFETY: Jolt has started, and its settings are plain numbers, which it fills in.
        unsafe {
            let mut this = Self {
                system: system((model.moving.len() + model.fixed.len()) as u32),
                jobs: JPH_JobSystemSingleThreaded_Create(0),
                scratch: JPH_TempAllocator_Create(SCRATCH_BYTES),
                moving: Vec::new(),
                tick_seconds: model.tick_seconds,
            };
            let mut settings = zeroed();
            JPH_PhysicsSystem_GetPhysicsSettings(this.system, &mut settings);
            settings.allowSleeping = false;
            // Both cost time, and are there for the sake of threads.
            settings.deterministicSimulation = false;
            settings.useLargeIslandSplitter = false;
            JPH_PhysicsSystem_SetPhysicsSettings(this.system, &mut settings);
            JPH_PhysicsSystem_SetGravity(this.system, &vector(model.gravity));
            for body in &model.fixed {
                this.add(body, JPH_MotionType_Static, FIXED)?;
            }
            let moving = model
                .moving
                .iter()
                .map(|body| this.add(body, JPH_MotionType_Dynamic, MOVING));
            this.moving = moving.collect::<Result<_>>()?;
            JPH_PhysicsSystem_OptimizeBroadPhase(this.system);
            Ok(this)
        }
    }

    fn bodies(&self) -> *mut JPH_BodyInterface {
        unsafe { JPH_PhysicsSystem_GetBodyInterfaceNoLock(self.system) }
    }

    fn add(&self, body: &Body, motion: JPH_MotionType, layer: u8) -> Result<JPH_BodyID> {
        let (position, rotation) = (vector(body.pose.translation), quat(body.pose.rotation));
        // SAFETY: shapes count their references, so the body keeps this one alive.
        unsafe {
            let shape = shape(&body.boxes);
            ensure!(!shape.is_null(), "Jolt refused a shape");
            let def =
                JPH_BodyCreationSettings_Create3(shape, &position, &rotation, motion, layer.into());
            JPH_BodyCreationSettings_SetFriction(def, FRICTION);
            JPH_BodyCreationSettings_SetLinearDamping(def, 0.0);
            JPH_BodyCreationSettings_SetAngularDamping(def, 0.0);
            JPH_BodyCreationSettings_SetMaxAngularVelocity(def, MAX_SPIN);
            JPH_BodyCreationSettings_SetLinearVelocity(def, &vector(body.velocity));
            JPH_BodyCreationSettings_SetAngularVelocity(def, &vector(body.spin));
            let id =
                JPH_BodyInterface_CreateAndAddBody(self.bodies(), def, JPH_Activation_Activate);
            JPH_BodyCreationSettings_Destroy(def);
            JPH_Shape_Destroy(shape);
            ensure!(id != JPH_BodyID::MAX, "Jolt refused a body");
            Ok(id)
        }
    }

    /// Saves all that a tick changes, contacts included, and gives its length.
    pub fn save(&self, buffer: &mut [u8]) -> Result<usize> {
        unsafe extern "C" fn save(system: *mut JPH_PhysicsSystem, to: *mut JPH_StateRecorder) {
            unsafe {
                JPH_PhysicsSystem_SaveState(system, to, JPH_StateRecorderState_All, null(), 0)
            }
        }
        let used = unsafe { with_recorder(buffer.as_mut_ptr(), buffer.len(), save, self.system) };
        ensure!(used <= buffer.len(), "Jolt's state needs {used} bytes");
        Ok(used)
    }

    /// # Safety
    /// `saved` must be what this world's `save` wrote.
    pub unsafe fn restore(&mut self, saved: &mut [u8]) -> Result<()> {
        unsafe extern "C" fn restore(system: *mut JPH_PhysicsSystem, from: *mut JPH_StateRecorder) {
            unsafe { JPH_PhysicsSystem_RestoreState(system, from) };
        }
        let used = unsafe { with_recorder(saved.as_mut_ptr(), saved.len(), restore, self.system) };
        ensure!(used == saved.len(), "Jolt did not restore all of its state");
        Ok(())
    }
}

unsafe extern "C" {
    /// In jolt_recorder.cpp. Saving and restoring use a recorder only through its base class.
    fn with_recorder(
        buffer: *mut u8,
        size: usize,
        work: unsafe extern "C" fn(*mut JPH_PhysicsSystem, *mut JPH_StateRecorder),
        system: *mut JPH_PhysicsSystem,
    ) -> usize;
}

/// # Safety
/// Jolt must have started.
unsafe fn system(bodies: u32) -> *mut JPH_PhysicsSystem {
    // SAFETY: the system takes over the three tables.
    unsafe {
        let pairs = JPH_ObjectLayerPairFilterTable_Create(2);
        let layers = JPH_BroadPhaseLayerInterfaceTable_Create(2, 2);
        for layer in [FIXED, MOVING] {
            JPH_ObjectLayerPairFilterTable_EnableCollision(pairs, layer.into(), MOVING.into());
            JPH_BroadPhaseLayerInterfaceTable_MapObjectToBroadPhaseLayer(
                layers,
                layer.into(),
                layer,
            );
        }
        JPH_PhysicsSystem_Create(&JPH_PhysicsSystemSettings {
            maxBodies: bodies,
            maxBodyPairs: bodies * PAIRS_A_BODY,
            maxContactConstraints: bodies * PAIRS_A_BODY,
            broadPhaseLayerInterface: layers,
            objectLayerPairFilter: pairs,
            objectVsBroadPhaseLayerFilter: JPH_ObjectVsBroadPhaseLayerFilterTable_Create(
                layers, 2, pairs, 2,
            ),
            ..zeroed()
        })
    }
}

/// A static compound, which is Jolt's fastest. Of one box it makes no compound, but that box moved.
///
/// # Safety
/// Jolt must have started.
unsafe fn shape(boxes: &[Cuboid]) -> *mut JPH_Shape {
    // SAFETY: the compound takes a reference to each part.
    unsafe {
        let parts = JPH_StaticCompoundShapeSettings_Create();
        for &Cuboid { centre, half } in boxes {
            let part = JPH_BoxShape_Create(&vector(half), CONVEX_RADIUS);
            JPH_CompoundShapeSettings_AddShape2(
                parts.cast(),
                &vector(centre),
                &quat(Rotation::IDENTITY),
                part.cast(),
                0,
            );
            JPH_Shape_Destroy(part.cast());
        }
        let shape = JPH_StaticCompoundShape_Create(parts);
        JPH_ShapeSettings_Destroy(parts.cast());
        shape.cast()
    }
}

fn vector(Vector { x, y, z }: Vector) -> JPH_Vec3 {
    JPH_Vec3 { x, y, z }
}

fn quat(rotation: Rotation) -> JPH_Quat {
    let [x, y, z, w] = rotation.normalize().to_array();
    JPH_Quat { x, y, z, w }
}

impl Engine for Jolt {
    fn name(&self) -> &'static str {
        "Jolt"
    }

    fn vectors(&self) -> &'static str {
        compiled_for("AVX2", "NEON")
    }

    fn tick(&mut self) -> Result<()> {
        let errors = unsafe {
            JPH_PhysicsSystem_Update2(self.system, self.tick_seconds, 1, self.scratch, self.jobs)
        };
        ensure!(
            errors == JPH_PhysicsUpdateError_None,
            "Jolt's contact tables ran full"
        );
        Ok(())
    }

    fn awake(&self) -> usize {
        unsafe { JPH_PhysicsSystem_GetNumActiveBodies(self.system, JPH_BodyType_Rigid) as usize }
    }

    fn poses(&self) -> Vec<Pose> {
        let pose = |&id| {
            let (mut p, mut q) = (vector(Vector::ZERO), quat(Rotation::IDENTITY));
            unsafe { JPH_BodyInterface_GetPositionAndRotation(self.bodies(), id, &mut p, &mut q) };
            Pose::from_parts(
                Vector::new(p.x, p.y, p.z),
                Rotation::from_xyzw(q.x, q.y, q.z, q.w),
            )
        };
        self.moving.iter().map(pose).collect()
    }

    fn masses(&self) -> Vec<f32> {
        let mass = |&id| unsafe {
            let mut properties = zeroed();
            JPH_Shape_GetMassProperties(
                JPH_BodyInterface_GetShape(self.bodies(), id),
                &mut properties,
            );
            properties.mass
        };
        self.moving.iter().map(mass).collect()
    }
}

impl Drop for Jolt {
    fn drop(&mut self) {
        unsafe {
            JPH_PhysicsSystem_Destroy(self.system);
            JPH_JobSystem_Destroy(self.jobs);
            JPH_TempAllocator_Destroy(self.scratch);
        }
    }
}
