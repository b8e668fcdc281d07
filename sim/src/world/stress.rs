//! The loads that physics puts on a body, and the stress that they cause.

use rubblestep_core::layer::Support;
use rubblestep_core::store::Slot;
use rubblestep_core::{
    BodyId, BodyKind, BrickCoord, BrickMask, Editor, Error, Fx, Loading, Voxel, VoxelBox,
};

use super::World;
use crate::physics::PairLoads;

impl<'a> World<'a> {
    /// How near a voxel is to failing under the loads that last: its stress over its strength. This
    /// judges the whole structure that it is in, so ask for a few places, not for each of many.
    pub fn stress_at(&mut self, body: BodyId, voxel: Voxel) -> Result<Fx, Error> {
        let (mut most, brick) = (Fx::ZERO, BrickCoord::holding(voxel));
        self.survey(
            body,
            VoxelBox::of_voxel(voxel),
            &mut |coord, voxels, ratio| {
                if Some(coord) == brick && voxels.contains(voxel) {
                    most = most.max(ratio);
                }
            },
        )?;
        Ok(most)
    }

    /// As [`Editor::visit_stress`], for a whole body under the loads that last.
    pub fn visit_stress(
        &mut self,
        body: BodyId,
        mut visit: impl FnMut(BrickCoord, &BrickMask, Fx),
    ) -> Result<(), Error> {
        self.survey(body, VoxelBox::ALL, &mut visit)
    }

    fn survey(
        &mut self,
        body: BodyId,
        near: VoxelBox,
        visit: &mut dyn FnMut(BrickCoord, &BrickMask, Fx),
    ) -> Result<(), Error> {
        let slot = self.slot_of(body)?;
        if self.limits().stress_bricks == 0 {
            return Err(Error::Full(rubblestep_core::Resource::StressBricks));
        }
        self.gather_loads(slot, false);
        let (mut editor, mut loading) = self.loading(slot);
        loading.near = near;
        editor.visit_stress(body, &loading, visit)
    }

    /// Lists the loads on a body: those that last, or those of this tick's hard contacts.
    pub(super) fn gather_loads(&mut self, body: Slot, is_blow: bool) {
        let (kernel, physics) = (&mut self.kernel, &mut self.physics);
        let (pools, loads) = (&physics.pools, &mut physics.loads);
        let (id, is_static) = (
            kernel.body_at(body).id(),
            kernel.body_at(body).kind() == BodyKind::Static,
        );
        loads.start(kernel, pools, body);
        for index in 0..loads.pairs.len() {
            let pair = loads.pairs[index];
            let blow = physics.blows.of_pair(pair).filter(|_| is_blow);
            // Most rubble lies on the ground, and would only crowd out the loads that matter.
            if is_static {
                let gist = PairLoads::new(kernel, pools, (pair, body), blow).gist();
                if gist
                    .iter()
                    .all(|load| kernel.edit().support(id, load) == Ok(Support::Firm))
                {
                    continue;
                }
            }
            PairLoads::new(kernel, pools, (pair, body), blow).spread(|load| loads.add(load));
        }
    }

    /// The listed loads with gravity and the spin of `body`, and an editor that must only judge.
    pub(super) fn loading(&mut self, body: Slot) -> (Editor<'_, 'a>, Loading<'_>) {
        let pools = &self.physics.pools;
        let mut loading =
            Loading::new(pools.settings[0].gravity).with_loads(&self.physics.loads.list);
        loading.spin = pools.motions[body].spin;
        (self.kernel.edit(), loading)
    }
}
