//! Rooms on a faulty network, in virtual time.

use alloc::boxed::Box;
use alloc::vec::Vec;

use rubblestep_hal::{Micros, Network, Node, Slot};

use super::{Event, MAX_DATAGRAM, MAX_PEERS, Replica, Room};

/// The datagrams that a [`Simulator`] has on their way.
#[derive(Debug)]
pub struct Wires(Vec<Slot<MAX_DATAGRAM>>);

impl Wires {
    /// With room for that many on the way to each node. More are lost.
    pub fn new(datagrams: usize) -> Self {
        Self(alloc::vec![Slot::EMPTY; datagrams * MAX_PEERS])
    }
}

/// Up to [`MAX_PEERS`] peers of any game on one [`Network`]. The same seed and calls give the same
/// run on every CPU.
pub struct Simulator<'a, R: Replica> {
    /// Set its faults and partitions at any time.
    pub network: Network<'a, MAX_PEERS, MAX_DATAGRAM>,
    peers: [Option<Box<Room<'a, R, Node>>>; MAX_PEERS],
}

impl<'a, R: Replica> Simulator<'a, R> {
    /// A network with no faults and no peers.
    pub fn new(seed: u64, wires: &'a mut Wires) -> Self {
        Self {
            network: Network::new(seed, &mut wires.0),
            peers: [const { None }; MAX_PEERS],
        }
    }

    /// Puts `room` at `node`, in place of any that is there.
    ///
    /// # Panics
    ///
    /// If `node` is not below [`MAX_PEERS`].
    pub fn insert(&mut self, node: Node, room: Room<'a, R, Node>) -> &mut Room<'a, R, Node> {
        self.peers[usize::from(node.0)].insert(Box::new(room))
    }

    /// Takes a peer away without a word, as a crash would.
    pub fn remove(&mut self, node: Node) -> Option<Box<Room<'a, R, Node>>> {
        self.peers.get_mut(usize::from(node.0))?.take()
    }

    /// The peer at `node`.
    pub fn peer(&mut self, node: Node) -> Option<&mut Room<'a, R, Node>> {
        self.peers.get_mut(usize::from(node.0))?.as_deref_mut()
    }

    /// Every peer.
    pub fn peers(&mut self) -> impl Iterator<Item = (Node, &mut Room<'a, R, Node>)> {
        (0..)
            .zip(&mut self.peers)
            .filter_map(|(node, room)| Some((Node(node), room.as_deref_mut()?)))
    }

    /// Lets `time` pass, and then updates each peer once.
    pub fn step(&mut self, time: Micros, mut on: impl FnMut(Node, Event<'_, R::Event>)) {
        self.network.advance(time);
        for node in (0..MAX_PEERS as u8).map(Node) {
            self.update(node, |event| on(node, event));
        }
    }

    /// Updates the peer at `node` alone, if there is one. No time passes.
    pub fn update(&mut self, node: Node, on: impl FnMut(Event<'_, R::Event>)) {
        if let Some(Some(room)) = self.peers.get_mut(usize::from(node.0)) {
            let outcome = room.update(self.network.now(), &mut self.network.link(node), on);
            debug_assert!(
                outcome.is_ok(),
                "this link carries every datagram, and never fails"
            );
        }
    }
}
