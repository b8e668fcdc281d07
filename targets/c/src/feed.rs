//! What a renderer has to do after an update.

use core::ffi::c_void;

use rubblestep::feed::{Change, CueKind, Feed, Moment, Poses, Watched};
use rubblestep::{BodyId, BodyRef, Error, Event, Fx, Kernel, Removal};

use crate::content::Content;
use crate::kernel::read;
use crate::pointer::{cleared, give, input, output};
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::{Outcome, status_of};
use crate::{
    RUBBLE_ALIGNMENT, RubbleBrick, RubbleFx, RubbleId, RubbleKernel, RubbleLimits, RubblePose,
    RubbleRoomState, RubbleStatus,
};

const _: () = assert!(align_of::<RubbleFeed>() <= RUBBLE_ALIGNMENT);

/// What a renderer has been told of one world. It lives in the caller's buffer, which must not be
/// moved or copied.
pub struct RubbleFeed {
    /// One more than its own address, which no kernel or room has there.
    home: usize,
    is_running: bool,
    feed: Feed<'static>,
}

/// What a change asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum RubbleChangeKind {
    /// Drop the body and all its meshes. These come first in an update.
    Gone,
    /// Show the body. Its poses and bricks follow.
    Appeared,
    /// Draw it between `from` and `to` from now on. They are equal once it has stopped.
    Moved,
    /// Mesh its brick at `brick.place` again. That may have no quads now.
    Brick,
    /// A hit took `brick.voxels`, of `material`. The body, which may have gone, was last at `to`.
    VoxelsCut,
    /// As above, but they crumbled.
    VoxelsCrumbled,
    /// As above for one voxel that is near failing: see `ratio`.
    Creaked,
    /// As above for the voxel in the middle of a new crack.
    Cracked,
}

/// One thing for a renderer to do. The library makes it, and later releases may add fields at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleChange {
    /// The size of this struct.
    pub struct_size: u32,
    /// Says which of the other fields count. The rest are zero.
    pub kind: RubbleChangeKind,
    /// The body.
    pub body: RubbleId,
    /// Its pose a tick ago.
    pub from: RubblePose,
    /// Its pose now.
    pub to: RubblePose,
    /// The brick, and a cue's voxels.
    pub brick: RubbleBrick,
    /// The stress over the strength.
    pub ratio: RubbleFx,
    /// A material number.
    pub material: u16,
}

/// What ran full in an update. Bodies and bricks are right in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleFeedReport {
    /// The size of this struct.
    pub struct_size: u32,
    /// The world's events ran full, or it was replaced, so cues are missing.
    pub lost_cues: bool,
    /// There was no room to remember a cue, so a rollback may bring it again.
    pub may_repeat_cues: bool,
}

impl RubbleChange {
    fn new(change: Change) -> Option<Self> {
        use RubbleChangeKind as Kind;
        let of = |kind, body: BodyId| Self {
            struct_size: size_of::<Self>() as u32,
            kind,
            body: body.into(),
            from: RubblePose::default(),
            to: RubblePose::default(),
            brick: RubbleBrick::default(),
            ratio: 0,
            material: 0,
        };
        Some(match change {
            Change::Gone { body } => of(Kind::Gone, body),
            Change::Appeared { body } => of(Kind::Appeared, body),
            Change::Moved { body, poses } => Self {
                from: poses.from.into(),
                to: poses.to.into(),
                ..of(Kind::Moved, body)
            },
            Change::Brick { body, brick } => {
                let mut change = of(Kind::Brick, body);
                change.brick.place = brick.to_array();
                change
            }
            Change::Cue(cue) => {
                let (kind, material, ratio) = match cue.kind {
                    CueKind::Removed(it, Removal::Cut) => (Kind::VoxelsCut, it.number(), 0),
                    CueKind::Removed(it, _) => (Kind::VoxelsCrumbled, it.number(), 0),
                    CueKind::Creaked(ratio) => (Kind::Creaked, 0, ratio.to_bits()),
                    CueKind::Cracked => (Kind::Cracked, 0, 0),
                    _ => return None,
                };
                let (voxels, place) = (cue.voxels.0, cue.brick.to_array());
                Self {
                    to: cue.pose.into(),
                    brick: RubbleBrick { voxels, place },
                    ratio,
                    material,
                    ..of(kind, cue.body)
                }
            }
            _ => return None,
        })
    }
}

