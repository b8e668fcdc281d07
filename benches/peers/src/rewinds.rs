//! Going back one tick in the moving pile of 1,000, beside engines that save all of their state.

use std::time::Duration;

use anyhow::{Result, ensure};
use rubblestep::World;
use rubblestep_speed::pile::{self, MOVING, whole};

use crate::contest::{check_heights, check_start};
use crate::engines::{Colliders, Engine, Jolt, Rapier};
use crate::journalling::Journalling;
use crate::measure::{Figure, Row, Target, percentile, timed, with_unit};
use crate::model::Model;
use crate::quality::Judge;

pub const ROWS: &[Row] = &[
    Row {
        name: "rewind",
        target: Target::None,
        measure: || {
            compare(
                |ours, _| Ok(Rapier::new(ours, Colliders::Voxels)),
                |rapier| Ok(rapier.time_a_copy()),
            )
        },
    },
    Row {
        name: "rewind_jolt",
        target: Target::AtLeast(6.0),
        measure: || {
            let mut buffers = [(); 2].map(|()| vec![1; JOLT_STATE_BYTES]);
            compare(
                |_, model| Jolt::new(model),
                |jolt| save_and_restore(jolt, &mut buffers),
            )
        },
    },
];

const SIZE: [u16; 2] = [10, 10];
const JOLT_STATE_BYTES: usize = 8 << 20;

/// Each part is the median of the window's ticks.
fn compare<E: Engine>(
    make: fn(&World<'_>, &Model) -> Result<E>,
    mut rewind: impl FnMut(&mut E) -> Result<Duration>,
) -> Result<Figure> {
    let mut ours = pile::build(&pile::limits(SIZE), SIZE, false)?;
    let model = Model::of(&ours);
    let (mut peer, mut times) = (make(&ours, &model)?, Vec::new());
    check_start(&ours, &peer)?;
    for tick in 1..=*MOVING.end() {
        if MOVING.contains(&tick) {
            times.push([mark_and_restore(&mut ours)?, rewind(&mut peer)?]);
        }
        whole(ours.step())?;
        peer.tick()?;
    }
    let name = peer.name();
    ensure!(
        peer.awake() == ours.awake(),
        "{name} has other bodies awake"
    );
    check_heights(&Judge::new(&model), name, [&ours.poses(), &peer.poses()])?;

    let [own, other] =
        [0, 1].map(|side| percentile(times.iter().map(|pair| pair[side].as_secs_f64()), 50));
    let journalling = Journalling::measure(SIZE)?;
    let total = own + journalling.charged();
    Ok(Figure {
        value: other / total,
        detail: format!(
            "ours {}, {name} {}\n    mark and restore {}; journalling {} kB adds {:.1} µs to a tick, and a plain copy takes {}",
            with_unit(total),
            with_unit(other),
            with_unit(own),
            journalling.bytes / 1000,
            journalling.added * 1e6,
            with_unit(journalling.copy),
        ),
    })
}

fn mark_and_restore(world: &mut World<'_>) -> Result<Duration> {
    let (hash, mut mark, mut restored) = (world.state_hash(), Default::default(), Ok(()));
    let marking = timed(|| mark = world.mark());
    whole(world.step())?;
    let restoring = timed(|| restored = world.edit().restore(&mark));
    restored?;
    ensure!(
        world.state_hash() == hash,
        "our rewind left something behind"
    );
    Ok(marking + restoring)
}

fn save_and_restore(jolt: &mut Jolt, [saved, again]: &mut [Vec<u8>; 2]) -> Result<Duration> {
    let (mut length, mut restored) = (Ok(0), Ok(()));
    let saving = timed(|| length = jolt.save(saved));
    let saved = &mut saved[..length?];
    jolt.tick()?;
    // SAFETY: it has just saved these bytes.
    let restoring = timed(|| restored = unsafe { jolt.restore(saved) });
    restored?;
    let length = jolt.save(again)?;
    ensure!(
        again[..length] == *saved,
        "Jolt's rewind left something behind"
    );
    Ok(saving + restoring)
}
