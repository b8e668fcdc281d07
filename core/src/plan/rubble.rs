//! A hit that keeps a share of its hole as chunks.

use super::{Hit, HitReport};
use crate::command::{Cell, Chipper, Command, Hole, StressCommand};
use crate::store::Slot;
use crate::voxel::layers::whole_pairs;
use crate::{BrickMask, Editor, Error, Face, Fx, Voxel, VoxelBox};

/// A hole is divided into about this many cells along its longest side.
const CELLS_ACROSS: u16 = 4;
/// The smallest and largest cells, in voxels along a side.
const PITCHES: [u16; 2] = [4, 16];

/// What of a hole is kept as chunks.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    /// The hole itself, or one inside it.
    pub within: Hole,
    pub share: Fx,
    /// As in a [`Cell`].
    pub margin: u8,
}

impl Editor<'_, '_> {
    /// As [`hit`](Self::hit), but about `share` (0 to 1) of the voxels in the hole break off as
    /// chunks, and only the rest are cut. A chunk that finds no room counts as unfitted, and is cut.
    pub fn hit_with_rubble(&mut self, hit: &Hit, share: Fx) -> Result<HitReport, Error> {
        Error::unless((Fx::ZERO..=Fx::ONE).contains(&share), "rubble")?;
        self.hit_each(hit, |editor, body, report| {
            let (number, pose) = (
                editor.state().bodies[body].id.number,
                editor.state().poses[body].pose,
            );
            let within = match hit.command(number, &pose)? {
                Command::CutSphere {
                    centre,
                    radii,
                    ragged,
                    ..
                } if share > Fx::ZERO => Hole::Spheres {
                    centre,
                    radii,
                    ragged,
                },
                Command::Cut {
                    zone,
                    hardest,
                    ragged,
                    ..
                } if share > Fx::ZERO => Hole::Zone {
                    zone,
                    hardest,
                    ragged,
                },
                _ => return editor.hit_body(body, hit, report),
            };
            let chunks = Chunks {
                within,
                share,
                margin: 0,
            };
            editor.shatter(
                body,
                chunks,
                &|editor, body| editor.issue_cut(body, hit),
                report,
            )
        })
    }

    /// Breaks `chunks` off, and then has `cut` take the rest of the hole.
    pub(super) fn shatter(
        &mut self,
        body: Slot,
        chunks: Chunks,
        cut: &dyn Fn(&mut Self, Slot) -> Result<(), Error>,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        let (
            number,
            Chunks {
                within: hole,
                share,
                ..
            },
        ) = (self.state().bodies[body].id.number, chunks);
        let chipper = Chipper::new(&hole)?;
        let (area, voxels) = self.measure(body, &chipper)?;
        report.bodies += u32::from(voxels > 0);
        // A piece that lies wholly in the hole is a chunk already.
        if !self.body_at(body).is_debris()
            || voxels < self.state().bulks[body].sums.voxels()
            || area.size().iter().any(|&side| side > PITCHES[1])
        {
            self.chip_cells(number, (&hole, &chipper), &area, chunks, report)?;
        } else if Fx::from_ratio(self.next_seed().into(), 1 << 16) < share {
            return Ok(());
        }
        let Ok(body) = self.state().body_slot(number) else {
            return Ok(());
        };
        cut(self, body)?;
        let beside = if voxels == 0 { area } else { area.grown(1) };
        // A chunk leaves no seeds behind, so all that is beside the chunks is one.
        let (search, state) = self.search();
        for index in 0..search.part().len() {
            let brick = search.part()[index];
            search
                .touch(brick)
                .add(&BrickMask::of_box(&beside, state.bricks[brick].coord));
        }
        search.keep_part_as_seeds(state);
        self.loosen(number, report)
    }

    /// A seed that differs from break to break, and is the same on every peer.
    pub(super) fn next_seed(&self) -> u16 {
        let counters = &self.state().counters[0];
        let key =
            counters.issued ^ counters.dust.rotate_left(20) ^ counters.removed.rotate_left(40);
        crate::Random::new(key).next_u32() as u16
    }

