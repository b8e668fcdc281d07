//! The rig on real builds. These need what `cargo rig setup` installs, and CMake.

mod driver;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use driver::Answer;
use serde_json::Value;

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

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

fn ask(arguments: &str) -> Answer {
    driver::ask(driver::rig(checkout()), arguments)
}

fn targets(answer: &Answer) -> &[Value] {
    answer.json["targets"]
        .as_array()
        .unwrap_or_else(|| panic!("{}", answer.text))
}

/// A folder outside the checkout that keeps its builds between runs.
fn workshop(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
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

/// What `targets/c/example/wall.c` must print: its scene, built through the Rust interface.
fn the_wall_in_rust() -> String {
    use rubblestep::*;
    let limits = Limits::new(256, 32);
    let mut buffer = vec![0; limits.bytes()];
    let mut kernel = Kernel::new(&limits, &mut buffer).unwrap();
    let (mut editor, brick) = (kernel.edit(), MaterialId::new(0, 1));
    editor
        .define_material(
            brick,
            &Material::new(Material::DEFAULT.colour, Hardness::Medium, 1900),
        )
        .unwrap();
    let wall = editor
        .spawn(
            &BodyDef::new(BodyKind::Static),
            &Block::new([40, 4, 24], brick),
        )
        .unwrap();
    editor
        .add_anchor(
            wall,
            VoxelBox {
                min: [0; 3],
                max: [40, 4, 1],
            },
        )
        .unwrap();
    let saw = Volume::between(Vec3::from_ints(0, 0, 9), Vec3::from_ints(40, 4, 11));
    editor.hit(&Hit::volume(saw, Hardness::Medium)).unwrap();
    let (cut, loose, hash) = (40 * 4 * 2, 40 * 4 * 13, kernel.hash());
    format!(
        "cut {cut} voxels\na piece of {loose} voxels came loose\nhost {hash:016x}\nreplica {hash:016x}\n"
    )
}

#[test]
fn the_c_and_cpp_examples_run_and_cpp_gets_its_panic() {
    let (c, build) = (checkout().join("targets/c"), workshop("c-example"));
    // It may be that of another checkout.
    fs::remove_file(build.join("CMakeCache.txt")).ok();
    output_of(
        Command::new("cmake")
            .arg("-S")
            .arg(c.join("example"))
            .arg("-B")
            .arg(&build)
            .arg("-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -Wpedantic -Werror")
            .arg("-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror"),
    );
    output_of(Command::new("cmake").arg("--build").arg(&build));
    assert_eq!(
        output_of(&mut Command::new(build.join("wall"))),
        the_wall_in_rust()
    );

    // It fails unless the three peers' hashes and resting poses are equal.
    let endings = output_of(&mut Command::new(build.join("hybrid")));
    let is_right = |line: &&str| {
        line.starts_with("6 shots, 12 bodies")
            && line.ends_with(" 0 desyncs")
            && !line.contains(" 0 checks")
    };
    assert_eq!(endings.lines().filter(is_right).count(), 3, "{endings}");

    output_of(
        Command::new("g++")
            .current_dir(&build)
            .args(["-Wall", "-Wextra", "-Werror", "-o", "panic", "-I"])
            .args([
                c.join("include"),
                c.join("tests/panic.cpp"),
                "librubblestep.a".into(),
            ]),
    );
    let printed = output_of(&mut Command::new(build.join("panic")));
    assert!(
        printed.starts_with("hook: panicked at")
            && printed.ends_with("rubble_test_panic was called"),
        "{printed}"
    );
    the_library_leaves_its_neighbours_alone(&c, &build);
}

fn the_library_leaves_its_neighbours_alone(c: &Path, build: &Path) {
    let run = |line: &str, paths: &[PathBuf]| {
        let (program, arguments) = line.split_once(' ').unwrap();
        output_of(
            Command::new(program)
                .current_dir(build)
                .args(paths)
                .args(arguments.split(' ')),
        )
    };
    let symbols = run("nm -P -g --defined-only librubblestep.a", &[]);
    let foreign = symbols
        .lines()
        .filter(|it| !it.ends_with(':') && !it.is_empty() && !it.starts_with("rubble_"));
    assert_eq!(Vec::from_iter(foreign), [""; 0]);

    let neighbour = "#[unsafe(no_mangle)] extern \"C\" fn neighbour_catches_its_panic() -> bool {
        std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err()
    }";
    fs::write(build.join("neighbour.rs"), neighbour).unwrap();
    run("rustc --crate-type staticlib neighbour.rs", &[]);
    // The neighbour has a `cbrt` of its own for the same reason, which is not under test.
    run("objcopy --localize-symbol=cbrt libneighbour.a", &[]);
    let sources = [
        "-I".into(),
        c.join("include"),
        c.join("tests/neighbours.cpp"),
    ];
    run(
        "g++ -fPIE -pie -o neighbours librubblestep.a -lm libneighbour.a",
        &sources,
    );
    let printed = output_of(&mut Command::new(build.join("neighbours")));
    assert!(
        printed.starts_with("3 from ") && printed.contains("/libm.so"),
        "{printed}"
    );
}

