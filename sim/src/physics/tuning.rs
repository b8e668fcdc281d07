//! The values that tune how bodies behave. The sizes and tolerances of a single algorithm lie beside
//! it. Changing any of them changes the rules.

use rubblestep_core::{Fx, Vec3};

use super::SettingsRecord;
use super::int::{LENGTH_BITS, UNIT, V, VOXEL, widen};

/// Sub-steps a second, at least. The contacts' stiffness below needs about this many.
const SUBSTEP_RATE: u32 = 240;
/// How stiff contacts are, in hertz: between moving bodies, and against what cannot move.
const CONTACT_HERTZ: [i32; 2] = [60, 90];
/// Heavily overdamped, so that overlap goes away without a bounce.
const CONTACT_DAMPING: i32 = 10;
/// The fastest that overlap is pushed out, in voxels a second.
pub const PUSH_OUT: i64 = 30 * VOXEL;
/// The same where a contact is stiffened to bear a far heavier body.
pub const LOADED_PUSH_OUT: i64 = VOXEL;
/// Slower impacts do not bounce, or a resting body would never stop.
pub const BOUNCE_THRESHOLD: i64 = 10 * VOXEL;
/// Points this near when one strikes count as striking with it, so that a flat landing stays flat.
pub const CONTACT_SLOP: i64 = VOXEL / 128;
/// Bodies that meet faster than this make an impact, for which their island is iterated.
const IMPACT_SPEED: i64 = 6 * VOXEL;

/// One sweep a solve copes with masses that differ by this much.
pub const EASY_MASS_RATIO: u64 = 8;
/// An island of up to this many bodies is iterated while it is at rest, so that it does not creep.
pub const LARGEST_STACK: u32 = 128;
/// An island of up to this many is followed closely as it turns.
pub const SMALL_ISLAND: u32 = 32;
/// An island of this many bodies has two bands that threads can solve side by side, and twice as
/// many for each fourfold more, up to eight.
pub const BODIES_WORTH_BANDS: u32 = 512;
/// The most points times iterations in one solve, for an island with joints or unlike masses, and
/// for a small one at rest.
pub const STIFF_WORK: u32 = 16_384;
/// The same times the points again, while more than a few bodies of unlike masses tumble. Their
/// contacts then change faster than precision could show, and they get the rest as they settle.
pub const TUMBLING_WORK: u32 = 1 << 17;
pub const FEW_BODIES: u32 = 12;
/// The same for any other. Errors in a heap of like bodies average out, so
/// only the smallest are worth iterating.
pub const EASY_WORK: u32 = 8192;
/// An island whose budget is under the least number of iterations gets this many plain sweeps: if
/// its masses are alike, and if not.
pub const IMPACT_SWEEPS: [u32; 2] = [2, 3];
pub const LEAST_ITERATIONS: u32 = 6;
pub const MOST_ITERATIONS: u32 = 512;
/// A solve is given up once it has gained nothing in this many iterations, of which that many
/// dropped their momentum.
pub const STALLED_ITERATIONS: u32 = 16;
pub const STALLED_RESTARTS: u32 = 4;
/// A solve has converged when no impulse changes a speed by more than this, or by more than 1 in
/// that many of its first change: usually, and where precision shows.
pub const TOLERANCE: i32 = (VOXEL / 512) as i32;
pub const REDUCTION: [u16; 2] = [16, 1024];
/// How far a body may move, or turn at its radius of gyration, before its contacts need new rows.
pub const LINEAR_TRAVEL: i64 = VOXEL / 16;
/// The square of the angle in a tick under which a body's spin is left as it is: in flight, when
/// it touches something, and when that is in a large island.
pub const PRECESSION_FROM: [Fx; 3] = [
    Fx::ZERO,
    Fx::from_ratio(1, 1 << 16),
    Fx::from_ratio(1, 1 << 8),
];
/// The fastest that a joint's error is corrected, in voxels a second.
pub const MAX_CORRECTION: Fx = Fx::from_int(200);
/// Impacts within this many voxels of each other make one hole.
pub const SAME_IMPACT: Fx = Fx::from_int(6);

/// The fastest that a body moves, or turns at its radius of gyration, in voxels a second. The
/// solver's 32-bit velocities reach eight times as far.
pub const MAX_SPEED: i32 = 4096;
/// The fastest that a body turns, in radians a second.
pub const MAX_SPIN: i32 = 100;

/// A body is quiet while it is slower than the first of these on average and losing speed, and
/// slower than the second at any moment; in voxels a second.
pub const SLEEP_SPEED: Fx = Fx::from_ratio(1, 4);
pub const TREMBLE_SPEED: Fx = Fx::from_ratio(3, 2);
/// Below this average speed it is quiet even if it is gaining.
pub const STILL_SPEED: Fx = Fx::from_ratio(1, 128);
/// A body with less than 1 in this many of its island's mass may be faster on average by the
/// second factor, and at any moment by its square.
pub const CRUMB_SHARE: u64 = 64;
pub const CRUMB_LEEWAY: i64 = 3;

