//! sin, atan2 and sqrt beside the fastest fixed-point crate that is accurate enough.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, ensure};
use fixed::types::I32F32;
use rubblestep::{Fx, Random};

use crate::measure::{Figure, Row, Target, race, timed};

pub const ROWS: &[Row] = &[
    Row {
        name: "sin",
        target: Target::AtLeast(2.0),
        measure: sin,
    },
    Row {
        name: "atan2",
        target: Target::AtLeast(2.0),
        measure: atan2,
    },
    Row {
        name: "sqrt",
        target: Target::AtLeast(2.0),
        measure: sqrt,
    },
];

/// Too many for a branch predictor to learn.
const INPUTS: usize = 1 << 15;
/// The worst error allowed, in units of the last place.
const OUR_SLACK: f64 = 1.0;
const PEER_SLACK: f64 = 16.0;

type Input = [I32F32; 2];
type Batch = dyn Fn(&[Input], &mut [I32F32]);

/// One crate's function, inlined into a loop of its own.
struct Entry {
    name: &'static str,
    batch: Box<Batch>,
}

impl Entry {
    fn new(name: &'static str, function: impl Fn(Input) -> I32F32 + 'static) -> Self {
        let batch = move |inputs: &[Input], outputs: &mut [I32F32]| {
            outputs
                .iter_mut()
                .zip(inputs)
                .for_each(|(output, &input)| *output = function(input));
        };
        Self {
            name,
            batch: Box::new(batch),
        }
    }

    fn run(&self, inputs: &[Input]) -> (Duration, Vec<I32F32>) {
        let mut outputs = vec![I32F32::ONE; inputs.len()];
        (
            timed(|| (self.batch)(black_box(inputs), black_box(&mut outputs))),
            outputs,
        )
    }

    fn worst_error(&self, inputs: &[Input], exact: fn([f64; 2]) -> f64) -> f64 {
        let errors = inputs
            .iter()
            .zip(self.run(inputs).1)
            .map(|(input, output)| {
                (output.to_num::<f64>() - exact(input.map(I32F32::to_num))).abs()
            });
        errors.fold(0.0, f64::max) * 2f64.powi(32)
    }
}

fn contest(
    [low, high]: [Fx; 2],
    exact: fn([f64; 2]) -> f64,
    ours: Entry,
    peers: &[Entry],
) -> anyhow::Result<Figure> {
    let mut random = Random::new(1);
    let inputs: Vec<Input> = (0..INPUTS)
        .map(|_| [(); 2].map(|()| random.between(low, high).into()))
        .collect();
    ensure!(
        ours.worst_error(&inputs, exact) <= OUR_SLACK,
        "our own result is off"
    );
    let errors = peers
        .iter()
        .map(|peer| (peer, peer.worst_error(&inputs, exact)));
    let (fit, coarse): (Vec<_>, Vec<_>) = errors.partition(|&(_, error)| error <= PEER_SLACK);
    let (peer, _) = fit
        .into_iter()
        .min_by_key(|(peer, _)| (0..5).map(|_| peer.run(&inputs).0).min())
        .context("no peer is accurate enough to compare with")?;
    let mut figure = race(
        INPUTS,
        (ours.name, &mut || Ok(ours.run(&inputs).0)),
        (peer.name, &mut || Ok(peer.run(&inputs).0)),
    )?;
    for (peer, error) in coarse {
        figure.detail += &format!("; {} is {error:.1e} units off", peer.name);
    }
    Ok(figure)
}

fn sin() -> anyhow::Result<Figure> {
    let ours = Entry::new("ours", |[x, _]| Fx::from(x).sin().into());
    let peers = [
        Entry::new("cordic", |[x, _]| cordic::sin(x)),
        Entry::new("fixed_analytics", |[x, _]| fixed_analytics::sin(x)),
        Entry::new("fixed_trigonometry", |[x, _]| fixed_trigonometry::sin(x)),
    ];
    contest([-Fx::PI, Fx::PI], |[x, _]| x.sin(), ours, &peers)
}

fn atan2() -> anyhow::Result<Figure> {
    let ours = Entry::new("ours", |[y, x]| Fx::from(y).atan2(x.into()).into());
    let peers = [
        Entry::new("cordic", |[y, x]| cordic::atan2(y, x)),
        Entry::new("fixed_analytics", |[y, x]| fixed_analytics::atan2(y, x)),
        Entry::new("fixed_trigonometry", |[y, x]| {
            fixed_trigonometry::atan::atan2(y, x)
        }),
    ];
    contest(
        [-100, 100].map(Fx::from_int),
        |[y, x]| y.atan2(x),
        ours,
        &peers,
    )
}

fn sqrt() -> anyhow::Result<Figure> {
    let ours = Entry::new("ours", |[x, _]| Fx::from(x).sqrt().into());
    let peers = [
        Entry::new("fixed", |[x, _]| x.sqrt()),
        Entry::new("cordic", |[x, _]| cordic::sqrt(x)),
        Entry::new("fixed_analytics", |[x, _]| {
            fixed_analytics::sqrt(x).unwrap_or_default()
        }),
        Entry::new("fixed_trigonometry", |[x, _]| {
            fixed_trigonometry::sqrt::niirf(x, 2)
        }),
    ];
    contest(
        [0, 10_000].map(Fx::from_int),
        |[x, _]| x.sqrt(),
        ours,
        &peers,
    )
}
