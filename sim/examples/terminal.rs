//! A terminal in a hybrid room. Any player can type on it, only the owner runs it, and all see it.
//!
//! `cargo run -p rubblestep --features std --example terminal`

use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::hybrid::{Game, Host, Options, Play};
use rubblestep::net::{Config, Frame, Key, PeerId, Room, Screen, Simulator, Status, Wires};
use rubblestep::{Error, Limits, World};
use serde::{Deserialize, Serialize};

const COLUMNS: usize = 36;
const ROWS: usize = 6;

#[derive(Serialize, Deserialize)]
enum Draw<'a> {
    Text { row: u8, text: &'a str },
    Cursor { row: u8, column: u8 },
}

#[derive(Default)]
struct Terminal {
    printed: Vec<String>,
    typed: String,
    blink: bool,
}

impl Game for Terminal {
    const NAME: &str = "terminal";
    type Input = ();
    type Action = char;
    type Call = ();

    fn host_tick(&mut self, host: &mut Host<Self>) {
        self.blink = host.tick() % 60 < 30;
    }

    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, key: char) -> bool {
        if key == '\n' {
            let answer = match self.typed.as_str() {
                "whoami" => format!("peer {}", from.0),
                "who" => format!("{} players", host.inputs().count()),
                _ => "try who or whoami".into(),
            };
            self.printed
                .extend([format!("> {}", std::mem::take(&mut self.typed)), answer]);
            self.printed
                .drain(..self.printed.len().saturating_sub(ROWS - 1));
        } else if key.is_ascii_graphic() && self.typed.len() < COLUMNS - 3 {
            self.typed.push(key);
        } else {
            return false;
        }
        true
    }
}

impl Terminal {
    fn draw(&self, frame: &mut Frame) -> Result<(), Error> {
        let prompt = format!("> {}", self.typed);
        for (row, text) in (0..).zip(self.printed.iter().chain([&prompt])) {
            frame.push(&Draw::Text { row, text })?;
        }
        if self.blink {
            frame.push(&Draw::Cursor {
                row: self.printed.len() as u8,
                column: prompt.len() as u8,
            })?;
        }
        Ok(())
    }
}

/// What a peer would paint on the terminal's texture.
fn paint(screen: &Screen) -> String {
    let mut rows = [[' '; COLUMNS]; ROWS];
    for command in screen.commands() {
        let (row, column, text) = match command {
            Draw::Text { row, text } => (row, 0, text),
            Draw::Cursor { row, column } => (row, column, "_"),
        };
        let cells = rows
            .get_mut(usize::from(row))
            .into_iter()
            .flatten()
            .skip(column.into());
        cells
            .zip(text.chars())
            .for_each(|(cell, letter)| *cell = letter);
    }
    rows.map(|row| format!("|{}|\n", String::from_iter(row)))
        .concat()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wires = &mut Wires::new(64);
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros::from_millis(50);
    simulator.network.faults.loss = Chance::percent(10);
    let mut screens = Vec::new();
    for node in 0..3 {
        let config = Config::new(Key::from_text("an example"), node.into());
        let play = Play::owned(
            Terminal::default(),
            World::owned(&Limits::new(1, 1))?,
            &Options::new(),
        )?;
        let room = simulator.insert(Node(node), Room::owned(play, &config)?);
        if node == 0 {
            room.host()?
        } else {
            room.join(Node(0))
        }
        screens.push(Screen::owned(0, 1024, 2)?);
    }

    let mut keys = [(1, "who\n"), (2, "whoami\n")]
        .into_iter()
        .flat_map(|(node, line)| line.chars().map(move |key| (node, key)));
    for frame in 0..560 {
        if frame >= 120
            && frame % 20 == 0
            && let Some((node, key)) = keys.next()
        {
            simulator
                .peer(Node(node))
                .ok_or("no such peer")?
                .act(&key)?;
        }
        for ((_, room), screen) in simulator.peers().zip(&mut screens) {
            if room.status() == Status::Owning {
                screen.record(|frame| room.state().game().draw(frame))?;
            }
            screen.send(room);
        }
        simulator.step(Micros(16_667), |node, event| {
            _ = screens[usize::from(node.0)].receive(&event)
        });
    }
    for (node, screen) in screens.iter().enumerate() {
        println!("peer {node} sees\n{}", paint(screen));
        assert!(paint(screen).contains("3 players") && paint(screen).contains("|peer "));
    }
    Ok(())
}

#[test]
fn every_peer_sees_both_answers() {
    main().unwrap();
}
