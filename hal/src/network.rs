//! A network in memory, whose faults repeat exactly from a seed.

use core::convert::Infallible;

use crate::faults::Dice;
use crate::link::deliver;
use crate::{Faults, Link, LinkError, Micros, Received};

/// The longest wait behind a rate limit.
const LONGEST_QUEUE: Micros = Micros::SECOND;
/// How late a held datagram is if nothing comes to overtake it.
const LONGEST_HOLD: Micros = Micros::from_millis(100);

/// An address in a [`Network`], counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Node(pub u8);

impl Node {
    fn index(self) -> usize {
        self.0.into()
    }
}

/// Room for one datagram of up to `MTU` bytes while it is on its way.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Slot<const MTU: usize> {
    arrival: Micros,
    /// Orders the datagrams that arrive at the same moment.
    serial: u64,
    from: Node,
    held: bool,
    length: usize,
    bytes: [u8; MTU],
}

impl<const MTU: usize> Slot<MTU> {
    /// A slot with nothing in it.
    pub const EMPTY: Self = Self {
        arrival: Micros::ZERO,
        serial: 0,
        from: Node(0),
        held: false,
        length: 0,
        bytes: [0; MTU],
    };
}

/// What became of the datagrams in a [`Network`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct NetworkStats {
    /// Handed to the network.
    pub sent: u64,
    /// The total length of those.
    pub sent_bytes: u64,
    /// Handed to a receiver, copies included.
    pub delivered: u64,
    /// Dropped by chance.
    pub lost: u64,
    /// Dropped at a partition, or addressed to no node.
    pub unreachable: u64,
    /// Dropped by the rate limit.
    pub throttled: u64,
    /// Dropped for want of a slot, or of room in the receiver's buffer.
    pub overflowed: u64,
}

/// `NODES` nodes that exchange datagrams of up to `MTU` bytes, under a clock that the caller moves.
///
/// ```
/// use rubblestep_hal::{Link, Micros, Network, Node, Slot};
///
/// let mut slots = [Slot::EMPTY; 16];
/// let mut network = Network::<2, 64>::new(7, &mut slots);
/// network.faults.delay = Micros::from_millis(50);
/// network.link(Node(0)).send(Node(1), b"boom").unwrap();
///
/// let mut buffer = [0; 64];
/// assert_eq!(network.link(Node(1)).receive(&mut buffer), Ok(None));
/// network.advance(Micros::from_millis(50));
/// assert_eq!(network.link(Node(1)).receive(&mut buffer), Ok(Some((Node(0), 4))));
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Network<'a, const NODES: usize, const MTU: usize> {
    /// The faults that datagrams sent from now on will meet.
    pub faults: Faults,
    dice: Dice,
    now: Micros,
    serial: u64,
    /// An equal share for each receiver, with its first `waiting` slots in use.
    slots: &'a mut [Slot<MTU>],
    waiting: [usize; NODES],
    busy_until: [Micros; NODES],
    /// Indexed by sender, then receiver.
    blocked: [[bool; NODES]; NODES],
    stats: NetworkStats,
}

impl<'a, const NODES: usize, const MTU: usize> Network<'a, NODES, MTU> {
    /// A faultless network at time zero. Each node gets an equal share of `slots` for its inbox.
    pub fn new(seed: u64, slots: &'a mut [Slot<MTU>]) -> Self {
        const { assert!(NODES >= 1 && NODES <= 256, "a network has 1 to 256 nodes") };
        Self {
            faults: Faults::default(),
            dice: Dice::new(seed),
            now: Micros::ZERO,
            serial: 0,
            slots,
            waiting: [0; NODES],
            busy_until: [Micros::ZERO; NODES],
            blocked: [[false; NODES]; NODES],
            stats: NetworkStats::default(),
        }
    }

    /// The network as `node` sees it. A node beyond the last gets [`LinkError::Closed`].
    pub fn link(&mut self, node: Node) -> Endpoint<'_, 'a, NODES, MTU> {
        Endpoint {
            network: self,
            node,
        }
    }

    /// The network's time.
    pub fn now(&self) -> Micros {
        self.now
    }

    /// Moves time on.
    pub fn advance(&mut self, by: Micros) {
        self.now = self.now + by;
    }

    /// The counts so far.
    pub fn stats(&self) -> NetworkStats {
        self.stats
    }

    /// Drops what `from` sends to `to` from now on. The other way stays as it is.
    pub fn block(&mut self, from: Node, to: Node) {
        if from.index() < NODES && to.index() < NODES {
            self.blocked[from.index()][to.index()] = true;
        }
    }

    /// Parts the nodes of `side` from all others, both ways.
    pub fn partition(&mut self, side: &[Node]) {
        let nodes = (0..=u8::MAX).take(NODES).map(Node);
        for outside in nodes.filter(|node| !side.contains(node)) {
            for &inside in side {
                self.block(inside, outside);
                self.block(outside, inside);
            }
        }
    }

    /// Ends every partition and block.
    pub fn heal(&mut self) {
        self.blocked = [[false; NODES]; NODES];
    }

