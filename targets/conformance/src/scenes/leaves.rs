//! A broken world copied leaf by leaf, and the kernel's answer to commands that were altered.

use rubblestep::{Kernel, Random, Section};

use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage, ensure};
use crate::yard::{self, Change};

const CHANGES_BEFORE: u32 = 12;
const ALTERED_STREAMS: u32 = 16;

pub(super) fn run(
    Stage {
        mut random, memory, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    let [world, copy] = &mut yard::pair(memory)?;
    yard::build(&mut world.edit(), &mut random).map_err(reason)?;
    for _ in 0..CHANGES_BEFORE {
        probe.outcome(Change::any(world, &mut random).make(&mut world.edit()));
    }
    probe.leaves(world);
    for section in Section::KERNEL {
        probe
            .timed(|| world.visit_leaves(section, &mut |leaf| copy.edit().load_leaf(leaf)))
            .map_err(reason)?;
        probe.number(copy.state_hash());
        probe.step();
    }
    ensure(copy.state_hash() == world.state_hash(), "the copy differs")?;
    for _ in 0..ALTERED_STREAMS {
        apply_altered(world, copy, &mut random, probe);
        probe.step();
    }
    Ok(())
}

/// Sends `copy` the next change with one bit flipped, and then takes both back if they can be.
fn apply_altered(
    world: &mut Kernel<'_>,
    copy: &mut Kernel<'_>,
    random: &mut Random,
    probe: &mut Probe<'_>,
) {
    world.clear_commands();
    let marks = [world.mark(), copy.mark()];
    probe.outcome(Change::any(world, random).make(&mut world.edit()));
    let mut buffer = [0; 256];
    let length = world.commands().len().min(buffer.len());
    buffer[..length].copy_from_slice(&world.commands()[..length]);
    buffer[random.below(length as u32) as usize] ^= 1 << random.below(8);

    let outcome = probe.timed(|| copy.edit().apply(&buffer[..length]));
    probe.outcome(outcome);
    probe.number(copy.hash());
    probe.outcome(world.edit().restore(&marks[0]));
    probe.outcome(copy.edit().restore(&marks[1]));
}
