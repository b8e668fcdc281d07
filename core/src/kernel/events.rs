//! What a renderer, or another physics engine, is told of changes.

use bytemuck::{Pod, Zeroable};

use super::{BodyId, JointId, State};
use crate::store::Slice;
use crate::{BrickCoord, BrickMask, Fx, MaterialId, Voxel, VoxelBox};

/// Something that happened to the world. By the time it is polled the world may have moved on, so
/// look the body up, and pass over one that is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event {
    /// A body was spawned, broke off, or came back in a rewind. Read the whole of it: no events
    /// follow for the bricks that it starts with.
    BodyMade {
        /// The new body.
        body: BodyId,
        /// What it broke off from.
        parent: Option<BodyId>,
        /// Where its grid's origin lay in its parent's grid: always at a brick's corner.
        offset: Voxel,
    },
    /// A body's voxels, and so its mass and bounds, or its kind or tag changed.
    BodyChanged {
        /// The body.
        body: BodyId,
    },
    /// A body is no more.
    BodyGone {
        /// The id that it had.
        body: BodyId,
    },
    /// A brick changed, came or went. The faces that its six neighbours show may differ too.
    BrickChanged {
        /// Whose brick.
        body: BodyId,
        /// Its place.
        brick: BrickCoord,
    },
    /// Voxels of one material ceased to be: a cue for particles and sound.
    VoxelsRemoved {
        /// The body that they were in.
        body: BodyId,
        /// The brick that they were in.
        brick: BrickCoord,
        /// Which of its voxels.
        voxels: BrickMask,
        /// What they were made of.
        material: MaterialId,
        /// Why they went.
        cause: Removal,
    },
    /// A joint was made, or one of its ends passed to another body.
    JointChanged {
        /// The joint.
        joint: JointId,
    },
    /// A joint broke or was removed.
    JointGone {
        /// The id that it had.
        joint: JointId,
    },
    /// A material was defined anew.
    MaterialChanged {
        /// The material.
        material: MaterialId,
    },
    /// A place is near failing under stress, or is about to fail: a cue for sound and trickling dust.
    /// Only a world that judges stress tells of it; a replica does not.
    #[non_exhaustive]
    Creaked {
        /// The body.
        body: BodyId,
        /// Where in its grid.
        voxel: Voxel,
        /// The stress over the strength.
        ratio: Fx,
    },
    /// A crack opened, or a load punched a hole. The voxels that it took are told of as dust.
    #[non_exhaustive]
    Cracked {
        /// The body, before it came apart.
        body: BodyId,
        /// The cross-section that failed, or the box round the hole, in its grid.
        area: VoxelBox,
    },
    /// Events were lost, for want of room or because the world was replaced: read all of it again.
    Overflow,
}

/// Why voxels went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Removal {
    /// A hit took them.
    Cut,
    /// A crack took them; or they came loose, and were too few for a body or found no room.
    Dust,
}

/// An [`Event`] as plain data, so that it can lie in a lent buffer.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct EventRecord {
    voxels: BrickMask,
    id: BodyId,
    parent: BodyId,
    brick: BrickCoord,
    material: u16,
    kind: u16,
}

fn packed([x, y, z]: Voxel) -> u64 {
    bytemuck::cast([x, y, z, 0])
}

fn unpacked(word: u64) -> Voxel {
    let [x, y, z, _]: [u16; 4] = bytemuck::cast(word);
    [x, y, z]
}

impl EventRecord {
    const MADE: u16 = 1;
    const CHANGED: u16 = 2;
    const GONE: u16 = 3;
    const BRICK: u16 = 4;
    const CUT: u16 = 5;
    const DUST: u16 = 6;
    const JOINT_CHANGED: u16 = 7;
    const JOINT_GONE: u16 = 8;
    const MATERIAL: u16 = 9;
    const OVERFLOW: u16 = 10;
    const CREAKED: u16 = 11;
    const CRACKED: u16 = 12;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn new(event: &Event) -> Self {
        let of = |kind, id| Self {
            kind,
            id,
            ..Self::default()
        };
        match *event {
            Event::BodyMade {
                body,
                parent,
                offset,
            } => Self {
                parent: parent.unwrap_or_default(),
                brick: BrickCoord::holding(offset).unwrap_or_default(),
                ..of(Self::MADE, body)
            },
            Event::BodyChanged { body } => of(Self::CHANGED, body),
            Event::BodyGone { body } => of(Self::GONE, body),
            Event::BrickChanged { body, brick } => Self {
                brick,
                ..of(Self::BRICK, body)
            },
            Event::VoxelsRemoved {
                body,
                brick,
                voxels,
                material,
                cause,
            } => {
                let kind = if cause == Removal::Cut {
                    Self::CUT
                } else {
                    Self::DUST
                };
                Self {
                    brick,
                    voxels,
                    material: material.number(),
                    ..of(kind, body)
                }
            }
            Event::JointChanged { joint } => of(Self::JOINT_CHANGED, bytemuck::cast(joint)),
            Event::JointGone { joint } => of(Self::JOINT_GONE, bytemuck::cast(joint)),
            Event::MaterialChanged { material } => Self {
                material: material.number(),
                ..of(Self::MATERIAL, BodyId::default())
            },
            // The first two come through `push_creak` and `push_crack`.
            Event::Creaked { .. } | Event::Cracked { .. } | Event::Overflow => {
                of(Self::OVERFLOW, BodyId::default())
            }
        }
    }

