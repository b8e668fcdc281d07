//! What acts on a body: loads at points, and the acceleration of each voxel.

use core::array::from_fn;
use core::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use super::Subject;
use crate::store::ScratchVec;
use crate::{BrickCoord, BrickMask, Error, Face, Fx, Resource, Vec3, Voxel, VoxelBox};

/// Loads are borne by a voxel at most this far from their point, along each axis.
const REACH: u16 = 2;
const VOXELS_A_METRE: Fx = Fx::from_int(10);
const GRAMS_A_KILOTONNE: i128 = 1_000_000_000;

/// A force on a body, from a contact or a joint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
#[non_exhaustive]
pub struct Load {
    /// Where, in the world. It counts only within two voxels of one of the body's.
    pub point: Vec3,
    /// In kilonewtons, along the world's axes.
    pub force: Vec3,
    /// What acts beside the force, in kilonewton metres.
    pub torque: Vec3,
}

impl Load {
    /// A force with no torque.
    pub const fn new(point: Vec3, force: Vec3) -> Self {
        Self {
            point,
            force,
            torque: Vec3::ZERO,
        }
    }
}

/// All that acts on a body at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Loading<'l> {
    /// On a static body, in voxels a second squared. A dynamic one feels only its loads: its weight
    /// shows in the loads that hold it up.
    pub gravity: Vec3,
    /// Of a dynamic body, in radians a second.
    pub spin: Vec3,
    /// At most 64 and a quarter of the limit `stress_bricks`.
    pub loads: &'l [Load],
    /// Whether the loads are those of an impact: its impulses over a sixtieth of a second. A blow
    /// cracks a dynamic body in several places at once. On a static body it is judged near the loads
    /// alone, and without the body's weight.
    pub is_blow: bool,
    /// Of a static body, only the structures that reach into this box of its grid are judged.
    pub near: VoxelBox,
    /// The most bricks that a blow on a static body is followed through.
    #[doc(hidden)]
    pub budget: u32,
}

impl<'l> Loading<'l> {
    /// A body's own weight, and nothing else.
    pub const fn new(gravity: Vec3) -> Self {
        Self {
            gravity,
            spin: Vec3::ZERO,
            loads: &[],
            is_blow: false,
            near: VoxelBox::ALL,
            budget: u32::MAX,
        }
    }

    /// The same with `loads`.
    pub const fn with_loads(self, loads: &'l [Load]) -> Self {
        Self { loads, ..self }
    }
}

/// A force, and its moment about the origin of the body's grid.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Wrench {
    pub force: Vec3,
    pub moment: Vec3,
}

impl Wrench {
    pub fn add(&mut self, other: &Self) {
        self.force += other.force;
        self.moment += other.moment;
    }

    pub fn moment_about(&self, point: Vec3) -> Vec3 {
        self.moment - point.cross(self.force)
    }
}

/// A load in the body's grid, with the voxel that bears it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GridLoad {
    pub wrench: Wrench,
    pub voxel: Voxel,
    /// 1 if a plate with nothing behind it bears it.
    pub is_on_plate: u16,
}

impl GridLoad {
    pub fn new(subject: Subject<'_>, load: &Load) -> Option<Self> {
        let pose = subject.state.poses[subject.slot].pose;
        let [force, torque] = [load.force, load.torque * VOXELS_A_METRE]
            .map(|world| pose.rotation.conjugate().rotate(world) / Fx::from_int(1000));
        let point = pose.to_local(load.point);

        Some(Self {
            wrench: Wrench {
                force,
                moment: point.cross(force) + torque,
            },
            voxel: bearing_voxel(subject, point, force)?,
            is_on_plate: 0,
        })
    }

    pub fn brick(&self) -> BrickCoord {
        BrickCoord::holding(self.voxel).unwrap_or_default()
    }
}

/// The face toward which `force` mostly points.
pub(super) fn direction(force: Vec3) -> Face {
    let axis = (0..3).max_by_key(|&axis| force[axis].abs()).unwrap_or(0);
    Face::new(axis, force[axis] > Fx::ZERO)
}

