//! Simulated peers with a mod, in either mode.

use std::collections::BTreeMap;

use rubblestep::hal::{Micros, Node};
use rubblestep::net::*;
use rubblestep::{World, game, hybrid};
use rubblestep_mods::{Courier, Draw, Mod, Module, Notice, limits};

use crate::{empty_world, level};

pub type Rollback = game::Play<'static, Mod>;
pub type Hybrid = hybrid::Play<'static, Mod>;
pub type Peer<'a, S> = Room<'a, S, Node>;

pub trait Mode: Replica<Input = [u8; 16]> + Sized + 'static {
    fn seat(game: Mod, world: World<'static>) -> Self;
    fn own(&self) -> &Mod;
    fn world(&mut self) -> &mut World<'static>;
    fn hear(event: &Event<'_, Self::Event>, courier: &mut Courier) -> Option<Notice>;
    fn serve(_: &mut Peer<'_, Self>, _: &mut Courier) -> Vec<Notice> {
        Vec::new()
    }
    fn screen(&self, courier: &Courier, number: usize) -> Vec<Draw>;
}

impl Mode for Rollback {
    fn seat(game: Mod, world: World<'static>) -> Self {
        Self::owned(game, world, 16).unwrap()
    }

    fn own(&self) -> &Mod {
        self.game()
    }

    fn world(&mut self) -> &mut World<'static> {
        self.world_mut()
    }

    fn hear(event: &Event<'_, Self::Event>, _: &mut Courier) -> Option<Notice> {
        match event {
            Event::Game(rubblestep_mods::Event::Mod(notice), Certainty::Confirmed { .. }) => {
                Some(notice.clone())
            }
            _ => None,
        }
    }

    fn screen(&self, _: &Courier, number: usize) -> Vec<Draw> {
        self.game().screen(number).into()
    }
}

impl Mode for Hybrid {
    fn seat(game: Mod, world: World<'static>) -> Self {
        Self::owned(game, world, &limits::for_hybrid(hybrid::Options::new())).unwrap()
    }

    fn own(&self) -> &Mod {
        self.game()
    }

    fn world(&mut self) -> &mut World<'static> {
        self.world_mut()
    }

    fn hear(event: &Event<'_, ()>, courier: &mut Courier) -> Option<Notice> {
        courier.receive(event);
        None
    }

    fn serve(room: &mut Peer<'_, Self>, courier: &mut Courier) -> Vec<Notice> {
        courier.send(room);
        room.state_mut().game_mut().take_notices().collect()
    }

    fn screen(&self, courier: &Courier, number: usize) -> Vec<Draw> {
        courier.screen(number)
    }
}

pub struct Party<'a, S: Mode> {
    pub simulator: Simulator<'a, S>,
    couriers: BTreeMap<u8, Courier>,
    /// The confirmed ones.
    pub notices: BTreeMap<u8, Vec<Notice>>,
}

impl<'a, S: Mode> Party<'a, S> {
    /// Only node 0, which hosts, has the mod.
    pub fn new(seed: u64, wires: &'a mut Wires, module: Module, peers: u8) -> Self {
        let (couriers, notices) = Default::default();
        let mut party = Self {
            simulator: Simulator::new(seed, wires),
            couriers,
            notices,
        };
        party.simulator.network.faults.delay = Micros::from_millis(20);
        party
            .add(S::seat(Mod::default().with(module), level()))
            .host()
            .unwrap();
        (1..peers).for_each(|_| party.join(0));
        party
    }

    fn add(&mut self, state: S) -> &mut Peer<'a, S> {
        let node = self.couriers.len() as u8;
        let mut config = Config::new(Key::new([7; 16]), node.into());
        (config.capacity.peers, config.hash_interval) = (6, 5);
        self.couriers.insert(node, Courier::new(6).unwrap());
        self.notices.insert(node, Vec::new());
        self.simulator.insert(
            Node(node),
            Room::owned(state, &limits::for_room(config)).unwrap(),
        )
    }

    pub fn join(&mut self, through: u8) {
        self.add(S::seat(Mod::default(), empty_world()))
            .join(Node(through));
    }

    pub fn peer(&mut self, node: u8) -> &mut Peer<'a, S> {
        self.simulator.peer(Node(node)).unwrap()
    }

    pub fn screen(&mut self, node: u8, number: usize) -> Vec<Draw> {
        let state = self.simulator.peer(Node(node)).unwrap().state();
        state.screen(&self.couriers[&node], number)
    }

    pub fn run(&mut self, time: Micros) {
        const STEP: Micros = Micros::from_millis(20);
        for _ in 0..time.0 / STEP.0 {
            self.simulator.step(STEP, |node, event| {
                let heard = S::hear(&event, self.couriers.get_mut(&node.0).unwrap());
                self.notices.get_mut(&node.0).unwrap().extend(heard);
            });
            for (node, room) in self.simulator.peers() {
                let heard = S::serve(room, self.couriers.get_mut(&node.0).unwrap());
                self.notices.get_mut(&node.0).unwrap().extend(heard);
            }
        }
    }

    /// Pauses the room, and checks that every peer is in it with the same state.
    pub fn agree(&mut self) {
        self.simulator
            .peers()
            .for_each(|(_, room)| room.pause_at(0));
        self.run(Micros::from_millis(3000));
        let end = |(_, room): (_, &mut Peer<'a, S>)| {
            assert!(
                matches!(room.status(), Status::Owning | Status::Following) && room.is_confirmed(),
                "{room:?}"
            );
            (room.tick(), room.state_mut().hash_of(|_| true))
        };
        let ends: Vec<_> = self.simulator.peers().map(end).collect();
        assert_eq!(ends, vec![ends[0]; ends.len()]);
    }
}
