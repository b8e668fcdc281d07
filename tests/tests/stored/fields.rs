//! The names that `diff` gives to fields, against the leaves that a world really writes.

use rubblestep::*;

use crate::rubble::{Forgery, empty};

/// The last field of each leaf, from docs/formats.md. A column too many or too few moves it.
const LAST_FIELDS: [(Section, &str); 15] = [
    (Section::COUNTERS, "dust"),
    (Section::MATERIALS, "tag"),
    (Section::BODIES, "debris_since"),
    (Section::SHAPES, "palette"),
    (Section::ANCHORS, "max[2]"),
    (Section::JOINTS, "second_voxel[2]"),
    (Section::POSES, "rotation[3]"),
    (Section::BREAK_RULES, "debris_bricks"),
    (Section::STRENGTHS, "compression"),
    (Section::SETTINGS, "collapse"),
    (Section::UNJUDGED, "areas[23]"),
    (Section::CLOCK, "random[1]"),
    (Section::MOTIONS, "heft"),
    (Section::JOINT_RULES, "strength[1]"),
    (Section::JOINT_IMPULSES, "load[5]"),
];

fn world_with_every_leaf() -> World<'static> {
    let (file, mut world) = (include_bytes!("../../files/format1/world.snap"), empty());
    let file = file.as_slice();
    Snapshot::open(&file).unwrap().load(&mut world).unwrap();
    let mut settings = world.settings();
    settings.collapse = true;
    world.set_settings(&settings).unwrap();
    world
        .edit()
        .set_strength(MaterialId::new(0, 1), Strength::new(Fx::ONE, Fx::ONE))
        .unwrap();
    world
        .edit()
        .define_material(MaterialId::new(0, 200), &Material::CHARCOAL)
        .unwrap();
    world.step();
    let dynamic = world.bodies().filter(|it| it.kind() == BodyKind::Dynamic);
    for body in dynamic.map(|it| it.id()).collect::<Vec<_>>() {
        // Only a body that is being pushed has the whole of its leaf.
        world
            .apply_force(body, Vec3::from_ints(0, 0, 1000), None)
            .unwrap();
    }
    world
}

/// What is named when the longest leaf of a section ends in one byte more, or one other byte.
fn named(world: &mut World<'_>, section: Section, one_more: bool) -> Field {
    let [mut first, mut second] = [0, 1].map(|end| {
        let mut state = Forgery::of(world);
        let leaves = state.0.iter_mut().filter(|leaf| leaf.0 == section);
        let bytes = &mut leaves.max_by_key(|leaf| leaf.2.len()).unwrap().2;
        bytes.truncate(bytes.len() - usize::from(!one_more));
        bytes.push(end);
        state
    });
    Difference::between(&mut first, &mut second).unwrap().field
}

#[test]
fn the_named_fields_end_where_each_leaf_ends() {
    let mut world = world_with_every_leaf();
    for (section, last) in LAST_FIELDS {
        assert_eq!(named(&mut world, section, false).name().to_string(), last);
        let beyond = named(&mut world, section, true);
        assert!(matches!(beyond, Field::Byte(_)), "{last}: {beyond}");
    }
}
