//! A collapse is state and commands like any other change.

use rubblestep::*;

use rubblestep_tests::model::shuffled_copy;
use rubblestep_tests::tower::*;

fn felled() -> (World<'static>, Kernel<'static>) {
    let mut world = standing();
    let replica = shuffled_copy(&mut copy(&mut world), &LIMITS, &mut Random::new(1));
    world.keep_commands(true);
    world.blast(&charge(), |_| ()).unwrap();
    (world, replica)
}

fn copy(world: &mut World<'_>) -> Kernel<'static> {
    let (mut kernel, mut file) = (Kernel::owned(&LIMITS).unwrap(), Vec::new());
    Snapshot::save(world, &mut file).unwrap();
    Snapshot::open(&file).unwrap().load(&mut kernel).unwrap();
    kernel
}

#[test]
fn every_tick_survives_a_rewind_and_a_reload_and_a_replica_follows() {
    let ((mut world, _), mut buffer) = (felled(), vec![0; 1 << 20]);
    let (mut twin, mut replica) = felled();
    let (mut fresh, mut fractures) = (World::owned(&LIMITS).unwrap(), 0);
    for number in 0..120 {
        let checked = check_tick(&mut world, &mut fresh, &mut buffer, &mut |it| {
            script::tick(it, &[])
        });
        checked.unwrap_or_else(|error| panic!("tick {number}: {error}"));
        twin.use_vectors(false);
        fractures += twin.step().fractures;
        replica.edit().apply(twin.commands()).unwrap();
        twin.clear_commands();
        assert_eq!(
            (twin.state_hash(), replica.hash()),
            (world.state_hash(), world.hash())
        );
    }
    assert!(fractures > 5);
}

#[test]
fn a_damaged_stream_leaves_a_replica_sound() {
    let (mut world, _) = felled();
    (0..90).for_each(|_| _ = world.step());
    let level = &mut standing();
    let mark = level.mark();
    let (hash, random) = (level.hash(), &mut Random::new(1));
    for _ in 0..400 {
        let mut stream = world.commands().to_vec();
        for _ in 0..=random.below(3) {
            let place = random.below(stream.len() as u32) as usize;
            stream[place] = [0, 0x7F, 0xFF, random.next_u32() as u8][random.below(4) as usize];
        }
        if level.edit().apply(&stream).is_err() {
            assert_eq!(level.hash(), hash);
        }
        level.check_invariants();
        level.step();
        level.edit().restore(&mark).unwrap();
    }
}
