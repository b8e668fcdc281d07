//! Cutting a zone out of a body.

use super::region::Region;
use super::{GridPoint, Planned, Ragged, Zone};
use crate::kernel::{Apply, Parts, Reshape, State, Vicinity};
use crate::store::Slot;
use crate::voxel::Indices;
use crate::{BrickCoord, BrickMask, Error, Hardness, MaterialId, Removal};

pub(super) struct Cutter {
    pub region: Region,
    /// For each hardness, how much narrower than the region its cut is, if it is cut at all.
    shrinkage: [Option<i32>; 4],
    ragged: Ragged,
}

impl Cutter {
    #[cfg_attr(small_cpu, inline(never))]
    pub fn new(zone: &Zone, hardest: Hardness, ragged: Ragged) -> Result<Self, Error> {
        Error::unless(hardest != Hardness::Unbreakable, "hardness")?;
        let shrinkage = Hardness::ALL.map(|hardness| (hardness <= hardest).then_some(0));
        Ok(Self {
            region: Region::new(zone)?,
            shrinkage,
            ragged,
        })
    }

    #[cfg_attr(small_cpu, inline(never))]
    pub fn spheres(centre: GridPoint, radii: [u32; 3], ragged: Ragged) -> Result<Self, Error> {
        let [soft, medium, hard] = radii;
        let radius = soft.max(medium).max(hard);
        let region = Region::new(&Zone::Sphere { centre, radius })?;
        let shrinkage =
            [soft, medium, hard, 0].map(|own| (own != 0).then(|| (radius - own) as i32));
        Ok(Self {
            region,
            shrinkage,
            ragged,
        })
    }

    fn select(&self, brick: BrickCoord, among: &BrickMask, shrinkage: i32) -> BrickMask {
        if self.ragged.depth == 0 {
            return self.region.select(brick, among, shrinkage);
        }
        self.select_ragged(brick, among, shrinkage)
    }

    #[cfg_attr(small_cpu, inline(never))]
    fn select_ragged(&self, brick: BrickCoord, among: &BrickMask, shrinkage: i32) -> BrickMask {
        self.ragged
            .levels(brick)
            .fold(BrickMask::EMPTY, |selected, (level, less)| {
                selected
                    | self
                        .region
                        .select(brick, &(level & *among), shrinkage + less)
            })
    }

    /// The voxels that it takes from the brick in `slot`.
    pub fn victims(&self, state: &State<'_>, slot: Slot) -> BrickMask {
        let brick = state.brick(slot);
        if cfg!(not(small_cpu))
            && let Indices::Uniform(index) = brick.indices
        {
            let hardness = state
                .material(MaterialId::new(brick.palette, index))
                .hardness
                % 4;
            let less = self.shrinkage[usize::from(hardness)];
            return less.map_or(BrickMask::EMPTY, |less| {
                self.select(brick.coord, brick.solid, less)
            });
        }
        let reached = self.select(brick.coord, brick.solid, 0);
        let mut by_hardness = [BrickMask::EMPTY; 4];
        let mut present = 0u8;
        for (material, voxels) in brick.materials_among(&reached) {
            let hardness = state.material(material).hardness % 4;
            by_hardness[usize::from(hardness)] |= voxels;
            present |= 1 << hardness;
        }
        let mut victims = BrickMask::EMPTY;
        for hardness in (0..4).filter(|hardness| present >> hardness & 1 != 0) {
            match self.shrinkage[hardness] {
                Some(0) => victims |= by_hardness[hardness],
                Some(less) => victims |= self.select(brick.coord, &by_hardness[hardness], less),
                None => {}
            }
        }
        victims
    }
}

impl Parts<'_> {
    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn gather_near(&mut self, body: Slot, region: &Region) {
        self.search
            .gather(&self.state, body, &region.surroundings(), &|coord| {
                region.is_near(coord.origin(), 8)
            });
    }
}

impl Apply<'_, '_> {
    /// A cut planned here leaves the voxels that lost a neighbour as the search's part.
    pub(super) fn cut(
        &mut self,
        body: Slot,
        cutter: &Cutter,
        planned: Planned,
    ) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        parts.gather_near(body, &cutter.region);
        if planned == Planned::Here {
            parts.search.check_seed_room()?;
        }
        let mut reshape = Reshape::new(&parts.state, body);
        let mut vicinity = Vicinity::EMPTY;
        let is_compact = cfg!(not(target_os = "none"))
            && planned == Planned::Here
            && vicinity.fill(&parts.state, parts.search.part());
        for index in 0..parts.search.part().len() {
            let brick = parts.search.part()[index];
            let victims = cutter.victims(&parts.state, brick);
            if victims.is_empty() {
                continue;
            }
            let coord = parts.state.bricks[brick].coord;
            parts.take(&mut reshape, brick, &victims, Some(Removal::Cut));
            let (search, number) = (&mut parts.search, reshape.id.number);
            match planned {
                Planned::Here if is_compact => {
                    search.touch_within(&parts.state, &vicinity, coord, &victims)
                }
                Planned::Here => search.touch_around(&parts.state, (number, 0), coord, &victims),
                _ => {}
            }
        }
        if reshape.is_changed() {
            parts.count_lost(&reshape, Removal::Cut);
            self.finish_taking(&reshape);
        }
        Ok(())
    }
}
