//! Contact constraints, in 32-bit values with 64-bit products.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Vec3};

use super::heft::weight_impulse;
use super::member::{Member, Moving, RESPONSE_PLACES, TRAVEL_PLACES};
use crate::physics::Pools;
use crate::physics::collide::{Placement, bounded};
use crate::physics::int::{LENGTH_PLACES, UNIT, UNIT_PLACES, V, VOXEL, narrow, shr};
use crate::physics::tuning::{BEARABLE_LOAD, BLOW, BOUNCE_THRESHOLD, PUSH_OUT, Pace};

/// Binary places of a [`Row`].
pub(super) const ROW_PLACES: u32 = 20;
/// Keeps entries of rows, impulses and speeds so small that sums of their products fit.
const LARGEST: i64 = 1 << 29;

/// How one direction at one point depends on the bodies' velocities: the direction itself, then
/// the factors of the first body's `u`, then of the second's. It is also how they respond.
type Row = [i32; 9];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ContactPair {
    pub slot: Slot,
    /// The members' indices.
    pub ends: [u32; 2],
    pub len: u32,
    /// The lighter body's mass over each one's own, with 30 places.
    weights: [i32; 2],
    /// 1 if one of them cannot be pushed, else 0.
    against_fixed: u32,
    bounces: u16,
    resting: u16,
    /// The lighter body's mass.
    pub grams: u64,
    /// What the points' `arm`s start from.
    pub origin: Vec3,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ContactPoint {
    /// The normal and two tangents.
    pub rows: [Row; 3],
    /// The impulse that changes the speed by 1 along the normal and along a tangent; 30 places.
    masses: [i32; 2],
    pub impulses: [i32; 3],
    /// At the start of the tick, and now.
    first_gap: i32,
    pub gap: i32,
    friction: i32,
    restitution: i32,
    /// How fast the bodies came together at the start of the tick.
    pub approach: i32,
    /// The normal impulses of all sub-steps so far.
    pub total: i32,
    /// The normal impulse that it came into the tick with.
    carried: i32,
    /// The normal impulse that restitution has added. It is not carried into the next tick.
    pub bounce: i32,
    pub arm: [i32; 3],
}

/// The two bodies of a pair, held in registers while its points are solved.
pub(super) struct Ends<'m> {
    pub velocities: [[i32; 6]; 2],
    pub travels: [&'m [i32; 6]; 2],
}

/// The tick's [`Pace`] in the solver's formats.
pub(super) struct Stiffness {
    /// With 32 places.
    pub substep: i64,
    substep_rate: i64,
    /// With 16 and 30 places; by `against_fixed`.
    rate: [i64; 2],
    firmness: [i64; 2],
}

impl Stiffness {
    pub fn new(pace: &Pace) -> Self {
        Self {
            substep: pace.substep.to_bits(),
            substep_rate: pace.substep_rate.into(),
            rate: pace.contact.map(|soft| narrow(soft.rate, 16)),
            firmness: pace.contact.map(|soft| narrow(soft.firmness, UNIT_PLACES)),
        }
    }

    /// The speed that closes `gap` in one sub-step.
    #[inline(always)]
    fn closing(&self, gap: i32) -> i64 {
        (i64::from(gap) * self.substep_rate) >> (TRAVEL_PLACES - LENGTH_PLACES)
    }
}

/// The share of an impulse, counted in the lighter body's mass, that goes to each body.
pub(super) fn weights(grams: [u64; 2]) -> (u64, [i64; 2]) {
    let lighter = grams
        .into_iter()
        .filter(|&grams| grams != 0)
        .min()
        .unwrap_or(1);
    let weight = |own: u64| match own {
        0 => 0,
        _ if own == lighter => UNIT,
        _ => {
            let spare = 31u32.saturating_sub(own.leading_zeros());
            (((lighter >> spare) << UNIT_PLACES) / (own >> spare)) as i64
        }
    };
    (lighter, grams.map(weight))
}

/// Two directions across `normal`. They jump only where its z passes −0.35, which no face of a
/// body at rest is likely to stand at, so friction carries over from tick to tick.
#[inline]
fn tangents(normal: V) -> [V; 2] {
    let [x, y, z] = normal.0;
    let sign = if z > -7 * UNIT / 20 { 1 } else { -1 };
    let factor = -(UNIT << UNIT_PLACES) / (sign * UNIT + z);
    let product = |a: i64, b: i64| shr(shr(a * b, UNIT_PLACES) * factor, UNIT_PLACES);
    let xy = product(x, y);
    [
        V([UNIT + sign * product(x, x), sign * xy, -sign * x]),
        V([xy, sign * UNIT + product(y, y), -y]),
    ]
}

#[inline]
fn bound(value: i64) -> i64 {
    value.clamp(-LARGEST, LARGEST)
}

/// `impulses` that were counted in one mass, counted in another. When that is smaller, a load has
/// gone, and they grow no further than an ordinary load would make them.
#[inline]
fn recounted(impulses: [i32; 3], [old, new]: [u64; 2], pace: &Pace) -> [i32; 3] {
    let impulses = impulses.map(|impulse| bound(impulse.into()));
    let factor = if old == new || old == 0 {
        UNIT
    } else if old < new {
        weights([old, new]).1[1]
    } else {
        let ordinary = (2 * BEARABLE_LOAD * weight_impulse(pace)) as i64;
        let most = (ordinary * UNIT / V(impulses).widest().max(1)).clamp(UNIT, 4 * UNIT);
        (UNIT * UNIT / weights([old, new]).1[0].max(1)).min(most)
    };
    V(impulses).scaled(factor).stored()
}

pub(super) fn prepare(
    kernel: &Kernel<'_>,
    pools: &Pools<'_>,
    (slot, ends): (Slot, [u32; 2]),
    (members, moving): (&[Member], &[Moving]),
    pace: &Pace,
    out: &mut [ContactPoint],
) -> ContactPair {
    let fixed;
    let (first, second) = match ends.map(|index| index as usize) {
        [0, second] => {
            fixed = Member::fixed(Placement::poses(kernel, pools.pairs.table[slot].bodies)[0]);
            (&fixed, &members[second])
        }
        [first, 0] => {
            fixed = Member::fixed(Placement::poses(kernel, pools.pairs.table[slot].bodies)[1]);
            (&members[first], &fixed)
        }
        [first, second] => (&members[first], &members[second]),
    };
    let (grams, weights) = weights([first.grams, second.grams]);
    let apart = bounded(first.pose.position - second.pose.position);
    let velocities = ends.map(|index| moving[index as usize].velocity);
    let (mut len, mut bounces) = (0, false);
    for (point, prepared) in pools.pairs.points(slot).zip(out) {
        let (arm, normal) = (
            first.rotation.apply(V::from_stored(point.anchor)),
            second.rotation.apply(V::from_stored(point.normal)),
        );
        let arms = [arm - first.arm, arm + apart - second.arm];
        let [across, along] = tangents(normal);
        let rows =
            [normal, across, along].map(|direction| row(direction, arms, [first, second], ends));
        let resistance = rows.each_ref().map(|row| resistance(row, weights));
        let gap =
            (normal.dot(arm + apart) - i64::from(point.level)).clamp(-4 * VOXEL, 1000 * VOXEL);
        let approach = -speed(&rows[0], &velocities);
        bounces |= point.restitution != 0 && approach > BOUNCE_THRESHOLD;
        let impulses = recounted(point.impulses, [pools.pairs.table[slot].grams, grams], pace);
        *prepared = ContactPoint {
            rows,
            // One mass for both tangents, so that friction is the same in every direction.
            masses: [resistance[0], resistance[1].max(resistance[2])]
                .map(|own| ((UNIT << ROW_PLACES) / own) as i32),
            impulses,
            first_gap: (gap << (TRAVEL_PLACES - LENGTH_PLACES)) as i32,
            gap: (gap << (TRAVEL_PLACES - LENGTH_PLACES)) as i32,
            friction: point.friction.into(),
            restitution: point.restitution.into(),
            approach: approach as i32,
            total: 0,
            carried: impulses[0],
            bounce: 0,
            arm: arm.stored(),
        };
        len += 1;
    }
    ContactPair {
        slot,
        ends,
        len,
        weights: weights.map(|weight| weight as i32),
        against_fixed: (first.grams == 0 || second.grams == 0).into(),
        bounces: bounces.into(),
        resting: pools.pairs.table[slot]
            .bodies
            .into_iter()
            .all(|body| pools.motions[body].is_resting())
            .into(),
        grams,
        origin: first.pose.position,
    }
}

#[inline(always)]
fn row(direction: V, arms: [V; 2], members: [&Member; 2], ends: [u32; 2]) -> Row {
    let turning = |side: usize| {
        if ends[side] == 0 {
            return V::ZERO;
        }
        let torque = arms[side].cross(direction, UNIT_PLACES);
        V(members[side].response.0.map(|row| {
            bound(shr(
                row.wide_dot(torque),
                RESPONSE_PLACES + LENGTH_PLACES - ROW_PLACES,
            ))
        }))
    };
    let parts = [
        direction.shr(UNIT_PLACES - ROW_PLACES),
        turning(0),
        -turning(1),
    ];
    from_fn(|n| parts[n / 3][n % 3] as i32)
}

/// How much an impulse of 1 changes the speed along `row`; at least 1, with the row's places.
#[inline(always)]
fn resistance(row: &Row, weights: [i64; 2]) -> i64 {
    let own = |start: usize| {
        let turning = V(from_fn(|axis| row[start + axis].into()));
        (1 << ROW_PLACES) + (turning.wide_dot(turning) >> ROW_PLACES)
    };
    (own(3) * (weights[0] >> 10) + own(6) * (weights[1] >> 10)) >> (UNIT_PLACES - 10)
}

/// How fast the bodies part along `row`; or, given their travels, how far they have.
#[inline(always)]
fn speed(row: &Row, [first, second]: &[[i32; 6]; 2]) -> i64 {
    along(row, first, second)
}

#[inline(always)]
fn along(row: &Row, first: &[i32; 6], second: &[i32; 6]) -> i64 {
    let mut sum = 0i64;
    for axis in 0..3 {
        sum += i64::from(row[axis]) * i64::from(first[axis].wrapping_sub(second[axis]))
            + i64::from(row[3 + axis]) * i64::from(first[3 + axis])
            + i64::from(row[6 + axis]) * i64::from(second[3 + axis]);
    }
    bound(shr(sum, ROW_PLACES))
}

/// Gives the bodies `impulses` along `rows`.
#[inline(always)]
fn apply<const N: usize>(
    pair: &ContactPair,
    rows: &[Row; N],
    impulses: [i64; N],
    velocities: &mut [[i32; 6]; 2],
) {
    for (side, velocity) in velocities.iter_mut().enumerate() {
        if pair.weights[side] == 0 {
            continue;
        }
        let weight = i64::from(pair.weights[side]);
        let shares = if weight == UNIT {
            impulses
        } else {
            impulses.map(|impulse| shr(impulse * weight, UNIT_PLACES))
        };
        let change = |entry: usize| {
            shr(
                (0..N).map(|n| shares[n] * i64::from(rows[n][entry])).sum(),
                ROW_PLACES,
            ) as i32
        };
        for axis in 0..3 {
            velocity[axis] = if side == 0 {
                velocity[axis].wrapping_add(change(axis))
            } else {
                velocity[axis].wrapping_sub(change(axis))
            };
            velocity[3 + axis] = velocity[3 + axis].wrapping_add(change(3 + 3 * side + axis));
        }
    }
}

impl ContactPair {
    pub fn may_bounce(&self) -> bool {
        self.bounces != 0
    }
}

impl ContactPoint {
    /// Whether its bodies will strike hard within the tick.
    pub fn takes_blow(&self, pace: &Pace) -> bool {
        let closing =
            (i64::from(self.gap) * i64::from(pace.tick_rate)) >> (TRAVEL_PLACES - LENGTH_PLACES);
        i64::from(self.approach) > BLOW.max(closing)
    }

    /// What to start the next tick with. The impulses that stop a blow are not needed again, and
    /// would throw the bodies apart if the points that balanced them have changed by then.
    #[inline]
    pub fn lasting_impulses(&self, after_blow: bool) -> [i32; 3] {
        if !after_blow || self.impulses[0] <= self.carried {
            return self.impulses;
        }
        V::from_stored(self.impulses)
            .scaled(i64::from(self.carried.max(0)) * UNIT / i64::from(self.impulses[0].max(1)))
            .stored()
    }

    /// The change of impulse that would bring the bodies' speed of parting to `-allowed`.
    #[inline(always)]
    fn wanted(&self, ends: &Ends<'_>, allowed: i64) -> i64 {
        -shr(
            i64::from(self.masses[0]) * bound(speed(&self.rows[0], &ends.velocities) + allowed),
            UNIT_PLACES,
        )
    }

    #[inline(always)]
    fn press(&mut self, pair: &ContactPair, change: i64, ends: &mut Ends<'_>) {
        let old = i64::from(self.impulses[0]);
        let new = (old + change).clamp(0, LARGEST);
        if new != old {
            self.impulses[0] = new as i32;
            apply(pair, &[self.rows[0]], [new - old], &mut ends.velocities);
        }
    }

    #[inline(always)]
    fn rub(&mut self, pair: &ContactPair, ends: &mut Ends<'_>) {
        let [pressure, old @ ..] = self.impulses.map(i64::from);
        if (pressure, old) == (0, [0; 2]) {
            return;
        }
        let [_, rows @ ..] = &self.rows;
        let mut new: [i64; 2] = from_fn(|n| {
            old[n]
                - shr(
                    i64::from(self.masses[1]) * speed(&rows[n], &ends.velocities),
                    UNIT_PLACES,
                )
        });
        let (most, squared) = (
            bound((pressure * i64::from(self.friction)) >> 12),
            new[0] * new[0] + new[1] * new[1],
        );
        if squared > most * most {
            // Read as a number with 32 places, its inverse root is 2⁴⁸ over the length.
            let share = (most * Fx::from_bits(squared).inv_sqrt().to_bits()) >> (48 - UNIT_PLACES);
            new = new.map(|impulse| shr(impulse * share, UNIT_PLACES));
        }
        (self.impulses[1], self.impulses[2]) = (new[0] as i32, new[1] as i32);
        apply(
            pair,
            rows,
            [new[0] - old[0], new[1] - old[1]],
            &mut ends.velocities,
        );
    }
}

#[inline(always)]
pub(super) fn warm_start(pair: &ContactPair, points: &mut [ContactPoint], ends: &mut Ends<'_>) {
    for point in points.iter().filter(|point| point.impulses != [0; 3]) {
        apply(
            pair,
            &point.rows,
            point.impulses.map(i64::from),
            &mut ends.velocities,
        );
    }
}

/// Lets gaps close no faster than they may, and pushes overlap out softly.
#[inline(always)]
pub(super) fn push(
    pair: &ContactPair,
    points: &mut [ContactPoint],
    ends: &mut Ends<'_>,
    stiffness: &Stiffness,
) {
    let kind = pair.against_fixed as usize % 2;
    let (rate, firmness) = (stiffness.rate[kind], stiffness.firmness[kind]);
    for point in &mut *points {
        let change = if point.gap > 0 {
            point.wanted(ends, stiffness.closing(point.gap))
        } else {
            let rigid = point.wanted(
                ends,
                shr(i64::from(point.gap) * rate, TRAVEL_PLACES).max(-PUSH_OUT),
            );
            shr(
                rigid * firmness - i64::from(point.impulses[0]) * (UNIT - firmness),
                UNIT_PLACES,
            )
        };
        point.press(pair, change, ends);
    }
    // Between bodies at rest the warm start has all the friction, and the relaxing pass trims it.
    if pair.resting == 0 {
        points.iter_mut().for_each(|point| point.rub(pair, ends));
    }
}

/// Takes back the speed that pushing out gave.
#[inline(always)]
pub(super) fn relax(
    pair: &ContactPair,
    points: &mut [ContactPoint],
    ends: &mut Ends<'_>,
    stiffness: &Stiffness,
) {
    for point in &mut *points {
        point.gap =
            point.first_gap + along(&point.rows[0], ends.travels[0], ends.travels[1]) as i32;
        point.press(
            pair,
            point.wanted(ends, stiffness.closing(point.gap.max(0))),
            ends,
        );
        point.total = point.total.saturating_add(point.impulses[0]);
    }
    points.iter_mut().for_each(|point| point.rub(pair, ends));
}

pub(super) fn bounce(pair: &ContactPair, points: &mut [ContactPoint], ends: &mut Ends<'_>) {
    let struck = |point: &&mut ContactPoint| {
        point.restitution != 0 && i64::from(point.approach) > BOUNCE_THRESHOLD && point.total > 0
    };
    for point in points.iter_mut().filter(struck) {
        let rebound = (i64::from(point.approach) * i64::from(point.restitution)) >> 12;
        let old = i64::from(point.bounce);
        let new = (old + point.wanted(ends, -rebound)).clamp(0, LARGEST);
        point.bounce = new as i32;
        apply(pair, &[point.rows[0]], [new - old], &mut ends.velocities);
    }
}
