//! A heap with enough contacts to fill vector lanes, played with the CPU's vectors and without.

use rubblestep::{
    Block, BodyDef, BodyKind, Error, Fx, Limits, MaterialId, Pose, Quat, Random, Vec3, World,
};

use crate::MEMORY_BYTES;
use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage, ensure};

const BODIES: u32 = 24;
const LIMITS: Limits = {
    let mut limits = Limits::new(BODIES, BODIES);
    (limits.mixed_bricks, limits.materials, limits.joints) = (0, 1, 0);
    (limits.contacts, limits.events, limits.contact_events) = (112, 0, 0);
    limits.pairs = 112;
    (limits.stream_bytes, limits.journal_bytes) = (0, 4096);
    limits
};
const _: () = assert!(World::bytes(&LIMITS) <= MEMORY_BYTES);

const TICKS: u32 = 12;

pub(super) fn run(Stage { random, memory, .. }: Stage<'_>, probe: &mut Probe<'_>) -> Outcome {
    let mut hashes = [0; 2];
    for (vectors, last) in [true, false].into_iter().zip(&mut hashes) {
        let world = &mut World::new(&LIMITS, memory).map_err(reason)?;
        let neon = cfg!(all(
            target_feature = "neon",
            target_arch = "aarch64",
            target_endian = "little"
        ));
        ensure(!neon || world.vectors().is_some(), "NEON is not used")?;
        world.use_vectors(vectors);
        build(world, &mut random.clone()).map_err(reason)?;
        for _ in 0..TICKS {
            let (report, hash) = probe.timed(|| (world.step(), world.state_hash()));
            ensure(!report.contacts_full, "the contacts do not fit")?;
            probe.number(report.points);
            probe.number(hash);
            probe.step();
            *last = hash;
        }
    }
    ensure(hashes[0] == hashes[1], "vectors change the result")
}

#[inline(never)]
fn build(world: &mut World<'_>, random: &mut Random) -> Result<(), Error> {
    for n in 0..BODIES as i32 {
        let layer = n / 12;
        let pose = Pose {
            position: Vec3::from_ints(n % 4 * 6 + 2 * layer, n / 4 % 3 * 6, 1 + 5 * layer),
            rotation: Quat::from_axis_angle(random.direction(), random.fraction() * Fx::HALF),
        };
        let block = Block::new(
            [0; 3].map(|_| 3 + random.below(2) as u16),
            MaterialId::new(0, 1),
        );
        let body = world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Dynamic).posed(pose), &block)?;
        world.set_velocity(body, Vec3::from_ints(0, 0, -30), random.direction())?;
    }
    Ok(())
}
