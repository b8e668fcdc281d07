//! An edge of one body against an edge of another.

use rubblestep_core::{BrickCoord, Fx};

use super::CollideQuery;
use super::candidates::Candidate;
use super::features::{Edge, Feature};
use super::frame::RelativeFrame;
use crate::physics::int::{LENGTH_BITS, UNIT, UNIT_BITS, V, VOXEL, shr};
use crate::physics::tuning::{DEEP, EDGE_SLACK, GRAZING, INSET, MIN_CROSSING};

/// The line at right angles to an axis of each body.
#[derive(Clone, Copy, Default)]
struct Perpendicular {
    normal: V,
    /// Which of each body's four edges along its axis face along the normal, and against it.
    first_classes: [u8; 2],
    second_classes: [u8; 2],
    /// 1 / sin² of the angle between the axes, with 16 fraction bits.
    spread: i64,
    /// 1 / sin of it, with 28.
    inverse_sine: i64,
}

/// The normals of crossings depend only on the rotation. They are worked out once for a pair of
/// bodies, as they are needed.
#[derive(Default)]
pub(super) struct Crossings {
    /// By the second body's axis, then the first's.
    perpendiculars: [[Option<Perpendicular>; 3]; 3],
}

fn perpendicular(frame: &RelativeFrame, first_axis: usize, second_axis: usize) -> Perpendicular {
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
    // With 28 fraction bits, so that the products below fit.
    let inverse = Fx::from_bits(squared_sine >> 28).inv_sqrt().to_bits() >> 4;
    let normal = V(across.0.map(|part| shr(part * inverse, 28)));
    Perpendicular {
        normal,
        first_classes: facing(
            [1, 2].map(|next| frame.rotation.column((first_axis + next) % 3).dot(normal)),
        ),
        second_classes: facing([1, 2].map(|next| normal[(second_axis + next) % 3])),
        spread: shr(inverse * inverse, 40),
        inverse_sine: inverse,
    }
}

/// Of the four edges of a cube along one axis, those between whose faces a direction lies, and
/// those for its opposite. The direction is given along the next two axes.
#[inline]
fn facing(direction: [i64; 2]) -> [u8; 2] {
    let [low, high] = [
        direction.map(|part| u8::from(part <= EDGE_SLACK)),
        direction.map(|part| u8::from(part >= -EDGE_SLACK)),
    ];
    let classes = |low: [u8; 2], high: [u8; 2]| {
        (low[0] * 0b0101 + high[0] * 0b1010) & (low[1] * 0b0011 + high[1] * 0b1100)
    };
    [classes(low, high), classes(high, low)]
}

impl Crossings {
    /// The contact between an edge of each body, in their bricks at `coords`.
    pub fn test(
        &mut self,
        search: &CollideQuery<'_>,
        [first, second]: [Feature; 2],
        coords: [BrickCoord; 2],
    ) -> Option<Candidate> {
        let line = self.perpendiculars[second.axis()][first.axis()]
            .get_or_insert_with(|| perpendicular(&search.frame, first.axis(), second.axis()));
        let among = |classes: u8, edge: Feature| {
            let [one, two] = edge.sides().map(u8::from);
            classes >> (one + 2 * two) & 1 != 0
        };
        let [along, against] = line.second_classes.map(|classes| among(classes, second));
        // The first body's edge must face the other way.
        if !((along | against) & among(line.first_classes[usize::from(along)], first)) {
            return None;
        }
        let normal = if along { line.normal } else { -line.normal };
        let (first, second) = (first.in_brick(coords[0]), second.in_brick(coords[1]));
        let start = search.frame.place(first.start());
        let separation = normal.dot(start - second.start());
        // Deeper than one voxel, a thin body may have passed behind the other.
        if !(-VOXEL..=search.margin + search.travel).contains(&separation) {
            return None;
        }
        cross(search, (&first, start, &second), line, normal, separation)
    }
}

/// `start` is that of `first`, in the second body's grid.
fn cross(
    search: &CollideQuery<'_>,
    (first, start, second): (&Edge, V, &Edge),
    &Perpendicular {
        spread,
        inverse_sine,
        ..
    }: &Perpendicular,
    normal: V,
    separation: i64,
) -> Option<Candidate> {
    let frame = &search.frame;
    let direction = frame.rotation.column(first.axis);
    let cosine = direction[second.axis];
    // How far along each edge they pass one another, with their starts `apart`.
    let passing = |apart: V| {
        let gap = shr(cosine * apart[second.axis], UNIT_BITS) - direction.dot(apart);
        let along_first = shr(gap * spread, 16);
        [
            along_first,
            apart[second.axis] + shr(cosine * along_first.clamp(-1 << 32, 1 << 32), UNIT_BITS),
        ]
    };
    let on_edge = |side: usize, along: i64| {
        let edge = [first, second][side];
        let (from_end, end) = (
            along.min(i64::from(edge.len) * VOXEL - along),
            usize::from(2 * along > i64::from(edge.len) * VOXEL),
        );
        let reach = (INSET * shr(inverse_sine, 12)) >> LENGTH_BITS;
        if !edge.open[end] || from_end < -reach || from_end >= INSET.max(-separation) {
            return from_end >= 0;
        }
        // It is near a corner. How squarely does the edge lead from there out of the other body?
        let leaving = match side {
            0 => direction.dot(second.outward()),
            _ => frame.rotation.0[second.axis].dot(first.outward()),
        };
        let leaving = if end == 0 { leaving } else { -leaving };
        // Corners are tested a little inside their body, and miss a face that they barely cover, so
        // an edge that leads onto it stands in. One that leads squarely away only grazes a seam.
        separation > -DEEP && (leaving < -MIN_CROSSING || leaving < GRAZING && from_end >= 0)
    };
    let on_both = |along: [i64; 2]| on_edge(0, along[0]) && on_edge(1, along[1]);
    let apart = start - second.start();
    let mut along = passing(apart);
    if separation > search.margin || !on_both(along) {
        let nearest = start + direction.scaled(along[0].clamp(0, i64::from(first.len) * VOXEL));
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
    // An edge that stands in for its corner touches there, not where the lines cross.
    along[0] += shr(
        cosine * (along[1].clamp(0, i64::from(second.len) * VOXEL) - along[1]),
        UNIT_BITS,
    );
    let voxels = [
        first.voxel_at(along[0] >> LENGTH_BITS),
        second.voxel_at(along[1] >> LENGTH_BITS),
    ];
    Some(Candidate::new(
        start + direction.scaled(along[0].clamp(0, i64::from(first.len) * VOXEL)),
        normal,
        separation,
        frame,
        voxels,
    ))
}
