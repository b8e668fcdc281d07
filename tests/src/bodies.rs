//! Worlds of boxes and rubble, set up and measured in floats.

use std::array::from_fn;

use rubblestep::*;

use crate::model::cells_of;
use crate::scenes::rotation;

pub const GRAVITY: f64 = 98.1;
/// Friction 0.6 and no bounce, as dense as water.
pub const PLAIN: MaterialId = MaterialId::new(0, 1);
pub const LIGHTEST: MaterialId = MaterialId::new(0, 2);
pub const HEAVIEST: MaterialId = MaterialId::new(0, 3);
pub const ICE: MaterialId = MaterialId::new(0, 4);
pub const RUBBER: MaterialId = MaterialId::new(0, 5);
pub const MIST: MaterialId = MaterialId::new(0, 6);

pub fn fx(value: f64) -> Fx {
    Fx::from_f64(value)
}

pub fn vec(parts: [f64; 3]) -> Vec3 {
    Vec3::from_f64(parts)
}

pub fn world_with(limits: &Limits, change: impl FnOnce(&mut Settings)) -> World<'static> {
    let (mut world, mut settings) = (World::owned(limits).unwrap(), Settings::DEFAULT);
    world.keep_commands(false);
    change(&mut settings);
    world.set_settings(&settings).unwrap();
    let mut define = |id, change: fn(&mut Material)| {
        let mut material = Material::DEFAULT;
        change(&mut material);
        world.edit().define_material(id, &material).unwrap();
    };
    define(LIGHTEST, |material| material.density = 1);
    define(HEAVIEST, |material| material.density = u16::MAX);
    define(ICE, |material| material.friction = Fx::ZERO);
    define(RUBBER, |material| material.restitution = Fx::ONE);
    define(MIST, |material| material.collides = false);
    world
}

pub fn world(change: impl FnOnce(&mut Settings)) -> World<'static> {
    let mut limits = Limits::new(1 << 16, 256);
    limits.anchors = 256;
    world_with(&limits, change)
}

/// Room for a few dozen boxes, which is quicker to make.
pub fn small_world(change: impl FnOnce(&mut Settings)) -> World<'static> {
    let mut limits = Limits::new(2048, 64);
    limits.joints = 64;
    world_with(&limits, change)
}

/// Defines a material that no body has yet.
pub fn material(
    world: &mut World<'_>,
    density: u16,
    friction: f64,
    restitution: f64,
) -> MaterialId {
    let (id, mut material) = (
        MaterialId::new(0, 10 + world.bodies().count() as u8),
        Material::DEFAULT,
    );
    (material.density, material.friction, material.restitution) =
        (density, fx(friction), fx(restitution));
    world.edit().define_material(id, &material).unwrap();
    id
}

/// No gravity, ground or sleep.
pub fn space() -> World<'static> {
    world(|settings| {
        (settings.gravity, settings.ground, settings.sleep) = (Vec3::ZERO, false, false)
    })
}

pub fn block(
    world: &mut World<'_>,
    kind: BodyKind,
    at: [f64; 3],
    size: [u16; 3],
    material: MaterialId,
) -> BodyId {
    world
        .edit()
        .spawn(&BodyDef::new(kind).at(vec(at)), &Block::new(size, material))
        .unwrap()
}

pub fn loose(world: &mut World<'_>, at: [f64; 3], size: [u16; 3]) -> BodyId {
    block(world, BodyKind::Dynamic, at, size, PLAIN)
}

pub fn fixed(world: &mut World<'_>, at: [f64; 3], size: [u16; 3]) -> BodyId {
    anchored(world, at, size, &Block::new(size, PLAIN))
}

/// A static body of that size, held by its lowest layer.
pub fn anchored(
    world: &mut World<'_>,
    at: [f64; 3],
    size: [u16; 3],
    voxels: &dyn VoxelSource,
) -> BodyId {
    let def = BodyDef::new(BodyKind::Static).at(vec(at));
    let body = world.edit().spawn(&def, voxels).unwrap();
    let (min, max) = ([0; 3], [size[0], size[1], 1]);
    world
        .edit()
        .add_anchor(body, VoxelBox { min, max })
        .unwrap();
    body
}

/// Turns a body about its centre of mass.
pub fn turn(world: &mut World<'_>, body: BodyId, rotation: Quat) {
    let (own, centre) = (
        world.body(body).unwrap().mass().centre,
        world.motion(body).unwrap().centre,
    );
    world
        .edit()
        .set_pose(
            body,
            &Pose {
                position: centre - rotation.rotate(own),
                rotation,
            },
        )
        .unwrap();
}

