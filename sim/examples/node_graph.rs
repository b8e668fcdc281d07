//! A shared node graph, with no voxels. One peer connects two nodes while another deletes one.
//! Its state holds heapless collections, so the game itself needs no allocator.
//!
//! `cargo run -p rubblestep --features std --example node_graph`

use heapless::Vec;
use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::{Config, Event, Key, PeerId, Room, Simulator, Wires};
use rubblestep::{Limits, World};
use serde::{Deserialize, Serialize};

const NODES: usize = 16;
const WIRES: usize = 32;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Graph {
    nodes: Vec<char, NODES>,
    wires: Vec<(char, char), WIRES>,
}

#[derive(Serialize, Deserialize)]
enum Edit {
    Connect(char, char),
    Delete(char),
}

impl Game for Graph {
    const NAME: &str = "node graph";
    /// The part's head, two lengths, and up to five bytes for each `char`.
    const STATE_BYTES: u32 = (12 + 2 + 5 * (NODES + 2 * WIRES)) as u32;
    type Input = ();
    type Action = Edit;
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, edit: Edit) -> bool {
        match edit {
            Edit::Connect(from, to) => {
                self.nodes.contains(&from)
                    && self.nodes.contains(&to)
                    && !self.wires.contains(&(from, to))
// A full graph refuses the edit, on every peer alike.
&& self.wires.push((from, to)).is_ok()
            }
            Edit::Delete(node) => {
                self.wires.retain(|&(from, to)| from != node && to != node);
                let found = self.nodes.iter().position(|&it| it == node);
                found.map(|at| self.nodes.remove(at)).is_some()
            }
        }
    }
}

fn run(simulator: &mut Simulator<'_, Play<'_, Graph>>, steps: u32) {
    for _ in 0..steps {
        simulator.step(Micros::from_millis(10), |node, event| {
            if let Event::Settled(_, outcome) = event {
                println!("peer {}: my edit was {outcome:?}", node.0);
            }
        });
    }
    for (node, room) in simulator.peers() {
        println!("peer {} sees {:?}", node.0, room.state().game());
    }
    println!();
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wires = &mut Wires::new(64);
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros::from_millis(50);
    for node in 0..2 {
        let config = Config::new(Key::from_text("an example"), node.into());
        let graph = Graph {
            nodes: ['a', 'b'].into(),
            ..Graph::default()
        };
        let play = Play::owned(graph, World::owned(&Limits::new(0, 0))?, config.window)?;
        let room = simulator.insert(Node(node), Room::owned(play, &config)?);
        if node == 0 {
            room.host()?
        } else {
            room.join(Node(0))
        }
    }
    run(&mut simulator, 100);

    for ((_, room), edit) in simulator
        .peers()
        .zip([Edit::Delete('b'), Edit::Connect('a', 'b')])
    {
        room.act(&edit)?;
    }
    // Each sees its own edit at once, and a round trip later both see the owner's order.
    run(&mut simulator, 1);
    run(&mut simulator, 30);
    let expected = Graph {
        nodes: ['a'].into(),
        ..Graph::default()
    };
    assert!(
        simulator
            .peers()
            .all(|(_, room)| *room.state().game() == expected)
    );
    Ok(())
}

#[test]
fn both_peers_end_without_the_wire() {
    main().unwrap();
}
