//! The rig on real builds. These need what `cargo rig setup` installs.

mod driver;
mod workshop;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use driver::Answer;
use serde_json::Value;
use workshop::{checkout, output_of, workshop};

const NARROW: [&str; 9] = [
    "i686",
    "powerpc",
    "mips",
    "wasm-node",
    "wasm-wasmi",
    "cortex-m0",
    "cortex-m4",
    "rv32imac",
    "gba",
];
const BIG_ENDIAN: [&str; 3] = ["powerpc", "powerpc64", "mips"];

fn ask(arguments: &str) -> Answer {
    driver::ask(driver::rig(checkout()), arguments)
}

fn targets(answer: &Answer) -> &[Value] {
    answer.json["targets"]
        .as_array()
        .unwrap_or_else(|| panic!("{}", answer.text))
}

#[test]
fn setup_removes_a_package_only_when_allowed() {
    // On this path every tool is missing, and apt-get is a stand-in.
    let tools = tempfile::tempdir().unwrap();
    for name in ["rustc", "env", "id"] {
        symlink(which::which(name).unwrap(), tools.path().join(name)).unwrap();
    }
    let script = |name, text| {
        let path = tools.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{text}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    let ask = |arguments| {
        let mut rig = driver::rig(checkout());
        rig.env("PATH", tools.path());
        driver::ask(rig, arguments)
    };
    ask("setup").expect(2, "these Debian packages: qemu-system-arm");

    script("sudo", r#"exec env "$@""#);
    script(
        "apt-get",
        "case $* in *--simulate*) echo 'Remv gcc-multilib [4:12]';; *install*) echo CHANGED;; esac",
    );
    let refused = ask("setup");
    refused.expect(2, "would remove gcc-multilib:");
    assert!(!refused.text.contains("CHANGED"));
    ask("setup --remove-conflicts").expect(0, "CHANGED");
}

#[test]
fn all_targets_agree_on_the_largest_seed() {
    let answer = ask(&format!("run --json --seed {}", u64::MAX));
    assert_eq!(targets(answer.expect(0, "")).len(), 15);
    assert!(
        targets(&answer)
            .iter()
            .all(|target| target["hash"] == answer.json["hash"])
    );
    assert_ne!(
        ask("run --json --target x86_64").json["hash"],
        answer.json["hash"]
    );
}

#[test]
fn a_recording_plays_on_every_target_that_has_room() {
    let boards = ["cortex-m0", "cortex-m4", "rv32imac", "gba"];
    for (side, left_out) in [(8, &[][..]), (104, &boards)] {
        let file = workshop("recordings").join("cube");
        fs::write(
            &file,
            driver::recording(&rubblestep::Limits::new(4096, 4), side, None),
        )
        .unwrap();
        let answer = ask(&format!("run --json --recording {}", file.display()));
        assert_eq!(targets(answer.expect(0, "")).len(), 15);
        for target in targets(&answer) {
            let lacks = left_out.iter().any(|name| target["name"] == *name);
            assert_eq!(
                (
                    target["too_little_memory"] == true,
                    target["hash"] != answer.json["hash"]
                ),
                (lacks, lacks),
                "{target}"
            );
        }
    }
}

#[test]
fn planted_faults_are_caught_on_the_right_targets() {
    for (fault, victims) in [("pointer-width", &NARROW[..]), ("byte-order", &BIG_ENDIAN)] {
        let answer = ask(&format!("run --json --plant {fault}"));
        let caught: Vec<_> = targets(answer.expect(1, ""))
            .iter()
            .filter(|target| target["ok"] == false)
            .collect();
        assert_eq!(
            caught
                .iter()
                .map(|target| &target["name"])
                .collect::<Vec<_>>(),
            victims
        );
        for target in caught {
            assert!(
                target["scene"] == "planted" && target["step"] == 2,
                "{target}"
            );
        }
    }
}

#[test]
fn every_board_is_measured() {
    let answer = ask("bench --json");
    assert_eq!(targets(answer.expect(0, "")).len(), 5);
    for board in targets(&answer) {
        let number = |value: &Value| value.as_u64().unwrap();
        assert_eq!(
            board["counter"],
            if board["name"] == "gba" {
                "cycles"
            } else {
                "instructions"
            }
        );
        assert!(number(&board["flash"]) > number(&board["stack"]) && number(&board["stack"]) > 512);
        assert!(number(&board["ram"]) > number(&board["stack"]));
        let scene = &board["scenes"][0];
        assert!(
            number(&scene["worst"]) >= number(&scene["median"]) && number(&scene["median"]) > 1000
        );
    }
}

#[test]
fn a_board_outside_the_checkout_runs_and_its_serial_log_is_judged() {
    let (example, board) = (
        checkout().join("targets/example-board"),
        workshop("my board"),
    );
    fs::create_dir_all(board.join("src")).unwrap();
    let conformance = checkout().join("targets/conformance");
    for name in [
        "Cargo.toml",
        "Cargo.lock",
        "build.rs",
        "memory.x",
        "targets.toml",
        "src/main.rs",
    ] {
        let text = fs::read_to_string(example.join(name)).unwrap();
        let text = text.replace("../conformance", conformance.to_str().unwrap());
        let text = text.replace(
            "-serial stdio",
            "-chardev stdio,id=uart,logfile=serial.log -serial chardev:uart",
        );
        fs::write(board.join(name), text).unwrap();
    }
    let ask = |arguments| driver::ask(driver::rig(&board), arguments);
    let run = ask("run --targets targets.toml --seed 77 --json");
    let checked = ask("check serial.log --json");
    assert_eq!(
        targets(run.expect(0, "my-board"))[0]["hash"],
        targets(checked.expect(0, ""))[0]["hash"]
    );
    assert_eq!(checked.json["seed"], 77);
}

#[test]
fn a_game_outside_the_checkout_passes_until_it_has_a_pointer_width_bug() {
    let (example, game) = (checkout().join("targets/example-game"), workshop("my game"));
    let read = |name| fs::read_to_string(example.join(name)).unwrap();
    let write = |name, text: &str| fs::write(game.join(name), text).unwrap();
    let ask = |command| {
        driver::ask(
            driver::rig(&game),
            &format!(
                "{command} --game . --json --target x86_64 --target wasm-node --target cortex-m0"
            ),
        )
    };

    // One dependency is a path. The other is a git URL, at which there is nothing to build.
    let remote = workshop("empty-repository");
    for arguments in [
        "init",
        "-c user.name=rig -c user.email=rig@localhost commit --allow-empty -m empty",
    ] {
        output_of(
            Command::new("git")
                .current_dir(&remote)
                .args(arguments.split(' ')),
        );
    }
    let manifest = read("Cargo.toml")
        .replace(
            "path = \"../../sim\"",
            &format!("git = 'file://{}'", remote.display()),
        )
        .replace(
            "../conformance",
            checkout().join("targets/conformance").to_str().unwrap(),
        );
    assert!(manifest.contains("git = "));
    write("Cargo.toml", &format!("{manifest}[workspace]"));
    fs::create_dir_all(game.join("src")).unwrap();
    let source = read("src/lib.rs");

    write("src/lib.rs", &source.replace("const RIG", "const MISNAMED"));
    ask("run").expect(2, "needs `pub const RIG: Scene");

    write("src/lib.rs", &source);
    let sound = ask("run");
    assert_eq!(targets(sound.expect(0, "")).len(), 3);
    assert!(
        targets(&sound)
            .iter()
            .all(|target| target["hash"] == sound.json["hash"])
    );
    let bench = driver::ask(
        driver::rig(&game),
        "bench --game . --json --target cortex-m0",
    );
    let scene = &targets(bench.expect(0, ""))[0]["scenes"][0];
    assert!(scene["name"] == "game" && scene["median"].as_u64() > Some(1000));

    write(
        "src/lib.rs",
        &source.replace("u64::from(self.prize) * 1001", "self.prize as usize * 1001"),
    );
    let first_overflow =
        std::iter::successors(Some(4_000_000u64), |prize| Some(prize * 1001 / 1000))
            .position(|prize| prize * 1001 > u64::from(u32::MAX));
    let faulty = ask("run");
    let steps = targets(faulty.expect(1, ""))
        .iter()
        .map(|target| target["step"].clone());
    assert_eq!(
        Vec::from_iter(steps),
        [None, first_overflow, first_overflow].map(Value::from)
    );
    assert_eq!(faulty.json["hash"], sound.json["hash"]);
}

#[test]
fn an_allocator_and_soft_floats_are_found_in_real_symbols() {
    let folder = tempfile::tempdir().unwrap();
    let source = "void *malloc(unsigned);\nvoid *f(float x) { return malloc(x * x); }";
    let target = "[[target]]\nname = 'heap'\nbuild = ['mips-linux-gnu-gcc -msoft-float -c heap.c']\n\
                  program = 'heap.o'\nrun = 'true'\nfirmware = true";
    fs::write(folder.path().join("heap.c"), source).unwrap();
    fs::write(folder.path().join("heap.toml"), target).unwrap();
    driver::ask(driver::rig(folder.path()), "run --targets heap.toml")
        .expect(1, "malloc")
        .expect(1, "__mulsf3");
}
