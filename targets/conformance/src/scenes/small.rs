//! A solid 32³ block with 16 bricks of mixed material, shot at and sawn through in little memory.

use core::mem::MaybeUninit;

use rubblestep::{
    BodyDef, BodyKind, Error, FromFn, Fx, Hardness, Hit, HitReport, Kernel, Limits, Random, Vec3,
    Volume, Voxel, VoxelBox,
};

use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage, ensure};
use crate::yard;

const SIDE: u16 = 32;
const SHOTS: u32 = 15;

/// The block's 64 bricks, and the 16 that sawing through a layer adds.
const LIMITS: Limits = {
    let mut limits = Limits::new(80, 4);
    (limits.shapes, limits.mixed_bricks, limits.hit_bricks) = (4, 16, 32);
    (limits.materials, limits.joints, limits.anchors) = (4, 0, 1);
    (limits.events, limits.stream_bytes, limits.journal_bytes) = (0, 256, 64);
    limits
};

/// The memory that [`run_small`](crate::run_small) needs.
pub const SMALL_BYTES: usize = LIMITS.bytes();

pub(super) fn run(Stage { random, memory, .. }: Stage<'_>, probe: &mut Probe<'_>) -> Outcome {
    play(&mut MaybeUninit::uninit(), memory, random, probe)
}

/// The steps are kept out of line so that their frames do not add up on a small stack.
pub(crate) fn play<'a>(
    place: &mut MaybeUninit<Kernel<'a>>,
    memory: &'a mut [u8],
    mut random: Random,
    probe: &mut Probe<'_>,
) -> Outcome {
    let kernel = create(place, memory).map_err(reason)?;
    build(kernel, &mut random).map_err(reason)?;
    check_block(kernel)?;
    for shot in 0..=SHOTS {
        strike(kernel, &any_hit(shot, &mut random), probe)?;
    }
    check_voxels(kernel)
}

#[inline(never)]
fn check_block(kernel: &Kernel<'_>) -> Outcome {
    let totals = kernel.totals();
    ensure(
        (totals.bricks, totals.mixed_bricks) == (64, 16),
        "wrong brick count",
    )
}

#[inline(never)]
fn check_voxels(kernel: &Kernel<'_>) -> Outcome {
    let left: u64 = kernel.bodies().map(|body| body.voxels()).sum();
    let totals = kernel.totals();
    ensure(
        left + totals.removed + totals.dust == u64::from(SIDE).pow(3),
        "voxels went missing",
    )
}

#[inline(never)]
fn create<'p, 'a>(
    place: &'p mut MaybeUninit<Kernel<'a>>,
    memory: &'a mut [u8],
) -> Result<&'p mut Kernel<'a>, Error> {
    Kernel::new(&LIMITS, memory).map(|kernel| place.write(kernel))
}

#[inline(never)]
fn build(kernel: &mut Kernel<'_>, random: &mut Random) -> Result<(), Error> {
    kernel.keep_commands(false);
    let editor = &mut kernel.edit();
    yard::define_materials(editor, random)?;
    let block = FromFn::new(
        [SIDE; 3],
        |[x, _, z]: Voxel| {
            if z < 8 { 1 + (x / 4 % 2) as u8 } else { 2 }
        },
    );
    let body = editor.spawn(&BodyDef::new(BodyKind::Static), &block)?;
    editor.add_anchor(
        body,
        VoxelBox {
            min: [0; 3],
            max: [SIDE, SIDE, 1],
        },
    )?;
    kernel.keep_commands(true);
    Ok(())
}

/// The first hit saws the top off.
#[inline(never)]
fn any_hit(shot: u32, random: &mut Random) -> Hit {
    if shot == 0 {
        let saw = Volume::between(Vec3::from_ints(0, 0, 19), Vec3::from_ints(32, 32, 21));
        return Hit::volume(saw, Hardness::Hard);
    }
    let centre = [(); 3].map(|()| random.between(Fx::ZERO, Fx::from_int(SIDE.into())));
    Hit::spheres(Vec3::from_array(centre), [6, 5, 4].map(Fx::from_int))
}

#[inline(never)]
fn strike(kernel: &mut Kernel<'_>, hit: &Hit, probe: &mut Probe<'_>) -> Outcome {
    let report = probe.timed(|| kernel.edit().hit(hit)).map_err(reason)?;
    show(kernel, &report, probe)
}

#[inline(never)]
fn show(kernel: &mut Kernel<'_>, report: &HitReport, probe: &mut Probe<'_>) -> Outcome {
    ensure(kernel.totals().bodies >= 2, "the top stayed on")?;
    let hash = probe.timed(|| kernel.hash());
    probe.report(report);
    probe.number(hash);
    probe.encoded(kernel.commands());
    kernel.clear_commands();
    probe.step();
    Ok(())
}
