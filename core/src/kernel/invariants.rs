//! What must hold between any two transactions on a kernel.

use super::Kernel;
use super::state::EVERY;

impl Kernel<'_> {
    /// Panics if the kernel's derived data disagree with its leaves, which is a bug in this
    /// library. It costs the whole world, so it is for tests.
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        let state = &self.parts.state;
        let by_id = || state.bodies_by_id.iter(EVERY);
        assert!(
            by_id().is_sorted_by_key(|body| state.bodies[body].id.number),
            "bodies out of order"
        );
        assert_eq!(
            by_id().count(),
            state.bodies.live().count(),
            "a body is not listed"
        );
        let mut bricks = 0;
        for body in by_id() {
            let (own, mut voxels) = (self.body_at(body), 0);
            assert_eq!(
                state.poses[body].body,
                u64::from(own.id().number),
                "a body has another's pose"
            );
            for slot in state.bricks_of_body(body) {
                let brick = &state.bricks[slot];
                assert!(
                    brick.body == own.id().number && !brick.solid.is_empty(),
                    "a stray brick"
                );
                let bounds = brick.solid.bounds(brick.coord);
                assert_eq!(
                    own.bounds().intersection(&bounds),
                    bounds,
                    "voxels outside their body's bounds"
                );
                (bricks, voxels) = (bricks + 1, voxels + u64::from(brick.solid.count()));
            }
            assert_eq!(voxels, own.voxels(), "a stale count of voxels");
        }
        assert_eq!(
            bricks,
            state.bricks.slots().used(),
            "a brick belongs to no body"
        );
        assert_eq!(
            state.debris().count() as u32,
            state.census.debris_bodies,
            "a stale count of debris"
        );
        for end in state
            .joints
            .live()
            .flat_map(|joint| state.joints[joint].ends)
        {
            let holds = end.body == 0 || state.brick_holding(end.body, end.voxel).is_some();
            assert!(holds, "a joint outlived its voxel");
        }
    }
}
