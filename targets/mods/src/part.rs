//! One running copy of a mod, and its life: starting, being called, and being replaced.
//!
//! A rollback room has one part, which is state. A hybrid room has a host part on its owner and a
//! client part on every peer.

use alloc::vec::Vec;

use rubblestep::net::{PeerId, PlayerId};
use serde::{Deserialize, Serialize};

use crate::callback::Callback;
use crate::image::Image;
use crate::imports::{Call, Trap};
use crate::machine::Machine;
use crate::message::Message;
use crate::side::{Request, Side};
use crate::{Module, Notice, limits};

/// What calls may still spend.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Allowance {
    pub fuel: u64,
    pub bytes: u64,
}

impl Allowance {
    const TICK: Self = Self::of_ticks(1);

    const fn of_ticks(ticks: u64) -> Self {
        Self {
            fuel: ticks * limits::TICK_FUEL,
            bytes: ticks * limits::TICK_BYTES,
        }
    }

    pub fn is_within_a_tick(self) -> bool {
        self.fuel <= Self::TICK.fuel && self.bytes <= Self::TICK.bytes
    }
}

/// The part of a [`Part`] that is state.
#[derive(Clone, Default)]
pub struct Life {
    pub module: Option<Module>,
    /// None until it has started.
    pub image: Option<Image>,
    /// For what others may call any number of times before the next tick.
    pub between_ticks: Allowance,
    /// Its top-level code has failed, so its variables were never set up and it is not called.
    pub is_stopped: bool,
}

#[derive(Default)]
pub struct Part {
    pub life: Life,
    /// Left over from `tick` for `stepped`.
    within_tick: Allowance,
    /// Whether `tick` has failed with nothing left.
    has_run_dry: bool,
    /// What `save` has handed over.
    carried: Vec<u8>,
    machine: Option<(Module, Machine)>,
}

impl Part {
    /// Takes a mod that has not started, or none.
    pub fn reset(&mut self, module: Option<Module>) {
        self.life = Life {
            module,
            ..Life::default()
        };
    }

    /// Calls one of the mod's functions, if it has it, and gives its answer. A failure is reported.
    pub fn call(
        &mut self,
        side: &mut dyn Side<'_>,
        callback: Callback,
        argument: u64,
        message: &[u8],
    ) -> bool {
        use Callback::*;
        if matches!(callback, Tick | ClientTick) {
            (self.within_tick, self.life.between_ticks) = (Allowance::TICK, Allowance::TICK);
            self.has_run_dry = false;
        }
        let Life {
            module: Some(module),
            image: Some(image),
            between_ticks,
            is_stopped: false,
        } = &mut self.life
        else {
            return false;
        };
        if !module.exports(callback) {
            return false;
        }
        let allowance = match callback {
            Tick | Stepped => &mut self.within_tick,
            Act | ClientTick | ClientCall | Drive => between_ticks,
            Joined | Identified | Left => &mut { Allowance::TICK },
            Initialize | Start | Save | Load | TookOver => {
                &mut Allowance::of_ticks(limits::START_TICKS)
            }
        };
        let mut call = Call::new(side, callback, message, allowance);
        let outcome = machine_for(&mut self.machine, module, image)
            .and_then(|it| it.call(image, argument, &mut call));
        self.carried = outcome.as_ref().map_or(Vec::new(), |_| call.carried);
        outcome.unwrap_or_else(|trap| {
            self.has_run_dry = callback == Tick && self.within_tick.fuel == 0;
            self.life.is_stopped = callback == Initialize;
            side.tell(match callback {
                Initialize => Notice::failure(
                    callback.name(),
                    format_args!("its top-level code ended early, so the mod is stopped: {trap}"),
                ),
                _ => Notice::failure(callback.name(), trap),
            });
            false
        })
    }

    /// Sets up its memory unless that has been done, and says whether it had to.
    pub fn initialize(&mut self, side: &mut dyn Side<'_>) -> bool {
        let (Some(module), None) = (&self.life.module, &self.life.image) else {
            return false;
        };
        (self.life.image, self.life.between_ticks) =
            (Some(module.initial().clone()), Allowance::TICK);
        self.call(side, Callback::Initialize, 0, &[]);
        true
    }

