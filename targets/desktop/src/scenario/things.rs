//! What a scenario starts with: boxes, objects out of the scene, and joints.

use std::collections::HashSet;

use rubblestep::{Fx, Material, Quat, Strength, Vec3};

use super::table::{Lines, Result, Table, Value};
use super::{Scenario, suggest};
use crate::limits;

const BOX_KEYS: &[&str] = &[
    "name",
    "at",
    "size",
    "turn",
    "static",
    "prefab",
    "hardness",
    "strength",
    "density",
    "friction",
    "restitution",
    "flammable",
    "colour",
    "color",
    "velocity",
    "spin",
];
const OBJECT_KEYS: &[&str] = &["name", "prefab", "velocity", "spin"];
const JOINT_KEYS: &[&str] = &[
    "kind",
    "a",
    "b",
    "at",
    "to",
    "axis",
    "range",
    "length",
    "frequency",
    "damping",
    "motor_speed",
    "motor_force",
    "break_force",
];
const KINDS: &[(&str, JointKind)] = &[
    ("weld", JointKind::Weld),
    ("ball", JointKind::Ball),
    ("hinge", JointKind::Hinge),
    ("slider", JointKind::Slider),
    ("spring", JointKind::Spring),
    ("rope", JointKind::Rope),
];
/// Colours of boxes that give none, by hardness.
const BOX_COLOURS: [[u8; 4]; 4] = [
    [204, 168, 116, 255],
    [184, 104, 80, 255],
    [128, 144, 164, 255],
    [88, 88, 92, 255],
];
const MOST_SPEED: f64 = 100_000.0;
const MOST_SPIN: f64 = 1000.0;
const MOST_FORCE: f64 = 2e9;

/// How a body starts out moving.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Motion {
    /// Voxels a second.
    pub velocity: Vec3,
    /// Radians a second, about the world's axes.
    pub spin: Vec3,
}

/// A material, with its strength if that is not the usual one for its hardness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stuff {
    pub material: Material,
    pub strength: Option<Strength>,
}

/// A `[[box]]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SolidBox {
    /// Where its table starts in the file.
    pub line: usize,
    /// What joints and the report call it.
    pub name: Option<String>,
    /// Its lowest corner, before any turn. Whole numbers if it is static.
    pub at: Vec3,
    /// Voxels along each side.
    pub size: [u16; 3],
    /// A turn about its centre.
    pub turn: Quat,
    /// Whether it is merged into the scene.
    pub is_static: bool,
    /// Whether it is only a pattern, for a game to spawn copies of.
    pub is_prefab: bool,
    /// What it is made of.
    pub material: Stuff,
    /// How it starts out moving.
    pub motion: Motion,
}

/// An `[[object]]`: all that lies under nodes of one name in the .vox file, as one body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    /// Where its table starts in the file.
    pub line: usize,
    /// The name of the nodes, and of the body.
    pub name: String,
    /// Whether it is only a pattern, for a game to spawn copies of.
    pub is_prefab: bool,
    /// How it starts out moving.
    pub motion: Motion,
}

/// What a joint allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JointKind {
    /// Nothing.
    Weld,
    /// Turning about a point.
    Ball,
    /// Turning about an axis.
    Hinge,
    /// Moving along an axis.
    Slider,
    /// Anything, while it pulls its ends toward a length.
    Spring,
    /// Anything within a length.
    Rope,
}

/// Drives a hinge or a slider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Motor {
    /// Radians or voxels a second.
    pub speed: Fx,
    /// The most that it uses, in newton metres or newtons.
    pub force: Fx,
}

/// How stiff a spring is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spring {
    /// Swings a second.
    pub frequency: Fx,
    /// 1 is critical.
    pub damping: Fx,
}

/// A `[[joint]]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Joint {
    /// Where its table starts in the file.
    pub line: usize,
    /// What it allows.
    pub kind: JointKind,
    /// The names of the two bodies. `None` is the scene.
    pub bodies: [Option<String>; 2],
    /// Where it holds each, in the world. They differ only for springs and ropes.
    pub points: [Vec3; 2],
    /// A hinge's or slider's axis in the world, of length one.
    pub axis: Vec3,
    /// The lowest and highest angle or travel.
    pub range: Option<[Fx; 2]>,
    /// A spring's rest length or a rope's full length.
    pub length: Fx,
    /// A spring's stiffness.
    pub spring: Spring,
    /// Its motor, if it has one.
    pub motor: Option<Motor>,
    /// Newtons at which it breaks.
    pub break_force: Option<Fx>,
}

