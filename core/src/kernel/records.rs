//! What the pools hold, and the canonical encoding of each. Encoders destructure their record, so
//! a new field does not compile until it is handled.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{AnchorId, BodyId, JointId, ShapeId};
use crate::store::{Keyed, LeafReader, LeafWriter, Slot};
use crate::voxel::Extent;
use crate::{
    BrickCoord, BrickMask, Error, Fx, Hardness, MassSums, Material, MaterialKind, Pose, Voxel,
    VoxelBox,
};

/// How far from the origin a body may be along each axis, in voxels.
pub const MAX_COORDINATE: i32 = 1 << 24;

/// How a body behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum BodyKind {
    /// Part of the scene. What a hit parts from its anchors comes loose.
    Static,
    /// Moved by the game alone. When it splits, its largest part stays.
    Kinematic,
    /// Moved by physics. When it splits, its largest part stays.
    Dynamic,
    /// A pattern to spawn copies of. It is nowhere, so nothing hits it.
    Prefab,
}

impl BodyKind {
    const ALL: [Self; 4] = [Self::Static, Self::Kinematic, Self::Dynamic, Self::Prefab];
}

/// How hits deal with what comes loose. These are part of the state, but only the peer that plans
/// hits reads them, so they are not among the commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct BreakRules {
    /// A loose part with fewer voxels turns to dust.
    pub min_piece: u32,
    /// Debris is cleared away so that no more than this many pieces remain: small, old and resting
    /// ones first.
    pub debris_bodies: u32,
    /// The same, for the bricks of all pieces together.
    pub debris_bricks: u32,
}

impl BreakRules {
    /// Pieces of 4 voxels or more, and no debris cleared.
    pub const DEFAULT: Self = Self {
        min_piece: 4,
        debris_bodies: u32::MAX,
        debris_bricks: u32::MAX,
    };

    /// Zeroed memory must mean the default, so the pool holds the difference from it.
    pub(crate) fn to_stored(self) -> [u32; 3] {
        let Self {
            min_piece,
            debris_bodies,
            debris_bricks,
        } = self;
        [
            min_piece ^ Self::DEFAULT.min_piece,
            !debris_bodies,
            !debris_bricks,
        ]
    }

    pub(crate) fn from_stored([min_piece, bodies, bricks]: [u32; 3]) -> Self {
        let min_piece = min_piece ^ Self::DEFAULT.min_piece;
        Self {
            min_piece,
            debris_bodies: !bodies,
            debris_bricks: !bricks,
        }
    }

    pub(crate) fn encode(self, out: &mut LeafWriter) {
        let Self {
            min_piece,
            debris_bodies,
            debris_bricks,
        } = self;
        out.u32(min_piece).u32(debris_bodies).u32(debris_bricks);
    }

    pub(crate) fn decode(leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        Ok(Self {
            min_piece: leaf.u32()?,
            debris_bodies: leaf.u32()?,
            debris_bricks: leaf.u32()?,
        })
    }
}

impl Default for BreakRules {
    fn default() -> Self {
        Self::DEFAULT
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Counters {
    /// Ids given out so far. An id's number is the low half.
    pub issued: u64,
    pub removed: u64,
    pub dust: u64,
}

impl Counters {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            issued,
            removed,
            dust,
        } = *self;
        out.u64(issued).u64(removed).u64(dust);
    }

    pub fn decode(leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let counters = Self {
            issued: leaf.u64()?,
            removed: leaf.u64()?,
            dust: leaf.u64()?,
        };
        let largest = counters.issued | counters.removed | counters.dust;
        Error::unless(largest < 1 << 62, "counter").map(|()| counters)
    }
}

/// Friction and restitution are kept to this many fraction bits.
const SURFACE_BITS: u32 = 12;

/// A density of 0 stands for a material that was never defined.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MaterialRecord {
    pub colour: [u8; 4],
    pub density: u16,
    pub friction: u16,
    pub restitution: u16,
    pub hardness: u8,
    pub ghost: u8,
    /// The kind, 1 if it is flammable, and the tag from its low byte. Format 1 had none of these,
    /// so the leaf leaves them out when all are 0.
    traits: [u8; 4],
}

impl MaterialRecord {
    pub const DEFAULT: Self = Self::new(&Material::DEFAULT);

