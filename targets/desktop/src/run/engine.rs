//! What a run simulates: a world alone, or a room of one with a mod.

use std::ops::{Deref, DerefMut};

use rubblestep::game::Play;
use rubblestep::net::{Effect, PeerId, Players, Replica, Step};
use rubblestep::{Error, Workers, World, script};
use rubblestep_mods::{Event, Mod, Notice};

use super::modding::refusal;

pub const OWNER: PeerId = PeerId(1);

#[derive(Debug)]
pub enum Engine {
    /// A tick's input is a script.
    Plain(Box<World<'static>>),
    /// A tick's input is a room's steps.
    Modded(Box<ModPlay>),
}

pub struct ModPlay {
    pub play: Play<'static, Mod>,
    /// Those that nobody has taken yet.
    pub notices: Vec<Notice>,
}

/// Evaluates `$work` with `$name` as all of the engine's state.
macro_rules! with_state {
    ($engine:expr, $name:ident => $work:expr) => {
        match $engine {
            $crate::run::engine::Engine::Plain(world) => {
                let $name = &mut **world;
                $work
            }
            $crate::run::engine::Engine::Modded(own) => {
                let $name = &mut own.play;
                $work
            }
        }
    };
}
pub(super) use with_state;

impl Engine {
    /// A `modded` one has one player, and no mod yet.
    pub fn new(world: World<'static>, modded: bool) -> Result<Self, Error> {
        if !modded {
            return Ok(Self::Plain(world.into()));
        }
        let mut own = ModPlay {
            play: Play::owned(Mod::default(), world, 0)?,
            notices: Vec::new(),
        };
        own.play.world_mut().keep_commands(true);
        own.apply(Step::Owner(OWNER));
        own.apply(Step::Joined(OWNER, Players(1)));
        Ok(Self::Modded(own.into()))
    }

    pub fn modded(&mut self) -> Option<&mut ModPlay> {
        match self {
            Self::Plain(_) => None,
            Self::Modded(own) => Some(own),
        }
    }

    /// An error comes with the place in the script of the action that was refused.
    pub fn play(
        &mut self,
        mut input: &[u8],
        workers: Option<&dyn Workers>,
    ) -> Result<script::Outcome, (usize, Error)> {
        let own = match self {
            Self::Plain(world) => return script::play_with(world, input, workers),
            Self::Modded(own) => own,
        };
        while !input.is_empty() {
            let step;
            (step, input) = postcard::take_from_bytes(input).map_err(|_| (0, Error::Malformed))?;
            own.apply(step);
        }
        own.play.game().game.outcome()
    }
}

impl ModPlay {
    pub fn apply(&mut self, step: Step<'_>) {
        let is_accepted = self.play.apply(step, &mut |effect| {
            if let Effect::Event(Event::Mod(notice)) = effect {
                self.notices.push(notice);
            }
        });
        if !is_accepted && matches!(step, Step::Action(..)) {
            self.notices.push(refusal(self.play.world().tick()));
        }
    }
}

impl std::fmt::Debug for ModPlay {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.play.game().fmt(out)
    }
}

impl Deref for Engine {
    type Target = World<'static>;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Plain(world) => world,
            Self::Modded(own) => own.play.world(),
        }
    }
}

impl DerefMut for Engine {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Plain(world) => world,
            Self::Modded(own) => own.play.world_mut(),
        }
    }
}

/// The input of a room of one, for a tick with that script and those actions for the mod.
pub fn steps_of<'t>(
    script: &[u8],
    actions: impl Iterator<Item = &'t str>,
) -> Result<Vec<u8>, postcard::Error> {
    let mut input = Ok(Vec::new());
    let mut add = |step: Step<'_>| {
        input = std::mem::replace(&mut input, Ok(Vec::new()))
            .and_then(|it| postcard::to_extend(&step, it));
    };
    actions.for_each(|text| {
        add(Step::Action(
            OWNER,
            &rubblestep_mods::action(text.as_bytes()),
        ))
    });
    rubblestep_mods::steps_as_plain(Step::Tick, OWNER, script, add);
    input
}
