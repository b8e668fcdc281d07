//! A game and its world as one state, which can be replicated, rewound, saved and compared.

use rubblestep_core::file::FileError;
use rubblestep_core::store::{Arena, SECTORS, Slice};
use rubblestep_core::{Error, FieldPath, Kernel, Leaf, Leaves, Limits, Mark, Section, Snapshot};

use super::{Attachment, Context, Game, Part, Parts, Seats};
use crate::World;
use crate::net::codec;
use crate::net::hooks::{Hooks, sum_sectors};
use crate::net::{Effect, Identity, PeerId, Replica, Step};

/// Marks beyond the window: the open frame's, and one that a load takes.
const SPARE_MARKS: u32 = 2;

/// A moment of a [`Play`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayMark {
    world: Mark,
    number: u64,
    /// The size of its copy of the seats and the game, if they fitted.
    len: Option<u32>,
}

/// A [`Game`] with its [`World`]. The world rewinds by its journal, and the game from encoded copies.
#[doc(alias("rollback", "lockstep"))]
pub struct Play<'a, G> {
    pub(crate) game: G,
    world: World<'a>,
    pub(super) seats: Seats,
    /// A ring of copies, each behind the number of its mark.
    copies: Slice<'a, u8>,
    marks: u64,
    scratch: Slice<'a, u8>,
    /// Holds a leaf of a snapshot that is being loaded.
    leaf: Slice<'a, u8>,
    loading: bool,
    /// While another version is loaded: that version, and the hashes of its two sections as they
    /// were saved, which the migrated state cannot match.
    migrating: Option<(u32, [u64; 2])>,
}

const fn copy_bytes(state_bytes: u32) -> u32 {
    state_bytes.saturating_add(8 + Seats::BYTES)
}

const fn copies_bytes(state_bytes: u32, window: u8) -> u32 {
    copy_bytes(state_bytes).saturating_mul(window as u32 + SPARE_MARKS)
}

const fn carved_bytes(state_bytes: u32, window: u8) -> u64 {
    Slice::<u8>::bytes(copies_bytes(state_bytes, window))
        + 2 * Slice::<u8>::bytes(copy_bytes(state_bytes))
}

impl<'a, G: Game> Play<'a, G> {
    /// The size of the buffer that [`new`](Self::new) needs to rewind `window` ticks.
    pub const fn bytes(window: u8) -> usize {
        Arena::buffer_size(carved_bytes(G::STATE_BYTES, window))
    }

    #[doc(hidden)]
    pub fn bytes_for(game: &G, window: u8) -> usize {
        Arena::buffer_size(carved_bytes(game.state_bytes(), window))
    }

    /// A game at tick 0, with no players. The world stops keeping its commands: each peer derives
    /// its own.
    pub fn new(game: G, world: World<'a>, window: u8, buffer: &'a mut [u8]) -> Result<Self, Error> {
        let arena = &mut Arena::lent(buffer, carved_bytes(game.state_bytes(), window))?;
        Self::carve(game, world, window, arena)
    }

    /// The same, owning its memory.
    #[cfg(feature = "alloc")]
    pub fn owned(game: G, world: World<'a>, window: u8) -> Result<Self, Error> {
        Self::carve(game, world, window, &mut Arena::heap())
    }

    fn carve(
        game: G,
        mut world: World<'a>,
        window: u8,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        world.keep_commands(false);
        world.clear_commands();
        let copies = Slice::carve(arena, copies_bytes(game.state_bytes(), window));
        let [mut scratch, leaf] =
            [(); 2].map(|()| Slice::carve(arena, copy_bytes(game.state_bytes())));
        arena.check()?;
        let seats = Seats::new(game.identity().1);
        encode(&seats, &game, &mut scratch)?;
        Ok(Self {
            game,
            world,
            seats,
            copies,
            marks: 0,
            scratch,
            leaf,
            loading: false,
            migrating: None,
        })
    }

