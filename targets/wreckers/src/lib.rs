//! Wreckers: up to four people bring a tower below a line, with hammers, rockets, fire and a truck.
//!
//! This file has the rules. There is no network code, and nothing that draws.

#![no_std]

#[cfg(feature = "rig")]
mod bots;
mod player;
mod town;

use rubblestep::game::{Context, Focus, Game};
use rubblestep::gameplay::{Fire, Pin, Vehicle, VehicleInput};
use rubblestep::net::{PeerId, PlayerId};
use rubblestep::{Error, Filter, Fx, Leaves, Limits, Vec3, Volume, World};
use serde::{Deserialize, Serialize};

#[cfg(feature = "rig")]
pub use bots::RIG;
pub use player::{Input, Player, Rocket, Tool};

/// How many can play.
pub const PLAYERS: usize = 4;
/// The round is won when nothing stands higher than this.
pub const LINE: i32 = 60;
/// Room for the town and its rubble.
pub const LIMITS: Limits = {
    let mut limits = Limits::new(6144, 512).with_stress(2048);
    (limits.joints, limits.journal_bytes) = (Fire::DEFAULT.most_flames + 8, 32 << 20);
    // Every peer simulates, so none needs the commands.
    limits.stream_bytes = 0;
    limits
};
/// How near the truck's middle one must be to get in.
const DOOR: Fx = Fx::from_int(50);
/// A rocket reaches across the town, so the budget alone decides which pieces are predicted.
const SIGHT: Fx = Fx::from_int(400);

/// All that the world does not hold.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Wreckers {
    /// By seat.
    pub players: [Option<Player>; PLAYERS],
    /// Whoever has no body of their own drives it.
    pub truck: Vehicle,
    /// Those in flight.
    pub rockets: heapless::Vec<Rocket, 12>,
    /// On the tower's tip.
    pub flag: Pin,
    /// Of this round, until it is won.
    pub ticks: u32,
    /// Whether it is.
    pub is_won: bool,
}

/// What a player does once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Uses a tool where the player looks.
    Use(Tool),
    /// Gets into the truck, or out.
    Drive,
    /// Builds the town again.
    Restart,
}

/// A rocket went off. A rollback that moves it by less than a voxel shows no second flash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Explosion(pub [i32; 3]);

impl Wreckers {
    /// Builds the town in an empty world.
    pub fn start(world: &mut World<'_>) -> Result<Self, Error> {
        let (truck, flag) = town::build(world)?;
        Ok(Self {
            truck,
            flag,
            ..Self::default()
        })
    }

    /// Whether `player` could get into the truck now.
    pub fn can_board(&self, world: &World<'_>, player: &Player) -> bool {
        let is_free = self.players.iter().flatten().all(|it| it.person.is_some());
        let truck = world.motion(self.truck.body).zip(player.person);
        is_free
            && truck.is_some_and(|(truck, person)| (truck.centre - person.position).length() < DOOR)
    }

    /// What the peer of that seat should predict first: its player, or the truck that they drive.
    pub fn focus(&self, world: &World<'_>, PlayerId(seat): PlayerId) -> Option<Focus> {
        let player = self.players.get(usize::from(seat))?.as_ref()?;
        let body = player.person.map_or(self.truck.body, |it| it.body);
        Some(Focus::new(world.motion(body)?.centre, SIGHT))
    }

    fn play(&mut self, context: &mut Context<Self>) -> Result<(), Error> {
        let mut driving = VehicleInput::PARKED;
        for (seat, input) in context.inputs() {
            let Some(Some(player)) = self.players.get_mut(usize::from(seat.0)) else {
                continue;
            };
            player.update(context.world, input)?;
            if player.person.is_none() {
                driving = input.driving();
            }
        }
        self.truck.update(context.world, &driving)?;
        self.rockets
            .retain_mut(|rocket| rocket.fly(context, &mut self.players));
        Fire::DEFAULT.burn(context.world)?;
        Ok(())
    }

