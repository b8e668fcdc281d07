// What the game is told, and what it shows. `wasm/src/wreckers.rs` explains each field of a frame.

import type { Drawing, Point } from "../room/protocol.ts";

export type Tool = "Hammer" | "Rocket" | "Torch" | "Hose" | "Hands";
export type Action = { Use: Tool } | "Drive" | "Restart";

export interface Input {
  stick: [number, number];
  look: [number, number];
  jump: boolean;
}

export interface Prop {
  kind: "wheel" | "flag" | "rocket" | "head";
  position: Point;
  rotation: [number, number, number, number];
}

export interface Frame {
  drawing: Drawing;
  props: Prop[];
  flames: Point[];
  eye: Point | null;
  heading: number | null;
  canBoard: boolean;
  seat: number | null;
  scores: (number | null)[];
  line: number;
  seconds: number;
  isWon: boolean;
  isOwner: boolean;
  check: [number, string];
  repairs: number;
}
