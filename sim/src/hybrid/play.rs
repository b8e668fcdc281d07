//! A hybrid game and its world as one state, which a room can replicate.

use core::marker::PhantomData;

use rubblestep_core::file::FileError;
use rubblestep_core::store::{Arena, SECTORS, Slice};
use rubblestep_core::{BodyId, Error, Limits, Section, Snapshot, Vec3};
use rubblestep_hal::Micros;

use super::context::{Controls, body_of};
use super::follow::PoseReceiver;
use super::output::OutputQueue;
use super::predict::BodyPredictor;
use super::queue::{PriorityQueues, Scene};
use super::track::{Track, Tracks, Traits};
use super::wire::View;
use super::{Client, Game, Host, Options, Shared};
use crate::World;
use crate::game::Seats;
use crate::net::codec;
use crate::net::hooks::{Hooks, HybridHooks, Recipient};
use crate::net::{Effect, Identity, MAX_PLAYERS, PeerId, PlayerId, Players, Replica, Step, decode};

rubblestep_core::carved! {
    pub(super) struct Memory<'a>(options: &Options, limits: &Limits) {
        pub shared: Shared<'a> = (options),
        pub tracks: Tracks<'a> = (limits.bodies),
        pub output: OutputQueue<'a> = (limits, options.call_bytes),
        pub queues: PriorityQueues<'a> = (options.clients as u32, limits.bodies),
        /// Commands that have arrived in part.
        pub inbox: Slice<'a, u8> = (limits.stream_bytes),
        pub receiver: PoseReceiver<'a> = (limits.bodies),
        pub predictor: BodyPredictor<'a> = (options.predicted as u32),
    }
}

/// A hybrid [`Game`] with its [`World`].
///
/// Its leaves are what all peers share exactly: the structure, the rules of physics, the players,
/// the shared table, and as poses those at which bodies last rested. To save the world as it moves,
/// save [`world_mut`](Self::world_mut).
pub struct Play<'a, G> {
    pub(super) game: G,
    pub(super) world: World<'a>,
    pub(crate) options: Options,
    pub(super) memory: Memory<'a>,
    pub(super) seats: Seats,
    pub(super) controls: Controls,
    pub(super) me: Option<PeerId>,
    owning: bool,
    /// The ticks that the host's part has played. While it plays one, the seats are a tick behind.
    pub(super) host_ticks: u64,
    pub(super) inbox_len: usize,
}

impl<'a, G: Game> Play<'a, G> {
    /// A game at tick 0, with no players. `buffer` holds [`Options::bytes`].
    pub fn new(
        game: G,
        world: World<'a>,
        options: &Options,
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        options.check(world.limits())?;
        let arena = &mut Arena::lent(buffer, Memory::bytes(options, world.limits()))?;
        Self::carve(game, world, options, arena)
    }

    /// The same, owning its memory.
    #[cfg(feature = "alloc")]
    pub fn owned(game: G, world: World<'a>, options: &Options) -> Result<Self, Error> {
        options.check(world.limits())?;
        Self::carve(game, world, options, &mut Arena::heap())
    }

    fn carve(
        game: G,
        mut world: World<'a>,
        options: &Options,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        world.keep_commands(false);
        world.clear_commands();
        let mut memory = Memory::carve(arena, options, world.limits());
        arena.check()?;
        for body in 1..=world.highest_body_slot() {
            if let Some(track) = memory.tracks.entry(&world, body) {
                (track.rest, track.traits) = (track.kinematics.pose, Traits::of(&world, body));
                track.set(Track::PLACED, true);
            }
        }
        Ok(Self {
            game,
            world,
            options: *options,
            memory,
            seats: Seats::new(G::VERSION),
            controls: Controls::default(),
            me: None,
            owning: false,
            host_ticks: 0,
            inbox_len: 0,
        })
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The same, to change: it is this peer's alone.
    pub fn game_mut(&mut self) -> &mut G {
        &mut self.game
    }

    /// The world.
    pub fn world(&self) -> &World<'a> {
        &self.world
    }

    /// The world, to poll its events, read its hashes or save it.
    pub fn world_mut(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// What the host has written.
    pub fn shared(&self) -> &Shared<'a> {
        &self.memory.shared
    }

    /// The body that a player controls.
    pub fn body_of(&self, player: PlayerId) -> Option<BodyId> {
        body_of(&self.controls, player)
    }

