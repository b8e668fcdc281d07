//! Making a kernel in the caller's buffer, and getting at it.

use core::ffi::{c_char, c_void};

use rubblestep::{Editor, Error, Kernel, Limits, Totals, World};

use crate::RubbleStatus;
use crate::content::Content;
use crate::pointer::{cleared, give, input, list, output};
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::{Outcome, status_of};

/// The alignment of a kernel's buffer. What `malloc` gives will do.
pub const RUBBLE_ALIGNMENT: usize = 8;
const _: () = assert!(align_of::<RubbleKernel>() <= RUBBLE_ALIGNMENT);

/// A world. It lives in the caller's buffer, which must not be moved or copied, and it needs no
/// freeing.
pub struct RubbleKernel {
    /// Its own address, which shows that it was made here and has stayed here.
    home: usize,
    last_invalid: &'static str,
    pub(crate) content: Content,
}

unsafe fn check(kernel: *const RubbleKernel) -> Outcome {
    input(kernel.cast::<[u64; 0]>())?;
    if (&raw const (*kernel).home).read() != kernel.addr() {
        return Err(RubbleStatus::NotAKernel.into());
    }
    match (*kernel).content {
        Content::Lent(world) if world.is_null() => Err(RubbleStatus::NotHere.into()),
        _ => Ok(()),
    }
}

/// Points the handle of a world that a room has taken over at it, or with null takes it back.
pub(crate) unsafe fn lend(kernel: *mut RubbleKernel, world: *mut World<'static>) {
    if let Content::Lent(lent) = &mut (*kernel).content {
        *lent = world;
    }
}

