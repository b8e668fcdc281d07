//! A hybrid game, and simulated peers that play it.

use std::collections::BTreeMap;

use rubblestep::hal::{Micros, Node};
use rubblestep::hybrid::{Client, ClientPhysics, Game, Host, Options, Play};
use rubblestep::net::{Event, *};
use rubblestep::*;
use serde::{Deserialize, Serialize};

use crate::party::KEY;

pub const WALKING: i32 = 30;

#[derive(Default)]
pub struct Yard {
    /// Host-only: every body is thrown up once in so many ticks.
    pub kick_every: u64,
    pub took_over: bool,
    pub asked: Vec<(PeerId, u8)>,
    pub told: Vec<(PeerId, u8)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Wish {
    /// A block of many colours.
    Spawn([i32; 3], [u16; 3]),
    Hole([i32; 3], i32),
    /// Hangs the two newest bodies together, and makes the first lighter.
    Tie,
    RemoveOldest,
    Write(u64, Option<u32>),
    Echo(u8),
    /// Gives the player a body there.
    Embody(u8, [i32; 3]),
    /// Refused unless its first byte is 1.
    Plea(Vec<u8>),
    /// Removes every joint.
    Untie,
}

fn point([x, y, z]: [i32; 3]) -> Vec3 {
    Vec3::from_ints(x, y, z)
}

pub fn spawn(world: &mut World<'_>, at: [i32; 3], size: [u16; 3]) -> Result<BodyId, Error> {
    let colours = FromFn::new(size, |[x, y, z]: Voxel| {
        1 + ((x * 31 + y * 17 + z * z * 7) % 200) as u8
    });
    world
        .edit()
        .spawn(&BodyDef::new(BodyKind::Dynamic).at(point(at)), &colours)
}

impl Yard {
    fn grant(&mut self, host: &mut Host<Self>, from: PeerId, wish: Wish) -> Result<(), Error> {
        let bodies: Vec<_> = host
            .world
            .bodies()
            .map(|body| (body.id(), body.pose().position))
            .collect();
        match (wish, &bodies[..]) {
            (Wish::Spawn(at, size), _) => spawn(host.world, at, size).map(drop),
            (Wish::Hole(at, radius), _) => host
                .world
                .edit()
                .hit(&Hit::sphere(point(at), Fx::from_int(radius)))
                .map(drop),
            (Wish::Tie, [.., (first, at), (second, _)]) => {
                host.world.set_gravity_scale(*first, Fx::HALF)?;
                host.world
                    .add_joint(&JointDef::ball(*first, Some(*second), *at))
                    .map(drop)
            }
            (Wish::Untie, _) => {
                let joints: Vec<_> = host.world.joints().map(|joint| joint.id).collect();
                (joints.into_iter()).try_for_each(|joint| host.world.edit().remove_joint(joint))
            }
            (Wish::RemoveOldest, [(body, _), ..]) => host.world.edit().remove_body(*body),
            (Wish::Write(key, Some(value)), _) => host.shared.set(key, &value),
            (Wish::Write(key, None), _) => {
                host.shared.remove(key);
                Ok(())
            }
            (Wish::Echo(word), _) => {
                self.asked.push((from, word));
                host.call(Some(from), &word)
                    .and(host.call(None, &(word.wrapping_add(100))))
            }
            (Wish::Embody(player, at), _) => {
                let body = spawn(host.world, at, [4; 3])?;
                host.world.lock_rotation(body, true)?;
                host.control(PlayerId(player), Some(body))
            }
            (Wish::Plea(bytes), _) if bytes[0] != 1 => Err(Error::Invalid("plea")),
            _ => Ok(()),
        }
    }
}

impl Game for Yard {
    const NAME: &str = "yard";
    /// Which way along x to walk.
    type Input = i8;
    type Action = Wish;
    type Call = u8;

    fn host_tick(&mut self, host: &mut Host<Self>) {
        let tick = host.tick();
        let is_due = |body: &BodyId| {
            (u64::from(body.number / 2) + tick).checked_rem(self.kick_every) == Some(0)
        };
        for body in host
            .world
            .bodies()
            .map(|body| body.id())
            .filter(is_due)
            .collect::<Vec<_>>()
        {
            let dice = host.world.random();
            let (velocity, spin) = (
                point([dice.range(-8..=8), dice.range(-8..=8), 50]),
                dice.direction() * Fx::from_int(3),
            );
            host.world.set_velocity(body, velocity, spin).unwrap();
        }
        host.world.step();
    }

    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, wish: Wish) -> bool {
        self.grant(host, from, wish).is_ok()
    }

    fn took_over(&mut self, _: &mut Host<Self>) {
        self.took_over = true;
    }

