//! How well an engine did, judged from its poses alone and in the same way for all.

use anyhow::Result;
use parry3d::bounding_volume::BoundingVolume;
use parry3d::math::Pose;
use parry3d::query::contact;
use parry3d::shape::{Compound, Shape};

use crate::measure::percentile;
use crate::model::{Body, Model};

/// The moving bodies' poses after one tick.
pub type Poses = Vec<Pose>;

pub struct Judge<'m> {
    model: &'m Model,
    /// Of the moving bodies, and then the fixed.
    shapes: Vec<Compound>,
}

impl<'m> Judge<'m> {
    pub fn new(model: &'m Model) -> Self {
        let shapes = model.moving.iter().chain(&model.fixed).map(Body::compound);
        Self {
            model,
            shapes: shapes.collect(),
        }
    }

    /// For each moving body, the deepest overlap in metres of one of its boxes with another body's.
    pub fn penetration(&self, poses: &[Pose]) -> Result<Vec<f64>> {
        let fixed = self.model.fixed.iter().map(|body| &body.pose);
        let bodies: Vec<_> = (poses.iter().chain(fixed).zip(&self.shapes))
            .map(|(pose, shape)| (pose, shape, shape.compute_aabb(pose)))
            .collect();
        let mut depths = vec![0.0; bodies.len()];
        for (one, (pose, shape, bounds)) in bodies[..poses.len()].iter().enumerate() {
            for (other, near) in bodies.iter().enumerate().skip(one + 1) {
                if bounds.intersects(&near.2)
                    && let Some(found) = contact(pose, *shape, near.0, near.1, 0.0)?
                {
                    for body in [one, other] {
                        depths[body] = f64::from(-found.dist).max(depths[body]);
                    }
                }
            }
        }
        depths.truncate(poses.len());
        Ok(depths)
    }

    /// For each moving body, the mean speed in metres a second of the corners of its bounds.
    pub fn jitter(&self, ticks: &[Poses]) -> Vec<f64> {
        let speed = |body: usize| {
            let corners = self.shapes[body].local_aabb().vertices();
            let moves = ticks.windows(2).flat_map(|pair| {
                corners.map(|corner| (pair[1][body] * corner).distance(pair[0][body] * corner))
            });
            mean(moves.map(f64::from)) / f64::from(self.model.tick_seconds)
        };
        (0..self.model.moving.len()).map(speed).collect()
    }

    /// The mean height of the bodies' centres.
    pub fn height(&self, poses: &[Pose]) -> f64 {
        let bodies = self.model.moving.iter().zip(poses);
        mean(bodies.map(|(body, pose)| (*pose * body.centre).z.into()))
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The median and the 99th percentile, in thousandths.
pub fn spread(values: &[f64]) -> String {
    let [median, high] = [50, 99].map(|percent| 1e3 * percentile(values.iter().copied(), percent));
    format!("{median:.2} / {high:.2}")
}

#[test]
fn a_planted_overlap_and_a_planted_tremble_are_measured() -> Result<()> {
    let model = Model::of(&rubblestep_speed::pile::cubes([1, 3])?);
    let (judge, at) = (Judge::new(&model), |z| Pose::translation(0.0, 0.0, z));
    let near = |found: Vec<f64>, wanted: [f64; 3]| {
        let close = found
            .iter()
            .zip(wanted)
            .filter(|(found, wanted)| (*found - wanted).abs() < 1e-4);
        assert_eq!(close.count(), 3, "{found:?}");
    };
    near(
        judge.penetration(&[at(-0.01), at(2.0), at(2.77)])?,
        [0.01, 0.03, 0.03],
    );
    let ticks = [0.0, 0.001, 0.0].map(|z| vec![at(z), at(2.0), at(4.0)]);
    near(judge.jitter(&ticks), [0.06, 0.0, 0.0]);
    Ok(())
}