#[test]
fn a_c_toolchain_links_the_library_for_a_big_endian_cpu() {
    let folder = workshop("c-powerpc");
    fs::copy(
        checkout().join("targets/c/example/targets.toml"),
        folder.join("targets.toml"),
    )
    .unwrap();
    driver::ask(driver::rig(&folder), "run --targets targets.toml").expect(0, "powerpc-from-c");
    let wall = folder.join("target/cmake/wall");
    let printed = output_of(
        Command::new("qemu-ppc")
            .args(["-L", "/usr/powerpc-linux-gnu"])
            .arg(wall),
    );
    assert_eq!(printed, the_wall_in_rust());
}

fn wine(program: &Path) -> Command {
    let mut wine = Command::new("wine");
    wine.arg(program).env("WINEPREFIX", workshop("wine"));
    wine.envs([
        ("WINEDEBUG", "-all"),
        ("WINEDLLOVERRIDES", "mscoree,mshtml="),
    ]);
    wine
}

/// Builds a package for Windows with MinGW, and gives the folder that its files are in.
fn build_for_windows(manifest: &str, options: &str) -> PathBuf {
    let (folder, triple) = (workshop("mingw"), "x86_64-pc-windows-gnu");
    let mut rig = driver::rig(checkout());
    rig.args([
        "cargo",
        "build",
        "--manifest-path",
        manifest,
        "--target",
        triple,
    ]);
    output_of(
        rig.args(options.split(' '))
            .arg("--target-dir")
            .arg(&folder),
    );
    folder.join(triple)
}

#[test]
fn the_c_example_runs_under_wine() {
    let options = "-p rubblestep-c-library --release -Zbuild-std=core";
    let library =
        build_for_windows("targets/shells/Cargo.toml", options).join("release/librubblestep.a");
    let build = tempfile::tempdir().unwrap();
    let mut cmake = Command::new("cmake");
    cmake
        .arg("-S")
        .arg(checkout().join("targets/c/example"))
        .arg("-B")
        .arg(build.path());
    cmake.args([
        "-DCMAKE_SYSTEM_NAME=Windows",
        "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc",
        "-DRUBBLESTEP_CPP=OFF",
    ]);
    output_of(cmake.arg(format!("-DRUBBLESTEP_LIBRARY={}", library.display())));
    output_of(Command::new("cmake").arg("--build").arg(build.path()));
    let printed = output_of(&mut wine(&build.path().join("wall.exe")));
    assert_eq!(printed.replace('\r', ""), the_wall_in_rust());
}

#[test]
fn the_command_under_wine_plays_in_a_room_with_a_linux_peer() {
    // The scene is tiny, and optimising would be most of this test's time.
    let options = "-p rubblestep-desktop -Zbuild-std=std --config=profile.dev.opt-level=0 \
                   --config=profile.dev.debug=false \
                   --config=profile.dev.package.rubblestep.opt-level=0 \
                   --config=profile.dev.package.rubblestep-core.opt-level=0";
    let built = build_for_windows("Cargo.toml", options).join("debug");
    output_of(
        Command::new("x86_64-w64-mingw32-gcc")
            .arg(checkout().join("targets/rig/wine/bcryptprimitives.c"))
            .args(["-shared", "-ladvapi32", "-o"])
            .arg(built.join("bcryptprimitives.dll")),
    );
    let (command, scene) = (built.join("rubblestep.exe"), built.join("wall.toml"));
    let wall = "[[box]]\nat = [0, 0, 0]\nsize = [24, 6, 16]\nstatic = true";
    fs::write(&scene, wall).unwrap();

    let mut host = Command::new(env!("CARGO"))
        .current_dir(checkout())
        .args(["run", "-q", "--release", "--", "host"])
        .arg(scene)
        .args("--listen 127.0.0.1:0 --players 2 --ticks 300 --json".split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut notes = BufReader::new(host.stderr.take().unwrap()).lines();
    let address = notes.find_map(|it| Some(it.ok()?.split_once("listening on ")?.1.to_owned()));
    let joined = wine(&command)
        .args(["join", &address.unwrap(), "--json"])
        .output();
    if !joined.as_ref().is_ok_and(|it| it.status.success()) {
        host.kill().unwrap();
    }
    let [windows, linux] = [joined, host.wait_with_output()].map(|output| {
        let output = output.unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    });
    assert_eq!(windows["state_hash"].as_str().unwrap(), linux["state_hash"]);
    assert!(
        windows["tick"] == 300 && windows["repairs"] == 0,
        "{windows}"
    );
}
