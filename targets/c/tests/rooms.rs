//! Rooms, with a game and a link written as C writes them.

#![allow(unsafe_code, reason = "every function under test takes raw pointers")]
#![allow(unsafe_op_in_unsafe_fn, reason = "so does every callback")]

#[macro_use]
mod calls;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::slice::from_raw_parts;

use rubblestep::net::Report;
use rubblestep_c::RubbleRoomEventKind as Kind;
use rubblestep_c::RubbleStatus::*;
use rubblestep_c::*;

/// Each is held for three updates.
type Inbox = VecDeque<(u64, RubbleAddress, Vec<u8>)>;
thread_local!(static NETWORK: RefCell<(u64, [Inbox; 3])> = RefCell::default());

/// A game that adds up its inputs and actions.
#[derive(Default)]
struct Peer {
    address: RubbleAddress,
    kernel: *mut RubbleKernel,
    room: *mut RubbleRoom,
    total: u64,
    events: Vec<(Kind, u32, u64, Vec<u8>)>,
    calls: Vec<(u32, Vec<u8>)>,
    report: Vec<u8>,
    took_over: bool,
}

unsafe fn own<'a>(user: *mut c_void) -> &'a mut Peer {
    &mut *user.cast()
}

unsafe extern "C" fn tick(user: *mut c_void, context: *mut RubbleContext) {
    let players: Vec<RubblePlayer> = list!(rubble_game_players(context));
    own(user).total += players
        .iter()
        .map(|it| u64::from(it.input[15]))
        .sum::<u64>();
    assert_eq!(rubble_room_leave(own(user).room), NotHere);
    get!(rubble_step((*context).kernel));
}

unsafe extern "C" fn act(
    user: *mut c_void,
    context: *mut RubbleContext,
    from: u32,
    bytes: *const u8,
    length: usize,
) -> bool {
    own(user).total += length as u64 + u64::from(get!(rubble_random((*context).kernel, 100)));
    if from_raw_parts(bytes, length) == b"drop" {
        let mut def = RubbleBodyDef {
            kind: RUBBLE_DYNAMIC,
            ..Default::default()
        };
        def.pose.position.z = 1000 << 32;
        let voxels = RubbleVoxels {
            size: [2; 3],
            index: 1,
            ..Default::default()
        };
        get!(rubble_spawn((*context).kernel, &def, &voxels));
    }
    if (*context).me == 0 {
        call!(rubble_game_emit(
            context,
            bytes,
            length.min(RUBBLE_EVENT_BYTES)
        ));
        assert_eq!(rubble_game_call(context, 0, null(), 0), NotHere);
    } else {
        call!(rubble_game_set_shared(context, from.into(), bytes, length));
        call!(rubble_game_call(context, from, bytes, length));
    }
    length > 0
}

unsafe extern "C" fn joined(_: *mut c_void, context: *mut RubbleContext, player: u8) {
    let mut def = RubbleBodyDef {
        kind: RUBBLE_KINEMATIC,
        ..Default::default()
    };
    def.pose.position.y = i64::from(player) << 36;
    let voxels = RubbleVoxels {
        size: [2; 3],
        index: 1,
        ..Default::default()
    };
    let body = get!(rubble_spawn((*context).kernel, &def, &voxels));
    assert_eq!(
        rubble_game_control(context, player, body) == Ok,
        (*context).me != 0
    );
}

unsafe extern "C" fn drive(
    _: *mut c_void,
    kernel: *mut RubbleKernel,
    body: RubbleId,
    input: *const u8,
) {
    let velocity = RubbleVec3 {
        x: i64::from(*input) << 32,
        ..Default::default()
    };
    call!(rubble_set_velocity(
        kernel,
        body,
        velocity,
        Default::default()
    ));
}

unsafe extern "C" fn save(user: *mut c_void, buffer: *mut u8, _: usize) -> usize {
    buffer
        .cast::<[u8; 8]>()
        .write(own(user).total.to_le_bytes());
    8
}

unsafe extern "C" fn load(user: *mut c_void, _: u32, bytes: *const u8, length: usize) -> bool {
    let total = from_raw_parts(bytes, length)
        .try_into()
        .map(u64::from_le_bytes);
    total.map(|total| own(user).total = total).is_ok()
}

unsafe extern "C" fn took_over(user: *mut c_void, _: *mut RubbleContext) {
    own(user).took_over = true;
}