pub(crate) unsafe fn read(
    kernel: *const RubbleKernel,
    work: impl FnOnce(&Kernel<'_>) -> Outcome,
) -> RubbleStatus {
    status_of(|| check(kernel).and_then(|()| work((*kernel).content.kernel())))
}

pub(crate) unsafe fn change(
    kernel: *mut RubbleKernel,
    work: impl FnOnce(&mut Content) -> Outcome,
) -> RubbleStatus {
    status_of(|| {
        check(kernel)?;
        work(&mut (*kernel).content).inspect_err(|refusal| (*kernel).last_invalid = refusal.1)
    })
}

pub(crate) unsafe fn edit(
    kernel: *mut RubbleKernel,
    work: impl FnOnce(&mut Editor<'_, '_>) -> Outcome,
) -> RubbleStatus {
    change(kernel, |kernel| work(&mut kernel.edit()))
}

pub(crate) unsafe fn read_world(
    kernel: *const RubbleKernel,
    work: impl FnOnce(&World<'_>) -> Outcome,
) -> RubbleStatus {
    read(kernel, |_| match &(*kernel).content {
        Content::World(world) => work(world),
        Content::Lent(world) => work(&**world),
        Content::Kernel(_) => Err(RubbleStatus::NoPhysics.into()),
    })
}

pub(crate) unsafe fn simulate(
    kernel: *mut RubbleKernel,
    work: impl FnOnce(&mut World<'_>) -> Outcome,
) -> RubbleStatus {
    change(kernel, |content| match content {
        Content::World(world) => work(world),
        Content::Lent(world) => work(&mut **world),
        Content::Kernel(_) => Err(RubbleStatus::NoPhysics.into()),
    })
}

/// The capacity of each pool. Peers of a room need the same limits, but for `events`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleLimits {
    /// The size of this struct.
    pub struct_size: u32,
    /// Bodies of every kind, prefabs too.
    pub bodies: u32,
    /// Shapes, over all bodies.
    pub shapes: u32,
    /// Bricks of 8x8x8 that hold a voxel.
    pub bricks: u32,
    /// How many of those may hold more than one material.
    pub mixed_bricks: u32,
    /// How many bricks of one body a single hit may reach.
    pub hit_bricks: u32,
    /// The highest material number: 255 for one full palette.
    pub materials: u32,
    /// Joints.
    pub joints: u32,
    /// Anchor boxes.
    pub anchors: u32,
    /// For physics: pairs of bodies that touch or nearly do.
    pub pairs: u32,
    /// For physics: sets of up to four contact points.
    pub contacts: u32,
    /// For physics: contact events in one tick.
    pub contact_events: u32,
    /// Events that can wait to be polled. With 0, none are made.
    pub events: u32,
    /// Commands that can wait to be sent. With 0, none are kept.
    pub stream_bytes: u32,
    /// Old values, for rewinding and for taking back a change that fails.
    pub journal_bytes: u32,
    /// For stress: the most bricks that are judged as one structure. With 0, nothing is.
    pub stress_bricks: u32,
    /// For stress: materials with a strength of their own, and reinforced bricks.
    pub strengths: u32,
}

impl RubbleLimits {
    /// The limits, and the size of a buffer for them.
    pub(crate) fn checked(&self, bytes_for: fn(&Limits) -> usize) -> Outcome<(Limits, usize)> {
        let mut limits = Limits::new(0, 0);
        limits.bodies = self.bodies;
        limits.shapes = self.shapes;
        limits.bricks = self.bricks;
        limits.mixed_bricks = self.mixed_bricks;
        limits.hit_bricks = self.hit_bricks;
        limits.materials = self.materials;
        limits.joints = self.joints;
        limits.anchors = self.anchors;
        limits.pairs = self.pairs;
        limits.contacts = self.contacts;
        limits.contact_events = self.contact_events;
        limits.events = self.events;
        limits.stream_bytes = self.stream_bytes;
        limits.journal_bytes = self.journal_bytes;
        (limits.stress_bricks, limits.strengths) = (self.stress_bricks, self.strengths);
        limits.check()?;
        let bytes = bytes_for(&limits).saturating_add(size_of::<RubbleKernel>());
        Error::unless(isize::try_from(bytes).is_ok(), "limits")?;
        Ok((limits, bytes))
    }
}

/// Limits for that many bricks and bodies, with the others in proportion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_limits(
    bricks: u32,
    bodies: u32,
    limits: *mut RubbleLimits,
) -> RubbleStatus {
    status_of(|| give_sized(limits, || Ok(Limits::new(bricks, bodies).into())))
}

impl From<Limits> for RubbleLimits {
    fn from(limits: Limits) -> Self {
        Self {
            struct_size: Self::SIZE,
            pairs: limits.pairs,
            contacts: limits.contacts,
            contact_events: limits.contact_events,
            bodies: limits.bodies,
            shapes: limits.shapes,
            bricks: limits.bricks,
            mixed_bricks: limits.mixed_bricks,
            hit_bricks: limits.hit_bricks,
            materials: limits.materials,
            joints: limits.joints,
            anchors: limits.anchors,
            events: limits.events,
            stream_bytes: limits.stream_bytes,
            journal_bytes: limits.journal_bytes,
            stress_bricks: limits.stress_bricks,
            strengths: limits.strengths,
        }
    }
}

/// The size of the buffer that a kernel with these limits needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_kernel_bytes(
    limits: *const RubbleLimits,
    bytes: *mut usize,
) -> RubbleStatus {
    status_of(|| give(bytes, || Ok(input_sized(limits)?.checked(Limits::bytes)?.1)))
}

/// The same for a world with physics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_world_bytes(
    limits: *const RubbleLimits,
    bytes: *mut usize,
) -> RubbleStatus {
    status_of(|| give(bytes, || Ok(input_sized(limits)?.checked(World::bytes)?.1)))
}

/// Makes an empty world at the start of `buffer`, which is aligned to `RUBBLE_ALIGNMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_kernel_init(
    limits: *const RubbleLimits,
    buffer: *mut c_void,
    bytes: usize,
    kernel: *mut *mut RubbleKernel,
) -> RubbleStatus {
    let make: Make = |limits, pools| Kernel::new(limits, pools).map(Content::Kernel);
    status_of(|| {
        give(kernel, || {
            init(
                input_sized(limits)?.checked(Limits::bytes)?,
                (buffer, bytes),
                make,
            )
        })
    })
}

