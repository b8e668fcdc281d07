//! Rays onto hilly terrain, beside parry3d.

use std::hint::black_box;

use anyhow::{Result, ensure};
use parry3d::query::{Ray, RayCast};
use rubblestep::{Fx, Random, Vec3};
use rubblestep_speed::grid::Grid;
use rubblestep_speed::holes;

use crate::measure::{Figure, Row, Target, race, timed};
use crate::parry;

pub const ROWS: &[Row] = &[Row {
    name: "ray",
    target: Target::AtLeast(2.0),
    measure: ray,
}];

const RAYS: usize = 20_000;
const RANGE: Fx = Fx::from_int(1000);
/// In `f32`, a ray that grazes an edge may pass on its other side.
const MOST_DISAGREEMENTS: usize = RAYS / 200;

/// From a point above the hills toward a point on the ground beneath them.
fn aim(random: &mut Random) -> (Vec3, Vec3) {
    let mut point = |z| {
        let [x, y] = [(); 2].map(|()| random.between(Fx::ZERO, Fx::from_int(256)));
        Vec3::new(x, y, Fx::from_int(z))
    };
    let (origin, target) = (point(80), point(0));
    (origin, (target - origin).normalize().unwrap_or(-Vec3::Z))
}

fn ray() -> Result<Figure> {
    let (grid, mut random, mut buffer) = (Grid::hills(), Random::new(1), Vec::new());
    let (kernel, voxels) = (holes::build(&grid, 1, &mut buffer)?, parry::voxels(&grid));
    let our_rays: Vec<_> = (0..RAYS).map(|_| aim(&mut random)).collect();
    let as_floats =
        |(origin, along): &(Vec3, Vec3)| Ray::new(origin.to_f32().into(), along.to_f32().into());
    let their_rays: Vec<_> = our_rays.iter().map(as_floats).collect();
    let ours = || {
        our_rays
            .iter()
            .map(|&(origin, along)| kernel.cast_ray(origin, along, RANGE))
    };
    let theirs = || {
        their_rays
            .iter()
            .map(|ray| voxels.cast_local_ray_and_get_normal(ray, RANGE.to_f32(), true))
    };

    let pairs = ours()
        .zip(theirs())
        .filter_map(|(ours, theirs)| ours.zip(theirs));
    let agreed = pairs
        .filter(|(ours, theirs)| (ours.distance.to_f32() - theirs.time_of_impact).abs() < 0.01);
    let disagreed = RAYS - agreed.count();
    ensure!(
        disagreed <= MOST_DISAGREEMENTS,
        "{disagreed} rays end elsewhere than parry3d's"
    );
    race(
        RAYS,
        ("ours", &mut || {
            Ok(timed(|| ours().for_each(|hit| _ = black_box(hit))))
        }),
        ("parry3d", &mut || {
            Ok(timed(|| theirs().for_each(|hit| _ = black_box(hit))))
        }),
    )
}
