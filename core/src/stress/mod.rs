//! Stress by free-body cuts, which need no iteration.
//!
//! Any set of voxels that no anchor holds passes its loads through its rim, and those are sums. So
//! a structure is cut into slices across one axis, and the slices are merged from the free ends
//! toward the supports. Before each merge the rim is judged as a beam's cross-section is.
//!
//! | Module | Does |
//! |---|---|
//! | `loading` | what acts on a body |
//! | `window` | gathers the bricks of the structure |
//! | `slices` | cuts them into slices |
//! | `sweep` | merges those, and gives each cut |
//! | `section` | the stresses in one cut |
//! | `local` | what fails right at a load, which no cut shows |
//! | `verdict` | chooses what breaks |
//!
//! Forces are in meganewtons and lengths in voxels. All of this belongs to the rules.

mod loading;
mod local;
mod section;
mod slices;
mod sweep;
mod verdict;
mod window;

pub use loading::{Load, Loading};
pub use local::Support;
pub(crate) use verdict::{Break, CREAKING};
pub use verdict::{Failure, MOST_FAILURES, Verdict};

use crate::kernel::{Search, State, UNREINFORCED};
use crate::store::Slot;
use crate::{BodyKind, BodyRef, BrickCoord, BrickMask, Error, Fx, Resource};
use loading::{Acceleration, Loads};
use slices::Slices;
use sweep::{Cut, Sweep};
use verdict::Candidates;
use window::Window;

/// A blow on a static body is followed through this many bricks, and as many again for each meganewton:
/// all of a post or a beam, and enough of a wall that such a blow could break.
pub const BLOW_BRICKS: u32 = 96;
/// A reinforced place bears this many times its load.
const SAFETY: Fx = Fx::from_ratio(3, 2);

/// The most loads on one body under the limit `stress_bricks`.
pub const fn most_loads(stress_bricks: u32) -> u32 {
    if stress_bricks == 0 {
        0
    } else {
        stress_bricks / 4 + 64
    }
}

crate::carved! {
    /// It carries nothing from one judgement to the next.
    pub(crate) struct Scratch<'a>(bricks: u32) {
        loads: Loads<'a> = (most_loads(bricks)),
        window: Window<'a> = (bricks),
        slices: Slices<'a> = (bricks),
    }
}

/// The body that is being judged.
#[derive(Clone, Copy)]
struct Subject<'s> {
    state: &'s State<'s>,
    slot: Slot,
    number: u32,
    is_static: bool,
}

impl<'s> Subject<'s> {
    fn new(state: &'s State<'s>, slot: Slot) -> Result<Self, Error> {
        let (number, kind) = (state.bodies[slot].id.number, state.bodies[slot].kind());
        Error::unless(matches!(kind, BodyKind::Static | BodyKind::Dynamic), "kind")?;
        Ok(Self {
            state,
            slot,
            number,
            is_static: kind == BodyKind::Static,
        })
    }

    /// The voxels at `coord`, solid or not, that anchors hold.
    fn anchored(&self, coord: BrickCoord) -> BrickMask {
        let anchors = self
            .state
            .anchors_at(self.slot, coord)
            .filter(|_| self.is_static);
        anchors.fold(BrickMask::EMPTY, |all, voxels| all | voxels)
    }
}

