//! Tables and JSON.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::crossplay::Match;
use crate::firmware::Footprint;
use crate::judge::Failure;
use crate::transcript::Transcript;

/// What became of one target.
#[derive(Default)]
pub struct Row {
    name: String,
    pub single_scene: bool,
    pub transcript: Transcript,
    pub footprint: Option<Footprint>,
    pub failure: Option<Failure>,
}

/// The costs of one scene's steps.
#[derive(Serialize)]
struct SceneCost<'a> {
    name: &'a str,
    steps: usize,
    median: u64,
    worst: u64,
}

impl Row {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn verdict(&self) -> &'static str {
        if self.failure.is_none() && self.transcript.lacked_memory() {
            "not played: too little memory"
        } else if self.failure.is_none() {
            "ok"
        } else {
            "FAILED"
        }
    }

    pub fn flash(&self) -> Option<u64> {
        Some(self.footprint?.flash)
    }

    pub fn stack(&self) -> Option<u64> {
        self.transcript.stack.map(u64::from)
    }

    /// Static data and the peak stack.
    pub fn ram(&self) -> Option<u64> {
        Some(self.footprint?.static_ram + self.stack()?)
    }

    fn counter(&self) -> Option<&str> {
        Some(self.transcript.header.as_ref()?.counter.as_str()).filter(|&unit| unit != "none")
    }

    /// Empty for a target that has no counter.
    fn costs(&self) -> Vec<SceneCost<'_>> {
        let scenes = self
            .transcript
            .steps
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|_| self.counter().is_some());
        scenes
            .map(|steps| {
                let mut costs: Vec<_> = steps.iter().map(|(_, step)| step.cost).collect();
                costs.sort_unstable();
                let (median, worst) = (costs[costs.len() / 2], costs[costs.len() - 1]);
                SceneCost {
                    name: &steps[0].0,
                    steps: steps.len(),
                    median,
                    worst,
                }
            })
            .collect()
    }

    /// `fields`, with the name, the verdict and any failure added.
    fn json(&self, mut fields: Value) -> Value {
        fields["name"] = json!(self.name);
        fields["ok"] = json!(self.failure.is_none());
        if self.transcript.lacked_memory() {
            fields["too_little_memory"] = json!(true);
        }
        if let Some(Failure { error, scene, step }) = &self.failure {
            (fields["error"], fields["scene"], fields["step"]) =
                (json!(error), json!(scene), json!(step));
        }
        fields
    }
}

#[derive(Default)]
pub struct Report {
    pub seed: Option<u64>,
    pub host_hash: Option<u64>,
    pub rows: Vec<Row>,
}

impl Report {
    pub fn print_hashes(&self, as_json: bool) -> Result<bool> {
        if as_json {
            let list = |single_scene: bool| -> Value {
                let rows = self
                    .rows
                    .iter()
                    .filter(|row| row.single_scene == single_scene);
                rows.map(|row| row.json(json!({ "hash": hex(row.transcript.hash()) })))
                    .collect()
            };
            let (seed, hash) = (self.seed, hex(self.host_hash));
            let fields = json!({ "seed": seed, "hash": hash, "targets": list(false), "single_scene": list(true) });
            return print_json(&self.rows, fields);
        }
        let mut lines = vec![[
            "host".into(),
            cell(hex(self.host_hash)),
            format!("seed {}", cell(self.seed)),
        ]];
        lines.extend(self.rows.iter().map(|row| {
            let note = if row.single_scene { " (one scene)" } else { "" };
            [
                row.name.clone(),
                cell(hex(row.transcript.hash())),
                format!("{}{note}", row.verdict()),
            ]
        }));
        print_text(&self.rows, &table(["target", "hash", "result"], lines))
    }

