//! Hits, and the other changes that reshape a body or let pieces loose.

use rubblestep::{BreakRules, Editor, Error, Fx, Hardness, Hit, HitReport, Volume};

use crate::kernel::edit;
use crate::pointer::input;
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::{Outcome, choose};
use crate::{RubbleFx, RubbleId, RubbleKernel, RubblePose, RubbleStatus, RubbleVec3};

/// All within `radius` of `pose.position`.
pub const RUBBLE_SPHERE: u32 = 0;
/// A box at `pose`, with `half` as half of each side.
pub const RUBBLE_BOX: u32 = 1;
/// All within `radius` of the line from `pose.position` to `end`.
pub const RUBBLE_CAPSULE: u32 = 2;

/// A region of the world. A voxel is in it if its centre is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleVolume {
    /// The centre, or a capsule's first end; and a box's axes.
    pub pose: RubblePose,
    /// Half of each side of a box.
    pub half: RubbleVec3,
    /// A capsule's other end.
    pub end: RubbleVec3,
    /// Of a sphere or a capsule.
    pub radius: RubbleFx,
    /// `RUBBLE_SPHERE`, `RUBBLE_BOX` or `RUBBLE_CAPSULE`.
    pub form: u32,
}

impl RubbleVolume {
    pub(crate) fn checked(&self) -> Outcome<Volume> {
        let (centre, radius) = (self.pose.position.into(), Fx::from_bits(self.radius));
        Ok(match self.form {
            RUBBLE_SPHERE => Volume::Sphere { centre, radius },
            RUBBLE_BOX => Volume::Box {
                pose: self.pose.into(),
                half: self.half.into(),
            },
            RUBBLE_CAPSULE => Volume::Capsule {
                from: centre,
                to: self.end.into(),
                radius,
            },
            _ => return Err(Error::Invalid("form").into()),
        })
    }
}

/// How a hit is made. Zeros, like a null pointer to this, are a clean cut through every body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleHitOptions {
    /// The size of this struct.
    pub struct_size: u32,
    /// The edge falls short by up to this many voxels, at most 15.
    pub ragged_depth: RubbleFx,
    /// If not all zeros, every other body is spared.
    pub only: RubbleId,
    /// Picks the pattern of the edge.
    pub ragged_seed: u16,
    /// The share of the hole that breaks off as chunks, from 0 to 1.
    pub rubble: RubbleFx,
    /// If not all zeros, and `only` is, this body is spared.
    pub spared: RubbleId,
}

impl RubbleHitOptions {
    /// `hit` with the options, and its share of rubble.
    pub(crate) unsafe fn applied(options: *const Self, hit: Hit) -> Outcome<(Hit, Fx)> {
        let given = if options.is_null() {
            Self::default()
        } else {
            input_sized(options)?
        };
        let hit = hit.ragged(given.ragged_seed, Fx::from_bits(given.ragged_depth));
        let hit = given.spared.named().map_or(hit, |body| hit.except(body));
        let hit = given.only.named().map_or(hit, |body| hit.only(body));
        Ok((hit, Fx::from_bits(given.rubble)))
    }

    unsafe fn make(
        options: *const Self,
        editor: &mut Editor<'_, '_>,
        hit: Hit,
    ) -> Outcome<RubbleHitReport> {
        let (hit, rubble) = Self::applied(options, hit)?;
        Ok(editor.hit_with_rubble(&hit, rubble)?.into())
    }
}

/// What a change broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleHitReport {
    /// The size of this struct.
    pub struct_size: u32,
    /// Voxels cut out.
    pub removed: u64,
    /// Voxels that crumbled, or were cleared away as old debris.
    pub dust: u64,
    /// Bodies that lost voxels to the cut.
    pub bodies: u32,
    /// New bodies.
    pub pieces: u32,
    /// Pieces that turned to dust only for want of room.
    pub unfitted: u32,
}

impl From<HitReport> for RubbleHitReport {
    fn from(
        HitReport {
            removed,
            dust,
            bodies,
            pieces,
            unfitted,
            ..
        }: HitReport,
    ) -> Self {
        Self {
            struct_size: Self::SIZE,
            removed,
            dust,
            bodies,
            pieces,
            unfitted,
        }
    }
}

/// Cuts away the voxels in `volume` that are no harder than `hardest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_hit(
    kernel: *mut RubbleKernel,
    volume: *const RubbleVolume,
    hardest: u32,
    options: *const RubbleHitOptions,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let hit = Hit::volume(
            input(volume)?.checked()?,
            choose(&Hardness::ALL, hardest, "hardness")?,
        );
        give_sized(report, || RubbleHitOptions::make(options, editor, hit))
    })
}

/// Cuts a ball with three `radii`: for soft, medium and hard voxels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_hit_spheres(
    kernel: *mut RubbleKernel,
    centre: RubbleVec3,
    radii: *const RubbleFx,
    options: *const RubbleHitOptions,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let radii = input(radii.cast::<[RubbleFx; 3]>())?.map(Fx::from_bits);
        let hit = Hit::spheres(centre.into(), radii);
        give_sized(report, || RubbleHitOptions::make(options, editor, hit))
    })
}

/// Sets what later hits do with loose parts: those under `min_piece` voxels crumble, and small,
/// old and resting debris is cleared to keep within the two budgets. The defaults are 4 and `UINT32_MAX`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_break_rules(
    kernel: *mut RubbleKernel,
    min_piece: u32,
    debris_bodies: u32,
    debris_bricks: u32,
) -> RubbleStatus {
    let mut rules = BreakRules::DEFAULT;
    (rules.min_piece, rules.debris_bodies, rules.debris_bricks) =
        (min_piece, debris_bodies, debris_bricks);
    edit(kernel, |editor| {
        editor.set_break_rules(&rules);
        Ok(())
    })
}

/// Fills a shape's empty voxels in `volume` with an entry of its palette.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_fill(
    kernel: *mut RubbleKernel,
    shape: RubbleId,
    volume: *const RubbleVolume,
    index: u8,
) -> RubbleStatus {
    edit(kernel, |editor| {
        Ok(editor.fill(shape.into(), &input(volume)?.checked()?, index)?)
    })
}

/// Changes a shape's solid voxels in `volume` to another entry of its palette.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_paint(
    kernel: *mut RubbleKernel,
    shape: RubbleId,
    volume: *const RubbleVolume,
    index: u8,
) -> RubbleStatus {
    edit(kernel, |editor| {
        Ok(editor.paint(shape.into(), &input(volume)?.checked()?, index)?)
    })
}

/// Removes a shape. What it held together comes apart.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_remove_shape(
    kernel: *mut RubbleKernel,
    shape: RubbleId,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    edit(kernel, |editor| {
        give_sized(report, || Ok(editor.remove_shape(shape.into())?.into()))
    })
}

/// Moves a shape to another body. `offset` is three distances, in bricks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_give_shape(
    kernel: *mut RubbleKernel,
    shape: RubbleId,
    body: RubbleId,
    offset: *const i16,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let offset = *input(offset.cast::<[i16; 3]>())?;
        give_sized(report, || {
            Ok(editor.give_shape(shape.into(), body.into(), offset)?.into())
        })
    })
}

/// Removes an anchor. What only it held comes loose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_remove_anchor(
    kernel: *mut RubbleKernel,
    anchor: RubbleId,
    report: *mut RubbleHitReport,
) -> RubbleStatus {
    edit(kernel, |editor| {
        give_sized(report, || Ok(editor.remove_anchor(anchor.into())?.into()))
    })
}
