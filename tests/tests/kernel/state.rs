//! Hashes, leaves, memory and rewinding.

use std::collections::BTreeMap;

use rubblestep::*;
use rubblestep_tests::model::{self, Cells};
use rubblestep_tests::scenes::{self, SOFT};

use rubblestep_tests::for_seeds;

#[test]
fn a_copy_in_shuffled_slots_has_the_same_hash_and_future() {
    for_seeds(25, |random| {
        let limits = scenes::roomy();
        let mut kernel = scenes::world(&limits);
        let mut rules = BreakRules::DEFAULT;
        rules.debris_bodies = 12;
        kernel.edit().set_break_rules(&rules);
        for _ in 0..20 {
            scenes::edit(&mut kernel, random).unwrap();
            kernel.state_hash();
        }
        let mut copy = model::shuffled_copy(&mut kernel, &limits, random);
        assert_eq!(
            (copy.hash(), copy.state_hash()),
            (kernel.hash(), kernel.state_hash())
        );
        assert_eq!(model::leaves_of(&mut copy), model::leaves_of(&mut kernel));
        assert_eq!(copy.totals(), kernel.totals());
        kernel.clear_commands();
        for _ in 0..20 {
            scenes::edit(&mut copy, &mut random.clone()).unwrap();
            scenes::edit(&mut kernel, random).unwrap();
        }
        assert_eq!(copy.commands(), kernel.commands());
        assert_eq!(copy.state_hash(), kernel.state_hash());
    });
}

#[test]
fn hashes_change_exactly_when_their_leaves_do() {
    for_seeds(10, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        let look = |kernel: &mut Kernel<'_>| {
            let mut leaves = model::leaves_of(kernel);
            let all = (kernel.state_hash(), leaves.clone());
            leaves.retain(|(section, ..)| section.is_structure());
            [all, (kernel.hash(), leaves)]
        };
        for _ in 0..40 {
            let before = look(&mut kernel);
            scenes::edit(&mut kernel, random).unwrap();
            for (before, after) in before.into_iter().zip(look(&mut kernel)) {
                assert_eq!(before.0 == after.0, before.1 == after.1);
            }
        }
    });
}

#[test]
fn damaged_leaves_are_refused_or_give_a_sound_world() {
    let refused = std::cell::Cell::new(0);
    for_seeds(20, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        (0..25).for_each(|_| scenes::edit(&mut kernel, random).unwrap());
        let mut copy = Kernel::owned(&scenes::roomy()).unwrap();
        for (section, mut key, mut bytes) in model::leaves_of(&mut kernel) {
            let at = random.below(bytes.len() as u32) as usize;
            match random.below(40) {
                0 => key ^= 1 << random.below(64),
                1 => bytes.truncate(at),
                2..6 => bytes[at] ^= 1 << random.below(8),
                _ => {}
            }
            let result = copy.edit().load_leaf(Leaf {
                section,
                key,
                bytes: &bytes,
            });
            refused.set(refused.get() + u32::from(result.is_err()));
        }
        for _ in 0..10 {
            let _ = scenes::edit(&mut copy, random);
        }
        model::check_derived(&copy);
    });
    assert!(refused.get() > 20);
}

/// A renderer's copy of the world, kept up from events alone.
#[derive(Default)]
struct Mirror(BTreeMap<BodyId, Cells>);

impl Mirror {
    fn follow(&mut self, kernel: &mut Kernel<'_>) {
        let truth: BTreeMap<_, _> = kernel
            .bodies()
            .map(|body| (body.id(), model::cells_of(body)))
            .collect();
        while let Some(event) = kernel.poll_event() {
            match event {
                Event::BodyMade { body, .. } => drop(
                    self.0
                        .insert(body, truth.get(&body).cloned().unwrap_or_default()),
                ),
                Event::BodyGone { body } => assert!(self.0.remove(&body).is_some()),
                Event::BrickChanged { body, brick } => {
                    let (Some(cells), Some(truth)) = (self.0.get_mut(&body), truth.get(&body))
                    else {
                        continue;
                    };
                    for voxel in BrickMask::FULL
                        .voxels()
                        .map(|voxel| model::add(brick.origin(), voxel))
                    {
                        cells.remove(&voxel);
                        cells.extend(
                            truth
                                .get(&voxel)
                                .map(|materials| (voxel, materials.clone())),
                        );
                    }
                }
                Event::Overflow => panic!("events were lost"),
                _ => {}
            }
        }
        assert_eq!(self.0, truth);
    }
}

