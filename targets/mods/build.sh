#!/usr/bin/env bash
# Builds the example mods into a folder. It needs Node, and Rust's target wasm32-unknown-unknown.
set -euo pipefail
out=$(realpath -m "${1:?usage: build.sh FOLDER}")
cd "$(dirname "${BASH_SOURCE[0]}")"
mkdir -p "$out"

builds=${CARGO_TARGET_DIR:-$PWD/guest/target}
# Panic messages quote paths, which would differ from one machine to the next.
RUSTFLAGS="--remap-path-prefix=$(rustc --print sysroot)=rust" cargo build -q --release --examples \
    --manifest-path guest/Cargo.toml --target wasm32-unknown-unknown --target-dir "$builds"
cp "$builds/wasm32-unknown-unknown/release/examples/wrecking_race.wasm" "$out"
cp "$builds/wasm32-unknown-unknown/release/examples/tour.wasm" "$out/tour_rust.wasm"

cd assemblyscript
[[ -d node_modules ]] || npm ci --no-audit --no-fund --loglevel=error
npx asc -O examples/crane.ts -o "$out/crane.wasm"
npx asc -O examples/tour.ts -o "$out/tour_assemblyscript.wasm"
