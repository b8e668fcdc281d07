//! The friction and restitution under a contact.

use rubblestep_core::{BrickCoord, Kernel, Material, MaterialId, Voxel};

use super::feature_cache::{FeatureCache, Versioned};
use crate::physics::int::narrow;

/// The materials of a body, or of the ground. It remembers the last.
pub(super) struct Surfaces<'k> {
    body: Option<Versioned<'k>>,
    /// A brick that is all of the last material.
    plain_brick: Option<BrickCoord>,
    last: (Option<MaterialId>, (u16, u16)),
}

impl<'k> Surfaces<'k> {
    #[inline]
    pub fn new(body: Option<Versioned<'k>>) -> Self {
        Self {
            body,
            plain_brick: None,
            last: (None, Self::of(&Material::DEFAULT)),
        }
    }

    #[inline]
    fn of(material: &Material) -> (u16, u16) {
        (
            narrow(material.friction, 12) as u16,
            narrow(material.restitution, 12) as u16,
        )
    }

    /// The friction and restitution of one of its voxels, with 12 fraction bits.
    #[inline]
    pub fn at(
        &mut self,
        kernel: &Kernel<'_>,
        cache: &FeatureCache<'_>,
        voxel: Voxel,
    ) -> (u16, u16) {
        let coord = BrickCoord::holding(voxel);
        if let Some((own, coord)) = self.body.zip(coord).filter(|_| coord != self.plain_brick) {
            let sole = cache.sole_material(own, coord);
            let id = sole.or_else(|| own.body.material_at(voxel));
            self.plain_brick = sole.map(|_| coord);
            if id != self.last.0 {
                self.last = (
                    id,
                    Self::of(&id.map_or(Material::DEFAULT, |id| kernel.material(id))),
                );
            }
        }
        self.last.1
    }
}
