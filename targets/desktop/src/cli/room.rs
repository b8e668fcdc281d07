//! `rubblestep netsim`, `host` and `join`.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rubblestep::file::{FileError, Sink};
use rubblestep::hal::{Link, UdpLink};
use rubblestep::net::Key;
use rubblestep::net::relay::ANYONE;
use rubblestep_desktop::{
    Modding, Mode, Netsim, PeerReport, Records, Run, Tuning, UdpPeer, limits,
};

use rubblestep_mods::Module;

use crate::files::{Output, named};
use crate::input::Input;
use crate::modding::{self, ModOptions};
use crate::relay::{self, Route};
use crate::{FOUND_A_DIFFERENCE, terminal};

#[derive(clap::Args)]
struct Game {
    /// A scenario (TOML) or a MagicaVoxel file
    file: PathBuf,
    /// Stop after this many ticks, whatever the scenario says
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(limits::TICKS)))]
    ticks: Option<u32>,
    /// Replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How the peers keep in step
    #[arg(long, value_enum, default_value = "rollback")]
    mode: Mode,
    #[command(flatten)]
    mods: ModOptions,
}

impl Game {
    fn input(&self) -> Result<Input> {
        let mut input = Input::read(&self.file, self.seed)?;
        input.paths.extend(self.mods.module.clone());
        Ok(input)
    }

    fn ticks(&self, input: &Input) -> u64 {
        self.ticks.unwrap_or(input.scenario.ticks).into()
    }

    fn start<'a>(&self, input: &'a Input) -> Result<Run<'a>> {
        let modding = self.mods.read()?;
        self.mods.check_ticks(0..self.ticks(input));
        Run::for_room(&input.scenario, &input.level, modding).with_context(named(&self.file))
    }
}

#[derive(clap::Args)]
struct Results {
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Record the confirmed ticks, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write a report of each desync into this folder, for `diff`
    #[arg(long, value_name = "DIR")]
    reports: Option<PathBuf>,
}

impl Results {
    /// The file is replaced only when there is something to put in it.
    fn sink(&self, inputs: &[PathBuf]) -> Result<Option<impl Sink + use<>>> {
        let output = self
            .record
            .as_ref()
            .map(|path| Output::new(path, inputs))
            .transpose()?;
        let mut file: Option<std::fs::File> = None;
        Ok(output.map(|output| {
            move |bytes: &[u8]| {
                let written = match &mut file {
                    Some(file) => file.write_all(bytes).map_err(Into::into),
                    None => output.begin(bytes).map(|begun| file = Some(begun)),
                };
                written.map_err(|error| {
                    terminal::tell("error", &format!("--record: {error:#}"));
                    FileError::Io
                })
            }
        }))
    }

    fn print(&self, report: &(impl serde::Serialize + ToString)) -> Result<()> {
        terminal::print(&if self.json {
            terminal::json(report)?
        } else {
            report.to_string()
        })
    }

    fn records<'r>(&self, sink: &'r mut Option<impl Sink>) -> Records<'r> {
        Records {
            recording: sink.as_mut().map(|it| it as _),
            reports: self.reports.clone(),
            notices: Some(Box::new(modding::teller())),
        }
    }
}

#[derive(clap::Args)]
pub struct NetsimOptions {
    #[command(flatten)]
    game: Game,
    #[command(flatten)]
    netsim: Netsim,
    #[command(flatten)]
    results: Results,
}

#[derive(clap::Args)]
pub struct HostOptions {
    #[command(flatten)]
    game: Game,
    /// Where to listen; port 0 picks a free one
    #[arg(
        long,
        value_name = "ADDRESS",
        default_value = "127.0.0.1:7450",
        conflicts_with = "relay"
    )]
    listen: String,
    /// Wait until the room has this many players, this one included
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=32))]
    players: u8,
    #[command(flatten)]
    peer: Peer,
}

#[derive(clap::Args)]
pub struct JoinOptions {
    /// Any member of the room, as HOST:PORT
    #[arg(required_unless_present = "relay", conflicts_with = "relay")]
    address: Option<String>,
    /// The scenario that the room began from, so that only what has changed since is fetched
    #[arg(long, value_name = "FILE")]
    level: Option<PathBuf>,
    #[command(flatten)]
    peer: Peer,
}

#[derive(clap::Args)]
struct Peer {
    /// The room's password. It authenticates packets, and encrypts nothing
    #[arg(long, value_name = "TEXT")]
    key: Option<String>,
    #[command(flatten)]
    route: Route,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    results: Results,
}

impl Peer {
    /// The relay's address and the room's name there, if it goes through one.
    fn relay(&self) -> Option<(&str, &str)> {
        self.route.relay.as_deref().zip(self.route.room.as_deref())
    }

