//! A follower's update beside its owner's, in the moving pile of 1,000, with a round trip of 150 ms
//! and an input that changes in every tick.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use rubblestep::game::{Context, Focus, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::{Config, Key, PeerId, Room, Simulator, Status, Wires};
use rubblestep::{Fx, Vec3, World};
use rubblestep_speed::pile;
use serde::{Deserialize, Serialize};

use crate::measure::{Figure, Row, Target, timed, with_unit};

pub const ROWS: &[Row] = &[Row {
    name: "frame",
    target: Target::AtLeast(0.4),
    measure: compare,
}];

const SIZE: [u16; 2] = [10, 10];
const FRAME: Micros = Micros(16_667);
const WINDOW: u8 = 24;
const RUNS: usize = 5;

#[derive(Default, Serialize, Deserialize)]
struct Heap;

impl Game for Heap {
    const NAME: &str = "heap";
    type Input = u8;
    type Action = ();
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        context.world.step();
    }

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        false
    }
}

type Pair<'a> = Simulator<'a, Play<'static, Heap>>;

fn peer<'p, 'a>(
    pair: &'p mut Pair<'a>,
    node: u8,
) -> Result<&'p mut Room<'a, Play<'static, Heap>, Node>> {
    pair.peer(Node(node)).context("a peer is missing")
}

/// The pile waits at tick 0 until the follower has it.
fn rooms(wires: &mut Wires) -> Result<Pair<'_>> {
    let (mut pair, limits) = (Simulator::new(1, wires), pile::limits(SIZE));
    pair.network.faults.delay = Micros::from_millis(75);
    let worlds = [pile::build(&limits, SIZE, false)?, World::owned(&limits)?];
    for (node, world) in (0..).zip(worlds) {
        let mut config = Config::new(Key::from_text("frame"), node.into()).with_room_for(&limits);
        (config.input_delay, config.window) = (0, WINDOW);
        let play = Play::owned(Heap, world, WINDOW)?;
        pair.insert(Node(node), Room::owned(play, &config)?);
    }
    peer(&mut pair, 0)?.host()?;
    peer(&mut pair, 0)?.pause_at(0);
    let focus = Focus::new(Vec3::from_ints(66, 66, 20), Fx::from_int(24));
    peer(&mut pair, 1)?.set_focus(Some(focus));
    peer(&mut pair, 1)?.join(Node(0));
    (0..600).for_each(|_| pair.step(FRAME, |_, _| ()));
    ensure!(peer(&mut pair, 1)?.status() == Status::Following, "no join");
    peer(&mut pair, 0)?.resume();
    Ok(pair)
}

/// The 99th percentile of the owner's updates and of the follower's, in seconds.
fn play() -> Result<[f64; 2]> {
    let (wires, mut times) = (&mut Wires::new(256), [(); 2].map(|()| Vec::new()));
    let pair = &mut rooms(wires)?;
    for frame in 1..=*pile::MOVING.end() {
        pair.network.advance(FRAME);
        for (node, times) in (0..).zip(&mut times) {
            peer(pair, node)?.input(0, &(frame as u8))?;
            let time = timed(|| pair.update(Node(node), |_| ()));
            times.extend(pile::MOVING.contains(&frame).then_some(time));
        }
    }
    let follower = peer(pair, 1)?;
    let (stats, ahead) = (
        follower.stats(),
        follower.tick() - follower.confirmed_tick(),
    );
    ensure!(stats.stalled_ticks == 0, "the follower stalled");
    ensure!(stats.desync_found_tick.is_none(), "the follower desynced");
    ensure!(ahead >= 9, "the follower was only {ahead} ticks ahead");
    Ok(times.map(|mut times: Vec<Duration>| {
        times.sort();
        times[(times.len() - 1) * 99 / 100].as_secs_f64()
    }))
}

fn compare() -> Result<Figure> {
    let mut runs = (0..RUNS).map(|_| play()).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    let [owner, follower] = runs[RUNS / 2];
    Ok(Figure {
        value: owner / follower,
        detail: format!(
            "owner {}, follower {}",
            with_unit(owner),
            with_unit(follower)
        ),
    })
}