    /// The ticks in the stream.
    pub fn tick(&self) -> u64 {
        self.seats.tick
    }

    /// The tick of the owner's latest word on a body's pose, or none if it rests or is not there.
    pub fn heard_at(&self, body: BodyId) -> Option<u64> {
        let track = self
            .memory
            .tracks
            .get(&self.world, self.world.slot_of(body).ok()?)?;
        (!track.is(Track::RESTING)).then_some(track.tick)
    }

    /// Tells the owner where this client looks from and in what direction, so that it hears most
    /// of what it sees. Until then it looks from its first player's body.
    pub fn set_view(&mut self, from: Vec3, toward: Vec3) {
        self.memory.receiver.look(View::new(from, toward));
    }

    fn as_host(&mut self, eject: &mut dyn FnMut(PeerId), call: impl FnOnce(&mut G, &mut Host<G>)) {
        if self.owning {
            let Memory { shared, output, .. } = &mut self.memory;
            output.may_have_moved = true;
            let (world, seats, controls) = (&mut self.world, &self.seats, &mut self.controls);
            let value_bytes = self.options.value_bytes as usize;
            call(
                &mut self.game,
                &mut Host {
                    world,
                    shared,
                    seats,
                    controls,
                    output,
                    value_bytes,
                    eject,
                    game: PhantomData,
                },
            );
        }
    }

    pub(super) fn as_client(&mut self, call: impl FnOnce(&mut G, &mut Client)) {
        if let Some(me) = self.me {
            let (world, shared) = (&mut self.world, &self.memory.shared);
            call(
                &mut self.game,
                &mut Client {
                    world,
                    shared,
                    seats: &self.seats,
                    controls: &self.controls,
                    me,
                },
            );
        }
    }

    fn unseat(&mut self, peer: PeerId, eject: &mut dyn FnMut(PeerId)) {
        while let Some(player) = self.seats.unseat(peer) {
            self.as_host(eject, |game, host| game.left(host, player));
            self.controls[usize::from(player.0)] = BodyId::default();
        }
    }

    /// What the last owner had begun to say is dropped. The next says afresh which bodies rest.
    fn change_owner(&mut self, owner: PeerId, eject: &mut dyn FnMut(PeerId)) {
        let succeeds = core::mem::replace(&mut self.seats.owner, owner) != PeerId::default();
        if self.owning && succeeds {
            self.catch_up();
        }
        self.memory.receiver.reset();
        self.memory.predictor.forget();
        self.memory.output.reset();
        (self.inbox_len, self.host_ticks) = (0, self.seats.tick);
        for body in 1..=self.world.highest_body_slot() {
            if let Some(track) = self.memory.tracks.entry(&self.world, body) {
                track.tick = 0;
                if self.owning && succeeds {
                    // It may have been laid to rest here without its contacts ever being found.
                    self.world.wake(track.id).ok();
                }
            }
        }
        while let Some(peer) = self.seats.left_over() {
            self.unseat(peer, eject);
        }
        self.as_host(eject, |game, host| {
            if succeeds {
                game.took_over(host);
            }
        });
    }
}

impl<G: Game> Replica for Play<'_, G> {
    type Input = G::Input;
    type Action = G::Action;
    type Event = ();

    const GAME: (&'static str, u32) = (G::NAME, G::VERSION);

    fn apply(&mut self, step: Step<'_>, effects: &mut dyn FnMut(Effect<()>)) -> bool {
        let eject = &mut |peer| effects(Effect::Eject(peer));
        match step {
            Step::Tick => self.seats.tick = self.seats.tick.wrapping_add(1),
            Step::Input(player, bytes) => return self.seats.set_input(player, bytes),
            Step::Action(peer, bytes) => {
                if !self.owning && peer == self.seats.owner {
                    self.game.overhear_owner(bytes);
                }
                let mut accepted = true;
                self.as_host(eject, |game, host| {
                    accepted = game.host_act_bytes(host, peer, bytes)
                });
                return accepted;
            }
            Step::Joined(peer, players) => {
                for player in players.iter() {
                    self.seats.seat(player, peer);
                    self.as_host(eject, |game, host| game.joined(host, player));
                }
            }
            Step::Identified(peer, bytes) => {
                let Ok(who) = bytes.try_into().map(Identity) else {
                    return false;
                };
                for player in self.seats.players_of(peer).iter() {
                    self.as_host(eject, |game, host| game.identified(host, player, who));
                }
            }
            Step::Left(peer, _) => self.unseat(peer, eject),
            Step::Owner(peer) => self.change_owner(peer, eject),
            Step::Output(bytes) => return self.read_output(bytes),
        }
        true
    }

    fn can_run_ahead(&self, (): &()) -> bool {
        false
    }

    /// The snapshot may also be one of a world alone.
    fn load(&mut self, snapshot: &Snapshot<'_>) -> Result<(), FileError> {
        let tick = self.seats.tick;
        self.remember_kinematics();
        let outcome = snapshot.load_with(self, &mut [0; 1024]);
        // In ticks that were skipped, any of them may have come to rest.
        if self.seats.tick != tick {
            self.memory.receiver.reset();
        }
        outcome
    }

    fn hooks(&mut self) -> &mut impl Hooks {
        self
    }
}

