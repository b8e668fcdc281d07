// What the module is asked and what it answers. `wasm/src/protocol.rs` explains each field.

import type { Action, Input } from "../play/protocol.ts";

export type Mode = "rollback" | "hybrid";
export type Point = [number, number, number];
/** Where an array starts and ends in a reply's blob. */
export type Span = [number, number];

export interface Ray {
  from: Point;
  toward: Point;
}

export interface Aim {
  pane: number;
  ray: Ray;
}

export type Order =
  | { do: "step"; micros: number }
  | { do: "exchange"; nowMicros: number; received: number[][] }
  | { do: "draw"; eye: Ray; aim: Aim | null }
  | { do: "blast"; aim: Aim; radius: number }
  | { do: "act"; pane: number; text: string }
  | { do: "setLink"; roundTripMs: number; lossPercent: number }
  | { do: "watch"; pane: number; peer: number }
  | { do: "control"; input: Input; action: Action | null }
  | { do: "show" | "addPlayer" | "dropOwner" | "corrupt" | "record" };

export interface Invitation {
  /** The relay's URL, which only the worker reads. With none, the room is played alone. */
  relay: string;
  room: string;
  key: string;
  host: boolean;
  secret: number[];
  entropy: number[];
}

export type Request =
  | { open: { mode: Mode; hasFile: boolean } }
  | { connect: Invitation }
  | { play: Invitation }
  | { loadMod: Record<string, never> }
  | { room: Order };

export type Reply<T = unknown> = { value: T; blob: ArrayBuffer } | { error: string };

export interface Stage {
  size: Point;
  voxels: number;
}

export interface Recording {
  file: Span;
  from: number;
  to: number;
}

export interface Frame {
  seconds: number;
  panes: Drawing[];
  peers: PeerFacts[];
  news: News[];
  target: Point | null;
}

export interface Drawing {
  peer: number | null;
  gone: number[];
  chunks: Chunk[];
  poses: Span;
  dust: Span;
  blasts: { centre: Point; radius: number }[];
  screens: string[];
}

export interface Chunk {
  body: number;
  place: Point;
  positions: Span;
  normals: Span;
  colours: Span;
}

export type Role = "owner" | "following" | "joining" | "repairing" | "handingOver";

export interface PeerFacts {
  number: number;
  role: Role;
  confirmedTick: number;
  ticksAhead: number;
  voxelHash: string;
  check: { tick: number; hash: string; agrees: boolean | null } | null;
  bodies: number;
  removed: number;
  repairs: number;
  samples: Sample[];
}

export interface Sample {
  up: number;
  down: number;
  depth: number;
}

export type News = { peer: number } & (
  | { kind: "joined" | "repaired"; bytes: number }
  | { kind: "dropped" }
  | { kind: "tookOver" | "desync"; tick: number }
  | { kind: "corrupted"; at: Point }
  | { kind: "ended"; why: string }
  | { kind: "mod"; text: string }
);
