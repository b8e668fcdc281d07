//! Moves the bodies, island by island. Each is solved, and falls asleep, by itself.

use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, MAX_COORDINATE, Pose, Quat, Vec3};

use super::collide::Sweep;
use super::group::Island;
use super::tuning::Pace;
use super::workers::Crew;
use super::{MotionRecord, Physics, StepReport};

/// `pose` after its body has turned by `turn` about `centre`, a point of its grid, which has moved
/// by `shift`.
pub(super) fn moved(pose: &Pose, centre: Vec3, shift: Vec3, turn: Vec3) -> Pose {
    let mut new = Pose {
        position: pose.position + shift,
        ..*pose
    };
    if turn != Vec3::ZERO {
        new.rotation = turned(pose.rotation, turn);
        new.position += pose.rotation.rotate(centre) - new.rotation.rotate(centre);
    }
    let farthest = Vec3::splat(Fx::from_int(MAX_COORDINATE));
    Pose {
        position: new.position.min(farthest).max(-farthest),
        ..new
    }
}

/// `rotation` followed by `turn`, an axis times an angle.
pub(super) fn turned(rotation: Quat, turn: Vec3) -> Quat {
    let squared = turn.dot(turn);
    let step = if squared < Fx::from_ratio(1, 64) {
        // tan(angle / 2) / angle by its series, to within 10⁻⁸; normalising does the rest.
        let factor =
            Fx::HALF + squared * (Fx::from_ratio(1, 24) + squared * Fx::from_ratio(1, 240));
        Quat::from_array([turn.x * factor, turn.y * factor, turn.z * factor, Fx::ONE])
    } else {
        Quat::from_axis_angle(turn, squared.sqrt())
    };
    (step * rotation).normalize().unwrap_or(rotation)
}

