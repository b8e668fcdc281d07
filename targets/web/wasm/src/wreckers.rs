//! One player's peer in a room of the game, and what there is to draw of it.

use anyhow::{Result, bail};
use rubblestep::game::Play;
use rubblestep::gameplay::Fire;
use rubblestep::hal::Micros;
use rubblestep::net::relay::ANYONE;
use rubblestep::net::{Capacity, Config, Event, Room, Status};
use rubblestep::{Fx, Pose, Quat, Vec3, World};
use rubblestep_wreckers::{Explosion, LIMITS, LINE, PLAYERS, Player, Wreckers};
use serde::Serialize;
use serde_json::{Value, json};

use crate::playground::Serve;
use crate::protocol::{Blob, Drawing, Flash, Invitation, Order, Point, hex};
use crate::socket::Line;
use crate::view::View;

/// A joiner refuses a room that would take more memory than this.
const MOST_BYTES: u64 = 512 << 20;

pub struct Seat {
    room: Box<Room<'static, Play<'static, Wreckers>, u64>>,
    line: Line,
    view: Option<View>,
    blasts: Vec<Flash>,
    /// The last tick that was hashed, and its hash.
    check: (u64, u64),
}

/// `src/play/protocol.ts` has the same shape.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    drawing: Drawing,
    props: Vec<Prop>,
    flames: Vec<Point>,
    /// The player's eyes, or the middle of the truck that they drive.
    eye: Option<Point>,
    /// Which way that truck points, in radians.
    heading: Option<f32>,
    can_board: bool,
    seat: Option<u8>,
    scores: [Option<u64>; PLAYERS],
    line: i32,
    seconds: f32,
    is_won: bool,
    is_owner: bool,
    check: (u64, String),
    repairs: u64,
}

/// Something that is drawn, and is not made of voxels.
#[derive(Serialize)]
struct Prop {
    kind: &'static str,
    position: Point,
    rotation: [f32; 4],
}

impl Prop {
    fn new(kind: &'static str, Pose { position, rotation }: Pose) -> Self {
        Self {
            kind,
            position: position.to_f32(),
            rotation: rotation.to_f32(),
        }
    }
}

impl Seat {
    pub fn new(invitation: &Invitation) -> Result<Self> {
        let mut config = invitation
            .applied_to(Config::new(invitation.key(), 0))
            .with_room_for(&LIMITS);
        (config.capacity, config.window, config.hash_interval) =
            (Capacity::new(PLAYERS as u8, 16), 20, 60);
        config.capacity.log_bytes = 1 << 20;
        let room = if invitation.host {
            let mut world = World::owned(&LIMITS)?;
            let play = Play::owned(Wreckers::start(&mut world)?, world, config.window)?;
            let mut room = Room::owned(play, &config)?;
            room.host()?;
            room
        } else {
            Room::joining(Wreckers::default(), &config, ANYONE, MOST_BYTES)?
        };
        Ok(Self {
            room: Box::new(room),
            line: Line::new(invitation)?,
            view: None,
            blasts: Vec::new(),
            check: (0, 0),
        })
    }

    fn exchange(&mut self, now: Micros, received: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let (play, seat) = (self.room.state(), self.room.players().iter().next());
        let focus = seat.and_then(|seat| play.game().focus(play.world(), seat));
        self.room.set_focus(focus);
        self.line
            .exchange(&mut self.room, now, received, |event| match event {
                Event::Hashed { tick, hash } => self.check = (tick, hash),
                Event::Game(Explosion(at), certainty) if certainty.is_new() => {
                    self.blasts.push(Flash {
                        centre: at.map(|it| it as f32),
                        radius: 10.0,
                    })
                }
                _ => {}
            })
    }