impl<G: Game> Hooks for Play<'_, G> {
    fn identity(&self) -> Option<(&str, u32)> {
        Some(self.game.identity())
    }

    fn reads_input(&self, bytes: &[u8]) -> bool {
        codec::check::<G::Input>(bytes).is_ok()
    }

    fn reads_action(&self, bytes: &[u8]) -> bool {
        codec::check::<G::Action>(bytes).is_ok()
    }

    fn step_rate(&self) -> Option<u32> {
        (self.world.tick() > 0).then(|| self.world.settings().tick_rate)
    }

    /// The leaves hold the poses at which bodies last rested, which are not the world's.
    fn kept_hashes(&mut self, section: Section) -> Option<[u64; SECTORS]> {
        let kept = (self.world.section_hashes(section)).filter(|_| section != Section::POSES);
        Some(kept?.sectors())
    }

    fn hybrid(&mut self) -> Option<&mut dyn HybridHooks> {
        Some(self)
    }
}

impl<G: Game> HybridHooks for Play<'_, G> {
    fn capacity(&self) -> ([u32; 2], usize) {
        (
            [self.options.shared_entries, self.options.value_bytes],
            self.options.clients.into(),
        )
    }

    fn set_role(&mut self, me: Option<PeerId>, owning: bool) {
        self.me = me;
        if core::mem::replace(&mut self.owning, owning) != owning {
            self.world.clear_commands();
            self.world.keep_commands(owning);
        }
    }

    fn host_tick(&mut self, eject: &mut dyn FnMut(PeerId)) {
        for (player, input) in self.seats.inputs() {
            if let Some(body) =
                body_of(&self.controls, player).filter(|&body| self.world.body(body).is_some())
            {
                self.game.drive(&mut self.world, body, input);
            }
        }
        self.as_host(eject, G::host_tick);
        self.host_ticks = self.seats.tick + 1;
        self.watch_bodies();
    }

    fn take_output(&mut self, buffer: &mut [u8]) -> usize {
        self.write_output(buffer)
    }

    fn set_input(&mut self, player: PlayerId, input: &[u8]) {
        self.memory.predictor.hold(player, input);
    }

    fn present(&mut self, tick: Option<u64>) {
        match (tick, self.owning) {
            (Some(_), true) => self.as_client(G::client_tick),
            (Some(tick), false) => self.follow(tick),
            (None, true) => {}
            (None, false) => self.catch_up(),
        }
    }

    fn write_message(&mut self, now: Micros, to: Option<Recipient>, buffer: &mut [u8]) -> usize {
        let Some(recipient) = to else {
            return self.memory.receiver.write_ack(now, buffer);
        };
        let players = Players(u32::MAX).iter();
        let own: heapless::Vec<_, MAX_PLAYERS> = players
            .filter(|&it| self.seats.peer_of(it) == Some(recipient.peer))
            .filter_map(|it| self.world.slot_of(self.body_of(it)?).ok())
            .collect();
        let scene = Scene {
            world: &self.world,
            tracks: &self.memory.tracks,
            tick: self.host_ticks,
            own: &own,
        };
        self.memory.queues.write(now, recipient, &scene, buffer)
    }

    fn read_message(&mut self, from: Option<Recipient>, bytes: &[u8]) {
        match (from, decode(bytes)) {
            (None, _) => self.read_poses(bytes),
            (Some(recipient), Ok(ack)) => self.memory.queues.take_ack(recipient, &ack),
            (Some(_), Err(_)) => {}
        }
    }
}
