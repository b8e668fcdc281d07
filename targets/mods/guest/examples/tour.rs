//! Calls every import, and checks each result against what physics says that it must be. It needs
//! a world with ground and nothing near x = -500, and prints "tour over" after 90 ticks.

use rubblestep_guest::gameplay::{self, Character, Trigger, Vehicle, WheelDef};
use rubblestep_guest::joints::{self, JointDef, JointKind};
use rubblestep_guest::room::{self, Draw};
use rubblestep_guest::world::{self, BodyDef, ContactKind, Hardness, Kind, Material};
use rubblestep_guest::{Error, Id, Mod, Pose, Result, Vec3, Volume};

const UP: Vec3 = Vec3::new(0.0, 0.0, 1.0);
const AHEAD: Vec3 = Vec3::new(1.0, 0.0, 0.0);

#[derive(Default)]
struct Tour {
    ticks: u32,
    wood: u16,
    dropped: Id,
    hinge: Id,
    landed: bool,
    person: Character,
    car: Vehicle,
}

fn at(y: f64, z: f64) -> Vec3 {
    Vec3::new(-500.0, y, z)
}

#[track_caller]
fn near(found: f64, wanted: f64) {
    assert!(
        (found - wanted).abs() <= 0.05 * wanted.abs().max(1.0),
        "{found} is not {wanted}"
    );
}

impl Tour {
    fn block(&self, kind: Kind, corner: Vec3, size: [u16; 3]) -> Result<Id> {
        world::spawn(&BodyDef::new(kind, corner), size, self.wood, &[])
    }

    fn query_and_break(&self) -> Result {
        let wall = self.block(Kind::Static, at(0.0, 0.0), [10, 10, 20])?;
        world::add_anchor(wall, [0; 3], [10, 10, 1])?;
        world::set_tag(wall, 7)?;
        let body = world::body(wall)?;
        assert_eq!(
            (body.kind, body.tag, body.voxels, body.bounds[1]),
            (Kind::Static, 7, 2000, [10, 10, 20])
        );
        near(body.mass, 1000.0);
        assert_eq!(world::material_at(wall, [9, 9, 19])?, self.wood);
        let over = at(5.5, 50.0) + AHEAD * 2.5;
        let ray = world::sweep_ray(over, UP * -1.0, 99.0, Id::NONE)?.unwrap();
        assert_eq!(
            (ray.body, ray.voxel, ray.normal, ray.distance),
            (wall, [2, 5, 19], UP, 30.0)
        );
        near(
            world::sweep_box(Pose::at(over), Vec3::new(1.0, 1.0, 2.0), UP * -99.0, wall)?
                .unwrap()
                .distance,
            48.0,
        );
        assert_eq!(
            world::overlap(Volume::Capsule(over, ray.point, 2.0))?,
            [wall]
        );

        let pin = joints::pin(wall, ray.point)?;
        let slice = Volume::Box(Pose::at(at(0.0, 10.0)), Vec3::new(20.0, 20.0, 1.0));
        let cut = world::hit(slice, Hardness::Soft, 0.0, Id::NONE)?;
        assert_eq!((cut.removed, cut.pieces), (200, 1));
        let (top, place) = joints::pin_locate(pin)?;
        assert_eq!(
            (world::bodies()?.last(), place.position),
            (Some(&top), ray.point)
        );
        joints::remove_joint(pin.joint)?;
        world::remove_body(top)?;
        assert_eq!(world::motion(top), Err(Error::STALE_ID));

        assert!(gameplay::ignite(at(5.0, 5.0))?);
        assert_eq!(gameplay::flames()?[0].body, wall);
        assert_eq!(gameplay::put_out(at(5.0, 5.0), 5.0)?, 1);
        let before = world::totals()?.removed;
        let blast = world::blast(at(0.0, 0.0), 3.0, 50.0, 0.0)?;
        assert_eq!((blast.removed, world::totals()?.removed - before), (17, 17));
        Ok(())
    }

    fn push_and_join(&mut self) -> Result {
        let index = self.wood as u8;
        let pattern = world::spawn(
            &BodyDef::new(Kind::Prefab, Vec3::ZERO),
            [3, 1, 1],
            self.wood,
            &[index, index, 0],
        )?;
        let copy = world::spawn_prefab(&BodyDef::new(Kind::Kinematic, at(50.0, 90.0)), pattern)?;
        world::set_kind(copy, Kind::Dynamic)?;
        world::set_pose(copy, Pose::at(at(50.0, 40.0)))?;
        world::set_debris(copy, false)?;
        world::set_gravity_scale(copy, 0.0)?;
        world::set_filter(copy, 2, 2)?;
        world::lock_rotation(copy, true)?;
        world::set_velocity(copy, UP, Vec3::ZERO)?;
        world::apply_impulse(copy, UP * 2.0, at(50.5, 40.5))?;
        world::apply_force(copy, AHEAD, Vec3::ZERO)?;
        near(world::motion(copy)?.velocity.z, 3.0);
        let around = Volume::Sphere(at(50.0, 40.0), 5.0);
        assert_eq!(Trigger::default().update(around)?, [(copy, true)]);

        let arm = self.block(Kind::Dynamic, at(100.0, 20.0), [4; 3])?;
        self.hinge = joints::add_joint(&JointDef::new(
            JointKind::Hinge,
            [arm, Id::NONE],
            world::motion(arm)?.centre,
        ))?;
        joints::set_motor(self.hinge, 1.0, 1e5)?;
        joints::set_joint_limits(self.hinge, -0.5, 0.75)
    }
}

