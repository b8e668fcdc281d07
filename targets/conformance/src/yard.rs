//! A small building, and every kind of change to it, drawn at random.

use rubblestep::{
    Block, BodyDef, BodyId, BodyKind, BodyRef, BreakRules, Editor, Error, FromFn, Fx, Hardness,
    Hit, JointEnd, Kernel, Limits, Material, MaterialId, Pose, Quat, Random, Vec3, Volume, Voxel,
    VoxelBox,
};

use crate::MEMORY_BYTES;
use crate::observe::reason;

/// Two worlds with these limits share the memory.
pub(crate) const LIMITS: Limits = {
    let mut limits = Limits::new(128, 20);
    (limits.mixed_bricks, limits.materials, limits.events) = (40, 7, 64);
    (limits.stream_bytes, limits.journal_bytes) = (8 * 1024, 32 * 1024);
    limits
};
const _: () = assert!(2 * LIMITS.bytes() <= MEMORY_BYTES);

const SIZE: [u16; 3] = [24, 24, 30];

/// Two empty kernels.
pub(crate) fn pair(memory: &mut [u8]) -> Result<[Kernel<'_>; 2], &'static str> {
    let (first, second) = memory.split_at_mut(memory.len() / 2);
    Ok([
        Kernel::new(&LIMITS, first).map_err(reason)?,
        Kernel::new(&LIMITS, second).map_err(reason)?,
    ])
}

/// Defines materials 1 to 4, from soft to unbreakable.
#[inline(never)]
pub(crate) fn define_materials(
    editor: &mut Editor<'_, '_>,
    random: &mut Random,
) -> Result<(), Error> {
    (1..).zip(Hardness::ALL).try_for_each(|(index, hardness)| {
        let density = 1 + random.below(u16::MAX.into()) as u16;
        editor.define_material(
            MaterialId::new(0, index),
            &Material::new([index; 4], hardness, density),
        )
    })
}

/// Three floors on nine posts, turned at random, and a prefab of a crate.
pub(crate) fn build(editor: &mut Editor<'_, '_>, random: &mut Random) -> Result<(), Error> {
    define_materials(editor, random)?;
    let mut rules = BreakRules::DEFAULT;
    rules.debris_bodies = 12;
    editor.set_break_rules(&rules);
    let frame = FromFn::new(SIZE, |[x, y, z]: Voxel| {
        match (x % 11 < 2 && y % 11 < 2, z % 10) {
            (true, _) => 2,
            (false, 9) if x % 11 < 2 || y % 11 < 2 => 3,
            (false, 9) => u8::from(y % 3 == 0),
            _ => 0,
        }
    });
    let building = editor.spawn(
        &BodyDef::new(BodyKind::Static).posed(any_pose(random)),
        &frame,
    )?;
    editor.add_anchor(
        building,
        VoxelBox {
            min: [0; 3],
            max: [SIZE[0], SIZE[1], 1],
        },
    )?;
    editor
        .spawn(
            &BodyDef::new(BodyKind::Prefab),
            &Block::new([9, 5, 3], MaterialId::new(0, 1)),
        )
        .map(drop)
}

fn any_pose(random: &mut Random) -> Pose {
    let rotation = Quat::from_axis_angle(random.direction(), random.between(-Fx::PI, Fx::PI));
    Pose {
        position: random.direction() * Fx::from_int(8),
        rotation,
    }
}

fn length(random: &mut Random, low: i32, high: i32) -> Fx {
    random.between(Fx::from_int(low), Fx::from_int(high))
}

/// A solid voxel of some body: mostly of the first, which is the building while that stands.
pub(crate) fn any_spot<'k>(
    kernel: &'k Kernel<'_>,
    random: &mut Random,
) -> Option<(BodyRef<'k>, Voxel, Vec3)> {
    let bodies = || {
        kernel
            .bodies()
            .filter(|body| body.kind() != BodyKind::Prefab)
    };
    let choices = if random.below(2) == 0 {
        1
    } else {
        bodies().count() as u32
    };
    let body = bodies().nth(random.below(choices) as usize)?;
    let bricks = || {
        body.bounds()
            .bricks()
            .filter(|&coord| !body.solid_at(coord).is_empty())
    };
    let coord = bricks().nth(random.below(bricks().count() as u32) as usize)?;
    let solid = body.solid_at(coord);
    let inside = solid.voxels().nth(random.below(solid.count()) as usize)?;
    let voxel: Voxel = core::array::from_fn(|axis| coord.origin()[axis] + inside[axis]);
    let centre = Vec3::from_array(voxel.map(|along| Fx::from_int(along.into()) + Fx::HALF));
    Some((body, voxel, body.pose().to_world(centre)))
}