    fn play<L: Link>(
        &self,
        link: L,
        inputs: &[PathBuf],
        mut reload: impl FnMut() -> Option<Module>,
        play: impl FnOnce(UdpPeer<'_, L>) -> Result<PeerReport>,
    ) -> Result<ExitCode> {
        let (mut sink, bar) = (self.results.sink(inputs)?, terminal::progress(0));
        let report = play(UdpPeer {
            link,
            key: Key::from_text(self.key.as_deref().unwrap_or_default()),
            tuning: self.tuning,
            records: self.results.records(&mut sink),
            progress: &mut |tick, last| {
                bar.set_length(last);
                bar.set_position(tick);
            },
            reload: &mut reload,
        });
        bar.finish_and_clear();
        let report = report?;
        if let Some(tick) = report.left_alone_at() {
            let note =
                format!("every other peer was lost at tick {tick}, and this one went on alone");
            terminal::tell("note", &note);
        }
        self.results.print(&report).map(|()| ExitCode::SUCCESS)
    }
}

/// A name with both kinds of address stands for its IPv4 one, for host and joiner alike.
pub fn resolve(text: &str) -> Result<SocketAddr> {
    let found = text
        .to_socket_addrs()
        .with_context(|| format!("`{text}` is not an address such as 127.0.0.1:7450"))?;
    found
        .min_by_key(SocketAddr::is_ipv6)
        .with_context(|| format!("`{text}` has no address"))
}

/// A socket from which to reach `address`. It stays on loopback if that does.
pub fn socket_for(address: SocketAddr) -> Result<UdpLink> {
    let local = match address {
        _ if address.ip().is_loopback() => address.ip(),
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    Ok(UdpLink::bind((local, 0))?)
}

pub fn netsim(
    NetsimOptions {
        game,
        netsim,
        results,
    }: &NetsimOptions,
) -> Result<ExitCode> {
    let input = game.input()?;
    let (mut sink, ticks) = (results.sink(&input.paths)?, game.ticks(&input));
    if netsim.tuning.glide && game.mode == Mode::Rollback {
        terminal::tell("note", "--glide does nothing without --mode hybrid");
    }
    let bar = terminal::progress(ticks);
    let report = netsim.play(
        game.start(&input)?,
        game.mode,
        ticks,
        results.records(&mut sink),
        &mut |tick| bar.set_position(tick),
    );
    bar.finish_and_clear();
    let report = report?;
    results.print(&report)?;
    Ok(if report.agrees() {
        ExitCode::SUCCESS
    } else {
        FOUND_A_DIFFERENCE.into()
    })
}

pub fn host(
    HostOptions {
        game,
        listen,
        players,
        peer,
    }: &HostOptions,
) -> Result<ExitCode> {
    let address = resolve(peer.relay().map_or(listen, |(relay, _)| relay))?;
    ensure!(
        address.ip().to_canonical().is_loopback() || peer.key.is_some(),
        "listening beyond loopback needs a --key"
    );
    let input = game.input()?;
    let (reload, run) = (game.mods.watcher(), game.start(&input)?);
    if let Some((relay, room)) = peer.relay() {
        return peer.play(relay::connect(relay, room)?, &input.paths, reload, |host| {
            terminal::tell("note", &format!("hosting `{room}` through {address}"));
            host.host(run, game.mode, *players, game.ticks(&input))
        });
    }
    let link = UdpLink::bind(address).with_context(|| format!("listening on {address}"))?;
    let address = link.local_address()?;
    peer.play(link, &input.paths, reload, |host| {
        terminal::tell("note", &format!("listening on {address}"));
        host.host(run, game.mode, *players, game.ticks(&input))
    })
}

pub fn join(
    JoinOptions {
        address,
        level,
        peer,
    }: &JoinOptions,
) -> Result<ExitCode> {
    let address = address.as_deref().map(resolve).transpose()?;
    let input = level
        .as_ref()
        .map(|file| Input::read(file, None))
        .transpose()?;
    let level = input
        .as_ref()
        .map(|it| Run::for_room(&it.scenario, &it.level, Modding::default()))
        .transpose()
        .context("--level")?;
    let inputs = input.as_ref().map_or(&[][..], |it| &it.paths);
    if let Some((relay, room)) = peer.relay() {
        return peer.play(
            relay::connect(relay, room)?,
            inputs,
            || None,
            |joiner| {
                (joiner.join(ANYONE, level))
                    .with_context(|| format!("joining `{room}` through {relay}"))
            },
        );
    }
    let address = address.context("there is no address to join")?;
    peer.play(
        socket_for(address)?,
        inputs,
        || None,
        |joiner| (joiner.join(address, level)).with_context(|| format!("joining {address}")),
    )
}
