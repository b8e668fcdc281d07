//! rubblestep beside the libraries that do the same jobs: `cargo peers [WORD] [--json]`.
//!
//! A ratio is the peer's time over ours, on the same work. A missed target is shown, and does not
//! change the exit status: that is for a benchmark that could not run, or gave a wrong answer.

mod bandwidth;
mod contest;
mod engines;
mod frame;
mod holes;
mod journalling;
mod maths;
mod measure;
mod memory;
mod merge;
mod model;
mod parry;
mod python;
mod quality;
mod rays;
mod rewinds;
#[path = "../../../targets/desktop/src/run/threads.rs"]
mod threads;
mod ticks;

use anyhow::{Context, bail, ensure};

use measure::{Figure, Row, Target};

const GROUPS: &[&[Row]] = &[
    holes::ROWS,
    ticks::ROWS,
    rewinds::ROWS,
    frame::ROWS,
    rays::ROWS,
    memory::ROWS,
    maths::ROWS,
    bandwidth::ROWS,
];

fn main() -> anyhow::Result<()> {
    let (mut json, mut word) = (false, None);
    for argument in std::env::args().skip(1) {
        match argument.as_str() {
            "--json" => json = true,
            _ if word.is_none() && !argument.starts_with('-') => word = Some(argument),
            _ => bail!("usage: cargo peers [WORD] [--json]"),
        }
    }
    let mut figures = serde_json::Map::new();
    for row in chosen(&word.unwrap_or_default())? {
        let figure = (row.measure)().with_context(|| format!("measuring {}", row.name))?;
        if !json {
            println!("{}", line(row, &figure));
        }
        figures.insert(row.name.into(), figure.value.into());
    }
    if json {
        println!("{}", serde_json::to_string_pretty(&figures)?);
    }
    Ok(())
}

fn chosen(word: &str) -> anyhow::Result<Vec<&'static Row>> {
    let all = || GROUPS.iter().copied().flatten();
    let rows: Vec<_> = all().filter(|row| row.name.contains(word)).collect();
    let names: Vec<_> = all().map(|row| row.name).collect();
    ensure!(
        !rows.is_empty(),
        "no name holds {word:?}; there are {}",
        names.join(", ")
    );
    Ok(rows)
}

fn line(row: &Row, figure: &Figure) -> String {
    let Figure { value, detail } = figure;
    let verdict = |met| if met { "met" } else { "MISSED" };
    let (target, verdict) = match row.target {
        Target::AtLeast(target) => (format!("at least {target}"), verdict(*value >= target)),
        Target::AtMost(target) => (format!("at most {target}"), verdict(*value <= target)),
        Target::None => (String::new(), ""),
    };
    format!(
        "{:<15} {value:>9.3}  {target:<13} {verdict:<6}  {detail}",
        row.name
    )
}
