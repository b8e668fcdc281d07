//! The cues that a rollback could bring again.
//!
//! A tick that is simulated again may take the same voxels from a piece with another id, or before
//! that piece breaks off. So a voxel is known by its place in the body that it first belonged to.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{
    BodyId, BrickCoord, BrickMask, Event, Fx, Kernel, Limits, Pose, Vec3, Voxel, VoxelBox,
};

use super::map::{Entry, Key, Map};
use super::{Cue, CueKind, Moment};

/// Where a body's voxels came from. It outlives the body, which a rewind may bring back.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Origin {
    body: BodyId,
    /// The body that they first belonged to, and where this one's grid starts in that one's.
    root: BodyId,
    offset: Voxel,
    padding: u16,
    /// Its pose and the tick when it was last known to exist.
    pose: Pose,
    tick: u64,
}

impl Entry for Origin {
    fn key(&self) -> Key {
        (self.body, 0)
    }
}

/// The voxels of one brick of a root that have had one sort of cue.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Told {
    root: BodyId,
    brick: BrickCoord,
    sort: u32,
    voxels: BrickMask,
    /// When one of them last happened.
    tick: u64,
}

impl Entry for Told {
    /// A brick's place takes 30 bits.
    fn key(&self) -> Key {
        let place: u32 = bytemuck::cast(self.brick);
        (self.root, self.sort << 30 | place)
    }
}

rubblestep_core::carved! {
    pub struct RecentCues<'a>(limits: &Limits) {
        origins: Map<'a, Origin> = (2 * limits.bodies),
        told: Map<'a, Told> = (limits.events),
        ..
        is_full: bool,
    }
}

impl RecentCues<'_> {
    /// A body of which nothing is known is its own root.
    fn origin_of(&self, kernel: &Kernel<'_>, body: BodyId) -> Option<Origin> {
        let known = self.origins.get((body, 0)).copied();
        let pose = (kernel.body(body).map(|it| it.pose())).or(known.map(|it| it.pose))?;
        Some(Origin {
            pose,
            ..known.unwrap_or(Origin::root(body))
        })
    }

    fn remember(&mut self, origin: Origin) {
        match self.origins.get_or_insert(origin) {
            Some(place) => *place = origin,
            None => self.is_full = true,
        }
    }

    pub fn note_gone(&mut self, body: BodyId, pose: Pose, Moment { tick, .. }: Moment) {
        let known = self.origins.get((body, 0)).copied();
        self.remember(Origin {
            pose,
            tick,
            ..known.unwrap_or(Origin::root(body))
        });
    }

    pub fn note_piece(
        &mut self,
        kernel: &Kernel<'_>,
        body: BodyId,
        parent: BodyId,
        offset: Voxel,
        Moment { tick, .. }: Moment,
    ) {
        if let Some(mut origin) = self.origin_of(kernel, parent) {
            let corner = Vec3::from_array(offset.map(|along| Fx::from_int(along.into())));
            origin.pose.position = origin.pose.to_world(corner);
            (origin.body, origin.offset, origin.tick) = (body, origin.in_root(offset), tick);
            self.remember(origin);
        }
    }

    /// The part of `event` that has not been told yet, if it is a cue.
    pub fn take_if_new(&mut self, kernel: &Kernel<'_>, event: &Event, now: Moment) -> Option<Cue> {
        let (sort, mut cue) = cue_of(event)?;
        let origin = self.origin_of(kernel, cue.body)?;
        let blank = Told {
            root: origin.root,
            brick: BrickCoord::holding(origin.in_root(cue.brick.origin()))?,
            sort,
            ..Zeroable::zeroed()
        };
        match self.told.get_or_insert(blank) {
            Some(told) => {
                cue.voxels &= !told.voxels;
                (told.voxels, told.tick) = (told.voxels | cue.voxels, now.tick);
            }
            None => self.is_full = true,
        }
        cue.pose = origin.pose;
        (!cue.voxels.is_empty()).then_some(cue)
    }

    /// Forgets what cannot come again, and says whether it has been full since the last time.
    pub fn expire(&mut self, kernel: &Kernel<'_>, now: Moment) -> bool {
        self.told.retain(|it| now.may_repeat(it.tick));
        (self.origins).retain(|it| now.may_repeat(it.tick) || kernel.body(it.body).is_some());
        core::mem::take(&mut self.is_full)
    }
}

impl Origin {
    fn root(body: BodyId) -> Self {
        Self {
            body,
            root: body,
            ..Zeroable::zeroed()
        }
    }

    /// A piece that has grown may reach beyond its root's grid, and wraps round there.
    fn in_root(&self, voxel: Voxel) -> Voxel {
        from_fn(|axis| (self.offset[axis] + voxel[axis]) % rubblestep_core::MAX_SIDE)
    }
}

/// With a number for its sort, and no pose yet.
fn cue_of(event: &Event) -> Option<(u32, Cue)> {
    let at = |voxel: Voxel| Some((BrickCoord::holding(voxel)?, BrickMask::of_voxel(voxel)));
    let middle = |area: VoxelBox| from_fn(|axis| area.min[axis].midpoint(area.max[axis]));
    let (sort, kind, body, (brick, voxels)) = match *event {
        Event::VoxelsRemoved {
            body,
            brick,
            voxels,
            material,
            cause,
        } => (0, CueKind::Removed(material, cause), body, (brick, voxels)),
        Event::Creaked {
            body, voxel, ratio, ..
        } => (1, CueKind::Creaked(ratio), body, at(voxel)?),
        Event::Cracked { body, area, .. } => (2, CueKind::Cracked, body, at(middle(area))?),
        _ => return None,
    };
    let cue = Cue {
        kind,
        body,
        pose: Pose::IDENTITY,
        brick,
        voxels,
    };
    Some((sort, cue))
}
