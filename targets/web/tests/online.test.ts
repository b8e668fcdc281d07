// Pages as peers of a real room, through the command's relay on loopback.

import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { commandPath } from "../tools/cargo.ts";
import { launch, type Relay } from "../tools/relay.ts";
import { serve, type Site } from "./browser.ts";
import { type Readout, Visitor } from "./visitor.ts";

let site: Site;
let command: string;

beforeAll(async () => {
  command = commandPath();
  site = await serve();
});
afterAll(() => site.close());

async function startRelay(listen?: string): Promise<Relay> {
  const relay = await launch(command, listen);
  onTestFinished(() => relay.stop());
  return relay;
}

function invitation({ address }: Relay): string {
  return `#relay=ws://${address}&room=quarry&key=sesame`;
}

test("two pages play through a relay, outlast its restart, and hand the room over", async () => {
  const relay = await startRelay();
  const faults: string[] = [];
  const host = new Visitor(await site.open(faults, `${invitation(relay)}&host`));
  await expect.poll(async () => (await host.panes())[0].role).toBe("owner");
  const guest = new Visitor(await site.open(faults, invitation(relay)));
  const ofGuest = async (): Promise<Readout> => (await guest.panes())[0];
  await expect.poll(ofGuest).toMatchObject({ role: "following" });

  await relay.stop();
  await startRelay(relay.address);
  await guest.page.locator(".world").click();
  const agree = async (): Promise<boolean> => {
    const [[ours], theirs] = await Promise.all([host.panes(), ofGuest()]);
    return ours.removed > 0 && ours.voxelHash === theirs.voxelHash && ours.hash === theirs.hash;
  };
  await expect.poll(agree).toBe(true);
  await guest.photograph("online");
  expect(await guest.page.innerText("#news")).not.toMatch(/differs/);

  await host.page.close();
  await expect.poll(ofGuest).toMatchObject({ role: "owner" });
  // The browser logs an attempt that comes before the relay is back.
  expect(faults.filter((it) => !it.startsWith("WebSocket connection to"))).toEqual([]);
});

test("a page that reaches no relay says so, and goes on saying it", async () => {
  const relay = await startRelay();
  await relay.stop();
  const page = await site.open([], invitation(relay));
  onTestFinished(() => page.close());
  await page.clock.install();
  await page.reload();
  await expect.poll(() => page.textContent("#message")).toMatch(/no relay answers at ws:/);
  await page.clock.fastForward("01:00");
  expect(await page.textContent("#message")).toMatch(/no relay answers at ws:/);
});
