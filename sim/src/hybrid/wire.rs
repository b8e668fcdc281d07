//! The messages that travel beside the stream.

use rubblestep_core::{Fx, Pose, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::track::Kinematics;

/// Fraction bits of a position in voxels, a velocity, a spin, and a part of a rotation.
const POSITION_PLACES: u32 = 6;
const VELOCITY_PLACES: u32 = 4;
const SPIN_PLACES: u32 = 7;
const ROTATION_PLACES: u32 = 14;

/// Begins a message from the owner. Updates fill the rest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PoseHeader {
    pub number: [u8; 2],
    pub tick: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Update {
    pub body: u32,
    position: [i32; 3],
    /// Which part is the largest, in two bits, and the other three in fifteen each.
    rotation: [u8; 6],
    velocity: [i32; 3],
    spin: [i32; 3],
}

/// A client's message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PoseAck {
    /// The highest number that has come, and a bit for it and each of the 63 before.
    pub newest: u16,
    pub seen: [u8; 8],
    pub view: Option<View>,
}

/// A place in whole voxels, and a direction of length 64 or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub from: [i32; 3],
    pub toward: [i8; 3],
}

fn narrow(value: Fx, places: u32) -> i32 {
    (value * Fx::from_int(1 << places)).round_int()
}

fn widen(value: i32, places: u32) -> Fx {
    Fx::from_bits(i64::from(value) << (32 - places))
}

impl View {
    pub fn new(from: Vec3, toward: Vec3) -> Self {
        Self {
            from: from.to_array().map(Fx::round_int),
            toward: toward
                .normalize()
                .unwrap_or(Vec3::ZERO)
                .to_array()
                .map(|it| narrow(it, 6) as i8),
        }
    }
}

impl Update {
    /// Few updates take more bytes than this.
    pub const USUAL_BYTES: usize = 28;

    pub fn new(body: u32, kinematics: &Kinematics) -> Self {
        let parts = kinematics.pose.rotation.to_array();
        let largest = (0..4).max_by_key(|&at| parts[at].abs()).unwrap_or(3);
        let rotation = (0..4)
            .filter(|&at| at != largest)
            .fold(largest as u64, |packed, at| {
                let part = if parts[largest] < Fx::ZERO {
                    -parts[at]
                } else {
                    parts[at]
                };
                packed << 15 | (narrow(part, ROTATION_PLACES) + (1 << 14)) as u64
            });
        let [rotation @ .., _, _] = rotation.to_le_bytes();
        let narrow = |vector: Vec3, places| vector.to_array().map(|it| narrow(it, places));
        Self {
            body,
            position: narrow(kinematics.pose.position, POSITION_PLACES),
            rotation,
            velocity: narrow(kinematics.velocity, VELOCITY_PLACES),
            spin: narrow(kinematics.spin, SPIN_PLACES),
        }
    }

    pub fn kinematics(&self) -> Kinematics {
        let mut packed = self
            .rotation
            .iter()
            .rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let (largest, mut parts, mut rest) = ((packed >> 45 & 3) as usize, [Fx::ZERO; 4], Fx::ONE);
        for at in (0..4).rev().filter(|&at| at != largest) {
            parts[at] = widen((packed & 0x7FFF) as i32 - (1 << 14), ROTATION_PLACES);
            (packed, rest) = (packed >> 15, rest - parts[at] * parts[at]);
        }
        parts[largest] = rest.max(Fx::ZERO).sqrt();
        let widen = |vector: [i32; 3], places| Vec3::from_array(vector.map(|it| widen(it, places)));
        Kinematics {
            pose: Pose {
                position: widen(self.position, POSITION_PLACES),
                rotation: Quat::from_array(parts).normalize().unwrap_or_default(),
            },
            velocity: widen(self.velocity, VELOCITY_PLACES),
            spin: widen(self.spin, SPIN_PLACES),
        }
    }
}

/// Fills a buffer with encoded items.
pub struct Packer<'b> {
    pub buffer: &'b mut [u8],
    pub len: usize,
}

impl Packer<'_> {
    /// Appends `item` if it fits.
    pub fn put(&mut self, item: &impl Serialize) -> bool {
        postcard::to_slice(item, &mut self.buffer[self.len..])
            .map(|bytes| bytes.len())
            .map(|len| self.len += len)
            .is_ok()
    }

    pub fn room(&self) -> usize {
        self.buffer.len() - self.len
    }
}

#[cfg(test)]
mod tests {
    use rubblestep_core::Random;

    use super::super::track::{Offset, largest};
    use super::*;

    #[test]
    fn an_update_is_within_half_a_step() {
        let mut dice = Random::new(1);
        for _ in 0..2000 {
            let mut vector = |most| dice.direction() * Fx::from_int(dice.range(0..=most));
            let [position, velocity, spin, axis] = [1 << 23, 4000, 100, 9].map(&mut vector);
            let pose = Pose {
                position,
                rotation: Quat::from_axis_angle(axis, axis.length()),
            };
            let back = Update::new(
                1,
                &Kinematics {
                    pose,
                    velocity,
                    spin,
                },
            )
            .kinematics();
            assert!(largest(back.pose.position - position) <= Fx::from_ratio(1, 128));
            assert!(largest(back.velocity - velocity) <= Fx::from_ratio(1, 32));
            assert!(largest(back.spin - spin) <= Fx::from_ratio(1, 256));
            assert!(Offset::between(&pose, &back.pose).size() <= Fx::from_ratio(1, 128));
        }
    }
}
