//! Simulated peers, each watched by an offline game that is given only its confirmed steps.

use std::collections::BTreeMap;

use rubblestep::game::Play;
use rubblestep::hal::{Link, LinkError, Micros, Network, Node, Received};
use rubblestep::net::*;
use rubblestep::{Random, Snapshot};

use crate::ledger::{Deed, Ledger, News, play, play_with};

pub type Peer<'a> = Room<'a, Play<'a, Ledger>, Node>;

pub const KEY: Key = Key::new(*b"sixteen bytes...");

pub fn config(entropy: u64) -> Config {
    let mut config = Config::new(KEY, entropy);
    (config.snapshot_bytes, config.hash_interval) = (8192, 1);
    config
}

/// Every stream that any peer has confirmed, as a tree of steps that starts at tick 0.
#[derive(Default)]
struct Streams {
    steps: Vec<(Option<usize>, Vec<u8>)>,
    by_hash: BTreeMap<u64, usize>,
    /// A corrupt peer has taken over, so the room's state is no longer the fold of its stream.
    is_tainted: bool,
}

pub struct Witness {
    offline: Play<'static, Ledger>,
    last_step: Option<usize>,
    pub outcomes: Vec<Outcome>,
    pub news: Vec<(News, Certainty)>,
    pub sent: usize,
    pub unreliable: Vec<(PeerId, Vec<u8>)>,
    pub afresh: bool,
    me: PeerId,
    /// A fault has been planted in the peer, and not mended yet.
    pub corrupt: bool,
    /// The peer has found that fault.
    is_aware: bool,
    /// It took over although it had.
    pub took_over_knowingly: bool,
    pub hashes: usize,
    /// The other peers that it was told had differed.
    pub desyncs: Vec<PeerId>,
    pub reports: Vec<Vec<u8>>,
}

impl Witness {
    fn see(&mut self, streams: &mut Streams, trusts_owner: bool, event: Event<'_, News>) {
        self.hashes += usize::from(matches!(event, Event::Hashed { .. }));
        if self.corrupt && event == Event::Confirmed(Step::Owner(self.me)) {
            (streams.is_tainted, self.took_over_knowingly) = (true, self.is_aware);
        }
        match event {
            Event::Report(report) => report.write(self.reports.push_mut(Vec::new())).unwrap(),
            _ if !trusts_owner || streams.is_tainted => {}
            Event::Desync { peer, .. } if peer == self.me => {
                assert!(self.corrupt, "a false alarm");
                self.is_aware = true;
            }
            Event::Desync { peer, .. } => self.desyncs.push(peer),
            Event::Hashed { .. } if self.corrupt => {}
            Event::Confirmed(step) => {
                self.offline.apply(step, &mut |_| ());
                streams.steps.push((
                    self.last_step,
                    postcard::to_extend(&step, Vec::new()).unwrap(),
                ));
                self.last_step = Some(streams.steps.len() - 1);
                streams
                    .by_hash
                    .insert(self.offline.state_hash(), streams.steps.len() - 1);
            }
            Event::Loaded { snapshot, .. } => {
                (self.corrupt, self.is_aware) = (false, false);
                self.offline
                    .load(&Snapshot::open(&snapshot).unwrap())
                    .unwrap();
                self.last_step = Some(streams.by_hash[&self.offline.state_hash()]);
            }
            Event::Hashed { tick, hash } => assert_eq!(
                (tick, hash),
                (self.offline.tick(), self.offline.state_hash())
            ),
            Event::Settled(id, outcome) => {
                assert_eq!(
                    id.0,
                    self.outcomes.len() as u64,
                    "each action ends once, in order"
                );
                self.outcomes.push(outcome);
            }
            Event::Game(news, certainty) => self.news.push((news, certainty)),
            Event::Sent(_) => self.sent += 1,
            Event::Unreliable(peer, bytes) => self.unreliable.push((peer, bytes.to_vec())),
            Event::Entered { peer, afresh } => {
                (self.me, self.afresh) = (peer, self.afresh || afresh)
            }
            _ => {}
        }
    }
}

