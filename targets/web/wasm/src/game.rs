//! The game, for both modes. It changes the world only by a script, so that the `rubblestep`
//! command and the rig can simulate its recordings.

use rubblestep::game::{self, Context};
use rubblestep::hybrid::{self, Client, Host};
use rubblestep::net::{Address, Config, Event, PeerId, Replica, Room};
use rubblestep::{Error, Vec3, World, script};
use rubblestep_mods::{Courier, Draw, Modded, limits};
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

pub type Told = rubblestep_mods::Event<Shot>;
pub type Rollback = game::Play<'static, Modded<Demolition>>;
pub type Hybrid = hybrid::Play<'static, Modded<Demolition>>;

/// The game with its world, in either mode.
pub trait State: Replica<Action = Shot> + Sized + 'static {
    const IS_HYBRID: bool;

    fn seat(world: World<'static>, config: &Config) -> Result<Self, Error>;
    fn game(&self) -> &Modded<Demolition>;
    fn world(&self) -> &World<'static>;
    fn world_mut(&mut self) -> &mut World<'static>;

    fn screen(&self, courier: &Courier, number: usize) -> Vec<Draw>;

    /// The shot or the mod's notice that one of the room's events newly tells of.
    fn told_by(event: &Event<'_, Self::Event>, courier: &mut Courier) -> Option<Told>;

    /// Sends what the mod has for other peers, and gives what was told by other means.
    fn serve<A: Address>(_: &mut Room<'static, Self, A>, _: &mut Courier) -> Vec<Told> {
        Vec::new()
    }

    fn look(&mut self, _from: Vec3, _toward: Vec3) {}
}

impl State for Rollback {
    const IS_HYBRID: bool = false;

    fn seat(world: World<'static>, config: &Config) -> Result<Self, Error> {
        Self::owned(Modded::default(), world, config.window)
    }

    fn game(&self) -> &Modded<Demolition> {
        self.game()
    }

    fn world(&self) -> &World<'static> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'static> {
        self.world_mut()
    }

    fn screen(&self, _: &Courier, number: usize) -> Vec<Draw> {
        self.game().screen(number).into()
    }

    fn told_by(event: &Event<'_, Told>, _: &mut Courier) -> Option<Told> {
        match event {
            Event::Game(told, certainty) if certainty.is_new() => Some(told.clone()),
            _ => None,
        }
    }
}

impl State for Hybrid {
    const IS_HYBRID: bool = true;

    fn seat(world: World<'static>, config: &Config) -> Result<Self, Error> {
        let mut options = hybrid::Options::new();
        options.clients = config.capacity.peers;
        Self::owned(Modded::default(), world, &limits::for_hybrid(options))
    }

    fn game(&self) -> &Modded<Demolition> {
        self.game()
    }

    fn world(&self) -> &World<'static> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'static> {
        self.world_mut()
    }

    fn screen(&self, courier: &Courier, number: usize) -> Vec<Draw> {
        courier.screen(number)
    }

    fn told_by(event: &Event<'_, ()>, courier: &mut Courier) -> Option<Told> {
        courier.receive(event);
        None
    }

    fn serve<A: Address>(room: &mut Room<'static, Self, A>, courier: &mut Courier) -> Vec<Told> {
        courier.send(room);
        let own = room.state_mut().game_mut();
        let shots = std::mem::take(&mut own.game.told)
            .into_iter()
            .map(Told::Game);
        shots.chain(own.take_notices().map(Told::Mod)).collect()
    }

    fn look(&mut self, from: Vec3, toward: Vec3) {
        self.set_view(from, toward);
    }
}
