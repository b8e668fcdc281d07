//! The command, run as a user runs it.

mod accidents;
mod fire;
mod mods;
mod stored;

use std::fs;
use std::process::{Command, Output};

use rubblestep_desktop::vox::{self, Palette, Vox};
use rubblestep_desktop::{Bounds, Cell, Scenery, VoxelMap};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A 3×3×20 pillar, cut through at height 8.5: the layers 7 to 9 go, and 4 voxels each of 6 and
/// 10 stay at the corners.
const PILLAR: &str = "physics = false
ticks = 6

[[box]]
static = true
at = [0, 0, 0]
size = [3, 3, 20]

[[hole]]
tick = 2
at = [1.5, 1.5, 8.5]
radius = 2.25
";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn put_vox(&self, name: &str, blocks: &[(&str, Cell, Cell, u16)]) {
        let object = |&(name, at, size, colour): &(&str, Cell, Cell, u16)| {
            let mut volume = VoxelMap::default();
            volume.fill(Bounds::new(at, size), colour);
            (name.to_string(), volume)
        };
        self.put(
            name,
            vox::write(
                &blocks.iter().map(object).collect::<Vec<_>>(),
                &Palette::default(),
            ),
        );
    }

    fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rubblestep"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    #[track_caller]
    fn says(&self, arguments: &str) -> String {
        let output = self.command(arguments);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.says(&format!("{arguments} --json"))).unwrap()
    }

    /// The report of a scenario, whose replica must agree and whose voxels must add up.
    #[track_caller]
    fn run(&self, scenario: impl AsRef<[u8]>) -> Value {
        self.put("it.toml", scenario);
        let report = self.json("run it.toml");
        let count = |key| report[key].as_u64().unwrap();
        assert_eq!(
            count("start_voxels"),
            count("voxels") + count("removed") + count("dust")
        );
        assert_eq!(report["hash"].as_str().unwrap(), report["replica_hash"]);
        report
    }

    #[track_caller]
    fn refusal(&self, arguments: &str) -> String {
        let output = self.command(arguments);
        assert_eq!(
            (output.status.code(), output.stdout.len()),
            (Some(2), 0),
            "{output:?}"
        );
        String::from_utf8(output.stderr).unwrap()
    }
}

