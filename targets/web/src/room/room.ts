// The page's end of a room. Each has a worker of its own, whose memory goes when it is closed.

import type { Invitation, Mode, Order, Reply, Request, Stage } from "./protocol.ts";

export interface Answer<T> {
  value: T;
  blob: ArrayBuffer;
}

function invitationOf(address: URLSearchParams): Invitation {
  const text = (name: string): string => address.get(name) ?? "";
  const random = (count: number): number[] => [...crypto.getRandomValues(new Uint8Array(count))];
  const names = { relay: text("relay"), room: text("room"), key: text("key") };
  return { ...names, host: address.has("host"), secret: random(16), entropy: random(8) };
}

export class Room {
  private readonly worker = new Worker(new URL("worker.ts", import.meta.url), { type: "module" });
  private readonly waiting: ((reply: Reply) => void)[] = [];
  private ending: string | null = null;

  constructor() {
    this.worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      this.waiting.shift()?.(data);
    });
    this.worker.addEventListener("error", (event) => {
      event.preventDefault();
      this.close(event.message ? event.message.replace(/^Uncaught \w*: /, "") : "it did not start");
    });
  }

  /** On a .vox file, or else on the town. */
  async open(mode: Mode, vox?: ArrayBuffer): Promise<Stage> {
    return (await this.send<Stage>({ open: { mode, hasFile: vox !== undefined } }, vox)).value;
  }

  /** As one peer of the real room that a page's address names. */
  async connect(address: URLSearchParams): Promise<Stage> {
    return (await this.send<Stage>({ connect: invitationOf(address) })).value;
  }

  /** As a player of the game, in the same way. */
  async play(address: URLSearchParams): Promise<void> {
    await this.send({ play: invitationOf(address) });
  }

  async loadMod(file: ArrayBuffer): Promise<void> {
    await this.send({ loadMod: {} }, file);
  }

  ask<T = null>(order: Order): Promise<Answer<T>> {
    return this.send({ room: order });
  }

  /** All that has been asked, or will be, is refused with `why`. */
  close(why = "The room was closed."): void {
    this.ending ??= why;
    this.worker.terminate();
    for (const settle of this.waiting.splice(0)) settle({ error: why });
  }

  private async send<T>(request: Request, file?: ArrayBuffer): Promise<Answer<T>> {
    if (this.ending !== null) throw new Error(this.ending);
    this.worker.postMessage([request, file]);
    const reply = await new Promise<Reply>((settle) => this.waiting.push(settle));
    if ("error" in reply) throw new Error(reply.error);
    return reply as Answer<T>;
  }
}
