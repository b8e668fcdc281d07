//! `cargo rig crossplay`: this process hosts a game, and firmware joins it over a serial port.

use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use rubblestep::hal::{SerialLink, serial_buffer_bytes};
use rubblestep::net::Players;
use rubblestep_conformance::Trial;
use rubblestep_conformance::crossplay::{DATAGRAM_BYTES, Ending, PEERS, Place, Role, Side};
use rubblestep_example_game::Quarry;

use crate::cache::Cache;
use crate::port::Port;
use crate::report::Row;
use crate::target::Target;
use crate::{builtin, firmware, runner};

/// What the host saw of the game, and where both sides ended.
#[derive(Clone, Copy)]
pub struct Match {
    pub host: Ending,
    pub board: Ending,
    pub seen: Seen,
}

#[derive(Clone, Copy)]
pub struct Seen {
    /// Voxels cut out by the shots of the board's player.
    pub removed_by_board: u64,
    pub contact_events: usize,
}

/// Gives the board's row, and the match if it was played to its end.
pub fn run(cache: &Cache) -> Result<(Row, Option<Match>)> {
    let _claim = cache.claim()?;
    let target = builtin::crossplay(cache);
    let mut row = Row::new(&target.name);
    let played = build(cache, &target, &mut row).and_then(|()| play(cache, &target));
    let kept = played.as_ref().ok().copied();
    let verdict = played.and_then(|played| judge(&played, &target, &mut row));
    row.failure = verdict.err().map(Into::into);
    Ok((row, kept))
}

fn build(cache: &Cache, target: &Target, row: &mut Row) -> Result<()> {
    runner::build_target(cache, target, Path::new(""))?;
    let program = target.program_path().context("it has no program")?;
    row.footprint = Some(firmware::inspect(&crate::read(&program)?)?);
    Ok(())
}

fn play(cache: &Cache, target: &Target) -> Result<Match> {
    let command = target.runner(cache, Path::new(""))?;
    let buffer = &mut [0; serial_buffer_bytes(DATAGRAM_BYTES)];
    let port = Port::open(command, target.patience())?;
    let mut link = SerialLink::new(port, DATAGRAM_BYTES, buffer).context("no link")?;
    host(&mut link).map_err(|reason| anyhow!("{reason}{}", link.into_port().last_words()))
}

fn host(link: &mut SerialLink<'_, Port>) -> Result<Match> {
    let mut memory = vec![0; Role::Host.bytes::<Quarry>()];
    let (mut place, mut guests) = (Place::uninit(), [const { None }; PEERS]);
    let mut host = Side::<Quarry>::new(Role::Host, &mut place, &mut memory, &mut guests)
        .map_err(Error::msg)?;
    let mut contact_events = 0;
    while host.take_turn(link).map_err(Error::msg)? {
        contact_events += host.state().world().contact_events().count();
    }
    let board = Ending::receive(link).map_err(Error::msg)?;
    let gunners = &host.state().game().gunners;
    let theirs = Players(board.seats)
        .iter()
        .filter_map(|player| gunners.get(usize::from(player.0)));
    let seen = Seen {
        removed_by_board: theirs.map(|gunner| gunner.score).sum(),
        contact_events,
    };
    Ok(Match {
        host: host.ending(),
        board,
        seen,
    })
}

fn judge(Match { host, board, seen }: &Match, target: &Target, row: &mut Row) -> Result<()> {
    row.transcript.stack = board.stack;
    let last = Some(Quarry::TICKS.into());
    ensure!(
        host.tick == last && board.tick == last,
        "the game did not reach its last tick on both sides"
    );
    ensure!(board.hash == host.hash, "its hash is not the host's");
    ensure!(
        seen.removed_by_board > 0 && board.seats & host.seats == 0,
        "its own player broke nothing"
    );
    ensure!(seen.contact_events > 0, "nothing fell");
    ensure!(board.rollbacks > 0, "it never had to roll back");
    runner::check_budgets(target, row)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::firmware::Footprint;

    /// The verdict on a sound match at exactly the limits, after `spoil`.
    fn verdict(spoil: fn(&mut Match, &mut Footprint)) -> String {
        let board = Ending {
            hash: 7,
            tick: Some(Quarry::TICKS.into()),
            seats: 2,
            rollbacks: 1,
            stack: Some(1024),
        };
        let mut played = Match {
            host: Ending { seats: 1, ..board },
            board,
            seen: Seen {
                removed_by_board: 1,
                contact_events: 1,
            },
        };
        let mut footprint = Footprint {
            flash: 256 * 1024,
            static_ram: 191 * 1024,
        };
        spoil(&mut played, &mut footprint);
        let mut row = Row::new("board");
        row.footprint = Some(footprint);
        let target = builtin::crossplay(&Cache::locate().unwrap());
        judge(&played, &target, &mut row).map_or_else(|error| error.to_string(), |()| "ok".into())
    }

    #[test]
    fn one_byte_too_many_fails() {
        assert_eq!(verdict(|_, _| ()), "ok");
        assert!(verdict(|_, size| size.flash += 1).contains("262145 bytes of flash"));
        assert!(verdict(|it, _| it.board.stack = Some(1025)).contains("196609 bytes of RAM"));
        assert!(verdict(|it, _| it.board.stack = None).contains("does not report its stack"));
    }

    #[test]
    fn a_board_that_differs_or_only_watches_fails() {
        assert!(verdict(|it, _| it.board.hash = 8).contains("hash"));
        assert!(verdict(|it, _| it.board.tick = None).contains("last tick"));
        assert!(verdict(|it, _| it.seen.removed_by_board = 0).contains("broke nothing"));
        assert!(verdict(|it, _| it.seen.contact_events = 0).contains("nothing fell"));
    }
}
