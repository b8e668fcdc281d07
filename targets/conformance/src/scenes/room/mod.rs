//! Three peers on a faulty network. One joins late, and then the owner vanishes.

mod tally;

use rubblestep::hal::{Chance, Link, Micros, Network, Node, Slot};
use rubblestep::net::{self, Capacity, Config, Event, Guest, Key, MIN_DATAGRAM, Room, Status};
use rubblestep::{Error, Random};

use self::tally::Tally;

use crate::observe::reason;
use crate::place::{apart, with_items};
use crate::probe::{Outcome, Probe, Stage, ensure};

const PEERS: usize = 3;
const TICK_RATE: u16 = 25;
const FRAME: Micros = Micros(Micros::SECOND.0 / TICK_RATE as u64);
const FRAMES_A_STEP: u32 = 10;
/// How long the room is played between two changes of its membership.
const STEPS_OF_PLAY: u32 = 4;
/// How long such a change may take.
const MOST_STEPS: u32 = 60;

/// Datagrams on their way to each peer.
const SLOTS: usize = 16;

type TallyRoom<'a> = Room<'a, Tally, Node>;

struct Peer<'p, 'a> {
    room: &'p mut TallyRoom<'a>,
    actions: Actions,
}

/// What a peer knows of its own actions.
#[derive(Default)]
struct Actions {
    sent: u32,
    settled: u32,
    /// The sum of those that it was told are committed.
    paid: u32,
}

impl Actions {
    /// What the action with this number pays.
    fn amount(number: u64) -> u8 {
        1 + (number % 200) as u8
    }

    fn hear(&mut self, event: &Event<'_, u8>) {
        if let Event::Settled(id, outcome) = *event {
            self.settled += 1;
            if outcome == net::Outcome::Committed {
                self.paid += u32::from(Self::amount(id.0));
            }
        }
    }
}

struct Party<'p, 'a> {
    network: Network<'p, PEERS, MIN_DATAGRAM>,
    peers: [Option<Peer<'p, 'a>>; PEERS],
    random: Random,
    /// Whether the players press buttons and act.
    playing: bool,
}

pub(super) fn run(
    Stage {
        mut random, memory, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    with_items(
        memory,
        SLOTS * PEERS,
        || Slot::EMPTY,
        |slots, memory| {
            with_items(
                memory,
                PEERS * PEERS,
                || None,
                |guests, memory| {
                    with_items(
                        memory,
                        PEERS,
                        || Err(Error::BufferTooSmall),
                        |rooms, memory| {
                            make_rooms(rooms, guests, memory, &mut random);
                            Party::new(rooms, slots, random)?.perform(probe)
                        },
                    )
                },
            )
        },
    )
}

fn network(slots: &mut [Slot<MIN_DATAGRAM>], seed: u64) -> Network<'_, PEERS, MIN_DATAGRAM> {
    let mut network = Network::new(seed, slots);
    let faults = &mut network.faults;
    (faults.delay, faults.jitter) = (Micros::from_millis(30), Micros::from_millis(40));
    (faults.loss, faults.duplication) = (Chance::percent(8), Chance::percent(5));
    (faults.reordering, faults.corruption) = (Chance::percent(5), Chance::percent(3));
    network
}

/// A room is moved as little as can be, since each move leaves a copy on the stack.
#[inline(never)]
fn make_rooms<'a>(
    rooms: &mut [Result<TallyRoom<'a>, Error>],
    guests: &'a mut [Option<Guest<Node>>],
    mut memory: &'a mut [u8],
    random: &mut Random,
) {
    for (room, guests) in rooms.iter_mut().zip(guests.chunks_mut(PEERS)) {
        let mut config = Config::new(Key::from_text("conformance"), random.next_u64());
        (config.capacity, config.snapshot_bytes) = (Capacity::new(PEERS as u8, 16), 256);
        (config.tick_rate, config.input_delay, config.window) = (TICK_RATE, 1, 8);
        config.hash_interval = 5;
        let buffer = memory.split_off_mut(..config.bytes()).unwrap_or_default();
        *room = Room::new(Tally::default(), &config, buffer, guests);
    }
}

