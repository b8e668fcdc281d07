//! What must hold between any two calls on a world.

use rubblestep_core::{BodyKind, Kernel};

use super::pairs::GROUND;
use super::{AWAKE, MotionRecord, Pools};

impl Pools<'_> {
    /// Panics if the derived pools disagree with the leaves, or the leaves with the kernel.
    pub fn check_invariants(&self, kernel: &Kernel<'_>) {
        let (mut awake, mut sides) = (0, 0);
        for body in kernel.bodies() {
            let (motion, inertia) = (&self.motions[body.slot()], &self.inertias[body.slot()]);
            assert_eq!(motion.body, body.id().number, "a body has another's motion");
            let is_dynamic = body.kind() == BodyKind::Dynamic && body.voxels() > 0;
            assert_eq!(
                inertia.grams,
                u64::from(is_dynamic) * body.mass_sums().grams(),
                "a stale mass"
            );
            assert!(
                inertia.can_move() || !motion.is(MotionRecord::AWAKE),
                "a static body is awake"
            );
            awake += usize::from(motion.is(MotionRecord::AWAKE));
            let others = self
                .pairs
                .sides_of(body.slot())
                .map(|it| self.pairs.opposite(it));
            let numbers = others.map(|other| self.motions[other].body);
            assert!(
                numbers
                    .inspect(|_| sides += usize::from(is_dynamic))
                    .is_sorted()
                    || !is_dynamic,
                "pairs out of order"
            );
        }
        let listed = self.awake.iter(AWAKE).inspect(|&body| {
            assert!(
                self.motions[body].is(MotionRecord::AWAKE),
                "a sleeper is listed as awake"
            );
        });
        assert_eq!(listed.count(), awake, "an awake body is not listed");
        for pair in self.pairs.table.live().map(|slot| &self.pairs.table[slot]) {
            assert_eq!(
                pair.bodies.map(|body| self.motions[body].body),
                pair.numbers,
                "a pair outlived a body"
            );
            let dynamic = pair
                .bodies
                .iter()
                .filter(|&&body| self.inertias[body].is_dynamic())
                .count();
            assert!(
                dynamic > 0 && pair.bodies[0] != GROUND,
                "a pair has no dynamic body"
            );
            sides = sides.wrapping_sub(dynamic);
        }
        assert_eq!(sides, 0, "a pair is missing from its body's list");
        for joint in kernel.joints() {
            let rules = kernel
                .joint_slot(joint.id)
                .map(|slot| self.joints[slot].number);
            assert!(
                [Some(0), Some(joint.id.number)].contains(&rules),
                "a joint has another's rules"
            );
        }
    }
}