/// The names of moving bodies so far.
type Names<'a> = HashSet<&'a str>;

pub(super) fn read(top: Table<'_>, lines: &Lines, scenario: &mut Scenario) -> Result<()> {
    let mut names = Names::new();
    scenario.objects = top.each("object", OBJECT_KEYS, |table| {
        if scenario.scene.is_none() {
            return Err(table.refuse("an object is a part of the scene, and no `scene` is given"));
        }
        let name = claim(table.need("name")?, &mut names)?;
        Ok(Object {
            line: lines.at(table.offset),
            name,
            is_prefab: is_prefab(table)?,
            motion: motion(table)?,
        })
    })?;
    scenario.boxes = top.each("box", BOX_KEYS, |table| {
        solid_box(table, lines, &mut names, scenario.strength)
    })?;
    let fixed = scenario.boxes.iter().filter(|solid| solid.is_static);
    let fixed: Names<'_> = fixed.filter_map(|solid| solid.name.as_deref()).collect();
    scenario.joints = top.each("joint", JOINT_KEYS, |table| {
        let end = |value| joint_end(value, &names, &fixed);
        let bodies = [end(table.need("a")?)?, table.get("b", end)?.flatten()];
        joint(table, lines.at(table.offset), bodies)
    })?;
    Ok(())
}

fn claim<'a>(value: Value<'a>, names: &mut Names<'a>) -> Result<String> {
    let name = value.text()?;
    if !names.insert(name) {
        return Err(value.refuse(&format!("is {name:?}, which another body already has")));
    }
    Ok(name.into())
}

fn is_prefab(table: Table<'_>) -> Result<bool> {
    let is_prefab = table.get("prefab", Value::flag)?.unwrap_or(false);
    if is_prefab {
        table.need("name")?;
        table.forbid(
            &["static", "velocity", "spin"],
            "does not apply to a prefab",
        )?;
    }
    Ok(is_prefab)
}

fn motion(table: Table<'_>) -> Result<Motion> {
    Ok(Motion {
        velocity: table
            .get("velocity", |it| it.vector(MOST_SPEED))?
            .unwrap_or_default(),
        spin: table
            .get("spin", |it| it.vector(MOST_SPIN))?
            .unwrap_or_default(),
    })
}

fn solid_box<'a>(
    table: Table<'a>,
    lines: &Lines,
    names: &mut Names<'a>,
    strength: Option<Strength>,
) -> Result<SolidBox> {
    let is_static = table.get("static", Value::flag)?.unwrap_or(false);
    let name = |it: Value<'a>| {
        if is_static {
            it.text().map(String::from)
        } else {
            claim(it, names)
        }
    };
    let solid = SolidBox {
        line: lines.at(table.offset),
        name: table.get("name", name)?,
        at: table.need("at")?.point()?,
        size: table
            .need("size")?
            .list(|side| side.whole(1..=limits::EXTENT as u16))?,
        turn: table.get("turn", Value::turn)?.unwrap_or_default(),
        is_static,
        is_prefab: is_prefab(table)?,
        material: material(table, strength)?,
        motion: motion(table)?,
    };
    if is_static
        && solid
            .at
            .to_array()
            .iter()
            .any(|at| at.floor_int() != at.ceil_int())
    {
        return Err(table
            .need("at")?
            .refuse("must be whole numbers, since the box is static"));
    }
    if is_static && (solid.turn != Quat::IDENTITY || solid.motion != Motion::default()) {
        return Err(table.refuse("a static box cannot have a `turn`, a `velocity` or a `spin`"));
    }
    Ok(solid)
}

/// One number, or that in tension and that in compression.
pub(super) fn strength(value: Value<'_>) -> Result<Strength> {
    let megapascals = |it: Value<'_>| it.number(0.001..=10_000.0);
    let [tension, compression] = if value.is_list() {
        value.list(megapascals)?
    } else {
        [megapascals(value)?; 2]
    };
    Ok(Strength::new(tension, compression))
}