impl Scratch<'_> {
    /// Takes in the loads, and gathers the structure that bears them.
    fn prepare<'s>(
        &mut self,
        search: &mut Search<'_>,
        state: &'s State<'s>,
        slot: Slot,
        loading: &Loading<'_>,
    ) -> Result<Subject<'s>, Error> {
        Resource::StressBricks.require(1, self.window.capacity())?;
        let subject = Subject::new(state, slot)?;
        self.loads.resolve(subject, loading)?;
        self.window.clear();
        if !subject.is_static {
            self.window.add_area(search, subject, &crate::VoxelBox::ALL);
            self.window.spread(subject, u32::MAX);
        } else if loading.is_blow {
            self.loads
                .iter()
                .for_each(|load| _ = self.window.add(subject, load.brick()));
            let force: Fx = self.loads.iter().map(|it| it.wrench.force.length()).sum();
            self.window.spread(
                subject,
                BLOW_BRICKS
                    .saturating_mul(1 + force.floor_int() as u32)
                    .min(loading.budget),
            );
        } else {
            self.window.add_area(search, subject, &loading.near);
            self.window.spread(subject, u32::MAX);
        }
        Ok(subject)
    }

    /// Calls `visit` with each cut across `axis`.
    fn sweep(
        &mut self,
        subject: Subject<'_>,
        acceleration: &Acceleration,
        axis: usize,
        visit: &mut dyn FnMut(&Cut<'_>),
    ) {
        self.slices.cut(&mut self.window, subject, axis);
        // Only the whole of a moving body is in balance.
        if subject.is_static || !self.window.is_partial {
            let Self {
                loads,
                window,
                slices,
            } = self;
            Sweep {
                subject,
                loads,
                acceleration,
                window,
                axis,
            }
            .run(slices, visit);
        }
    }

    /// Finds where the body fails.
    pub fn judge(
        &mut self,
        search: &mut Search<'_>,
        state: &State<'_>,
        slot: Slot,
        loading: &Loading<'_>,
    ) -> Result<Verdict, Error> {
        let subject = Subject::new(state, slot)?;
        if loading.is_blow && !subject.is_static && (BodyRef { state, slot }).is_crumb() {
            return Ok(local::judge_crumb(subject, loading.loads));
        }
        let subject = self.prepare(search, state, slot, loading)?;
        let acceleration = Acceleration::new(subject, loading, &self.loads);
        let candidates = [0, 1, 2].map(|axis| {
            let mut found = Candidates::new(subject, loading);
            self.sweep(subject, &acceleration, axis, &mut |cut| found.consider(cut));
            found
        });
        let mut verdict = Verdict::of_cuts(candidates);
        local::judge(
            search,
            subject,
            &mut self.loads,
            loading.is_blow,
            &mut verdict,
        );
        (verdict.bricks, verdict.is_partial) = (self.window.len(), self.window.is_partial);
        Ok(verdict)
    }

    /// Calls `visit` with the stress over the strength in each patch of each cut.
    pub fn survey(
        &mut self,
        search: &mut Search<'_>,
        state: &State<'_>,
        slot: Slot,
        loading: &Loading<'_>,
        visit: &mut dyn FnMut(BrickCoord, &BrickMask, Fx),
    ) -> Result<(), Error> {
        let subject = self.prepare(search, state, slot, loading)?;
        let acceleration = Acceleration::new(subject, loading, &self.loads);
        for axis in 0..3 {
            self.sweep(subject, &acceleration, axis, &mut |cut| {
                for (patch, place, stress) in cut.stresses() {
                    visit(
                        place.coord,
                        &patch.voxels(axis),
                        stress.ratio / cut.reinforcement,
                    );
                }
            });
        }
        Ok(())
    }

    /// Works out how much each place must be reinforced, and gives their number.
    pub fn find_needs(
        &mut self,
        search: &mut Search<'_>,
        state: &State<'_>,
        slot: Slot,
        loading: &Loading<'_>,
    ) -> Result<u32, Error> {
        let subject = self.prepare(search, state, slot, loading)?;
        let acceleration = Acceleration::new(subject, loading, &self.loads);
        let Self {
            loads,
            window,
            slices,
        } = self;
        for axis in 0..3 {
            slices.cut(window, subject, axis);
            let sweep = Sweep {
                subject,
                loads,
                acceleration: &acceleration,
                window,
                axis,
            };
            sweep.note_needs(slices, SAFETY * Fx::from_int(UNREINFORCED as i32));
            slices.hand_over_needs(window);
        }
        Ok(window.len())
    }

    /// One of those places, and the sixteenths of its strength that it needs.
    pub fn need(&self, place: u32) -> (BrickCoord, u32) {
        let place = &self.window[place];
        (
            place.coord,
            place.need.min(crate::Strength::MOST_KILOPASCALS),
        )
    }
}