fn any_volume(at: Vec3, random: &mut Random) -> Volume {
    match random.below(3) {
        0 => Volume::Sphere {
            centre: at,
            radius: length(random, 1, 5),
        },
        1 => Volume::Capsule {
            from: at,
            to: at + random.direction() * length(random, 0, 20),
            radius: length(random, 1, 3),
        },
        _ => Volume::Box {
            pose: Pose {
                position: at,
                ..any_pose(random)
            },
            half: Vec3::new(length(random, 2, 12), length(random, 2, 12), Fx::ONE),
        },
    }
}

/// One change, planned apart from making it so that only the making is timed.
pub(crate) enum Change {
    Hit(Hit),
    Fill(BodyId, Volume, u8),
    Paint(BodyId, Volume, u8),
    Join(JointEnd, Option<JointEnd>),
    Move(BodyId, Pose),
    AddShape(BodyId, Block),
    GiveShape(BodyId, BodyId),
    Spawn(Pose),
}

impl Change {
    pub(crate) fn any(kernel: &Kernel<'_>, random: &mut Random) -> Self {
        let Some((body, voxel, at)) = any_spot(kernel, random) else {
            return Self::Spawn(any_pose(random));
        };
        let (body, index) = (body.id(), 1 + random.below(4) as u8);
        let other = any_spot(kernel, random).map(|(body, voxel, _)| JointEnd {
            body: body.id(),
            voxel,
        });
        match random.below(16) {
            0 => Self::Fill(body, any_volume(at, random), index),
            1 => Self::Paint(body, any_volume(at, random), index),
            2 => Self::Join(
                JointEnd { body, voxel },
                other.filter(|other| other.body != body),
            ),
            3 => Self::Move(body, any_pose(random)),
            4 => Self::AddShape(
                body,
                Block::new([3, 9, 2], MaterialId::new(0, index)).at(voxel),
            ),
            5 => Self::GiveShape(other.map_or(body, |other| other.body), body),
            6 => Self::Spawn(any_pose(random)),
            7..=10 => Self::Hit(Hit::spheres(
                at,
                [7, 5, 4].map(|most| length(random, 2, most)),
            )),
            _ => {
                let hit = Hit::volume(
                    any_volume(at, random),
                    Hardness::ALL[usize::from(index - 1)],
                );
                Self::Hit(hit.ragged(random.next_u32() as u16, length(random, 0, 1)))
            }
        }
    }

    pub(crate) fn make(&self, editor: &mut Editor<'_, '_>) -> Result<(), Error> {
        let last_shape = |kernel: &Kernel<'_>, body| {
            kernel
                .body(body)
                .and_then(|body| body.shapes().last())
                .map(|shape| shape.id())
                .ok_or(Error::StaleId)
        };
        match *self {
            Self::Hit(hit) => editor.hit(&hit).map(drop),
            Self::Fill(body, volume, index) => {
                editor.fill(last_shape(editor, body)?, &volume, index)
            }
            Self::Paint(body, volume, index) => {
                editor.paint(last_shape(editor, body)?, &volume, index)
            }
            Self::Join(first, second) => editor.add_joint(first, second, u64::MAX).map(drop),
            Self::Move(body, pose) => editor.set_pose(body, &pose),
            Self::AddShape(body, block) => editor.add_shape(body, &block).map(drop),
            Self::GiveShape(from, to) => editor
                .give_shape(last_shape(editor, from)?, to, [0, 0, 1])
                .map(drop),
            Self::Spawn(pose) => {
                let prefab = editor.bodies().find(|body| body.kind() == BodyKind::Prefab);
                let prefab = prefab.ok_or(Error::StaleId)?.id();
                editor
                    .spawn_prefab(&BodyDef::new(BodyKind::Dynamic).posed(pose), prefab)
                    .map(drop)
            }
        }
    }
}
