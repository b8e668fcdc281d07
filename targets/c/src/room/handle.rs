//! Making a room in the caller's buffer, and getting at it.

use core::ffi::c_void;
use core::ptr::null_mut;

use rubblestep::hybrid::Options;
use rubblestep::net::{Config, Guest, Room};
use rubblestep::{Error, World, game, hybrid};

use super::game::Callbacks;
use crate::content::Content;
use crate::kernel::{change, lend};
use crate::pointer::{cleared, give, input, output};
use crate::sized::input_sized;
use crate::status::{Outcome, status_of};
use crate::{
    RUBBLE_ALIGNMENT, RUBBLE_MODE_HYBRID, RubbleAddress, RubbleConfig, RubbleGame, RubbleKernel,
    RubbleStatus,
};

type Place = Option<Guest<RubbleAddress>>;
const _: () = assert!(
    align_of::<RubbleRoom>() <= RUBBLE_ALIGNMENT && align_of::<Place>() <= align_of::<RubbleRoom>()
);

/// One peer of a room. It lives in the caller's buffer, which must not be moved or copied.
pub struct RubbleRoom {
    /// The complement of its own address, which no kernel has there.
    home: usize,
    /// One of its calls is under way.
    is_running: bool,
    kernel: *mut RubbleKernel,
    game: RubbleGame,
    peer: Peer,
}

#[allow(
    clippy::large_enum_variant,
    reason = "it is made once, in the caller's buffer"
)]
pub(super) enum Peer {
    Rollback(Room<'static, game::Play<'static, Callbacks>, RubbleAddress>),
    Hybrid(Room<'static, hybrid::Play<'static, Callbacks>, RubbleAddress>),
}

/// Evaluates `$work` with `$name` as the room, in whichever mode it is.
macro_rules! in_either_mode {
    ($peer:expr, $name:ident => $work:expr) => {
        match $peer {
            $crate::room::handle::Peer::Rollback($name) => $work,
            $crate::room::handle::Peer::Hybrid($name) => $work,
        }
    };
}
pub(super) use in_either_mode;

/// The world is the room's during `work`, but for the callbacks that it is lent to.
pub(super) unsafe fn run(
    room: *mut RubbleRoom,
    work: impl FnOnce(&mut Peer, &RubbleGame) -> Outcome,
) -> RubbleStatus {
    status_of(|| {
        input(room.cast::<[u64; 0]>())?;
        if (&raw const (*room).home).read() != !room.addr() {
            return Err(RubbleStatus::NotARoom.into());
        } else if core::mem::replace(&mut (*room).is_running, true) {
            return Err(RubbleStatus::NotHere.into());
        }
        lend((*room).kernel, null_mut());
        let outcome = work(&mut (*room).peer, &(*room).game);
        lend(
            (*room).kernel,
            in_either_mode!(&mut (*room).peer, own => own.state_mut().world_mut()),
        );
        (*room).is_running = false;
        outcome
    })
}

/// All that a room is made from, and how its buffer is shared out.
struct Plan {
    config: Config,
    options: Options,
    callbacks: Callbacks,
    /// The sizes of the game's memory, the room's, and the scratch space of `save`.
    parts: [usize; 3],
    bytes: usize,
}

impl Plan {
    unsafe fn new(
        config: *const RubbleConfig,
        game: *const RubbleGame,
        content: &Content,
    ) -> Outcome<Self> {
        let world = match content {
            Content::World(world) => world,
            Content::Kernel(_) => return Err(RubbleStatus::NoPhysics.into()),
            Content::Lent(_) => {
                return Err(Error::Invalid("kernel: it is in a room already").into());
            }
        };
        let ((config, options), callbacks) = (
            input_sized(config)?.checked()?,
            Callbacks::new(&input_sized(game)?)?,
        );
        let parts = if callbacks.game.mode == RUBBLE_MODE_HYBRID {
            options.check(world.limits())?;
            [options.bytes(world.limits()), config.bytes(), 0]
        } else {
            [
                game::Play::bytes_for(&callbacks, config.window),
                config.bytes(),
                callbacks.game.state_bytes as usize,
            ]
        };
        let head = size_of::<RubbleRoom>() + config.guests() * size_of::<Place>();
        let bytes = parts.into_iter().fold(head, usize::saturating_add);
        Error::unless(isize::try_from(bytes).is_ok(), "config")?;
        Ok(Self {
            config,
            options,
            callbacks,
            parts,
            bytes,
        })
    }

    unsafe fn carry_out(
        self,
        world: World<'static>,
        kernel: *mut RubbleKernel,
        home: *mut RubbleRoom,
    ) -> Outcome {
        let Self {
            config,
            options,
            mut callbacks,
            parts,
            ..
        } = self;
        let places = home.add(1).cast::<Place>();
        (0..config.guests()).for_each(|at| places.add(at).write(None));
        let guests = core::slice::from_raw_parts_mut(places, config.guests());
        let rest = cleared(places.add(config.guests()).cast(), parts.iter().sum())?;
        let (play, rest) = rest.split_at_mut(parts[0]);
        let (memory, scratch) = rest.split_at_mut(parts[1]);
        (callbacks.kernel, callbacks.scratch) = (kernel, scratch.as_mut_ptr());
        let game = callbacks.game;
        let peer = if game.mode == RUBBLE_MODE_HYBRID {
            Peer::Hybrid(Room::new(
                hybrid::Play::new(callbacks, world, &options, play)?,
                &config,
                memory,
                guests,
            )?)
        } else {
            Peer::Rollback(Room::new(
                game::Play::new(callbacks, world, config.window, play)?,
                &config,
                memory,
                guests,
            )?)
        };
        home.write(RubbleRoom {
            home: !home.addr(),
            is_running: false,
            kernel,
            game,
            peer,
        });
        Ok(())
    }
}

/// The size of the buffer that `rubble_room_init` needs. After `RUBBLE_STATUS_INVALID` from either,
/// the kernel's `rubble_last_invalid` names the value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_bytes(
    config: *const RubbleConfig,
    game: *const RubbleGame,
    kernel: *mut RubbleKernel,
    bytes: *mut usize,
) -> RubbleStatus {
    change(kernel, |content| {
        give(bytes, || Ok(Plan::new(config, game, content)?.bytes))
    })
}

/// Makes a peer that is in no room yet, at the start of `buffer`, which is aligned to
/// `RUBBLE_ALIGNMENT`. It takes over a world from `rubble_world_init`, whose content matters only if
/// it goes on to host. That handle stays good for as long as both buffers do: read the world through
/// it between updates, and change it only in the game's callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_init(
    config: *const RubbleConfig,
    game: *const RubbleGame,
    kernel: *mut RubbleKernel,
    buffer: *mut c_void,
    bytes: usize,
    room: *mut *mut RubbleRoom,
) -> RubbleStatus {
    let home = buffer.cast::<RubbleRoom>();
    let status = change(kernel, |content| {
        let plan = Plan::new(config, game, content)?;
        output(buffer.cast::<[u64; 0]>())?;
        (bytes >= plan.bytes)
            .then_some(())
            .ok_or(Error::BufferTooSmall)?;
        give(room, || {
            if let Content::World(world) = content {
                // A copy goes in, so that the world is still there if this fails. It owns no memory.
                plan.carry_out(core::ptr::read(world), kernel, home)?;
                core::ptr::write(content, Content::Lent(null_mut()));
            }
            Ok(home)
        })
    });
    if status == RubbleStatus::Ok {
        run(home, |_, _| Ok(()))
    } else {
        status
    }
}
