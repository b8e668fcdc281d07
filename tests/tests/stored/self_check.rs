//! The test mode: it finds nothing in the world, and it finds what is planted.

use rubblestep::file::FileError;
use rubblestep::*;

use crate::rubble::{empty, scene, tick};

/// The scene, with layers of beams laid crosswise right through it.
fn heap(seed: u64) -> World<'static> {
    let mut world = scene(seed);
    for (layer, row) in (0..36).map(|n| (n / 4, n % 4)) {
        let (size, [x, y]) = [
            ([20, 2, 2], [-2, 5 * row - 6]),
            ([2, 20, 2], [5 * row - 1, -7]),
        ][layer as usize % 2];
        let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(x, y, 2 * layer));
        world
            .edit()
            .spawn(&def, &Block::new(size, MaterialId::new(0, 3)))
            .unwrap();
    }
    world
}

#[test]
fn rubble_survives_a_rewind_and_a_reload_on_every_tick() {
    let mut buffer = vec![0; 1 << 20];
    for seed in 0..3 {
        let (mut world, mut most_pairs) = (heap(seed), 0);
        for number in 0..260 {
            // The blasts stop for a while, so that bodies fall asleep and are woken again.
            let step = &mut |world: &mut World<'_>| {
                if (90..240).contains(&number) {
                    return script::tick(world, &[]);
                }
                tick(world);
                Ok(())
            };
            let checked = check_tick(&mut world, &mut empty(), &mut buffer, step);
            checked.unwrap_or_else(|error| panic!("seed {seed}, tick {number}: {error}"));
            most_pairs = most_pairs.max(world.needs().unwrap().pairs);
        }
        assert!(
            most_pairs > 100 && world.totals().debris_bodies > 8,
            "{most_pairs} pairs, {world:?}"
        );
    }
}

/// A game whose wind is in no leaf, and perhaps in no mark.
struct Forgetful {
    world: World<'static>,
    wind: i32,
    rewinds_wind: bool,
}

impl Leaves for Forgetful {
    type Mark = (Mark, i32);

    fn holds(&self, section: Section) -> bool {
        self.world.holds(section)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        self.world.visit(section, visit)
    }

    fn clear(&mut self) {
        self.world.clear();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        self.world.insert(leaf)
    }

    fn end_section(&mut self, section: Section) -> Result<(), Error> {
        self.world.end_section(section)
    }

    fn mark(&mut self) -> Self::Mark {
        (self.world.mark(), self.wind)
    }

    fn restore(&mut self, (mark, wind): &Self::Mark) -> Result<(), Error> {
        if self.rewinds_wind {
            self.wind = *wind;
        }
        self.world.restore(mark)
    }
}

#[test]
fn planted_state_is_caught() {
    let blow = &mut |game: &mut Forgetful| {
        game.wind += 1;
        let body = game.world.bodies().last().unwrap().id();
        game.world
            .set_velocity(body, Vec3::from_ints(game.wind, 0, 0), Vec3::ZERO)?;
        script::tick(&mut game.world, &[])
    };
    for (rewinds_wind, expected) in [(true, (1, Stage::Copy)), (false, (0, Stage::Repeat))] {
        let new = |world| Forgetful {
            world,
            wind: 0,
            rewinds_wind,
        };
        let mut game = new(scene(1));
        let mut check =
            || check_tick(&mut game, &mut new(empty()), &mut vec![0; 1 << 16], blow).err();
        let Some((number, CheckError::Differs(stage, Some(difference)))) =
            (0..3).find_map(|n| Some((n, check()?)))
        else {
            panic!("the wind was not noticed");
        };
        assert_eq!(
            ((number, stage), difference.section),
            (expected, Section::POSES)
        );
    }
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Oven {
    loaves: u32,
    #[serde(skip)]
    heat: u32,
}

impl game::Game for Oven {
    const NAME: &str = "oven";
    type Input = ();
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut game::Context<Self>) {
        self.loaves += self.heat;
        self.heat += 1;
    }

    fn act(&mut self, _: &mut game::Context<Self>, _: net::PeerId, (): ()) -> bool {
        false
    }
}

#[test]
fn a_skipped_field_is_traced_to_the_field_that_it_changes() {
    let new = || game::Play::owned(Oven::default(), empty(), 1).unwrap();
    let mut oven = new();
    oven.advance(|()| ());
    let error = check_tick(&mut oven, &mut new(), &mut vec![0; 1 << 16], &mut |it| {
        it.advance(|()| ());
        Ok(())
    });
    let text = error.unwrap_err().to_string();
    assert!(
        text.contains("after a rewind") && text.contains("loaves"),
        "{text}"
    );
}
