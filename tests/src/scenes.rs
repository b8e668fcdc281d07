//! Seeded random worlds and edits.

use std::array::from_fn;

use rubblestep::*;

use crate::model::cells_of;

pub const SOFT: MaterialId = MaterialId::new(0, 1);
/// Materials of every hardness, with indices that differ in many bits.
pub const INDICES: [u8; 6] = [1, 2, 77, 130, 254, 255];

pub fn roomy() -> Limits {
    let mut limits = Limits::new(4096, 2048);
    (limits.events, limits.materials, limits.anchors) = (1 << 16, 511, 64);
    (limits.stream_bytes, limits.journal_bytes) = (1 << 22, 1 << 24);
    limits
}

pub fn world(limits: &Limits) -> Kernel<'static> {
    let mut kernel = Kernel::owned(limits).unwrap();
    for (n, index) in INDICES.into_iter().enumerate() {
        let density = [1000, 1, 2400, 65535, 2400, 700][n];
        let material = Material::new([index; 4], Hardness::ALL[[0, 0, 1, 2, 0, 3][n]], density);
        kernel
            .edit()
            .define_material(MaterialId::new(0, index), &material)
            .unwrap();
    }
    kernel
}

pub fn pick<T: Copy>(random: &mut Random, items: &[T]) -> Option<T> {
    items
        .get(random.below(items.len() as u32) as usize)
        .copied()
}

/// A multiple of 1/4, which no rounding moves.
pub fn quarters(random: &mut Random, low: i32, high: i32) -> Fx {
    Fx::from_ratio(random.range(4 * low..=4 * high), 4)
}

pub fn rotation(random: &mut Random) -> Quat {
    Quat::from_axis_angle(random.direction(), random.between(Fx::ZERO, Fx::PI))
}

/// Beams and plates, or a sponge near the density at which it falls apart.
fn cells(random: &mut Random, size: [u16; 3]) -> Vec<u8> {
    let mut cells = vec![0; size.iter().map(|&side| usize::from(side)).product()];
    let [width, depth, _] = size.map(usize::from);
    let (sponge, speckled) = (random.below(4) == 0, random.below(3) == 0);
    for _ in 0..if sponge { 1 } else { 14 } {
        let long = random.below(7) + 1;
        let span: [(usize, usize); 3] = from_fn(|axis| {
            let side = u32::from(size[axis]);
            let low = if sponge || long >> axis & 1 != 0 && long != 7 {
                0
            } else {
                random.below(side)
            };
            let high = if low == 0 && long != 7 || sponge {
                side
            } else {
                side.min(low + 1 + random.below(2))
            };
            (low as usize, high as usize)
        });
        let index = pick(random, &INDICES[..5]).unwrap();
        for z in span[2].0..span[2].1 {
            for y in span[1].0..span[1].1 {
                for x in span[0].0..span[0].1 {
                    let own = if speckled && random.below(4) == 0 {
                        pick(random, &INDICES).unwrap()
                    } else {
                        index
                    };
                    cells[(z * depth + y) * width + x] = if sponge && random.below(100) >= 36 {
                        0
                    } else {
                        own
                    };
                }
            }
        }
    }
    cells[0] = 1;
    cells
}

/// A body of one or more shapes, perhaps turned, and anchored if it is static.
pub fn spawn(kernel: &mut Kernel<'_>, random: &mut Random) -> Result<BodyId, Error> {
    let kind = pick(
        random,
        &[
            BodyKind::Static,
            BodyKind::Static,
            BodyKind::Dynamic,
            BodyKind::Kinematic,
        ],
    )
    .unwrap();
    let position = Vec3::from_array(from_fn(|_| quarters(random, -20, 20)));
    let rotation = if random.below(2) == 0 {
        Quat::IDENTITY
    } else {
        rotation(random)
    };
    let def = BodyDef::new(kind)
        .posed(Pose { position, rotation })
        .tagged(random.next_u64());
    let shape = |random: &mut Random| {
        let size: [u16; 3] = from_fn(|_| random.range(3..=22) as u16);
        (
            size,
            from_fn(|_| random.below(12) as u16),
            cells(random, size),
        )
    };
    let (size, at, first) = shape(random);
    let body = kernel
        .edit()
        .spawn(&def, &Dense::new(size, &first).at(at))?;
    for _ in 0..random.below(5).saturating_sub(2) {
        let (size, at, more) = shape(random);
        kernel
            .edit()
            .add_shape(body, &Dense::new(size, &more).at(at))?;
    }
    if kind == BodyKind::Static {
        kernel.edit().add_anchor(
            body,
            VoxelBox {
                min: [0; 3],
                max: [64, 64, at[2] + 1],
            },
        )?;
    }
    Ok(body)
}

