//! A structure as slices across one axis. A slice is all that is joined within one layer of voxels,
//! and a patch is what one brick holds of it in one piece.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Subject;
use super::loading::Wrench;
use super::window::{Place, Window};
use crate::store::ScratchVec;
use crate::voxel::layers::{first_part, in_plane, plane_axes, touches};
use crate::{BrickMask, Face, Voxel};

/// Ends a list of patches, and is the level of a slice that no anchor is joined to.
pub(super) const NONE: u32 = u32::MAX;
/// A solid brick has eight patches, a floor one, and foliage up to 256. A slice spans several bricks.
const PATCHES_A_BRICK: u32 = 9;
const SLICES_A_BRICK: u32 = 1;
/// A small body has a slice for each layer, however few its bricks.
const SPARE: u32 = 128;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Patch {
    pub mask: u64,
    pub place: u32,
    /// While patches are being joined, an earlier patch of the same slice, or itself.
    pub slice: u32,
    next: u32,
    /// The means over its voxels: grams, and kilopascals in tension and in compression. Those
    /// leave out unbreakable voxels.
    pub density: u32,
    pub strength: [u32; 2],
    /// Sixteenths of its strength that it would need.
    pub need: u32,
    /// Within its brick.
    pub layer: u8,
    /// How many of its voxels are breakable, and how many are not.
    pub breakable: u8,
    pub unbreakable: u8,
    is_held: u8,
}

impl Patch {
    pub fn voxels(&self, axis: usize) -> BrickMask {
        let mut layers = [0; 8];
        layers[usize::from(self.layer)] = self.mask;
        BrickMask::from_layers(layers, axis)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Slice {
    /// While it stands for a free body, that body's loads, grams, voxels and longest run of slices.
    pub wrench: Wrench,
    pub grams: u64,
    pub voxels: u64,
    pub depth: u32,
    /// The slice that it was merged into, or itself.
    pub parent: u32,
    first_patch: u32,
    /// Steps from the supports. Slices are merged from the highest level down.
    pub level: u32,
    /// Its coordinate along the axis.
    pub layer: u16,
    /// 1 if its support lies toward higher coordinates.
    pub hangs: u16,
    padding: u32,
}

const fn room(bricks: u32, each: u32) -> u32 {
    if bricks == 0 {
        0
    } else {
        bricks.saturating_mul(each).saturating_add(SPARE)
    }
}

crate::carved! {
    pub(super) struct Slices<'a>(bricks: u32) {
        pub patches: ScratchVec<'a, Patch> = (room(bricks, PATCHES_A_BRICK)),
        pub list: ScratchVec<'a, Slice> = (room(bricks, SLICES_A_BRICK)),
        /// The slices of a sweep, by level.
        pub order: ScratchVec<'a, u32> = (room(bricks, SLICES_A_BRICK)),
    }
}

impl Place {
    #[inline]
    fn patches(&self, layer: usize) -> Range<usize> {
        let start = layer
            .checked_sub(1)
            .map_or(0, |before| self.patch_ends[before]);
        let [start, end] =
            [start, self.patch_ends[layer]].map(|it| self.first_patch as usize + usize::from(it));
        start..end
    }

    fn all_patches(&self) -> Range<usize> {
        self.first_patch as usize..self.patches(7).end
    }
}

impl Slices<'_> {
    /// Cuts `window` across `axis`, after making it small enough. A slice that is held has level 0.
    pub fn cut(&mut self, window: &mut Window<'_>, subject: Subject<'_>, axis: usize) {
        while self.try_cut(window, subject, axis).is_none() {
            window.halve();
        }
    }

    fn try_cut(
        &mut self,
        window: &mut Window<'_>,
        subject: Subject<'_>,
        axis: usize,
    ) -> Option<()> {
        self.patches.truncate(0);
        for place in 0..window.len() {
            self.add_patches(window, subject, place, axis)?;
            self.weigh_patches(&window[place], subject, axis);
        }
        for place in 0..window.len() {
            self.join_patches(window, place, axis);
        }
        self.list_slices(window, axis)
    }

