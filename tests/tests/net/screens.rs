//! Frames of draw commands, from the owner to its viewers.

use rubblestep::game::Play;
use rubblestep::hal::{Chance, Faults, Micros, Node};
use rubblestep::net::*;
use rubblestep::{Error, Random};
use serde::{Deserialize, Serialize};

use crate::ledger::{Ledger, play};
use crate::party::config;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Draw {
    Colour([u8; 4]),
    Rectangle([i16; 4]),
    Text(i16, i16, String),
}

fn picture(count: i16) -> Vec<Draw> {
    let draw = |at: i16| match at % 4 {
        0 => Draw::Colour([at as u8, 200, 40, 255]),
        1 => Draw::Text(at % 20 * 30, at / 20 * 12, format!("label {at}")),
        _ => Draw::Rectangle([at % 20 * 30, at / 20 * 12, 28, 10]),
    };
    (0..count).map(draw).collect()
}

/// Two boxes fly about, a bar grows, a colour pulses and a counter counts.
fn animated(frame: i16) -> Vec<Draw> {
    let mut all = picture(200);
    all[10] = Draw::Rectangle([frame * 3 % 640, frame * 2 % 480, 28, 10]);
    all[50] = Draw::Rectangle([640 - frame * 5 % 640, frame % 480, 28, 10]);
    all[90] = Draw::Rectangle([20, 400, frame % 300, 10]);
    all[132] = Draw::Colour([frame as u8, 200, 40, 255]);
    all[177] = Draw::Text(500, 20, format!("frame {frame}"));
    all
}

struct Theatre<'a> {
    simulator: Simulator<'a, Play<'a, Ledger>>,
    screens: Vec<Screen<'a>>,
    /// Every frame that has been recorded, and the last of them that each peer has shown.
    recorded: Vec<Vec<Draw>>,
    reached: Vec<usize>,
    /// The messages that peer 1 got, and their bytes.
    traffic: (u64, u64),
}

fn screen<'a>() -> Screen<'a> {
    Screen::owned(7, 40_000, 3).unwrap()
}

impl<'a> Theatre<'a> {
    fn new(seed: u64, wires: &'a mut Wires, faults: Faults) -> Self {
        let mut simulator = Simulator::new(seed, wires);
        simulator.network.faults = faults;
        for node in 0..3 {
            let config = config(node.into());
            let room = simulator.insert(
                Node(node),
                Room::owned(play(config.window), &config).unwrap(),
            );
            if node == 0 {
                room.host().unwrap()
            } else {
                room.join(Node(0))
            }
        }
        let screens = vec![screen(), screen(), screen()];
        Self {
            simulator,
            screens,
            recorded: vec![Vec::new()],
            reached: vec![0; 3],
            traffic: (0, 0),
        }
    }

    /// Plays one frame, and holds each peer to whole frames in their order.
    fn show(&mut self, commands: &[Draw]) {
        if self.recorded.last().unwrap() != commands {
            self.recorded.push(commands.to_vec());
        }
        for (node, room) in self.simulator.peers() {
            let screen = &mut self.screens[usize::from(node.0)];
            if room.status() == Status::Owning {
                screen
                    .record(|frame| commands.iter().try_for_each(|it| frame.push(it)))
                    .unwrap();
            }
            screen.send(room);
        }
        let before: Vec<u64> = self.screens.iter().map(Screen::changes).collect();
        self.simulator.step(Micros(16_667), |node, event| {
            let taken = self.screens[usize::from(node.0)].receive(&event);
            if let (Node(1), Event::Unreliable(_, bytes)) = (node, event) {
                assert!(taken);
                self.traffic = (self.traffic.0 + 1, self.traffic.1 + bytes.len() as u64);
            }
        });
        for node in (0..3).filter(|&node| self.screens[node].changes() != before[node]) {
            let shown = self.shown(node);
            let further = self.recorded[self.reached[node]..]
                .iter()
                .position(|it| *it == shown);
            self.reached[node] += further.expect("a frame that was never recorded, or an old one");
        }
    }

    fn hold(&mut self, commands: &[Draw], frames: u32) {
        (0..frames).for_each(|_| self.show(commands));
    }

    fn shown(&self, node: usize) -> Vec<Draw> {
        self.screens[node].commands().collect()
    }

    /// All that the owner sends while `run` runs, for each of its two viewers.
    fn cost(&mut self, run: impl FnOnce(&mut Self)) -> u64 {
        let sent = |it: &mut Self| it.simulator.peer(Node(0)).unwrap().stats().bytes_up;
        let before = sent(self);
        run(self);
        (sent(self) - before) / 2
    }
}

fn faults(delay: u64, loss: u32) -> Faults {
    let mut faults = Faults::default();
    (faults.delay, faults.loss) = (Micros::from_millis(delay), Chance::percent(loss));
    faults
}

