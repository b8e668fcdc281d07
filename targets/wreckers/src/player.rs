//! What a player can do: walk, look, and use the tools.

use rubblestep::game::Context;
use rubblestep::gameplay::{
    CharacterInput, Damage, DamageKind, DamageLog, Fire, RigidCharacter, VehicleInput,
};
use rubblestep::{Blast, BodyId, BodyRef, Error, Filter, Fx, Hit, SweepHit, Vec3, Volume, World};
use serde::{Deserialize, Serialize};

use crate::{Explosion, Wreckers, town};

const EYE: Vec3 = Vec3::from_ints(0, 0, 16);
/// In voxels a second.
const WALK: Fx = Fx::from_int(45);
const JUMP: Fx = Fx::from_int(45);
const THROW: Fx = Fx::from_int(120);
/// In voxels a tick.
const ROCKET_SPEED: Fx = Fx::from_int(6);

/// What a player holds down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// How hard to go forward and to the left, up to ±100.
    pub stick: [i8; 2],
    /// To the left of +x, and up, in 65,536ths of a turn.
    pub look: [i16; 2],
    /// Jumps, or brakes.
    pub jump: bool,
}

impl Input {
    /// As angles in radians.
    pub fn angles(&self) -> [Fx; 2] {
        self.look
            .map(|it| Fx::from_ratio(it.into(), 32_768) * Fx::PI)
    }

    fn aim(&self) -> Vec3 {
        let [(left, ahead), (up, level)] = self.angles().map(Fx::sin_cos);
        Vec3::new(ahead * level, left * level, up)
    }

    fn walking(&self) -> CharacterInput {
        let ([forward, left], (sin, cos)) = (self.stick.map(share), self.angles()[0].sin_cos());
        let way = Vec3::new(
            forward * cos - left * sin,
            forward * sin + left * cos,
            Fx::ZERO,
        );
        let mut input = CharacterInput::new(way * WALK / way.length().max(Fx::ONE));
        input.jump = if self.jump { JUMP } else { Fx::ZERO };
        input.hold = self.aim() * Fx::from_int(13) + Vec3::from_ints(0, 0, 3);
        input
    }

    pub(crate) fn driving(&self) -> VehicleInput {
        VehicleInput::new(
            share(self.stick[0]),
            share(self.stick[1]),
            Fx::from_int(self.jump.into()),
        )
    }
}

fn share(percent: i8) -> Fx {
    Fx::from_ratio(percent.into(), 100)
}

/// What a player can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tool {
    /// Knocks a hole in what is near.
    Hammer,
    /// Flies straight, and blows up.
    Rocket,
    /// Lights wood.
    Torch,
    /// Puts flames out.
    Hose,
    /// Picks a piece up, or throws it.
    Hands,
}

/// Someone in the game.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Player {
    /// Their body, unless they drive.
    pub person: Option<RigidCharacter>,
    /// What they last held down.
    pub input: Input,
    /// Voxels that their hammer, rockets and driving have knocked out or loose.
    pub score: u64,
    /// Ticks until they can use a tool again.
    wait: u8,
}

pub(crate) fn appear(
    world: &mut World<'_>,
    seat: usize,
    at: Vec3,
) -> Result<RigidCharacter, Error> {
    RigidCharacter::spawn(world, at, RigidCharacter::SIZE, town::overalls(seat))
}

/// Where a driver can get out of the truck: on its roof, or else beside it, but not beyond a wall.
pub(crate) fn room_near(world: &World<'_>, truck: BodyId) -> Option<Vec3> {
    let middle = world.motion(truck)?.centre;
    let places = [
        [0, 0, 16],
        [0, 16, -8],
        [0, -16, -8],
        [16, 0, -8],
        [-16, 0, -8],
    ];
    let mut places = places
        .into_iter()
        .map(|[x, y, z]| middle + Vec3::from_ints(x, y, z));
    places.find(|&feet| {
        let body = Volume::between(
            feet - Vec3::from_ints(3, 3, 0),
            feet + Vec3::from_ints(3, 3, 18),
        );
        let way = feet + EYE - middle;
        world.overlap(&body, Filter::ALL, &mut []) == Ok(0)
            && cast(world, middle, way, way.length(), truck).is_none()
    })
}

