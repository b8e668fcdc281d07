//! A game with a mod.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

use crate::leaves::State;
use crate::part::Part;
use crate::{Draw, Module, Notice, Plain};

/// A game that is nothing but its mod.
pub type Mod = Modded<Plain>;

/// The game `G`, with one mod or none. Each tick calls the mod's `tick`, then the game's own, which
/// steps the world, and then the mod's `stepped`.
///
/// Until it has a mod its name, state and hashes are those of `G`. Size the world, the room and a
/// hybrid game's options with the functions in [`limits`](crate::limits).
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Modded<G> {
    /// The game itself.
    pub game: G,
    #[serde(skip)]
    pub(crate) state: State,
    #[serde(skip)]
    pub(crate) client: Part,
    #[serde(skip)]
    pub(crate) mail: Mail,
}

/// What waits on a hybrid peer for its presenter and its [`Courier`](crate::Courier).
#[derive(Default)]
pub struct Mail {
    pub notices: VecDeque<Notice>,
    pub actions: VecDeque<Vec<u8>>,
    /// How many random numbers its client part has had.
    pub draws: u64,
}

impl Mail {
    /// The most of each kind, so that a peer that reads none does not fill its memory.
    pub const MOST: usize = 1024;

    pub fn tell(&mut self, notice: Notice) {
        if self.notices.len() == Self::MOST {
            self.notices.pop_front();
        }
        self.notices.push_back(notice);
    }
}

impl<G> Modded<G> {
    /// With no mod yet. A joiner needs no more, as it is sent the room's.
    pub fn new(game: G) -> Self {
        let (state, client, mail) = Default::default();
        Self {
            game,
            state,
            client,
            mail,
        }
    }

    /// The same with a mod, which starts when the game does.
    #[must_use]
    pub fn with(mut self, module: Module) -> Self {
        self.state.part.reset(Some(module));
        self
    }

    /// The mod, if there is one.
    pub fn module(&self) -> Option<&Module> {
        self.state.part.life.module.as_ref()
    }

    /// What the mod shows on a screen. In a hybrid room, ask the [`Courier`](crate::Courier).
    pub fn screen(&self, number: usize) -> &[Draw] {
        self.state.display.screens.get(number).map_or(&[], |it| it)
    }

    /// In a hybrid room: the news since the last call, of which the latest 1,024 are kept. A
    /// rollback room gives them as [`Event`](crate::Event)s.
    pub fn take_notices(&mut self) -> impl Iterator<Item = Notice> {
        self.mail.notices.drain(..)
    }
}

impl<G: fmt::Debug> fmt::Debug for Modded<G> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Modded")
            .field(&self.game)
            .field(&self.module())
            .finish()
    }
}