/// Contacts are made this far before bodies touch, and farther along their way.
pub const MARGIN: i64 = VOXEL / 4;
/// The most that the margin grows between bodies that move together, since either may be stopped.
pub const CONVOY_MARGIN: i64 = 4 * VOXEL;
/// Contacts are kept until a point has moved this far against the other body.
pub const REUSE_DRIFT: i64 = VOXEL / 16;
/// A corner is tested this far inside its own voxel, so that it misses walls that it only grazes.
pub const INSET: i64 = 3 * VOXEL / 32;
/// How far a corner's edges may lean into a face (a sine) before they, not it, make the contact.
pub const CORNER_SLACK: i64 = 2 * UNIT / 5;
/// The same for the faces of two crossing edges.
pub const EDGE_SLACK: i64 = UNIT / 4;
/// Edges nearer to parallel than this (a sine) have no normal worth the name.
pub const MIN_CROSSING: i64 = UNIT / 10;
/// An edge that leads out of a body more squarely than this (a sine) only grazes it with its end.
pub const GRAZING: i64 = 7 * UNIT / 10;
/// Contact points nearer than this, with like normals, count as one.
pub const SAME_POINT: i64 = VOXEL / 5;
/// A new point takes over the impulses of an old one this near.
pub const SAME_POINT_LATER: i64 = VOXEL / 2;
/// Bodies nearer than this count as touching.
pub const TOUCHING: i64 = VOXEL / 32;
/// Overlap beyond this may mean that a body is buried, where single faces mislead.
pub const DEEP: i64 = 2 * VOXEL / 5;
/// How far a buried body looks for a way out, in voxels.
pub const ESCAPE_REACH: i64 = 160;
/// A body that ends a tick this far from where contacts were sought for it is checked again.
pub const CCD_THRESHOLD: i64 = VOXEL / 2;
/// The same against bodies that move, which give way, so that a little overlap does less harm.
pub const MOVING_CCD_THRESHOLD: i64 = 3 * VOXEL / 4;

/// A constraint that acts as a damped spring, stepped implicitly.
#[derive(Clone, Copy)]
pub struct Softness {
    /// The share of the error that is corrected in a second.
    pub rate: Fx,
    /// The share of a rigid response that is given. The rest of the old impulse is let go.
    pub firmness: Fx,
}

impl Softness {
    pub fn new(hertz: Fx, damping: Fx, substep: Fx) -> Self {
        let omega = (Fx::PI + Fx::PI) * hertz;
        let drag = damping + damping + substep * omega;
        let stiffness = substep * omega * drag;
        Self {
            rate: omega / drag,
            firmness: stiffness / (Fx::ONE + stiffness),
        }
    }
}

/// What follows from the settings for one tick.
#[derive(Clone, Copy)]
pub struct TimeStep {
    pub tick: Fx,
    pub tick_rate: u32,
    pub substep: Fx,
    pub substeps: u32,
    pub substep_rate: u32,
    pub gravity: Vec3,
    /// Between moving bodies, and against what cannot move.
    pub contact: [Softness; 2],
    /// What gravity adds to a speed in one sub-step, or the Earth's if that is more.
    pub weight: Fx,
    pub bounce_threshold: Fx,
    /// How far [`IMPACT_SPEED`] goes in a tick.
    pub impact_travel: i64,
}

impl TimeStep {
    pub fn new(settings: &SettingsRecord) -> Self {
        let substeps = SUBSTEP_RATE.div_ceil(settings.tick_rate);
        Self::with_substeps(settings.tick_rate, substeps, settings.gravity)
    }

    pub fn substep_rate(tick_rate: u32) -> u32 {
        SUBSTEP_RATE.next_multiple_of(tick_rate)
    }

    /// The same with each sub-step halved that many times.
    #[inline]
    pub fn halved(&self, times: u16) -> Self {
        match times {
            0 => *self,
            _ => Self::with_substeps(self.tick_rate, self.substeps << times, self.gravity),
        }
    }

    fn with_substeps(tick_rate: u32, substeps: u32, gravity: Vec3) -> Self {
        let substep_rate = substeps * tick_rate;
        let substep = Fx::from_ratio(1, substep_rate as i32);
        let soft =
            |hertz| Softness::new(Fx::from_int(hertz), Fx::from_int(CONTACT_DAMPING), substep);
        let weight = widen(V::length_of(gravity).reach().max(98 * VOXEL), LENGTH_BITS) * substep;
        Self {
            tick: Fx::from_ratio(1, tick_rate as i32),
            tick_rate,
            substep,
            substeps,
            substep_rate,
            gravity,
            contact: CONTACT_HERTZ.map(soft),
            weight,
            impact_travel: IMPACT_SPEED / i64::from(tick_rate),
            // Under strong gravity, one sub-step's fall must not count as an impact.
            bounce_threshold: widen(BOUNCE_THRESHOLD, LENGTH_BITS).max(weight * Fx::from_int(4)),
        }
    }
}
