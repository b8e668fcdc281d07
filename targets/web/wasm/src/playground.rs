//! The peers on their network, and the page's orders to them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::{Address, Event, MAX_PEERS, Simulator, Status, Wires};
use rubblestep::{Fx, Random, Vec3, World};
use rubblestep_mods::Module;
use serde_json::{Value, json};

use crate::game::State;
use crate::history::History;
use crate::mod_history::ModHistory;
use crate::peer::{Peer, Room, SAMPLES_A_SECOND};
use crate::protocol::{Aim, Blob, Drawing, Frame, News, Order, PeerFacts, Ray};
use crate::shot::Shot;
use crate::stage::Stage;
use crate::view::View;

const RAY_RANGE: Fx = Fx::from_int(32_000);

/// Where a ray meets a voxel.
pub fn cast(world: &World<'_>, ray: Ray) -> Option<Vec3> {
    let (from, toward) = (Vec3::from_f32(ray.from), Vec3::from_f32(ray.toward));
    Some(world.cast_ray(from, toward, RAY_RANGE)?.point)
}

/// Sends `text` to the room's mod.
pub fn act<S: State, A: Address>(room: &mut Room<S, A>, text: &str) -> Result<()> {
    let sent = room.act_bytes(&rubblestep_mods::action(text.as_bytes()));
    sent.map(drop).context("This peer cannot act just now")
}

/// A playground of either mode, or a peer of a real room.
pub trait Serve {
    fn serve(&mut self, order: Order, blob: &mut Blob) -> Result<Value>;

    fn load_mod(&mut self, _module: &Module) -> Result<()> {
        bail!("this game takes no mods")
    }
}

pub struct Playground<S: State> {
    stage: &'static Stage,
    simulator: Simulator<'static, S>,
    peers: BTreeMap<Node, Peer>,
    peers_made: u32,
    owner: Option<Node>,
    panes: [View; 2],
    history: History,
    /// It takes the other's place once a mod has been loaded.
    mod_history: Option<ModHistory>,
    news: Vec<News>,
    dice: Random,
}

fn peer_at(peers: &mut BTreeMap<Node, Peer>, node: Node) -> &mut Peer {
    peers
        .get_mut(&node)
        .expect("a room and its peer come and go together")
}

impl<S: State> Serve for Playground<S> {
    fn serve(&mut self, order: Order, blob: &mut Blob) -> Result<Value> {
        match order {
            Order::Step { micros } => self.step(Micros(micros))?,
            Order::Draw { eye, aim } => return Ok(json!(self.draw(eye, aim, blob)?)),
            Order::Blast { aim, radius } => self.blast(aim, Fx::from_f32(radius))?,
            Order::Act { pane, text } => {
                let node = self.panes.get(pane).and_then(View::node);
                act(
                    self.room(node.context("That view has no peer just now.")?)?,
                    &text,
                )?;
            }
            Order::SetLink {
                round_trip_ms,
                loss_percent,
            } => {
                let faults = &mut self.simulator.network.faults;
                faults.delay = Micros(u64::from(round_trip_ms) * 500);
                faults.loss = Chance::percent(loss_percent);
            }
            Order::Watch { pane, peer } => self.watch(pane, peer)?,
            Order::Exchange { .. } | Order::Show | Order::Control { .. } => {
                bail!("That needs a real room.")
            }
            Order::AddPlayer => self.add_player()?,
            Order::DropOwner => self.drop_owner()?,
            Order::Corrupt => self.corrupt()?,
            Order::Record => {
                let (file, ticks) = match &self.mod_history {
                    None => (self.history.record(self.stage)?, self.history.ticks()),
                    Some(_) if S::IS_HYBRID => {
                        bail!("A room with a mod can be recorded only in rollback mode.")
                    }
                    Some(history) => history.record(self.stage)?,
                };
                return Ok(
                    json!({ "file": blob.put(&file), "from": ticks.start, "to": ticks.end }),
                );
            }
        }
        Ok(Value::Null)
    }

    fn load_mod(&mut self, module: &Module) -> Result<()> {
        let owner = self.owner.and_then(|it| self.simulator.peer(it));
        let room = owner.context("the room has no owner just now")?;
        if self.mod_history.is_none() {
            self.mod_history = Some(ModHistory::starting_at(room.state_mut())?);
        }
        room.act_bytes(&rubblestep_mods::replacement(Some(module)))?;
        Ok(())
    }
}

