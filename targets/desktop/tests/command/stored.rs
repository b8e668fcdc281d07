//! Snapshots, recordings and films, made and read by the command.

use rubblestep::file::{FORMAT_VERSION, Header, RULES_VERSION};
use rubblestep::{BodyDef, BodyKind, Snapshot, World, script};
use serde_json::{Value, json};

use super::Folder;

const YARD: &str = "ticks = 90
impact_damage = true
seed = 4
box = [
  { static = true, at = [0, 0, 0], size = [4, 4, 30] },
  { name = 'crate', at = [6, 0, 12], size = [5, 4, 3], spin = [1, 2, 0] },
  { name = 'lamp', at = [12, 0, 20], size = [2, 2, 2] },
]
joint = [{ kind = 'rope', a = 'lamp', at = [13, 1, 21], to = [3, 1, 28] }]
blast = [{ tick = 10, at = [1, 2, 9], radius = 4, ragged = 1 }]
paint = [{ tick = 30, at = [2, 2, 2], radius = 3, colour = '#ff0000' }]
hole = [{ tick = 50, at = [2, 2, 1], radius = 1.5, ragged = 1 }]
";

fn yard() -> (Folder, Value) {
    let folder = Folder::new();
    folder.put("yard.toml", YARD);
    let report = folder.json("run yard.toml --record yard.rec --save end.snap");
    (folder, report)
}

