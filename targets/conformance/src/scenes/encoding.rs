//! Values out to bytes and back, and the decoder's answer to bytes that were altered.

use rubblestep::{Fx, Pose, Random, Vec3};

use super::maths::{any_number, any_pose, any_vector};
use crate::probe::{Outcome, Probe, Stage, ensure};

const STEPS: u32 = 16;

type Sample = (Fx, Vec3, Pose, Random, u64, i32, Option<u16>);

pub(super) fn run(
    Stage {
        mut random, memory, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    for _ in 0..STEPS {
        let sample = any_sample(&mut random);
        let bytes = probe
            .timed(|| postcard::to_slice(&sample, memory))
            .or(Err("too little memory"))?;
        probe.encoded(bytes);
        ensure(
            probe.timed(|| postcard::from_bytes(bytes)) == Ok(sample),
            "a value changed on its way",
        )?;

        bytes[random.below(bytes.len() as u32) as usize] ^= 1 << random.below(8);
        match postcard::from_bytes::<Sample>(bytes) {
            Ok(altered) => {
                probe.encoded(postcard::to_slice(&altered, memory).or(Err("too little memory"))?)
            }
            Err(_) => probe.number(true),
        }
        probe.step();
    }
    Ok(())
}

fn any_sample(random: &mut Random) -> Sample {
    let bits = any_number(random).to_bits();
    let (number, vector, pose) = (any_number(random), any_vector(random), any_pose(random));
    (
        number,
        vector,
        pose,
        *random,
        bits.cast_unsigned(),
        bits as i32,
        bits.try_into().ok(),
    )
}
