//! Logs and targets files, with no cross tools.

mod driver;

use std::fs;

use driver::Answer;
use rubblestep::Limits;
use rubblestep_conformance::{Job, Memory, Record, SCENES, Shell, run};

struct Lines(Vec<String>);

impl Shell for Lines {
    fn print(&mut self, record: &Record<'_>) {
        self.0.push(record.to_string());
    }
}

/// A true log for seed 5. The line of maths step N has the index N + 1.
fn log() -> Vec<String> {
    let mut lines = Lines(Vec::new());
    let mut memory: Box<Memory> = Box::new(Memory::ZEROED);
    run(&Job::from_seed(5), SCENES, &mut memory.0, &mut lines);
    lines.0
}

fn ask(files: &[(&str, &[u8])], arguments: &str) -> Answer {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut rig = driver::rig(folder.path());
    rig.env("RUBBLESTEP_CACHE", folder.path().join("cache"));
    driver::ask(rig, arguments)
}

fn check(lines: &[String]) -> Answer {
    ask(&[("log", lines.join("\n").as_bytes())], "check log --json")
}

#[test]
fn a_log_passes_as_a_terminal_saved_it() {
    let lines = log();
    let mut saved = b"\xff\xfe\0boot rom\r\n".to_vec();
    for line in lines[lines.len() - 2..]
        .iter()
        .chain(&lines[..9])
        .chain(&lines)
    {
        saved.extend(format!("[12:00:01.5] {line}\x1b[0m \r\nother output\r\n").bytes());
    }
    ask(&[("log", &saved)], "check log").expect(0, "ok");
}

#[test]
fn the_first_wrong_step_is_named() {
    let mut lines = log();
    let zeros = "0".repeat(16);
    lines[4] = format!("rubblestep: step maths 3 {zeros} {zeros} 0");
    check(&lines).expect(1, "damaged on its way");
    *lines.last_mut().unwrap() = format!("rubblestep: end {zeros}");
    let answer = check(&lines);
    let target = &answer
        .expect(1, "scene maths, step 3: the results differ")
        .json["targets"][0];
    assert_eq!(
        (&target["ok"], &target["scene"], &target["step"]),
        (&false.into(), &"maths".into(), &3.into())
    );
    check(&[log(), lines].concat()).expect(1, "log #2");
}

#[test]
fn a_log_that_falls_short_fails() {
    let lines = log();
    check(&[]).expect(1, "never began");
    check(&lines[..7]).expect(1, "scene maths, step 6: the output ends here");
    check(&lines[..lines.len() - 1]).expect(1, "after the last step");
    check(&[&lines[..2], &lines[3..]].concat()).expect(1, "step 1: the line is missing");
    let panicked = Record::Panicked {
        file: "my file.rs",
        line: 7,
    }
    .to_string();
    check(&[lines[0].clone(), panicked]).expect(1, "step 0: panicked at my file.rs:7");
}

fn run_target(fields: &str) -> Answer {
    let targets = format!("[[target]]\nname = 'mine'\n{fields}");
    let log = log().join("\n");
    let files = [
        ("mine.toml", targets.as_bytes()),
        ("log", log.as_bytes()),
        ("empty", b""),
    ];
    ask(&files, "run --targets mine.toml --seed 5 --file empty")
}

#[test]
#[cfg(unix)]
fn a_target_that_gives_no_answer_fails() {
    run_target("run = 'cat log'").expect(0, "mine");
    run_target("run = 'sed s/begin.5/begin\\ 6/ log'").expect(1, "it ran seed 6");
    run_target("run = 'no-such-emulator'").expect(1, "no-such-emulator is not installed");
    run_target("run = 'true'").expect(1, "never began: the output ended");
    run_target("run = 'sleep 600'\ntimeout = 1").expect(1, "no step for 1 s");
    run_target("run = 'yes'\ntimeout = 1").expect(1, "no step for 1 s");
    run_target("run = 'cat log'\nbuild = ['false']").expect(1, "`false` failed");
    run_target("run = 'cat log'\nprogram = 'absent'").expect(1, "did not make");
    run_target("run = 'cat log'\nprogram = 'log'\nfirmware = true").expect(1, "not an ELF file");
}

#[test]
fn a_wrong_request_is_refused_before_any_build() {
    run_target("runn = 'true'").expect(2, "unknown field `runn`");
    run_target("run = 'true'\ndefmt = true").expect(2, "needs `program`");
    run_target("run = 'true'\nscene = 'opera'").expect(2, "no scene `opera`");
    ask(&[], "run --target z80").expect(2, "no target `z80`; it has x86_64-debug");
    ask(&[], "check absent.log").expect(2, "cannot read absent.log");
    ask(
        &[("junk", b"not commands")],
        "run --target x86_64 --file junk",
    )
    .expect(2, "the host cannot run this job");
}

#[test]
fn a_wrong_game_is_refused_before_any_build() {
    let game = |file: &str, manifest: &str| {
        ask(
            &[("Cargo.toml", manifest.as_bytes()), (file, b"")],
            "run --game .",
        )
    };
    let package = "[package]\nname = 'mine'\nedition = '2024'\n";
    let library = format!("{package}[lib]\npath = 'lib.rs'\n[dependencies]\n");
    ask(&[], "run --game absent").expect(2, "cannot read absent");
    ask(&[], "run --game .").expect(2, "cannot read ./Cargo.toml");
    game("lib.rs", "junk").expect(2, "cargo cannot read it");
    game("lib.rs", "[workspace]").expect(2, "it is a workspace");
    game(
        "main.rs",
        &format!("{package}[[bin]]\nname = 'mine'\npath = 'main.rs'"),
    )
    .expect(2, "no library");
    game("lib.rs", &library).expect(2, "must depend on rubblestep-conformance");
    game(
        "lib.rs",
        &format!("{library}rubblestep-conformance.path = 'elsewhere'"),
    )
    .expect(2, "run the rig in that checkout");
}

#[test]
fn a_snapshot_that_does_not_resume_fails() {
    let mut lines = log();
    let third = (0..lines.len())
        .filter(|&n| lines[n].contains("bytes"))
        .nth(2)
        .unwrap();
    lines.remove(third);
    check(&lines).expect(1, "the snapshot does not load");
}

#[test]
fn a_recording_that_the_host_cannot_repeat_names_its_tick() {
    let altered = driver::recording(&Limits::new(8, 4), 8, Some(5));
    ask(&[("game", &altered)], "run --recording game")
        .expect(1, "tick 5 is the first that differs");
    ask(&[("game", b"junk")], "run --recording game").expect(2, "game");
}
