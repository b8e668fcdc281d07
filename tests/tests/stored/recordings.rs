//! Recording, seeking, playing and verifying.

use rubblestep::file::{FORMAT_VERSION, FileError, RULES_VERSION};
use rubblestep::recording::{Options, Recorder, Recording, ReplayError, Ring};
use rubblestep::script::{self, Action};
use rubblestep::*;

use crate::rubble::{LIMITS, Notes, empty, played, scene, with_versions};

fn input(tick: u64) -> Vec<u8> {
    let (centre, radius) = (
        Vec3::from_ints(3 + tick as i32 % 7, 3, 30 - tick as i32 % 27),
        Fx::from_int(4),
    );
    let action = match tick % 12 {
        2 => Action::Hit(Hit::sphere(centre, radius)),
        6 => Action::Blast {
            centre,
            radii: [radius; 3],
            ragged: Fx::ONE,
            speed: Fx::from_int(60),
        },
        9 => Action::Paint {
            centre,
            radius,
            index: 4,
        },
        _ => return Vec::new(),
    };
    action.encode(&mut [0; _]).unwrap().to_vec()
}

/// What was true before each tick, and after the last.
pub struct Moment {
    state_hash: u64,
    hash: u64,
    poses: Vec<Pose>,
    file_len: usize,
}

pub fn record(ticks: u64) -> (Vec<u8>, Vec<Moment>) {
    let (mut world, mut file, mut moments) = (scene(1), Vec::new(), Vec::new());
    let mut options = Options::new(script::GAME);
    options.snapshot_ticks = 25;
    let mut recorder = Recorder::new(options, 0, vec![0; LIMITS.bodies as usize]);
    recorder
        .start(&mut file, &mut world, &Annex::default())
        .unwrap();
    for tick in 0..=ticks {
        let poses = world.bodies().map(|body| body.pose()).collect();
        moments.push(Moment {
            state_hash: world.state_hash(),
            hash: world.hash(),
            poses,
            file_len: file.len(),
        });
        if tick < ticks {
            script::tick(&mut world, &input(tick)).unwrap();
            recorder.tick(&mut file, &mut world, &input(tick)).unwrap();
        }
    }
    recorder
        .finish(&mut file, &mut world, &Annex::default())
        .unwrap();
    (file, moments)
}

#[test]
fn it_verifies_in_the_memory_that_it_asks_for() {
    let (file, moments) = record(60);
    let recording = Recording::open(&file).unwrap();
    assert_eq!(
        (
            recording.ticks(),
            recording.snapshots(),
            recording.is_cut_short()
        ),
        (0..60, 4, false)
    );
    let least = script::memory_to_verify(&recording);
    assert!(least < World::bytes(&LIMITS) / 10);
    assert_eq!(
        script::verify(&recording, &mut vec![0; least]),
        Ok(moments[60].state_hash)
    );
    let refusal = script::verify(&recording, &mut vec![0; least - 1]);
    assert_eq!(refusal, Err(FileError::BufferTooSmall(least as u32).into()));
    script::assert_replays(&file);
}

#[test]
#[should_panic(expected = "tick 33 is the first that differs; its structure agrees")]
fn a_changed_tick_function_fails_the_regression_test() {
    Recording::assert_replays(
        &record(40).0,
        &mut empty(),
        &mut [0; 1024],
        &mut |world, input| {
            script::tick(world, input)?;
            if world.tick() > 33 {
                world.random().next_u32();
            }
            Ok(())
        },
    );
}

#[test]
fn seeking_is_exact_and_starts_from_the_nearest_snapshot() {
    let ((file, moments), mut world) = (record(60), empty());
    let recording = Recording::open(&file).unwrap();
    for (to, steps) in [(57, 7), (0, 0), (25, 0), (24, 24), (60, 0), (999, 0)] {
        let mut simulated = 0;
        let counting = &mut |world: &mut World<'_>, input: &[u8]| {
            script::tick(world, input).map(|()| simulated += 1)
        };
        recording
            .seek(to, &mut world, &mut [0; 1024], counting)
            .unwrap();
        assert_eq!(
            (world.state_hash(), simulated),
            (moments[to.min(60) as usize].state_hash, steps)
        );
    }
}

