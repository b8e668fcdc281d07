//! A post is blown off its foot and falls on rubble, with a rewind and a snapshot on the way.

use rubblestep::{
    Blast, Block, BodyDef, BodyKind, Character, Error, FromFn, Fx, ImpactDamage, JointDef, Limits,
    MaterialId, Motor, Pose, Quat, Random, Section, Settings, Snapshot, Vec3, VoxelBox, World,
};

use crate::MEMORY_BYTES;
use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage, ensure};
use crate::yard::define_materials;

const LIMITS: Limits = {
    let mut limits = Limits::new(64, 20);
    (limits.mixed_bricks, limits.materials, limits.joints) = (16, 7, 2);
    (limits.pairs, limits.contacts, limits.events) = (80, 48, 0);
    limits.contact_events = 16;
    (limits.stream_bytes, limits.journal_bytes) = (0, 36 * 1024);
    limits
};
const SNAPSHOT_BYTES: usize = 16 * 1024;
const _: () = assert!(World::bytes(&LIMITS) + SNAPSHOT_BYTES <= MEMORY_BYTES);

const TICKS_BEFORE_SAVING: u32 = 48;
const TICKS_AFTER: u32 = 12;
const BLAST_TICK: u32 = 8;

pub(super) fn run(
    Stage {
        mut random, memory, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    let (file, memory) = memory.split_at_mut(SNAPSHOT_BYTES);
    let world = &mut World::new(&LIMITS, memory).map_err(reason)?;
    build(world, &mut random).map_err(reason)?;
    let mut character = Character::new(Vec3::from_ints(-16, 3, 0));
    for tick in 0..TICKS_BEFORE_SAVING {
        if tick == BLAST_TICK {
            let mut blast = Blast::new(Vec3::from_ints(1, 2, 6), Fx::from_int(5));
            blast.ragged = Fx::ONE;
            let report = world
                .blast(&blast, |hit| probe.fixed(&hit.impulse.to_array()))
                .map_err(reason)?;
            probe.report(&report);
        }
        let mark = world.mark();
        let hash = show_tick(world, probe);
        // A tick that breaks much may be more than the journal holds.
        if tick % 8 == 1 && world.edit().restore(&mark).is_ok() {
            world.step();
            ensure(world.state_hash() == hash, "a tick differs after a rewind")?;
        }
        world
            .move_character(&mut character, Vec3::from_ints(30, 0, 0))
            .map_err(reason)?;
        probe.fixed(&character.position.to_array());
        probe.step();
    }
    save_and_resume(world, file, probe)
}

fn show_tick(world: &mut World<'_>, probe: &mut Probe<'_>) -> u64 {
    let (report, hash) = probe.timed(|| (world.step(), world.state_hash()));
    probe.number(hash);
    probe.number(report.points);
    for event in world.contact_events() {
        probe.number(event.first.number);
        probe.fixed(&[event.speed, event.impulse]);
    }
    hash
}

#[inline(never)]
fn save_and_resume(world: &mut World<'_>, file: &mut [u8], probe: &mut Probe<'_>) -> Outcome {
    for section in World::sections().filter(|&section| section != Section::BRICKS) {
        world.visit_leaves(section, &mut |leaf| {
            probe.encoded(leaf.bytes);
            Outcome::Ok(())
        })?;
    }
    let file = save(world, file)?;
    // Compressed bytes may differ by CPU, so they are handed over rather than hashed.
    probe.hand_over(file);
    let mut unbroken = 0;
    for _ in 0..TICKS_AFTER {
        unbroken = show_tick(world, probe);
        probe.step();
    }
    ensure(
        go_on_from(file, world)? == unbroken,
        "the snapshot has another future",
    )
}

/// Saving and loading each take much stack, so they are kept out of each other's frames.
#[inline(never)]
fn save<'f>(world: &mut World<'_>, file: &'f mut [u8]) -> Result<&'f [u8], &'static str> {
    let length = Snapshot::save(world, &mut &mut *file).map_err(|_| "the snapshot does not fit")?;
    Ok(&file[..length as usize])
}

#[inline(never)]
fn go_on_from(file: &[u8], world: &mut World<'_>) -> Result<u64, &'static str> {
    Snapshot::open(&file)
        .and_then(|snapshot| snapshot.load(world))
        .map_err(|_| "the snapshot does not load")?;
    for _ in 0..TICKS_AFTER {
        world.step();
    }
    Ok(world.state_hash())
}

/// Loads the snapshot that a run handed over, wherever that was, and gives the state hash that
/// the rest of its scene comes to.
pub fn resume(snapshot: &[u8], memory: &mut [u8]) -> Result<u64, &'static str> {
    go_on_from(snapshot, &mut World::new(&LIMITS, memory).map_err(reason)?)
}

#[inline(never)]
fn build(world: &mut World<'_>, random: &mut Random) -> Result<(), Error> {
    let (mut settings, mut damage) = (Settings::DEFAULT, ImpactDamage::DEFAULT);
    (damage.toughness, damage.max_radius) = (Fx::from_int(40), Fx::from_int(3));
    (settings.tick_rate, settings.impact_damage) = (40 + random.below(41), Some(damage));
    world.set_settings(&settings)?;
    *world.random() = random.substream(0);
    define_materials(&mut world.edit(), random)?;

    let post = FromFn::new([4, 4, 26], |[x, _, z]| {
        if z < 20 || x < 3 {
            1 + u8::from(z % 9 == 0)
        } else {
            0
        }
    });
    let post = world.edit().spawn(&BodyDef::new(BodyKind::Static), &post)?;
    world.edit().add_anchor(
        post,
        VoxelBox {
            min: [0; 3],
            max: [4, 4, 1],
        },
    )?;
    let mut rubble = [post; 6];
    for (n, body) in (0..).zip(&mut rubble) {
        let pose = Pose {
            position: Vec3::from_ints(9 + n % 2 * 7, n % 3 * 3, 6 + n / 2 * 8),
            rotation: Quat::from_axis_angle(random.direction(), random.fraction()),
        };
        let block = Block::new(
            [0; 3].map(|_| 1 + random.below(4) as u16),
            MaterialId::new(0, 1 + random.below(4) as u8),
        );
        *body = world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Dynamic).posed(pose), &block)?;
        world.set_velocity(*body, Vec3::from_ints(0, 0, -30), random.direction())?;
    }
    let [.., hinged, roped] = rubble;
    let [near, far] = [hinged, roped].map(|body| {
        world
            .motion(body)
            .map_or(Vec3::ZERO, |motion| motion.centre)
    });
    let motor = Motor {
        speed: Fx::ONE,
        strength: Fx::from_int(9000),
    };
    world.add_joint(&JointDef::hinge(hinged, Some(post), near - Vec3::X, Vec3::Y).driven(motor))?;
    world
        .add_joint(&JointDef::rope(
            roped,
            Some(hinged),
            [far, near],
            Fx::from_int(9),
        ))
        .map(drop)
}
