//! Integration: writes the bodies' new poses and velocities.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, MAX_COORDINATE, Pose, Quat, Vec3};

use super::MotionRecord;
use super::step::StepContext;

/// What a tick does to a dynamic body, along the world's axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BodyMove {
    pub body: Slot,
    /// The number of its island within this tick.
    pub island: u32,
    /// Where it ends, and how its centre and axes get there.
    pub pose: Pose,
    pub shift: Vec3,
    pub turn: Vec3,
    pub velocity: Vec3,
    pub spin: Vec3,
    /// 1 if a motor or a moving kinematic body drives its island, which then cannot sleep.
    pub driven: u32,
    /// 1 if it falls asleep.
    pub sleeps: u16,
    /// As in its `MotionRecord`.
    pub quiet_ticks: u16,
    pub smoothed_velocity: [[i32; 3]; 2],
}

/// `pose` after its body has turned by `turn` about `centre`, a point of its grid, which has moved
/// by `shift`.
pub(super) fn moved(pose: &Pose, centre: Vec3, shift: Vec3, turn: Vec3) -> Pose {
    let (mut position, mut rotation) = (pose.position + shift, pose.rotation);
    if turn != Vec3::ZERO {
        rotation = turned(rotation, turn);
        position += pose.rotation.rotate(centre) - rotation.rotate(centre);
    }
    within_world(position, rotation)
}

pub(super) fn within_world(position: Vec3, rotation: Quat) -> Pose {
    let farthest = Vec3::splat(Fx::from_int(MAX_COORDINATE));
    Pose {
        position: position.min(farthest).max(-farthest),
        rotation,
    }
}

/// tan(angle / 2) / angle by its series, from the angle's square. It is within 10⁻⁶ up to 1/4 radian.
#[inline]
pub(super) fn half_tangent(squared: Fx) -> Fx {
    Fx::HALF + squared * (Fx::from_ratio(1, 24) + squared * Fx::from_ratio(1, 240))
}

/// `rotation` followed by `turn`, an axis times an angle.
pub(super) fn turned(rotation: Quat, turn: Vec3) -> Quat {
    let squared = turn.dot(turn);
    let step = if squared < Fx::from_ratio(1, 64) {
        let factor = half_tangent(squared);
        Quat::from_array([turn.x * factor, turn.y * factor, turn.z * factor, Fx::ONE])
    } else {
        Quat::from_axis_angle(turn, squared.sqrt())
    };
    (step * rotation).normalize().unwrap_or(rotation)
}

/// Gives each body what the solver found for it.
pub(super) fn dynamic_bodies(step: &mut StepContext<'_, '_, '_>, moves: &[BodyMove]) {
    let (kernel, pools) = (&mut *step.kernel, &mut *step.pools);
    for it in moves {
        pools.wake_if_asleep(kernel.journal(), it.body);
        kernel.move_body(it.body, &it.pose);
        let motion = pools.motions.write(kernel.journal(), it.body);
        (motion.velocity, motion.spin, motion.scaled_grams) = (it.velocity, it.spin, 0);
        (motion.push, motion.twist) = (Vec3::ZERO, Vec3::ZERO);
        motion.limit();
        motion.set(MotionRecord::PLACED, false);
        (motion.smoothed_velocity, motion.quiet_ticks) = (it.smoothed_velocity, it.quiet_ticks);
        if it.sleeps != 0 {
            pools.set_awake(kernel.journal(), it.body, false);
        }
    }
    step.report.awake = moves.len() as u32;
}

/// Moves the kinematic bodies among `awake` at their velocities. One that has none falls asleep.
pub(super) fn kinematic_bodies(step: &mut StepContext<'_, '_, '_>, awake: &[Slot]) {
    let (kernel, pools, tick) = (&mut *step.kernel, &mut *step.pools, step.time.tick);
    for &body in awake {
        let (inertia, MotionRecord { velocity, spin, .. }) =
            (&pools.inertias[body], pools.motions[body]);
        if inertia.is_dynamic() {
            continue;
        }
        if (velocity, spin) == (Vec3::ZERO, Vec3::ZERO) {
            pools.set_awake(kernel.journal(), body, false);
        } else {
            let pose = moved(
                &kernel.body_at(body).pose(),
                inertia.centre,
                velocity * tick,
                spin * tick,
            );
            kernel.move_body(body, &pose);
        }
    }
}