    fn add_patches(
        &mut self,
        window: &mut Window<'_>,
        subject: Subject<'_>,
        place: u32,
        axis: usize,
    ) -> Option<()> {
        let solid = subject.state.solid_at(subject.number, window[place].coord);
        let held = window.held(subject, place);
        let held = if held.is_empty() {
            [0; 8]
        } else {
            held.to_layers(axis)
        };
        let (first, own) = (self.patches.len(), &mut window[place]);
        own.first_patch = first as u32;
        for (layer, mut left) in solid.to_layers(axis).into_iter().enumerate() {
            while left != 0 {
                let (mask, index) = (first_part(left), self.patches.len());
                left &= !mask;
                (index < self.patches.capacity()).then_some(())?;
                self.patches.push(Patch {
                    mask,
                    place,
                    slice: index as u32,
                    layer: layer as u8,
                    is_held: (mask & held[layer] != 0).into(),
                    ..Patch::zeroed()
                });
            }
            own.patch_ends[layer] = (self.patches.len() - first) as u16;
        }
        Some(())
    }

    /// Gives the patches of `place` their density and strength.
    fn weigh_patches(
        &mut self,
        place: &Place,
        Subject { state, number, .. }: Subject<'_>,
        axis: usize,
    ) {
        let patches = &mut self.patches[place.all_patches()];
        let mut add = |voxels: BrickMask, (density, strength): (u16, Option<[u32; 2]>)| {
            let layers = voxels.to_layers(axis);
            for patch in &mut *patches {
                let count = (patch.mask & layers[usize::from(patch.layer % 8)]).count_ones();
                patch.density += count * u32::from(density);
                match strength {
                    None => patch.unbreakable += count as u8,
                    Some(strength) => {
                        patch.breakable += count as u8;
                        patch.strength = [0, 1].map(|n| patch.strength[n] + count * strength[n]);
                    }
                }
            }
        };
        // Many colours are the same stuff, and are added together.
        let (mut seen, mut waiting, mut stuff) = (BrickMask::EMPTY, BrickMask::EMPTY, None);
        for brick in state
            .ordered_bricks_at(number, place.coord)
            .map(|slot| state.brick(slot))
        {
            for (material, voxels) in brick.materials_among(&(*brick.solid & !seen)) {
                let own = (
                    state.material(material).density,
                    state.kilopascals(material),
                );
                if let Some(other) = stuff.replace(own).filter(|&other| other != own) {
                    add(core::mem::take(&mut waiting), other);
                }
                waiting |= voxels;
            }
            seen |= *brick.solid;
        }
        stuff.into_iter().for_each(|stuff| add(waiting, stuff));
        for patch in patches {
            patch.density /= u32::from(patch.breakable + patch.unbreakable);
            patch.strength = patch
                .strength
                .map(|sum| sum / u32::from(patch.breakable.max(1)));
        }
    }

    fn first_of_slice(&mut self, mut patch: u32) -> u32 {
        loop {
            let earlier = self.patches[patch as usize].slice;
            if earlier == patch {
                return patch;
            }
            let next = self.patches[earlier as usize].slice;
            self.patches[patch as usize].slice = next;
            patch = next;
        }
    }

    fn join_patches(&mut self, window: &Window<'_>, place: u32, axis: usize) {
        for (direction, across) in plane_axes(axis).into_iter().enumerate() {
            let Some(next) = window.neighbour(place, Face::new(across, true)) else {
                continue;
            };
            for own in window[place].all_patches() {
                let Patch { mask, layer, .. } = self.patches[own];
                for other in window[next].patches(layer.into()) {
                    if touches(mask, self.patches[other].mask, direction) {
                        let [one, two] = [own, other].map(|it| self.first_of_slice(it as u32));
                        self.patches[one.max(two) as usize].slice = one.min(two);
                    }
                }
            }
        }
    }

