// Building the Rust parts.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";

const WEB = join(import.meta.dirname, "..");
const CHECKOUT = join(WEB, "../..");
const TARGET = "wasm32-unknown-unknown";

/** Runs a program in the checkout and gives its output. Its messages go to the terminal. */
export function run(program: string, ...words: string[]): string {
  return execFileSync(program, words, {
    cwd: CHECKOUT,
    encoding: "utf8",
    maxBuffer: 1 << 26,
    stdio: ["ignore", "pipe", "inherit"],
  });
}

function hasTarget(): boolean {
  return existsSync(run("rustc", "--print=target-libdir", "--target", TARGET).trim());
}

/** With rustup's standard library if that can be had, and else with one built from source. */
function buildCommand(): string[] {
  if (!hasTarget()) spawnSync("rustup", ["target", "add", TARGET], { stdio: "inherit" });
  if (hasTarget()) return ["build"];
  console.warn(`rustup has no ${TARGET}: using the sources that \`cargo rig setup\` installs`);
  return ["rig", "cargo", "build", "-Zbuild-std=std,panic_abort"];
}

function targetFolder(): string {
  const metadata = run("cargo", "metadata", "--no-deps", "--format-version=1");
  return (JSON.parse(metadata) as { target_directory: string }).target_directory;
}

/** Builds the `rubblestep` command, and gives its path. */
export function commandPath(): string {
  run("cargo", "build", "--quiet", "--release", "--package=rubblestep-desktop");
  return join(targetFolder(), "release/rubblestep");
}

/** Builds `generated/room.wasm`. */
export function buildModule(): void {
  run("cargo", ...buildCommand(), "--release", "--package=rubblestep-web", `--target=${TARGET}`);
  mkdirSync(join(WEB, "generated"), { recursive: true });
  copyFileSync(
    join(targetFolder(), TARGET, "release/rubblestep_web.wasm"),
    join(WEB, "generated/room.wasm"),
  );
}
