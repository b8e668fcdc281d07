//! The top of a scenario file: its settings, and the lists of tables under them.

use toml::de::DeTable;

use super::table::{Fault, Lines, Result, Table, Value};
use super::{Capacity, Error, Materials, Scenario, events, text, things};
use crate::limits;

pub(super) const SETTINGS: &[&str] = &[
    "scene",
    "ticks",
    "tick_rate",
    "seed",
    "physics",
    "materials",
    "min_piece",
    "gravity",
    "ground",
    "sleep",
    "impact_damage",
    "toughness",
    "impact_radius",
    "collapse",
    "reinforce",
    "weld_diagonals",
    "strength",
    "flammable",
];
const TABLES: &[&str] = &[
    "box", "object", "joint", "hole", "blast", "paint", "fire", "limits",
];
const MATERIALS: &[(&str, Materials)] = &[
    ("uniform", Materials::Uniform),
    ("teardown", Materials::Teardown),
];
const MOST_GRAVITY: f64 = 10_000.0;
/// Characters of a line that a syntax error quotes.
const QUOTED: usize = 60;

impl Scenario {
    /// Reads and checks the bytes of a TOML file.
    pub fn parse(bytes: &[u8]) -> std::result::Result<Self, Error> {
        let text = text::decode(bytes);
        let lines = Lines::new(&text);
        read(&text, &lines).map_err(|fault| Error::at(lines.at(fault.offset), fault.cause))
    }
}

fn read(text: &str, lines: &Lines) -> Result<Scenario> {
    check_before_parsing(text)?;
    let document = DeTable::parse(text).map_err(|error| syntax_fault(text, &error))?;
    let top = Table::new(document.get_ref(), 0, &[SETTINGS, TABLES].concat())?;
    let mut scenario = settings(top)?;
    if scenario.materials == Materials::Teardown {
        top.forbid(
            &["strength"],
            "does not apply to Teardown's materials, which each have their own",
        )?;
    }
    things::read(top, lines, &mut scenario)?;
    scenario.events = events::read(top, lines, scenario.strength)?;
    scenario.flammable = top
        .get("flammable", Value::flag)?
        .unwrap_or(scenario.has_fire());
    Ok(scenario)
}

fn check_before_parsing(text: &str) -> Result<()> {
    if let Some(offset) = text.find('\0') {
        let cause = "this is binary data, and neither a scenario nor a .vox file".into();
        return Err(Fault { offset, cause });
    }
    let (mut offset, mut tables) = (0, 0);
    for piece in text.split_inclusive(['=', '\n', ',']) {
        let code = piece.split('#').next().unwrap_or_default().trim();
        let is_header = code.starts_with('[') && code.ends_with(']');
        let key_dots = if is_header || code.ends_with('=') {
            code.matches('.').count()
        } else {
            0
        };
        tables += usize::from(is_header) + key_dots + code.matches('{').count();
        if tables > limits::TABLES {
            let cause = format!("over the limit of {} tables", limits::TABLES);
            return Err(Fault { offset, cause });
        }
        offset += piece.len();
    }
    Ok(())
}

fn syntax_fault(text: &str, error: &toml::de::Error) -> Fault {
    let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line: String = text[start..]
        .chars()
        .take_while(|&c| c != '\n')
        .take(QUOTED)
        .collect();
    Fault {
        offset,
        cause: format!("not valid TOML: {}, in `{}`", error.message(), line.trim()),
    }
}

fn settings(top: Table<'_>) -> Result<Scenario> {
    let usual = Scenario::default();
    Ok(Scenario {
        scene: top
            .get("scene", Value::text)?
            .map(|path| path.replace('\\', "/")),
        ticks: top
            .get("ticks", |it| it.whole(0..=limits::TICKS))?
            .unwrap_or(usual.ticks),
        tick_rate: top
            .get("tick_rate", |it| it.whole(20..=120))?
            .unwrap_or(usual.tick_rate),
        seed: top
            .get("seed", |it| it.whole(0..=u64::MAX))?
            .unwrap_or(usual.seed),
        physics: top.get("physics", Value::flag)?.unwrap_or(usual.physics),
        materials: top
            .get("materials", |it| it.choice(MATERIALS))?
            .unwrap_or(usual.materials),
        min_piece: top
            .get("min_piece", |it| it.whole(0..=u32::MAX))?
            .unwrap_or(usual.min_piece),
        gravity: top
            .get("gravity", |it| it.vector(MOST_GRAVITY))?
            .unwrap_or(usual.gravity),
        ground: top.get("ground", Value::flag)?.unwrap_or(usual.ground),
        sleep: top.get("sleep", Value::flag)?.unwrap_or(usual.sleep),
        impact_damage: top
            .get("impact_damage", Value::flag)?
            .unwrap_or(usual.impact_damage),
        toughness: top
            .get("toughness", |it| it.number(0.01..=1e6))?
            .unwrap_or(usual.toughness),
        impact_radius: top
            .get("impact_radius", |it| it.number(1.0..=256.0))?
            .unwrap_or(usual.impact_radius),
        collapse: top.get("collapse", Value::flag)?.unwrap_or(usual.collapse),
        reinforce: top
            .get("reinforce", Value::flag)?
            .unwrap_or(usual.reinforce),
        weld_diagonals: top
            .get("weld_diagonals", Value::flag)?
            .unwrap_or(usual.weld_diagonals),
        strength: top.get("strength", things::strength)?,
        limits: capacity(top)?,
        ..usual
    })
}

fn capacity(top: Table<'_>) -> Result<Capacity> {
    let mut capacity = Capacity::default();
    top.each(
        "limits",
        &["bodies", "bricks", "debris", "stress_bricks"],
        |table| {
            let stress = table.get("stress_bricks", |it| it.whole(1..=limits::BRICKS as u32))?;
            let bricks = table.get("bricks", |it| it.whole(1..=limits::POOL_BRICKS))?;
            let bodies = table.get("bodies", |it| it.whole(1..=limits::BODIES))?;
            let debris = table.get("debris", |it| it.whole(0..=limits::BODIES))?;
            capacity = Capacity {
                bodies: bodies.or(capacity.bodies),
                bricks: bricks.or(capacity.bricks),
                debris: debris.or(capacity.debris),
                stress_bricks: stress.or(capacity.stress_bricks),
            };
            Ok(())
        },
    )?;
    Ok(capacity)
}