unsafe extern "C" fn client_call(
    user: *mut c_void,
    _: *mut RubbleContext,
    from: u32,
    bytes: *const u8,
    length: usize,
) {
    own(user)
        .calls
        .push((from, from_raw_parts(bytes, length).to_vec()));
}

unsafe extern "C" fn write(user: *mut c_void, bytes: *const u8, length: usize) -> i32 {
    own(user).report.extend(from_raw_parts(bytes, length));
    0
}

unsafe extern "C" fn on_event(user: *mut c_void, event: *const RubbleRoomEvent) {
    assert_eq!(rubble_hash(own(user).kernel, &mut 0), NotHere);
    let RubbleRoomEvent {
        kind,
        detail,
        value,
        bytes,
        length,
        ..
    } = *event;
    assert_eq!(
        rubble_write_report(event, Some(write), user) == Ok,
        kind == Kind::Report
    );
    own(user)
        .events
        .push((kind, detail, value, from_raw_parts(bytes, length).to_vec()));
}

unsafe extern "C" fn send(
    user: *mut c_void,
    to: *const RubbleAddress,
    bytes: *const u8,
    length: usize,
) {
    NETWORK.with_borrow_mut(|(now, inboxes)| {
        inboxes[usize::from((*to).bytes[19])].push_back((
            *now + 3,
            own(user).address,
            from_raw_parts(bytes, length).to_vec(),
        ));
    });
}

unsafe extern "C" fn receive(
    user: *mut c_void,
    from: *mut RubbleAddress,
    buffer: *mut u8,
    _: usize,
) -> usize {
    let next = NETWORK.with_borrow_mut(|(now, inboxes)| {
        inboxes[usize::from(own(user).address.bytes[19])].pop_front_if(|it| it.0 <= *now)
    });
    next.map_or(0, |(_, address, bytes)| {
        *from = address;
        buffer.copy_from(bytes.as_ptr(), bytes.len());
        bytes.len()
    })
}

fn buffer(bytes: usize) -> *mut c_void {
    vec![u64::MAX; bytes / 8 + 1].leak().as_mut_ptr().cast()
}

fn world() -> *mut RubbleKernel {
    let limits = get!(rubble_limits(16, 8));
    let bytes = get!(rubble_world_bytes(&limits));
    get!(rubble_world_init(&limits, buffer(bytes), bytes))
}

fn game(mode: u32, peer: *mut Peer) -> RubbleGame {
    RubbleGame {
        mode,
        name: c"sums".as_ptr(),
        state_bytes: 8,
        user: peer.cast(),
        tick: Some(tick),
        act: Some(act),
        joined: Some(joined),
        save: Some(save),
        load: Some(load),
        took_over: Some(took_over),
        drive: Some(drive),
        client_call: Some(client_call),
        on_event: Some(on_event),
        ..Default::default()
    }
}

#[derive(Clone, Copy)]
struct Handle(*mut Peer);

impl Handle {
    /// Peer 0 hosts, and the others join it.
    fn new(number: u8, mode: u32, adjust: impl FnOnce(&mut RubbleConfig, &mut RubbleGame)) -> Self {
        let (peer, kernel) = (Self(Box::into_raw(Box::default())), world());
        let (mut config, mut game) = (get!(rubble_config(number.into())), game(mode, peer.0));
        (config.password, config.action_bytes, config.reports) = (c"sesame".as_ptr(), 5000, 1);
        adjust(&mut config, &mut game);
        let bytes = get!(rubble_room_bytes(&config, &game, kernel));
        let room = get!(rubble_room_init(
            &config,
            &game,
            kernel,
            buffer(bytes),
            bytes
        ));
        (
            peer.get().kernel,
            peer.get().room,
            peer.get().address.bytes[19],
        ) = (kernel, room, number);
        match number {
            0 => call!(rubble_room_host(room)),
            _ => call!(rubble_room_join(room, &RubbleAddress::default())),
        }
        peer
    }

    fn get<'a>(self) -> &'a mut Peer {
        unsafe { &mut *self.0 }
    }

    fn state(self) -> RubbleRoomState {
        get!(rubble_room_state(self.get().room))
    }

    fn act(self, action: &[u8]) -> u64 {
        get!(rubble_room_act(
            self.get().room,
            action.as_ptr(),
            action.len()
        ))
    }

    fn heard(self, kind: Kind) -> Vec<(u32, u64, Vec<u8>)> {
        let events = self.get().events.iter().filter(|it| it.0 == kind);
        events.map(|it| (it.1, it.2, it.3.clone())).collect()
    }
}

