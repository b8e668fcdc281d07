//! Too little memory, a killed run, and files that are allowed but odd.

use super::*;

const BOX: &str = "[[box]]\nstatic = true\nat = [0, 0, 0]\nsize = [8, 8, 8]\n";

fn notes(output: &Output) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&output.stderr)
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_scene_fits_in_little_memory_and_one_that_does_not_says_how_much_it_wanted() {
    let folder = Folder::new();
    let run_within = |kibibytes: u32, arguments: &str| {
        let line = format!("ulimit -d {kibibytes} && exec \"$0\" {arguments} --ticks 5");
        let mut shell = Command::new("sh");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_rubblestep")]);
        shell.current_dir(&folder.0).output().unwrap()
    };
    folder.put(
        "box.toml",
        format!("{BOX}[[hole]]\nat = [4, 4, 4]\nradius = 3"),
    );
    folder.put("huge.toml", format!("{BOX}[limits]\nbodies = 200000"));
    for (kibibytes, arguments) in [
        (65_536, "run box.toml"),
        (262_144, "netsim box.toml --players 5"),
    ] {
        let output = run_within(kibibytes, arguments);
        assert!(output.status.success(), "{output:?}");
    }
    for arguments in [
        "run huge.toml",
        "netsim huge.toml",
        "netsim box.toml --players 32",
    ] {
        let output = run_within(131_072, arguments);
        assert!(
            output.status.code() == Some(2) && notes(&output).contains("MiB were wanted"),
            "{output:?}"
        );
    }
}

#[test]
fn a_draft_that_a_killed_run_left_is_removed_and_one_in_use_is_not() {
    let folder = Folder::new();
    folder.put("box.toml", BOX);
    let drafts = [".out.draft-left", ".out.draft-busy", ".other.draft-left"];
    drafts.iter().for_each(|name| folder.put(name, "half"));
    let busy = fs::File::open(folder.0.path().join(drafts[1])).unwrap();
    busy.lock().unwrap();
    folder.says("run box.toml --ticks 0 --save out");
    assert_eq!(
        drafts.map(|name| folder.0.path().join(name).exists()),
        [false, true, true]
    );
}

#[test]
fn a_hinges_range_in_degrees_is_questioned() {
    let folder = Folder::new();
    let door = "[[box]]\nname = 'door'\nat = [8, 0, 0]\nsize = [4, 1, 8]\n[[joint]]\nkind = 'hinge'\na = 'door'\nat = [8, 0, 4]";
    for (range, is_odd) in [("[0, 90]", true), ("[-3.1416, 3.1416]", false)] {
        folder.put("door.toml", format!("{BOX}{door}\nrange = {range}"));
        let output = folder.command("run door.toml --ticks 1");
        assert!(output.status.success());
        assert_eq!(
            notes(&output).contains("line 9: a hinge's `range` is in radians"),
            is_odd,
            "{output:?}"
        );
    }
}

#[test]
fn an_export_can_be_read_back_fits_the_editor_and_keeps_its_surfaces() {
    let folder = Folder::new();
    folder.put_vox("wide.vox", &[("wide", [-701, 0, 0], [1400, 1, 1], 3)]);
    let surface = b"MATL\x08\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0";
    let mut file = [&folder.get("wide.vox")[..], surface].concat();
    file[16..20].fill(0);
    folder.put("wide.vox", file);
    folder.put(
        "far.toml",
        "scene = 'wide.vox'\n[[box]]\nat = [50000, 0, 0]\nsize = [2, 2, 2]",
    );
    let output = folder.command("run far.toml --ticks 0 --export out.vox");
    assert!(
        notes(&output).contains("too far from the rest: 1"),
        "{output:?}"
    );
    let exported = folder.get("out.vox");
    assert_eq!(Vox::read(&exported).unwrap().size(), [1400, 1, 1]);
    assert!(exported.windows(surface.len()).any(|it| it == surface));
    // The centres of the first and the last of its six models.
    for centre in ["-572 0 0", "640 0 0"] {
        assert!(
            exported
                .windows(centre.len())
                .any(|it| it == centre.as_bytes()),
            "{centre}"
        );
    }
}
