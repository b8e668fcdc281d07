//! Scenarios that burn.

use crate::Folder;

fn wall(settings: &str, material: &str) -> String {
    format!(
        "{settings}\n[[box]]\nstatic = true\nat = [0, 0, 0]\nsize = [30, 2, 30]\n{material}\n[[fire]]\ntick = 5\nat = [15, 0, 2]\n"
    )
}

#[test]
fn a_wooden_wall_is_mostly_gone_in_a_minute_and_another_is_untouched() {
    let folder = Folder::new();
    for settings in ["ticks = 3600", "ticks = 3600\nphysics = false"] {
        assert!(
            folder.run(wall(settings, "flammable = true"))["voxels"]
                .as_u64()
                .unwrap()
                < 450
        );
    }
    assert_eq!(folder.run(wall("ticks = 600", ""))["voxels"], 1800);
}

#[test]
fn a_fire_goes_on_from_a_snapshot_and_replays() {
    let folder = Folder::new();
    let whole = folder.run(wall("ticks = 420", "flammable = true"));
    assert!(whole["flames"].as_u64() > Some(10) && whole["joints"] == 0 && whole["removed"] != 0);
    folder.says("run it.toml --ticks 200 --save half.snap");
    assert_eq!(
        folder.json("run it.toml --resume half.snap")["state_hash"],
        whole["state_hash"]
    );
    folder.says("run it.toml --record it.rec");
    assert_eq!(
        folder.json("replay it.rec --verify")["state_hash"],
        whole["state_hash"]
    );
}

#[test]
fn of_teardowns_materials_wood_burns_and_brick_does_not() {
    let folder = Folder::new();
    for (colour, settings, burns) in [
        (60, "materials = 'teardown'", true),
        (95, "materials = 'teardown'", false),
        (95, "", true),
        (60, "flammable = false", false),
    ] {
        folder.put_vox("it.vox", &[("post", [0; 3], [3, 3, 20], colour)]);
        let report = folder.run(format!(
            "scene = 'it.vox'\nticks = 300\n{settings}\n[[fire]]\nat = [0, 0, 18]"
        ));
        assert_eq!(report["removed"] != 0, burns, "{colour} {settings}");
    }
}