/// A random voxel of a random body that is in the world.
pub fn voxel(kernel: &Kernel<'_>, random: &mut Random) -> Option<JointEnd> {
    let placed = kernel
        .bodies()
        .filter(|body| body.kind() != BodyKind::Prefab);
    let bodies: Vec<_> = placed
        .flat_map(|body| vec![body; body.brick_count() as usize])
        .collect();
    let body = pick(random, &bodies)?;
    let voxels: Vec<_> = cells_of(body).into_keys().collect();
    Some(JointEnd {
        body: body.id(),
        voxel: pick(random, &voxels)?,
    })
}

pub fn volume(kernel: &Kernel<'_>, random: &mut Random) -> Volume {
    let centre = voxel(kernel, random).map_or(Vec3::ZERO, |end| {
        let local = end
            .voxel
            .map(|along| Fx::from_int(along.into()) + quarters(random, 0, 1));
        kernel
            .body(end.body)
            .unwrap()
            .pose()
            .to_world(Vec3::from_array(local))
    });
    match random.below(3) {
        0 => Volume::Sphere {
            centre,
            radius: quarters(random, 1, 8),
        },
        1 => {
            let reach = random.direction() * quarters(random, 0, 12);
            Volume::Capsule {
                from: centre - reach,
                to: centre + reach,
                radius: quarters(random, 0, 3),
            }
        }
        _ => {
            let rotation = if random.below(2) == 0 {
                Quat::IDENTITY
            } else {
                rotation(random)
            };
            let mut half: [Fx; 3] = from_fn(|_| quarters(random, 1, 16));
            half[random.below(3) as usize] = quarters(random, 0, 2);
            Volume::Box {
                pose: Pose {
                    position: centre,
                    rotation,
                },
                half: Vec3::from_array(half),
            }
        }
    }
}

/// Any one of the kernel's edits.
pub fn edit(kernel: &mut Kernel<'_>, random: &mut Random) -> Result<(), Error> {
    let Some(end) = voxel(kernel, random) else {
        return spawn(kernel, random).map(drop);
    };
    let other = voxel(kernel, random).unwrap();
    let body = kernel.body(end.body).unwrap();
    let shapes: Vec<_> = body.shapes().map(|shape| shape.id()).collect();
    let shape = pick(random, &shapes).unwrap();
    let anchor = body.anchors().next().map(|(anchor, _)| anchor);
    let prefab = kernel
        .bodies()
        .find(|body| body.kind() == BodyKind::Prefab)
        .map(|body| body.id());
    let (volume, index) = (volume(kernel, random), pick(random, &INDICES).unwrap());
    let position = Vec3::from_array(from_fn(|_| quarters(random, -20, 20)));
    let mut editor = kernel.edit();
    match (random.below(24), anchor, prefab) {
        (0, ..) => editor.fill(shape, &volume, index),
        (1 | 2, ..) => editor.paint(shape, &volume, index),
        (3, ..) => editor.remove_shape(shape).map(drop),
        (4, ..) => editor.remove_body(end.body),
        (5 | 6, ..) => editor
            .add_joint(end, (index > 1).then_some(other), 7)
            .map(drop),
        (7, ..) if other.body != end.body => {
            editor.give_shape(shape, other.body, [1, 0, 2]).map(drop)
        }
        (8, Some(anchor), _) => editor.remove_anchor(anchor).map(drop),
        (9, ..) => editor.set_kind(
            end.body,
            pick(random, &[BodyKind::Static, BodyKind::Dynamic]).unwrap(),
        ),
        (10, ..) => editor.set_debris(end.body, index > 2),
        (11, ..) => editor.set_pose(
            end.body,
            &Pose {
                position,
                rotation: rotation(random),
            },
        ),
        (12, _, Some(prefab)) => editor
            .spawn_prefab(&BodyDef::new(BodyKind::Dynamic).at(position), prefab)
            .map(drop),
        (12, _, None) => {
            let checks = FromFn::new([9, 4, 11], |[x, y, z]| INDICES[usize::from(x + y + z) % 2]);
            editor
                .spawn(&BodyDef::new(BodyKind::Prefab), &checks)
                .map(drop)
        }
        (13, ..) => editor
            .spawn(
                &BodyDef::new(BodyKind::Dynamic).at(position),
                &Block::new([20, 3, 3], SOFT),
            )
            .map(drop),
        (14 | 15, ..) => editor
            .hit(&Hit::volume(volume, Hardness::Hard).ragged(index.into(), Fx::from_int(2)))
            .map(drop),
        _ => editor.hit(&Hit::volume(volume, Hardness::Hard)).map(drop),
    }
}
