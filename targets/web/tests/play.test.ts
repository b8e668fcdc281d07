// The game: alone, with friends through the command's relay on loopback, and on a phone.

import { join } from "node:path";

import type { BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { commandPath } from "../tools/cargo.ts";
import { launch } from "../tools/relay.ts";
import { serve, type Site } from "./browser.ts";

const SMALL = { viewport: { width: 800, height: 450 }, deviceScaleFactor: 0.6 };
const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

let site: Site;
let command: string;

beforeAll(async () => {
  command = commandPath();
  site = await serve();
});
afterAll(() => site.close());

/** Each is in a browser context of its own. */
async function enter(
  faults: string[],
  hash = "",
  device: BrowserContextOptions = SMALL,
): Promise<Page> {
  const page = await site.open(faults, `play.html${hash}`, device);
  onTestFinished(() => page.close());
  await page.waitForSelector("body[aria-busy=false]");
  return page;
}

async function photograph(page: Page, name: string): Promise<void> {
  await page.screenshot({ path: join(import.meta.dirname, `../screenshots/play-${name}.png`) });
}

async function scores(page: Page): Promise<Record<string, number>> {
  const pairs = (await page.innerText("#scores")).split(" · ").map((it) => it.split(" "));
  return Object.fromEntries(
    pairs.map(([name = "", score = ""]) => [name, Number(score.replaceAll(",", ""))]),
  );
}

async function check(page: Page): Promise<{ tick: number; text: string }> {
  const text = await page.innerText("#check");
  return { tick: Number(/tick (\d+)/.exec(text)?.[1]), text };
}

/** Waits until both have shown their hash of one tick that is still to come. */
async function expectAgreement(one: Page, other: Page): Promise<void> {
  const since = Math.max((await check(one)).tick, (await check(other)).tick);
  const seen = [new Map<number, string>(), new Map<number, string>()] as const;
  const common = async (): Promise<number | undefined> => {
    const checks = await Promise.all([one, other].map(check));
    checks.forEach(({ tick, text }, side) => seen[side]?.set(tick, text));
    return [...seen[0].keys()].find((tick) => tick > since && seen[1].has(tick));
  };
  await expect.poll(common).toBeDefined();
  const tick = (await common()) ?? 0;
  expect(seen[0].get(tick)).toMatch(/hash [0-9a-f]{16}$/);
  expect(seen[0].get(tick)).toBe(seen[1].get(tick));
}

/** Turns on the spot and fires, until that scores. */
async function shell(page: Page): Promise<void> {
  const before = (await scores(page)).You ?? 0;
  await page.keyboard.press("2");
  const fire = async (): Promise<number | undefined> => {
    await page.keyboard.press("f");
    await page.keyboard.down("ArrowLeft");
    return (await scores(page)).You;
  };
  await expect.poll(fire, { interval: 700 }).toBeGreaterThan(before);
  await page.keyboard.up("ArrowLeft");
}

test("friends join by a link, and play on when the first tab is hidden and then closed", async () => {
  const [relay, faults] = [await launch(command), [] as string[]];
  onTestFinished(() => relay.stop());
  const first = await enter(faults, `#relay=ws://${relay.address}`);
  await first.click("#invite");
  const { hash } = new URL(await first.inputValue("#link"));
  await first.keyboard.press("Escape");
  await first.keyboard.press("e");
  await first.waitForSelector("body.driving");
  await first.keyboard.down("w");

  const second = await enter(faults, hash);
  await first.keyboard.up("w");
  await shell(second);
  await expect.poll(async () => (await scores(first)).Blue).toBeGreaterThan(0);
  await expectAgreement(first, second);
  await photograph(second, "friends");

  // A hidden tab gets no frames, which a headless browser has to be told.
  await first.evaluate(() => void (window.requestAnimationFrame = () => 0));
  const { tick } = await check(second);
  await expect.poll(async () => (await check(second)).tick).toBeGreaterThan(tick + 300);
  expect(await second.innerText("#role")).toBe("following");

  await first.close();
  await expect.poll(() => second.innerText("#role")).toBe("owner");
  const third = await enter(faults, hash);
  await shell(third);
  await expect.poll(async () => Object.keys(await scores(third))).toEqual(["You", "Blue"]);
  await expectAgreement(second, third);
  await photograph(third, "third");
  expect(faults).toEqual([]);
}, 400_000);

test("alone it needs no server, and the truck goes through the wall", async () => {
  const faults: string[] = [];
  const page = await enter(faults);
  await photograph(page, "start");
  await page.keyboard.press("e");
  await page.waitForSelector("body.driving");
  await page.keyboard.down("w");
  for (let frame = 0; frame < 12; frame++) await photograph(page, `truck-${frame}`);
  await expect.poll(async () => (await scores(page)).You).toBeGreaterThan(200);
  await page.keyboard.up("w");
  await page.click("#restart");
  await page.waitForSelector("body:not(.driving)");
  await page.click("#invite");
  expect(await page.innerText("#how")).toMatch(/no relay/);
  expect(faults).toEqual([]);
});

test("on a phone, one thumb walks and the other looks and fires", async () => {
  const faults: string[] = [];
  const page = await enter(faults, "", PHONE);
  const screen = await page.context().newCDPSession(page);
  const touch = (
    type: "touchStart" | "touchMove" | "touchEnd",
    ...at: [number, number][]
  ): Promise<unknown> =>
    screen.send("Input.dispatchTouchEvent", { type, touchPoints: at.map(([x, y]) => ({ x, y })) });
  await page.waitForSelector("#drive");
  await touch("touchStart", [330, 400]);
  await touch("touchMove", [303, 400]);
  await touch("touchEnd");
  await page.tap("button[value=Rocket]");
  await page.tap("#use");
  await expect.poll(async () => (await scores(page)).You).toBeGreaterThan(0);
  await touch("touchStart", [330, 400]);
  await touch("touchMove", [240, 436]);
  await touch("touchEnd");
  await page.tap("button[value=Torch]");
  await page.tap("#use");
  const { tick } = await check(page);
  await expect.poll(async () => (await check(page)).tick).toBeGreaterThan(tick + 120);
  await photograph(page, "phone");
  await touch("touchStart", [90, 520]);
  await touch("touchMove", [90, 460]);
  await page.waitForSelector("#drive", { state: "hidden" });
  await touch("touchEnd");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(faults).toEqual([]);
});

test("a link to a room that has gone says so", async () => {
  const relay = await launch(command);
  onTestFinished(() => relay.stop());
  const page = await site.open([], `play.html#relay=ws://${relay.address}&room=a&key=b`, SMALL);
  onTestFinished(() => page.close());
  await page.waitForSelector("#ending");
  expect(await page.innerText("#why")).toMatch(/^The game has stopped: \w/);
});
