//! An edge of one body against an edge of another.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{Fx, Voxel};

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
            voxel: edge.voxel_at(0),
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
    /// Which of each body's four edges along its axis face along the normal, and against it.
    first_classes: [u8; 2],
    second_classes: [u8; 2],
    /// 1 / sin² of the angle between the axes, with 16 places.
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
    let V([x, y, z]) = frame.rotation.column(first_axis);
    let across = V(match second_axis {
        0 => [0, z, -y],
        1 => [-z, 0, x],
        _ => [y, -x, 0],
    });
    let squared_sine = across.wide_dot(across);
    if squared_sine < MIN_CROSSING * MIN_CROSSING {
        return Perpendicular::default();
    }
    // With 28 places, so that the products below fit.
    let inverse = Fx::from_bits(squared_sine >> 28).inv_sqrt().to_bits() >> 4;
    let normal = V(across.0.map(|part| shr(part * inverse, 28)));
    Perpendicular {
        normal,
        first_classes: facing(
            [1, 2].map(|next| frame.rotation.column((first_axis + next) % 3).dot(normal)),
        ),
        second_classes: facing([1, 2].map(|next| normal[(second_axis + next) % 3])),
        spread: shr(inverse * inverse, 40),
    }
}

/// Of the four edges of a cube along one axis, those between whose faces a direction lies, and
/// those for its opposite. The direction is given along the next two axes.
#[inline]
fn facing(direction: [i64; 2]) -> [u8; 2] {
    [1, -1].map(|sign| {
        let sides = |part: i64, low: u8| {
            low * u8::from(sign * part <= EDGE_SLACK)
                + (15 - low) * u8::from(sign * part >= -EDGE_SLACK)
        };
        sides(direction[0], 0b0101) & sides(direction[1], 0b0011)
    })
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
    for (axis, line) in lines.iter().enumerate() {
        let [along, against] = line
            .second_classes
            .map(|classes| classes >> (class % 4) & 1 != 0);
        // The first body's edge must face the other way.
        let others = line.first_classes[usize::from(along)] * u8::from(along | against);
        partners |= u16::from(others) << (4 * axis);
        flipped |= u8::from(!along) << axis;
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