    pub fn print_figures(&self, as_json: bool) -> Result<bool> {
        if as_json {
            let targets = self.rows.iter().map(|row| {
                row.json(json!({
                    "counter": row.counter(), "scenes": row.costs(),
                    "flash": row.flash(), "ram": row.ram(), "stack": row.stack(),
                }))
            });
            return print_json(
                &self.rows,
                json!({ "seed": self.seed, "targets": targets.collect::<Value>() }),
            );
        }
        let sizes = self.rows.iter().map(|row| {
            [
                row.name.clone(),
                cell(row.flash()),
                cell(row.ram()),
                cell(row.stack()),
            ]
        });
        let costs = self.rows.iter().flat_map(|row| {
            row.costs().into_iter().map(
                |SceneCost {
                     name,
                     median,
                     worst,
                     ..
                 }| {
                    [
                        row.name.clone(),
                        name.into(),
                        median.to_string(),
                        worst.to_string(),
                        cell(row.counter()),
                    ]
                },
            )
        });
        let sizes = table(
            ["target", "flash bytes", "RAM bytes", "of which stack"],
            sizes.collect(),
        );
        let costs = table(
            ["target", "scene", "median step", "worst step", "counted in"],
            costs.collect(),
        );
        print_text(&self.rows, &format!("{sizes}\n{costs}"))
    }
}

pub fn print_builds(rows: &[Row], as_json: bool) -> Result<bool> {
    if as_json {
        return print_json(
            rows,
            json!({ "targets": rows.iter().map(|row| row.json(json!({}))).collect::<Value>() }),
        );
    }
    let lines = rows
        .iter()
        .map(|row| [row.name.clone(), row.verdict().into()]);
    print_text(rows, &table(["target", "built, not run"], lines.collect()))
}

pub fn print_match(row: Row, played: Option<&Match>, as_json: bool) -> Result<bool> {
    let figures = [
        ("host_hash", json!(hex(played.map(|it| it.host.hash)))),
        ("hash", json!(hex(played.map(|it| it.board.hash)))),
        ("ticks", json!(played.map(|it| it.board.tick))),
        ("rollbacks", json!(played.map(|it| it.board.rollbacks))),
        (
            "removed_by_board",
            json!(played.map(|it| it.seen.removed_by_board)),
        ),
        (
            "contact_events",
            json!(played.map(|it| it.seen.contact_events)),
        ),
        ("flash", json!(row.flash())),
        ("ram", json!(row.ram())),
        ("stack", json!(row.stack())),
    ];
    if as_json {
        let fields = row.json(Value::from_iter(figures));
        return print_json(&[row], fields);
    }
    let lines = figures.map(|(name, value)| {
        [
            name.into(),
            match value {
                Value::Null => "-".into(),
                Value::String(text) => text,
                number => number.to_string(),
            },
        ]
    });
    let text = table([&row.name, row.verdict()], lines.into());
    print_text(&[row], &text)
}

/// Gives whether every row passed, as does `print_text`.
fn print_json(rows: &[Row], mut fields: Value) -> Result<bool> {
    let passed = rows.iter().all(|row| row.failure.is_none());
    fields["ok"] = json!(passed);
    writeln!(std::io::stdout(), "{fields:#}")?;
    Ok(passed)
}

fn print_text(rows: &[Row], tables: &str) -> Result<bool> {
    let describe = |row: &Row| Some(format!("\n{}: {}\n", row.name, row.failure.as_ref()?.error));
    let failures: String = rows.iter().filter_map(describe).collect();
    let left_out = rows.iter().filter(|row| row.transcript.lacked_memory());
    let notes: String = left_out
        .map(|row| format!("\n{}: too little memory to play this", row.name))
        .collect();
    let end = if notes.is_empty() { "" } else { "\n" };
    write!(std::io::stdout(), "{tables}{notes}{end}{failures}")?;
    Ok(failures.is_empty())
}

fn hex(hash: Option<u64>) -> Option<String> {
    hash.map(|hash| format!("{hash:016x}"))
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn table<const N: usize>(heading: [&str; N], mut lines: Vec<[String; N]>) -> String {
    lines.insert(0, heading.map(String::from));
    let widths: [usize; N] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let pad = |line: &[String; N]| -> String {
        line.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect()
    };
    lines
        .iter()
        .map(|line| format!("{}\n", pad(line).trim_end()))
        .collect()
}