/// The JSON of a command that must find a difference.
fn differing(folder: &Folder, arguments: &str) -> Value {
    let output = folder.command(arguments);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn near(value: &Value, expected: f64, within: f64) -> bool {
    (value.as_f64().unwrap() - expected).abs() <= within
}

#[test]
fn a_resumed_run_reports_as_one_run_does() {
    let (folder, whole) = yard();
    for ticks in [0, 10, 11, 50, 90] {
        folder.says(&format!("run yard.toml --ticks {ticks} --save part.snap"));
        assert_eq!(
            folder.json("run yard.toml --resume part.snap --save part.snap"),
            whole
        );
        assert_eq!(folder.get("part.snap"), folder.get("end.snap"));
    }
    assert!(
        folder
            .refusal("run yard.toml --resume end.snap --ticks 5")
            .contains("at tick 90")
    );
    assert!(
        folder
            .refusal("run yard.toml --resume yard.rec")
            .contains("yard.rec: a recording, not")
    );
    assert!(
        folder
            .refusal("run yard.toml --save a --record a")
            .contains("the same file")
    );
}

#[test]
fn a_replay_reports_as_the_run_did() {
    let (folder, whole) = yard();
    let part = folder.json("run yard.toml --ticks 41 --save part.snap");
    for verify in ["", " --verify"] {
        assert_eq!(folder.json(&format!("replay yard.rec{verify}")), whole);
        assert_eq!(
            folder.json(&format!("replay yard.rec --ticks 41{verify}")),
            part
        );
    }
    script::assert_replays(&folder.get("yard.rec"));
    folder.says("run yard.toml --resume part.snap --record late.rec");
    assert_eq!(folder.json("replay late.rec --verify"), whole);
    assert_eq!(
        folder.says("diff late.rec yard.rec").trim(),
        "no difference"
    );
    assert_eq!(
        folder.says("diff part.snap yard.rec").trim(),
        "no difference"
    );
}

#[test]
fn a_recording_that_is_cut_short_or_of_other_rules_plays() {
    let (folder, whole) = yard();
    let mut file = folder.get("yard.rec");
    folder.put("cut.rec", &file[..file.len() / 2]);
    let cut = folder.json("replay cut.rec --verify");
    assert_eq!(
        cut,
        folder.json(&format!("run yard.toml --ticks {}", cut["tick"]))
    );
    assert_eq!(folder.json("info cut.rec")["cut_short"], true);

    let mut header = Header::read(&file).unwrap();
    (header.format, header.rules) = (FORMAT_VERSION, RULES_VERSION + 1);
    header.write(&mut &mut file[..]).unwrap();
    folder.put("old.rec", &file);
    assert!(
        folder
            .refusal("replay old.rec --verify")
            .contains("played but not simulated")
    );
    assert_eq!(folder.json("replay old.rec")["bodies"], whole["bodies"]);
    let [played, run] =
        ["replay old.rec", "run yard.toml"].map(|it| folder.json(&format!("{it} --ticks 42")));
    assert_eq!(played["hash"], run["hash"]);
    let height = run["bodies"][1]["position"][2].as_f64().unwrap();
    assert!(near(&played["bodies"][1]["position"][2], height, 0.01));

    file[200] ^= 1;
    folder.put("bad.rec", &file);
    assert!(folder.refusal("replay bad.rec").contains("bad.rec: byte "));
}

#[test]
fn verifying_names_the_first_tick_that_differs() {
    use rubblestep::recording::{Options, Recorder};
    let (mut world, mut file) = (
        World::owned(&rubblestep::Limits::new(8, 2)).unwrap(),
        Vec::new(),
    );
    let mut recorder = Recorder::new(Options::new(script::GAME), 0, []);
    recorder
        .start(&mut file, &mut world, &Default::default())
        .unwrap();
    for tick in 0..9 {
        script::tick(&mut world, &[]).unwrap();
        if tick == 6 {
            world.random().next_u32();
        }
        recorder.tick(&mut file, &mut world, &[]).unwrap();
    }
    let folder = Folder::new();
    folder.put("bug.rec", file);
    assert_eq!(
        differing(&folder, "replay bug.rec --verify --json")["differs_at"],
        6
    );
}

#[test]
fn diff_names_the_tick_the_object_and_the_field() {
    let (folder, _) = yard();
    folder.put(
        "other.toml",
        YARD.replace("radius = 1.5, ragged = 1", "radius = 3"),
    );
    folder.says("run other.toml --record other.rec --save other.snap");
    let found = differing(&folder, "diff yard.rec other.rec --json");
    assert_eq!(found["tick"], 50);
    assert!(
        found["field"]
            .as_str()
            .is_some_and(|field| !field.is_empty())
    );
    assert_eq!(
        differing(&folder, "diff end.snap other.snap --json")["tick"],
        90
    );

    folder.put(
        "other.toml",
        YARD.replace("spin = [1, 2, 0]", "spin = [1, 3, 0]"),
    );
    folder.says("run other.toml --record other.rec");
    let found = differing(&folder, "diff yard.rec other.rec --json");
    assert_eq!(
        [&found["tick"], &found["object"], &found["field"]],
        [&json!(0), &json!("motion of body 4"), &json!("spin[1]")]
    );

    folder.says("run yard.toml --ticks 70 --record short.rec");
    assert_eq!(
        differing(&folder, "diff short.rec yard.rec --json")["tick"],
        70
    );
    assert!(
        folder
            .refusal("diff short.rec end.snap")
            .contains("share no moment")
    );
    assert!(
        folder
            .refusal("diff end.snap yard.toml")
            .contains("yard.toml: neither")
    );
}

#[test]
fn a_level_loads_in_the_memory_that_info_gives() {
    let folder = Folder::new();
    let prefab = "[[box]]\nname = 'barrel'\nprefab = true\nat = [0, 0, 0]\nsize = [3, 3, 5]";
    folder.put("level.toml", format!("{}{prefab}", super::PILLAR));
    let report = folder.json("run level.toml --ticks 0 --save level.snap");
    assert_eq!(
        (&report["voxels"], &report["bodies"]),
        (&json!(180), &json!([]))
    );
    let (info, file) = (folder.json("info level.snap"), folder.get("level.snap"));
    assert_eq!(
        (&info["names"], &info["needs"]["bricks"]),
        (&json!(["barrel"]), &json!(4))
    );
    let level = Snapshot::open(&file).unwrap();
    let mut memory = vec![0; info["memory"].as_u64().unwrap() as usize];
    level
        .load(&mut World::new(&level.summary().needs, &mut memory).unwrap())
        .unwrap();

    let mut world = World::owned(&rubblestep::Limits::new(8, 4)).unwrap();
    level.load(&mut world).unwrap();
    let barrel = level.body_named("barrel").unwrap().unwrap();
    let copy = world
        .edit()
        .spawn_prefab(&BodyDef::new(BodyKind::Dynamic), barrel)
        .unwrap();
    assert_eq!(world.body(copy).unwrap().voxels(), 45);
}

#[test]
fn joints_take_their_forces_in_newtons() {
    // A kilogram a voxel, so this weighs 78.5 N.
    let weight =
        "ticks = 30\nground = false\n[[box]]\nname = 'it'\nat = [0, 0, 0]\nsize = [2, 2, 2]\n";
    let rope = "[[joint]]\nkind = 'rope'\na = 'it'\nat = [1, 1, 1]\nto = [1, 1, 9]\nbreak_force =";
    let folder = Folder::new();
    for (force, joints) in [(60, 0), (120, 1)] {
        assert_eq!(
            folder.run(format!("{weight}{rope} {force}"))["joints"],
            joints
        );
    }
    // Ten voxels of a kilogram each, with their centre 0.45 m from the hinge: 44 N m.
    let arm = weight.replace("[2, 2, 2]", "[10, 1, 1]");
    let hinge = "[[joint]]\nkind = 'hinge'\na = 'it'\nat = [0.5, 0.5, 0.5]\naxis = [0, 1, 0]\nmotor_force =";
    for (torque, holds) in [(35, false), (55, true)] {
        let report = folder.run(format!("{arm}{hinge} {torque}"));
        assert_eq!(
            near(&report["bodies"][0]["position"][2], 0.5, 0.2),
            holds,
            "{report}"
        );
    }
}

#[test]
fn a_film_lasts_as_long_as_the_run_and_shows_it_move() {
    let (folder, _) = yard();
    for command in ["run yard.toml", "replay yard.rec"] {
        folder.says(&format!("{command} --ticks 30 --gif it.gif --pixels 48"));
        let file = folder.get("it.gif");
        let frames = gif::Decoder::new(&file[..]).unwrap().into_iter();
        let delays: Vec<u16> = frames.map(|frame| frame.unwrap().delay).collect();
        assert_eq!(delays, [[5; 10].as_slice(), &[150]].concat());
    }
}

#[test]
fn a_scenario_of_the_first_release_still_runs() {
    let folder = Folder::new();
    folder.put(
        "old.toml",
        include_bytes!("../../../../tests/files/format1/every_key.toml"),
    );
    let report: serde_json::Value =
        serde_json::from_str(&folder.says("run old.toml --json")).unwrap();
    let count = |key: &str| report[key].as_u64().unwrap();
    assert_eq!((count("tick"), count("joints")), (20, 6));
    assert_eq!(
        count("voxels") + count("removed") + count("dust"),
        20 * 4 * 20 + 5 * 27
    );
    assert!(count("removed") > 50);
}

#[test]
fn the_scenarios_of_format_2_still_run() {
    let folder = Folder::new();
    let collapse = folder.run(include_bytes!(
        "../../../../tests/files/format2/collapse.toml"
    ));
    assert!(collapse["tick"] == 75 && collapse["fractures"].as_u64().unwrap() > 0);
    let house = folder.run(include_bytes!("../../../../tests/files/rules2/house.toml"));
    assert!(house["tick"] == 420 && house["flames"].as_u64().unwrap() > 0);
}