/// The voxel near `point` that `force` presses on. One whose face is open to the force comes
/// first: a push at the foot of a wall is borne by the wall, and not by the floor.
fn bearing_voxel(
    Subject {
        state,
        slot,
        number,
        ..
    }: Subject<'_>,
    point: Vec3,
    force: Vec3,
) -> Option<Voxel> {
    let (reach, VoxelBox { min, max }) = (i32::from(REACH), state.bulks[slot].extent.bounds);
    let inside = point + force.normalize().unwrap_or_default() * Fx::HALF;
    let at = inside.to_array().map(Fx::floor_int);
    let is_near = |axis: usize| {
        min[axis] < max[axis]
            && (i32::from(min[axis]) - reach..i32::from(max[axis]) + reach).contains(&at[axis])
    };
    let own: Voxel = (0..3)
        .all(is_near)
        .then(|| from_fn(|axis| at[axis].clamp(min[axis].into(), (max[axis] - 1).into()) as u16))?;
    let (is_solid, step) = (
        |voxel| state.brick_holding(number, voxel).is_some(),
        direction(force).normal(),
    );
    let is_covered = |voxel: Voxel| {
        is_solid(from_fn(|axis| {
            voxel[axis].wrapping_add_signed(-step[axis] as i16)
        }))
    };
    if is_solid(own) && !is_covered(own) {
        return Some(own);
    }
    let area = VoxelBox::of_voxel(own).grown(REACH);
    let voxels = area.bricks().flat_map(|coord| {
        let solid = state.solid_at(number, coord) & BrickMask::of_box(&area, coord);
        solid
            .voxels()
            .map(move |at| from_fn(|axis| coord.origin()[axis] + at[axis]))
    });
    voxels.min_by_key(|&voxel: &Voxel| {
        let squared: u16 = (0..3)
            .map(|axis| voxel[axis].abs_diff(own[axis]).pow(2))
            .sum();
        2 * squared + 5 * u16::from(squared > 2 || is_covered(voxel))
    })
}

crate::carved! {
    pub(super) struct Loads<'a>(capacity: u32) {
        list: ScratchVec<'a, GridLoad> = (capacity),
    }
}

impl Loads<'_> {
    pub fn resolve(&mut self, subject: Subject<'_>, loading: &Loading<'_>) -> Result<(), Error> {
        if loading.loads.len() > self.list.capacity() {
            return Err(Error::Full(Resource::StressBricks));
        }
        self.list.truncate(0);
        for load in loading
            .loads
            .iter()
            .filter_map(|it| GridLoad::new(subject, it))
        {
            self.list.push(load);
        }
        Ok(())
    }
}

impl Deref for Loads<'_> {
    type Target = [GridLoad];

    fn deref(&self) -> &[GridLoad] {
        &self.list
    }
}

impl DerefMut for Loads<'_> {
    fn deref_mut(&mut self) -> &mut [GridLoad] {
        &mut self.list
    }
}

/// The force on each kilogram of a body, in newtons: gravity, less its own acceleration there.
#[derive(Default, PartialEq)]
pub(super) struct Acceleration {
    at_centre: Vec3,
    centre: Vec3,
    /// How it changes with a step along each axis.
    pub slopes: [Vec3; 3],
}

impl Acceleration {
    pub fn new(subject: Subject<'_>, loading: &Loading<'_>, loads: &[GridLoad]) -> Self {
        let to_grid = subject.state.poses[subject.slot].pose.rotation.conjugate();
        if subject.is_static {
            let gravity = if loading.is_blow {
                Vec3::ZERO
            } else {
                loading.gravity
            };
            return Self {
                at_centre: to_grid.rotate(gravity) / VOXELS_A_METRE,
                ..Self::default()
            };
        }
        let (sums, mut all) = (&subject.state.bulks[subject.slot].sums, Wrench::default());
        loads.iter().for_each(|load| all.add(&load.wrench));
        let per_mass = |amount: Vec3| scaled(amount, GRAMS_A_KILOTONNE, sums.grams().max(1).into());
        let (mass, spin) = (sums.properties(), to_grid.rotate(loading.spin));
        let (inertia, centre) = (mass.inertia_per_mass, mass.centre);
        // Euler's equations.
        let torque =
            per_mass(all.moment_about(centre)) - spin.cross(inertia * spin) / VOXELS_A_METRE;
        let turning = inertia
            .inverse()
            .map_or(Vec3::ZERO, |inverse| inverse * torque);
        let slope =
            |step: Vec3| -(turning.cross(step) + spin.cross(spin.cross(step)) / VOXELS_A_METRE);
        Self {
            at_centre: -per_mass(all.force),
            centre,
            slopes: [Vec3::X, Vec3::Y, Vec3::Z].map(slope),
        }
    }

    pub fn at(&self, point: Vec3) -> Vec3 {
        let arm = point - self.centre;
        (0..3).fold(self.at_centre, |sum, axis| {
            sum + self.slopes[axis] * arm[axis]
        })
    }
}

/// The meganewtons that `grams` feel under `acceleration`.
pub(super) fn times_mass(acceleration: Vec3, grams: i128) -> Vec3 {
    scaled(acceleration, grams, GRAMS_A_KILOTONNE)
}

fn scaled(vector: Vec3, times: i128, over: i128) -> Vec3 {
    Vec3::from_array(
        vector
            .to_array()
            .map(|part| quotient(i128::from(part.to_bits()) * times, over)),
    )
}

/// The number whose bits are `bits / over`, or the nearest that there is.
#[inline(never)]
pub(super) fn quotient(bits: i128, over: i128) -> Fx {
    Fx::from_bits((bits / over).clamp((-i64::MAX).into(), i64::MAX.into()) as i64)
}
