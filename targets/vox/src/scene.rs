//! A whole file: checked against the limits first, and turned into voxels on request.

use std::array;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use crate::chunks::Chunks;
use crate::graph::{Instance, Visible};
use crate::model::{Model, Survey};
use crate::{Cell, VoxelMap, limits};
use crate::{Error, Palette, Result};

/// The first frame of a .vox file, without its hidden nodes and layers.
///
/// Coordinates are shifted so that the tight box round all visible voxels starts at the origin.
#[derive(Debug)]
pub struct Vox<'a> {
    version: u32,
    models: Vec<Model<'a>>,
    palette: Palette,
    visible: Visible<'a>,
    low: [i64; 3],
    size: Cell,
}

impl<'a> Vox<'a> {
    /// Reads and checks a file. Memory follows the file's size, not what it claims to hold.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let Chunks {
            version,
            models,
            graph,
            palette,
            ..
        } = Chunks::read(bytes)?;
        let visible = graph.visible(models.len())?;
        let mut scene = Self {
            version,
            models,
            palette,
            visible,
            low: [0; 3],
            size: [0; 3],
        };
        scene.check_voxel_count()?;
        scene.measure()?;
        Ok(scene)
    }

    fn check_voxel_count(&self) -> Result<()> {
        let mut voxels = 0;
        for instance in &self.visible.instances {
            voxels += self.models[instance.model].most_voxels();
            if voxels > limits::VOXELS {
                return Err(Error::over_limit(instance.offset, limits::VOXELS, "voxels"));
            }
        }
        Ok(())
    }

    fn measure(&mut self) -> Result<()> {
        let mut surveys: Vec<Option<Survey>> = vec![None; self.models.len()];
        let (mut low, mut high, mut bricks) = ([i64::MAX; 3], [i64::MIN; 3], 0);
        for Instance {
            offset,
            model,
            placement,
            ..
        } in &self.visible.instances
        {
            let (known, model) = (&mut surveys[*model], &self.models[*model]);
            let survey = *known.insert(known.map_or_else(|| model.survey(), Ok)?);
            let Some(bounds) = survey.bounds else {
                continue;
            };
            for corner in [bounds.low, bounds.high.map(|past| past - 1)] {
                let cell = placement.cell(corner, model.size);
                low = array::from_fn(|axis| low[axis].min(cell[axis]));
                high = array::from_fn(|axis| high[axis].max(cell[axis] + 1));
            }
            let size: [i64; 3] = array::from_fn(|axis| high[axis] - low[axis]);
            if size.iter().any(|&side| side > i64::from(limits::EXTENT)) {
                let what = format!("voxels along a side: the scene spans {size:?}");
                return Err(Error::over_limit(*offset, limits::EXTENT, &what));
            }
            bricks += survey.bricks;
            if bricks > limits::BRICKS {
                return Err(Error::over_limit(model.offset(), limits::BRICKS, "bricks"));
            }
            (self.low, self.size) = (low, size.map(|side| side as i32));
        }
        Ok(())
    }

    /// The format's version, such as 150 or 200.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// How many models the file stores, shown or not.
    pub fn model_count(&self) -> usize {
        self.models.len()
    }

    /// How many placed models are visible.
    pub fn instance_count(&self) -> usize {
        self.visible.instances.len()
    }

    /// The size of the tight box round the voxels.
    pub fn size(&self) -> Cell {
        self.size
    }

    /// What the colour numbers in [`Vox::volume`] mean.
    pub fn palette(&self) -> &Palette {
        &self.palette
    }

    /// The names of visible objects and groups, sorted, each once.
    pub fn names(&self) -> Vec<Cow<'a, str>> {
        let names: BTreeSet<_> = self.visible.labels.iter().map(|label| label.name).collect();
        names.into_iter().map(String::from_utf8_lossy).collect()
    }

    /// Everything visible, merged. Where instances overlap, the later one wins.
    pub fn volume(&self) -> Result<VoxelMap> {
        Ok(self.split(&[])?.0)
    }

    /// What is left of the scene when the named objects are taken out, and each of those in its
    /// place. An instance goes to the nearest of the names above it.
    pub fn split(&self, names: &[&str]) -> Result<(VoxelMap, Vec<VoxelMap>)> {
        let wanted: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let mut owners: Vec<Option<usize>> = Vec::new();
        for label in &self.visible.labels {
            let own = wanted.get(&*String::from_utf8_lossy(label.name)).copied();
            owners.push(own.or_else(|| owners[label.parent?]));
        }
        let (mut rest, mut objects) = (VoxelMap::default(), vec![VoxelMap::default(); names.len()]);
        for instance in &self.visible.instances {
            let owner = instance.label.and_then(|label| owners[label]);
            self.stamp(
                instance,
                owner.map_or(&mut rest, |owner| &mut objects[owner]),
            )?;
        }
        Ok((rest, objects))
    }

    fn stamp(&self, instance: &Instance, volume: &mut VoxelMap) -> Result<()> {
        let model = &self.models[instance.model];
        volume.extend(model.voxels()?.map(|(voxel, colour)| {
            let cell = instance.placement.cell(voxel, model.size);
            (
                array::from_fn(|axis| (cell[axis] - self.low[axis]) as i32),
                colour.into(),
            )
        }));
        Ok(())
    }
}
