//! One tick of a vehicle's springs and tyres.
//!
//! Each wheel that touches is a soft contact with friction. They are solved together by sequential
//! impulses on the velocity that the chassis would have after the tick, so stiff springs are stable
//! at any tick rate, and a braked vehicle does not creep down a hill.

use rubblestep_core::{BodyId, BodyRef, Fx, Material, Pose, Vec3};

use super::mover::{Mover, capped, tick_of};
use super::{Vehicle, VehicleInput, Wheel};
use crate::{SweepHit, World};

const SWEEPS: usize = 12;
/// The share of its load with which a tyre resists rolling.
const ROLLING_RESISTANCE: Fx = Fx::from_ratio(15, 1000);
/// A light piece that is faster, in voxels a second, is in flight and bears no wheel.
const FLYING: Fx = Fx::from_int(10);

/// A wheel on the road.
struct Tyre {
    wheel: usize,
    /// Its place among the roads.
    road: usize,
    point: Vec3,
    /// Along the normal, forward and to the left.
    axes: [Vec3; 3],
    inverse_masses: [Fx; 3],
    impulses: [Fx; 3],
    /// The impulse along the normal is `spring - damper * speed`, with the speed after the tick.
    spring: Fx,
    damper: Fx,
    friction: Fx,
    /// The engine or brake aims for this speed, with at most this impulse.
    target: (Fx, Fx),
    skids: bool,
}

pub(super) struct Tyres {
    chassis: Mover,
    /// What the tyres stand on, each once.
    roads: heapless::Vec<(Option<BodyId>, Mover), { Vehicle::MAX_WHEELS }>,
    tyres: heapless::Vec<Tyre, { Vehicle::MAX_WHEELS }>,
}

impl Tyres {
    /// Casts each wheel's ray, and steers it.
    pub fn touching(world: &World<'_>, vehicle: &mut Vehicle, input: &VehicleInput) -> Self {
        let mut all = Self {
            chassis: Mover::falling(world, vehicle.body),
            roads: heapless::Vec::new(),
            tyres: heapless::Vec::new(),
        };
        let grid = world
            .body(vehicle.body)
            .map(|it| it.pose())
            .unwrap_or_default();
        for index in 0..Vehicle::MAX_WHEELS {
            let Some(mut wheel) = vehicle.wheels[index] else {
                continue;
            };
            let Some((_, mount)) = wheel.pin.locate(world) else {
                continue;
            };
            if wheel.steered {
                wheel.steer = vehicle.steer_at(grid.to_local(mount.position), input.steer);
            }
            wheel.extension = vehicle.travel;
            if let Some(hit) = all.cast(world, vehicle, &mount) {
                wheel.extension = (hit.distance - vehicle.radius).max(Fx::ZERO);
                all.add(world, (vehicle, input), (index, &wheel, &mount), &hit);
            }
            (wheel.load, wheel.skids) = (Fx::ZERO, false);
            vehicle.wheels[index] = Some(wheel);
        }
        all
    }

