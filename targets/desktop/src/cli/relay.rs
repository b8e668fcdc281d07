//! `rubblestep relay`, and reaching one from `host` and `join`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep::hal::{Clock, Link, Micros, SystemClock, UdpLink};
use rubblestep::net::relay::RelayLink;
use rubblestep_desktop::entropy;
use rubblestep_relay::{Quotas, Server};

use crate::room::{resolve, socket_for};
use crate::terminal;

/// How long a relay has to answer.
const PATIENCE: Micros = Micros::from_millis(5000);

#[derive(clap::Args)]
pub struct Options {
    /// Where to listen, for UDP and WebSocket alike; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7451")]
    listen: String,
    /// The most rooms
    #[arg(long, value_name = "N", default_value_t = Quotas::DEFAULT.rooms as u32, value_parser = clap::value_parser!(u32).range(1..))]
    rooms: u32,
    /// The most peers in one room
    #[arg(long, value_name = "N", default_value_t = Quotas::DEFAULT.peers as u8, value_parser = clap::value_parser!(u8).range(1..))]
    peers: u8,
    /// The most bytes a second from one peer
    #[arg(long, value_name = "BYTES", default_value_t = Quotas::DEFAULT.rate, value_parser = clap::value_parser!(u32).range(4800..))]
    rate: u32,
}

pub fn main(options: &Options) -> Result<ExitCode> {
    let (address, mut quotas) = (resolve(&options.listen)?, Quotas::DEFAULT);
    (quotas.rooms, quotas.peers, quotas.rate) =
        (options.rooms as usize, options.peers.into(), options.rate);
    let mut server =
        Server::bind(address, quotas).with_context(|| format!("listening on {address}"))?;
    terminal::tell("note", &format!("relaying on {}", server.local_address()?));
    loop {
        server.serve(Duration::from_secs(1))?;
    }
}

#[derive(clap::Args)]
pub struct Route {
    /// Play through the relay at this HOST:PORT
    #[arg(long, value_name = "ADDRESS", requires = "room")]
    pub relay: Option<String>,
    /// The room's name on that relay
    #[arg(long, value_name = "NAME", requires = "relay")]
    pub room: Option<String>,
}

/// Registers with the relay at `address`.
pub fn connect(
    address: &str,
    room: &str,
) -> Result<RelayLink<UdpLink, impl FnMut() -> Micros + use<>>> {
    let (relay, mut clock) = (resolve(address)?, SystemClock::start());
    let secret = (u128::from(entropy()) << 64 | u128::from(entropy())).to_le_bytes();
    let mut link = RelayLink::new(socket_for(relay)?, relay, room, secret, move || clock.now())
        .context("--room")?;
    while link.id().is_none() {
        ensure!(clock.now() < PATIENCE, "no relay answers at {relay}");
        link.receive(&mut [])?;
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(link)
}
