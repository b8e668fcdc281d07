//! A stored recording with a mod, which every later build must open whole. Never make it again.
//!
//! A joiner recorded `reload.rec` while `rubblestep host reload.toml --act 5:a --act 160:b` played
//! `reload.ts`, and then its second version. Nothing in it moves, so no rules of physics bear on it.

use rubblestep::game::Play;
use rubblestep::net::{Replica, Step};
use rubblestep::recording::Recording;
use rubblestep::{Leaves, Section, World};
use rubblestep_mods::{Mod, Module, Notice, RECORDED_GAME, action, replacement};

use crate::{OWNER, Solo, lines};

const FILE: &[u8] = include_bytes!("../../../../tests/files/format2/reload.rec");
const FIRST: u64 = 24;
const DIGESTS: [u64; 2] = [0xc23b_c1d6_b18a_12de, 0xca2c_df01_7112_2711];

#[test]
fn a_recording_holds_its_mod_and_the_one_that_replaced_it() {
    let recording = Recording::open(&FILE).unwrap();
    assert_eq!(
        (recording.header().format, recording.game()),
        (2, RECORDED_GAME)
    );
    assert_eq!(
        (recording.ticks(), recording.is_cut_short()),
        (FIRST..180, false)
    );

    let (keyframe, world) = (
        recording.keyframe(0).unwrap(),
        World::owned(recording.limits()).unwrap(),
    );
    let mut solo = Solo {
        play: Play::owned(Mod::default(), world, 0).unwrap(),
        notices: Vec::new(),
    };
    solo.play.load(&keyframe.snapshot).unwrap();
    let shown = |solo: &Solo| {
        (
            solo.play.game().module().map(Module::digest),
            lines(solo.play.game().screen(0)).concat(),
        )
    };
    assert_eq!(
        shown(&solo),
        (
            Some(DIGESTS[0]),
            format!("version 1 heard a in {FIRST} ticks")
        )
    );
    assert_ne!(solo.play.section_hash(Section::MOD_MEMORY), 0);

    let (mut playback, mut buffer) = (
        recording.playback(&keyframe),
        vec![0; recording.buffer_bytes()],
    );
    let (mut actions, mut inputs) = (Vec::new(), 0);
    while let Some((tick, mut steps)) = playback.next_input(&mut buffer).unwrap() {
        while !steps.is_empty() {
            let step;
            (step, steps) = postcard::take_from_bytes(steps).unwrap();
            assert!(solo.apply(step), "{step:?}");
            match step {
                Step::Action(OWNER, bytes) if bytes.starts_with(&[0xFF; 5]) => {
                    actions.push((tick.number, bytes.to_vec()))
                }
                Step::Input(..) => inputs += 1,
                _ => {}
            }
        }
        let world = solo.play.world_mut();
        assert_eq!((world.tick(), world.hash()), (tick.number + 1, tick.hash));
    }
    assert_eq!(
        shown(&solo),
        (Some(DIGESTS[1]), "version 2 heard ab in 180 ticks".into())
    );
    assert_eq!(
        solo.notices,
        [
            Notice::Replaced(DIGESTS[1]),
            Notice::Printed("version 2 took over".into())
        ]
    );
    assert_eq!(
        (inputs, actions.iter().map(|it| it.0).collect::<Vec<_>>()),
        (19, vec![114, 160])
    );
    let sent = [replacement(solo.play.game().module()), action(b"b")];
    assert!(actions.into_iter().map(|it| it.1).eq(sent));
}
