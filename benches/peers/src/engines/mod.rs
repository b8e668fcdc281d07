//! The physics engines, each on one thread and with sleep off.

mod box3d;
mod jolt;
mod ours;
mod rapier;

use anyhow::Result;
use parry3d::math::Pose;

pub use box3d::Box3d;
pub use jolt::Jolt;
pub use rapier::{Colliders, Rapier};

/// Its lists are of the moving bodies, in the model's order.
pub trait Engine {
    fn name(&self) -> &'static str;

    /// The vector instructions that its ticks use.
    fn vectors(&self) -> &'static str;

    /// Fails if it left work undone.
    fn tick(&mut self) -> Result<()>;

    fn awake(&self) -> usize;

    fn poses(&self) -> Vec<Pose>;

    /// In kilograms, as it has worked them out from its own shapes.
    fn masses(&self) -> Vec<f32>;
}

/// Of two names for the vectors that a peer was compiled for, the one for this target.
const fn compiled_for(x86: &'static str, arm: &'static str) -> &'static str {
    if cfg!(target_arch = "x86_64") {
        x86
    } else if cfg!(target_arch = "aarch64") {
        arm
    } else {
        "unknown vectors"
    }
}

/// Jolt and Box3D do not look before they use AVX2.
fn check_processor() -> Result<()> {
    #[cfg(target_arch = "x86_64")]
    anyhow::ensure!(
        is_x86_feature_detected!("avx2"),
        "this peer is built for AVX2, which the CPU lacks"
    );
    Ok(())
}
