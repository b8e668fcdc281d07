//! Strength, stress and collapse.

use rubblestep::{Fx, Load, Loading, MaterialId, Strength};

use crate::kernel::{edit, read, read_world, simulate};
use crate::pointer::{give, input, items, output};
use crate::sized::{Growable, give_sized, input_sized};
use crate::{RubbleFx, RubbleId, RubbleKernel, RubbleStatus, RubbleVec3};

/// Gives a material its strengths, in megapascals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_strength(
    kernel: *mut RubbleKernel,
    material: u16,
    tension: RubbleFx,
    compression: RubbleFx,
) -> RubbleStatus {
    let strength = Strength::new(Fx::from_bits(tension), Fx::from_bits(compression));
    edit(kernel, |editor| {
        Ok(editor.set_strength(MaterialId::from_number(material), strength)?)
    })
}

/// Reads them. Both are 0 for a material that is unbreakable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_strength(
    kernel: *const RubbleKernel,
    material: u16,
    tension: *mut RubbleFx,
    compression: *mut RubbleFx,
) -> RubbleStatus {
    read(kernel, |kernel| {
        let (tension, compression) = (output(tension)?, output(compression)?);
        let strength = kernel.strength(MaterialId::from_number(material));
        tension.write(strength.map_or(0, |it| it.tension.to_bits()));
        compression.write(strength.map_or(0, |it| it.compression.to_bits()));
        Ok(())
    })
}

/// Strengthens a static body wherever its own weight would overload it, and counts those bricks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_reinforce(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    gravity: RubbleVec3,
    bricks: *mut u32,
) -> RubbleStatus {
    edit(kernel, |editor| {
        give(
            bricks,
            || Ok(editor.reinforce(body.into(), gravity.into())?),
        )
    })
}

/// Says whether bodies break under stress as a world is stepped. It needs the limit `stress_bricks`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_collapse(
    kernel: *mut RubbleKernel,
    collapse: bool,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let mut settings = world.settings();
        settings.collapse = collapse;
        Ok(world.set_settings(&settings)?)
    })
}

/// Reads that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_collapse(
    kernel: *const RubbleKernel,
    collapse: *mut bool,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give(collapse, || Ok(world.settings().collapse))
    })
}

/// The stress over the strength at a `voxel` (three numbers) of a body, under the loads that last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_stress_at(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    voxel: *const u16,
    ratio: *mut RubbleFx,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let voxel = *input(voxel.cast::<[u16; 3]>())?;
        give(ratio, || Ok(world.stress_at(body.into(), voxel)?.to_bits()))
    })
}

/// A force on a body, from a contact or a joint of your own physics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleLoad {
    /// Where, in the world.
    pub point: RubbleVec3,
    /// In kilonewtons.
    pub force: RubbleVec3,
    /// What acts beside the force, in kilonewton metres.
    pub torque: RubbleVec3,
}

// The caller's loads are read where they lie.
const _: () = assert!(size_of::<RubbleLoad>() == size_of::<Load>());

/// All that acts on a body at one moment.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RubbleLoading {
    /// The size of this struct.
    pub struct_size: u32,
    /// On a static body, in voxels a second squared.
    pub gravity: RubbleVec3,
    /// Of a dynamic body, in radians a second.
    pub spin: RubbleVec3,
    /// At most 64 and a quarter of the limit `stress_bricks`.
    pub loads: *const RubbleLoad,
    /// How many.
    pub load_count: usize,
    /// Not 0 if they are those of an impact: its impulses over a sixtieth of a second.
    pub is_blow: u8,
}

/// What loads did to a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleStressReport {
    /// The size of this struct.
    pub struct_size: u32,
    /// The greatest stress over strength. Above 1 the body broke, and bore one part in that many.
    pub ratio: RubbleFx,
    /// New bodies.
    pub pieces: u32,
    /// Pieces that turned to dust only for want of room.
    pub unfitted: u32,
    /// The limit `stress_bricks` was reached, so only a part of the body was judged, or none.
    pub is_partial: bool,
}

/// Judges a body, and breaks it where it is worst overloaded. Call it again until the ratio is at most 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_apply_loads(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    loading: *const RubbleLoading,
    report: *mut RubbleStressReport,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let given = input_sized(loading)?;

        let loads = items(given.loads.cast::<Load>(), given.load_count)?;
        let mut loading = Loading::new(given.gravity.into()).with_loads(loads);
        (loading.spin, loading.is_blow) = (given.spin.into(), given.is_blow != 0);
        give_sized(report, || {
            let done = editor.apply_loads(body.into(), &loading)?;
            Ok(RubbleStressReport {
                struct_size: RubbleStressReport::SIZE,
                ratio: done.ratio.to_bits(),
                pieces: done.broken.pieces,
                unfitted: done.broken.unfitted,
                is_partial: done.is_partial,
            })
        })
    })
}