    fn draw(&mut self, blob: &mut Blob) -> Result<Frame> {
        // A joiner has no world until it has heard from the room.
        let Some(seat) = self.room.players().iter().next() else {
            return Ok(Frame::default());
        };
        let (now, fraction) = (self.room.moment(), self.room.tick_fraction());
        let view = match &mut self.view {
            Some(view) => view,
            none => none.insert(View::new(self.room.state().world().limits())?),
        };
        let mut drawing = view.draw(self.room.state_mut().world_mut(), now, fraction, blob)?;
        drawing.blasts = std::mem::take(&mut self.blasts);

        let (game, world) = (self.room.state().game(), self.room.state().world());
        let scene = Scene {
            game,
            world,
            view,
            fraction,
        };
        let me = game
            .players
            .get(usize::from(seat.0))
            .and_then(Option::as_ref);
        let truck = scene
            .truck()
            .filter(|_| me.is_some_and(|it| it.person.is_none()));
        let flames =
            Fire::flames(world).map(|it| view.as_drawn(it.body, Pose::at(it.point), fraction));
        Ok(Frame {
            drawing,
            props: scene.props(seat.0.into()),
            flames: flames.map(|it| it.position.to_f32()).collect(),
            eye: truck
                .or_else(|| scene.head(me?))
                .map(|it| it.position.to_f32()),
            heading: truck
                .map(|it| it.rotation.rotate(Vec3::X))
                .map(|way| way.y.atan2(way.x).to_f32()),
            can_board: me.is_some_and(|me| game.can_board(world, me)),
            seat: Some(seat.0),
            scores: game.players.map(|player| player.map(|it| it.score)),
            line: LINE,
            seconds: game.ticks as f32 / world.settings().tick_rate as f32,
            is_won: game.is_won,
            is_owner: self.room.status() == Status::Owning,
            check: (self.check.0, hex(self.check.1)),
            repairs: self.room.stats().repairs,
        })
    }
}

/// The game as it is drawn, between two ticks.
struct Scene<'s> {
    game: &'s Wreckers,
    world: &'s World<'static>,
    view: &'s View,
    fraction: Fx,
}

impl Scene<'_> {
    fn head(&self, player: &Player) -> Option<Pose> {
        let [yaw, pitch] = player.input.angles();
        let rotation = Quat::from_axis_angle(Vec3::Z, yaw) * Quat::from_axis_angle(Vec3::Y, -pitch);
        let pose = Pose {
            position: player.eye(self.world)?,
            rotation,
        };
        Some(self.view.as_drawn(player.person?.body, pose, self.fraction))
    }

    fn truck(&self) -> Option<Pose> {
        let body = self.world.body(self.game.truck.body)?;
        Some(self.view.as_drawn(
            body.id(),
            body.pose() * Pose::at(body.mass().centre),
            self.fraction,
        ))
    }

    fn props(&self, seat: usize) -> Vec<Prop> {
        let Self {
            game,
            world,
            view,
            fraction,
        } = *self;
        let wheels = game
            .truck
            .wheels
            .iter()
            .flatten()
            .filter_map(|it| it.pose(world));
        let wheels =
            wheels.map(|pose| Prop::new("wheel", view.as_drawn(game.truck.body, pose, fraction)));
        let flag = game
            .flag
            .locate(world)
            .map(|(body, pose)| Prop::new("flag", view.as_drawn(body, pose, fraction)));
        let rockets = game.rockets.iter().map(|it| {
            Prop::new(
                "rocket",
                Pose::at(it.position - it.stride() * (Fx::ONE - fraction)),
            )
        });
        let others = game
            .players
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != seat);
        let heads =
            others.filter_map(|(_, player)| Some(Prop::new("head", self.head(player.as_ref()?)?)));
        wheels.chain(flag).chain(rockets).chain(heads).collect()
    }
}

impl Serve for Seat {
    fn serve(&mut self, order: Order, blob: &mut Blob) -> Result<Value> {
        match order {
            Order::Exchange {
                now_micros,
                received,
            } => Ok(json!(self.exchange(Micros(now_micros), received)?)),
            Order::Show => Ok(json!(self.draw(blob)?)),
            Order::Control { input, action } => {
                self.room.input(0, &input)?;
                // What is pressed while the room has no owner is lost, as it would be stale by then.
                Ok(json!(action.map(|action| self.room.act(&action).is_ok())))
            }
            _ => bail!("The game has no such control."),
        }
    }
}