    fn cast(&self, world: &World<'_>, vehicle: &Vehicle, mount: &Pose) -> Option<SweepHit> {
        let bears = |body: BodyRef<'_>| {
            let road = Mover::of(world, Some(body.id()));
            let flies = self.chassis.outweighs(&road) && road.velocity.length() > FLYING;
            body.id() != vehicle.body && !flies
        };
        let (down, filter) = (
            mount.rotation.rotate(-Vec3::Z),
            world.motion(vehicle.body)?.filter,
        );
        world.sweep_ray_where(
            mount.position,
            down,
            vehicle.travel + vehicle.radius,
            filter,
            &bears,
        )
    }

    fn add(
        &mut self,
        world: &World<'_>,
        (vehicle, input): (&Vehicle, &VehicleInput),
        (index, wheel, mount): (usize, &Wheel, &Pose),
        hit: &SweepHit,
    ) {
        let (tick, up) = (tick_of(world), mount.rotation.rotate(Vec3::Z));
        // A steep face under a ray is the side of a stone, which a real wheel would roll over.
        let normal = if hit.normal.dot(up) > Fx::from_ratio(3, 4) {
            hit.normal
        } else {
            up
        };
        let (sin, cos) = wheel.steer.sin_cos();
        let heading = mount.rotation.rotate(Vec3::new(cos, sin, Fx::ZERO));
        let left = normal.cross(heading).normalize().unwrap_or_default();
        let axes = [normal, left.cross(normal), left];

        let body = hit.target.map(|(body, _)| body);
        let place = self.roads.iter().position(|it| it.0 == body);
        let road = place.unwrap_or_else(|| {
            self.roads
                .extend([(body, self.chassis.support(world, body))]);
            self.roads.len() - 1
        });
        // Whatever holds the road up already bears the last tick's load.
        self.roads[road]
            .1
            .expect(normal * (wheel.load * tick), hit.point);

        let surface = hit
            .target
            .and_then(|(body, voxel)| world.body(body)?.material_at(voxel));
        let surface = surface.map_or(Material::DEFAULT, |id| world.material(id));
        let pulls = wheel.driven && input.throttle != Fx::ZERO && input.brake == Fx::ZERO;
        let top_speed = if input.throttle < Fx::ZERO {
            -vehicle.top_speed
        } else {
            vehicle.top_speed
        };
        let target = if pulls {
            (top_speed, vehicle.drive * input.throttle.abs() * tick)
        } else {
            (
                Fx::ZERO,
                (vehicle.brake * input.brake).max(wheel.load * ROLLING_RESISTANCE) * tick,
            )
        };
        let inverse_mass = |axis| {
            self.chassis.inverse_mass(axis, hit.point)
                + self.roads[road].1.inverse_mass(axis, hit.point)
        };
        let pressed = vehicle.travel + vehicle.radius - hit.distance;
        let tyre = Tyre {
            wheel: index,
            road,
            point: hit.point,
            axes,
            inverse_masses: axes.map(|axis| inverse_mass(axis).max(Fx::EPSILON)),
            impulses: [Fx::ZERO; 3],
            spring: vehicle.stiffness * tick * pressed,
            damper: (vehicle.damping + vehicle.stiffness * tick) * tick,
            friction: vehicle.grip * surface.friction,
            target,
            skids: false,
        };
        self.tyres.extend([tyre]);
    }

    pub fn solve(&mut self) {
        // Back and forth, so that neither side always goes first and pulls the vehicle round.
        for _ in 0..SWEEPS / 2 {
            for index in (0..self.tyres.len()).chain((0..self.tyres.len()).rev()) {
                let tyre = &mut self.tyres[index];
                tyre.solve(&mut self.chassis, &mut self.roads[tyre.road].1);
            }
        }
    }

    pub fn apply(&self, world: &mut World<'_>, vehicle: &mut Vehicle, drives: bool) {
        let (tick, wakes) = (tick_of(world), self.chassis.stirs(world));
        let was_awake = world.motion(vehicle.body).is_some_and(|it| !it.asleep);
        // A chassis that lies on something other than its wheels would always seem about to fall.
        let hangs = world.contacts(vehicle.body).next().is_none();
        let wakes = drives || (wakes && (was_awake || hangs));
        self.chassis.apply(world, wakes);
        for (_, road) in &self.roads {
            road.apply(world, wakes);
        }
        for tyre in &self.tyres {
            let Some(wheel) = &mut vehicle.wheels[tyre.wheel] else {
                continue;
            };
            (wheel.load, wheel.skids) = (tyre.impulses[0] / tick, tyre.skids);
            if was_awake {
                let speed = tyre.speed(&self.chassis, &self.roads[tyre.road].1, 1);
                let (sin, cos) = (wheel.roll + speed * tick / vehicle.radius).sin_cos();
                wheel.roll = sin.atan2(cos);
            }
        }
    }
}

impl Tyre {
    fn speed(&self, chassis: &Mover, road: &Mover, axis: usize) -> Fx {
        (chassis.velocity_at(self.point) - road.velocity_at(self.point)).dot(self.axes[axis])
    }

    fn set(&mut self, chassis: &mut Mover, road: &mut Mover, axis: usize, impulse: Fx) {
        let more = self.axes[axis] * (impulse - self.impulses[axis]);
        self.impulses[axis] = impulse;
        chassis.push(more, self.point);
        road.push(-more, self.point);
    }

    fn solve(&mut self, chassis: &mut Mover, road: &mut Mover) {
        let lack = self.spring - self.damper * self.speed(chassis, road, 0) - self.impulses[0];
        let load = self.impulses[0] + lack / (Fx::ONE + self.damper * self.inverse_masses[0]);
        self.set(chassis, road, 0, load.max(Fx::ZERO));

        let (speed, most) = self.target;
        let wanted = |axis: usize, speed: Fx| {
            self.impulses[axis]
                + (speed - self.speed(chassis, road, axis)) / self.inverse_masses[axis]
        };
        let wanted = Vec3::new(
            Fx::ZERO,
            wanted(1, speed).clamp(-most, most),
            wanted(2, Fx::ZERO),
        );
        let held = capped(wanted, self.friction * self.impulses[0]);
        self.skids = held != wanted;
        self.set(chassis, road, 1, held.y);
        self.set(chassis, road, 2, held.z);
    }
}
