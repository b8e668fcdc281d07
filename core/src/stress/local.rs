//! What fails right at a load, which no cut shows: a plate that is punched through, a block that
//! gets a crater, a crumb that is crushed, and a part that floats.
//!
//! A plate that is held all round has no free body. By yield-line theory it bears 2π times its
//! plastic moment at a point, whatever its span: about `1.5 σ t²`. Spread over all of it, a load may
//! be three times that.

use super::loading::{GridLoad, direction, quotient};
use super::{Break, Load, MOST_FAILURES, Subject, Verdict};
use crate::command::Puncture;
use crate::kernel::{FloodEnd, FloodLimit, Search};
use crate::{BodyId, BodyRef, BrickMask, Editor, Error, Face, Fx, Vec3, Voxel};

/// What is thicker is a block, and no plate.
const THICKEST: u32 = 12;
/// How far an unbreakable column is followed down, in search of an anchor.
const DEEPEST: u32 = 128;
/// The largest hole's radius, and that over which a load counts as spread.
const WIDEST: u32 = 14;
/// A blow makes a crater if it would crush a disc of this radius, which has about that many faces.
const CRATER: (u32, i128) = (3, 28);
/// A hole takes what is up to this many times as strong as the voxels that failed.
const COLLATERAL: u32 = 2;
/// A beam as thick as a plate bears a load at the end of some metres, if the plate bears this many
/// times as much.
const SLENDERNESS: Fx = Fx::from_int(48);
/// A load of fewer meganewtons on something unbreakable is not followed further.
const SLIGHTEST: Fx = Fx::from_ratio(1, 1000);
/// A moving body with fewer voxels gets no hole. One with more gets at most one in a blow.
const SMALLEST_PUNCTURED: u64 = 1024;
/// A moving body with fewer voxels, or with no side this long, has no room for a crack.
const CRUMB: (u64, u16) = (48, 12);

/// How a static body bears a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// Straight down to an anchor, through voxels that are more than enough.
    Firm,
    /// Far within what the voxels under it bear.
    Ample,
    /// It must be judged, near that voxel.
    Doubtful(Voxel),
}

/// The voxels behind a load's point, along the axis that is nearest to its force.
struct Column {
    face: Face,
    length: u32,
    /// Over those that are breakable, in kilopascals: the sum in tension, and the least in tension and in compression.
    tension: u64,
    least: Option<[u32; 2]>,
    has_unbreakable: bool,
    /// Whether it leads down to an anchor. Sideways, an anchor holds a kerb no better than its material does.
    is_grounded: bool,
}

/// What that many `faces` of `kilopascals` bear, in meganewtons.
fn bearing(faces: i128, kilopascals: u64) -> Fx {
    quotient((faces * i128::from(kilopascals)) << 32, 100_000)
}

impl Column {
    fn new(subject: Subject<'_>, load: &GridLoad) -> Self {
        let (face, state, mut voxel) = (direction(load.wrench.force), subject.state, load.voxel);
        let mut column = Self {
            face,
            length: 0,
            tension: 0,
            least: None,
            has_unbreakable: false,
            is_grounded: false,
        };
        while let Some(brick) = state.brick_holding(subject.number, voxel) {
            let brick = state.brick(brick);
            match brick.material(voxel).and_then(|it| state.kilopascals(it)) {
                Some(own) => {
                    column.tension += u64::from(own[0]);
                    column.least = Some(
                        column
                            .least
                            .map_or(own, |it| [it[0].min(own[0]), it[1].min(own[1])]),
                    );
                }
                None => column.has_unbreakable = true,
            }
            column.length += 1;
            column.is_grounded =
                face == Face::NegZ && subject.anchored(brick.coord).contains(voxel);
            let longest = if column.least.is_none() && face == Face::NegZ {
                DEEPEST
            } else {
                THICKEST
            };
            if column.is_grounded || column.length > longest {
                break;
            }
            voxel[face.axis()] =
                voxel[face.axis()].wrapping_add_signed(face.normal()[face.axis()] as i16);
        }
        column
    }

    fn is_plate(&self) -> bool {
        self.length <= THICKEST && !self.is_grounded && !self.has_unbreakable
    }

    /// What a plate of these voxels bears at a point.
    fn plate_capacity(&self) -> Fx {
        bearing(3 * i128::from(self.length), self.tension) * Fx::HALF
    }

    fn support(&self, load: &GridLoad) -> Support {
        let force = load.wrench.force.length();
        // Even a post of one voxel bears that, off its centre.
        let is_light =
            |[_, compression]: [u32; 2]| force * Fx::from_int(4) < bearing(1, compression.into());
        let is_ample = |[tension, compression]: [u32; 2]| {
            let weakest = u64::from(tension.min(compression));
            force * SLENDERNESS < bearing(i128::from(self.length).pow(2), weakest)
        };
        if self.is_grounded && self.least.is_none_or(is_light) {
            Support::Firm
        } else if self
            .least
            .filter(|_| !self.has_unbreakable)
            .map_or(force < SLIGHTEST, is_ample)
        {
            Support::Ample
        } else {
            Support::Doubtful(load.voxel)
        }
    }
}

/// Searches that share a round end where they meet.
fn floats(search: &mut Search<'_>, subject: Subject<'_>, voxel: Voxel) -> bool {
    let Some(brick) = subject.state.brick_holding(subject.number, voxel) else {
        return false;
    };
    let start = (brick, &BrickMask::of_voxel(voxel));
    !search.settled_voxels(subject.state, brick).contains(voxel)
        && search.walk(subject.state, subject.slot, start, FloodLimit::ToAnchor) == FloodEnd::Closed
}

