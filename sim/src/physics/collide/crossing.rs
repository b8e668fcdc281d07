//! An edge of one body against an edge of another.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Voxel;

use super::Search;
use super::candidates::{Candidate, Candidates};
use super::features::Edge;
use super::frame::Frame;
use crate::physics::int::{LENGTH_PLACES, UNIT, UNIT_PLACES, V, VOXEL, shr};
use crate::physics::tuning::{EDGE_SLACK, INSET, MIN_CROSSING};

/// An edge of the first body, in the second's grid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MovedEdge {
    start: V,
    voxel: Voxel,
    len: u16,
    open: [u8; 2],
    axis: u8,
    /// Which of the twelve edges of a cube it is.
    class: u8,
    padding: u32,
}

#[inline]
fn class_of(edge: &Edge) -> usize {
    edge.axis * 4 + usize::from(edge.sides[0]) + 2 * usize::from(edge.sides[1])
}

impl MovedEdge {
    #[inline]
    pub fn new(edge: &Edge, frame: &Frame) -> Self {
        Self {
            start: frame.place(edge.start()),
            voxel: edge.voxel,
            len: edge.len,
            open: edge.open.map(u8::from),
            axis: edge.axis as u8,
            class: class_of(edge) as u8,
            padding: 0,
        }
    }
}

/// The line at right angles to an axis of each body.
#[derive(Clone, Copy, Default)]
struct Perpendicular {
    normal: V,
    /// The same in the first body's grid.
    in_first: V,
    /// 1 / sin² of the angle between the axes, with 16 places; 0 if they are too near parallel.
    spread: i64,
}

/// Which edges can meet, and along which normal, depends only on the rotation. It is worked out
/// once for a pair of bodies, as far as it is needed.
#[derive(Default)]
pub(super) struct Crossings {
    /// By the second body's axis, then the first's.
    perpendiculars: [Option<[Perpendicular; 3]>; 3],
    /// For each class of the second body's edges: the first's classes that can meet it, and for
    /// which of its axes the perpendicular points the wrong way.
    partners: [Option<(u16, u8)>; 12],
}

fn perpendicular(frame: &Frame, first_axis: usize, second_axis: usize) -> Perpendicular {
    let across = frame
        .rotation
        .column(first_axis)
        .cross(V::along(second_axis, 1 << 1), 1);
    let sine = across.wide_dot(across).isqrt();
    if sine < MIN_CROSSING {
        return Perpendicular::default();
    }
    // With 28 places, so that the products below fit.
    let inverse = (UNIT << 28) / sine;
    let normal = V(across.0.map(|part| shr(part * inverse, 28)));
    Perpendicular {
        normal,
        in_first: frame.rotation.transposed().apply(normal),
        spread: shr(inverse * inverse, 40),
    }
}

/// Whether `normal` lies between the two faces of an edge of that class.
#[inline]
fn faces(class: usize, normal: V) -> bool {
    let outward = |n: usize| {
        let along = normal[(class / 4 + 1 + n) % 3];
        if class >> n & 1 != 0 { along } else { -along }
    };
    outward(0) >= -EDGE_SLACK && outward(1) >= -EDGE_SLACK
}

impl Crossings {
    /// Adds the contacts between `edges` of the first body and `edge` of the second.
    #[inline]
    pub fn test(
        &mut self,
        search: &Search<'_>,
        edges: &[MovedEdge],
        edge: &Edge,
        candidates: &mut Candidates<'_>,
    ) {
        if edges.is_empty() {
            return;
        }
        let lines = self.perpendiculars[edge.axis].get_or_insert_with(|| {
            core::array::from_fn(|axis| perpendicular(&search.frame, axis, edge.axis))
        });
        let class = class_of(edge);
        let (partners, flipped) =
            *self.partners[class].get_or_insert_with(|| partners_of(class, lines));
        let start = edge.start();
        for other in edges
            .iter()
            .filter(|other| partners >> other.class & 1 != 0)
        {
            let line = &lines[usize::from(other.axis) % 3];
            let normal = if flipped >> other.axis & 1 != 0 {
                -line.normal
            } else {
                line.normal
            };
            let separation = normal.dot(other.start - start);
            // Deeper than one voxel, a thin body may have passed behind the other.
            if (-VOXEL..=search.margin + search.travel).contains(&separation) {
                candidates.extend(cross(
                    search,
                    (other, edge),
                    line.spread,
                    normal,
                    separation,
                ));
            }
        }
    }
}

fn partners_of(class: usize, lines: &[Perpendicular; 3]) -> (u16, u8) {
    let (mut partners, mut flipped) = (0, 0);
    for (axis, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.spread != 0)
    {
        let flip = !faces(class, line.normal);
        if flip && !faces(class, -line.normal) {
            continue;
        }
        let toward_second = if flip { line.in_first } else { -line.in_first };
        flipped |= u8::from(flip) << axis;
        for other in 4 * axis..4 * axis + 4 {
            partners |= u16::from(faces(other, toward_second)) << other;
        }
    }
    (partners, flipped)
}

fn cross(
    search: &Search<'_>,
    (first, second): (&MovedEdge, &Edge),
    spread: i64,
    normal: V,
    separation: i64,
) -> Option<Candidate> {
    let frame = &search.frame;
    let direction = frame.rotation.column(usize::from(first.axis) % 3);
    let cosine = direction[second.axis];
    // How far along each edge they pass one another, with their starts `apart`.
    let passing = |apart: V| {
        let gap = shr(cosine * apart[second.axis], UNIT_PLACES) - direction.dot(apart);
        let along_first = shr(gap * spread, 16);
        [
            along_first,
            apart[second.axis] + shr(cosine * along_first.clamp(-1 << 32, 1 << 32), UNIT_PLACES),
        ]
    };
    // Nearer to a corner than it is deep, the overlap is that corner's, not this crossing's.
    let keep_off = INSET.max(-separation);
    let within = |along: i64, len: u16, [low, high]: [bool; 2]| {
        (keep_off * i64::from(low)..=i64::from(len) * VOXEL - keep_off * i64::from(high))
            .contains(&along)
    };
    let on_both = |along: [i64; 2]| {
        within(along[0], first.len, first.open.map(|open| open != 0))
            && within(along[1], second.len, second.open)
    };
    let apart = first.start - second.start();
    let mut along = passing(apart);
    if separation > search.margin || !on_both(along) {
        let nearest =
            first.start + direction.scaled(along[0].clamp(0, i64::from(first.len) * VOXEL));
        let motion = frame.motion_at(nearest);
        let approach = -normal.dot(motion);
        if separation <= 0 || approach <= 0 || approach < separation - search.margin {
            return None;
        }
        along = passing(apart + motion.scaled(separation.min(approach) * UNIT / approach));
        if !on_both(along) {
            return None;
        }
    }
    let mut voxel = first.voxel;
    voxel[usize::from(first.axis) % 3] += ((along[0] >> LENGTH_PLACES) as u16).min(first.len - 1);
    let voxels = [voxel, second.voxel_at(along[1] >> LENGTH_PLACES)];
    Some(Candidate::new(
        first.start + direction.scaled(along[0]),
        normal,
        separation,
        frame,
        voxels,
    ))
}
