//! Patches between snapshots, as rooms send them.

use rubblestep::file::FileError;
use rubblestep::*;
use rubblestep_core::patch;
use rubblestep_tests::{for_seeds, model, scenes};

fn saved(kernel: &mut Kernel<'_>) -> Vec<u8> {
    let mut file = Vec::new();
    Snapshot::save(kernel, &mut file).unwrap();
    file
}

/// A world's snapshot, the same world some edits later, and the patch between them.
fn history(random: &mut Random) -> (Vec<u8>, Kernel<'static>, Vec<u8>) {
    let mut kernel = scenes::world(&scenes::roomy());
    let mut edit = |kernel: &mut Kernel<'_>| {
        (0..random.below(25)).for_each(|_| _ = scenes::edit(kernel, random))
    };
    edit(&mut kernel);
    let base = saved(&mut kernel);
    edit(&mut kernel);
    let (target, mut bytes) = (saved(&mut kernel), vec![0; 1 << 20]);
    let len = patch::between(
        &Snapshot::open(&base).unwrap(),
        &Snapshot::open(&target).unwrap(),
        &mut bytes,
    )
    .unwrap();
    bytes.truncate(len);
    (base, kernel, bytes)
}

fn patched(base: &[u8], bytes: &[u8]) -> Result<Kernel<'static>, FileError> {
    let (mut file, mut kernel) = (vec![0; 1 << 20], Kernel::owned(&scenes::roomy()).unwrap());
    patch::apply(
        &Snapshot::open(&base)?,
        &|_| false,
        bytes,
        &mut &mut file[..],
    )?;
    Snapshot::open(&file)?.load(&mut kernel).map(|()| kernel)
}

#[test]
fn a_patch_gives_every_leaf_of_its_target() {
    for_seeds(150, |random| {
        let (base, mut target, bytes) = history(random);
        assert!(
            model::leaves_of(&mut patched(&base, &bytes).unwrap()) == model::leaves_of(&mut target)
        );
    });
}

#[test]
fn a_damaged_patch_fails_or_changes_nothing() {
    for_seeds(60, |random| {
        let (base, mut target, bytes) = history(random);
        assert!(patched(&base, &bytes[..bytes.len() - 1]).is_err());
        for _ in 0..10 {
            let mut damaged = bytes.clone();
            damaged[random.below(bytes.len() as u32) as usize] ^= 1 << random.below(8);
            assert!(
                patched(&base, &damaged)
                    .map_or(true, |mut it| it.state_hash() == target.state_hash())
            );
        }
    });
}