/// `usual` is the strength if the table gives neither that nor a hardness.
pub(super) fn material(table: Table<'_>, usual: Option<Strength>) -> Result<Stuff> {
    let mut it = Material::DEFAULT;
    it.hardness = table
        .get("hardness", Value::hardness)?
        .unwrap_or(it.hardness);
    it.colour = table
        .colour()
        .map_or(Ok(BOX_COLOURS[it.hardness as usize]), Value::colour)?;
    let density = table.get("density", |value| value.number(1.0..=f64::from(u16::MAX)))?;
    it.density = density.map_or(it.density, |density| density.round_int() as u16);
    it.friction = table
        .get("friction", |value| value.number(0.0..=15.0))?
        .unwrap_or(it.friction);
    it.restitution = table
        .get("restitution", |value| value.number(0.0..=1.0))?
        .unwrap_or_default();
    it.flammable = table.get("flammable", Value::flag)?.unwrap_or(false);
    let usual = usual.filter(|_| table.value("hardness").is_none());
    Ok(Stuff {
        material: it,
        strength: table.get("strength", strength)?.or(usual),
    })
}

/// A static box is a part of the scene, so its name stands for that.
fn joint_end(value: Value<'_>, moving: &Names<'_>, fixed: &Names<'_>) -> Result<Option<String>> {
    let name = value.text()?;
    if moving.contains(name) || fixed.contains(name) {
        return Ok(moving.contains(name).then(|| name.into()));
    }
    let mut known: Vec<&str> = moving.union(fixed).copied().collect();
    known.sort_unstable();
    Err(value.refuse(&format!(
        "is {name:?}, which names no body; {}",
        suggest(name, &known)
    )))
}

fn joint(table: Table<'_>, line: usize, bodies: [Option<String>; 2]) -> Result<Joint> {
    if bodies[0] == bodies[1] {
        return Err(table.refuse("a joint needs two different bodies"));
    }
    let kind = table
        .get("kind", |it| it.choice(KINDS))?
        .unwrap_or(JointKind::Weld);
    table.forbid(foreign_keys(kind), "does not apply to this kind of joint")?;
    let at = table.need("at")?.point()?;
    let to = table.get("to", Value::point)?.unwrap_or(at);
    let axis = |it: Value<'_>| {
        it.point()?
            .normalize()
            .ok_or_else(|| it.refuse("cannot be zero"))
    };
    let length = table.get("length", |it| it.number(0.0..=limits::REACH))?;
    Ok(Joint {
        line,
        kind,
        bodies,
        points: [at, to],
        axis: table.get("axis", axis)?.unwrap_or(Vec3::Z),
        range: table.get("range", range)?,
        length: length.unwrap_or((to - at).length()),
        spring: Spring {
            frequency: table
                .get("frequency", |it| it.number(0.0..=60.0))?
                .unwrap_or(Fx::ONE),
            damping: table
                .get("damping", |it| it.number(0.0..=100.0))?
                .unwrap_or_default(),
        },
        motor: motor(table)?,
        break_force: table.get("break_force", force)?,
    })
}

fn foreign_keys(kind: JointKind) -> &'static [&'static str] {
    const KEYS: [&str; 8] = [
        "to",
        "length",
        "frequency",
        "damping",
        "axis",
        "range",
        "motor_speed",
        "motor_force",
    ];
    match kind {
        JointKind::Weld | JointKind::Ball => &KEYS,
        JointKind::Hinge | JointKind::Slider => &KEYS[..4],
        JointKind::Spring => &KEYS[4..],
        JointKind::Rope => &KEYS[2..],
    }
}

fn force(value: Value<'_>) -> Result<Fx> {
    value.number(0.0..=MOST_FORCE)
}

fn range(value: Value<'_>) -> Result<[Fx; 2]> {
    let range: [Fx; 2] = value.list(|end| end.number(-limits::REACH..=limits::REACH))?;
    if range.is_sorted() {
        Ok(range)
    } else {
        Err(value.refuse("must give its lower end first"))
    }
}

fn motor(table: Table<'_>) -> Result<Option<Motor>> {
    let speed = table.get("motor_speed", |it| it.number(-MOST_SPIN..=MOST_SPIN))?;
    let force = table.get("motor_force", force)?;
    let motor = Motor {
        speed: speed.unwrap_or_default(),
        force: force.unwrap_or(Fx::MAX),
    };
    Ok(speed.or(force).map(|_| motor))
}