#[test]
fn rewinding_restores_all_and_events_keep_a_mirror_true() {
    for_seeds(12, |random| {
        let (mut kernel, mut mirror) = (scenes::world(&scenes::roomy()), Mirror::default());
        let mut moments = Vec::new();
        for _ in 0..40 {
            moments.push((
                kernel.mark(),
                kernel.state_hash(),
                model::leaves_of(&mut kernel),
                kernel.commands().len(),
            ));
            scenes::edit(&mut kernel, random).unwrap();
            mirror.follow(&mut kernel);
            if random.below(6) == 0 {
                let later = moments.split_off(
                    moments
                        .len()
                        .saturating_sub(random.below(4) as usize)
                        .max(1),
                );
                let (mark, hash, leaves, commands) = moments.last().unwrap();
                kernel.edit().restore(mark).unwrap();
                assert_eq!(
                    (kernel.state_hash(), kernel.commands().len()),
                    (*hash, *commands)
                );
                assert_eq!(model::leaves_of(&mut kernel), *leaves);
                mirror.follow(&mut kernel);
                scenes::edit(&mut kernel, random).unwrap();
                for (undone, ..) in later {
                    assert_eq!(kernel.edit().restore(&undone), Err(Error::MarkLost));
                }
            }
        }
        model::check_derived(&kernel);
    });
}

#[test]
fn a_small_journal_loses_marks_but_changes_no_result() {
    let outcomes = std::cell::Cell::new([0; 2]);
    for_seeds(30, |random| {
        let mut limits = scenes::roomy();
        limits.journal_bytes = random.below(1 << 16) >> random.below(4).pow(2);
        let (mut small, mut large) = (scenes::world(&limits), scenes::world(&scenes::roomy()));
        for _ in 0..30 {
            let marks = (small.mark(), large.mark());
            scenes::edit(&mut small, &mut random.clone()).unwrap();
            scenes::edit(&mut large, random).unwrap();
            if random.below(3) == 0 {
                let reaches = small.journal_room(&marks.0).is_some();
                assert_eq!(small.edit().restore(&marks.0).is_ok(), reaches);
                if reaches {
                    large.edit().restore(&marks.1).unwrap();
                }
                outcomes.update(|mut counts| {
                    counts[usize::from(reaches)] += 1;
                    counts
                });
            }
            assert_eq!(small.state_hash(), large.state_hash());
        }
    });
    assert!(
        outcomes.get().iter().all(|&count| count > 20),
        "{outcomes:?}"
    );
}

#[test]
fn an_id_from_an_undone_future_is_refused() {
    let mut kernel = scenes::world(&scenes::roomy());
    kernel
        .edit()
        .spawn(
            &BodyDef::new(BodyKind::Dynamic),
            &Block::new([40, 2, 2], SOFT),
        )
        .unwrap();
    let mark = kernel.mark();
    let mut piece_from = |x| {
        kernel.edit().restore(&mark).unwrap();
        kernel
            .edit()
            .hit(&Hit::sphere(Vec3::from_ints(x, 1, 1), Fx::from_int(3)))
            .unwrap();
        kernel.bodies().last().unwrap().id()
    };
    let (guessed, again, other) = (piece_from(10), piece_from(10), piece_from(12));
    assert_eq!((guessed, guessed.number), (again, other.number));
    assert_eq!(kernel.edit().remove_body(guessed), Err(Error::StaleId));
    assert_eq!(kernel.edit().remove_body(other), Ok(()));
}

#[test]
fn a_lent_buffer_of_any_alignment_gives_the_same_world() {
    const LIMITS: Limits = Limits::new(64, 8);
    let build = |kernel: &mut Kernel<'_>| {
        kernel
            .edit()
            .spawn(
                &BodyDef::new(BodyKind::Dynamic),
                &Block::new([40, 9, 2], SOFT),
            )
            .unwrap();
        kernel
            .edit()
            .hit(&Hit::sphere(Vec3::from_ints(10, 4, 1), Fx::from_int(6)))
            .unwrap();
        kernel.state_hash()
    };
    let expected = build(&mut Kernel::owned(&LIMITS).unwrap());
    for start in 0..8 {
        let mut dirty = [0xA5; LIMITS.bytes() + 8];
        let buffer = &mut dirty[start..start + LIMITS.bytes()];
        assert_eq!(
            Kernel::new(&LIMITS, &mut buffer[1..]).unwrap_err(),
            Error::BufferTooSmall
        );
        assert_eq!(build(&mut Kernel::new(&LIMITS, buffer).unwrap()), expected);
    }
    assert_eq!(
        Kernel::new(&Limits::new(u32::MAX, u32::MAX), &mut []).unwrap_err(),
        Error::Invalid("limits")
    );
}

#[test]
fn lost_events_end_in_one_overflow() {
    let mut limits = Limits::new(256, 4);
    limits.events = 3;
    let mut kernel = scenes::world(&limits);
    let events: Vec<_> = std::iter::from_fn(|| kernel.poll_event()).collect();
    assert_eq!((events.len(), events[3]), (4, Event::Overflow));
    let body = kernel
        .edit()
        .spawn(&BodyDef::new(BodyKind::Dynamic), &Block::new([40; 3], SOFT))
        .unwrap();
    assert_eq!(
        kernel.poll_event(),
        Some(Event::BodyMade {
            body,
            parent: None,
            offset: [0; 3]
        })
    );
    assert_eq!(kernel.poll_event(), None);
}
