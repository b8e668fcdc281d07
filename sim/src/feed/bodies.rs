//! The bodies that a renderer has, and where it draws them.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{BodyId, BodyKind, BodyRef, Fx, Kernel, Pose, VoxelBox};

use super::easing::Easing;
use super::map::{Entry, Key, Map};
use super::{Change, On, Poses};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ShownBody {
    pub id: BodyId,
    from: Pose,
    to: Pose,
    easing: Easing,
    /// Holds every brick of it that has been shown.
    pub area: VoxelBox,
    padding: u32,
}

impl ShownBody {
    pub fn pose(&self) -> Pose {
        self.to
    }
}

impl Entry for ShownBody {
    fn key(&self) -> Key {
        (self.id, 0)
    }
}

rubblestep_core::carved! {
    pub struct ShownBodies<'a>(capacity: u32) {
        map: Map<'a, ShownBody> = (capacity),
    }
}

impl ShownBodies<'_> {
    pub fn get_mut(&mut self, id: BodyId) -> Option<&mut ShownBody> {
        self.map.get_mut((id, 0))
    }

    pub fn remove_gone(&mut self, kernel: &Kernel<'_>, mut on_gone: impl FnMut(&ShownBody)) {
        self.map.retain(|shown| {
            let stays = kernel.body(shown.id).is_some_and(is_visible);
            if !stays {
                on_gone(shown);
            }
            stays
        });
    }

    /// Tells where `body` is after `ticks` more ticks, and says whether it is new.
    pub fn follow(
        &mut self,
        kernel: &Kernel<'_>,
        body: BodyRef<'_>,
        lag: u32,
        (ticks, eases): (u64, bool),
        on: On<'_>,
    ) -> bool {
        let (id, to, area) = (body.id(), body.pose(), body.bounds());
        let easing = Easing::new(to, lag);
        if let Some(shown) = self.get_mut(id) {
            let before = Poses {
                from: shown.from,
                to: shown.to,
            };
            let to = match u8::try_from(ticks) {
                Ok(ticks) if eases => shown.easing.follow(&before, to, lag, ticks),
                _ => {
                    shown.easing = easing;
                    to
                }
            };
            let from = match ticks {
                0 => shown.from,
                _ => a_tick_before(shown.to, to, ticks),
            };
            if (shown.from, shown.to) != (from, to) {
                (shown.from, shown.to) = (from, to);
                let poses = Poses { from, to };
                on(kernel, Change::Moved { body: id, poses });
            }
            shown.area = shown.area.union(&area);
            return false;
        } else if !is_visible(body) {
            return false;
        }
        let (from, padding) = (to, 0);
        let added = self.map.get_or_insert(ShownBody {
            id,
            from,
            to,
            easing,
            area,
            padding,
        });
        debug_assert!(added.is_some(), "it holds as many as the world");
        let poses = Poses { from, to };
        on(kernel, Change::Appeared { body: id });
        on(kernel, Change::Moved { body: id, poses });
        true
    }
}

fn is_visible(body: BodyRef<'_>) -> bool {
    body.kind() != BodyKind::Prefab
}

/// Takes the way from `from` to `to`, which took `ticks`, to have been even.
fn a_tick_before(from: Pose, to: Pose, ticks: u64) -> Pose {
    match i32::try_from(ticks) {
        Ok(1) => from,
        Ok(ticks) => Poses { from, to }.at(Fx::from_ratio(ticks - 1, ticks)),
        Err(_) => to,
    }
}