impl Physics<'_> {
    pub(super) fn solve_islands(
        &mut self,
        kernel: &mut Kernel<'_>,
        pace: &Pace,
        crew: Crew<'_>,
        report: &mut StepReport,
    ) {
        self.solvers.start_tick();
        self.list_moving(kernel);
        let workers = crew.count();
        for index in 0..self.moving_len {
            let body = self.moving[index];
            if self.pools.inertias[body].is_dynamic()
                && self.groups.add(kernel, &self.pools, body, workers)
            {
                self.solve_round(kernel, pace, crew, report);
            }
        }
        self.groups.close();
        self.solve_round(kernel, pace, crew, report);
        self.groups.end_tick(&self.moving[..self.moving_len]);
    }

    /// Wakes the sleepers that a moving kinematic body touches or is joined to.
    pub(super) fn wake_around_kinematic_bodies(&mut self, kernel: &mut Kernel<'_>) {
        let pools = &mut self.pools;
        for &body in &self.moving[..self.moving_len] {
            if pools.inertias[body].is_dynamic() {
                continue;
            }
            let mut next = pools.pairs.first_side(body);
            while let Some(side) = next {
                if pools.pairs.table[side / 2].point_count() > 0 {
                    pools.rouse(kernel.journal(), pools.pairs.opposite(side));
                }
                next = pools.pairs.next_side(side);
            }
            pools.wake_joints_of(kernel, body);
        }
    }

    fn solve_round(
        &mut self,
        kernel: &mut Kernel<'_>,
        pace: &Pace,
        crew: Crew<'_>,
        report: &mut StepReport,
    ) {
        if self.groups.len() == 0 {
            return;
        }
        let Self {
            solvers,
            pools,
            groups,
            events,
            path,
            ..
        } = self;
        solvers.solve((kernel, pools), groups, (pace, *path), crew);
        solvers.store((kernel, pools), groups, (pace, *path), events);
        report.points += groups.contacts()[1] as u32;
        for group in 0..self.groups.len() {
            for index in 0..self.groups.get(group).islands.len() {
                let island = self.groups.get(group).islands[index];
                self.move_island(kernel, (group, &island), pace, report);
            }
        }
        self.groups.end_round(&self.pools);
    }

    fn move_island(
        &mut self,
        kernel: &mut Kernel<'_>,
        (group, island): (usize, &Island),
        pace: &Pace,
        report: &mut StepReport,
    ) {
        report.islands += 1;
        let mut quietest = if island.is_driven() { 0 } else { u16::MAX };
        let first = self.groups.first_member(group);
        for place in first + island.members().start..first + island.members().end {
            let body = self.groups.body_at(group, place);
            if self.pools.inertias[body].is_dynamic() {
                quietest = quietest.min(self.move_member(kernel, (place, body), pace));
                report.awake += 1;
            }
        }
        if self.pools.settings[0].settings().sleep && 2 * u32::from(quietest) >= pace.tick_rate {
            self.put_to_sleep(kernel, group, island);
        }
    }

    /// Gives a body what the solver found for it, and says for how many ticks it has been quiet.
    fn move_member(
        &mut self,
        kernel: &mut Kernel<'_>,
        (place, body): (usize, Slot),
        pace: &Pace,
    ) -> u16 {
        if !self.pools.motions[body].is(MotionRecord::AWAKE) {
            self.pools.wake(kernel.journal(), body);
            self.moving[self.moving_len] = body;
            self.moving_len += 1;
        }
        let inertia = &self.pools.inertias[body];
        let (centre, radius) = (inertia.centre, inertia.radius);
        let mut solved = self.solvers.result(place, &self.pools, body, pace);
        let mut share = self.safe_share(kernel, body, &Sweep::new(solved.shift, solved.turn));
        if let Some((most, normal)) =
            self.centre_blocked(kernel, body, [solved.centre, solved.shift, solved.turn])
        {
            share = share.min(most);
            solved.velocity -= normal * solved.velocity.dot(normal).min(Fx::ZERO);
        }
        if share != Fx::ONE {
            (solved.shift, solved.turn) = (solved.shift * share, solved.turn * share);
            // It has not fallen all the way, so it must not have gained all the speed.
            solved.velocity -= self.pools.acceleration(body, pace) * pace.tick * (Fx::ONE - share);
        }
        let (shift, turn) = (solved.shift, solved.turn);
        kernel.move_body(
            body,
            &moved(&kernel.body_at(body).pose(), centre, shift, turn),
        );

        let motion = self.pools.motions.write(kernel.journal(), body);
        (motion.velocity, motion.spin, motion.push, motion.twist) =
            (solved.velocity, solved.spin, Vec3::ZERO, Vec3::ZERO);
        motion.heft = solved.heft;
        motion.limit();
        motion.set(MotionRecord::PLACED, false);
        motion.note_travel([shift, turn], radius, pace);
        motion.quiet_ticks
    }

    fn put_to_sleep(&mut self, kernel: &mut Kernel<'_>, group: usize, island: &Island) {
        for (_, &body) in self.groups.get(group).members(island) {
            if self.pools.inertias[body].is_dynamic() {
                self.pools.set_awake(kernel.journal(), body, false);
                let motion = self.pools.motions.write(kernel.journal(), body);
                (motion.velocity, motion.spin) = (Vec3::ZERO, Vec3::ZERO);
            }
        }
    }

    pub(super) fn move_kinematic_bodies(&mut self, kernel: &mut Kernel<'_>, pace: &Pace) {
        for &body in &self.moving[..self.moving_len] {
            let (inertia, MotionRecord { velocity, spin, .. }) =
                (&self.pools.inertias[body], self.pools.motions[body]);
            if inertia.is_dynamic() {
                continue;
            }
            if (velocity, spin) == (Vec3::ZERO, Vec3::ZERO) {
                self.pools.set_awake(kernel.journal(), body, false);
            } else {
                kernel.move_body(
                    body,
                    &moved(
                        &kernel.body_at(body).pose(),
                        inertia.centre,
                        velocity * pace.tick,
                        spin * pace.tick,
                    ),
                );
            }
        }
    }

    /// One of the joints that were overloaded in the last tick.
    pub fn broken_joint(&self, index: usize) -> Option<Slot> {
        self.solvers.broken_joints().get(index).copied()
    }
}
