//! A game's own state in snapshots and comparisons.

use rubblestep::game::{Context, Game, Part, Parts, Play};
use rubblestep::net::{PeerId, Replica, Step};
use rubblestep::*;
use serde::{Deserialize, Serialize};

/// Version 1 counts in units, and version 2 in tenths.
#[derive(Default, Serialize, Deserialize)]
struct Purses<const VERSION: u32>([u32; 3]);

impl<const VERSION: u32> Game for Purses<VERSION> {
    const NAME: &str = "purses";
    const VERSION: u32 = VERSION;
    type Input = ();
    type Action = u8;
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, purse: u8) -> bool {
        self.0
            .get_mut(usize::from(purse))
            .map(|it| *it += 1)
            .is_some()
    }

    fn save(&self, parts: &mut Parts<'_>) -> Result<(), Error> {
        (0..)
            .zip(&self.0)
            .try_for_each(|(key, purse)| parts.put(key, purse))
    }

    fn load(&mut self, part: Part<'_>) -> Result<(), Error> {
        *self.0.get_mut(part.key as usize).ok_or(Error::Malformed)? = part.decode()?;
        Ok(())
    }

    fn migrate(&mut self, version: u32, part: Part<'_>) -> Result<(), Error> {
        if version > VERSION {
            return Err(Error::Invalid("version"));
        }
        self.load(part).map(|()| self.0[part.key as usize] *= 10)
    }
}

fn purses<const VERSION: u32>() -> Play<'static, Purses<VERSION>> {
    Play::owned(
        Purses([1, 2, 3]),
        World::owned(&Limits::new(0, 0)).unwrap(),
        0,
    )
    .unwrap()
}

#[test]
fn an_older_state_is_migrated_and_a_newer_one_changes_nothing() {
    let (mut old, mut new, mut file) = (purses::<1>(), purses::<2>(), Vec::new());
    Snapshot::save(&mut old, &mut file).unwrap();
    new.load(&Snapshot::open(&file).unwrap()).unwrap();
    assert_eq!(new.game().0, [10, 20, 30]);

    let (mut file, before) = (Vec::new(), old.state_hash());
    Snapshot::save(&mut new, &mut file).unwrap();
    assert!(old.load(&Snapshot::open(&file).unwrap()).is_err());
    assert_eq!(old.state_hash(), before);
}

#[test]
fn a_difference_names_the_part() {
    let (mut first, mut second) = (purses::<1>(), purses::<1>());
    assert!(second.apply(Step::Action(PeerId(1), &[2]), &mut |_| ()));
    let difference = Difference::between(&mut first, &mut second).unwrap();
    assert_eq!((difference.section, difference.key), (Section::GAME, 2));
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Mood {
    #[default]
    Calm,
    Chasing {
        whom: u8,
        since: u64,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Pack {
    name: String,
    wolves: Vec<(u32, Mood)>,
    den: Option<Vec3>,
    kills: std::collections::BTreeMap<u8, u16>,
}

impl Game for Pack {
    const NAME: &str = "pack";
    type Input = ();
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        false
    }
}

#[test]
fn a_difference_names_the_field_of_a_game() {
    let pack = Pack {
        name: "grey".into(),
        wolves: vec![
            (70_000, Mood::Calm),
            (
                3,
                Mood::Chasing {
                    whom: 1,
                    since: 999,
                },
            ),
        ],
        den: Some(Vec3::X),
        kills: [(1, 5), (2, 600)].into(),
    };
    type Change = fn(&mut Pack);
    let changes: [(Change, &str); 8] = [
        (|pack| pack.name = "gray".into(), "name"),
        (|pack| pack.wolves.clear(), "wolves.len"),
        (|pack| pack.wolves[1].0 = 4, "wolves[1][0]"),
        (|pack| pack.wolves[1].1 = Mood::Calm, "wolves[1][1].variant"),
        (
            |pack| pack.wolves[1].1 = Mood::Chasing { whom: 1, since: 5 },
            "wolves[1][1].since",
        ),
        (|pack| pack.den = None, "den"),
        (|pack| pack.den = Some(Vec3::X + Vec3::Z), "den.z"),
        (|pack| pack.kills = [(1, 5), (2, 601)].into(), "kills[1]"),
    ];
    let play = |pack| Play::owned(pack, World::owned(&Limits::new(0, 0)).unwrap(), 0).unwrap();
    for (change, name) in changes {
        let mut other = pack.clone();
        change(&mut other);
        let difference = Difference::between(&mut play(pack.clone()), &mut play(other)).unwrap();
        assert_eq!(
            difference.to_string(),
            format!("part 0 of the game: {name} differs")
        );
    }
}

#[test]
fn a_room_founded_on_a_saved_game_has_none_of_its_players() {
    let mut play = crate::ledger::play(0);
    let steps = [
        Step::Owner(PeerId(1)),
        Step::Joined(PeerId(4), net::Players(0b100)),
        Step::Owner(PeerId(4)),
    ];
    steps
        .into_iter()
        .for_each(|step| assert!(play.apply(step, &mut |_| ())));
    let input = Step::Input(net::PlayerId(2), &[1]);
    assert!(play.apply(input, &mut |_| ()));
    play.apply(Step::Owner(PeerId(1)), &mut |_| ());
    assert!(!play.apply(input, &mut |_| ()));
}

#[test]
fn a_game_passes_the_rewind_test_and_its_recording_verifies() {
    use rubblestep::recording::{Options, Recorder, Recording};

    let (mut play, mut file) = (purses::<1>(), Vec::new());
    let mut recorder = Recorder::new(Options::new(7), 0, []);
    recorder
        .start(&mut file, &mut play, &Annex::default())
        .unwrap();
    for purse in 0..5 {
        let steps = [Step::Action(PeerId(1), &[purse]), Step::Tick];
        let input: Vec<u8> = steps
            .iter()
            .flat_map(|step| step.encode(&mut [0; 16]).unwrap().to_vec())
            .collect();
        check_tick(&mut play, &mut purses(), &mut [0; 2048], &mut |play| {
            play.apply_encoded(&input)
        })
        .unwrap();
        recorder.tick(&mut file, &mut play, &input).unwrap();
    }
    recorder
        .finish(&mut file, &mut play, &Annex::default())
        .unwrap();
    let (recording, mut again) = (Recording::open(&file).unwrap(), purses::<1>());
    recording
        .verify(&mut again, &mut [0; 2048], &mut Play::apply_encoded)
        .unwrap();
    assert_eq!((again.tick(), again.game().0), (5, [2, 3, 4]));
    assert!(
        recording
            .verify(&mut again, &mut [0; 2048], &mut |play, _| play
                .apply_encoded(&[0]))
            .is_err()
    );
}
