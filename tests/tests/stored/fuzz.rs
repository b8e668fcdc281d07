//! Seeded damage to files, behind checksums that hold. `FUZZ_ROUNDS` sets how much.

use rubblestep::file::{Header, Reader, Writer};
use rubblestep::recording::Recording;
use rubblestep::*;

use crate::recordings::record;
use crate::rubble::{Forgery, LIMITS, empty, played, saved};

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap())
}

/// Says which seed it was, if the test panics.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}", self.0);
        }
    }
}

fn pick(random: &mut Random, len: usize) -> usize {
    random.below(len as u32) as usize
}

fn mangle(random: &mut Random, bytes: &mut Vec<u8>) {
    let at = pick(random, bytes.len());
    match random.below(12) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, random.below(256) as u8),
        2..6 => bytes
            .iter_mut()
            .skip(at)
            .take(1)
            .for_each(|byte| *byte ^= 1 << random.below(8)),
        _ => {
            let edge = [0, 0x7F, 0x80, 0xFF][pick(random, 4)];
            bytes
                .iter_mut()
                .skip(at)
                .take(1 << random.below(4))
                .for_each(|byte| *byte = edge);
        }
    }
}

fn sections(file: &[u8]) -> Vec<(u16, Vec<u8>)> {
    let (mut reader, mut sections) = (Reader::new(&file, Header::BYTES), Vec::new());
    while let Some(tag) = reader.next_section().unwrap() {
        let bytes = std::iter::from_fn(|| {
            reader
                .has_more()
                .unwrap()
                .then(|| reader.array::<1>().unwrap()[0])
        });
        sections.push((tag, bytes.collect()));
    }
    sections
}

/// The file with one section changed, lost, repeated or retagged, and then packed as it should be.
fn forged(random: &mut Random, file: &[u8], mut sections: Vec<(u16, Vec<u8>)>) -> Vec<u8> {
    let [which, other] = [(); 2].map(|()| pick(random, sections.len()));
    match random.below(12) {
        0 => drop(sections.remove(which)),
        1 => sections.insert(other, sections[which].clone()),
        2 => sections[which].0 = sections[other].0,
        _ => mangle(random, &mut sections[which].1),
    }
    let mut forged = file[..Header::BYTES as usize].to_vec();
    let mut writer = Writer::new(&mut forged);
    for (tag, bytes) in sections {
        writer.section(tag, |out| out.put(&bytes)).unwrap();
    }
    forged
}

#[test]
fn a_world_refuses_a_changed_leaf_or_can_live_with_it() {
    let (leaves, mut world, mut loaded) = (Forgery::of(&mut played(1, 20)).0, played(2, 20), 0);
    let tags: Vec<Section> = World::sections().collect();
    for seed in 0..rounds() {
        let (_seed, mut random, mut forgery) =
            (Seed(seed), Random::new(seed), Forgery(leaves.clone()));
        let section = tags[pick(&mut random, tags.len())];
        let own: Vec<usize> = (0..leaves.len())
            .filter(|&n| leaves[n].0 == section)
            .collect();
        let which = own.get(pick(&mut random, own.len())).copied().unwrap_or(0);
        match random.below(12) {
            0 => drop(forgery.0.remove(which)),
            1 => forgery.0.push(leaves[which].clone()),
            2 => forgery.0[which].1 ^= 1 << random.below(64),
            _ => mangle(&mut random, &mut forgery.0[which].2),
        }
        let (file, before) = (saved(&mut forgery), world.state_hash());
        if Snapshot::open(&file).unwrap().load(&mut world).is_err() {
            assert_eq!(world.state_hash(), before);
            continue;
        }
        loaded += 1;
        for _ in 0..3 {
            world.clear_commands();
            world.step();
            world.check_invariants();
            world
                .blast(
                    &Blast::new(Vec3::from_ints(6, 3, 9), Fx::from_int(5)),
                    |_| {},
                )
                .ok();
        }
    }
    assert!(
        (rounds() / 10..rounds() * 9 / 10).contains(&loaded),
        "{loaded} loaded"
    );
}

#[test]
fn a_snapshot_with_a_changed_section_loads_the_same_or_not_at_all() {
    let (mut original, mut world, mut file) = (played(1, 20), played(2, 20), Vec::new());
    let names = [(BodyId::default(), "a name")];
    let annex = Annex::new().with_names(&names).with_note(b"a note");
    Snapshot::save_with(&mut original, &annex, &mut file).unwrap();
    let sections = sections(&file);
    for seed in 0..rounds() {
        let (_seed, before) = (Seed(seed), world.state_hash());
        let file = forged(&mut Random::new(seed), &file, sections.clone());
        let loaded = Snapshot::open(&file).and_then(|snapshot| {
            snapshot.visit_names(&mut [0; 64], &mut |_, _| {})?;
            snapshot
                .note(&mut [0; 64])
                .and(snapshot.body_named("a name"))?;
            snapshot.load(&mut world)
        });
        assert_eq!(
            world.state_hash(),
            if loaded.is_ok() {
                original.state_hash()
            } else {
                before
            }
        );
    }
}

#[test]
fn a_recording_with_a_changed_section_is_safe_to_verify_and_play() {
    let ((file, _), mut world, mut kernel) = (record(24), empty(), Kernel::owned(&LIMITS).unwrap());
    let (sections, mut failures) = (sections(&file), [0; 3]);
    for seed in 0..rounds() {
        let (_seed, buffer) = (Seed(seed), &mut [0; 4096]);
        let file = forged(&mut Random::new(seed), &file, sections.clone());
        let Ok(recording) = Recording::open(&file) else {
            failures[0] += 1;
            continue;
        };
        failures[1] += u64::from(
            recording
                .verify(&mut world, buffer, &mut script::tick)
                .is_err(),
        );
        let played = recording.keyframe(0).and_then(|first| {
            first.snapshot.load(&mut kernel)?;
            kernel.clear_commands();
            let mut playback = recording.playback(&first);
            while playback.apply_next(&mut kernel.edit(), buffer)?.is_some() {}
            Ok(())
        });
        failures[2] += u64::from(played.is_err());
    }
    assert!(
        failures.iter().all(|&count| count > rounds() / 20),
        "{failures:?}"
    );
}

#[test]
fn any_input_is_safe_to_play() {
    let (mut world, centre, radius) = (played(1, 20), Vec3::from_ints(6, 3, 9), Fx::from_int(3));
    let actions = [
        script::Action::Hit(Hit::sphere(centre, radius).ragged(1, Fx::ONE)),
        script::Action::Hit(Hit::volume(
            Volume::between(Vec3::ZERO, centre),
            Hardness::Hard,
        )),
        script::Action::Hit(Hit::volume(
            Volume::Capsule {
                from: Vec3::ZERO,
                to: centre,
                radius,
            },
            Hardness::Soft,
        )),
        script::Action::Blast {
            centre,
            radii: [radius; 3],
            ragged: Fx::ONE,
            speed: radius,
        },
        script::Action::Paint {
            centre,
            radius,
            index: 2,
        },
    ];
    let (mark, hash) = (world.mark(), world.state_hash());
    for seed in 0..rounds() {
        let _seed = Seed(seed);
        let mut input = actions[seed as usize % actions.len()]
            .encode(&mut [0; _])
            .unwrap()
            .to_vec();
        mangle(&mut Random::new(seed), &mut input);
        script::tick(&mut world, &input).ok();
        world.restore(&mark).unwrap();
        assert_eq!(world.state_hash(), hash);
    }
}
