//! Bytes a second for two players at 60 Hz, with a 100 ms round trip, playing with buttons or
//! with a stick. GGRS reads the system's clock, so both libraries run in real time, side by side.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ggrs::{
    GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::{Config, Event, Key, PeerId, Room, Simulator, Step, Wires};
use rubblestep::{Limits, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::measure::{Figure, Row, Target};

pub const ROWS: &[Row] = &[
    Row {
        name: "bandwidth",
        target: Target::AtLeast(5.0),
        measure: compare::<Buttons>,
    },
    Row {
        name: "bandwidth_stick",
        target: Target::None,
        measure: compare::<Stick>,
    },
];

const FRAME: Duration = Duration::from_micros(16_667);
const ONE_WAY: Duration = Duration::from_millis(50);
const WARM_UP: u32 = 120;
const FRAMES: u32 = 300;
const WINDOW: u8 = 16;

/// One player's input.
trait Pad: Copy + Default + PartialEq + Serialize + DeserializeOwned + 'static {
    const FRAMES_A_CHANGE: u32;

    fn at(player: usize, frame: u32) -> Self;
}

type Buttons = u8;

impl Pad for Buttons {
    const FRAMES_A_CHANGE: u32 = 15;

    /// The two players change at different frames, so that no packet carries both changes.
    fn at(player: usize, frame: u32) -> Self {
        ((frame + 7 * player as u32) / Self::FRAMES_A_CHANGE) as u8
    }
}

/// Two axes, and buttons.
type Stick = ([i8; 2], Buttons);

impl Pad for Stick {
    const FRAMES_A_CHANGE: u32 = 1;

    /// It goes round in two seconds.
    fn at(player: usize, frame: u32) -> Self {
        let (y, x) = (f64::from(frame) * TAU / 120.0 + player as f64).sin_cos();
        (
            [x, y].map(|along| (127.0 * along) as i8),
            Buttons::at(player, frame),
        )
    }
}

struct Theirs<P>(PhantomData<P>);

impl<P: Pad> ggrs::Config for Theirs<P> {
    type Input = P;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = usize;
}

#[derive(Default)]
struct Wire {
    inboxes: [VecDeque<(Instant, Message)>; 2],
    bytes: u64,
}

struct Socket(usize, Arc<Mutex<Wire>>);

impl NonBlockingSocket<usize> for Socket {
    /// Its own UDP socket sends just this encoding.
    fn send_to(&mut self, message: &Message, to: &usize) {
        let mut wire = self.1.lock().expect("one thread");
        wire.bytes += bincode::serialized_size(message).expect("a message encodes");
        wire.inboxes[*to].push_back((Instant::now() + ONE_WAY, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let inbox = &mut self.1.lock().expect("one thread").inboxes[self.0];
        let arrived = std::iter::from_fn(|| inbox.pop_front_if(|(due, _)| *due <= Instant::now()));
        arrived.map(|(_, message)| (1 - self.0, message)).collect()
    }
}

fn session<P: Pad>(player: usize, wire: &Arc<Mutex<Wire>>) -> Result<P2PSession<Theirs<P>>> {
    Ok(SessionBuilder::new()
        .with_max_prediction_window(WINDOW.into())
        .add_player(PlayerType::Local, player)?
        .add_player(PlayerType::Remote(1 - player), 1 - player)?
        .start_p2p_session(Socket(player, wire.clone()))?)
}

fn advance<P: Pad>(session: &mut P2PSession<Theirs<P>>, player: usize, frame: u32) -> Result<()> {
    session.poll_remote_clients();
    if session.current_state() == SessionState::Running {
        session.add_local_input(player, P::at(player, frame))?;
        for request in session.advance_frame()? {
            if let GgrsRequest::SaveGameState { cell, frame } = request {
                cell.save(frame, Some(()), None);
            }
        }
    }
    Ok(())
}

#[derive(Default, Serialize, Deserialize)]
struct Ours<P>(PhantomData<P>);

impl<P: Pad> Game for Ours<P> {
    const NAME: &'static str = "bandwidth";
    type Input = P;
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        false
    }
}

fn rooms<P: Pad>(wires: &mut Wires) -> Result<Simulator<'_, Play<'_, Ours<P>>>> {
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros(ONE_WAY.as_micros() as u64);
    for node in 0..2 {
        let mut config = Config::new(Key::from_text("bandwidth"), node.into());
        (config.input_delay, config.window) = (0, WINDOW);
        let play = Play::owned(Ours::default(), World::owned(&Limits::new(0, 0))?, WINDOW)?;
        let room = simulator.insert(Node(node), Room::owned(play, &config)?);
        if node == 0 {
            room.host()?
        } else {
            room.join(Node(0))
        }
    }
    Ok(simulator)
}

/// Plays one of our frames, and gives how many inputs were confirmed on either peer.
fn step<P: Pad>(simulator: &mut Simulator<'_, Play<'_, Ours<P>>>, frame: u32) -> Result<u32> {
    for (node, room) in simulator.peers() {
        room.input(0, &P::at(node.0.into(), frame))?;
    }
    let (mut heard, mut sent) = (0, [0; 2]);
    let mut changed = [false; 2];
    simulator
        .peers()
        .for_each(|(node, room)| sent[usize::from(node.0)] = room.stats().bytes_up);
    simulator.step(
        Micros(FRAME.as_micros() as u64),
        |node, event| match event {
            Event::Confirmed(Step::Input(..)) => heard += 1,
            Event::Sent(_) => changed[usize::from(node.0)] = true,
            _ => {}
        },
    );
    for (place, (_, room)) in simulator.peers().enumerate() {
        let prompt = !changed[place] || room.stats().bytes_up > sent[place];
        ensure!(
            prompt || frame < WARM_UP,
            "an input was not sent in its own frame"
        );
    }
    Ok(heard)
}

fn compare<P: Pad>() -> Result<Figure> {
    let (wire, wires) = (Arc::default(), &mut Wires::new(64));
    let (mut sessions, mut simulator) = (
        [session::<P>(0, &wire)?, session(1, &wire)?],
        rooms::<P>(wires)?,
    );
    let (start, mut counts, mut heard) = (Instant::now(), Vec::new(), 0);
    for frame in 0..=WARM_UP + FRAMES {
        std::thread::sleep((start + FRAME * frame).saturating_duration_since(Instant::now()));
        for (player, session) in sessions.iter_mut().enumerate() {
            advance(session, player, frame)?;
        }
        heard += step(&mut simulator, frame)? * u32::from(frame > WARM_UP);
        let theirs = wire.lock().expect("one thread").bytes;
        counts.push((
            theirs,
            simulator.network.stats().sent_bytes,
            sessions[0].confirmed_frame(),
        ));
    }
    let (first, last) = (counts[WARM_UP as usize], counts[counts.len() - 1]);
    ensure!(
        (last.2 - first.2).abs_diff(FRAMES as i32) <= 6,
        "GGRS did not keep up"
    );
    ensure!(
        heard.abs_diff(FRAMES / P::FRAMES_A_CHANGE * 4) <= 2,
        "our inputs did not all arrive"
    );
    let each = |bytes: u64| bytes as f64 / 2.0 / (FRAME * FRAMES).as_secs_f64();
    let (theirs, ours) = (each(last.0 - first.0), each(last.1 - first.1));
    Ok(Figure {
        value: theirs / ours,
        detail: format!("GGRS {theirs:.0} and we {ours:.0} bytes a second for each peer"),
    })
}