/// 8³ bodies, each with a ball bitten from one face, turned at random, in staggered layers.
pub fn drop_pile(world: &mut World<'_>, random: &mut Random, [across, layers]: [u16; 2]) {
    for n in 0..across * across * layers {
        let (layer, radius) = (n / (across * across), random.range(2..=4));
        let bitten = FromFn::new([8; 3], |voxel| {
            let apart: [i32; 3] = from_fn(|axis| 2 * i32::from(voxel[axis]) + 1 - [8, 8, 16][axis]);
            u8::from(apart.iter().map(|along| along * along).sum::<i32>() > 4 * radius * radius)
        });
        let [x, y] =
            [n % across, n / across % across].map(|place| f64::from(14 * place + 7 * (layer % 2)));
        let def = BodyDef::new(BodyKind::Dynamic).at(vec([x, y, 4.0 + 14.0 * f64::from(layer)]));
        let body = world.edit().spawn(&def, &bitten).unwrap();
        turn(world, body, rotation(random));
    }
}

pub fn run(world: &mut World<'_>, seconds: f64) {
    for _ in 0..(seconds * f64::from(world.settings().tick_rate)).round() as u32 {
        let report = world.step();
        world.check_invariants();
        assert!(
            !report.contacts_full && report.refused.is_none(),
            "{report:?}"
        );
    }
}

pub fn centre(world: &World<'_>, body: BodyId) -> [f64; 3] {
    world.motion(body).unwrap().centre.to_f64()
}

pub fn velocity(world: &World<'_>, body: BodyId) -> [f64; 3] {
    world.motion(body).unwrap().velocity.to_f64()
}

pub fn all_asleep(world: &World<'_>) -> bool {
    world
        .bodies()
        .all(|body| world.motion(body.id()).unwrap().asleep)
}

/// For each unit of mass, along the world's axes.
pub fn angular_momentum(world: &World<'_>, body: BodyId) -> Vec3 {
    let (rotation, spin) = (
        world.body(body).unwrap().pose().rotation,
        world.motion(body).unwrap().spin,
    );
    rotation.rotate(
        world.body(body).unwrap().mass().inertia_per_mass * rotation.conjugate().rotate(spin),
    )
}

/// Kinetic and potential, over all dynamic bodies.
pub fn energy(world: &World<'_>) -> f64 {
    let own = |body: BodyRef<'_>| {
        let motion = world.motion(body.id()).unwrap();
        let kinetic = motion.velocity.dot(motion.velocity)
            + motion.spin.dot(angular_momentum(world, body.id()));
        body.mass().mass.to_f64()
            * (kinetic.to_f64() / 2.0 - world.settings().gravity.dot(motion.centre).to_f64())
    };
    world
        .bodies()
        .filter(|body| body.kind() == BodyKind::Dynamic)
        .map(own)
        .sum()
}

/// The height of the lowest corner of a body's box.
pub fn lowest_corner(world: &World<'_>, body: BodyId) -> f64 {
    let body = world.body(body).unwrap();
    let ends = [body.bounds().min, body.bounds().max];
    let corner = |n: usize| vec(from_fn(|axis| ends[n >> axis & 1][axis].into()));
    (0..8)
        .map(|n| body.pose().to_world(corner(n)).z.to_f64())
        .fold(f64::MAX, f64::min)
}

/// How many voxels have their centre under the ground or inside another body.
pub fn sunken_voxels(world: &World<'_>) -> usize {
    let mut sunken = 0;
    for body in world
        .bodies()
        .filter(|body| body.kind() == BodyKind::Dynamic)
    {
        for voxel in cells_of(body).into_keys() {
            let point = body
                .pose()
                .to_world(vec(voxel.map(|along| f64::from(along) + 0.5)));
            let inside = world.cast_ray_where(point, Vec3::Z, Fx::ZERO, &mut |other| {
                other.id() != body.id()
            });
            sunken +=
                usize::from(inside.is_some() || world.settings().ground && point.z < Fx::ZERO);
        }
    }
    sunken
}

#[track_caller]
pub fn assert_near<const N: usize>(got: [f64; N], expected: [f64; N], slack: f64) {
    let near = got
        .iter()
        .zip(expected)
        .all(|(got, expected)| (got - expected).abs() <= slack);
    assert!(near, "{got:?} is not within {slack} of {expected:?}");
}

pub fn between(random: &mut Random, low: f64, high: f64) -> f64 {
    low + random.fraction().to_f64() * (high - low)
}

/// A dynamic box of a new material, with its middle at `middle`.
pub fn box_at(
    world: &mut World<'_>,
    middle: [f64; 3],
    size: [u16; 3],
    density: u16,
    [friction, restitution]: [f64; 2],
) -> BodyId {
    let id = material(world, density, friction, restitution);
    block(
        world,
        BodyKind::Dynamic,
        from_fn(|axis| middle[axis] - f64::from(size[axis]) / 2.0),
        size,
        id,
    )
}

/// The same as [`space`], with room for fewer.
pub fn small_space(tick_rate: u32) -> World<'static> {
    small_world(|it| {
        (it.tick_rate, it.gravity, it.ground, it.sleep) = (tick_rate, Vec3::ZERO, false, false)
    })
}