    pub const fn new(material: &Material) -> Self {
        const fn quantised(value: Fx) -> u16 {
            ((value.to_bits() + (1 << (31 - SURFACE_BITS))) >> (32 - SURFACE_BITS)) as u16
        }
        let Material {
            colour,
            hardness,
            density,
            friction,
            restitution,
            collides,
            kind,
            flammable,
            tag,
        } = *material;
        Self {
            colour,
            density,
            friction: quantised(friction),
            restitution: quantised(restitution),
            hardness: hardness as u8,
            ghost: !collides as u8,
            traits: [kind as u8, flammable as u8, tag as u8, (tag >> 8) as u8],
        }
    }

    pub fn material(&self) -> Material {
        let widened = |value: u16| Fx::from_bits(i64::from(value) << (32 - SURFACE_BITS));
        let [kind, flammable, tag @ ..] = self.traits;
        Material {
            kind: MaterialKind::ALL[usize::from(kind) % MaterialKind::ALL.len()],
            flammable: flammable != 0,
            tag: u16::from_le_bytes(tag),
            colour: self.colour,
            hardness: Hardness::ALL[usize::from(self.hardness % 4)],
            density: self.density,
            friction: widened(self.friction),
            restitution: widened(self.restitution),
            collides: self.ghost == 0,
        }
    }

    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            colour,
            density,
            friction,
            restitution,
            hardness,
            ghost,
            traits,
        } = *self;
        // In few writes, since each takes flash.
        out.u32(u32::from_le_bytes(colour))
            .u32(u32::from(density) | u32::from(friction) << 16)
            .u32(u32::from(restitution) | u32::from(hardness) << 16 | u32::from(ghost) << 24);
        if traits != [0; 4] {
            out.u32(u32::from_le_bytes(traits));
        }
    }

    pub fn decode(leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        // In two reads, since each takes flash.
        let (colour, [a, b, c, d, e, f, hardness, ghost]) =
            (leaf.u32()?.to_le_bytes(), leaf.u64()?.to_le_bytes());
        let [density, friction, restitution] = [[a, b], [c, d], [e, f]].map(u16::from_le_bytes);
        let record = Self {
            colour,
            density,
            friction,
            restitution,
            hardness,
            ghost,
            // Zeros are never written, so they are read as a kind that there is not.
            traits: leaf
                .u32()
                .map_or(0, |word| if word == 0 { u32::MAX } else { word })
                .to_le_bytes(),
        };
        let [kind, flammable, ..] = record.traits;
        let is_known = usize::from(kind) < MaterialKind::ALL.len();
        Error::unless(
            hardness < 4 && ghost | flammable < 2 && is_known,
            "material",
        )?;
        Error::unless(record.density > 0, "density")?;
        Error::unless(record.friction <= 15 << SURFACE_BITS, "friction")?;
        Error::unless(record.restitution <= 1 << SURFACE_BITS, "restitution").map(|()| record)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BodyRecord {
    pub id: BodyId,
    pub tag: u64,
    /// When it became debris, by the id counter; 0 if it is not debris.
    pub debris_since: u64,
    kind: u64,
}

impl BodyRecord {
    pub fn new(id: BodyId, kind: BodyKind, tag: u64, debris_since: u64) -> Self {
        Self {
            id,
            tag,
            debris_since,
            kind: kind as u64,
        }
    }

    #[inline]
    pub fn kind(&self) -> BodyKind {
        BodyKind::ALL[self.kind as usize % 4]
    }

    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            id,
            tag,
            debris_since,
            kind,
        } = *self;
        out.u32(id.birth).u8(kind as u8).u64(tag).u64(debris_since);
    }

    pub fn decode(number: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let id = BodyId {
            number,
            birth: leaf.u32()?,
        };
        let kind = *BodyKind::ALL
            .get(usize::from(leaf.u8()?))
            .ok_or(Error::Invalid("kind"))?;
        Ok(Self::new(id, kind, leaf.u64()?, leaf.u64()?))
    }
}

/// It lies in the same slot as its body, and repeats the number so as to be a leaf by itself.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PoseRecord {
    pub body: u64,
    pub pose: Pose,
}

/// Whether a body may have `pose`.
pub fn check_pose(pose: &Pose) -> Result<(), Error> {
    let near = |along: Fx| along.abs() <= Fx::from_int(MAX_COORDINATE);
    Error::unless(pose.position.to_array().into_iter().all(near), "position")?;
    let squared = pose
        .rotation
        .to_array()
        .into_iter()
        .fold(Fx::ZERO, |sum, part| sum + part * part);
    Error::unless(
        (squared - Fx::ONE).abs() <= Fx::from_bits(1 << 12),
        "rotation",
    )
}

/// What follows from a body's voxels.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Bulk {
    pub sums: MassSums,
    pub extent: Extent,
    pub bricks: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShapeRecord {
    pub id: ShapeId,
    pub body: u32,
    pub palette: u32,
}