    /// The box round what the hole takes from `body`, and how many voxels that is.
    fn measure(&mut self, body: Slot, chipper: &Chipper) -> Result<(VoxelBox, u64), Error> {
        let (search, state) = self.search();
        chipper.gather(search, state, body);
        search.check_seed_room()?;
        let (mut area, mut voxels) = (VoxelBox::default(), 0);
        for &brick in search.part() {
            let victims = chipper.victims(state, brick);
            if !victims.is_empty() {
                area = area.union(&victims.bounds(state.bricks[brick].coord));
                voxels += u64::from(victims.count());
            }
        }
        Ok((area, voxels))
    }

    /// Goes through the cells in `area`, and takes one whenever the chunks so far fall short of `share`.
    fn chip_cells(
        &mut self,
        body: u32,
        (hole, chipper): (&Hole, &Chipper),
        area: &VoxelBox,
        Chunks { share, margin, .. }: Chunks,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        let longest = area.size().into_iter().max().unwrap_or(0);
        let pitch = (longest / CELLS_ACROSS).clamp(PITCHES[0] + u16::from(margin), PITCHES[1]);
        let along = |axis: usize| area.min[axis] / pitch..area.max[axis].div_ceil(pitch);
        let indices =
            along(2).flat_map(|z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])));
        let (seed, mut owed) = (self.next_seed(), Fx::ZERO);
        for index in indices {
            let is_last = |face: &Face| {
                index[face.axis()]
                    == if face.is_positive() {
                        along(face.axis()).end - 1
                    } else {
                        along(face.axis()).start
                    }
            };
            let open = Face::ALL
                .iter()
                .filter(|face| is_last(face))
                .fold(0, |open, &face| open | 1 << face as u8);
            let cell = Cell {
                index,
                pitch: pitch as u8,
                seed,
                open,
                margin,
            };
            let Some((slot, voxel, offered)) = self.middle_voxel(body, chipper, &cell) else {
                continue;
            };
            let (search, state) = self.search();
            chipper.find(search, state, (body, voxel), &cell);
            let size = search.part_size(state);
            let voxels = Fx::from_int(size as i32);
            // Slivers that the chunk leaves behind are made up for by other cells.
            owed += voxels.max(Fx::from_int(offered as i32)) * share;
            if owed < voxels * Fx::HALF || size < u64::from(self.break_rules().min_piece.max(1)) {
                continue;
            }
            owed -= voxels;
            let fits = self.make_room(slot, size)?;
            let chip = StressCommand::Chip {
                body,
                voxel,
                piece: self.state().next_number(),
                hole: *hole,
                cell,
            };
            match fits.then(|| self.issue_stress(&chip)) {
                None | Some(Err(Error::Full(_))) => report.unfitted += 1,
                Some(result) => report.pieces += result.map(|()| 1)?,
            }
        }
        Ok(())
    }

    /// The body's slot, a voxel from the middle of what it has in both the hole and `cell`, and how
    /// many voxels that is.
    fn middle_voxel(
        &self,
        body: u32,
        chipper: &Chipper,
        cell: &Cell,
    ) -> Option<(Slot, Voxel, u32)> {
        let (state, mut most, mut all) = (self.state(), (0, None), 0);
        for coord in cell.cube().bricks() {
            for brick in state.ordered_bricks_at(body, coord) {
                let offered = chipper.in_cell(state, brick, cell);
                let voxels = whole_pairs(&state.bricks[brick].solid, &offered);
                all += offered.count();
                if voxels.count() > most.0 {
                    let middle = voxels.voxels().nth(voxels.count() as usize / 2);
                    most = (
                        voxels.count(),
                        middle
                            .map(|at| core::array::from_fn(|axis| coord.origin()[axis] + at[axis])),
                    );
                }
            }
        }
        Some((state.body_slot(body).ok()?, most.1?, all))
    }
}