fn body_sizes(report: &Value) -> Vec<u64> {
    report["bodies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|body| body["voxels"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_cut_pillar_loses_its_top() {
    let folder = Folder::new();
    let report = folder.run(PILLAR);
    assert_eq!(
        [
            &report["tick"],
            &report["removed"],
            &report["static_voxels"]
        ],
        [6, 37, 58]
    );
    assert_eq!(
        (&report["size"], body_sizes(&report)),
        (&json!([3, 3, 20]), vec![85])
    );
    let height = report["bodies"][0]["position"][2].as_f64().unwrap();
    assert!((height - (81.0 * 15.5 + 4.0 * 10.5) / 85.0).abs() < 1e-6);

    let before = folder.json("run it.toml --ticks 2");
    assert_eq!(
        [&before["tick"], &before["removed"], &before["commands"]],
        [2, 0, 0]
    );
    assert_ne!(before["hash"], report["hash"]);
    assert!(folder.says("run it.toml").contains("replica agrees"));
}

#[test]
fn only_the_ground_anchors_wherever_the_scene_lies() {
    let folder = Folder::new();
    let report = folder.run(
        "physics = false
        box = [{ static = true, at = [-101, -7, -13], size = [1, 1, 23] }]
        hole = [{ at = [-100.5, -6.5, -3.5], radius = 0.5 }, { at = [-100.5, -6.5, 3.5], radius = 0.5 }]",
    );
    assert_eq!(
        (&report["static_voxels"], body_sizes(&report)),
        (&json!(6), vec![9, 6])
    );
    assert_eq!(report["bodies"][0]["position"], json!([-100.5, -6.5, -8.5]));
}

#[test]
fn the_larger_part_of_a_body_keeps_its_name() {
    let report = Folder::new().run(
        "physics = false
        box = [{ name = 'rod', at = [0.25, 0, 9], size = [20, 1, 1], turn = [0, 0, 90] }]
        hole = [{ at = [10.25, -4, 9.5], radius = 0.75 }]",
    );
    assert_eq!(body_sizes(&report), [14, 5]);
    assert_eq!(
        [&report["bodies"][0]["name"], &report["bodies"][1]["name"]],
        [&json!("rod"), &Value::Null]
    );
}

#[test]
fn holes_come_as_boxes_capsules_and_blasts() {
    let folder = Folder::new();
    let wall = "physics = false\nbox = [{ static = true, at = [0, 0, 0], size = [30, 30, 30], hardness = 'medium' }]\n";
    for (hole, removed) in [
        ("[[hole]]\nat = [15, 15, 15]\nsize = [2, 4, 6]", 48),
        (
            "[[hole]]\nat = [15, 15, 30]\nsize = [2, 40, 6]\nturn = [90, 0, 0]",
            2 * 6 * 20,
        ),
        (
            "[[hole]]\nat = [15, 15, 15]\nsize = [2, 4, 6]\nhardness = 'soft'",
            0,
        ),
        (
            "[[hole]]\nat = [5.5, 5.5, 5.5]\nto = [15.5, 5.5, 5.5]\nradius = 1",
            11 * 5 + 2,
        ),
        ("[[blast]]\nat = [5.5, 5.5, 5.5]\nradius = [9, 1, 0]", 7),
    ] {
        assert_eq!(
            folder.run(format!("{wall}{hole}"))["removed"],
            removed,
            "{hole}"
        );
    }
    let ragged = |seed| {
        folder.run(format!(
            "seed = {seed}\n{wall}[[hole]]\nat = [9, 9, 9]\nradius = 7\nragged = 2"
        ))
    };
    assert_eq!(ragged(1), ragged(1));
    assert_ne!(ragged(1)["hash"], ragged(2)["hash"]);
}

#[test]
fn teardown_materials_resist_by_palette_row() {
    let folder = Folder::new();
    let [wood, brick, metal, rock] = [(0, 57), (1, 89), (2, 169), (3, 41)]
        .map(|(x, colour)| ("", [x * 2, 0, 0], [1, 1, 1 << x], colour));
    folder.put_vox("row.vox", &[wood, brick, metal, rock]);
    let removed = |materials: &str, radius: &str| {
        let hole = format!("[[hole]]\nat = [0, 0, 0]\nradius = {radius}");
        folder.run(format!(
            "physics = false\nscene = 'row.vox'\nmaterials = '{materials}'\n{hole}"
        ))["removed"]
            .clone()
    };
    assert_eq!(
        ["[50, 0, 0]", "[50, 50, 0]", "50"].map(|radius| removed("teardown", radius)),
        [1, 3, 7]
    );
    assert_eq!(removed("uniform", "[50, 0, 0]"), 15);
}

#[test]
fn objects_become_bodies_and_joints_break_with_their_voxel() {
    let folder = Folder::new();
    folder.put_vox(
        "gate.vox",
        &[
            ("post", [0; 3], [2, 2, 12], 1),
            ("gate", [2, 0, 2], [8, 2, 8], 2),
        ],
    );
    let gate = "physics = false\nscene = 'gate.vox'\n[[object]]\nname = 'gate'\n[[joint]]\nkind = 'hinge'\na = 'gate'\nat = [2, 0.5, 5.5]\n";
    let report = folder.run(gate);
    assert_eq!([&report["static_voxels"], &report["joints"]], [48, 1]);
    assert_eq!(report["bodies"][0]["name"], "gate");
    assert_eq!(report["bodies"][0]["position"], json!([6.0, 1.0, 6.0]));
    assert_eq!(
        folder.run(format!(
            "{gate}[[hole]]\nat = [2.5, 0.5, 5.5]\nradius = 0.5"
        ))["joints"],
        0
    );
}

#[test]
fn boxes_and_paint_keep_their_colours_in_an_export() {
    let folder = Folder::new();
    folder.put_vox("wall.vox", &[("", [0; 3], [9, 1, 9], 77)]);
    folder.run(
        "physics = false
        scene = 'wall.vox'
        box = [{ static = true, at = [8, 0, 0], size = [2, 1, 1], colour = '#010203' }]
        paint = [{ at = [4.5, 0.5, 4.5], radius = 1, colour = [9, 8, 7] }]",
    );
    folder.says("run it.toml --export out.vox");
    let bytes = folder.get("out.vox");
    let scene = Vox::read(&bytes).unwrap();
    let volume = scene.volume().unwrap();
    let count = |rgba| {
        volume
            .voxels()
            .filter(|&(_, number)| scene.palette().colour(number as u8) == rgba)
            .count()
    };
    assert_eq!([count([1, 2, 3, 255]), count([9, 8, 7, 255])], [2, 5]);
    assert_eq!((volume.count(), volume.get([0; 3])), (82, 77));
}

#[test]
fn more_materials_than_a_palette_still_hold_together() {
    let layer = |z| {
        format!(
            "[[box]]\nstatic = true\nat = [0, 0, {z}]\nsize = [2, 1, 1]\ndensity = {}\n",
            z + 1
        )
    };
    let tower: String = (0..600).map(layer).collect();
    let holes = "[[hole]]\nat = [0.5, 0.5, 400.5]\nradius = 0.5\n[[hole]]\nat = [1, 0.5, 10.5]\nradius = 0.75";
    let folder = Folder::new();
    assert_eq!(
        body_sizes(&folder.run(format!("physics = false\n{tower}{holes}"))),
        [589 * 2 - 1]
    );
    folder.says("run it.toml --export out.vox");
    assert_eq!(folder.json("info out.vox")["voxels"], 1197);
}

#[test]
fn a_debris_limit_clears_pieces_away() {
    let posts = (0..6).map(|n| format!("[[box]]\nstatic = true\nat = [{0}, 0, 0]\nsize = [1, 1, 9]\n[[hole]]\ntick = {n}\nat = [{0}.5, 0.5, 1.5]\nradius = 0.5\n", 3 * n));
    let report = Folder::new().run(format!(
        "physics = false\n[limits]\ndebris = 2\n{}",
        posts.collect::<String>()
    ));
    assert_eq!(
        (body_sizes(&report), &report["dust"]),
        (vec![7, 7], &json!(28))
    );
}

#[test]
fn a_barrage_follows_its_seed_and_writes_files() {
    let folder = Folder::new();
    folder.put_vox("wall.vox", &[("", [0; 3], [60, 3, 40], 5)]);
    let report = folder.json("run wall.vox --png out.png --export out.vox");
    assert!(report["removed"].as_u64().unwrap() > 500);
    assert_eq!(folder.json("run wall.vox"), report);
    assert_ne!(folder.json("run wall.vox --seed 1")["hash"], report["hash"]);
    assert!(folder.get("out.png").starts_with(b"\x89PNG"));
    assert_eq!(folder.json("info out.vox")["voxels"], report["voxels"]);
}

#[test]
fn the_demo_needs_no_file() {
    let folder = Folder::new();
    let said = folder.says("demo --out new/place --pixels 64");
    assert!(
        said.contains("demo.gif") && said.contains("replica agrees"),
        "{said}"
    );
    assert_ne!(
        folder.get("new/place/before.png"),
        folder.get("new/place/after.png")
    );
    let line = said
        .lines()
        .find(|line| line.starts_with("bodies"))
        .unwrap();
    let counts: Vec<u32> = line
        .split(' ')
        .filter_map(|word| word.parse().ok())
        .collect();
    assert!(
        counts[0] > 4 && counts[0] == counts[1],
        "it must break and settle: {line}"
    );
}

#[test]
fn scenarios_read_the_same_however_they_were_saved() {
    let folder = Folder::new();
    let plain = folder.run(PILLAR);
    let utf16: Vec<u8> = format!("\u{FEFF}{PILLAR}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        format!("\u{FEFF}{}", PILLAR.replace('\n', "\r\n")).into_bytes(),
        PILLAR
            .replace("= 6", "= 6.0")
            .replace("20]", "2e1,]")
            .into_bytes(),
        [b"# caf\xE9\n", PILLAR.as_bytes()].concat(),
        PILLAR.replace(" = ", "\u{A0}=\u{A0}").into_bytes(),
        utf16,
    ] {
        assert_eq!(folder.run(saved), plain);
    }
    folder.put_vox("users/new é.vox", &[("", [0; 3], [2, 2, 2], 1)]);
    for path in [
        r#""users\new é.vox""#,
        r#"".\users\\new \u00e9.vox""#,
        r"'users\new é.vox'",
    ] {
        assert_eq!(folder.run(format!("scene = {path}"))["voxels"], 8, "{path}");
    }
}

#[test]
fn bad_scenarios_name_the_file_the_line_and_the_cause() {
    let folder = Folder::new();
    folder.put_vox("car.vox", &[("wheel", [0; 3], [2; 3], 1)]);
    let cube = "[[box]]\nname = 'cube'\nat = [0, 0, 0]\nsize = [2, 2, 2]\n";
    let far = "[[box]]\nstatic = true\nsize = [1, 1, 1]\nat = ";
    for (scenario, words) in [
        (
            "\n[[hole]]\nraduis = 3",
            r#"line 3: unknown key "raduis"; did you mean "radius"?"#,
        ),
        (
            "[[hole]]\nat = [0, 0, 0]\nradius = nan",
            "line 3: `radius` is NaN",
        ),
        (
            "[[hole]]\nat = [0, 0]\nradius = 1",
            "line 2: `at` must hold 3 numbers",
        ),
        (
            "[[hole]]\nradius = 1",
            "line 1: this table needs the key `at`",
        ),
        ("[[hole]]\nticks = 1", "belongs above the first table"),
        ("\u{1}\0", "binary data"),
        (
            &"a.b.c = 1\n".repeat(60_000),
            "line 50001: over the limit of 100000 tables",
        ),
        (&format!("{} = 1", "k".repeat(5000)), "k … k"),
        ("ticks = 1.5", "line 1: `ticks` must be a whole number"),
        ("ticks = '5'", "must be a number, not this string"),
        ("\nticks = = 1", "line 2: not valid TOML"),
        ("materials = 'tear down'", r#"did you mean "teardown"?"#),
        ("scene = 'absent.vox'", "absent.vox"),
        (
            "scene = 'car.vox'\n[[object]]\nname = 'weel'",
            r#"line 2: the scene has no object "weel"; did"#,
        ),
        (
            &format!("{cube}{cube}"),
            "line 6: `name` is \"cube\", which another",
        ),
        (
            &format!("{cube}[[joint]]\na = 'cub'"),
            "line 6: `a` is \"cub\", which names no body",
        ),
        (
            &format!("{cube}[[joint]]\na = 'cube'\nat = [50, 0, 0]"),
            "line 5: no voxel of \"cube\"",
        ),
        (&format!("{far}[0.5, 0, 0]"), "line 4: `at` must be whole"),
        (
            &format!("{far}[0, 0, 0]\n{far}[9000, 0, 0]"),
            "line 5: over the limit of 8184",
        ),
        (
            "[[box]]\nat = [0, 0, 0]\nsize = [8000, 8000, 8000]",
            "line 1: over the limit of 2097152 bricks",
        ),
        (
            "scene = 'car.vox'\n[limits]\nbodies = 1\n[[box]]\nat = [0, 0, 0]\nsize = [1, 1, 1]",
            "[limits]",
        ),
    ] {
        folder.put("bad.toml", scenario);
        let message = folder.refusal("run bad.toml --json --export out.vox");
        assert!(
            message.contains("bad.toml") && message.contains(words),
            "{message} lacks {words}"
        );
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
    }
}

#[test]
fn no_output_is_written_unless_all_can_be() {
    let folder = Folder::new();
    folder.put_vox("wall.vox", &[("", [0; 3], [9, 3, 9], 5)]);
    folder.put("old.png", "old");
    let wall = folder.get("wall.vox");
    assert!(
        folder
            .refusal("run wall.vox --png old.png --export no/out.vox")
            .contains("no/out.vox")
    );
    assert!(
        folder
            .refusal("run wall.vox --export ./wall.vox")
            .contains("input")
    );
    assert_eq!(
        (folder.get("old.png"), folder.get("wall.vox")),
        (b"old".into(), wall)
    );
}

#[test]
fn names_stay_text() {
    let (folder, name) = (Folder::new(), "\u{1B}[2J\"{x}\n門");
    folder.put_vox("odd.vox", &[(name, [0; 3], [1; 3], 1)]);
    assert_eq!(folder.json("info odd.vox")["names"], json!([name]));
    assert!(folder.says("info odd.vox").contains("\\u{1b}[2J\"{x}\\n門"));
    assert!(!folder.refusal("info \u{1B}[2J.vox").contains('\u{1B}'));
}

#[test]
fn likely_mistakes_get_a_note() {
    let folder = Folder::new();
    for (scenario, words) in [
        ("", "the world is empty"),
        (&PILLAR.replace("= 6", "= 2"), "line 9: tick 2 is not"),
    ] {
        folder.put("it.toml", scenario);
        let output = folder.command("run it.toml");
        assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains(words));
    }
}

#[test]
fn nothing_in_the_town_floats() {
    let mut left = Scenery::town().voxels().clone();
    let mut front = vec![[0; 3]];
    while let Some(cell) = front.pop() {
        if left.get(cell) != 0 {
            left.set(cell, 0);
            let [x, y, z] = cell;
            front.extend(
                [-1, 1]
                    .iter()
                    .flat_map(|n| [[x + n, y, z], [x, y + n, z], [x, y, z + n]]),
            );
        }
    }
    assert_eq!(left.bounds(), None);
}

#[test]
fn any_number_of_threads_gives_the_same_report() {
    let cube = |n: u32| {
        let [x, y, z] = [n % 5 * 5 + n / 25, n / 5 % 5 * 5, n / 25 * 6];
        format!("[[box]]\nat = [{x}, {y}, {z}]\nsize = [4, 4, 4]\n")
    };
    let folder = Folder::new();
    folder.put(
        "it.toml",
        format!("ticks = 40\n{}", (0..150).map(cube).collect::<String>()),
    );
    let [one, three] = [1, 3].map(|count| folder.json(&format!("run it.toml --threads {count}")));
    assert_eq!(one, three);
    assert!(
        folder
            .refusal("run it.toml --threads 0")
            .contains("--threads")
    );
    let told = folder.command("run it.toml --times").stderr;
    assert!(String::from_utf8(told).unwrap().contains(" ms, worst "));
}