/// Borrows the kernel only for a moment at a time, so that the caller's callback can read it.
struct Handle(*mut RubbleKernel);

impl Watched for Handle {
    fn next_event(&mut self) -> Option<Event> {
        unsafe { (*self.0).content.poll_event() }
    }

    fn watched(&self) -> &Kernel<'_> {
        unsafe { (*self.0).content.kernel() }
    }

    fn lag_of(&self, body: BodyRef<'_>) -> u32 {
        match unsafe { &(*self.0).content } {
            Content::Kernel(_) => 0,
            Content::World(world) => world.lag_of(body),
            Content::Lent(world) => unsafe { (**world).lag_of(body) },
        }
    }
}

unsafe fn needed_bytes(limits: *const RubbleLimits) -> Outcome<(rubblestep::Limits, usize)> {
    let limits = input_sized(limits)?.checked(Feed::bytes)?.0;
    Ok((limits, size_of::<RubbleFeed>() + Feed::bytes(&limits)))
}

/// The size of the buffer that a feed needs for a kernel or a world with these limits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_feed_bytes(
    limits: *const RubbleLimits,
    bytes: *mut usize,
) -> RubbleStatus {
    status_of(|| give(bytes, || Ok(needed_bytes(limits)?.1)))
}

/// Makes a feed that has told of nothing yet, at the start of `buffer`, which is aligned to
/// `RUBBLE_ALIGNMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_feed_init(
    limits: *const RubbleLimits,
    buffer: *mut c_void,
    bytes: usize,
    feed: *mut *mut RubbleFeed,
) -> RubbleStatus {
    status_of(|| {
        let ((limits, needed), home) = (needed_bytes(limits)?, buffer.cast::<RubbleFeed>());
        output(buffer.cast::<[u64; 0]>())?;
        (bytes >= needed)
            .then_some(())
            .ok_or(Error::BufferTooSmall)?;
        give(feed, || {
            let memory = cleared(home.add(1).cast(), Feed::bytes(&limits))?;
            home.write(RubbleFeed {
                home: home.addr() + 1,
                is_running: false,
                feed: Feed::new(&limits, memory)?,
            });
            Ok(home)
        })
    })
}

/// Tells `on_change` how the kernel differs from what it was told last, and takes the kernel's events.
/// The callback may read the kernel, but not change it. `now` is from `rubble_room_state`; with no
/// room, set its `tick` and `is_confirmed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_feed_update(
    feed: *mut RubbleFeed,
    kernel: *mut RubbleKernel,
    now: *const RubbleRoomState,
    on_change: Option<unsafe extern "C" fn(user: *mut c_void, change: *const RubbleChange)>,
    user: *mut c_void,
    report: *mut RubbleFeedReport,
) -> RubbleStatus {
    status_of(|| {
        input(feed.cast::<[u64; 0]>())?;
        Error::unless((&raw const (*feed).home).read() == feed.addr() + 1, "feed")?;
        match read(kernel, |_| Ok(())) {
            RubbleStatus::Ok if (*feed).is_running => return Err(RubbleStatus::NotHere.into()),
            RubbleStatus::Ok => {}
            refusal => return Err(refusal.into()),
        }
        let (state, on_change) = (
            input_sized(now)?,
            on_change.ok_or(RubbleStatus::NullPointer)?,
        );
        let mut now = Moment::at(state.tick);
        now.predicted_from = (!state.is_confirmed).then_some(state.confirmed_tick);
        give_sized(report, || {
            (*feed).is_running = true;
            let outcome = (*feed).feed.update(&mut Handle(kernel), now, |_, change| {
                RubbleChange::new(change).inspect(|change| on_change(user, change));
            });
            (*feed).is_running = false;
            Ok(outcome.map(|report| RubbleFeedReport {
                struct_size: RubbleFeedReport::SIZE,
                lost_cues: report.lost_cues,
                may_repeat_cues: report.may_repeat_cues,
            })?)
        })
    })
}

/// The pose `share` of the way between two, such as a change's `from` and `to`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_pose_between(
    from: *const RubblePose,
    to: *const RubblePose,
    share: RubbleFx,
    pose: *mut RubblePose,
) -> RubbleStatus {
    status_of(|| {
        let (from, to) = ((*input(from)?).into(), (*input(to)?).into());
        let share = Fx::from_bits(share).clamp(Fx::ZERO, Fx::ONE);
        give(pose, || Ok(Poses { from, to }.at(share).into()))
    })
}