/// The same with physics. All that can be done to a kernel can be done to it, with the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_world_init(
    limits: *const RubbleLimits,
    buffer: *mut c_void,
    bytes: usize,
    kernel: *mut *mut RubbleKernel,
) -> RubbleStatus {
    let make: Make = |limits, pools| World::new(limits, pools).map(Content::World);
    status_of(|| {
        give(kernel, || {
            init(
                input_sized(limits)?.checked(World::bytes)?,
                (buffer, bytes),
                make,
            )
        })
    })
}

type Make = fn(&Limits, &'static mut [u8]) -> Result<Content, Error>;

unsafe fn init(
    (limits, needed): (Limits, usize),
    (buffer, bytes): (*mut c_void, usize),
    make: Make,
) -> Outcome<*mut RubbleKernel> {
    output(buffer.cast::<[u64; 0]>())?;
    if bytes < needed {
        return Err(Error::BufferTooSmall.into());
    }
    let home = buffer.cast::<RubbleKernel>();
    let content = make(
        &limits,
        cleared(home.add(1).cast(), needed - size_of::<RubbleKernel>())?,
    )?;
    home.write(RubbleKernel {
        home: home.addr(),
        last_invalid: "",
        content,
    });
    Ok(home)
}

/// Lists the characters, with a final zero, of the name of the value for which the last refused
/// change gave `RUBBLE_STATUS_INVALID`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_last_invalid(
    kernel: *const RubbleKernel,
    name: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read(kernel, |_| {
        let text = (*kernel).last_invalid.bytes().chain([0]);
        list(text.map(|byte| byte as c_char), name, capacity, count)
    })
}

/// The hash of all that commands determine. It is equal on a host and its replicas.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_hash(kernel: *mut RubbleKernel, hash: *mut u64) -> RubbleStatus {
    change(kernel, |kernel| give(hash, || Ok(kernel.hash())))
}

/// The hash of everything, poses too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_state_hash(
    kernel: *mut RubbleKernel,
    hash: *mut u64,
) -> RubbleStatus {
    change(kernel, |kernel| give(hash, || Ok(kernel.state_hash())))
}

/// How much a world holds, and how much it has lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleTotals {
    /// The size of this struct.
    pub struct_size: u32,
    /// Bodies of every kind.
    pub bodies: u32,
    /// Shapes.
    pub shapes: u32,
    /// Bricks.
    pub bricks: u32,
    /// Bricks with more than one material.
    pub mixed_bricks: u32,
    /// Joints.
    pub joints: u32,
    /// Anchors.
    pub anchors: u32,
    /// Bodies that count as debris.
    pub debris_bodies: u32,
    /// Their bricks.
    pub debris_bricks: u32,
    /// Voxels cut out so far.
    pub removed: u64,
    /// Voxels that crumbled or were removed with their body.
    pub dust: u64,
}

/// Counts what the world holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_totals(
    kernel: *const RubbleKernel,
    totals: *mut RubbleTotals,
) -> RubbleStatus {
    read(kernel, |kernel| {
        let Totals {
            bodies,
            shapes,
            bricks,
            mixed_bricks,
            joints,
            anchors,
            debris_bodies,
            debris_bricks,
            removed,
            dust,
            ..
        } = kernel.totals();
        give_sized(totals, || {
            Ok(RubbleTotals {
                struct_size: RubbleTotals::SIZE,
                bodies,
                shapes,
                bricks,
                mixed_bricks,
                joints,
                anchors,
                debris_bodies,
                debris_bricks,
                removed,
                dust,
            })
        })
    })
}

/// Panics, so that a port can see its `rubble_panic_hook` work.
#[unsafe(no_mangle)]
pub extern "C" fn rubble_test_panic() {
    panic!("rubble_test_panic was called");
}