    /// Starts it unless it has started, and says whether it had to.
    fn ensure_started(&mut self, side: &mut dyn Side<'_>) -> bool {
        let is_new = self.initialize(side);
        if is_new {
            self.start(side);
        }
        is_new
    }

    fn start(&mut self, side: &mut dyn Side<'_>) {
        self.call(side, Callback::Start, 0, &[]);
        for player in side.players() {
            self.call(side, Callback::Joined, player.id.0.into(), &[]);
        }
    }

    /// Starts it with nothing left of the last one's screens and shared values.
    fn start_afresh(&mut self, side: &mut dyn Side<'_>) {
        let keys: Vec<u32> = side.shared().into_iter().map(|(key, _)| key).collect();
        let blanks = (0..limits::SCREENS).map(|screen| Request::Show(screen, [].into()));
        for request in (keys.into_iter().map(|key| Request::Share(key, None))).chain(blanks) {
            let outcome = side.request(request);
            debug_assert!(outcome.is_ok(), "a side that starts mods can clear these");
        }
        self.start(side);
    }

    /// Gives the world's tick, for [`end_tick`](Self::end_tick).
    pub fn tick(&mut self, side: &mut dyn Side<'_>) -> u64 {
        self.ensure_started(side);
        self.call(side, Callback::Tick, 0, &[]);
        side.world().tick()
    }

    /// A world that the game has not stepped holds old contact events, which differ between peers.
    pub fn end_tick(&mut self, side: &mut dyn Side<'_>, before: u64) {
        // A `tick` that ran out of fuel has been reported, and `stepped` is not to blame for it.
        if side.world().tick() != before && !self.has_run_dry {
            self.call(side, Callback::Stepped, 0, &[]);
        }
    }

    /// Carries out an action of the room's, and says whether it was accepted.
    pub fn obey(&mut self, side: &mut dyn Side<'_>, from: PeerId, message: &Message<'_>) -> bool {
        match *message {
            Message::Action(action) => self.act(side, from, action),
            Message::Replace(code) => from == side.facts().owner && self.replace(side, code),
            Message::Call(_) | Message::Notice(_) => false,
        }
    }

    fn act(&mut self, side: &mut dyn Side<'_>, from: PeerId, action: &[u8]) -> bool {
        self.ensure_started(side);
        action.len() <= limits::MESSAGE_BYTES
            && self.call(side, Callback::Act, from.0.into(), action)
    }

    /// Tells it that a player has joined, been identified or left. A start covers who is there.
    pub fn seat_changed(
        &mut self,
        side: &mut dyn Side<'_>,
        callback: Callback,
        player: PlayerId,
        message: &[u8],
    ) {
        if !self.ensure_started(side) || callback == Callback::Identified {
            self.call(side, callback, player.0.into(), message);
        }
    }

    /// Puts the mod in `code` in its place, and says whether that is one.
    fn replace(&mut self, side: &mut dyn Side<'_>, code: &[u8]) -> bool {
        let module = match Module::unless_empty(code) {
            Ok(module) => module,
            Err(why) => {
                side.tell(Notice::failure(Callback::Load.name(), why));
                return false;
            }
        };
        self.carried.clear();
        self.call(side, Callback::Save, 0, &[]);
        let carried = core::mem::take(&mut self.carried);
        side.tell(Notice::Replaced(module.as_ref().map_or(0, Module::digest)));
        self.reset(module);
        self.initialize(side);
        if carried.is_empty() || !self.call(side, Callback::Load, 0, &carried) {
            self.start_afresh(side);
        }
        true
    }

    /// On a new hybrid owner, which lacks the last one's memory.
    pub fn take_over(&mut self, side: &mut dyn Side<'_>) {
        (self.life.image, self.life.is_stopped) = (None, false);
        if self.initialize(side) && !self.call(side, Callback::TookOver, 0, &[]) {
            self.start_afresh(side);
        }
    }
}

fn machine_for<'m>(
    kept: &'m mut Option<(Module, Machine)>,
    module: &Module,
    image: &Image,
) -> Result<&'m mut Machine, Trap> {
    let fitting = match kept
        .take()
        .filter(|(own, it)| own == module && it.can_hold(image))
    {
        Some((_, machine)) => machine,
        None => Machine::new(module.compiled())?,
    };
    Ok(&mut kept.insert((module.clone(), fitting)).1)
}
