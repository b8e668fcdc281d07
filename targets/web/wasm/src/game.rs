//! The game, for both modes. It changes the world only by a script, so that the `rubblestep`
//! command and the rig can simulate its recordings.

use rubblestep::game::{self, Context};
use rubblestep::hybrid::{self, Client, Host};
use rubblestep::net::{Config, PeerId, Replica};
use rubblestep::{Error, Vec3, World, script};
use serde::{Deserialize, Serialize};

use crate::shot::Shot;

const SHOTS_A_TICK: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Demolition {
    /// They go off at the start of the next tick.
    due: Vec<Shot>,
    /// The script of the last tick. No later tick depends on it.
    #[serde(skip)]
    pub played: Vec<u8>,
    /// On a hybrid peer: shots that it has been told of and has not shown.
    #[serde(skip)]
    told: Vec<Shot>,
}

impl Demolition {
    fn accept(&mut self, shot: Shot) -> bool {
        let accepted = self.due.len() < SHOTS_A_TICK && shot.is_sound();
        self.due.extend(accepted.then_some(shot));
        accepted
    }

    /// Plays the tick, passing over any action that the world refuses.
    fn play(&mut self, world: &mut World<'_>) {
        let due: Vec<_> = self.due.drain(..).flat_map(Shot::actions).collect();
        let mut rest = &due[..];
        self.played.clear();
        while let Err((refused, _)) = script::play(world, &encode(rest)) {
            self.played.extend(encode(&rest[..refused]));
            rest = &rest[refused + 1..];
        }
        self.played.extend(encode(rest));
    }
}

fn encode(actions: &[script::Action]) -> Vec<u8> {
    let bytes = |action: &script::Action| action.encode(&mut [0; _]).map(<[u8]>::to_vec);
    actions.iter().flat_map(bytes).flatten().collect()
}

impl game::Game for Demolition {
    const NAME: &str = "rubblestep playground";
    type Input = ();
    type Action = Shot;
    type Event = Shot;

    fn tick(&mut self, context: &mut Context<Self>) {
        self.due.iter().for_each(|&shot| context.emit(shot));
        self.play(context.world);
    }

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, shot: Shot) -> bool {
        self.accept(shot)
    }
}

impl hybrid::Game for Demolition {
    const NAME: &str = "rubblestep hybrid playground";
    type Input = ();
    type Action = Shot;
    type Call = Shot;

    fn host_tick(&mut self, host: &mut Host<Self>) {
        for shot in &self.due {
            // If there is no room for the call, only a flash is lost.
            host.call(None, shot).ok();
        }
        self.play(host.world);
    }

    fn host_act(&mut self, _: &mut Host<Self>, _: PeerId, shot: Shot) -> bool {
        self.accept(shot)
    }

    fn client_call(&mut self, _: &mut Client, _: PeerId, shot: Shot) {
        self.told.push(shot);
    }
}

pub type Rollback = game::Play<'static, Demolition>;
pub type Hybrid = hybrid::Play<'static, Demolition>;

/// The game with its world, in either mode.
pub trait State: Replica<Action = Shot> + Sized + 'static {
    fn seat(world: World<'static>, config: &Config) -> Result<Self, Error>;
    fn game(&self) -> &Demolition;
    fn world(&self) -> &World<'static>;
    fn world_mut(&mut self) -> &mut World<'static>;

    /// The shot that one of the room's events tells of.
    fn shot_of(_: Self::Event) -> Option<Shot> {
        None
    }

    /// The shots that came by other means.
    fn take_shots(&mut self) -> Vec<Shot> {
        Vec::new()
    }

    fn look(&mut self, _from: Vec3, _toward: Vec3) {}
}

impl State for Rollback {
    fn seat(world: World<'static>, config: &Config) -> Result<Self, Error> {
        Self::owned(Demolition::default(), world, config.window)
    }

    fn game(&self) -> &Demolition {
        self.game()
    }

    fn world(&self) -> &World<'static> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'static> {
        self.world_mut()
    }

    fn shot_of(shot: Shot) -> Option<Shot> {
        Some(shot)
    }
}

impl State for Hybrid {
    fn seat(world: World<'static>, config: &Config) -> Result<Self, Error> {
        let mut options = hybrid::Options::new();
        options.clients = config.capacity.peers;
        Self::owned(Demolition::default(), world, &options)
    }

    fn game(&self) -> &Demolition {
        self.game()
    }

    fn world(&self) -> &World<'static> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'static> {
        self.world_mut()
    }

    fn take_shots(&mut self) -> Vec<Shot> {
        std::mem::take(&mut self.game_mut().told)
    }

    fn look(&mut self, from: Vec3, toward: Vec3) {
        self.set_view(from, toward);
    }
}
