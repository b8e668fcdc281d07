// The command's relay on loopback, for the tests and for the development server.

import { spawn } from "node:child_process";
import { once } from "node:events";

import type { Plugin } from "vite";

import { commandPath } from "./cargo.ts";

export interface Relay {
  address: string;
  stop(): Promise<void>;
}

export async function launch(command: string, listen = "127.0.0.1:0"): Promise<Relay> {
  const child = spawn(command, ["relay", "--listen", listen]);
  const exit = once(child, "exit");
  let note = "";
  const address = await new Promise<string>((found, fail) => {
    child.stderr.on("data", (piece: Buffer) => {
      const address = /(127\.0\.0\.1:\d+)\s/.exec((note += piece.toString()))?.[1];
      if (address) found(address);
    });
    exit.then(() => fail(new Error(`the relay stopped: ${note}`)), fail);
  });
  process.once("exit", () => child.kill());
  return {
    address,
    async stop() {
      child.kill();
      await exit;
    },
  };
}

/** Serves a relay at `/relay`, so that whoever can reach the page can reach that too. */
export function relay(): Plugin {
  let running: Relay | undefined;
  return {
    name: "relay",
    apply: (_, { command, mode }) => command === "serve" && mode !== "test",
    async config() {
      running = await launch(commandPath());
      return { server: { proxy: { "/relay": { target: `ws://${running.address}`, ws: true } } } };
    },
    closeBundle: () => running?.stop(),
  };
}
