//! The committed header is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.join("src/lib.rs"));
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rubblestep.h");
    builder.generate().unwrap().write_to_file(&fresh);
    let committed = folder.join("include/rubblestep.h");
    let lines = |path| {
        std::fs::read_to_string(path)
            .unwrap_or_default()
            .replace('\r', "")
    };
    assert!(
        lines(&fresh) == lines(&committed),
        "to renew it: cp {} {}",
        fresh.display(),
        committed.display()
    );
}
