//! What happens during a run: holes, blasts, paint and fire.

use rubblestep::{Fx, Hardness, Hit, Pose, Strength, Vec3, Volume};

use super::table::{Lines, Result, Table, Value};
use super::things::{Stuff, material};
use crate::limits;

const HOLE_KEYS: &[&str] = &[
    "tick", "at", "radius", "to", "size", "turn", "hardness", "ragged", "rubble",
];
const BLAST_KEYS: &[&str] = &["tick", "at", "radius", "ragged", "rubble", "speed"];
const PAINT_KEYS: &[&str] = &[
    "tick",
    "at",
    "radius",
    "colour",
    "color",
    "hardness",
    "strength",
    "density",
    "friction",
    "restitution",
    "flammable",
];
/// Voxels a second, for a blast that gives none.
const BLAST_SPEED: Fx = Fx::from_int(100);
const MOST_BLAST_SPEED: f64 = 8192.0;

/// Something that happens at the start of a tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Event {
    /// Where its table starts in the file; 0 if it comes from none.
    pub line: usize,
    /// Counted from 0.
    pub tick: u32,
    /// What happens.
    pub action: Action,
}

/// A cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hole {
    /// Its smooth shape.
    pub hit: Hit,
    /// How many voxels its edge may fall short by. The run's seed picks the pattern.
    pub ragged: Fx,
    /// The share of it that is kept as chunks.
    pub rubble: Fx,
}

/// What an event does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// A `[[hole]]`.
    Hole(Hole),
    /// A `[[blast]]`: a spherical hole that also pushes.
    Blast {
        /// What it cuts.
        hole: Hole,
        /// What it pushes away from.
        centre: Vec3,
        /// The hole's radius in soft, medium and hard voxels.
        radii: [Fx; 3],
        /// Voxels a second, at the centre.
        speed: Fx,
    },
    /// A `[[paint]]`: the voxels in a sphere get another material.
    Paint {
        /// The sphere's centre.
        centre: Vec3,
        /// Its radius.
        radius: Fx,
        /// What they become.
        material: Stuff,
    },
    /// A `[[fire]]`, lit at that point.
    Fire(Vec3),
}

pub(super) fn read(
    top: Table<'_>,
    lines: &Lines,
    strength: Option<Strength>,
) -> Result<Vec<Event>> {
    let kind = |key, known, action: &dyn Fn(Table<'_>) -> Result<Action>| {
        top.each(key, known, |table| {
            let tick = table
                .get("tick", |it| it.whole(0..=limits::TICKS))?
                .unwrap_or(0);
            Ok(Event {
                line: lines.at(table.offset),
                tick,
                action: action(table)?,
            })
        })
    };
    let mut events = kind("hole", HOLE_KEYS, &|table| hole(table).map(Action::Hole))?;
    events.extend(kind("blast", BLAST_KEYS, &blast)?);
    events.extend(kind("paint", PAINT_KEYS, &|table| paint(table, strength))?);
    events.extend(kind("fire", &["tick", "at"], &|table| {
        table.need("at")?.point().map(Action::Fire)
    })?);
    events.sort_by_key(|event| (event.tick, event.line));
    Ok(events)
}

fn radius(value: Value<'_>) -> Result<Fx> {
    value.number(0.0..=limits::RADIUS)
}

fn radii(value: Value<'_>) -> Result<[Fx; 3]> {
    if value.is_list() {
        value.list(radius)
    } else {
        radius(value).map(|all| [all; 3])
    }
}

fn hole(table: Table<'_>) -> Result<Hole> {
    let at = table.need("at")?.point()?;
    let hardest = table
        .get("hardness", Value::hardness)?
        .unwrap_or(Hardness::Hard);
    let hit = match (table.value("size"), table.value("to")) {
        (Some(size), _) => Hit::volume(cuboid(table, at, size)?, hardest),
        (None, Some(to)) => Hit::volume(capsule(table, at, to)?, hardest),
        (None, None) => {
            table.forbid(&["turn"], "does not apply to a sphere")?;
            table.forbid(
                &["hardness"],
                "does not apply to a sphere: give it three radii",
            )?;
            Hit::spheres(at, radii(table.need("radius")?)?)
        }
    };
    Ok(Hole {
        hit,
        ragged: table
            .get("ragged", |it| it.number(0.0..=15.0))?
            .unwrap_or_default(),
        rubble: table
            .get("rubble", |it| it.number(0.0..=1.0))?
            .unwrap_or_default(),
    })
}

fn cuboid(table: Table<'_>, position: Vec3, size: Value<'_>) -> Result<Volume> {
    table.forbid(&["radius", "to"], "does not apply to a hole with a `size`")?;
    let size = Vec3::from_array(size.list(|side| side.number(0.0..=2.0 * limits::RADIUS))?);
    let rotation = table.get("turn", Value::turn)?.unwrap_or_default();
    Ok(Volume::Box {
        pose: Pose { position, rotation },
        half: size * Fx::HALF,
    })
}

fn capsule(table: Table<'_>, from: Vec3, end: Value<'_>) -> Result<Volume> {
    table.forbid(&["turn"], "does not apply to a capsule")?;
    let (to, longest) = (end.point()?, 2.0 * limits::RADIUS);
    if (to - from).length().to_f64() > longest {
        return Err(end.refuse(&format!("is over the limit of {longest} voxels from `at`")));
    }
    Ok(Volume::Capsule {
        from,
        to,
        radius: radius(table.need("radius")?)?,
    })
}

fn blast(table: Table<'_>) -> Result<Action> {
    Ok(Action::Blast {
        hole: hole(table)?,
        centre: table.need("at")?.point()?,
        radii: radii(table.need("radius")?)?,
        speed: table
            .get("speed", |it| it.number(0.0..=MOST_BLAST_SPEED))?
            .unwrap_or(BLAST_SPEED),
    })
}

fn paint(table: Table<'_>, strength: Option<Strength>) -> Result<Action> {
    Ok(Action::Paint {
        centre: table.need("at")?.point()?,
        radius: radius(table.need("radius")?)?,
        material: material(table, strength)?,
    })
}
