//! Measures a relay under 100 rooms of 8 peers on loopback: `cargo run --release -p rubblestep-relay --example load`.
//!
//! Sixty times a second each owner sends 120 bytes to each of its followers, and each follower 40
//! to its owner. That is about three times what a rollback room of busy players sends. The relay is
//! a process of its own, with one thread. The same load is also sent with no relay, for comparison.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rubblestep::net::MAX_DATAGRAM;
use rubblestep::net::relay::{Notice, RelayFrame};
use rubblestep_relay::{Quotas, Server};

const ROOMS: usize = 100;
const PEERS: usize = 8;
const ROUNDS: u32 = 600;
const ROUND: Duration = Duration::from_micros(16_667);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Peer {
    socket: UdpSocket,
    id: u64,
}

fn register(relay: SocketAddr, number: usize) -> Result<Peer> {
    let (socket, room) = (
        UdpSocket::bind("127.0.0.1:0")?,
        (number / PEERS).to_string(),
    );
    socket.set_read_timeout(Some(Duration::from_secs(1)))?;
    let (mut cookie, buffer) = ([0; 8], &mut [0; MAX_DATAGRAM]);
    loop {
        let frame = RelayFrame::Register((number as u128).to_le_bytes(), cookie, &room);
        socket.send_to(frame.write(buffer).ok_or("too long")?, relay)?;
        let len = socket.recv(buffer)?;
        match RelayFrame::read(&buffer[..len]) {
            Some(RelayFrame::Notice(_, Notice::Cookie(given))) => cookie = given,
            Some(RelayFrame::Notice(_, Notice::Registered(id))) => return Ok(Peer { socket, id }),
            other => return Err(format!("the relay said {other:?}").into()),
        }
    }
}

/// Gives the time of each room's burst of 14 datagrams, from the first sent to the last received.
fn play(peers: &[Peer], relay: Option<SocketAddr>) -> Result<Vec<Duration>> {
    let (start, mut times, buffer) = (Instant::now(), Vec::new(), &mut [0; MAX_DATAGRAM]);
    for round in 0..ROUNDS {
        std::thread::sleep((ROUND * round).saturating_sub(start.elapsed()));
        for room in peers.chunks(PEERS) {
            let (began, owner) = (Instant::now(), &room[0]);
            let pairs = || {
                room[1..]
                    .iter()
                    .flat_map(|it| [(owner, it, 120), (it, owner, 40)])
            };
            for (from, to, len) in pairs() {
                let frame = RelayFrame::Data(to.id, &[0; 120][..len])
                    .write(buffer)
                    .ok_or("too long")?;
                from.socket
                    .send_to(frame, relay.map_or_else(|| to.socket.local_addr(), Ok)?)?;
            }
            for (_, to, _) in pairs() {
                to.socket
                    .recv(buffer)
                    .map_err(|error| format!("a datagram was lost: {error}"))?;
            }
            times.push(began.elapsed());
        }
    }
    let rate = (times.len() * 2 * (PEERS - 1)) as f64 / start.elapsed().as_secs_f64();
    times.sort();
    let [median, high] = [50, 99].map(|percent| times[times.len() * percent / 100]);
    let how = relay.map_or("direct", |_| "relayed");
    println!(
        "{how}: {rate:.0} datagrams a second; a burst takes {median:.0?}, and {high:.0?} at the 99th percentile"
    );
    Ok(times)
}

fn measure(relay: SocketAddr, process: u32) -> Result<()> {
    let peers: Vec<_> = (0..ROOMS * PEERS)
        .map(|it| register(relay, it))
        .collect::<Result<_>>()?;
    let [relayed, direct] =
        [play(&peers, Some(relay))?, play(&peers, None)?].map(|it| it[it.len() / 2]);
    println!(
        "added at the median: {:.0?}",
        relayed.saturating_sub(direct)
    );
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let peak = status.lines().find_map(|it| it.strip_prefix("VmHWM:"));
    let busy = std::fs::read_to_string(format!("/proc/{process}/schedstat"))?;
    let busy = Duration::from_nanos(busy.split(' ').next().unwrap_or_default().parse()?);
    println!(
        "the relay: {} resident at most, and {busy:.2?} of processor time",
        peak.unwrap_or_default().trim()
    );
    Ok(())
}

fn main() -> Result<()> {
    if std::env::args().nth(1).is_some() {
        let mut server = Server::bind(([127, 0, 0, 1], 0).into(), Quotas::DEFAULT)?;
        println!("{}", server.local_address()?);
        loop {
            server.serve(Duration::from_secs(1))?;
        }
    }
    let mut relay = Command::new(std::env::current_exe()?)
        .arg("serve")
        .stdout(Stdio::piped())
        .spawn()?;
    let mut line = String::new();
    let outcome = (|| {
        BufReader::new(relay.stdout.take().ok_or("no pipe")?).read_line(&mut line)?;
        measure(line.trim().parse()?, relay.id())
    })();
    relay.kill().and(relay.wait())?;
    outcome
}
