//! What hits, blasts and steps broke.

use rubblestep::gameplay::{Damage, DamageLog};
use rubblestep::{Hardness, Hit, MaterialId, World};

use crate::kernel::simulate;
use crate::physics::blast_of;
use crate::pointer::{input, zeroed};
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::{Outcome, choose};
use crate::{
    RubbleFx, RubbleHitOptions, RubbleHitReport, RubbleId, RubbleKernel, RubbleStatus,
    RubbleStepReport, RubbleVec3, RubbleVolume,
};

/// A body lost voxels, and lives on.
pub const RUBBLE_DAMAGE_CUT: u32 = 0;
/// A body of that many `voxels` broke off from `parent`.
pub const RUBBLE_DAMAGE_PIECE: u32 = 1;
/// A body is no more.
pub const RUBBLE_DAMAGE_DESTROYED: u32 = 2;
/// That many `voxels` of `material` ceased to be.
pub const RUBBLE_DAMAGE_TAKEN: u32 = 3;

/// The game's own hit or blast.
pub const RUBBLE_CAUSE_HIT: u32 = 0;
/// Impact damage.
pub const RUBBLE_CAUSE_IMPACT: u32 = 1;
/// Stress.
pub const RUBBLE_CAUSE_COLLAPSE: u32 = 2;
/// Debris fell out of the world.
pub const RUBBLE_CAUSE_FALL: u32 = 3;

/// One entry of a `RubbleDamageLog`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleDamage {
    /// Where, to within a brick.
    pub point: RubbleVec3,
    /// The body's tag.
    pub tag: u64,
    /// See `kind`.
    pub voxels: u64,
    /// The body.
    pub body: RubbleId,
    /// What a piece broke off from.
    pub parent: RubbleId,
    /// One of the `RUBBLE_DAMAGE_` constants.
    pub kind: u32,
    /// One of the `RUBBLE_CAUSE_` constants.
    pub cause: u32,
    /// The number of what was taken.
    pub material: u16,
}

impl From<Damage> for RubbleDamage {
    fn from(own: Damage) -> Self {
        Self {
            point: own.point.into(),
            tag: own.tag,
            voxels: own.voxels,
            body: own.body.into(),
            parent: own.parent.unwrap_or_default().into(),
            kind: own.kind as u32,
            cause: own.cause as u32,
            material: own.material.map_or(0, MaterialId::number),
        }
    }
}

/// Where a call lists what it broke. Unlike events, the list is the same on every peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleDamageLog {
    /// The size of this struct.
    pub struct_size: u32,
    /// Your array.
    pub entries: *mut RubbleDamage,
    /// Its length.
    pub capacity: usize,
    /// Each call sets this to the number of its entries, with those that did not fit.
    pub count: usize,
    /// Scratch space.
    pub counts: *mut u32,
    /// Its length: one more than the limit `materials`. Those beyond it are never told as taken.
    pub counts_length: usize,
}

unsafe fn logged<T: Growable>(
    kernel: *mut RubbleKernel,
    log: *mut RubbleDamageLog,
    report: *mut T,
    work: impl FnOnce(&mut DamageLog<'_, RubbleDamage>, &mut World<'_>) -> Outcome<T>,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let given = input_sized(log)?;
        let mut own = DamageLog::new(
            zeroed(given.entries, given.capacity)?,
            zeroed(given.counts, given.counts_length)?,
        );
        give_sized(report, || work(&mut own, world))?;
        let count = own.entries().len() + own.dropped();
        give_sized(log, || Ok(RubbleDamageLog { count, ..given }))
    })
}

/// As `rubble_hit`, with a list of the damage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_logged_hit(
    kernel: *mut RubbleKernel,
    log: *mut RubbleDamageLog,
    volume: *const RubbleVolume,
    hardest: u32,
    options: *const RubbleHitOptions,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    logged(kernel, log, report, |log, world| {
        let hit = Hit::volume(
            input(volume)?.checked()?,
            choose(&Hardness::ALL, hardest, "hardness")?,
        );
        let (hit, rubble) = RubbleHitOptions::applied(options, hit)?;
        Ok(log.hit(world, &hit, rubble)?.into())
    })
}

/// As `rubble_blast_with_rubble`, with a list of the damage in place of that of the bodies in reach.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_logged_blast(
    kernel: *mut RubbleKernel,
    log: *mut RubbleDamageLog,
    centre: RubbleVec3,
    radius: RubbleFx,
    speed: RubbleFx,
    rubble: RubbleFx,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    let blast = blast_of(centre, radius, speed, rubble);
    logged(kernel, log, report, |log, world| {
        Ok(log.blast(world, &blast, |_| {})?.into())
    })
}

/// As `rubble_step`, with a list of what impacts and stress broke.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_logged_step(
    kernel: *mut RubbleKernel,
    log: *mut RubbleDamageLog,
    report: *mut RubbleStepReport,
) -> RubbleStatus {
    logged(kernel, log, report, |log, world| {
        Ok(RubbleStepReport::new(&log.step(world), world.tick()))
    })
}
