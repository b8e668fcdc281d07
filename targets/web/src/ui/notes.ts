// What the page says: the room's news, its list of peers, and messages.

import type { News, PeerFacts } from "../room/protocol.ts";
import { bytes, count, find, write } from "./dom.ts";
import { ROLES, verdictOf } from "./readout.ts";

const NEWS_KEPT = 50;
const MESSAGE_MS = 10_000;

let messageTimer = 0;

function sentence(news: News): string {
  switch (news.kind) {
    case "joined":
      return `joined, in ${bytes(news.bytes)}`;
    case "dropped":
      return "vanished without a word";
    case "tookOver":
      return `took over the room at tick ${count(news.tick)}`;
    case "corrupted":
      return "lost one voxel, as if by a bug";
    case "desync":
      return `found that its hash differs at tick ${count(news.tick)}`;
    case "repaired":
      return `was repaired, in ${bytes(news.bytes)}`;
    case "ended":
      return `is out: ${news.why}`;
    case "mod":
      return `hears from the mod: ${news.text}`;
  }
}

export function addNews(news: News): void {
  const [list, item] = [find("#news", HTMLElement), document.createElement("li")];
  item.textContent = `Peer ${news.peer} ${sentence(news)}`;
  item.dataset.kind = news.kind;
  list.prepend(item);
  list.children[NEWS_KEPT]?.remove();
}

export function clearNews(): void {
  find("#news", HTMLElement).replaceChildren();
}

export function showPeers(peers: PeerFacts[]): void {
  const list = find("#peers", HTMLElement);
  list.children[peers.length]?.remove();
  peers.forEach((peer, index) => {
    if (!list.children[index]) list.append(document.createElement("li"));
    const item = write(`li:nth-child(${index + 1})`, `${peer.number}`, list);
    item.title = `Peer ${peer.number}: ${ROLES[peer.role]}`;
    Object.assign(item.dataset, { role: peer.role, verdict: verdictOf(peer) });
  });
}

type Kind = "wait" | "done" | "error" | "fatal";

/** One of a wait or of a fatal error stays until the next message. Empty text takes it away. */
export function tell(text: string, kind: Kind = "done"): void {
  write("#message", text).dataset.kind = kind;
  clearTimeout(messageTimer);
  if (kind === "wait" || kind === "fatal") return;
  messageTimer = window.setTimeout(() => write("#message", ""), MESSAGE_MS);
}

export function tellError(error: unknown, lead = "", kind: Kind = "error"): void {
  tell(lead + (error instanceof Error ? error.message : String(error)), kind);
}