impl<S: State> Playground<S> {
    /// One peer hosts. A second joins as soon as it can, to fill the other pane.
    pub fn new(stage: &'static Stage) -> Result<Self> {
        let mut playground = Self {
            stage,
            simulator: Simulator::new(1, Box::leak(Box::new(Wires::new(512)))),
            peers: BTreeMap::new(),
            peers_made: 0,
            owner: None,
            panes: [View::new(&stage.limits)?, View::new(&stage.limits)?],
            history: History::default(),
            mod_history: None,
            news: Vec::new(),
            dice: Random::new(1),
        };
        playground.insert(stage.load(&stage.level)?)?.host()?;
        Ok(playground)
    }

    fn insert(&mut self, world: World<'static>) -> Result<&mut Room<S>> {
        let mut config = self.stage.config;
        config.entropy = self.dice.next_u64();
        let mut room = Room::owned(S::seat(world, &config)?, &config)?;
        room.set_level(&self.stage.level)?;
        // Addresses take turns, so that a newcomer is not sent what was meant for a dropped peer.
        let node = (self.peers_made as usize..)
            .map(|count| Node((count % MAX_PEERS) as u8))
            .find(|node| !self.peers.contains_key(node))
            .context("no address is free")?;
        self.peers_made += 1;
        self.peers
            .insert(node, Peer::new(self.peers_made, &config)?);
        Ok(self.simulator.insert(node, room))
    }

    fn room(&mut self, node: Node) -> Result<&mut Room<S>> {
        self.simulator.peer(node).context("that peer has gone")
    }

    fn samples_due(&self) -> u64 {
        self.simulator.network.now().0 * SAMPLES_A_SECOND / Micros::SECOND.0
    }

    fn step(&mut self, time: Micros) -> Result<()> {
        let before = self.samples_due();
        let mut desyncs = Vec::new();
        self.simulator.step(time, |node, event| match event {
            Event::Desync { peer, tick } => desyncs.push((node, peer, tick)),
            event => {
                if let (Some(history), Event::Confirmed(step)) = (&mut self.mod_history, &event)
                    && self.owner == Some(node)
                    && !S::IS_HYBRID
                {
                    history.follow(step);
                }
                peer_at(&mut self.peers, node).see::<S>(event);
            }
        });
        let is_sampled = self.samples_due() > before;
        for (node, room) in self.simulator.peers() {
            let peer = peer_at(&mut self.peers, node);
            let own = |&&(at, who, _): &&_| (at, Some(who)) == (node, room.me());
            let desync = desyncs.iter().find(own);
            self.news.extend(desync.map(|it| peer.see_desync(it.2)));
            self.news.extend(peer.review(room));
            if is_sampled {
                peer.sample(room.stats());
            }
        }
        self.follow_owner()?;
        self.fill_panes()
    }

    /// Keeps the history, and brings back any peer that is out of the owner's room.
    fn follow_owner(&mut self) -> Result<()> {
        let owners = self.simulator.peers();
        let owner = owners
            .filter(|(_, room)| room.status() == Status::Owning)
            .max_by_key(|(node, room)| (room.peers().count(), Some(*node) == self.owner));
        let Some((owner, room)) = owner else {
            self.owner = None;
            return Ok(());
        };
        if self.owner.replace(owner) == Some(owner) {
            if self.mod_history.is_none() {
                let script = room.state().game().game.played.clone();
                self.history.follow(room.state_mut().world_mut(), &script)?;
            }
        } else {
            if let Some(history) = &mut self.mod_history {
                *history = ModHistory::starting_at(room.state_mut())?;
            }
            self.history.hand_over(room.state_mut().world_mut())?;
            let (peer, tick) = (self.peers[&owner].number, room.tick());
            self.news
                .extend((tick > 0).then_some(News::TookOver { peer, tick }));
        }
        for (node, room) in self.simulator.peers() {
            if node != owner && matches!(room.status(), Status::Ended(_) | Status::Owning) {
                room.join(owner);
            }
        }
        Ok(())
    }

    /// An empty pane takes a peer that is not shown, or else a new one.
    fn fill_panes(&mut self) -> Result<()> {
        let Some(empty) = self.panes.iter().position(|view| view.node().is_none()) else {
            return Ok(());
        };
        let is_shown = |node| self.panes.iter().any(|view| view.node() == Some(node));
        match self.peers.keys().find(|&&node| !is_shown(node)) {
            Some(&node) => self.panes[empty].watch(Some(node)),
            None if self.owner.is_some() => self.add_player()?,
            None => {}
        }
        Ok(())
    }

    fn watch(&mut self, pane: usize, number: u32) -> Result<()> {
        let mut peers = self.peers.iter();
        let (&node, _) =
            (peers.find(|(_, it)| it.number == number)).context("that peer has gone")?;
        let former = self.panes.get(pane).context("no such pane")?.node();
        // A world's events can be polled only once, so two panes swap rather than share a peer.
        if let Some(other) = self.panes.iter_mut().find(|it| it.node() == Some(node)) {
            other.watch(former);
        }
        self.panes[pane].watch(Some(node));
        Ok(())
    }

