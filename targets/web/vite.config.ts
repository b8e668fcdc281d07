import { defineConfig } from "vitest/config";

import { buildModule } from "./tools/cargo.ts";
import { relay } from "./tools/relay.ts";

export default defineConfig({
  base: "./",
  // The tests make a build of their own, which comes through here again.
  plugins: [
    { name: "room.wasm", apply: (_, { mode }) => mode !== "test", config: buildModule },
    relay(),
  ],
  worker: { format: "es" },
  // three.js is most of the script.
  build: { chunkSizeWarningLimit: 1000, rolldownOptions: { input: ["index.html", "play.html"] } },
  // Each file builds the site into one folder, and keeps the processor busy.
  test: {
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 90_000 } },
  },
});