    /// `None` for one that was struck out.
    #[inline]
    fn event(&self) -> Option<Event> {
        let Self {
            voxels,
            id: body,
            parent,
            brick,
            material,
            kind,
        } = *self;
        let (joint, material) = (bytemuck::cast(body), MaterialId::from_number(material));
        let removed = |cause| Event::VoxelsRemoved {
            body,
            brick,
            voxels,
            material,
            cause,
        };
        Some(match kind {
            Self::MADE => {
                let parent = (parent.number != 0).then_some(parent);
                Event::BodyMade {
                    body,
                    parent,
                    offset: brick.origin(),
                }
            }
            Self::CHANGED => Event::BodyChanged { body },
            Self::GONE => Event::BodyGone { body },
            Self::BRICK => Event::BrickChanged { body, brick },
            Self::CUT => removed(Removal::Cut),
            Self::DUST => removed(Removal::Dust),
            Self::JOINT_CHANGED => Event::JointChanged { joint },
            Self::JOINT_GONE => Event::JointGone { joint },
            Self::MATERIAL => Event::MaterialChanged { material },
            Self::CREAKED => Event::Creaked {
                body,
                voxel: unpacked(voxels.0[0]),
                ratio: Fx::from_bits(voxels.0[2] as i64),
            },
            Self::CRACKED => Event::Cracked {
                body,
                area: VoxelBox {
                    min: unpacked(voxels.0[0]),
                    max: unpacked(voxels.0[1]),
                },
            },
            Self::OVERFLOW => Event::Overflow,
            _ => return None,
        })
    }
}

/// How far the queue had been filled.
#[derive(Clone, Copy, Default)]
pub(crate) struct QueuePosition {
    len: usize,
    overflowed: bool,
}

crate::carved! {
    pub(crate) struct Events<'a>(capacity: u32) {
        ring: Slice<'a, EventRecord> = (capacity),
        ..
        first: usize,
        pub fill: QueuePosition,
        /// The body that this transaction made last, whose changes need no telling.
        pub newborn: u32,
    }
}

impl Events<'_> {
    #[inline]
    pub fn wanted(&self) -> bool {
        !self.ring.is_empty()
    }

    fn at(&mut self, offset: usize) -> &mut EventRecord {
        let index = self.first + offset;
        let index = index.checked_sub(self.ring.len()).unwrap_or(index);
        &mut self.ring[index]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn push(&mut self, event: &Event) {
        if self.wanted() {
            self.store(event);
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn store(&mut self, event: &Event) {
        match event {
            Event::BodyChanged { body } | Event::BrickChanged { body, .. }
                if body.number == self.newborn => {}
            _ => {
                if let Some(record) = self.append() {
                    *record = EventRecord::new(event);
                }
            }
        }
    }

    #[inline(always)]
    fn append(&mut self) -> Option<&mut EventRecord> {
        self.fill.overflowed |= self.fill.len == self.ring.len();
        if self.fill.overflowed {
            return None;
        }
        self.fill.len += 1;
        Some(self.at(self.fill.len - 1))
    }

    /// These two are apart from `push`, so that a program without stress does not link them.
    pub fn push_creak(&mut self, body: BodyId, voxel: Voxel, ratio: Fx) {
        self.push_place(
            EventRecord::CREAKED,
            body,
            [packed(voxel), 0, ratio.to_bits() as u64],
        );
    }

    pub fn push_crack(&mut self, body: BodyId, area: &VoxelBox) {
        self.push_place(
            EventRecord::CRACKED,
            body,
            [packed(area.min), packed(area.max), 0],
        );
    }

    /// The `words` lie where other events have their voxels.
    fn push_place(&mut self, kind: u16, id: BodyId, words: [u64; 3]) {
        if self.wanted()
            && let Some(record) = self.append()
        {
            *record = EventRecord {
                kind,
                id,
                ..EventRecord::default()
            };
            record.voxels.0[..3].copy_from_slice(&words);
        }
    }

    /// Drops what waits, and all that comes until the overflow has been polled.
    pub fn replace_with_overflow(&mut self) {
        self.fill = QueuePosition {
            len: 0,
            overflowed: self.wanted(),
        };
    }

    #[inline]
    pub fn poll(&mut self) -> Option<Event> {
        while self.fill.len > 0 {
            let event = self.at(0).event();
            self.fill.len -= 1;
            // Starting over whenever it is empty keeps the ring in the CPU's cache.
            self.first = if self.fill.len == 0 || self.first + 1 == self.ring.len() {
                0
            } else {
                self.first + 1
            };
            if event.is_some() {
                return event;
            }
        }
        core::mem::take(&mut self.fill.overflowed).then_some(Event::Overflow)
    }

    /// Half-way through a rewind nothing can be looked up, so changes were noted by number alone.
    /// This gives those since `start` their birth tags, and strikes out those of vanished bodies.
    pub fn resolve_numbers(&mut self, start: QueuePosition, state: &State<'_>) {
        for offset in start.len..self.fill.len {
            let stored = self.at(offset);
            if matches!(stored.kind, EventRecord::CHANGED | EventRecord::BRICK) {
                match state.body_slot(stored.id.number) {
                    Ok(slot) => stored.id = state.bodies[slot].id,
                    Err(_) => stored.kind = 0,
                }
            }
        }
    }
}
