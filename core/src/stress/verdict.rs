//! Chooses which overloaded cuts break, and the shape of their cracks.

use super::Subject;
use super::section::Stress;
use super::slices::Slice;
use super::sweep::Cut;
use crate::command::{Crack, Puncture};
use crate::voxel::layers::in_space;
use crate::{Face, Fx, Loading, Vec3, Voxel, VoxelBox};

/// The most places that break in one judgement.
pub const MOST_FAILURES: usize = 8;
/// From this share of its strength on, a place creaks.
pub(crate) const CREAKING: Fx = Fx::from_ratio(4, 5);
/// No crack parts less than this from a moving body: in voxels, and in layers as large as the crack.
/// So rubble does not grind itself to dust, and cracks take only a small share of it.
const SMALLEST_PIECE: u64 = 24;
const SHORTEST_PIECE: u64 = 7;
/// A blow needs more than the strength to part fewer voxels than this, since a small piece has
/// fewer flaws. What it needs grows with the root of the shortfall.
const FLAWED_PIECE: u64 = 256;
/// A blow also opens cracks across the other axes, if they bear this share of the worst stress.
const NEXT_WORST: Fx = Fx::from_ratio(1, 3);
/// The farthest that a crack strays from its cut, and the most that crushing takes beside it.
const ROUGHEST: u32 = 10;
const THICKEST_WEDGE: u16 = 6;

/// One way in which a body breaks.
#[derive(Clone, Copy, Debug)]
pub struct Failure(pub(crate) Break);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Break {
    Crack(Crack),
    Puncture(Puncture),
    /// The part with this voxel floats, and has been given a load.
    Unanchored(Voxel),
    /// The whole of a small piece turns to dust.
    Crush,
}

/// What loads would do to a body.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The greatest stress over strength.
    pub ratio: Fx,
    /// Where that is.
    pub voxel: Voxel,
    /// What breaks.
    pub failures: heapless::Vec<Failure, MOST_FAILURES>,
    /// How many bricks were judged.
    pub bricks: u32,
    /// Whether the limit `stress_bricks` kept some out.
    pub is_partial: bool,
}

impl Verdict {
    /// Cuts across different axes may be overloaded by the same weight, and the worst relieves the
    /// others. Only a blow is too quick for that.
    pub(super) fn of_cuts(axes: [Candidates; 3]) -> Self {
        let mut order = [0, 1, 2];
        crate::store::sort_by_key(&mut order, |axis: usize| (-axes[axis].ratio, axis));
        let worst = &axes[order[0]];
        let mut verdict = Self {
            ratio: worst.ratio,
            voxel: worst.voxel,
            ..Self::default()
        };
        let count = if worst.is_blow && !worst.is_static {
            3
        } else {
            1
        };
        for found in order[..count].iter().flat_map(|&axis| &axes[axis].found) {
            if count == 1 || found.ratio >= worst.ratio * NEXT_WORST {
                verdict.add(Break::Crack(found.crack));
            }
        }
        verdict
    }

    pub(super) fn note(&mut self, ratio: Fx, voxel: Voxel) {
        if ratio > self.ratio {
            (self.ratio, self.voxel) = (ratio, voxel);
        }
    }

    /// What does not fit is found again by the next judgement.
    pub(super) fn add(&mut self, failure: Break) {
        self.failures.push(Failure(failure)).ok();
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    /// A slice of the free body that it would part.
    slice: u32,
    ratio: Fx,
    crack: Crack,
}

/// The overloaded cuts across one axis. Of two that bear the same free body, only the worse is kept.
pub(super) struct Candidates {
    found: heapless::Vec<Candidate, MOST_FAILURES>,
    ratio: Fx,
    voxel: Voxel,
    bounds: VoxelBox,
    is_static: bool,
    is_blow: bool,
    shortest: u64,
}

impl Candidates {
    pub fn new(subject: Subject<'_>, loading: &Loading<'_>) -> Self {
        Self {
            found: heapless::Vec::new(),
            ratio: Fx::ZERO,
            voxel: [0; 3],
            bounds: subject.state.bulks[subject.slot].extent.bounds,
            is_static: subject.is_static,
            is_blow: loading.is_blow,
            // A joint's moment is greatest right at the joint.
            shortest: if loading.loads.iter().any(|it| it.torque != Vec3::ZERO) && !loading.is_blow
            {
                1
            } else {
                SHORTEST_PIECE
            },
        }
    }