#[test]
fn under_other_rules_it_plays_without_physics() {
    let (file, moments) = record(60);
    let file = with_versions(&file, FORMAT_VERSION, RULES_VERSION + 1);
    let (recording, mut kernel) = (
        Recording::open(&file).unwrap(),
        Kernel::owned(&LIMITS).unwrap(),
    );
    let refusal = recording.verify(&mut empty(), &mut [0; 1024], &mut script::tick);
    assert_eq!(
        refusal,
        Err(ReplayError::File(FileError::Rules(RULES_VERSION + 1)))
    );
    let first = recording.keyframe(0).unwrap();
    first.snapshot.load(&mut kernel).unwrap();
    let (mut playback, mut buffer) = (
        recording.playback(&first),
        vec![0; recording.effects_buffer_bytes()],
    );
    for (played, moment) in moments.iter().enumerate().skip(1) {
        let tick = playback
            .apply_next(&mut kernel.edit(), &mut buffer)
            .unwrap()
            .unwrap();
        assert_eq!((kernel.hash(), tick.hash), (moment.hash, moment.hash));
        let corner = Vec3::from_ints(9, 6, 40);
        let off = |(body, pose): (BodyRef<'_>, &Pose)| {
            (body.pose().to_world(corner) - pose.to_world(corner)).length()
        };
        let worst = kernel.bodies().zip(&moment.poses).map(off).max().unwrap();
        assert!(
            played % 3 != 0 || worst < Fx::from_ratio(1, 100),
            "tick {played}: {worst}"
        );
    }
    assert_eq!(
        playback.apply_next(&mut kernel.edit(), &mut buffer),
        Ok(None)
    );
}

#[test]
fn a_cut_file_opens_up_to_its_last_whole_tick() {
    let (file, moments) = record(20);
    for len in 0..file.len() {
        let whole = moments.iter().rposition(|moment| moment.file_len <= len);
        let cut = &file[..len];
        let opened = Recording::open(&cut)
            .ok()
            .map(|it| (it.ticks().end as usize, it.is_cut_short()));
        assert_eq!(opened, whole.map(|ticks| (ticks, true)), "{len} bytes");
    }
    for blank in [0, 0xFF] {
        let padded = [&file[..moments[13].file_len], &[blank; 500]].concat();
        assert_eq!(Recording::open(&padded).unwrap().ticks(), 0..13);
        script::assert_replays(&padded);
        // A power cut may leave the blanks from any byte of a record on.
        for len in moments[13].file_len..moments[14].file_len - 8 {
            let padded = [&file[..len], &[blank; 5000]].concat();
            assert_eq!(
                Recording::open(&padded).unwrap().ticks(),
                0..13,
                "{len} bytes"
            );
        }
    }
}

#[test]
fn a_damaged_or_missing_tick_is_an_error() {
    let (mut file, moments) = record(20);
    let gap = [&file[..moments[7].file_len], &file[moments[8].file_len..]].concat();
    assert!(matches!(Recording::open(&gap), Err(FileError::Damaged(_))));
    file[moments[7].file_len + 9] ^= 1;
    assert_eq!(
        Recording::open(&file).err(),
        Some(FileError::Damaged(moments[7].file_len as u64))
    );
}

#[test]
fn a_ring_always_holds_a_recording_of_the_latest_ticks() {
    let (mut world, mut memory, mut starts) = (played(1, 0), vec![0; 22_000], Vec::new());
    let recorder = Recorder::new(Options::new(script::GAME), 0, [0; 10]);
    let mut ring = Ring::new(recorder, &mut memory, &mut world).unwrap();
    for tick in 0..200 {
        script::tick(&mut world, &input(tick)).unwrap();
        ring.tick(&mut world, &input(tick)).unwrap();
        let mut file = Vec::new();
        ring.dump(&mut file).unwrap();
        let ticks = Recording::open(&file).unwrap().ticks();
        assert!(
            ticks.end == tick + 1 && ticks.end - ticks.start >= ticks.end.min(10),
            "{ticks:?}"
        );
        if starts.last() != Some(&ticks.start) {
            script::assert_replays(&file);
            starts.push(ticks.start);
        }
    }
    assert!(starts.len() > 1, "the ring never came round");
}

#[test]
fn a_ring_outlasts_a_tick_or_a_state_that_is_too_large() {
    let mut random = Random::new(1);
    let noise: Vec<u8> = (0..3000).map(|_| random.below(256) as u8).collect();
    let (mut notes, mut memory) = (Notes::default(), [0; 2000]);
    let mut ring = Ring::new(
        Recorder::new(Options::new(1), 0, []),
        &mut memory,
        &mut notes,
    )
    .unwrap();
    let held = |ring: &Ring<'_, [u32; 0]>| {
        let mut file = Vec::new();
        ring.dump(&mut file).unwrap();
        Recording::open(&file).unwrap().ticks()
    };
    ring.tick(&mut notes, &noise).unwrap();
    ring.tick(&mut notes, &[1]).unwrap();
    assert_eq!(held(&ring), 1..2);
    notes.0.insert(1, noise.clone());
    assert_eq!(ring.tick(&mut notes, &noise), Err(FileError::NoRoom));
    assert_eq!(ring.tick(&mut notes, &[]), Err(FileError::NoRoom));
    assert_eq!(held(&ring), 1..2);
    notes.0.clear();
    (0..2).for_each(|_| ring.tick(&mut notes, &[]).unwrap());
    assert_eq!(held(&ring), 5..6);
}