#[test]
fn five_moving_commands_of_two_hundred_take_at_most_64_bytes_a_frame() {
    for (delay, loss) in [(10, 0), (75, 5), (250, 10)] {
        let wires = &mut Wires::new(256);
        let mut theatre = Theatre::new(1, wires, faults(delay, loss));
        theatre.hold(&animated(0), 600);
        theatre.traffic = (0, 0);
        let idle = theatre.cost(|it| it.hold(&animated(0), 1200));
        assert_eq!(theatre.traffic, (0, 0), "a still screen is not sent");
        let changes = theatre.screens[1].changes();
        let busy = theatre.cost(|it| (1..=1200).for_each(|frame| it.show(&animated(frame))));
        let (bytes, shown) = (
            (busy - idle) as f64 / 1200.0,
            theatre.screens[1].changes() - changes,
        );
        println!(
            "{} ms, {loss}% lost: {bytes:.1} bytes a frame, {shown} of 1200 shown",
            2 * delay
        );
        assert!(bytes <= 64.0 && shown >= 1170 - 14 * u64::from(loss));
        theatre.hold(&animated(1200), 240);
        assert_eq!(theatre.shown(1), animated(1200));
    }
}

#[test]
fn a_command_that_comes_or_goes_costs_little_more_than_itself() {
    let wires = &mut Wires::new(256);
    let mut theatre = Theatre::new(1, wires, faults(20, 0));
    let mut commands = picture(200);
    theatre.hold(&commands, 120);
    commands.insert(3, Draw::Text(1, 2, "a tooltip".into()));
    commands.remove(150);
    theatre.traffic = (0, 0);
    theatre.hold(&commands, 60);
    assert_eq!(theatre.shown(1), commands);
    assert!(
        theatre.traffic.0 == 1 && theatre.traffic.1 < 48,
        "{:?}",
        theatre.traffic
    );
}

#[test]
fn frames_of_any_size_come_whole_and_in_order_through_every_fault() {
    for seed in 0..12 {
        let (wires, random) = (&mut Wires::new(256), &mut Random::new(seed));
        let mut spoilt = faults(random.below(150).into(), random.below(20));
        (spoilt.jitter, spoilt.duplication) = (Micros::from_millis(60), Chance::percent(10));
        let mut theatre = Theatre::new(seed, wires, spoilt);
        let mut commands = Vec::new();
        for frame in 0..600 {
            match random.below(100) {
                0 => commands = picture(random.range(0..=3000) as i16),
                1 => commands.clear(),
                2 => {
                    let node = random.below(3) as usize;
                    theatre.screens[node] = screen();
                }
                3..60 => commands.insert(
                    random.below(commands.len() as u32 + 1) as usize,
                    Draw::Text(frame, 0, "new".into()),
                ),
                _ => {}
            }
            theatre.show(&commands);
        }
        theatre.hold(&commands, 900);
        assert!(
            (1..3).all(|node| theatre.shown(node) == commands),
            "seed {seed}"
        );
    }
}

#[test]
fn a_successor_goes_on_from_the_frame_that_it_had() {
    let wires = &mut Wires::new(256);
    let mut theatre = Theatre::new(1, wires, faults(20, 5));
    theatre.hold(&animated(1), 120);
    theatre.simulator.remove(Node(0));
    theatre.hold(&animated(2), 100);
    assert!((1..3).all(|node| theatre.shown(node) == animated(1)));
    theatre.hold(&animated(2), 400);
    assert!((1..3).all(|node| theatre.shown(node) == animated(2)));
}

#[test]
fn a_frame_that_is_too_long_leaves_the_last_one() {
    let memory = &mut [0; Screen::bytes(16, 0)];
    let mut screen = Screen::new(0, 16, 0, memory).unwrap();
    screen.record(|frame| frame.push(&5u8)).unwrap();
    assert_eq!(
        screen.record(|frame| frame.push(&[1u8; 17])),
        Err(Error::BufferTooSmall)
    );
    assert_eq!(screen.commands().collect::<Vec<u8>>(), [5]);
    assert_eq!(screen.commands::<()>().count(), 0);
}

#[test]
fn a_screen_outlives_nonsense_from_a_viewer_and_never_panics_at_its_owners() {
    let (wires, random) = (&mut Wires::new(256), &mut Random::new(1));
    let mut theatre = Theatre::new(1, wires, faults(20, 0));
    let mut victim = screen();
    for frame in 0..600 {
        theatre.show(&animated(frame));
        for _ in 0..50 {
            let byte = |random: &mut Random| {
                [random.below(4), random.below(256)][random.below(4) as usize / 3] as u8
            };
            let noise: Vec<u8> = (0..random.below(12)).map(|_| byte(random)).collect();
            let message = [&[7][..], &noise].concat();
            assert!(theatre.screens[0].receive(&Event::<()>::Unreliable(PeerId(3), &message)));
            assert!(victim.receive(&Event::<()>::Unreliable(PeerId(0), &message)));
        }
    }
    assert!(victim.changes() > 0, "some of the noise should decode");
    theatre.hold(&animated(600), 300);
    assert!((1..3).all(|node| theatre.shown(node) == animated(600)));
}