    /// How many times its materials' strength `cut` has, if it can break at all.
    fn toughness(&self, cut: &Cut<'_>) -> Option<Fx> {
        let voxels = cut.free.voxels;
        if self.is_static {
            return Some(cut.reinforcement);
        }
        let shortfall = if self.is_blow {
            FLAWED_PIECE.max(voxels)
        } else {
            voxels
        };
        let is_large = voxels >= SMALLEST_PIECE.max(self.shortest * u64::from(cut.faces));
        is_large.then(|| {
            cut.reinforcement
                * super::loading::quotient(i128::from(shortfall) << 32, voxels.into()).sqrt()
        })
    }

    pub fn consider(&mut self, cut: &Cut<'_>) {
        let Some(toughness) = self.toughness(cut) else {
            return;
        };
        let least = if self.is_static {
            self.ratio.min(Fx::ONE)
        } else {
            self.ratio
        };
        let Some((stress, slice)) = (cut.upper_bound() > least * toughness)
            .then(|| cut.worst())
            .flatten()
        else {
            return;
        };
        let ratio = stress.ratio / toughness;
        if ratio > self.ratio {
            (self.ratio, self.voxel) =
                (ratio, in_space(slice.layer, stress.at, cut.support.axis()));
        }
        if ratio <= Fx::ONE {
            return;
        }
        for other in &mut self.found {
            other.slice = if self.is_static {
                cut.root_of(other.slice)
            } else {
                cut.root
            };
        }
        if self
            .found
            .iter()
            .any(|other| other.slice == cut.root && other.ratio >= ratio)
        {
            return;
        }
        self.found.retain(|other| other.slice != cut.root);
        let new = Candidate {
            slice: cut.root,
            ratio,
            crack: self.crack(cut, &stress, slice),
        };
        if let Err(new) = self.found.push(new)
            && let Some(least) = self
                .found
                .iter_mut()
                .min_by_key(|it| it.ratio)
                .filter(|it| it.ratio < ratio)
        {
            *least = new;
        }
    }

    /// It runs through the weaker side of the cut, or else the side that has more room for it.
    fn crack(&self, cut: &Cut<'_>, stress: &Stress, slice: &Slice) -> Crack {
        let (axis, [low, high]) = (cut.support.axis(), cut.bounds);
        let support = Face::new(axis, slice.hangs != 0);
        let (face, layer, room) = if cut.support_excess < i64::from(!self.is_static) {
            let layer = slice
                .layer
                .wrapping_add_signed(support.normal()[axis] as i16);
            let end = if support.is_positive() {
                self.bounds.max[axis] - 1
            } else {
                self.bounds.min[axis]
            };
            (
                support,
                layer,
                if self.is_static {
                    slice.level
                } else {
                    layer.abs_diff(end).into()
                },
            )
        } else {
            (support.opposite(), slice.layer, cut.free.depth)
        };
        let sides = [0, 1].map(|n| high[n] - low[n]);
        // A flat crack under pressure would only let the top sit down, so a wedge is crushed.
        let wedge = [0, 1].map(|n| {
            let (own, other) = (cut.section.slopes[n], cut.section.slopes[1 - n]);
            let is_steeper = (own.abs(), sides[n], n) > (other.abs(), sides[1 - n], 1 - n);
            let rise = (sides[n] / 2)
                .min(THICKEST_WEDGE)
                .min((room / 2).min(8) as u16) as i8;
            match stress.is_crushing && self.is_static && is_steeper {
                true if own > Fx::ZERO => -rise,
                true => rise,
                false => 0,
            }
        });
        Crack {
            area: VoxelBox {
                min: in_space(layer, low, axis),
                max: in_space(layer + 1, high, axis),
            },
            seed: 0,
            face: face as u8,
            roughness: u32::from(sides[0].max(sides[1]) / 2)
                .min(room / 2)
                .min(ROUGHEST) as u8,
            wedge,
        }
    }
}
