//! The game, played offline.

use rubblestep::game::Play;
use rubblestep::gameplay::Fire;
use rubblestep::net::{PeerId, PlayerId};
use rubblestep::*;
use rubblestep_conformance::Trial;
use rubblestep_wreckers::*;

const ME: PeerId = PeerId(1);

struct Round(Play<'static, Wreckers>);

impl Round {
    fn new() -> Self {
        let mut world = World::owned(&LIMITS).unwrap();
        let mut play = Play::owned(Wreckers::start(&mut world).unwrap(), world, 4).unwrap();
        play.add_player(ME, None, drop);
        Self(play)
    }

    fn me(&self) -> Player {
        self.0.game().players[0].unwrap()
    }

    fn hold(&mut self, forward: i8, ticks: u32) {
        self.0
            .input(
                PlayerId(0),
                &Input {
                    stick: [forward, 0],
                    ..self.me().input
                },
            )
            .unwrap();
        (0..ticks).for_each(|_| self.0.advance(drop));
    }

    fn look_at(&mut self, target: [i32; 3]) {
        let eye = self.me().eye(self.0.world()).unwrap().to_f64();
        let [x, y, z] = [0, 1, 2].map(|axis| f64::from(target[axis]) - eye[axis]);
        let look = [y.atan2(x), z.atan2(x.hypot(y))]
            .map(|it| (it / std::f64::consts::PI * 32768.0) as i16);
        self.0
            .input(
                PlayerId(0),
                &Input {
                    look,
                    ..Input::default()
                },
            )
            .unwrap();
    }

    fn use_on(&mut self, tool: Tool, target: [i32; 3]) {
        self.look_at(target);
        assert!(self.0.act(ME, Action::Use(tool), drop), "{tool:?}");
        self.hold(0, 40);
    }
}

#[test]
fn the_town_stands_and_sleeps_if_it_is_left_alone() {
    let mut round = Round::new();
    let bodies = round.0.world().totals().bodies;
    round.hold(0, 300);
    let world = round.0.world();
    assert_eq!((world.totals().bodies, world.totals().dust), (bodies, 0));
    assert!(
        world
            .bodies()
            .all(|it| world.motion(it.id()).unwrap().asleep)
            && !round.0.game().is_won
    );
}

#[test]
fn rockets_at_its_foot_fell_the_tower_and_a_restart_raises_it() {
    let mut round = Round::new();
    round.use_on(Tool::Rocket, [201, 14, 10]);
    round.hold(0, 240);
    assert!(
        round.0.world().totals().debris_bodies < 40,
        "one is not enough"
    );
    for y in [34, 24, 14, 34, 24] {
        round.use_on(Tool::Rocket, [201, y, 10]);
    }
    round.hold(0, 600);
    assert!(
        round.0.game().is_won && round.me().score > 2000,
        "{:?}",
        round.me()
    );
    assert!(round.0.act(ME, Action::Restart, drop));
    round.hold(0, 60);
    let flag = round.0.game().flag.locate(round.0.world()).unwrap().1;
    assert_eq!(
        (round.0.game().is_won, round.me().score, flag.position.z),
        (false, 0, Fx::from_int(137))
    );
}

#[test]
fn the_truck_goes_through_the_wall() {
    let mut round = Round::new();
    assert!(
        round.0.act(ME, Action::Drive, drop) && !round.0.act(ME, Action::Use(Tool::Rocket), drop)
    );
    round.hold(100, 240);
    assert!(round.0.act(ME, Action::Drive, drop));
    let at = round.me().person.unwrap().position.to_f64();
    assert!(
        at[0] > 170.0 && round.0.world().totals().bodies > 20,
        "{at:?}"
    );
}

#[test]
fn the_focus_is_on_the_player_and_then_on_the_truck() {
    let mut round = Round::new();
    let focus = |round: &Round, seat| round.0.game().focus(round.0.world(), PlayerId(seat));
    let is_on = |round: &Round, body| {
        focus(round, 0).unwrap().centre == round.0.world().motion(body).unwrap().centre
    };
    assert!(is_on(&round, round.me().person.unwrap().body));
    assert!(round.0.act(ME, Action::Drive, drop));
    round.hold(100, 30);
    assert!(is_on(&round, round.0.game().truck.body));
    assert_eq!([1, 200].map(|seat| focus(&round, seat)), [None; 2]);
}

/// With the player at the wheel, and the truck's corner there.
fn driving_at([x, y]: [i32; 2]) -> Round {
    let mut round = Round::new();
    assert!(round.0.act(ME, Action::Drive, drop));
    let (truck, pose) = (
        round.0.game().truck.body,
        Pose::at(Vec3::from_ints(x, y, 6)),
    );
    round.0.world_mut().edit().set_pose(truck, &pose).unwrap();
    round
}

#[test]
fn no_steering_rolls_the_truck_over_on_level_ground() {
    for steer in [20, 35, 50, 75, 100] {
        let mut round = driving_at([2000, 2000]);
        round.hold(100, 240);
        for tick in 0..360 {
            let stick = [100, if tick / 90 == 2 { -steer } else { steer }];
            round
                .0
                .input(
                    PlayerId(0),
                    &Input {
                        stick,
                        ..Input::default()
                    },
                )
                .unwrap();
            round.0.advance(drop);
            let truck = round.0.world().body(round.0.game().truck.body).unwrap();
            assert!(
                truck.pose().rotation.rotate(Vec3::Z).z.to_f64() > 0.9,
                "{steer}"
            );
        }
    }
}

#[test]
fn under_a_roof_the_driver_gets_out_beside_the_truck_and_indoors() {
    for y in [98, 117] {
        let mut round = driving_at([62, y]);
        round.hold(0, 90);
        assert!(round.0.act(ME, Action::Drive, drop));
        round.hold(0, 90);
        let [x, y, z] = round.me().person.unwrap().position.to_f64();
        assert!(
            (61.0..107.0).contains(&x) && (77.0..139.0).contains(&y) && z < 0.1,
            "{x} {y} {z}"
        );
    }
}

#[test]
fn a_crate_is_lit_put_out_carried_thrown_and_smashed() {
    let mut round = Round::new();
    let flames = |round: &Round| Fire::flames(round.0.world()).count();
    round.use_on(Tool::Torch, [34, 30, 6]);
    assert_eq!(flames(&round), 1);
    round.use_on(Tool::Hose, [34, 30, 6]);
    assert_eq!(flames(&round), 0);
    round.hold(100, 36);
    round.hold(0, 30);
    round.use_on(Tool::Hands, [35, 30, 6]);
    let load = round.me().person.unwrap().carried.unwrap();
    round.use_on(Tool::Hands, [200, 200, 60]);
    assert!(round.0.world().motion(load).unwrap().centre.x > Fx::from_int(45));
    round.use_on(Tool::Hammer, [36, 28, 2]);
    assert!(round.me().score > 30, "{:?}", round.me());
}

#[test]
fn the_rigs_bots_burn_shell_and_drive_and_no_tick_forgets_anything() {
    let ([mut round, mut copy], mut random) = ([(); 2].map(|()| Round::new()), Random::new(1));
    let (mut buffer, mut burnt) = (vec![0; 8 << 20], false);
    round.0.add_player(ME, None, drop);
    for tick in 0..Wreckers::TICKS {
        for player in [0, 1].map(PlayerId) {
            round
                .0
                .input(player, &round.0.game().input(player, &mut random))
                .unwrap();
        }
        if let Some(action) = round.0.game().action(round.0.world(), &mut random) {
            round.0.act(ME, action, drop);
        }
        let advance = &mut |play: &mut Play<'static, Wreckers>| {
            play.advance(drop);
            Ok(())
        };
        match tick % 30 {
            0 => check_tick(&mut round.0, &mut copy.0, &mut buffer, advance).unwrap(),
            _ => round.0.advance(drop),
        }
        burnt |= Fire::flames(round.0.world()).count() > 0;
    }
    let me = round.me();
    assert!(
        burnt && me.score > 2000 && me.person.is_none(),
        "{burnt} {me:?}"
    );
}
