// The page's own behaviour, on a level that is cheap to draw.

import type { BrowserContextOptions } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { serve, type Site } from "./browser.ts";
import { Visitor } from "./visitor.ts";
import { cube } from "./vox.ts";

let site: Site;

beforeAll(async () => {
  site = await serve();
});
afterAll(() => site.close());

async function visit(device?: BrowserContextOptions): Promise<Visitor> {
  const faults: string[] = [];
  const visitor = new Visitor(await site.open(faults, "", device));
  onTestFinished(async () => {
    await visitor.page.close();
    expect(faults).toEqual([]);
  });
  await visitor.drop("cube.vox", cube(24));
  await visitor.agreement();
  return visitor;
}

test("a blast that is sent to an owner who has just gone still goes off", async () => {
  const visitor = await visit();
  await visitor.page.locator(".world").last().focus();
  // In one task, so that no time passes for the room in between.
  await visitor.page.evaluate(() => {
    document.querySelector<HTMLElement>("#drop-owner")?.click();
    document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  });
  await visitor.hear(/Peer 2 took over/);
  expect((await visitor.agreement()).removed).toBeGreaterThan(0);
});

test("a peer that is corrupted too often is put out, and its game is not blamed", async () => {
  const visitor = await visit();
  const repairs = (): Promise<number> => visitor.page.locator("[data-kind=repaired]").count();
  for (const count of [1, 2, 3]) {
    await visitor.press("Corrupt a voxel");
    await expect.poll(repairs).toBe(count);
  }
  await visitor.press("Corrupt a voxel");
  await visitor.hear(/Peer 2 is out: .* too often to be repaired again/);
  await visitor.agreement();
});

test("what is asked during an opening or a download waits its turn", async () => {
  const visitor = await visit();
  const { page } = visitor;
  const download = page.waitForEvent("download");
  await page.evaluate(
    (bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "next.vox"));
      document.querySelector<HTMLElement>("#download")?.click();
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      document.querySelector<HTMLElement>("#hybrid")?.click();
    },
    [...cube(16)],
  );
  expect((await download).suggestedFilename()).toBe("playground.rec");
  await page.waitForSelector("body[aria-busy=false][data-mode=hybrid]");
  expect(await page.textContent("#level")).toBe("next.vox");
});

test("the keyboard steers and blasts, and the picture comes back as it was", async () => {
  const visitor = await visit();
  const { page } = visitor;
  const first = await visitor.pictures();
  const isAsAtFirst = async (): Promise<boolean> =>
    (await visitor.pictures()).join() === first.join();
  const world = page.locator(".world").first();
  for (const key of ["ArrowLeft", "ArrowUp", "+"]) {
    await world.press(key);
    await world.blur();
    await expect.poll(isAsAtFirst).toBe(false);
    await visitor.press("Reset the camera");
    await expect.poll(isAsAtFirst).toBe(true);
  }

  await world.evaluate(async (canvas: HTMLCanvasElement) => {
    const extension = canvas.getContext("webgl2")?.getExtension("WEBGL_lose_context");
    const next = (name: string): Promise<unknown> =>
      new Promise((done) => canvas.addEventListener(name, () => setTimeout(done)));
    extension?.loseContext();
    await next("webglcontextlost");
    extension?.restoreContext();
    await next("webglcontextrestored");
  });
  await expect.poll(isAsAtFirst).toBe(true);

  await world.press("Enter");
  await expect.poll(async () => (await visitor.panes())[1].removed).toBeGreaterThan(0);
});

test("a slider and its label agree after the browser's Back", async () => {
  const { page } = await visit();
  await page.getByLabel("Round trip").fill("300");
  await page.goto("about:blank");
  await page.goBack();
  await page.waitForSelector("body[aria-busy=false]");
  const value = await page.getByLabel("Round trip").inputValue();
  expect(await page.textContent("output[for=latency]")).toBe(`${value} ms`);
});

test("a phone shows the hint, a refusal and the role", async () => {
  const viewport = { width: 360, height: 640 };
  const visitor = await visit({ viewport, isMobile: true, hasTouch: true });
  const { page } = visitor;
  const edges = (selector: string): Promise<DOMRect> =>
    page
      .locator(selector)
      .first()
      .evaluate((it) => it.getBoundingClientRect().toJSON() as DOMRect);
  await visitor.photograph("phone");
  expect(await page.innerText(".hint:visible")).toMatch(/^Tap/);
  expect((await edges(".role")).bottom).toBeLessThan((await edges(".totals")).top);

  await page.locator("#news").scrollIntoViewIfNeeded();
  await visitor.drop("nothing.vox", new Uint8Array());
  await page.waitForSelector("#message[data-kind=error]");
  for (const { top, bottom } of [await edges("#message"), await edges(".hint:visible")]) {
    expect(top).toBeGreaterThan(0);
    expect(bottom).toBeLessThan(viewport.height);
  }
});