pub struct Party<'a> {
    pub simulator: Simulator<'a, Play<'a, Ledger>>,
    pub witnesses: BTreeMap<u8, Witness>,
    streams: Streams,
    pub step: Micros,
    /// Whether the owner's state is the fold of its stream, so that peers can be held to theirs.
    pub trusts_owner: bool,
    /// One call of a link in so many fails, or with 0 none.
    pub link_fails_one_in: u32,
    pub link_errors: u32,
}

struct Flaky<L> {
    link: L,
    dice: Random,
    one_in: u32,
}

impl<L: Link> Link for Flaky<L> {
    type Address = L::Address;
    type Error = ();

    fn max_datagram(&self) -> usize {
        self.link.max_datagram()
    }

    fn send(&mut self, to: L::Address, datagram: &[u8]) -> Result<(), LinkError<()>> {
        let is_sent = self.dice.below(self.one_in) > 0 && self.link.send(to, datagram).is_ok();
        is_sent.then_some(()).ok_or(LinkError::Device(()))
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<L::Address, ()> {
        match self.dice.below(self.one_in) {
            0 => Err(LinkError::Device(())),
            _ => Ok(self.link.receive(buffer).unwrap()),
        }
    }
}

impl<'a> Party<'a> {
    pub fn new(seed: u64, wires: &'a mut Wires) -> Self {
        let (witnesses, streams) = Default::default();
        Self {
            simulator: Simulator::new(seed, wires),
            witnesses,
            streams,
            step: Micros::from_millis(10),
            trusts_owner: true,
            link_fails_one_in: 0,
            link_errors: 0,
        }
    }

    /// Node 0 hosts `count` peers, all joined, with that delay each way.
    pub fn of(
        count: u8,
        delay: u64,
        wires: &'a mut Wires,
        adjust: impl Fn(u8, &mut Config),
    ) -> Self {
        let mut party = Self::new(1, wires);
        party.simulator.network.faults.delay = Micros::from_millis(delay);
        for node in 0..count {
            let mut config = config(node.into());
            adjust(node, &mut config);
            party.add(node, &config, (node > 0).then_some(0));
            party.until(|party| party.is_in(node));
        }
        party.run(500);
        party
    }

    pub fn add(&mut self, node: u8, config: &Config, join: Option<u8>) {
        let room = self.simulator.insert(
            Node(node),
            // Tests that make room for a large state need a long journal too.
            Room::owned(play_with(config.window, config.snapshot_bytes), config).unwrap(),
        );
        match join {
            Some(host) => room.join(Node(host)),
            None => room.host().unwrap(),
        }
        let (outcomes, news, unreliable) = Default::default();
        let witness = Witness {
            offline: play(0),
            last_step: None,
            outcomes,
            news,
            sent: 0,
            unreliable,
            afresh: false,
            me: PeerId(0),
            corrupt: false,
            is_aware: false,
            took_over_knowingly: false,
            hashes: 0,
            desyncs: Vec::new(),
            reports: Vec::new(),
        };
        self.witnesses.insert(node, witness);
    }

    pub fn peer(&mut self, node: u8) -> &mut Peer<'a> {
        self.simulator.peer(Node(node)).unwrap()
    }