    fn transmit(&mut self, from: Node, to: Node, datagram: &[u8]) {
        self.stats.sent += 1;
        self.stats.sent_bytes += datagram.len() as u64;
        let Some(departure) = self.queue(from, datagram.len() as u64) else {
            self.stats.throttled += 1;
            return;
        };
        if self.blocked[from.index()].get(to.index()) != Some(&false) {
            self.stats.unreachable += 1;
        } else if self.dice.hits(self.faults.loss) {
            self.stats.lost += 1;
        } else {
            for _ in 0..=u8::from(self.dice.hits(self.faults.duplication)) {
                let slot = self.travel(from, departure, datagram);
                self.post(to, &slot);
            }
        }
    }

    /// When the last byte leaves the sender, unless its queue is too long.
    fn queue(&mut self, from: Node, bytes: u64) -> Option<Micros> {
        let Some(rate) = self.faults.rate_limit else {
            return Some(self.now);
        };
        let start = self.busy_until[from.index()].max(self.now);
        if start - self.now > LONGEST_QUEUE {
            return None;
        }
        let end = start + Micros((bytes * Micros::SECOND.0).div_ceil(rate.get().into()));
        self.busy_until[from.index()] = end;
        Some(end)
    }

    fn travel(&mut self, from: Node, departure: Micros, datagram: &[u8]) -> Slot<MTU> {
        let jitter = Micros(self.dice.below(self.faults.jitter.0.saturating_add(1)));
        let held = self.dice.hits(self.faults.reordering);
        let hold = if held { LONGEST_HOLD } else { Micros::ZERO };
        self.serial += 1;
        let mut slot = Slot {
            arrival: departure + self.faults.delay + jitter + hold,
            serial: self.serial,
            from,
            held,
            length: datagram.len(),
            bytes: [0; MTU],
        };
        slot.bytes[..datagram.len()].copy_from_slice(datagram);
        if self.dice.hits(self.faults.corruption) && !datagram.is_empty() {
            let bit = self.dice.below(8 * datagram.len() as u64);
            slot.bytes[(bit / 8) as usize] ^= 1 << (bit % 8);
        }
        slot
    }

    fn post(&mut self, to: Node, slot: &Slot<MTU>) {
        if !slot.held {
            self.release_behind(to, slot);
        }
        let waiting = self.waiting[to.index()];
        if let Some(free) = self.inbox(to).get_mut(waiting) {
            *free = *slot;
            self.waiting[to.index()] += 1;
        } else {
            self.stats.overflowed += 1;
        }
    }

    /// Lets the held datagrams of the same sender follow `leader`, but none sooner than it could.
    fn release_behind(&mut self, to: Node, leader: &Slot<MTU>) {
        let (waiting, now) = (self.waiting[to.index()], self.now);
        let mut serial = self.serial;
        for slot in &mut self.inbox(to)[..waiting] {
            if slot.held && slot.from == leader.from && slot.arrival > now {
                serial += 1;
                slot.arrival = leader.arrival.max(slot.arrival - LONGEST_HOLD);
                (slot.serial, slot.held) = (serial, false);
            }
        }
        self.serial = serial;
    }

    fn inbox(&mut self, node: Node) -> &mut [Slot<MTU>] {
        let share = self.slots.len() / NODES;
        &mut self.slots[node.index() * share..][..share]
    }

    /// Takes the earliest datagram that has arrived at `node` out of its inbox.
    fn take_arrival(&mut self, node: Node) -> Option<&Slot<MTU>> {
        let (waiting, now) = (self.waiting[node.index()], self.now);
        let inbox = &mut self.inbox(node)[..waiting];
        let first = (0..waiting)
            .filter(|&index| inbox[index].arrival <= now)
            .min_by_key(|&index| (inbox[index].arrival, inbox[index].serial))?;
        inbox.swap(first, waiting - 1);
        self.waiting[node.index()] -= 1;
        self.inbox(node).get(waiting - 1)
    }
}

/// One node's [`Link`] to a [`Network`].
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Endpoint<'n, 'a, const NODES: usize, const MTU: usize> {
    network: &'n mut Network<'a, NODES, MTU>,
    node: Node,
}

impl<const NODES: usize, const MTU: usize> Endpoint<'_, '_, NODES, MTU> {
    fn own_node(&self) -> Result<Node, LinkError<Infallible>> {
        (self.node.index() < NODES)
            .then_some(self.node)
            .ok_or(LinkError::Closed)
    }
}

impl<const NODES: usize, const MTU: usize> Link for Endpoint<'_, '_, NODES, MTU> {
    type Address = Node;
    type Error = Infallible;

    fn max_datagram(&self) -> usize {
        MTU
    }

    fn send(&mut self, to: Node, datagram: &[u8]) -> Result<(), LinkError<Infallible>> {
        if datagram.len() > MTU {
            return Err(LinkError::TooLong);
        }
        self.network.transmit(self.own_node()?, to, datagram);
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<Node, Infallible> {
        let node = self.own_node()?;
        while let Some(slot) = self.network.take_arrival(node) {
            let from = slot.from;
            if let Some(length) = deliver(&slot.bytes[..slot.length], buffer) {
                self.network.stats.delivered += 1;
                return Ok(Some((from, length)));
            }
            self.network.stats.overflowed += 1;
        }
        Ok(None)
    }
}
