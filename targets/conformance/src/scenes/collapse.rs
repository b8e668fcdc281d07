//! A charge takes most of a small tower's foot. Stress does the rest.

use rubblestep::{
    Blast, BodyDef, BodyKind, BreakRules, Error, FromFn, Fx, Limits, MaterialId, Random, Settings,
    Strength, Vec3, Voxel, VoxelBox, World,
};

use crate::MEMORY_BYTES;
use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage, ensure};

const LIMITS: Limits = {
    let mut limits = Limits::new(72, 14).with_stress(16);
    (limits.mixed_bricks, limits.materials, limits.joints) = (0, 1, 0);
    (limits.pairs, limits.contacts, limits.strengths) = (64, 72, 12);
    (limits.events, limits.contact_events) = (0, 0);
    (limits.stream_bytes, limits.journal_bytes) = (0, 4096);
    limits
};
const _: () = assert!(World::bytes(&LIMITS) <= MEMORY_BYTES);

const SIZE: Voxel = [7, 7, 44];
const TICK_RATE: u32 = 30;
const TICKS: u32 = 66;

pub(super) fn run(
    Stage {
        mut random, memory, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    let world = &mut World::new(&LIMITS, memory).map_err(reason)?;
    build(world, &mut random).map_err(reason)?;
    let mut fractures = 0;
    for _ in 0..TICKS {
        let (report, hash) = probe.timed(|| (world.step(), world.state_hash()));
        fractures += report.fractures;
        probe.number(report.judged_bricks);
        probe.number(hash);
        probe.step();
    }
    let standing = world.bodies().filter(|it| it.kind() == BodyKind::Static);
    ensure(
        fractures > 0 && standing.map(|it| it.bounds().max[2]).max() < Some(SIZE[2] / 2),
        "the tower stands",
    )
}

#[inline(never)]
fn build(world: &mut World<'_>, random: &mut Random) -> Result<(), Error> {
    let (mut settings, mut rules) = (Settings::DEFAULT, BreakRules::DEFAULT);
    (settings.collapse, settings.tick_rate, rules.min_piece) = (true, TICK_RATE, 8);
    world.set_settings(&settings)?;
    *world.random() = random.substream(0);
    let mut editor = world.edit();
    editor.set_break_rules(&rules);
    editor.set_strength(
        MaterialId::new(0, 1),
        Strength::new(Fx::from_ratio(1, 8), Fx::from_int(3)),
    )?;
    let walls = FromFn::new(SIZE, |[x, y, _]: Voxel| u8::from(x % 6 == 0 || y % 6 == 0));
    let tower = editor.spawn(&BodyDef::new(BodyKind::Static), &walls)?;
    editor.add_anchor(
        tower,
        VoxelBox {
            min: [0; 3],
            max: [7, 7, 1],
        },
    )?;
    editor.reinforce(tower, settings.gravity)?;
    let aside = random.between(Fx::from_int(3), Fx::from_int(4));
    let mut blast = Blast::new(Vec3::new(aside, Fx::ZERO, Fx::from_int(7)), Fx::from_int(6));
    blast.rubble = Fx::from_ratio(1, 4);
    world.blast(&blast, |_| ()).map(drop)
}
