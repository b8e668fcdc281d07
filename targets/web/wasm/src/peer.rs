//! What is noted of one peer, beside its room.

use std::collections::{BTreeMap, VecDeque};

use rubblestep::hal::Node;
use rubblestep::net::{self, ActionId, Address, Event, Outcome, RoomError, Stats, Status};

use rubblestep_mods::{Courier, Draw, Notice, limits};

use crate::game::{State, Told};
use crate::protocol::{Blob, Check, Drawing, Flash, News, PeerFacts, Role, Sample, hex};
use crate::shot::Shot;
use crate::view::View;

pub type Room<S, A = Node> = net::Room<'static, S, A>;

pub const SAMPLES_A_SECOND: u64 = 10;
/// After a repair every tick is hashed, and the slowest peer may be seconds behind.
const HASHES_KEPT: usize = 256;

pub struct Peer {
    /// Counts peers from 1. Unlike a `PeerId`, it is known before joining and outlasts a rejoin.
    pub number: u32,
    /// Shots that have gone off since the last frame.
    shots: Vec<Shot>,
    courier: Courier,
    /// What the mod has said since the last frame, and its last failure, which is said only once.
    notices: Vec<Notice>,
    failure: Option<Notice>,
    /// Its own shots that the owner has not ordered yet.
    unsettled: BTreeMap<ActionId, Shot>,
    /// Those that went to an owner who has gone, or that found no owner. They go to the next one.
    unsent: VecDeque<Shot>,
    /// The latest confirmed hashes, each behind its tick.
    hashes: VecDeque<(u64, u64)>,
    has_joined: bool,
    is_repairing: bool,
    repair_bytes: u64,
    deepest: u64,
    sampled: Stats,
    samples: Vec<Sample>,
}

impl Peer {
    pub fn new(number: u32, config: &net::Config) -> anyhow::Result<Self> {
        Ok(Self {
            number,
            shots: Vec::new(),
            courier: Courier::new(config.capacity.peers)?,
            notices: Vec::new(),
            failure: None,
            unsettled: BTreeMap::new(),
            unsent: VecDeque::new(),
            hashes: VecDeque::new(),
            has_joined: false,
            is_repairing: false,
            repair_bytes: 0,
            deepest: 0,
            sampled: Stats::default(),
            samples: Vec::new(),
        })
    }

    fn hear(&mut self, told: Told) {
        match told {
            Told::Game(shot) => self.shots.push(shot),
            Told::Mod(Notice::Emitted(_)) => {}
            Told::Mod(notice) if self.failure.as_ref() != Some(&notice) => {
                match notice {
                    Notice::Failed(_) => self.failure = Some(notice.clone()),
                    Notice::Replaced(_) => self.failure = None,
                    _ => {}
                }
                self.notices.push(notice);
            }
            _ => {}
        }
    }

    /// Forgets what a frame has shown, and gives the mod's news.
    pub fn end_frame(&mut self) -> Vec<News> {
        self.shots.clear();
        let peer = self.number;
        (self.notices.drain(..).map(|it| News::Mod {
            peer,
            text: it.to_string(),
        }))
        .collect()
    }

    pub fn see<S: State>(&mut self, event: Event<'_, S::Event>) {
        if let Some(told) = S::told_by(&event, &mut self.courier) {
            self.hear(told);
        }
        match event {
            Event::Hashed { tick, hash } => {
                self.hashes.push_front((tick, hash));
                self.hashes.truncate(HASHES_KEPT);
            }
            Event::Rewound { from, to } => self.deepest = self.deepest.max(from - to),
            Event::Settled(id, outcome) => {
                let shot = self.unsettled.remove(&id);
                self.unsent
                    .extend(shot.filter(|_| outcome == Outcome::Lost));
            }
            _ => {}
        }
    }