    /// What breaks near the truck is the driver's doing.
    fn step(&mut self, world: &mut World<'_>) {
        let truck = world.motion(self.truck.body);
        let is_near = |point: Vec3| truck.is_some_and(|it| (it.centre - point).length() < DOOR);
        let score = player::scored(is_near, |log| Ok(log.step(world))).unwrap_or(0);
        if let Some(driver) = self
            .players
            .iter_mut()
            .flatten()
            .find(|it| it.person.is_none())
        {
            driver.score += score;
        }
    }

    fn judge(&mut self, world: &mut World<'_>) -> Result<(), Error> {
        let has_truck = world.body(self.truck.body).is_some();
        for (seat, player) in self.players.iter_mut().enumerate() {
            match player.as_mut().map(|it| &mut it.person) {
                Some(Some(person)) if person.is_crushed(world) => {
                    person.teleport(world, town::start(seat))?
                }
                Some(person @ None) if !has_truck => {
                    *person = Some(player::appear(world, seat, town::start(seat))?)
                }
                _ => {}
            }
        }
        if !self.is_won {
            self.ticks += 1;
            let sky = Volume::between(
                Vec3::from_ints(-500, -500, LINE),
                Vec3::from_ints(500, 500, 500),
            );
            self.is_won =
                self.ticks.is_multiple_of(30) && world.overlap(&sky, Filter::ALL, &mut [])? == 0;
        }
        Ok(())
    }

    fn carry_out(
        &mut self,
        world: &mut World<'_>,
        seat: usize,
        action: Action,
    ) -> Result<bool, Error> {
        let Some(mut player) = self.players[seat] else {
            return Ok(false);
        };
        match (action, player.person) {
            (Action::Use(tool), _) => {
                let rocket = player.use_tool(world, seat, tool)?;
                // Beyond the limit, a rocket is a dud.
                _ = rocket.map(|it| self.rockets.push(it));
            }
            (Action::Drive, Some(person)) if self.can_board(world, &player) => {
                world.edit().remove_body(person.body)?;
                player.person = None;
            }
            (Action::Drive, Some(_)) => return Ok(false),
            (Action::Drive, None) => {
                let at = player::room_near(world, self.truck.body).unwrap_or(town::start(seat));
                player.person = Some(player::appear(world, seat, at)?);
            }
            (Action::Restart, _) => {
                let seats = self.players.map(|it| it.is_some());
                world.clear();
                *self = Self::start(world)?;
                for seat in (0..PLAYERS).filter(|&seat| seats[seat]) {
                    self.players[seat] = Some(Player::new(world, seat)?);
                }
                return Ok(true);
            }
        }
        self.players[seat] = Some(player);
        Ok(true)
    }
}

/// A world that has run full refuses an edit on every peer alike, so the game goes on without it.
impl Game for Wreckers {
    const NAME: &str = "wreckers";
    type Input = Input;
    type Action = Action;
    type Event = Explosion;

    fn tick(&mut self, context: &mut Context<Self>) {
        _ = self.play(context);
        self.step(context.world);
        _ = self.judge(context.world);
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, action: Action) -> bool {
        let mut seats = context
            .inputs()
            .filter(|&(seat, _)| context.peer_of(seat) == Some(from));
        let Some((seat, input)) = seats.next() else {
            return false;
        };
        let Some(Some(player)) = self.players.get_mut(usize::from(seat.0)) else {
            return false;
        };
        player.input = input;
        self.carry_out(context.world, seat.0.into(), action) == Ok(true)
    }

    fn joined(&mut self, context: &mut Context<Self>, PlayerId(seat): PlayerId) {
        if let Some(player) = self.players.get_mut(usize::from(seat)) {
            *player = Player::new(context.world, seat.into()).ok();
        }
    }

    fn left(&mut self, context: &mut Context<Self>, PlayerId(seat): PlayerId) {
        let player = self
            .players
            .get_mut(usize::from(seat))
            .and_then(Option::take);
        if let Some(person) = player.and_then(|it| it.person) {
            _ = context.world.edit().remove_body(person.body);
        }
    }

    fn predicts(&self, action: &Action) -> bool {
        *action != Action::Restart
    }
}
