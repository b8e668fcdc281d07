//! A corner of one body against the faces of another.

use core::array::from_fn;

use rubblestep_core::{BrickCoord, Face, Voxel};

use super::CollideQuery;
use super::candidates::Candidate;
use super::cells::{VoxelLookup, voxel_of};
use super::features::Feature;
use super::frame::{RelativeFrame, voxels_along};
use crate::physics::int::{LENGTH_BITS, UNIT, V, VOXEL};
use crate::physics::tuning::{CORNER_SLACK, INSET};

/// How many cells a corner that is inside looks through for the face that it came in by.
const DEEPEST: i32 = 2;

/// A convex corner, in the other body's grid.
pub(super) struct Corner<'f> {
    frame: &'f RelativeFrame,
    pub voxel: Voxel,
    /// In its own body's grid.
    pub own_point: V,
    pub point: V,
    /// Whether it lies at the high end of its voxel, along each of its own axes.
    high: [bool; 3],
}

/// A face that a corner is near.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub face: Face,
    pub voxel: Voxel,
    pub separation: i64,
}

/// What lies along one direction from a corner.
enum ColumnHit {
    Clear,
    Face(Touch),
    /// Solid, for farther than a corner can have come in.
    Solid,
}

impl<'f> Corner<'f> {
    #[inline]
    pub fn new(corner: Feature, coord: BrickCoord, frame: &'f RelativeFrame) -> Self {
        let corner = corner.in_brick(coord);
        let high = [corner.sides[0], corner.sides[1], corner.open[1]];
        Self {
            frame,
            voxel: from_fn(|axis| corner.corner[axis] - u16::from(high[axis])),
            own_point: corner.start(),
            point: frame.place(corner.start()),
            high,
        }
    }

    /// The directions of its three edges.
    #[inline]
    fn edges(&self) -> [V; 3] {
        from_fn(|axis| {
            if self.high[axis] {
                -self.frame.rotation.column(axis)
            } else {
                self.frame.rotation.column(axis)
            }
        })
    }

    /// How far its edges lean into the two faces along `axis`, at the worst: the one that looks
    /// down, and the one that looks up.
    #[inline]
    fn leans([a, b, c]: &[V; 3], axis: usize) -> [i64; 2] {
        let [a, b, c] = [a[axis], b[axis], c[axis]];
        [a.max(b).max(c), -a.min(b).min(c)]
    }

    pub fn against_ground(&self, search: &CollideQuery<'_>) -> Option<Candidate> {
        let (height, motion) = (self.point[2], self.frame.motion_at(self.point)[2]);
        let leads = Self::leans(&self.edges(), 2)[1] <= CORNER_SLACK + self.frame.angle();
        (leads && height + motion.min(0) <= search.margin).then(|| {
            Candidate::new(
                self.point,
                V::along(2, UNIT),
                height,
                self.frame,
                [self.voxel; 2],
            )
        })
    }

    /// Reports the faces that it touches, is about to, or has just passed. Says whether it is
    /// stuck inside with no such face.
    pub fn probe(
        &self,
        cells: &mut VoxelLookup<'_>,
        margin: i64,
        report: &mut impl FnMut(Touch),
    ) -> bool {
        let motion = self.frame.motion_at(self.point);
        if cells.is_plainly_clear(|| voxels_along(self.point, motion, margin + 2 * INSET)) {
            return false;
        }
        let edges = self.edges();
        let inward = edges[0] + edges[1] + edges[2];
        let (inset, centre) = (
            self.point + inward.scaled(INSET),
            self.point + inward.scaled(VOXEL / 2),
        );
        let slack = CORNER_SLACK + self.frame.angle();
        let (mut passed, mut shallowest, mut held) = ([None; 6], i64::MIN, false);
        let leans: [_; 3] = from_fn(|axis| Self::leans(&edges, axis));
        let lean_of = |face: Face| leans[face.axis()][usize::from(face.is_positive())];
        for face in Face::ALL {
            let lean = lean_of(face);
            if lean > slack {
                continue;
            }
            match self.column(cells, inset, face, margin) {
                ColumnHit::Face(touch) if touch.separation >= 0 => report(touch),
                ColumnHit::Face(touch) if lean <= CORNER_SLACK => {
                    shallowest = shallowest.max(touch.separation);
                    passed[face as usize] = Some(touch);
                }
                // A corner that has sunk into a floor sees only floor beside it. To find a wall there,
                // look again from the centre of its voxel.
                ColumnHit::Solid if lean <= CORNER_SLACK => {
                    if let ColumnHit::Face(touch) = self.column(cells, centre, face, margin)
                        && touch.separation > -VOXEL
                    {
                        held = true;
                        report(touch);
                    }
                }
                _ => {}
            }
        }
        // Just inside a convex edge there are two faces to leave by. The one of least penetration
        // is taken to be the one that the corner came in by.
        let near_enough = |touch: &Touch| touch.separation >= shallowest.saturating_sub(INSET / 2);
        if shallowest != i64::MIN {
            let passed = passed.iter().flatten().copied();
            passed.filter(near_enough).for_each(&mut *report);
        }
        if motion.widest() > margin / 2 {
            self.sweep(cells, (inset, motion), margin, &mut |touch| {
                if lean_of(touch.face) <= slack {
                    report(touch);
                }
            });
        }
        !held
            && shallowest == i64::MIN
            && cells.is_solid(inset.cell())
            && cells.is_solid(centre.cell())
    }

