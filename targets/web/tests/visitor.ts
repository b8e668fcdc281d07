// What a visitor can do and read on the page.

import { join } from "node:path";

import type { Page } from "playwright-core";
import { expect } from "vitest";

const SCREENSHOTS = join(import.meta.dirname, "../screenshots");

export interface Readout {
  role: string;
  verdict: string;
  tick: number;
  hash: string;
  voxelHash: string;
  bodies: number;
  removed: number;
  depth: number;
}

export class Visitor {
  constructor(readonly page: Page) {}

  /** Both panes, in the same moment. */
  async panes(): Promise<[Readout, Readout]> {
    const panes = await this.page.locator(".pane").evaluateAll((panes) =>
      panes.map((pane) => {
        const text = (name: string): string => pane.querySelector(`.${name}`)?.textContent ?? "";
        const number = (name: string): number => Number(text(name).replace(/\D/g, ""));
        return {
          role: text("role"),
          verdict: pane.dataset.verdict ?? "",
          tick: number("tick"),
          hash: text("hash"),
          voxelHash: text("voxel-hash"),
          bodies: number("bodies"),
          removed: number("removed"),
          depth: number("depth"),
        };
      }),
    );
    return panes as [Readout, Readout];
  }

  /** Waits for a hash of a tick that is still to come, and for both panes to agree on all. */
  async agreement(): Promise<Readout> {
    await this.page.waitForSelector("body[aria-busy=false]");
    const since = Math.max(...(await this.panes()).map(({ tick }) => tick));
    let panes = await this.panes();
    const differences = async (): Promise<string[]> => {
      const [left, right] = (panes = await this.panes());
      const wanted = {
        settled: [left.role, right.role].sort().join() === "following,owner",
        later: Math.min(left.tick, right.tick) > since + 60,
        hash: /^[0-9a-f]{16}$/.test(left.hash) && left.hash === right.hash,
        voxels: left.voxelHash === right.voxelHash,
        verdict: left.verdict === "agrees" && right.verdict === "agrees",
      };
      return Object.entries(wanted).flatMap(([name, holds]) => (holds ? [] : [name]));
    };
    await expect.poll(differences).toEqual([]);
    return panes[0];
  }

  /** Clicks at shares of a pane's width and height, and waits for the other to show the hole. */
  async blast(pane: 0 | 1, across: number, down: number): Promise<void> {
    const removed = async (): Promise<number> => (await this.panes())[pane ? 0 : 1].removed;
    const before = await removed();
    await this.page.mouse.click(...(await this.place(pane, across, down)));
    await expect.poll(removed).toBeGreaterThan(before);
  }

  /** Drags across the middle of a pane, and takes the pointer away. */
  async orbit(pane: 0 | 1): Promise<void> {
    const { mouse } = this.page;
    await mouse.move(...(await this.place(pane, 0.48, 0.5)));
    await mouse.down();
    await mouse.move(...(await this.place(pane, 0.52, 0.5)));
    await mouse.up();
    await mouse.move(0, 0);
  }

  /** The middle of each pane, where there is no text. */
  async pictures(): Promise<string[]> {
    const pictures = [];
    for (const pane of [0, 1] as const) {
      const [x, y] = await this.place(pane, 0.4, 0.3);
      const picture = await this.page.screenshot({ clip: { x, y, width: 100, height: 100 } });
      pictures.push(picture.toString("base64"));
    }
    return pictures;
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name }).press("Enter");
  }

  /** Waits for a line of news. */
  async hear(news: RegExp): Promise<void> {
    await expect.poll(() => this.page.innerText("#news")).toMatch(news);
  }

  async drop(name: string, bytes: Uint8Array): Promise<void> {
    await this.page.evaluate(
      ({ name, bytes }) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      },
      { name, bytes: [...bytes] },
    );
  }

  /** Gives the recording's path. */
  async download(): Promise<string> {
    const download = this.page.waitForEvent("download");
    await this.press("Download the recording");
    return (await download).path();
  }

  async photograph(name: string): Promise<void> {
    await this.page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
  }

  private async place(pane: 0 | 1, across: number, down: number): Promise<[number, number]> {
    const box = await this.page.locator(".world").nth(pane).boundingBox();
    if (!box) throw new Error("the pane is not shown");
    return [box.x + across * box.width, box.y + down * box.height];
  }
}