    fn list_slices(&mut self, window: &Window<'_>, axis: usize) -> Option<()> {
        self.list.truncate(0);
        for index in 0..self.patches.len() {
            let Patch {
                slice: earlier,
                place,
                layer,
                is_held,
                ..
            } = self.patches[index];
            let slice = if earlier as usize == index {
                (self.list.len() < self.list.capacity()).then_some(())?;
                let layer = window[place].coord.origin()[axis] + u16::from(layer);
                self.list.push(Slice {
                    first_patch: NONE,
                    level: NONE,
                    layer,
                    ..Slice::zeroed()
                });
                self.list.len() as u32 - 1
            } else {
                self.patches[earlier as usize].slice
            };
            let own = &mut self.list[slice as usize];
            let patch = &mut self.patches[index];
            (patch.slice, patch.next) = (
                slice,
                core::mem::replace(&mut own.first_patch, index as u32),
            );
            own.level *= u32::from(is_held == 0);
        }
        Some(())
    }

    /// The indices of the patches of `slice`.
    #[inline]
    pub fn patches_of(&self, slice: u32) -> impl Iterator<Item = usize> + Clone {
        let some = |patch: u32| (patch != NONE).then_some(patch as usize);
        core::iter::successors(some(self.list[slice as usize].first_patch), move |&patch| {
            some(self.patches[patch].next)
        })
    }

    /// The slice that holds `voxel`, if that is in the window.
    pub fn slice_at(&self, window: &Window<'_>, voxel: Voxel, axis: usize) -> Option<u32> {
        let place = &window[window.find(crate::BrickCoord::holding(voxel)?)?];
        let [u, v] = in_plane(voxel, axis).map(|along| along % 8);
        let mut patches = self.patches[place.patches((voxel[axis] % 8).into())].iter();
        patches
            .find(|patch| patch.mask >> (8 * v + u) & 1 != 0)
            .map(|patch| patch.slice)
    }

    /// Calls `visit` with each patch of `slice`, and each that it touches in the next layer toward `face`.
    #[inline]
    pub fn visit_bonds(
        &mut self,
        window: &Window<'_>,
        slice: u32,
        face: Face,
        mut visit: impl FnMut(&mut Self, &Patch, &Patch),
    ) {
        let mut next = self.list[slice as usize].first_patch;
        while next != NONE {
            let own = self.patches[next as usize];
            next = own.next;
            let layer = if face.is_positive() {
                own.layer + 1
            } else {
                own.layer.wrapping_sub(1)
            };
            let place = if layer < 8 {
                Some(own.place)
            } else {
                window.neighbour(own.place, face)
            };
            for other in place.map_or(0..0, |place| window[place].patches((layer % 8).into())) {
                let other = self.patches[other];
                if own.mask & other.mask != 0 {
                    visit(self, &own, &other);
                }
            }
        }
    }

    /// The slice that stands for the free body which `slice` is in.
    #[inline]
    pub fn root(&mut self, mut slice: u32) -> u32 {
        loop {
            let parent = self.list[slice as usize].parent;
            if parent == slice {
                return slice;
            }
            let next = self.list[parent as usize].parent;
            self.list[slice as usize].parent = next;
            slice = next;
        }
    }

    /// Makes the free body of `slice` a part of that of `into`.
    #[inline]
    pub fn merge(&mut self, slice: u32, into: u32) {
        let [from, into] = [slice, into].map(|it| self.root(it));
        if from != into {
            self.list[from as usize].parent = into;
            let (from, into) = (self.list[from as usize], &mut self.list[into as usize]);
            into.wrench.add(&from.wrench);
            (into.grams, into.voxels) = (into.grams + from.grams, into.voxels + from.voxels);
            into.depth = into.depth.max(from.depth);
        }
    }

    pub fn set_need(&mut self, slice: u32, need: u32) {
        let mut next = self.list[slice as usize].first_patch;
        while let Some(patch) = self.patches.get_mut(next as usize) {
            (patch.need, next) = (need, patch.next);
        }
    }

    /// Raises the need of each place to that of its patches.
    pub fn hand_over_needs(&self, window: &mut Window<'_>) {
        for patch in &*self.patches {
            window[patch.place].need = window[patch.place].need.max(patch.need);
        }
    }
}