    fn drive(&mut self, world: &mut World<'_>, body: BodyId, way: i8) {
        if let Some(motion) = world.motion(body).filter(|_| way != 0) {
            let velocity = Vec3 {
                x: Fx::from_int(WALKING * i32::from(way)),
                ..motion.velocity
            };
            world.set_velocity(body, velocity, Vec3::ZERO).ok();
        }
    }

    fn client_call(&mut self, _: &mut Client, from: PeerId, word: u8) {
        self.told.push((from, word));
    }
}

pub type Peer<'a> = Room<'a, Play<'a, Yard>, Node>;

pub struct Crowd<'a> {
    pub simulator: Simulator<'a, Play<'a, Yard>>,
    pub limits: Limits,
    pub config: Config,
    pub step: Micros,
    /// How often each has found a desync in itself, and the reports of those.
    pub desyncs: BTreeMap<u8, u32>,
    pub reports: Vec<Vec<u8>>,
    pub outcomes: BTreeMap<u8, Vec<Outcome>>,
}

pub fn play(limits: &Limits, physics: ClientPhysics) -> Play<'static, Yard> {
    let mut options = Options::new();
    options.physics = physics;
    Play::owned(Yard::default(), World::owned(limits).unwrap(), &options).unwrap()
}

impl<'a> Crowd<'a> {
    pub fn new(seed: u64, wires: &'a mut Wires, delay: u64) -> Self {
        let (mut simulator, mut config) = (Simulator::new(seed, wires), Config::new(KEY, 0));
        simulator.network.faults.delay = Micros::from_millis(delay);
        config.snapshot_bytes = 400_000;
        let (limits, step) = (Limits::new(256, 48), Micros::from_millis(10));
        Self {
            simulator,
            limits,
            config,
            step,
            desyncs: BTreeMap::new(),
            reports: Vec::new(),
            outcomes: BTreeMap::new(),
        }
    }

    /// Node 0 hosts, and the others join through it.
    pub fn add(&mut self, node: u8, physics: ClientPhysics) -> &mut Peer<'a> {
        self.config.entropy += 1;
        let room = Room::owned(play(&self.limits, physics), &self.config).unwrap();
        let room = self.simulator.insert(Node(node), room);
        match node {
            0 => room.host().unwrap(),
            _ => room.join(Node(0)),
        }
        room
    }

    /// One peer for each of `physics`, seated in that order.
    pub fn seat(&mut self, physics: &[ClientPhysics]) {
        for (node, &physics) in (0..).zip(physics) {
            self.add(node, physics);
            self.run(1000);
        }
    }

    pub fn peer(&mut self, node: u8) -> &mut Peer<'a> {
        self.simulator.peer(Node(node)).unwrap()
    }

    pub fn advance(&mut self) {
        let names: BTreeMap<_, _> = self
            .simulator
            .peers()
            .map(|(node, room)| (node.0, room.me()))
            .collect();
        self.simulator.step(self.step, |node, event| match event {
            Event::Desync { peer, .. } if names[&node.0] == Some(peer) => {
                *self.desyncs.entry(node.0).or_default() += 1
            }
            Event::Settled(_, outcome) => self.outcomes.entry(node.0).or_default().push(outcome),
            Event::Report(report) => report.write(self.reports.push_mut(Vec::new())).unwrap(),
            _ => {}
        });
        if self.limits.bodies < 100 {
            // It visits every brick, which would make the one large room slow.
            (self.simulator.peers()).for_each(|(_, it)| it.state().world().check_invariants());
        }
    }

    pub fn run(&mut self, millis: u64) {
        (0..(millis * 1000).div_ceil(self.step.0)).for_each(|_| self.advance());
    }

    pub fn poses(&mut self, node: u8) -> Vec<(BodyId, Pose)> {
        self.peer(node)
            .state()
            .world()
            .bodies()
            .map(|body| (body.id(), body.pose()))
            .collect()
    }

    /// Lets all come to rest, and holds each of `nodes` to the first: its hash and every pose.
    #[track_caller]
    pub fn settle(&mut self, nodes: &[u8]) {
        let rests = |play: &Play<'_, Yard>| {
            play.world()
                .bodies()
                .all(|body| play.heard_at(body.id()).is_none())
        };
        let settled = (0..120).any(|_| {
            self.run(500);
            rests(self.peer(nodes[0]).state())
        });
        assert!(settled);
        self.run(2000);
        self.peer(nodes[0]).pause_at(0);
        self.run(1000);
        for &node in nodes {
            assert_eq!(
                self.peer(node).state_mut().state_hash(),
                self.peer(nodes[0]).state_mut().state_hash(),
                "{:?}",
                self.peer(node)
            );
            assert_eq!(self.poses(node), self.poses(nodes[0]), "node {node}");
        }
    }
}