impl<'p, 'a> Party<'p, 'a> {
    fn new(
        rooms: &'p mut [Result<TallyRoom<'a>, Error>],
        slots: &'p mut [Slot<MIN_DATAGRAM>],
        mut random: Random,
    ) -> Result<Self, &'static str> {
        let mut peers = [const { None }; PEERS];
        for (peer, room) in peers.iter_mut().zip(rooms) {
            let room = room.as_mut().map_err(|error| reason(*error))?;
            *peer = Some(Peer {
                room,
                actions: Actions::default(),
            });
        }
        Ok(Self {
            network: network(slots, random.next_u64()),
            peers,
            random,
            playing: true,
        })
    }

    fn perform(&mut self, probe: &mut Probe<'_>) -> Outcome {
        self.room(0).host().map_err(|_| "it cannot host")?;
        // The late one calls on a member, who passes it on to the owner.
        for (joiner, called) in [(1, 0), (2, 1)] {
            self.room(joiner).join(Node(called));
            self.until(probe, "a peer did not get in", |party| {
                party.room(joiner).status() == Status::Following
            })?;
            self.play(probe);
        }
        self.peers[0] = None;
        self.until(probe, "nobody took over", |party| {
            party.room(1).status() == Status::Owning && party.room(2).owner() == party.room(1).me()
        })?;
        self.play(probe);

        self.playing = false;
        let last = self.room(1).tick() + u64::from(TICK_RATE);
        self.room(1).pause_at(last);
        self.room(2).pause_at(last);
        self.until(probe, "the room did not come to rest", |party| {
            party.peers.iter().flatten().all(|Peer { room, actions }| {
                room.is_confirmed() && room.tick() == last && actions.settled == actions.sent
            })
        })?;
        self.check_agreement()
    }

    fn check_agreement(&self) -> Outcome {
        let [_, Some(heir), Some(late)] = &self.peers else {
            return Err("a peer is missing");
        };
        let tally = heir.room.state();
        ensure(tally == late.room.state(), "the peers differ")?;
        ensure(
            tally.paid > 0 && tally.paid == heir.actions.paid + late.actions.paid,
            "an action was lost or doubled",
        )?;
        ensure(late.room.stats().rollbacks > 0, "no guess was wrong")
    }

    fn room(&mut self, node: usize) -> &mut TallyRoom<'a> {
        self.peers[node].as_mut().expect("it has not vanished").room
    }

    fn play(&mut self, probe: &mut Probe<'_>) {
        (0..STEPS_OF_PLAY).for_each(|_| self.step(probe));
    }

    fn until(
        &mut self,
        probe: &mut Probe<'_>,
        otherwise: &'static str,
        done: impl Fn(&mut Self) -> bool,
    ) -> Outcome {
        let mut steps = 0..MOST_STEPS;
        while !done(self) {
            steps.next().ok_or(otherwise)?;
            self.step(probe);
        }
        Ok(())
    }

    #[inline(never)]
    fn step(&mut self, probe: &mut Probe<'_>) {
        for _ in 0..FRAMES_A_STEP {
            self.network.advance(FRAME);
            for (node, peer) in (0..).map(Node).zip(&mut self.peers) {
                let Some(peer) = peer else { continue };
                if self.playing {
                    // Nobody would learn how the first owner's last actions ended.
                    peer.press(&mut self.random, node != Node(0));
                }
                peer.update(self.network.now(), &mut self.network.link(node), probe);
            }
        }
        probe.step();
    }
}

impl Peer<'_, '_> {
    /// A peer that is not connected just then is refused, and lets it be.
    fn press(&mut self, random: &mut Random, may_act: bool) {
        if random.below(4) == 0 {
            self.room.input(0, &(random.next_u32() as u8)).ok();
        }
        if may_act && random.below(4) == 0 {
            let sent = self.room.act(&Actions::amount(self.actions.sent.into()));
            self.actions.sent += u32::from(sent.is_ok());
        }
    }

    fn update(&mut self, now: Micros, link: &mut impl Link<Address = Node>, probe: &mut Probe<'_>) {
        let (Self { room, actions }, buffer) = (self, &mut [0; MIN_DATAGRAM]);
        let mut events = 0u32;
        let on = &mut |event: Event<'_, u8>| {
            actions.hear(&event);
            events += 1;
        };
        while let Ok(Some((from, len))) = link.receive(buffer) {
            probe.timed(|| apart(|| room.receive(now, from, &buffer[..len], &mut *on)));
        }
        probe.timed(|| apart(|| room.advance(now, on)));
        while let Some((to, len)) = probe.timed(|| apart(|| room.transmit(buffer))) {
            probe.encoded(&buffer[..len]);
            link.send(to, &buffer[..len]).ok();
        }
        probe.number(events);
        probe.number(room.tick());
        probe.number(room.state().digest);
    }
}
