//! One tick of a vehicle's springs and tyres.
//!
//! Each wheel that touches is a soft contact with friction. They are solved together by sequential
//! impulses on the velocity that the chassis would have after the tick, so stiff springs are stable
//! at any tick rate, and a braked vehicle does not creep down a hill.

use rubblestep_core::{BodyId, BodyRef, Fx, Material, Pose, Vec3};

use super::mover::{Mover, capped, tick_of};
use super::{Vehicle, VehicleInput, Wheel};
use crate::physics::{KILONEWTON, PairLoads};
use crate::{SweepHit, World};

const SWEEPS: usize = 12;
/// The share of its load with which a tyre resists rolling.
const ROLLING_RESISTANCE: Fx = Fx::from_ratio(15, 1000);
/// A light piece that is faster, in voxels a second, is in flight and bears no wheel.
const FLYING: Fx = Fx::from_int(10);
/// A rolling tyre's sideways force over its load, for each radian of slip. If tyres did not give,
/// two fixed axles would hold a lorry straight against its steering.
const CORNERING: Fx = Fx::from_int(10);
/// A contact that speeds the chassis up by more, in voxels a second squared, is a blow and will not last.
const LASTING: Fx = Fx::from_int(400);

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
    pulls: bool,
    skids: bool,
}

pub(super) struct Tyres {
    chassis: Mover,
    /// Of the wheels that bore any in the last tick.
    mean_load: Fx,
    /// What the tyres stand on, each once.
    roads: heapless::Vec<(Option<BodyId>, Mover), { Vehicle::MAX_WHEELS }>,
    tyres: heapless::Vec<Tyre, { Vehicle::MAX_WHEELS }>,
}

impl Tyres {
    /// Casts each wheel's ray, and steers it.
    pub fn touching(world: &World<'_>, vehicle: &mut Vehicle, input: &VehicleInput) -> Self {
        let loads = vehicle.wheels.iter().flatten().map(|it| it.load);
        let (count, sum) = loads
            .filter(|&load| load > Fx::ZERO)
            .fold((0, Fx::ZERO), |(count, sum), load| (count + 1, sum + load));
        let mut all = Self {
            chassis: pressed(world, vehicle.body),
            mean_load: sum / Fx::from_int(count.max(1)),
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
        // Whatever holds the road up already bears the last tick's load, and on a slope its pull downhill.
        let weight = weight_behind(world, -normal * (wheel.load * tick));
        self.roads[road].1.expect(-weight, hit.point);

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
            let brake = vehicle.brake * input.brake * self.share_of(wheel);
            (Fx::ZERO, brake.max(wheel.load * ROLLING_RESISTANCE) * tick)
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
            pulls,
            skids: false,
        };
        self.tyres.extend([tyre]);
    }

    /// Equal brakes would lock the light end of the vehicle, and waste the grip of the other.
    fn share_of(&self, wheel: &Wheel) -> Fx {
        if self.mean_load > Fx::ZERO {
            wheel.load / self.mean_load
        } else {
            Fx::ONE
        }
    }

    /// Gives each driven wheel the same force: as much as brings the chassis to its top speed. If each
    /// aimed for that speed itself, those on the outside of a bend would brake, and widen the turn.
    fn share_the_drive(&mut self) {
        let lack = |tyre: &Tyre| {
            let (chassis, road, ahead) = (&self.chassis, &self.roads[tyre.road].1, tyre.axes[1]);
            let speed = (chassis.velocity - road.velocity_at(tyre.point)).dot(ahead);
            let inverse_mass =
                chassis.inverse_mass(ahead, chassis.centre) + road.inverse_mass(ahead, tyre.point);
            (tyre.target.0 - speed) / inverse_mass.max(Fx::EPSILON)
        };
        let driven = self.tyres.iter().filter(|it| it.pulls);
        let count = Fx::from_int(driven.clone().count().max(1) as i32);
        let each = driven.map(|it| lack(it) / count).sum::<Fx>() / count;
        let unreached = if each < Fx::ZERO { Fx::MIN } else { Fx::MAX };
        for tyre in self.tyres.iter_mut().filter(|it| it.pulls) {
            tyre.target = (unreached, tyre.target.1.min(each.abs()));
        }
    }

    pub fn solve(&mut self) {
        self.share_the_drive();
        // Back and forth, so that neither side always goes first and pulls the vehicle round.
        for _ in 0..SWEEPS / 2 {
            for index in (0..self.tyres.len()).chain((0..self.tyres.len()).rev()) {
                let tyre = &mut self.tyres[index];
                tyre.solve(&mut self.chassis, &mut self.roads[tyre.road].1);
            }
        }
    }

    pub fn apply(&self, world: &mut World<'_>, vehicle: &mut Vehicle, drives: bool) {
        let (tick, gravity) = (tick_of(world), world.settings().gravity);
        let was_awake = world.motion(vehicle.body).is_some_and(|it| !it.asleep);
        // Contacts leave friction out, so a sleeper that lies on something may only seem about to slide.
        // Friction can also turn it, which moves its rim faster than its centre.
        let forces = world.contacts(vehicle.body).map(|it| it.force);
        let bearing = forces.filter(|force| !was_awake && force.dot(gravity) <= Fx::ZERO);
        let grip = bearing.fold(Fx::ZERO, |sum, force| sum + force.length() * tick);
        let wakes = drives || self.chassis.stirs(world, grip + grip);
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

/// `body` as it would move after the tick without its wheels, if its cargo and whatever it leans on
/// go on pressing as they do. Tyres that tried to stop a fall which never comes would drive it along.
fn pressed(world: &World<'_>, body: BodyId) -> Mover {
    let (mut mover, tick) = (Mover::falling(world, body), tick_of(world));
    let most = mover.mass() * (LASTING * tick);
    // `World::contacts` merges neighbouring points, which does not keep their moment.
    let Some(slot) = world.body(body).map(|it| it.slot()) else {
        return mover;
    };
    let pools = &world.physics.pools;
    for side in pools.pairs.sides_of(slot) {
        PairLoads::new(world, pools, (side.pair(), slot), None).spread(|load| {
            let push = capped(load.force * (KILONEWTON * tick), most);
            mover.expect(weight_behind(world, push), load.point);
        });
    }
    mover
}

/// What rests on a slope presses straight down: this adds the friction to its `push` along the normal.
fn weight_behind(world: &World<'_>, push: Vec3) -> Vec3 {
    let down = world.settings().gravity.normalize().unwrap_or_default();
    let cosine = push.normalize().unwrap_or_default().dot(down);
    if cosine > Fx::HALF {
        down * (push.length() / cosine)
    } else {
        push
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
        // The force goes with the slip angle, which is the sideways speed over the rolling speed.
        let firmness = self.impulses[0] * self.inverse_masses[2] * CORNERING;
        let rolling = self.speed(chassis, road, 1).abs();
        let wanted = Vec3::new(
            Fx::ZERO,
            wanted(1, speed).clamp(-most, most),
            wanted(2, Fx::ZERO) * (firmness / (firmness + rolling).max(Fx::EPSILON)),
        );
        let held = capped(wanted, self.friction * self.impulses[0]);
        self.skids = held != wanted;
        self.set(chassis, road, 1, held.y);
        self.set(chassis, road, 2, held.z);
    }
}