fn run(peers: &[Handle], updates: u32) {
    for _ in 0..updates {
        let now = NETWORK.with_borrow_mut(|(now, _)| std::mem::replace(now, *now + 1));
        for peer in peers {
            let link = RubbleLink {
                max_datagram: 600,
                user: peer.0.cast(),
                send: Some(send),
                receive: Some(receive),
                ..Default::default()
            };
            call!(rubble_room_update(peer.get().room, now * 16_667, &link));
        }
    }
}

fn room_of_three(mode: u32) -> [Handle; 3] {
    let peers = [0, 1, 2].map(|number| Handle::new(number, mode, |_, _| ()));
    run(&peers, 120);
    assert_eq!(
        peers.map(|it| it.state().status),
        [
            RUBBLE_ROOM_OWNING,
            RUBBLE_ROOM_FOLLOWING,
            RUBBLE_ROOM_FOLLOWING
        ]
    );
    peers
}

#[test]
fn a_peer_whose_focus_leaves_a_falling_body_out_accepts_none_of_its_predictions() {
    let peers @ [owner, plain, focused] = room_of_three(RUBBLE_MODE_ROLLBACK);
    let room = focused.get().room;
    call!(rubble_room_set_focus(room, Default::default(), 24 << 32, 0));
    owner.act(b"drop");
    run(&peers, 60);
    let [few, many] = [plain, focused].map(|it| it.state().rollbacks);
    assert!(few < 10 && many > 20, "{few} and {many}");
    assert_eq!(peers.map(|it| it.state().repairs), [0; 3]);
}

#[test]
fn a_rollback_game_is_rewound_mended_and_agreed_on() {
    let peers @ [owner, sender, spoilt] = room_of_three(RUBBLE_MODE_ROLLBACK);
    let mut input = [0; RUBBLE_INPUT_BYTES];
    input[15] = 1;
    call!(rubble_room_input(
        sender.get().room,
        0,
        input.as_ptr(),
        input.len()
    ));
    let ids = [sender.act(b"abc"), sender.act(b""), sender.act(&[9; 5000])];
    run(&peers, 60);
    let outcomes = [
        RUBBLE_OUTCOME_COMMITTED,
        RUBBLE_OUTCOME_REFUSED,
        RUBBLE_OUTCOME_COMMITTED,
    ];
    assert_eq!(
        sender.heard(Kind::Settled),
        [0, 1, 2].map(|at| (outcomes[at], ids[at], vec![]))
    );
    assert_eq!(
        sender.heard(Kind::Game)[0],
        (RUBBLE_CERTAINTY_PREDICTED, 0, b"abc".to_vec())
    );
    assert_eq!(
        owner.heard(Kind::Game)[0],
        (RUBBLE_CERTAINTY_CONFIRMED, 0, b"abc".to_vec())
    );
    assert!(spoilt.state().rollbacks > 0 && owner.heard(Kind::Desync).is_empty());
    assert!(owner.get().total > 5003 + 50);

    call!(rubble_room_pause_at(owner.get().room, 0));
    run(&peers, 30);
    spoilt.get().total += 1;
    call!(rubble_room_resume(owner.get().room));
    run(&peers, 120);
    call!(rubble_room_pause_at(owner.get().room, 0));
    run(&peers, 30);
    assert_eq!(peers.map(|it| it.state().repairs), [0, 0, 1]);
    assert_eq!(peers.map(|it| it.get().total), [owner.get().total; 3]);
    let hashes = peers.map(|it| get!(rubble_state_hash(it.get().kernel)));
    assert_eq!(hashes, [hashes[0]; 3]);
    assert!(Report::open(&spoilt.get().report).is_ok());
}

#[test]
fn a_hybrid_game_shares_calls_drives_and_outlives_its_owner() {
    let peers @ [owner, heir, other] = room_of_three(RUBBLE_MODE_HYBRID);
    other.act(b"hello");
    call!(rubble_room_input(other.get().room, 0, [60].as_ptr(), 1));
    call!(rubble_room_send_unreliable(
        other.get().room,
        1,
        [4, 2].as_ptr(),
        2
    ));
    run(&peers, 60);
    assert_eq!(
        (&other.get().calls[..], &heir.get().calls[..]),
        (&[(1, b"hello".to_vec())][..], &[][..])
    );
    assert_eq!(owner.heard(Kind::Unreliable), [(0, 0, vec![4, 2])]);
    let shared: Vec<u8> = list!(rubble_room_shared(heir.get().room, other.state().me.into()));
    assert_eq!(shared, b"hello");
    let players: Vec<RubblePlayer> = list!(rubble_room_players(heir.get().room));
    let body = players
        .iter()
        .find(|it| it.peer == other.state().me)
        .unwrap()
        .body;
    let x = get!(rubble_body(heir.get().kernel, body)).pose.position.x >> 32;
    assert!((40..=60).contains(&x), "{x}");

    call!(rubble_room_leave(owner.get().room));
    run(&peers, 120);
    assert!(owner.state().is_closed && heir.get().took_over && !other.get().took_over);
    assert_eq!(other.state().owner, heir.state().me);
    assert!(peers.iter().all(|it| it.heard(Kind::Desync).is_empty()));
}