/// Does `work`, and gives the score for what it breaks at the places that `count`.
pub(crate) fn scored<T>(
    count: impl Fn(Vec3) -> bool,
    work: impl FnOnce(&mut DamageLog<'_>) -> Result<T, Error>,
) -> Result<u64, Error> {
    let (mut entries, mut scratch) = ([Damage::default(); 96], [0; 32]);
    let mut log = DamageLog::new(&mut entries, &mut scratch);
    work(&mut log)?;
    let lost = log
        .entries()
        .iter()
        .filter(|it| matches!(it.kind, DamageKind::Taken | DamageKind::Piece));
    Ok(lost.filter(|it| count(it.point)).map(|it| it.voxels).sum())
}

fn cast(world: &World<'_>, from: Vec3, way: Vec3, range: Fx, except: BodyId) -> Option<SweepHit> {
    world.sweep_ray_where(from, way, range, Filter::ALL, &|it: BodyRef<'_>| {
        it.id() != except
    })
}

impl Player {
    pub(crate) fn new(world: &mut World<'_>, seat: usize) -> Result<Self, Error> {
        Ok(Self {
            person: Some(appear(world, seat, town::start(seat))?),
            input: Input::default(),
            score: 0,
            wait: 0,
        })
    }

    /// Where they look from, unless they drive.
    pub fn eye(&self, world: &World<'_>) -> Option<Vec3> {
        let middle = world.motion(self.person?.body)?.centre;
        Some(middle + EYE - Vec3::Z * Fx::from_int((RigidCharacter::SIZE[2] / 2).into()))
    }

    pub(crate) fn update(&mut self, world: &mut World<'_>, input: Input) -> Result<(), Error> {
        (self.input, self.wait) = (input, self.wait.saturating_sub(1));
        self.person
            .as_mut()
            .map_or(Ok(()), |it| it.update(world, &input.walking()))
    }

    /// Gives the rocket, if it fires one.
    pub(crate) fn use_tool(
        &mut self,
        world: &mut World<'_>,
        seat: usize,
        tool: Tool,
    ) -> Result<Option<Rocket>, Error> {
        let (eye, aim) = (self.eye(world), self.input.aim());
        let (Some(person), Some(eye), 0) = (&mut self.person, eye, self.wait) else {
            return Err(Error::Invalid("tool"));
        };
        let reach = Fx::from_int(if matches!(tool, Tool::Torch | Tool::Hose) {
            70
        } else {
            30
        });
        self.wait = if tool == Tool::Rocket { 30 } else { 12 };
        match (tool, cast(world, eye, aim, reach, person.body)) {
            (Tool::Rocket, _) => {
                let (shooter, seat) = (person.body, seat as u8);
                return Ok(Some(Rocket {
                    position: eye,
                    way: aim,
                    shooter,
                    seat,
                    fuel: 180,
                }));
            }
            (Tool::Hands, _) if person.carried.is_some() => person.throw(world, aim * THROW)?,
            (_, None) => {}
            (Tool::Hands, Some(hit)) => person.pick_up(world, hit.target.unwrap_or_default().0)?,
            (Tool::Torch, Some(hit)) => _ = Fire::DEFAULT.ignite(world, hit.point)?,
            (Tool::Hose, Some(hit)) => _ = Fire::put_out(world, hit.point, Fx::from_int(14))?,
            (Tool::Hammer, Some(hit)) => {
                let dent = Hit::spheres(hit.point, [5, 3, 0].map(Fx::from_int))
                    .ragged(world.tick() as u16, Fx::ONE);
                self.score += scored(|_| true, |log| log.hit(world, &dent, Fx::HALF))?;
            }
        }
        Ok(None)
    }
}

/// A rocket in flight.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rocket {
    /// Where it is.
    pub position: Vec3,
    way: Vec3,
    shooter: BodyId,
    seat: u8,
    /// In ticks.
    fuel: u8,
}

impl Rocket {
    /// How far it flies in a tick.
    pub fn stride(&self) -> Vec3 {
        self.way * ROCKET_SPEED
    }

    /// Says whether it flies on.
    pub(crate) fn fly(
        &mut self,
        context: &mut Context<Wreckers>,
        players: &mut [Option<Player>],
    ) -> bool {
        let Some(hit) = cast(
            context.world,
            self.position,
            self.way,
            ROCKET_SPEED,
            self.shooter,
        ) else {
            (self.position, self.fuel) =
                (self.position + self.stride(), self.fuel.saturating_sub(1));
            return self.fuel > 0;
        };
        let mut blast = Blast::new(hit.point, Fx::from_int(12));
        (blast.radii, blast.ragged, blast.rubble) = (
            [12, 10, 2].map(Fx::from_int),
            Fx::from_int(2),
            Fx::from_ratio(1, 4),
        );
        let score = scored(|_| true, |log| log.blast(context.world, &blast, |_| {})).unwrap_or(0);
        if let Some(Some(player)) = players.get_mut(usize::from(self.seat)) {
            player.score += score;
        }
        context.emit(Explosion(hit.point.to_array().map(Fx::round_int)));
        false
    }
}
