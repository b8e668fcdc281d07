//! What contacts and joints bear, as loads on one of their bodies.

use rubblestep_core::layer::most_loads;
use rubblestep_core::store::{ScratchVec, Slot, sort_by_key};
use rubblestep_core::{Fx, Kernel, Limits, Load, Pose, Vec3};

use super::blows::{HardContact, if_stress};
use super::collide::Placement;
use super::inertia::times_mass;
use super::int::{LENGTH_BITS, UNIT_BITS, V, widen};
use super::manifold::MAX_POINTS;
use super::pairs::{GROUND, Pair};
use super::tuning::TimeStep;
use super::{JointGeometry, Pools};

/// Kilogram-voxels a second squared.
pub(crate) const KILONEWTON: Fx = Fx::from_int(10_000);
/// A blow is taken to last one part in this many of a second, at any tick rate.
const BLOWS_A_SECOND: Fx = Fx::from_int(60);
/// An area of contact is tried at places this many voxels apart, and at most this many along a line.
const SAMPLE_SPACING: Fx = Fx::from_int(3);
const MOST_SAMPLES: i32 = 8;
/// Points nearer than this many voxels press on the same thing.
const SAME_PLACE: Fx = Fx::from_int(8);
/// How many lines between the points of one manifold are tried.
const MOST_LINES: usize = 6;

/// A point of a manifold, in the world, and the kilonewtons with which it pushes the first body.
#[derive(Clone, Copy)]
struct Pressure {
    point: Vec3,
    normal: Vec3,
    force: Fx,
}

impl Pressure {
    fn is_like(&self, other: &Self) -> bool {
        self.normal.dot(other.normal) > Fx::from_ratio(9, 10)
    }
}

pub(crate) type Gist = heapless::Vec<Load, MAX_POINTS>;

/// The loads that one pair of bodies puts on each other.
pub(crate) struct PairLoads<'k> {
    kernel: &'k Kernel<'k>,
    bodies: [Slot; 2],
    poses: [Pose; 2],
    /// Whether the loads on the second body are wanted.
    on_second: bool,
    points: heapless::Vec<Pressure, MAX_POINTS>,
}

impl<'k> PairLoads<'k> {
    /// The loads on `body`: those of a `blow`, or else those that last.
    pub fn new(
        kernel: &'k Kernel<'k>,
        pools: &Pools<'_>,
        (slot, body): (Slot, Slot),
        blow: Option<&HardContact>,
    ) -> Self {
        let pair = &pools.pairs.table[slot];
        let (poses, on_second) = (
            Placement::poses(kernel, pair.bodies),
            pair.bodies[1] == body,
        );
        let rate = Fx::from_int(TimeStep::substep_rate(pools.settings[0].tick_rate) as i32);
        let points = pools
            .pairs
            .points(slot)
            .enumerate()
            .filter_map(|(index, it)| {
                let force = match blow {
                    Some(blow) => blow.impulse_at(index) * (BLOWS_A_SECOND / KILONEWTON),
                    None => {
                        times_mass(widen(it.impulses[0].into(), LENGTH_BITS), pair.grams)
                            * (rate / KILONEWTON)
                    }
                };
                (force > Fx::ZERO).then(|| {
                    let normal = poses[1]
                        .rotation
                        .rotate(V::from_stored(it.contact.normal).widen(UNIT_BITS));
                    let point =
                        poses[0].to_world(V::from_stored(it.contact.anchor).widen(LENGTH_BITS));
                    let gap = (point - poses[1].position).dot(normal)
                        - widen(it.contact.level.into(), LENGTH_BITS);
                    Pressure {
                        point: if on_second {
                            point - normal * gap
                        } else {
                            point
                        },
                        normal,
                        force,
                    }
                })
            });
        Self {
            kernel,
            bodies: pair.bodies,
            poses,
            on_second,
            points: points.collect(),
        }
    }

    fn load(&self, it: &Pressure) -> Load {
        Load::new(
            it.point,
            it.normal * if self.on_second { -it.force } else { it.force },
        )
    }

    /// Its loads in brief: points that are near each other and push alike count as the first of them.
    pub fn gist(&self) -> Gist {
        let mut groups = heapless::Vec::<Pressure, MAX_POINTS>::new();
        for point in &self.points {
            match groups
                .iter_mut()
                .find(|it| it.is_like(point) && (it.point - point.point).length() < SAME_PLACE)
            {
                Some(group) => group.force += point.force,
                None => groups.extend([*point]),
            }
        }
        groups.iter().map(|it| self.load(it)).collect()
    }

    /// Whether both bodies are solid at `point`, each on its own side.
    fn touch_at(&self, point: Vec3, normal: Vec3) -> bool {
        [normal, -normal]
            .into_iter()
            .zip(self.bodies)
            .zip(self.poses)
            .all(|((inward, body), pose)| {
                let at = pose
                    .to_local(point + inward * Fx::HALF)
                    .to_array()
                    .map(|it| u16::try_from(it.floor_int()).unwrap_or(u16::MAX));
                body == GROUND || self.kernel.body_at(body).material_at(at).is_some()
            })
    }

