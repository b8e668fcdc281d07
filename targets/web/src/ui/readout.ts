// The figures and plots under a pane.

import type { PeerFacts, Role, Sample } from "../room/protocol.ts";
import { bytes, count, find, write } from "./dom.ts";
import { plot } from "./plot.ts";

export const ROLES: Record<Role, string> = {
  owner: "owner",
  following: "following",
  joining: "joining…",
  repairing: "repairing…",
  handingOver: "changing owner…",
};

const SAMPLES_A_SECOND = 10;

export function verdictOf(peer: PeerFacts | undefined): string {
  const agrees = peer?.check?.agrees ?? null;
  if (agrees === null) return "unknown";
  return agrees ? "agrees" : "differs";
}

export function showFacts(pane: HTMLElement, peer: PeerFacts | undefined): void {
  pane.dataset.role = peer?.role ?? "gone";
  pane.dataset.verdict = verdictOf(peer);
  write(".role", peer ? ROLES[peer.role] : "no peer", pane);
  write(".tick", peer ? count(peer.confirmedTick) : "–", pane);
  write(".ahead", peer?.ticksAhead ? `+${peer.ticksAhead} ahead` : "", pane);
  write(".hash-tick", peer?.check ? `at ${count(peer.check.tick)}` : "", pane);
  write(".hash", peer?.check?.hash ?? "–", pane);
  write(".voxel-hash", peer?.voxelHash ?? "–", pane);
  write(".bodies", count(peer?.bodies ?? 0), pane);
  write(".removed", count(peer?.removed ?? 0), pane);
}

export function showSamples(pane: HTMLElement, samples: Sample[]): void {
  const of = (key: keyof Sample): number[] => samples.map((sample) => sample[key]);
  const lastSecond = (key: keyof Sample): number =>
    of(key)
      .slice(-SAMPLES_A_SECOND)
      .reduce((sum, value) => sum + value / SAMPLES_A_SECOND, 0);
  const traffic = [
    { values: of("up"), colour: "--up" },
    { values: of("down"), colour: "--down" },
  ];
  plot(find(".traffic canvas", HTMLCanvasElement, pane), traffic, 4000);
  write(".up", `↑ ${bytes(lastSecond("up"))}/s`, pane);
  write(".down", `↓ ${bytes(lastSecond("down"))}/s`, pane);
  const depths = [{ values: of("depth"), colour: "--depth" }];
  plot(find(".rollbacks canvas", HTMLCanvasElement, pane), depths, 10);
  write(".depth", `${Math.max(0, ...of("depth"))} ticks`, pane);
}
