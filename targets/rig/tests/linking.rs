//! The C library and the command, linked by other toolchains and run. These need what
//! `cargo rig setup` installs, and CMake.

#[allow(dead_code, reason = "these tests play no recording")]
mod driver;
mod workshop;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use workshop::{checkout, output_of, workshop};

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