    /// Looks for a `face` in the column of cells that `through` lies in.
    #[inline]
    fn column(
        &self,
        cells: &mut VoxelLookup<'_>,
        through: V,
        face: Face,
        margin: i64,
    ) -> ColumnHit {
        let (axis, mut cell) = (face.axis(), through.cell());
        if !cells.spans((axis + 1) % 3, cell[(axis + 1) % 3])
            || !cells.spans((axis + 2) % 3, cell[(axis + 2) % 3])
        {
            return ColumnHit::Clear;
        }
        // Mirrored so that the face looks up: level `n` is the cell from `n` to `n + 1`.
        let (flip, height) = if face.is_positive() {
            (0, self.point[axis])
        } else {
            (-1, -self.point[axis])
        };
        let mut solid = |level: i32| {
            cell[axis] = level ^ flip;
            cells.is_solid(cell)
        };
        let own = (height >> LENGTH_BITS) as i32;
        let top = if solid(own) {
            let Some(top) = (own..own + DEEPEST).find(|&level| !solid(level + 1)) else {
                return ColumnHit::Solid;
            };
            top
        } else {
            let lowest = ((height - margin) >> LENGTH_BITS) as i32 - 1;
            let within = |&level: &i32| height - i64::from(level + 1) * VOXEL <= margin;
            let Some(top) = (lowest..own)
                .rev()
                .take_while(within)
                .find(|&level| solid(level))
            else {
                return ColumnHit::Clear;
            };
            top
        };
        cell[axis] = top ^ flip;
        ColumnHit::Face(Touch {
            face,
            voxel: voxel_of(cell),
            separation: height - i64::from(top + 1) * VOXEL,
        })
    }

    /// Follows the corner's way from `start`, sliding along each face that it meets.
    fn sweep(
        &self,
        cells: &mut VoxelLookup<'_>,
        (start, motion): (V, V),
        margin: i64,
        report: &mut impl FnMut(Touch),
    ) {
        const WHOLE: i64 = 1 << 24;
        let mut cell = start.cell();
        if cells.is_solid(cell) {
            return;
        }
        let end = WHOLE + margin.min(VOXEL / 2) * WHOLE / motion.widest();
        let t_delta = motion.0.map(|along| VOXEL * WHOLE / along.abs().max(1));
        let mut leave: [i64; 3] = from_fn(|axis| {
            let passed = start[axis] & (VOXEL - 1);
            let ahead = if motion[axis] < 0 {
                passed
            } else {
                VOXEL - passed
            };
            if motion[axis] == 0 {
                i64::MAX
            } else {
                (ahead * t_delta[axis]) >> LENGTH_BITS
            }
        });
        while let Some(axis) = (0..3)
            .filter(|&axis| leave[axis] <= end)
            .min_by_key(|&axis| leave[axis])
        {
            let mut next = cell;
            next[axis] += motion[axis].signum() as i32;
            if cells.is_solid(next) {
                let face = Face::new(axis, motion[axis] < 0);
                let plane = i64::from(next[axis].max(cell[axis])) * VOXEL;
                let separation = (plane - self.point[axis]) * motion[axis].signum();
                if separation > 0 {
                    report(Touch {
                        face,
                        voxel: voxel_of(next),
                        separation,
                    });
                }
                leave[axis] = i64::MAX;
            } else {
                cell = next;
                leave[axis] += t_delta[axis];
            }
        }
    }
}
