//! Hides the jump in time of a body that crosses the edge of a [`Focus`](crate::game::Focus).
//!
//! One that leaves goes back in time, and is drawn where it was until it has come there again. One
//! that enters goes forward, and is drawn faster until it has caught up.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{Fx, Pose};

use super::Poses;

/// The least time over which the drawn pose comes to the true one.
const FADE_TICKS: i32 = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Easing {
    /// The body's true pose and its lag, at the last update.
    pose: Pose,
    lag: i32,
    /// How many ticks the drawn pose is ahead of that.
    ahead: i32,
    /// The ticks that are left until the two are the same.
    fade: i32,
    padding: u32,
}

impl Easing {
    pub fn new(pose: Pose, lag: u32) -> Self {
        Self {
            pose,
            lag: lag as i32,
            ..Self::zeroed()
        }
    }

    /// Where to draw a body that was `shown` that many `ticks` ago, and has this pose and lag now.
    pub fn follow(&mut self, shown: &Poses, pose: Pose, lag: u32, ticks: u8) -> Pose {
        let (last, ticks) = (*self, i32::from(ticks));
        *self = Self::new(pose, lag);
        // The ticks that the body itself has been through.
        let lived = ticks + last.lag - self.lag;
        if lived == ticks && last.fade == 0 {
            return pose;
        }
        // A body that was at rest is ahead of nothing, and must not start late.
        let rested = last.lag == 0 && last.ahead == 0 && shown.from == shown.to;
        let gained = (lived - last.ahead).max(if rested { 0 } else { i32::MIN });
        self.fade = match lived == ticks {
            true => last.fade,
            false => last.fade.max(FADE_TICKS).max(gained),
        };
        if gained <= 0 || ticks == 0 {
            self.ahead = (-gained).max(0);
            return shown.to;
        }
        let (from, to) = (last.pose, pose);
        let moved = Poses { from, to }.at(Fx::from_ratio(gained.min(ticks), lived));
        let from = Pose {
            position: shown.to.position + (moved.position - from.position),
            rotation: moved.rotation * from.rotation.conjugate() * shown.to.rotation,
        };
        let fade = core::mem::replace(&mut self.fade, 0);
        if fade <= ticks {
            return pose;
        }
        self.fade = fade - ticks;
        Poses { from, to }.at(Fx::from_ratio(ticks, fade))
    }
}