#[test]
fn a_peer_that_does_not_fit_in_is_told_why() {
    type Change = fn(&mut RubbleConfig, &mut RubbleGame);
    let changes: [(Change, u32, &str); 4] = [
        (
            |config, _| config.password = null(),
            RUBBLE_END_WRONG_KEY,
            "a different key",
        ),
        (
            |_, game| game.name = c"other".as_ptr(),
            RUBBLE_END_DIFFERS,
            "the game",
        ),
        (
            |_, game| game.version = 2,
            RUBBLE_END_DIFFERS,
            "the game's version",
        ),
        (
            |_, game| game.mode = RUBBLE_MODE_HYBRID,
            RUBBLE_END_DIFFERS,
            "the mode",
        ),
    ];
    let owner = Handle::new(0, RUBBLE_MODE_ROLLBACK, |_, _| ());
    for (change, code, words) in changes {
        let caller = Handle::new(1, RUBBLE_MODE_ROLLBACK, change);
        run(&[owner, caller], 400);
        assert_eq!(caller.heard(Kind::Ended), [(code, 0, vec![])]);
        let text: Vec<c_char> = list!(rubble_room_end_text(caller.get().room));
        let text = unsafe { CStr::from_ptr(text.as_ptr()) }.to_str().unwrap();
        assert!(text.ends_with(words), "{text}");
    }
}

#[test]
fn a_room_that_cannot_be_made_leaves_the_world_as_it_was() {
    let (kernel, peer, made) = (world(), &mut Peer::default(), &mut null_mut());
    let (config, game) = (get!(rubble_config(1)), game(RUBBLE_MODE_ROLLBACK, peer));
    let bytes = get!(rubble_room_bytes(&config, &game, kernel));
    let mut init = |config, game, bytes| unsafe {
        rubble_room_init(&config, &game, kernel, buffer(bytes), bytes, made)
    };
    unsafe extern "C" fn too_long(_: *mut c_void, _: *mut u8, capacity: usize) -> usize {
        capacity + 1
    }
    assert_eq!(init(config, game, bytes - 1), BufferTooSmall);
    assert_eq!(
        init(
            RubbleConfig {
                struct_size: 0,
                ..config
            },
            game,
            bytes
        ),
        StructSize
    );
    assert_eq!(
        init(
            config,
            RubbleGame {
                name: null(),
                ..game
            },
            bytes
        ),
        NullPointer
    );
    assert_eq!(
        init(
            config,
            RubbleGame {
                save: Some(too_long),
                ..game
            },
            bytes
        ),
        FullStateBytes
    );
    assert_eq!(
        init(
            RubbleConfig {
                window: 65,
                ..config
            },
            game,
            bytes
        ),
        Invalid
    );
    let name: Vec<c_char> = list!(rubble_last_invalid(kernel));
    assert_eq!(unsafe { CStr::from_ptr(name.as_ptr()) }, c"window");
    assert_eq!(get!(rubble_step(kernel)).tick, 1);
    assert_eq!(init(config, game, bytes), Ok);
    assert_eq!(init(config, game, bytes), Invalid);
    unsafe {
        assert_eq!(rubble_room_host(kernel.cast()), NotARoom);
        assert_eq!(rubble_hash((*made).cast(), &mut 0), NotAKernel);
        assert_eq!(rubble_room_act(*made, null(), 0, &mut 0), NotConnected);
        assert_eq!(rubble_room_input(*made, 1, null(), 0), NoSuchPlayer);
        assert_eq!(rubble_room_input(*made, 0, [0; 17].as_ptr(), 17), TooLong);
        assert_eq!(
            rubble_room_update(*made, 0, &RubbleLink::default()),
            NullPointer
        );
    }
}
