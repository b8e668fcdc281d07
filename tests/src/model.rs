//! A naive picture of a world, one voxel at a time, to hold the kernel's answers against.

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

use rubblestep::{
    BodyId, BodyKind, BodyRef, Face, Kernel, Leaf, Limits, MaterialId, Pose, Random, Section,
    Voxel, VoxelBox,
};

/// The materials in each cell: several where shapes overlap.
pub type Cells = BTreeMap<Voxel, Vec<MaterialId>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub kind: BodyKind,
    pub tag: u64,
    pub pose: Pose,
    pub cells: Cells,
    pub anchors: Vec<VoxelBox>,
}

pub fn cells_of(body: BodyRef<'_>) -> Cells {
    let mut cells = Cells::new();
    for brick in body.bricks() {
        for voxel in brick.solid().voxels() {
            let materials = cells.entry(add(brick.coord().origin(), voxel)).or_default();
            materials.extend(brick.material(voxel));
            materials.sort();
        }
    }
    cells
}

pub fn bodies_of(kernel: &Kernel<'_>) -> BTreeMap<BodyId, Body> {
    let picture = |body: BodyRef<'_>| Body {
        kind: body.kind(),
        tag: body.tag(),
        pose: body.pose(),
        cells: cells_of(body),
        anchors: body.anchors().map(|(_, area)| area).collect(),
    };
    kernel
        .bodies()
        .map(|body| (body.id(), picture(body)))
        .collect()
}

pub fn add(a: Voxel, b: Voxel) -> Voxel {
    from_fn(|axis| a[axis] + b[axis])
}

pub fn step(voxel: Voxel, face: Face) -> Voxel {
    from_fn(|axis| voxel[axis].wrapping_add_signed(face.normal()[axis] as i16))
}

pub fn inside(area: &VoxelBox, voxel: Voxel) -> bool {
    (0..3).all(|axis| (area.min[axis]..area.max[axis]).contains(&voxel[axis]))
}

pub fn size(cells: &Cells) -> u64 {
    cells.values().map(|materials| materials.len() as u64).sum()
}

/// Splits `cells` into the parts that hold together through faces.
pub fn parts(cells: &Cells) -> Vec<Cells> {
    let mut left = cells.clone();
    let mut parts = Vec::new();
    while let Some(&first) = left.keys().next() {
        let (mut part, mut stack) = (Cells::new(), vec![first]);
        while let Some(voxel) = stack.pop() {
            if let Some(materials) = left.remove(&voxel) {
                part.insert(voxel, materials);
                stack.extend(Face::ALL.map(|face| step(voxel, face)));
            }
        }
        parts.push(part);
    }
    parts
}

pub fn touches(part: &Cells, voxels: &BTreeSet<Voxel>) -> bool {
    let near = |&voxel: &Voxel| {
        Face::ALL
            .map(|face| step(voxel, face))
            .into_iter()
            .chain([voxel])
    };
    voxels
        .iter()
        .flat_map(near)
        .any(|voxel| part.contains_key(&voxel))
}

pub type OwnedLeaf = (Section, u64, Vec<u8>);

pub fn leaves_of(kernel: &mut Kernel<'_>) -> Vec<OwnedLeaf> {
    let mut leaves = Vec::new();
    for section in Section::KERNEL {
        let mut keep = |leaf: Leaf<'_>| -> Result<(), ()> {
            leaves.push((section, leaf.key, leaf.bytes.to_vec()));
            Ok(())
        };
        kernel.visit_leaves(section, &mut keep).unwrap();
    }
    leaves
}

/// A new world with the same leaves, loaded in another order and so into other slots.
pub fn shuffled_copy(
    kernel: &mut Kernel<'_>,
    limits: &Limits,
    random: &mut Random,
) -> Kernel<'static> {
    let mut leaves = leaves_of(kernel);
    leaves.sort_by_cached_key(|(section, ..)| (*section, random.next_u32()));
    let mut copy = Kernel::owned(limits).unwrap();
    for (section, key, bytes) in &leaves {
        copy.edit()
            .load_leaf(Leaf {
                section: *section,
                key: *key,
                bytes,
            })
            .unwrap();
    }
    while copy.poll_event().is_some() {}
    copy
}

/// Checks all that the kernel derives from a body's voxels against sums made here.
pub fn check_derived(kernel: &Kernel<'_>) {
    kernel.check_invariants();
    let (mut bricks, mut mixed, mut debris) = (0, 0, (0, 0));
    for body in kernel.bodies() {
        let (mut grams, mut first, mut second) = (0, [0; 3], [0; 6]);
        let (cells, mut bounds) = (cells_of(body), VoxelBox::default());
        for (voxel, material) in cells
            .iter()
            .flat_map(|(v, all)| all.iter().map(move |m| (*v, *m)))
        {
            let (density, [x, y, z]) = (
                u64::from(kernel.material(material).density),
                voxel.map(u64::from),
            );
            grams += density;
            first = from_fn(|n| first[n] + density * [x, y, z][n]);
            second = from_fn(|n| {
                second[n] + u128::from(density * [x * x, y * y, z * z, x * y, x * z, y * z][n])
            });
            bounds = bounds.union(&VoxelBox {
                min: voxel,
                max: add(voxel, [1; 3]),
            });
        }
        let sums = body.mass_sums();
        assert_eq!((sums.voxels(), sums.grams()), (size(&cells), grams));
        assert_eq!((sums.first(), sums.second()), (first, second));
        assert_eq!(body.bounds(), bounds);
        assert_eq!(body.brick_count() as usize, body.bricks().count());
        bricks += body.brick_count();
        mixed += body
            .bricks()
            .filter(|brick| brick.materials().count() > 1)
            .count() as u32;
        if body.is_debris() {
            debris = (debris.0 + 1, debris.1 + body.brick_count());
        }
    }
    let totals = kernel.totals();
    assert_eq!((totals.bricks, totals.mixed_bricks), (bricks, mixed));
    assert_eq!((totals.debris_bodies, totals.debris_bricks), debris);
    for joint in kernel.joints() {
        for end in [Some(joint.first), joint.second].into_iter().flatten() {
            let body = kernel.body(end.body).unwrap();
            assert!(body.material_at(end.voxel).is_some() && body.joints().any(|own| own == joint));
        }
    }
}
