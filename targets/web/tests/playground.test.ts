import { readFileSync } from "node:fs";
import { join } from "node:path";

import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";

import { run } from "../tools/cargo.ts";
import { serve, type Site } from "./browser.ts";
import { Visitor } from "./visitor.ts";
import { cube } from "./vox.ts";

const COMMAND = ["run", "--quiet", "--release", "--package=rubblestep-desktop", "--"];
/** Places in the town, as shares of a pane. */
const OFFICE = [0.5, 0.48] as const;
const HOUSE = [0.35, 0.58] as const;

let site: Site;
let visitor: Visitor;
let faults: string[];

beforeAll(async () => {
  run("cargo", ...COMMAND, "--version");
  site = await serve();
});
afterAll(() => site.close());
beforeEach(async () => {
  faults = [];
  visitor = new Visitor(await site.open(faults));
});
afterEach(async () => {
  await visitor.page.close();
  expect(faults).toEqual([]);
});

/** The download must simulate natively to the voxels that the page shows, once those are still. */
async function verifyDownload(): Promise<{ commands: number; note: string }> {
  let before = "";
  let now = (await visitor.agreement()).voxelHash;
  let [file, note] = ["", ""];
  while (now !== before) {
    file = await visitor.download();
    note = await visitor.page.innerText("#message");
    [before, now] = [now, (await visitor.panes())[0].voxelHash];
  }
  const report: unknown = JSON.parse(
    run("cargo", ...COMMAND, "replay", "--verify", "--json", file),
  );
  const tick = Number(/ to ([\d,]+) in /.exec(note)?.[1]?.replaceAll(",", ""));
  expect(report).toMatchObject({ hash: now, replica_hash: now, tick });
  return { ...(report as { commands: number }), note };
}

test.for(["Rollback", "Hybrid"])("%s: peers agree through every upset", async (mode) => {
  const { page } = visitor;
  await page.getByText(mode, { exact: true }).click();
  await page.waitForSelector(`body[data-mode=${mode.toLowerCase()}]`);
  await page.getByLabel("Round trip").fill("200");
  await page.getByLabel("Loss").fill("10");
  const whole = await visitor.agreement();

  await visitor.blast(0, ...OFFICE);
  const rewinds = async (): Promise<boolean> => (await visitor.panes())[1].depth > 0;
  await expect.poll(rewinds).toBe(mode === "Rollback");
  await visitor.blast(1, ...HOUSE);
  await visitor.photograph(mode.toLowerCase());
  const broken = await visitor.agreement();
  expect(broken.voxelHash).not.toBe(whole.voxelHash);
  expect(broken.bodies).toBeGreaterThan(whole.bodies);

  expect(await page.innerText("#news")).not.toMatch(/differs/);
  await visitor.press("Corrupt a voxel");
  await visitor.hear(/Peer 2 was repaired.*\nPeer 2 found that its hash differs/);
  await visitor.agreement();
  expect((await verifyDownload()).commands).toBeGreaterThan(0);

  await visitor.press("Add a player");
  await visitor.hear(/Peer 3 joined/);
  await visitor.press("Drop the owner");
  await visitor.hear(/Peer 2 took over/);
  expect(await page.locator("select").first().inputValue()).toBe("3");
  // Only a rollback room's recording reaches back to the blasts under the last owner.
  const { commands, note } = await verifyDownload();
  expect(commands > 0).toBe(mode === "Rollback");
  expect(note.includes("begins at the last change")).toBe(mode === "Hybrid");
});

test("a .vox file becomes the level, and a bad one changes nothing", async () => {
  const { page } = visitor;
  const name = "<img src=x onerror=alert(1)> żółw.vox";
  await visitor.drop(name, cube(24));
  await expect.poll(() => page.textContent("#level")).toBe(name);
  expect(await page.textContent("#voxels")).toBe("13,824 voxels");
  await visitor.agreement();
  const pictures = await visitor.pictures();
  await visitor.orbit(0);
  const turned = await visitor.pictures();
  expect(turned.map((picture, pane) => picture === pictures[pane])).toEqual([false, false]);
  expect((await visitor.agreement()).removed).toBe(0);
  await visitor.blast(1, 0.5, 0.4);
  const [{ voxelHash }] = await visitor.panes();

  const bad: [string, Uint8Array, RegExp][] = [
    ["<b>cut</b>.vox", cube(24).subarray(0, 200), /^Cannot open <b>cut<\/b>\.vox: byte \d+: /],
    ["page.vox", Buffer.from("<html></html>"), /^Cannot open page\.vox: byte 0: /],
    ["nothing.vox", new Uint8Array(), /^Cannot open nothing\.vox: byte 0: /],
  ];
  for (const [file, bytes, message] of bad) {
    await visitor.drop(file, bytes);
    await expect.poll(() => page.textContent("#message")).toMatch(message);
  }
  await visitor.photograph("vox");
  expect(await page.textContent("#level")).toBe(name);
  expect((await visitor.panes())[0].voxelHash).toBe(voxelHash);
  expect((await verifyDownload()).commands).toBeGreaterThan(0);
});

test.for(["Rollback", "Hybrid"])("%s: a mod that is dropped plays on every peer", async (mode) => {
  const { page } = visitor;
  const crane = readFileSync(join(import.meta.dirname, "../../../tests/files/mods/crane.wasm"));
  await visitor.drop("cube.vox", cube(24));
  await page.getByText(mode, { exact: true }).click();
  await page.waitForSelector(`body[data-mode=${mode.toLowerCase()}]`);
  await visitor.agreement();
  await visitor.drop("cut.wasm", crane.subarray(0, 99));
  await expect.poll(() => page.innerText("#message")).toMatch(/Cannot load cut.wasm: not a mod/);
  await visitor.drop("crane.wasm", crane);
  await expect.poll(() => page.innerText("#message")).toMatch(/^Sent crane.wasm/);
  await visitor.hear(/hears from the mod: [0-9a-f]{16} was loaded/);
  for (const order of ["<b>hi</b>", "left"]) {
    await page.locator(".terminal input").last().fill(order);
    await page.keyboard.press("Enter");
  }
  const screen = (): Promise<string> => page.locator(".terminal pre").first().innerText();
  await expect.poll(screen).toMatch(/CRANE [1-9]\d+ degrees\n2> <b>hi<\/b>: try .*\n2> left/);
  await visitor.photograph(`mod-${mode}`);
  await page.locator(".terminal input").first().fill("stop");
  await page.keyboard.press("Enter");
  await visitor.agreement();
  if (mode === "Rollback") {
    const screens = [expect.arrayContaining(["2> left", "1> stop"]), [], [], []];
    expect(await verifyDownload()).toMatchObject({ mod: { failures: 0, screens } });
  }
});