    /// The game's own state.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The world.
    pub fn world(&self) -> &World<'a> {
        &self.world
    }

    /// The world, to poll its events or read its hashes. In a room, any change to it is a desync.
    pub fn world_mut(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// The ticks played.
    pub fn tick(&self) -> u64 {
        self.seats.tick
    }

    /// The peer that owns the room, as far as the stream has told.
    pub fn owner(&self) -> PeerId {
        self.seats.owner
    }

    /// The hash of everything: the world, the players and the game. It leaves out a game that has
    /// outgrown [`STATE_BYTES`](Game::STATE_BYTES).
    pub fn state_hash(&mut self) -> u64 {
        self.hash_of(|_| true)
    }

    pub(super) fn play<T>(
        &mut self,
        effects: &mut dyn FnMut(Effect<G::Event>),
        call: impl FnOnce(&mut G, &mut Context<G>) -> T,
    ) -> T {
        call(
            &mut self.game,
            &mut Context {
                world: &mut self.world,
                seats: &self.seats,
                effects,
            },
        )
    }

    fn unseat(&mut self, peer: PeerId, effects: &mut dyn FnMut(Effect<G::Event>)) {
        while let Some(player) = self.seats.unseat(peer) {
            self.play(effects, |game, context| game.left(context, player));
        }
    }

    fn attachment_for(&mut self, section: Section) -> Option<&mut dyn Attachment> {
        (self.game.attachment()).filter(|_| G::ATTACHED.contains(&section))
    }

    fn ring_len(&self) -> u64 {
        (self.copies.len() / self.scratch.len()) as u64
    }

    fn copy_range(&self, number: u64) -> core::ops::Range<usize> {
        let start = (number % self.ring_len()) as usize * self.scratch.len();
        start..start + self.scratch.len()
    }
}

/// Writes the seats and then the game's parts, and gives their size.
fn encode<G: Game>(seats: &Seats, game: &G, buffer: &mut [u8]) -> Result<usize, Error> {
    let mut parts = Parts::new(&mut buffer[..Seats::BYTES as usize]);
    parts.put(0, seats)?;
    let head = parts.written();
    let mut parts = Parts::new(&mut buffer[head..head + game.state_bytes() as usize]);
    game.save(&mut parts)?;
    Ok(head + parts.written())
}

