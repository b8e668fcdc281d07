//! A mod in a rollback room: every peer runs it, and all of it is state.

use alloc::sync::Arc;
use alloc::vec::Vec;

use rubblestep::game::{Attachment, Context, Game, Part, Parts};
use rubblestep::net::{Identity, PeerId, PlayerId};
use rubblestep::{Error, Section, World};

use crate::callback::Callback;
use crate::imports::{Outcome, Refusal};
use crate::leaves::Display;
use crate::message::Message;
use crate::side::{Access, Facts, Player, Request, Side};
use crate::{Event, Modded, Notice, limits, part};

struct Peer<'p, 'c, 'w, G: Game<Event: 'c>> {
    context: &'p mut Context<'c, 'w, Modded<G>>,
    display: &'p mut Display,
}

impl<'c, 'w, G: Game<Event: 'c>> Side<'w> for Peer<'_, 'c, 'w, G> {
    fn access(&self) -> Access {
        Access::Change
    }

    fn world(&mut self) -> &mut World<'w> {
        self.context.world
    }

    fn facts(&self) -> Facts {
        Facts {
            tick: self.context.tick(),
            owner: self.context.owner(),
            ..Facts::default()
        }
    }

    fn players(&self) -> Vec<Player> {
        let player = |(id, input)| {
            Some(Player {
                id,
                peer: self.context.peer_of(id)?,
                body: None,
                input,
            })
        };
        self.context.input_bytes().filter_map(player).collect()
    }

    fn shared(&self) -> Vec<(u32, &[u8])> {
        (self
            .display
            .shared
            .iter()
            .map(|(&key, value)| (key, &value[..])))
        .collect()
    }

    fn tell(&mut self, notice: Notice) {
        self.context.emit(Event::Mod(notice));
    }

    fn request(&mut self, request: Request<'_>) -> Outcome {
        let Display { screens, shared } = self.display;
        match request {
            Request::Share(key, Some(value)) => _ = Arc::make_mut(shared).insert(key, value.into()),
            Request::Share(key, None) => _ = Arc::make_mut(shared).remove(&key),
            Request::Show(screen, frame) => screens[screen] = frame,
            _ => return Err(Refusal::NotHere),
        }
        Ok(())
    }
}

impl<G: Game> Modded<G> {
    fn as_peer<T>(
        &mut self,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut part::Part, &mut dyn Side<'_>) -> T,
    ) -> T {
        let display = &mut self.state.display;
        work(&mut self.state.part, &mut Peer { context, display })
    }
}

impl<G: Game> Game for Modded<G> {
    const NAME: &'static str = G::NAME;
    const VERSION: u32 = G::VERSION;
    // A load passes every leaf through a buffer of this size, and a screen's is the longest.
    const STATE_BYTES: u32 = match G::STATE_BYTES as usize {
        ..limits::SCREEN_BYTES => limits::SCREEN_BYTES as u32,
        _ => G::STATE_BYTES,
    };
    const ATTACHED: &'static [Section] =
        &[Section::MOD_FILE, Section::MOD_STATE, Section::MOD_MEMORY];

    type Input = G::Input;
    type Action = G::Action;
    type Event = Event<G::Event>;

    fn tick(&mut self, context: &mut Context<Self>) {
        let before = self.as_peer(context, |part, side| part.tick(side));
        context.narrow(Event::Game, |it| self.game.tick(it));
        self.as_peer(context, |part, side| part.end_tick(side, before));
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, action: G::Action) -> bool {
        context.narrow(Event::Game, |it| self.game.act(it, from, action))
    }

    fn act_bytes(&mut self, context: &mut Context<Self>, from: PeerId, bytes: &[u8]) -> bool {
        match Message::decode(bytes) {
            None => context.narrow(Event::Game, |it| self.game.act_bytes(it, from, bytes)),
            Some(message) => self.as_peer(context, |part, side| part.obey(side, from, &message)),
        }
    }

    fn joined(&mut self, context: &mut Context<Self>, player: PlayerId) {
        context.narrow(Event::Game, |it| self.game.joined(it, player));
        self.as_peer(context, |part, side| {
            part.seat_changed(side, Callback::Joined, player, &[])
        });
    }

    fn identified(&mut self, context: &mut Context<Self>, player: PlayerId, who: Identity) {
        context.narrow(Event::Game, |it| self.game.identified(it, player, who));
        self.as_peer(context, |part, side| {
            part.seat_changed(side, Callback::Identified, player, &who.0)
        });
    }

    fn left(&mut self, context: &mut Context<Self>, player: PlayerId) {
        self.as_peer(context, |part, side| {
            part.seat_changed(side, Callback::Left, player, &[])
        });
        context.narrow(Event::Game, |it| self.game.left(it, player));
    }

    fn predicts(&self, action: &G::Action) -> bool {
        self.game.predicts(action)
    }

    fn predicts_bytes(&self, bytes: &[u8]) -> bool {
        match Message::decode(bytes) {
            None => self.game.predicts_bytes(bytes),
            Some(message) => matches!(message, Message::Action(_)),
        }
    }

    fn save(&self, parts: &mut Parts<'_>) -> Result<(), Error> {
        self.game.save(parts)
    }

    fn reset(&mut self) {
        self.game.reset();
    }

    fn load(&mut self, part: Part<'_>) -> Result<(), Error> {
        self.game.load(part)
    }

    fn migrate(&mut self, version: u32, part: Part<'_>) -> Result<(), Error> {
        self.game.migrate(version, part)
    }

    fn attachment(&mut self) -> Option<&mut dyn Attachment> {
        Some(&mut self.state)
    }
}
