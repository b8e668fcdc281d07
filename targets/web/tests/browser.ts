// The built page on a loopback server, and a headless Chromium to open it.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { build, preview } from "vite";

const ROOT = join(import.meta.dirname, "..");
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];
/** WebGL without a graphics card. */
const SOFTWARE = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];

export interface Site {
  /** `faults` gathers the page's errors, and any request that it makes to another server. */
  open(faults: string[], fragment?: string, device?: BrowserContextOptions): Promise<Page>;
  close(): Promise<void>;
}

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const places = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? places.find((place) => existsSync(place));
  if (found === undefined) throw new Error("put chromium on PATH, or its path in CHROMIUM");
  return found;
}

export async function serve(): Promise<Site> {
  const executablePath = findChromium();
  await build({ root: ROOT, logLevel: "warn" });
  const address = { host: "127.0.0.1", port: 0 };
  const server = await preview({ root: ROOT, configFile: false, preview: address });
  const url = server.resolvedUrls?.local[0] ?? "";
  const browser = await chromium.launch({ executablePath, args: [...QUIET, ...SOFTWARE] });
  return {
    async open(faults, fragment = "", device = {}) {
      // Every pixel costs CPU time here.
      const page = await browser.newPage({
        viewport: { width: 1280, height: 680 },
        deviceScaleFactor: 0.75,
        ...device,
      });
      page.setDefaultTimeout(90_000);
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
      await page.context().route(
        ({ href }) => !href.startsWith(url),
        (route) => {
          faults.push(`it asked for ${route.request().url()}`);
          return route.abort();
        },
      );
      await page.goto(url + fragment);
      return page;
    },
    async close() {
      await browser.close();
      await server.close();
    },
  };
}
