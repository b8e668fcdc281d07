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
    let address = last_word(&mut host);
    (host, address)
}

#[test]
fn inputs_change_at_the_rate_that_is_asked_for_and_updates_can_be_timed() {
    let folder = folder();
    let follower = |options: &str| {
        let line = format!("netsim wall.toml --players 2 --ticks 300 {options}");
        start(folder.path(), &line).report()["peers"][1].take()
    };
    let [idle, slow, quick] =
        ["0", "4", "20 --times"].map(|rate| follower(&format!("--input-rate {rate}")));
    // Each of the owner's changes is a rollback, and the run takes five seconds.
    let rollbacks = [&idle, &slow, &quick].map(|it| it["rollbacks"].as_u64().unwrap());
    assert!(
        matches!(rollbacks, [0..=3, 15..=40, 85..=160]),
        "{rollbacks:?}"
    );
    let times =
        ["median_ms", "p99_ms", "worst_ms"].map(|key| quick["times"][key].as_f64().unwrap());
    assert!(times[0] > 0.0 && times.is_sorted() && slow.get("times").is_none());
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

fn stayers(report: &Value) -> Vec<&Value> {
    report["peers"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|peer| peer["left"] == false)
        .collect()
}

#[test]
fn a_hybrid_room_agrees_in_structure_and_its_recording_plays() {
    let folder = folder();
    let line = "netsim wall.toml --mode hybrid --players 4 --ticks 400 --rtt 200 --jitter 50 --loss 10 --join-at 40 --drop-owner-at 150 --budget 20000 --record r";
    let report = start(folder.path(), line).report();
    let played = start(folder.path(), "replay r --verify").report();
    assert_eq!(stayers(&report).len(), 4);
    for peer in stayers(&report).into_iter().chain([&played]) {
        assert_eq!(
            (peer["tick"].as_u64(), &peer["hash"]),
            (Some(400), &report["reference"]["hash"])
        );
    }
    // The box that began in the air is seen to fall, though only its resting pose is in the stream.
    // With no loss, the poses that a client has heard are not ahead of its stream.
    start(folder.path(), &line.replace("--loss 10", "--loss 0")).report();
    let falling = start(folder.path(), "replay r --ticks 12").report();
    let height = falling["bodies"][0]["position"][2].as_f64().unwrap();
    assert!((29.0..32.4).contains(&height), "{height}");
}

#[test]
fn a_lost_voxel_is_mended_and_named_in_both_modes() {
    let folder = folder();
    for mode in ["rollback", "hybrid"] {
        let line =
            format!("netsim wall.toml --mode {mode} --ticks 200 --corrupt-at 70 --reports {mode}");
        let report = start(folder.path(), &line).report();
        let found: Vec<_> = stayers(&report)
            .iter()
            .map(|it| (it["desync_found_tick"].as_u64(), it["repairs"].as_u64()))
            .collect();
        assert_eq!(
            found,
            [
                (None, Some(0)),
                (None, Some(0)),
                (None, Some(0)),
                (Some(90), Some(1))
            ]
        );
        let output = start(folder.path(), &format!("diff {mode}/peer-4-tick-90.desync")).output();
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), &answer["odd"]),
            (Some(1), &"peer".into())
        );
        assert!(
            (70..73).contains(&answer["tick"].as_u64().unwrap()),
            "{answer}"
        );
        assert!(
            answer["field"].as_str().unwrap().starts_with("voxel"),
            "{answer}"
        );
    }
}

#[test]
fn verifying_says_how_much_it_checked() {
    let folder = folder();
    for (mode, words) in [
        ("rollback", "note: simulated again"),
        ("hybrid", "only its structure"),
    ] {
        start(
            folder.path(),
            &format!("netsim wall.toml --mode {mode} --ticks 20 --record r"),
        )
        .report();
        let mut replay = Command::new(env!("CARGO_BIN_EXE_rubblestep"));
        let output = replay
            .current_dir(&folder)
            .args(["replay", "r", "--verify"])
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(words),
            "{output:?}"
        );
    }
}

#[test]
fn upsets_at_the_very_start_and_end_are_survived() {
    let folder = folder();
    for mode in ["rollback", "hybrid"] {
        let netsim = |upset: &str| {
            let line = format!("netsim wall.toml --mode {mode} --ticks 60 {upset}");
            start(folder.path(), &line).report()
        };
        assert_eq!(stayers(&netsim("--drop-owner-at 0")).len(), 3);
        for rtt in [0, 40, 100, 130] {
            let report = netsim(&format!("--corrupt-at 59 --rtt {rtt}"));
            assert_eq!(report["peers"][3]["repairs"], 1, "{mode}, {rtt}");
        }
    }
}