    /// Sends `shot` now, or as soon as the peer has an owner.
    pub fn shoot<S: State, A: Address>(
        &mut self,
        room: &mut Room<S, A>,
        shot: Shot,
    ) -> Result<(), RoomError> {
        match room.act(&shot) {
            Ok(id) => _ = self.unsettled.insert(id, shot),
            Err(RoomError::NotConnected) => self.unsent.push_back(shot),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn send_again<S: State, A: Address>(&mut self, room: &mut Room<S, A>) {
        while let Some(&shot) = self.unsent.front()
            && let Ok(id) = room.act(&shot)
        {
            self.unsettled.insert(id, shot);
            self.unsent.pop_front();
        }
    }

    /// The peer has found that its own state is not the owner's.
    pub fn see_desync(&mut self, tick: u64) -> News {
        self.is_repairing = true;
        let peer = self.number;
        News::Desync { peer, tick }
    }

    /// Notes where its room stands after an update, and gives any news of that.
    pub fn review<S: State, A: Address>(&mut self, room: &mut Room<S, A>) -> Option<News> {
        S::serve(room, &mut self.courier)
            .into_iter()
            .for_each(|it| self.hear(it));
        self.send_again(room);
        let (peer, stats, status) = (self.number, room.stats(), room.status());
        match status {
            Status::Following if !self.has_joined => {
                (self.has_joined, self.is_repairing) = (true, false);
                let bytes = stats.join_bytes;
                Some(News::Joined { peer, bytes })
            }
            Status::Following if self.is_repairing => {
                let bytes = stats.repair_bytes - self.repair_bytes;
                (self.is_repairing, self.repair_bytes) = (false, stats.repair_bytes);
                Some(News::Repaired { peer, bytes })
            }
            Status::Owning => {
                (self.has_joined, self.is_repairing) = (true, false);
                None
            }
            Status::Ended(why) if self.has_joined => {
                self.has_joined = false;
                self.hashes.clear();
                let why = why.to_string();
                Some(News::Ended { peer, why })
            }
            _ => None,
        }
    }

    pub fn draw<S: State, A: Address>(
        &self,
        room: &mut Room<S, A>,
        view: &mut View,
        blob: &mut Blob,
    ) -> anyhow::Result<Drawing> {
        let (now, fraction) = (room.moment(), room.tick_fraction());
        let blasts = self.shots.iter().map(|shot| Flash {
            centre: shot.centre.to_f32(),
            radius: shot.radius.to_f32(),
        });
        let screens =
            (0..limits::SCREENS).flat_map(|it| Draw::rows(&room.state().screen(&self.courier, it)));
        Ok(Drawing {
            screens: screens.collect(),
            peer: Some(self.number),
            blasts: blasts.collect(),
            ..view.draw(room.state_mut().world_mut(), now, fraction, blob)?
        })
    }

    pub fn sample(&mut self, stats: Stats) {
        let before = std::mem::replace(&mut self.sampled, stats);
        self.samples.push(Sample {
            up: (stats.bytes_up - before.bytes_up) * SAMPLES_A_SECOND,
            down: (stats.bytes_down - before.bytes_down) * SAMPLES_A_SECOND,
            depth: std::mem::take(&mut self.deepest),
        });
    }

    pub fn last_hashed_tick(&self) -> Option<u64> {
        self.hashes.front().map(|&(tick, _)| tick)
    }

    /// Its latest hash that is not after the tick `until`.
    pub fn check(&self, until: u64, owner: Option<&Self>) -> Option<Check> {
        let &(tick, hash) = self.hashes.iter().find(|(tick, _)| *tick <= until)?;
        let theirs = owner.and_then(|owner| owner.hashes.iter().find(|(at, _)| *at == tick));
        Some(Check {
            tick,
            hash: hex(hash),
            agrees: theirs.map(|&(_, theirs)| theirs == hash),
        })
    }

    pub fn facts<S: State, A: Address>(
        &mut self,
        room: &mut Room<S, A>,
        check: Option<Check>,
    ) -> PeerFacts {
        let totals = room.state().world().totals();
        PeerFacts {
            number: self.number,
            role: match room.status() {
                Status::Owning => Role::Owner,
                Status::Following => Role::Following,
                _ if !self.has_joined => Role::Joining,
                _ if self.is_repairing => Role::Repairing,
                _ => Role::HandingOver,
            },
            confirmed_tick: room.confirmed_tick(),
            ticks_ahead: room.tick() - room.confirmed_tick(),
            voxel_hash: hex(room.state_mut().world_mut().hash()),
            check,
            bodies: totals.bodies,
            removed: totals.removed,
            repairs: room.stats().repairs,
            samples: std::mem::take(&mut self.samples),
        }
    }
}