    /// A manifold keeps only the corners of an area of contact, and a slab that lies flat is no span
    /// between them. So force is moved from pairs of points to the places between them where the
    /// bodies really touch, by the lever rule, which keeps the sum and its moment.
    pub fn spread(mut self, mut add: impl FnMut(Load)) {
        let (len, mut tried) = (self.points.len(), [0u16; MAX_POINTS]);
        let middle = self.points.iter().fold(Vec3::ZERO, |sum, it| {
            sum + it.point / Fx::from_int(len as i32)
        });
        for _ in 0..MOST_LINES {
            let lines = (0..len).flat_map(|one| (0..one).map(move |other| (one, other)));
            let longest = lines
                .filter(|&(one, other)| tried[one] >> other & 1 == 0)
                .map(|(one, other)| (self.points[one], self.points[other], one, other))
                .filter(|(one, other, ..)| {
                    one.force.min(other.force) > Fx::ZERO && one.is_like(other)
                })
                .map(|(from, to, one, other)| ((to.point - from.point).length(), one, other))
                .max();
            let Some((length, one, other)) =
                longest.filter(|it| it.0 >= SAMPLE_SPACING + SAMPLE_SPACING)
            else {
                break;
            };
            tried[one] |= 1 << other;
            let (from, to) = (self.points[one], self.points[other]);
            let count = (length / SAMPLE_SPACING).floor_int().min(MOST_SAMPLES);
            let force = from.force.min(to.force) * Fx::from_ratio(2, count);
            for share in (0..count).map(|n| Fx::from_ratio(2 * n + 1, 2 * count)) {
                let point = from.point + (to.point - from.point) * share;
                // A line along an edge of the area would otherwise be neither in nor out.
                let inside =
                    point + (middle - point).normalize().unwrap_or_default() * Fx::from_ratio(1, 4);
                if self.touch_at(inside, from.normal) {
                    self.points[one].force -= force * (Fx::ONE - share);
                    self.points[other].force -= force * share;
                    add(self.load(&Pressure {
                        point,
                        force,
                        ..from
                    }));
                }
            }
        }
        let left = self
            .points
            .iter()
            .filter(|it| it.force > Fx::from_ratio(1, 10_000));
        left.for_each(|it| add(self.load(it)));
    }
}

/// What the joint with `end` (twice its slot, plus 0 or 1) did to the body at that end in its last tick.
pub(crate) fn joint_load(kernel: &Kernel<'_>, pools: &Pools<'_>, end: Slot) -> Option<Load> {
    let (joint, side) = (end / 2, end as usize % 2);
    let [force, torque] = pools.joint_caches[joint]
        .wrench
        .map(|it| (if side == 0 { it } else { -it }) / KILONEWTON);
    if !pools.joints[joint].is_active() || (force, torque) == (Vec3::ZERO, Vec3::ZERO) {
        return None;
    }
    // The joint's point may lie in the air, and its voxel bears it.
    let (pose, point) = JointGeometry::ends(kernel, &pools.joints[joint], joint)[side];
    let arm = pools.joints[joint].offsets[side] - Vec3::splat(Fx::HALF);
    let mut load = Load::new(pose.to_world(point - arm), force);
    load.torque = (torque + pose.rotation.rotate(arm).cross(force)) / Fx::from_int(10);
    Some(load)
}

rubblestep_core::carved! {
    /// The loads on the body that is being judged.
    pub(crate) struct BodyLoads<'a>(limits: &Limits) {
        pub list: ScratchVec<'a, Load> = (most_loads(limits.stress_bricks)),
        /// That body's pairs that have points.
        pub pairs: ScratchVec<'a, Slot> = (if_stress(limits, limits.contacts)),
        ..
        /// Whether some did not fit.
        pub is_full: bool,
    }
}

impl BodyLoads<'_> {
    pub fn clear(&mut self) {
        self.list.truncate(0);
        self.is_full = false;
    }

    pub fn add(&mut self, load: Load) {
        if self.list.len() < self.list.capacity() {
            self.list.push(load);
        } else {
            self.is_full = true;
        }
    }

    /// Starts afresh with the loads of the joints of `body`, and lists its pairs.
    pub fn start(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, body: Slot) {
        self.clear();
        let ends = core::iter::successors(kernel.next_joint_end(body, None), |&end| {
            kernel.next_joint_end(body, Some(end))
        });
        ends.filter_map(|end| joint_load(kernel, pools, end))
            .for_each(|load| self.add(load));
        self.pairs.truncate(0);
        let pairs = pools.pairs.sides_of(body).map(|side| side.pair());
        pairs
            .filter(|&pair| pools.pairs.table[pair].point_count() > 0)
            .for_each(|pair| self.pairs.push(pair));
        // The heaviest first, in case not all fit.
        sort_by_key(&mut self.pairs, |pair| {
            let pair = &pools.pairs.table[pair];
            (!pair.grams, Pair::key_of(pair.numbers))
        });
    }
}