#[test]
fn a_hybrid_host_is_joined_with_the_level() {
    let folder = folder();
    let (host, address) = host(folder.path(), "--mode hybrid --players 2 --ticks 90");
    let joiner = start(
        folder.path(),
        &format!("join {address} --key sesame --level wall.toml --glide"),
    );
    let [joiner, host] = [joiner, host].map(Running::report);
    assert_eq!(
        (joiner["tick"].as_u64(), &joiner["hash"]),
        (Some(90), &host["hash"])
    );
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
        (
            "netsim wall.toml --players 1 --corrupt-at 5",
            "not the owner",
        ),
        (
            "netsim wall.toml --ticks 9 --corrupt-at 9",
            "before the last tick",
        ),
        ("netsim wall.toml --join-with-level", "--join-at"),
        ("diff wall.toml", "wall.toml"),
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

/// A recording appears once its peer holds the state, and grows once the game has started.
fn wait_for_recordings(folder: &Path, files: &[&str]) {
    let sizes = || -> Option<Vec<u64>> {
        files
            .iter()
            .map(|it| Some(folder.join(it).metadata().ok()?.len()))
            .collect()
    };
    let mut first = None;
    assert!((0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        sizes().is_some_and(|now| {
            first
                .get_or_insert(now.clone())
                .iter()
                .zip(&now)
                .all(|(first, now)| *now > first + 500)
        })
    }));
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
    wait_for_recordings(folder.path(), &["a", "b"]);
    drop(host);
    let [first, second] = joiners.map(Running::report);
    assert_eq!(
        (first["tick"].as_u64(), &first["state_hash"]),
        (Some(300), &second["state_hash"])
    );
    assert_ne!(first["owner"], second["owner"]);
}

/// The last word of the next note that a process gives.
fn last_word(process: &mut Running) -> String {
    let mut line = String::new();
    let notes = process.0.as_mut().unwrap().stderr.as_mut().unwrap();
    BufReader::new(notes).read_line(&mut line).unwrap();
    line.split_whitespace().last().unwrap().into()
}

fn start_relay(options: &str) -> (Running, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rubblestep"));
    command
        .args(["relay", "--listen", "127.0.0.1:0"])
        .args(options.split(' '));
    let mut relay = Running(Some(command.stderr(Stdio::piped()).spawn().unwrap()));
    let address = last_word(&mut relay);
    (relay, address)
}

#[test]
fn three_processes_play_through_a_relay_and_outlive_their_owner() {
    let (folder, (_relay, address)) = (folder(), start_relay("--rooms 1"));
    let route = format!("--relay {address} --key sesame --room");
    let mut host = start(
        folder.path(),
        &format!("host wall.toml --players 3 --ticks 300 {route} red"),
    );
    assert_eq!(last_word(&mut host), address);
    let refused = start(folder.path(), &format!("join {route} blue")).output();
    assert!(
        String::from_utf8_lossy(&refused.stderr).contains("no space for another room"),
        "{refused:?}"
    );
    let joiners =
        ["a", "b"].map(|file| start(folder.path(), &format!("join {route} red --record {file}")));
    wait_for_recordings(folder.path(), &["a", "b"]);
    drop(host);
    let [first, second] = joiners.map(Running::report);
    assert_eq!(
        (first["tick"].as_u64(), &first["state_hash"]),
        (Some(300), &second["state_hash"])
    );
    assert_ne!(first["owner"], second["owner"]);
}

#[test]
fn a_peer_that_is_left_alone_says_so() {
    let folder = folder();
    let (host, address) = host(folder.path(), "--players 2 --ticks 300");
    let joiner = start(
        folder.path(),
        &format!("join {address} --key sesame --record a"),
    );
    wait_for_recordings(folder.path(), &["a"]);
    drop(host);
    let output = joiner.output();
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("went on alone"),
        "{output:?}"
    );
}

#[test]
fn a_peer_that_has_found_its_desync_does_not_take_over() {
    let folder = folder();
    for seed in 0..6 {
        let line = format!(
            "netsim wall.toml --players 3 --jitter 20 --seed {seed} --ticks 200 --corrupt-at 100 --drop-owner-at 125"
        );
        assert_eq!(stayers(&start(folder.path(), &line).report()).len(), 2);
    }
}

#[test]
fn a_host_reloads_its_mod_and_a_joiner_without_the_file_records_both() {
    let (folder, mods) = (
        folder(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/files/mods"),
    );
    let put = |name: &str| std::fs::copy(mods.join(name), folder.path().join("it.wasm")).unwrap();
    put("wrecking_race.wasm");
    let (host, address) = host(
        folder.path(),
        "--players 2 --ticks 420 --mod it.wasm --record h",
    );
    let joiner = start(
        folder.path(),
        &format!("join {address} --key sesame --record r"),
    );
    while !folder.path().join("r").exists() {
        std::thread::sleep(Duration::from_millis(20));
    }
    // The second time changes nothing, and so must load nothing.
    for _ in 0..2 {
        put("crane.wasm");
        std::thread::sleep(Duration::from_millis(1000));
    }
    let (host, joiner) = (host.report(), joiner.output());
    let told = String::from_utf8_lossy(&joiner.stderr);
    assert_eq!(told.matches("was loaded").count(), 1, "{told}");
    let joiner: Value = serde_json::from_slice(&joiner.stdout).unwrap();
    assert!(
        joiner["mod"]["screens"][0][0]
            .as_str()
            .unwrap()
            .starts_with("CRANE")
    );
    assert_eq!(
        (&host["mod"], &host["state_hash"]),
        (&joiner["mod"], &joiner["state_hash"])
    );

    std::fs::remove_file(folder.path().join("it.wasm")).unwrap();
    let [first, last] = ["replay r --verify --ticks 1", "replay r --verify"]
        .map(|it| start(folder.path(), it).report());
    assert_eq!(first["mod"]["screens"][0][0], "10 s left");
    assert_eq!((&last["mod"], &last["hash"]), (&host["mod"], &host["hash"]));
    assert_eq!(start(folder.path(), "diff h r").report()["same"], true);
}
