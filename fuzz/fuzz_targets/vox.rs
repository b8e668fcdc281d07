//! An edited .vox file is read, or is refused.

#![no_main]

use rubblestep_desktop::vox::{self, Palette, Vox};
use rubblestep_desktop::{Bounds, VoxelMap};
use rubblestep_fuzz::Edit;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let objects = [("wall", [-5, 0, 0]), ("door", [0, 4, 0])].map(|(name, at)| {
        let mut voxels = VoxelMap::default();
        voxels.fill(Bounds::new(at, [2, 1, 3]), 7);
        (name.to_string(), voxels)
    });
    let mut file = vox::write(&objects, &Palette::default());
    // With no length, the main chunk reaches to the end of the file, however that moves.
    file[16..20].fill(0);
    Edit::all(input).for_each(|edit| edit.apply(&mut file, 0));
    for bytes in [&file[..], input] {
        if let Ok((size, Ok(volume))) = Vox::read(bytes).map(|it| (it.size(), it.volume())) {
            assert_eq!(volume.bounds().map_or([0; 3], Bounds::size), size);
        }
    }
});
