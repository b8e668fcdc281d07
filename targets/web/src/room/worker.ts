// Runs the room by the clock, off the page's thread, and answers requests in their order.

import { Module } from "./module.ts";
import type { Request } from "./protocol.ts";
import { RelaySocket } from "./socket.ts";

/** The longest step of the network's time. */
const STEP_MS = 4;
/** A machine that cannot keep up answers this often all the same, and plays in slow motion. */
const SLICE_MS = 25;
const MOST_OWED_MS = 100;
/** The room stands still while nobody asks for frames, as in a hidden tab. */
const UNWATCHED_MS = 3000;

const loading = Module.load();
let drawnAt = -Infinity;
let playedTo = 0;
let isReal = false;
let socket: RelaySocket | null = null;

/** A real room goes by the real clock, and goes on while nobody watches. */
function exchange(module: Module): void {
  const nowMicros = Math.round(performance.now() * 1000);
  const reply = module.call({
    room: { do: "exchange", nowMicros, received: socket?.take() ?? [] },
  });
  if ("error" in reply) throw new Error(reply.error);
  for (const datagram of reply.value as number[][]) socket?.send(datagram);
}

function catchUp(module: Module): void {
  if (isReal) {
    exchange(module);
    return;
  }
  const now = performance.now();
  if (now - drawnAt > UNWATCHED_MS) return;
  playedTo = Math.max(playedTo, now - MOST_OWED_MS);
  while (playedTo < now && performance.now() - now < SLICE_MS) {
    const step = Math.min(STEP_MS, now - playedTo);
    const reply = module.call({ room: { do: "step", micros: Math.round(step * 1000) } });
    if ("error" in reply) throw new Error(reply.error);
    playedTo += step;
  }
}

function answer(module: Module, request: Request, file?: ArrayBuffer): void {
  if ("room" in request && ["draw", "show"].includes(request.room.do)) {
    drawnAt = performance.now();
    catchUp(module);
  }
  const reply = module.call(request, file);
  const invitation = "connect" in request ? request.connect : "play" in request && request.play;
  if (invitation && "value" in reply) {
    const { relay } = invitation;
    const complain = (): void => reportError(new Error(`no relay answers at ${relay}`));
    isReal = true;
    if (relay || "connect" in request) socket = new RelaySocket(relay, complain);
  }
  postMessage(reply, { transfer: "blob" in reply ? [reply.blob] : [] });
}

addEventListener("message", ({ data }: MessageEvent<[Request, ArrayBuffer?]>) => {
  loading.then((module) => answer(module, ...data)).catch(reportError);
});

loading.then((module) => setInterval(() => catchUp(module), 2 * STEP_MS), reportError);
