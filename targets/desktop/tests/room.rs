//! `netsim`, `host` and `join`, run as a user would. All sockets are on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

const WALL: &str = "
[[box]]
at = [0, 0, 0]
size = [48, 6, 24]
static = true

[[box]]
at = [8, 0, 30]
size = [5, 5, 5]

[[hole]]
tick = 3
at = [24, 3, 12]
radius = 5
";

/// Ends its process if a test fails first.
struct Running(Option<Child>);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}

impl Running {
    fn output(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap()
    }

    fn report(self) -> Value {
        let output = self.output();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("wall.toml"), WALL).unwrap();
    folder
}

fn start(folder: &Path, line: &str) -> Running {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rubblestep"));
    command
        .current_dir(folder)
        .args(line.split(' '))
        .arg("--json");
    Running(Some(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    ))
}

fn host(folder: &Path, options: &str) -> (Running, String) {
    let mut host = start(
        folder,
        &format!("host wall.toml --listen 127.0.0.1:0 --key sesame {options}"),
    );
    let mut line = String::new();
    BufReader::new(host.0.as_mut().unwrap().stderr.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    (host, line.split_whitespace().last().unwrap().into())
}

#[test]
fn eight_players_agree_on_a_bad_network_with_a_join_and_a_lost_owner() {
    let folder = folder();
    for (upsets, stayed) in [
        ("", 8),
        (" --join-at 40 --drop-owner-at 150", 8),
        (" --join-at 100 --window 0", 9),
    ] {
        let line = format!(
            "netsim wall.toml --players 8 --ticks 240 --rtt 500 --jitter 100 --loss 10 --record r{upsets}"
        );
        let report = start(folder.path(), &line).report();
        let peers = report["peers"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|peer| peer["left"] == false);
        let hashes: Vec<_> = peers
            .map(|peer| (peer["tick"].as_u64(), &peer["state_hash"]))
            .collect();
        assert_eq!(
            hashes,
            vec![(Some(240), &report["reference"]["state_hash"]); stayed]
        );
        assert!(report["removed"].as_u64() > Some(1000));
        assert_eq!(
            &start(folder.path(), "replay r --verify").report()["state_hash"],
            hashes[0].1
        );
    }
}

#[test]
fn impossible_rooms_are_refused() {
    let folder = folder();
    for (line, words) in [
        ("netsim wall.toml --loss 100", "under 100"),
        (
            "netsim wall.toml --players 1 --drop-owner-at 5",
            "second player",
        ),
        (
            "netsim wall.toml --ticks 9 --join-at 10",
            "after the last tick",
        ),
        ("netsim wall.toml --record wall.toml", "wall.toml"),
        ("join 127.0.0.1", "not an address"),
    ] {
        let output = start(folder.path(), line).output();
        assert!(
            output.status.code() == Some(2)
                && String::from_utf8_lossy(&output.stderr).contains(words),
            "{output:?}"
        );
    }
}

#[test]
fn three_processes_agree_and_a_wrong_key_is_told_so() {
    let folder = folder();
    let (host, address) = host(folder.path(), "--players 3 --ticks 120 --record hosted");
    let stranger = start(folder.path(), &format!("join {address} --key barley"));
    let first = start(
        folder.path(),
        &format!("join {address} --key sesame --record joined"),
    );
    let refused = stranger.output();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("different key"));
    let second = start(folder.path(), &format!("join {address} --key sesame"));
    let mut reports = Vec::from([first, second, host].map(Running::report));
    reports.extend(
        ["hosted", "joined"]
            .map(|file| start(folder.path(), &format!("replay {file} --verify")).report()),
    );
    for report in &reports {
        assert_eq!(
            (report["tick"].as_u64(), &report["state_hash"]),
            (Some(120), &reports[0]["state_hash"])
        );
    }
}

#[test]
fn the_game_outlives_its_owner() {
    let folder = folder();
    let (host, address) = host(folder.path(), "--players 3 --ticks 300");
    let joiners = ["a", "b"].map(|file| {
        start(
            folder.path(),
            &format!("join {address} --key sesame --record {file}"),
        )
    });
    // A recording appears once its peer holds the state.
    let all_in = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        ["a", "b"]
            .iter()
            .all(|file| folder.path().join(file).exists())
    });
    assert!(all_in);
    std::thread::sleep(Duration::from_millis(500));
    drop(host);
    let [first, second] = joiners.map(Running::report);
    assert_eq!(
        (first["tick"].as_u64(), &first["state_hash"]),
        (Some(300), &second["state_hash"])
    );
    assert_ne!(first["owner"], second["owner"]);
}