impl ShapeRecord {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self { id, body, palette } = *self;
        out.u32(id.birth).u32(body).u8(palette as u8);
    }

    pub fn decode(number: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let id = ShapeId {
            number,
            birth: leaf.u32()?,
        };
        Ok(Self {
            id,
            body: leaf.u32()?,
            palette: leaf.u8()?.into(),
        })
    }
}

/// Bricks are found by body and place, not by shape, so that searches, rays and contacts cross
/// from one shape of a body to the next at no cost.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BrickRecord {
    pub coord: BrickCoord,
    pub body: u32,
    pub shape: u32,
    /// The palette in the top byte. Below it the one index, or 255 plus the slot of the planes.
    look: u32,
    pub solid: BrickMask,
}

const LOOK_MASK: u32 = 0x00FF_FFFF;

impl BrickRecord {
    pub fn new(shape: &ShapeRecord, coord: BrickCoord) -> Self {
        let (body, look) = (shape.body, shape.palette << 24);
        Self {
            coord,
            body,
            shape: shape.id.number,
            look,
            solid: BrickMask::EMPTY,
        }
    }

    #[inline]
    pub fn key_of(body: u32, coord: BrickCoord) -> u64 {
        u64::from(body) << 32 | u64::from(coord.bits())
    }

    #[inline]
    pub fn palette(&self) -> u8 {
        (self.look >> 24) as u8
    }

    #[inline]
    pub fn uniform_index(&self) -> u8 {
        self.look as u8
    }

    #[inline]
    pub fn planes(&self) -> Option<Slot> {
        (self.look & LOOK_MASK > 255).then(|| (self.look & LOOK_MASK) - 255)
    }

    pub fn set_uniform(&mut self, index: u8) {
        self.look = self.look & !LOOK_MASK | u32::from(index);
    }

    pub fn set_planes(&mut self, slot: Slot) {
        self.look = self.look & !LOOK_MASK | (slot + 255);
    }
}

impl Keyed for BrickRecord {
    #[inline]
    fn key(&self) -> u64 {
        Self::key_of(self.body, self.coord)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AnchorRecord {
    pub id: AnchorId,
    pub body: u32,
    pub area: VoxelBox,
}

impl AnchorRecord {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            id,
            body,
            area: VoxelBox { min, max },
        } = *self;
        out.u32(id.birth).u32(body);
        encode_voxel(min, out);
        encode_voxel(max, out);
    }

    pub fn decode(number: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let (id, body) = (
            AnchorId {
                number,
                birth: leaf.u32()?,
            },
            leaf.u32()?,
        );
        Ok(Self {
            id,
            body,
            area: VoxelBox {
                min: decode_voxel(leaf)?,
                max: decode_voxel(leaf)?,
            },
        })
    }
}

/// Body 0 is the world, which only the second end may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct EndRecord {
    pub body: u32,
    pub voxel: Voxel,
    #[serde(skip)]
    padding: u16,
}

impl EndRecord {
    pub fn new(body: u32, voxel: Voxel) -> Self {
        Self {
            body,
            voxel,
            padding: 0,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct JointRecord {
    pub id: JointId,
    pub tag: u64,
    pub ends: [EndRecord; 2],
}

impl JointRecord {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self { id, tag, ends } = *self;
        out.u32(id.birth).u64(tag);
        for EndRecord {
            body,
            voxel,
            padding: _,
        } in ends
        {
            encode_voxel(voxel, out.u32(body));
        }
    }

    pub fn decode(number: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let (id, tag) = (
            JointId {
                number,
                birth: leaf.u32()?,
            },
            leaf.u64()?,
        );
        let mut end = || Ok(EndRecord::new(leaf.u32()?, decode_voxel(leaf)?));
        Ok(Self {
            id,
            tag,
            ends: [end()?, end()?],
        })
    }
}

fn encode_voxel([x, y, z]: Voxel, out: &mut LeafWriter) {
    out.u16(x).u16(y).u16(z);
}

fn decode_voxel(leaf: &mut LeafReader<'_>) -> Result<Voxel, Error> {
    Ok([leaf.u16()?, leaf.u16()?, leaf.u16()?])
}

macro_rules! keyed_by_number {
    ($($record:ty),*) => {$(
        impl Keyed for $record {
            #[inline]
            fn key(&self) -> u64 {
                self.id.number.into()
            }
        }
    )*};
}

keyed_by_number!(BodyRecord, ShapeRecord, AnchorRecord, JointRecord);