fn is_within(one: Voxel, other: Voxel, reach: u32) -> bool {
    (0..3).all(|axis| u32::from(one[axis].abs_diff(other[axis])) <= reach)
}

/// The hole that the loads round `load` would make, and how many times its strength they are.
fn puncture(
    subject: Subject<'_>,
    loads: &[GridLoad],
    load: &GridLoad,
    is_blow: bool,
) -> Option<(Fx, Puncture)> {
    let column = Column::new(subject, load);
    let ([tension, compression], [x, y, z]) = (column.least?, column.face.normal());
    // Loads from the other side count against them: a plate that is only squeezed is not bent.
    let sum = |reach: u32| {
        let near = loads.iter().filter(|it| {
            is_within(it.voxel, load.voxel, reach) && it.is_on_plate == load.is_on_plate
        });
        near.map(|it| it.wrench.force.dot(Vec3::from_ints(x, y, z)))
            .sum::<Fx>()
    };
    let doublings = |ratio: Fx| (ratio.floor_int().max(1) as u32).ilog2();
    let (ratio, radius, thickness) = if column.is_plate() {
        let point = sum(column.length + 2) / column.plate_capacity();
        let spread = if subject.is_static {
            sum(WIDEST) / column.plate_capacity() / Fx::from_int(3)
        } else {
            Fx::ZERO
        };
        let radius = if spread > point {
            WIDEST
        } else {
            column.length + 3 + 2 * doublings(point)
        };
        (point.max(spread), radius, column.length)
    } else {
        let ratio = (is_blow && subject.is_static)
            .then(|| sum(CRATER.0) / bearing(CRATER.1, compression.into()))?;
        (ratio, CRATER.0 + doublings(ratio), 0)
    };
    let kilopascals = if thickness == 0 {
        tension
    } else {
        (column.tension / u64::from(thickness)) as u32
    } * COLLATERAL;
    Some((
        ratio,
        Puncture {
            voxel: load.voxel,
            radius: radius.min(WIDEST) as u8,
            face: column.face as u8,
            thickness: thickness as u8,
            kilopascals,
            seed: 0,
        },
    ))
}

pub(super) fn judge(
    search: &mut Search<'_>,
    subject: Subject<'_>,
    loads: &mut [GridLoad],
    is_blow: bool,
    verdict: &mut Verdict,
) {
    let voxels = subject.state.bulks[subject.slot].sums.voxels();
    if !subject.is_static && (!is_blow || voxels < SMALLEST_PUNCTURED) {
        return;
    }
    for load in &mut *loads {
        load.is_on_plate = Column::new(subject, load).is_plate().into();
    }
    search.start_round();
    let mut holes = heapless::Vec::<(Fx, Puncture), MOST_FAILURES>::new();
    for load in &*loads {
        if subject.is_static && floats(search, subject, load.voxel) {
            verdict.note(Fx::MAX, load.voxel);
            verdict.add(Break::Unanchored(load.voxel));
        } else if let Some((ratio, hole)) = puncture(subject, loads, load, is_blow) {
            verdict.note(ratio, load.voxel);
            let is_open = holes
                .iter()
                .any(|(_, it)| is_within(it.voxel, load.voxel, it.radius.into()));
            if ratio > Fx::ONE && !is_open {
                holes.push((ratio, hole)).ok();
            }
        }
    }
    crate::store::sort_by_key(&mut holes, |(ratio, hole)| (-ratio, hole.voxel));
    holes.truncate(if subject.is_static { MOST_FAILURES } else { 1 });
    holes
        .iter()
        .for_each(|&(_, hole)| verdict.add(Break::Puncture(hole)));
}

/// What a blow does to a crumb. Were it rigid, it could wedge a ram fast.
pub(super) fn judge_crumb(Subject { state, slot, .. }: Subject<'_>, loads: &[Load]) -> Verdict {
    let (bulk, mut verdict) = (&state.bulks[slot], Verdict::default());
    let mut materials = state
        .bricks_of_body(slot)
        .flat_map(|brick| state.brick(brick).materials());
    let strongest = materials.try_fold(0, |most, (material, _)| {
        Some(state.kilopascals(material)?[1].max(most))
    });
    let kilonewtons = loads.iter().map(|it| it.force.length()).max();
    if let Some((kilopascals, kilonewtons)) = strongest.zip(kilonewtons) {
        let shortest = bulk.extent.bounds.size().into_iter().min().unwrap_or(1);
        let largest_face = bulk.sums.voxels().div_ceil(shortest.max(1).into());
        let capacity = bearing(largest_face.into(), kilopascals.into()) * Fx::from_int(1000);
        verdict.note(kilonewtons / capacity, bulk.extent.bounds.min);
    }
    if verdict.ratio > Fx::ONE {
        verdict.add(Break::Crush);
    }
    verdict
}

impl BodyRef<'_> {
    /// Whether it is too small to crack, so that a blow can only crush it whole.
    #[doc(hidden)]
    pub fn is_crumb(&self) -> bool {
        self.voxels() < CRUMB.0 || self.bounds().size().iter().all(|&side| side < CRUMB.1)
    }
}

impl Editor<'_, '_> {
    /// A quick look at whether a load on a static body can matter.
    #[doc(hidden)]
    pub fn support(&mut self, body: BodyId, load: &Load) -> Result<Support, Error> {
        let (search, state) = self.search();
        let subject = Subject::new(state, state.checked_body(body)?)?;
        let Some(load) = GridLoad::new(subject, load) else {
            return Ok(Support::Firm);
        };
        search.start_round();
        Ok(match Column::new(subject, &load).support(&load) {
            Support::Ample if floats(search, subject, load.voxel) => Support::Doubtful(load.voxel),
            support => support,
        })
    }
}
