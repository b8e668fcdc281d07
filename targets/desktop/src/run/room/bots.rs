//! The game that the command's rooms play. All that it does to the world is a script, so that its
//! recordings are like those of any run.

use rubblestep::game::{Context, Game};
use rubblestep::hybrid::{self, Host};
use rubblestep::net::{MAX_PLAYERS, PeerId, PlayerId};
use rubblestep::{Fx, Hit, Random, Vec3, World, script};
use serde::{Deserialize, Serialize};

/// A player shoots when its input changes to one with both of these bits.
const FIRE: u8 = 0b11;
const HOLE_RADIUS: i32 = 4;
/// How many rays look for something to hit.
const TRIES: usize = 16;
/// The most of a scenario's events that happen in one tick; the rest wait for the next.
const MAX_DUE: usize = 64;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// The room starts when it has that many peers, and ends at that tick.
    pub peers: u8,
    pub until: u64,
    pub physics: bool,
    pub seed: u64,
    /// The lowest and highest corner of what there is to shoot at.
    pub area: [[i32; 3]; 2],
}

impl Plan {
    /// Its place in a hybrid room's shared table.
    pub const KEY: u64 = 0;
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bots {
    pub plan: Plan,
    pub held: [u8; MAX_PLAYERS],
    pub due: Vec<script::Action>,
    /// The script of the last tick. No later tick depends on it.
    #[serde(skip)]
    pub played: Vec<u8>,
    /// Where each player has last hit, since the last rewind.
    #[serde(skip)]
    pub shots: [Option<Vec3>; MAX_PLAYERS],
}

impl Bots {
    fn aim(&self, world: &World<'_>, dice: &mut Random) -> Option<Vec3> {
        let [low, high] = self.plan.area;
        let hit = (0..TRIES).find_map(|_| {
            let [x, y, z] = [0, 1, 2].map(|axis| dice.range(low[axis]..=high[axis].max(low[axis])));
            world.cast_ray(
                Vec3::from_ints(x, y, z),
                dice.direction(),
                Fx::from_int(512),
            )
        })?;
        Some(hit.point)
    }

    fn take_turn(
        &mut self,
        world: &mut World<'_>,
        tick: u64,
        inputs: impl Iterator<Item = (PlayerId, u8)>,
    ) {
        let mut actions = std::mem::take(&mut self.due);
        for (player, input) in inputs {
            let before = std::mem::replace(&mut self.held[usize::from(player.0)], input);
            if input != before && input & FIRE == FIRE {
                let label = tick << 16 | u64::from(player.0) << 8 | u64::from(input);
                let dice = &mut Random::new(self.plan.seed).substream(label);
                if let Some(point) = self.aim(world, dice) {
                    self.shots[usize::from(player.0)] = Some(point);
                    let hit = Hit::sphere(point, Fx::from_int(HOLE_RADIUS));
                    actions.push(script::Action::Hit(hit));
                }
            }
        }
        actions.extend((!self.plan.physics).then_some(script::Action::Still));
        self.play(world, &actions);
    }

    /// The scenario's own events, which only the owner may send.
    fn schedule(&mut self, from_owner: bool, action: script::Action) -> bool {
        let accepted = from_owner && self.due.len() < MAX_DUE;
        self.due.extend(accepted.then_some(action));
        accepted
    }

    /// Plays `actions` and the tick, passing over any that the world refuses.
    fn play(&mut self, world: &mut World<'_>, mut actions: &[script::Action]) {
        let encode = |actions: &[script::Action]| -> Vec<u8> {
            let encoded = actions
                .iter()
                .filter_map(|it| it.encode(&mut [0; _]).map(<[u8]>::to_vec).ok());
            encoded.flatten().collect()
        };
        self.played.clear();
        while let Err((place, _)) = script::play(world, &encode(actions)) {
            // A share of rubble goes with the action after it, and has no place of its own.
            let is_share = |it: &script::Action| matches!(it, script::Action::Rubble(_));
            let mut whole = actions.split_inclusive(|it| !is_share(it));
            let before: usize = whole.by_ref().take(place).map(<[_]>::len).sum();
            self.played.extend(encode(&actions[..before]));
            let Some(refused) = whole.next() else {
                // It was the fire, which a second try would only meet again.
                world.step();
                return;
            };
            actions = &actions[before + refused.len()..];
        }
        self.played.extend(encode(actions));
    }
}

impl Game for Bots {
    const NAME: &str = "rubblestep bots";
    const STATE_BYTES: u32 = 256 + (MAX_DUE * script::Action::MAX_BYTES) as u32;
    type Input = u8;
    type Action = script::Action;
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        let (tick, inputs) = (context.tick(), context.inputs());
        self.take_turn(context.world, tick, inputs);
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, action: script::Action) -> bool {
        self.schedule(from == context.owner(), action)
    }
}

impl hybrid::Game for Bots {
    const NAME: &str = "rubblestep hybrid bots";
    type Input = u8;
    type Action = script::Action;
    type Call = ();

    fn host_tick(&mut self, host: &mut Host<Self>) {
        let (tick, inputs) = (host.tick(), host.inputs());
        self.take_turn(host.world, tick, inputs);
    }

    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, action: script::Action) -> bool {
        self.schedule(from == host.owner(), action)
    }

    fn joined(&mut self, host: &mut Host<Self>, _: PlayerId) {
        let shared = host.shared.set(Plan::KEY, &self.plan);
        debug_assert!(shared.is_ok(), "a plan is shorter than `value_bytes`");
    }

    fn took_over(&mut self, host: &mut Host<Self>) {
        self.plan = host.shared.get(Plan::KEY).unwrap_or_default();
        for (player, input) in host.inputs() {
            self.held[usize::from(player.0)] = input;
        }
    }
}

/// Whether another of the scenario's events fits in the next tick, beside `unsettled` on their way.
pub fn has_room(bots: &Bots, unsettled: usize) -> bool {
    bots.due.len() + unsettled < MAX_DUE
}