impl Mod for Tour {
    fn start(&mut self) -> Result {
        let mut wood = Material::new(0x906030FF, Hardness::Soft, 500);
        wood.flammable = true;
        self.wood = world::define_material(&wood)?;
        assert_eq!(world::define_material(&wood)?, self.wood);
        assert!(world::random(5)? < 5 && world::contact_events() == Err(Error::NOT_HERE));
        self.query_and_break()?;
        self.push_and_join()?;
        self.dropped = self.block(Kind::Dynamic, at(150.0, 5.0), [4; 3])?;
        let mut flesh = Material::new(0xE08030FF, Hardness::Unbreakable, 123);
        flesh.friction = 0.0;
        self.person =
            gameplay::character(at(300.0, 0.0), [6, 6, 18], world::define_material(&flesh)?)?;
        self.person.teleport(at(200.0, 0.0))?;
        self.person.throw(UP)?;
        let wheel = |(x, y)| WheelDef {
            mount: Vec3::new(x, y, 0.0),
            steered: x > 9.0,
            driven: true,
        };
        let wheels = [(2.0, 1.0), (2.0, 11.0), (18.0, 1.0), (18.0, 11.0)].map(wheel);
        self.car = gameplay::vehicle(
            self.block(Kind::Dynamic, at(250.0, 6.0), [20, 12, 4])?,
            &wheels,
        )?;

        room::set_shared(1, b"more than one word")?;
        assert_eq!(room::shared(1)?, b"more than one word");
        room::remove_shared(1)?;
        assert_eq!(room::shared(1), Err(Error::NO_SUCH_KEY));
        room::show(
            1,
            &[
                Draw::Box([1, 2], 0x01020304, [3, 4]),
                Draw::Text([5, 6], 0xFF, "é".into()),
            ],
        )
    }

    fn joined(&mut self, player: u32) -> Result {
        let (state, players) = (room::state()?, room::players()?);
        let own = players.iter().find(|it| it.id == player).unwrap();
        assert_eq!(
            (own.input.len(), state.me),
            (16, u32::from(state.is_hybrid) * state.owner)
        );
        if state.is_hybrid {
            room::control(player, self.dropped)?;
            room::call(own.peer, b"ping")?;
        }
        Ok(())
    }

    fn client_call(&mut self, call: &[u8]) -> Result {
        assert_eq!(
            world::remove_body(world::bodies()?[0]),
            Err(Error::NOT_HERE)
        );
        room::act(call)
    }

    fn drive(&mut self, body: Id, input: &[u8]) -> Result {
        world::apply_force(body, UP * input[15].into(), Vec3::ZERO)
    }

    fn act(&mut self, from: u32, action: &[u8]) -> Result<bool> {
        room::emit(&[action, &[from as u8]].concat()).map(|()| true)
    }

    fn tick(&mut self) -> Result {
        self.person.update(AHEAD * 20.0, 0.0, Vec3::ZERO)?;
        self.car.update(0.2, 0.0, 0.0)
    }

    fn stepped(&mut self) -> Result {
        let is_landing = |it: &world::ContactEvent| {
            it.kind == ContactKind::Began && it.bodies == [self.dropped, Id::NONE]
        };
        self.landed |= world::contact_events()?.iter().any(is_landing);
        self.ticks += 1;
        if self.ticks == 90 {
            assert!(
                self.landed && self.person.ground_normal == UP && self.person.squeeze()? < 99.0
            );
            near(
                world::contacts(self.dropped)?
                    .iter()
                    .map(|it| it.force.z)
                    .sum(),
                32.0 * 98.1,
            );
            near(joints::joint_state(self.hinge)?.position, 0.75);
            near(world::motion(self.person.body)?.velocity.x, 20.0);
            near(world::motion(self.car.body)?.velocity.x, 15.0);
            near(self.car.wheels.iter().map(|it| it.load).sum(), 480.0 * 98.1);
            room::print("tour over")?;
        }
        Ok(())
    }
}

rubblestep_guest::export!(Tour);
