//! Several layers follow one kernel, and rewind with it.

use rubblestep_core::layer::{Change, Layer};
use rubblestep_core::store::{Arena, Entry, Single};
use rubblestep_core::*;

carved! {
    struct Tally<'a>() {
        bodies: Single<'a, u32> = (),
        last_offset: Single<'a, Voxel> = (),
    }
}

impl Layer for Tally<'_> {
    fn notice(&mut self, kernel: &mut Kernel<'_>, change: Change) {
        if let Change::BodyMade { parent, .. } = change {
            *self.bodies.write(kernel.journal()) += 1;
            *self.last_offset.write(kernel.journal()) = parent.unwrap_or_default().1;
        }
    }

    fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        Tally::undo(self, pool, entry);
    }

    fn pools(&self) -> u8 {
        Self::POOLS
    }
}

#[test]
fn each_layer_hears_of_a_split_and_is_rewound() {
    let (limits, mut buffer) = (Limits::new(32, 8), vec![0; 1 << 20]);
    let arena = &mut Arena::lent(&mut buffer, 1 << 19).unwrap();
    let mut kernel = Kernel::carve(arena, &limits);
    let mut layers = (
        (Tally::carve(arena), None::<Tally<'_>>),
        Some(Tally::carve(arena)),
    );
    let mut edit = kernel.edit_with(&mut layers);
    let voxels = Block::new([2, 2, 40], MaterialId::new(0, 1));
    edit.spawn(&BodyDef::new(BodyKind::Dynamic), &voxels)
        .unwrap();

    let mark = kernel.mark();
    let hit = Hit::sphere(Vec3::from_ints(1, 1, 28), Fx::from_int(4));
    kernel.edit_with(&mut layers).hit(&hit).unwrap();
    for tally in [&layers.0.0, layers.1.as_ref().unwrap()] {
        assert_eq!((*tally.bodies, *tally.last_offset), (2, [0, 0, 32]));
    }
    kernel.edit_with(&mut layers).restore(&mark).unwrap();
    for tally in [&layers.0.0, layers.1.as_ref().unwrap()] {
        assert_eq!((*tally.bodies, *tally.last_offset), (1, [0; 3]));
    }
}
