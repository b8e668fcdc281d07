//! Two real mistakes, made only when the job asks for them, each in one step.

use crate::Plant;
use crate::probe::{Outcome, Probe, Stage};

const STEPS: u32 = 4;
const FAULTY_STEP: u32 = 2;

pub(super) fn run(
    Stage {
        job, mut random, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    let Some(plant) = job.plant else {
        return Ok(());
    };
    for step in 0..STEPS {
        // Large enough to overflow 32 bits when tripled, and different when read backwards.
        let value = (random.next_u32() | 1 << 31) & !0xff;
        probe.number(match (step, plant) {
            (FAULTY_STEP, Plant::PointerWidth) => (value as usize).wrapping_mul(3) as u64,
            _ => u64::from(value) * 3,
        });
        probe.encoded(&match (step, plant) {
            (FAULTY_STEP, Plant::ByteOrder) => value.to_ne_bytes(),
            _ => value.to_le_bytes(),
        });
        probe.step();
    }
    Ok(())
}
