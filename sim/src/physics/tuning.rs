//! The values that tune how bodies behave. The sizes and tolerances of a single algorithm lie beside
//! it. Changing any of them changes the rules.

use rubblestep_core::{Fx, Vec3};

use super::SettingsRecord;
use super::int::{UNIT, VOXEL};

/// Sub-steps a second, at least. The contacts' stiffness below needs about this many.
const SUBSTEP_RATE: u32 = 240;
/// How stiff contacts are, in hertz: between moving bodies, and against what cannot move.
const CONTACT_HERTZ: [i32; 2] = [60, 90];
/// Heavily overdamped, so that overlap goes away without a bounce.
const CONTACT_DAMPING: i32 = 10;
const JOINT_HERTZ: i32 = 120;
const JOINT_DAMPING: i32 = 2;
/// The fastest that overlap is pushed out, in voxels a second.
pub const PUSH_OUT: i64 = 30 * VOXEL;
/// Slower impacts do not bounce, or a resting body would never stop.
pub const BOUNCE_THRESHOLD: i64 = 10 * VOXEL;
/// A faster impact is a hard one. Its island gets more iterations in that tick.
pub const HARD_IMPACT: i64 = 40 * VOXEL;
pub const IMPACT_ITERATIONS: u32 = 3;
/// Iterations of the pass for restitution. One is too few when a face lands on four points.
pub const RESTITUTION_ITERATIONS: u32 = 4;

/// A body that is squeezed by more than this many times its weight is solved as a heavier one.
pub const BEARABLE_LOAD: u64 = 4;
/// The same between joints, which are solved in more iterations.
pub const BEARABLE_PULL: u64 = 16;
pub const JOINT_ITERATIONS: u32 = 8;
/// Impacts within this many voxels of each other make one hole.
pub const SAME_IMPACT: Fx = Fx::from_int(6);

/// The fastest that a body moves, or turns at its radius of gyration, in voxels a second. The
/// solver's 32-bit velocities reach eight times as far.
pub const MAX_SPEED: i32 = 4096;
/// The fastest that a body turns, in radians a second.
pub const MAX_SPIN: i32 = 100;

/// Rigid corners lose almost nothing as a tall body rocks on them, where real ones crush. So a body
/// that touches something and turns more slowly than this, at its radius of gyration, loses
/// [`ROCKING_DRAG`] times its spin a second. Not while it sinks, or it would topple too slowly.
pub const ROCKING_SPEED: Fx = Fx::from_int(6);
pub const ROCKING_DRAG: Fx = Fx::from_int(8);

/// An island sleeps once, for half a second, no point of it has been faster than the first of
/// these on average, or than the second at any moment; in voxels a second.
pub const SLEEP_SPEED: Fx = Fx::from_ratio(1, 4);
pub const TREMBLE_SPEED: Fx = Fx::from_ratio(3, 2);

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
pub struct TimeStep {
    pub tick: Fx,
    pub tick_rate: u32,
    pub substep: Fx,
    pub substeps: u32,
    pub substep_rate: u32,
    pub gravity: Vec3,
    /// Between moving bodies, and against what cannot move.
    pub contact: [Softness; 2],
    pub joint: Softness,
}

impl TimeStep {
    pub fn new(settings: &SettingsRecord) -> Self {
        let tick_rate = settings.tick_rate;
        let substeps = SUBSTEP_RATE.div_ceil(tick_rate);
        let substep_rate = substeps * tick_rate;
        let substep = Fx::from_ratio(1, substep_rate as i32);
        let soft =
            |hertz, damping| Softness::new(Fx::from_int(hertz), Fx::from_int(damping), substep);
        Self {
            tick: Fx::from_ratio(1, tick_rate as i32),
            tick_rate,
            substep,
            substeps,
            substep_rate,
            gravity: settings.gravity,
            contact: CONTACT_HERTZ.map(|hertz| soft(hertz, CONTACT_DAMPING)),
            joint: soft(JOINT_HERTZ, JOINT_DAMPING),
        }
    }
}