    /// Changes a peer's confirmed state, as a bug would.
    pub fn corrupt(&mut self, node: u8, plant: impl FnOnce(&mut Play<'_, Ledger>)) {
        plant(self.peer(node).confirmed_state());
        self.witnesses.get_mut(&node).unwrap().corrupt = true;
    }

    /// Gives its generator another seed.
    pub fn scramble(&mut self, node: u8) {
        let seed = self.simulator.network.now().0;
        self.corrupt(node, |play| *play.world_mut().random() = Random::new(seed));
    }

    pub fn is_in(&mut self, node: u8) -> bool {
        matches!(self.peer(node).status(), Status::Owning | Status::Following)
    }

    pub fn nodes(&mut self) -> Vec<u8> {
        self.simulator.peers().map(|(node, _)| node.0).collect()
    }

    pub fn is_tainted(&self) -> bool {
        self.streams.is_tainted
    }

    pub fn advance(&mut self) {
        let mut see = |node: Node, event: Event<'_, News>| {
            let witness = self.witnesses.get_mut(&node.0).unwrap();
            witness.see(&mut self.streams, self.trusts_owner, event);
        };
        if self.link_fails_one_in == 0 {
            self.simulator.step(self.step, see);
        } else {
            let mut network =
                std::mem::replace(&mut self.simulator.network, Network::new(0, &mut []));
            network.advance(self.step);
            let (now, one_in) = (network.now(), self.link_fails_one_in);
            for (node, room) in self.simulator.peers() {
                let (link, dice) = (network.link(node), Random::new(now.0 + u64::from(node.0)));
                let outcome =
                    room.update(now, &mut Flaky { link, dice, one_in }, |it| see(node, it));
                self.link_errors += u32::from(outcome.is_err());
            }
            self.simulator.network = network;
        }
        // The room checks its own in each update.
        for (_, room) in self.simulator.peers() {
            room.state().world().check_invariants();
        }
    }

    pub fn run(&mut self, millis: u64) {
        (0..(millis * 1000).div_ceil(self.step.0)).for_each(|_| self.advance());
    }

    /// Runs until `done`, and gives the milliseconds that took.
    #[track_caller]
    pub fn until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> u64 {
        let start = self.simulator.network.now();
        while !done(self) {
            let stuck = self.simulator.network.now() - start > Micros::from_millis(120_000);
            assert!(
                !stuck,
                "stuck: {:?}",
                self.simulator.peers().collect::<Vec<_>>()
            );
            self.advance();
        }
        (self.simulator.network.now() - start).0 / 1000
    }

    /// Pauses every room, holds each member to a run of its stream from tick 0, and gives their hashes.
    pub fn drain(&mut self) -> BTreeMap<u8, u64> {
        for (_, room) in self.simulator.peers() {
            room.pause_at(0);
        }
        self.run(2000);
        self.until(|party| {
            party
                .simulator
                .peers()
                .all(|(_, room)| match room.status() {
                    Status::Connecting => false,
                    Status::Ended(_) => true,
                    _ => room.is_paused() && room.is_confirmed(),
                })
        });
        self.run(2000);
        let members: Vec<u8> = self
            .nodes()
            .into_iter()
            .filter(|&node| self.is_in(node))
            .collect();
        members
            .into_iter()
            .map(|node| (node, self.check(node)))
            .collect()
    }

    #[track_caller]
    pub fn agree(&mut self, count: usize) {
        let hashes: Vec<u64> = self.drain().into_values().collect();
        assert_eq!(hashes, vec![hashes[0]; count]);
    }

    fn stream(&self, node: u8) -> Vec<Step<'_>> {
        let places = std::iter::successors(self.witnesses[&node].last_step, |&at| {
            self.streams.steps[at].0
        });
        let mut steps: Vec<_> = places
            .map(|at| postcard::from_bytes(&self.streams.steps[at].1).unwrap())
            .collect();
        steps.reverse();
        steps
    }

    fn check(&mut self, node: u8) -> u64 {
        let mut offline = play(0);
        for step in self.stream(node) {
            offline.apply(step, &mut |_| ());
        }
        let hash = self.peer(node).state_mut().state_hash();
        if !self.is_tainted() {
            assert_eq!(hash, offline.state_hash(), "node {node} against its stream");
        }
        hash
    }

    /// The numbers of the notes in a peer's stream.
    pub fn notes(&self, node: u8) -> Vec<u64> {
        let number = |step| match step {
            Step::Action(_, bytes) => match postcard::from_bytes(bytes) {
                Ok(Deed::Note(number, _)) => Some(number),
                _ => None,
            },
            _ => None,
        };
        self.stream(node).into_iter().filter_map(number).collect()
    }
}
