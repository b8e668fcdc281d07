import { defineConfig } from "vitest/config";

import { buildModule } from "./tools/cargo.ts";

export default defineConfig({
  base: "./",
  // The tests make a build of their own, which comes through here again.
  plugins: [{ name: "room.wasm", apply: (_, { mode }) => mode !== "test", config: buildModule }],
  worker: { format: "es" },
  // three.js is most of the one script.
  build: { chunkSizeWarningLimit: 1000 },
  // Each file builds the site into one folder, and keeps the processor busy.
  test: {
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 90_000 } },
  },
});