impl<G: Game> Replica for Play<'_, G> {
    type Input = G::Input;
    type Action = G::Action;
    type Event = G::Event;

    const GAME: (&'static str, u32) = (G::NAME, G::VERSION);

    fn apply(&mut self, step: Step<'_>, effects: &mut dyn FnMut(Effect<G::Event>)) -> bool {
        match step {
            Step::Tick => {
                self.play(effects, G::tick);
                self.seats.tick = self.seats.tick.wrapping_add(1);
            }
            Step::Input(player, bytes) => return self.seats.set_input(player, bytes),
            Step::Action(peer, bytes) => {
                return self.play(effects, |game, context| {
                    game.act_bytes(context, peer, bytes)
                });
            }
            Step::Joined(peer, players) => {
                for player in players.iter() {
                    self.seats.seat(player, peer);
                    self.play(effects, |game, context| game.joined(context, player));
                }
            }
            Step::Identified(peer, bytes) => {
                let Ok(who) = bytes.try_into().map(Identity) else {
                    return false;
                };
                for player in self.seats.players_of(peer).iter() {
                    self.play(effects, |game, it| game.identified(it, player, who));
                }
            }
            Step::Left(peer, _) => self.unseat(peer, effects),
            Step::Owner(peer) => {
                self.seats.owner = peer;
                while let Some(peer) = self.seats.left_over() {
                    self.unseat(peer, effects);
                }
            }
            Step::Output(_) => return false,
        }
        true
    }

    /// Half of the journal is kept back for the next tick, whose size nobody knows.
    fn can_run_ahead(&self, mark: &PlayMark) -> bool {
        let spare = u64::from(self.world.limits().journal_bytes / 2);
        mark.len.is_some()
            && self.marks.wrapping_sub(mark.number) < self.ring_len()
            && self
                .world
                .journal_room(&mark.world)
                .is_some_and(|room| room >= spare)
    }

    fn predicts(&self, action: &[u8]) -> bool {
        self.game.predicts_bytes(action)
    }

    /// Unlike [`Snapshot::load`], this takes parts of any size, and migrates other versions.
    fn load(&mut self, snapshot: &Snapshot<'_>) -> Result<(), FileError> {
        let mut leaf = core::mem::replace(&mut self.leaf, Slice::Borrowed(&mut []));
        self.loading = true;
        let outcome = snapshot.load_with(self, &mut leaf);
        (self.leaf, self.loading, self.migrating) = (leaf, false, None);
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

    fn kept_hashes(&mut self, section: Section) -> Option<[u64; SECTORS]> {
        Some(self.world.section_hashes(section)?.sectors())
    }

    fn window(&self) -> u64 {
        self.ring_len() - u64::from(SPARE_MARKS)
    }

    fn is_hashable(&mut self) -> bool {
        encode(&self.seats, &self.game, &mut self.scratch).is_ok()
    }
}

impl<G: Game> Leaves for Play<'_, G> {
    type Mark = PlayMark;

    fn holds(&self, section: Section) -> bool {
        section == Section::SEATS
            || section == Section::GAME
            || G::ATTACHED.contains(&section)
            || self.world.holds(section)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        if let Some(attachment) = self.attachment_for(section) {
            return attachment.visit(section, visit);
        }
        let mut parts = match section {
            Section::SEATS => Parts::new(&mut self.scratch),
            Section::GAME => Parts::new(&mut self.scratch[..self.game.state_bytes() as usize]),
            _ => return self.world.visit(section, visit),
        };
        let saved = if section == Section::SEATS {
            parts.put(0, &self.seats)
        } else {
            self.game.save(&mut parts)
        };
        let len = saved.map(|()| parts.written())?;
        Part::all(&self.scratch[..len]).try_for_each(|Part { key, bytes }| {
            visit(Leaf {
                section,
                key,
                bytes,
            })
        })
    }

    fn clear(&mut self) {
        self.world.clear();
        self.game.reset();
        if let Some(attachment) = self.game.attachment() {
            attachment.clear();
        }
        (self.seats, self.migrating) = (Seats::new(self.game.identity().1), None);
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        if let Some(attachment) = self.attachment_for(leaf.section) {
            return attachment.insert(leaf);
        }
        let part = Part {
            key: leaf.key,
            bytes: leaf.bytes,
        };
        match (leaf.section, &mut self.migrating) {
            (Section::SEATS, _) => {
                self.seats = part.decode()?;
                let ours = self.game.identity().1;
                let version = core::mem::replace(&mut self.seats.version, ours);
                self.migrating =
                    (version != ours && self.loading).then(|| (version, [leaf.hash(), 0]));
                Error::unless(version == ours || self.loading, "version of the game")
            }
            (Section::GAME, Some((version, [_, hash]))) => {
                *hash = hash.wrapping_add(leaf.hash());
                self.game.migrate(*version, part)
            }
            (Section::GAME, None) => self.game.load(part),
            _ => self.world.insert(leaf),
        }
    }

    fn end_section(&mut self, section: Section) -> Result<(), Error> {
        match self.attachment_for(section) {
            Some(attachment) => attachment.end_section(section),
            None => self.world.end_section(section),
        }
    }

    fn mark(&mut self) -> PlayMark {
        let (number, range) = (self.marks, self.copy_range(self.marks));
        self.marks += 1;
        if let Some(attachment) = self.game.attachment() {
            attachment.keep(range.start / self.scratch.len());
        }
        let (head, body) = self.copies[range].split_at_mut(8);
        head.copy_from_slice(&number.to_le_bytes());
        let len = encode(&self.seats, &self.game, body)
            .ok()
            .map(|len| len as u32);
        PlayMark {
            world: self.world.mark(),
            number,
            len,
        }
    }

    fn restore(&mut self, mark: &PlayMark) -> Result<(), Error> {
        let range = self.copy_range(mark.number);
        let (head, body) = self.copies[range.clone()].split_at(8);
        let len = mark
            .len
            .filter(|_| head == mark.number.to_le_bytes())
            .ok_or(Error::MarkLost)?;
        let mut parts = Part::all(&body[..len as usize]);
        let seats = parts.next().ok_or(Error::MarkLost)?.decode()?;
        Leaves::restore(&mut self.world, &mark.world)?;
        (self.seats, self.marks, self.migrating) = (seats, mark.number + 1, None);
        if let Some(attachment) = self.game.attachment() {
            attachment.go_back(range.start / self.scratch.len());
        }
        self.game.reset();
        parts.try_for_each(|part| self.game.load(part))
    }

    fn section_hash(&mut self, section: Section) -> u64 {
        if let Some(attachment) = self.attachment_for(section) {
            return attachment.section_hash(section);
        }
        match (section, self.migrating) {
            (Section::SEATS, Some((_, [hash, _]))) | (Section::GAME, Some((_, [_, hash]))) => hash,
            (Section::SEATS | Section::GAME, None) => sum_sectors(self, section)
                .into_iter()
                .fold(0, u64::wrapping_add),
            _ => self.world.section_hash(section),
        }
    }

    fn name_field(&mut self, section: Section, key: u64, at: u32, path: &mut FieldPath) {
        let mut parts = Parts::naming(&mut self.scratch, key, at, path);
        // A state that cannot be saved has no leaves to name.
        match section {
            Section::SEATS => parts.put(0, &self.seats).ok(),
            Section::GAME => self.game.save(&mut parts).ok(),
            _ => None,
        };
    }

    fn kernel(&self) -> Option<&Kernel<'_>> {
        self.world.kernel()
    }

    fn needs(&self) -> Option<Limits> {
        self.world.needs()
    }
}