    fn add_player(&mut self) -> Result<()> {
        let (owner, most) = (self.owner, self.stage.config.capacity.peers);
        let owner = owner.context("Wait for the room to have an owner.")?;
        ensure!(
            self.peers.len() < usize::from(most),
            "This room is full at {most} peers."
        );
        self.insert(World::owned(&self.stage.limits)?)?.join(owner);
        Ok(())
    }

    /// The peers that follow the owner, those that are shown first.
    fn followers(&mut self) -> Vec<Node> {
        let peers = self.simulator.peers();
        let following = peers.filter(|(_, room)| room.status() == Status::Following);
        let mut nodes: Vec<Node> = following.map(|(node, _)| node).collect();
        nodes.sort_by_key(|&node| self.panes.iter().all(|view| view.node() != Some(node)));
        nodes
    }

    fn drop_owner(&mut self) -> Result<()> {
        let owner = self.owner.context("The room has no owner just now.")?;
        ensure!(
            !self.followers().is_empty(),
            "Wait for another peer to be following, or the room would go with its owner."
        );
        self.simulator.remove(owner);
        let dropped = self.peers.remove(&owner);
        self.news
            .extend(dropped.map(|it| News::Dropped { peer: it.number }));
        self.owner = None;
        for view in self.panes.iter_mut().filter(|it| it.node() == Some(owner)) {
            view.watch(None);
        }
        Ok(())
    }

    fn corrupt(&mut self) -> Result<()> {
        let victim = self.followers().first().copied();
        let victim = victim.context("Wait for a peer to be following the owner.")?;
        let mut dice = Random::new(self.dice.next_u64());
        let world = self.room(victim)?.confirmed_state().world_mut();
        let at = rubblestep_desktop::corrupt(world, &mut dice)?
            .context("No voxel was found that could go by itself.")?
            .to_f32();
        let peer = self.peers[&victim].number;
        self.news.push(News::Corrupted { peer, at });
        Ok(())
    }

    fn target(&mut self, Aim { pane, ray }: Aim) -> Option<(Node, Vec3)> {
        let node = self.panes.get(pane)?.node()?;
        let world = self.simulator.peer(node)?.state().world();
        Some((node, cast(world, ray)?))
    }

    fn blast(&mut self, aim: Aim, radius: Fx) -> Result<()> {
        let Some((node, centre)) = self.target(aim) else {
            let is_shown = self.panes.get(aim.pane).and_then(View::node).is_some();
            ensure!(is_shown, "That view has no peer just now.");
            return Ok(());
        };

        let room = self.simulator.peer(node).context("that peer has gone")?;
        let sent = peer_at(&mut self.peers, node).shoot(room, Shot { centre, radius });
        sent.context("This peer cannot act just now")
    }

    fn draw(&mut self, eye: Ray, aim: Option<Aim>, blob: &mut Blob) -> Result<Frame> {
        let (from, toward) = (Vec3::from_f32(eye.from), Vec3::from_f32(eye.toward));
        let mut panes = Vec::new();
        for view in &mut self.panes {
            let seen = view
                .node()
                .and_then(|node| Some((self.peers.get(&node)?, self.simulator.peer(node)?)));
            panes.push(seen.map_or(Ok(Drawing::default()), |(peer, room)| {
                room.state_mut().look(from, toward);
                peer.draw(room, view, blob)
            })?);
        }
        for (&node, peer) in &mut self.peers {
            let news = peer.end_frame();
            self.news
                .extend(news.into_iter().filter(|_| self.owner == Some(node)));
        }
        Ok(Frame {
            seconds: self.simulator.network.now().0 as f64 / 1e6,
            panes,
            peers: self.facts(),
            news: std::mem::take(&mut self.news),
            target: aim.and_then(|aim| Some(self.target(aim)?.1.to_f32())),
        })
    }

    /// The hashes are of the last tick that all have reached, so that they can be compared by eye.
    fn facts(&mut self) -> Vec<PeerFacts> {
        let common = self.peers.values().filter_map(Peer::last_hashed_tick).min();
        let mut facts = Vec::new();
        for (node, room) in self.simulator.peers() {
            let owner = self.owner.map(|owner| &self.peers[&owner]);
            let check = common.and_then(|tick| self.peers[&node].check(tick, owner));
            facts.push(peer_at(&mut self.peers, node).facts(room, check));
        }
        facts.sort_by_key(|peer| peer.number);
        facts
    }
}
