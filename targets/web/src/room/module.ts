// Calls into the WebAssembly module, whose side is `wasm/src/exports.rs`.

import url from "../../generated/room.wasm?url";
import type { Reply, Request } from "./protocol.ts";

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  call(jsonLength: number): number;
  reply_start(): number;
  reply_len(): number;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export class Module {
  private constructor(private readonly exports: Exports) {}

  static async load(): Promise<Module> {
    const { instance } = await WebAssembly.instantiateStreaming(fetch(url));
    return new Module(instance.exports as unknown as Exports);
  }

  /** If it throws, the module has crashed and is of no more use. */
  call(request: Request, file = new ArrayBuffer(0)): Reply {
    try {
      const json = encoder.encode(JSON.stringify(request));
      const length = json.length + file.byteLength;
      const place = this.bytes(this.exports.reserve(length), length);
      place.set(json);
      place.set(new Uint8Array(file), json.length);
      const jsonLength = this.exports.call(json.length);
      const reply = this.reply();
      const head = JSON.parse(decoder.decode(reply.subarray(0, jsonLength))) as Reply;
      return { ...head, blob: reply.slice(jsonLength).buffer };
    } catch (trap) {
      const panic = decoder.decode(this.reply().subarray(0, 1000));
      const cause = panic.startsWith("panicked") ? panic : `it ran out of memory (${String(trap)})`;
      throw new Error(cause, { cause: trap });
    }
  }

  private reply(): Uint8Array<ArrayBuffer> {
    return this.bytes(this.exports.reply_start(), this.exports.reply_len());
  }

  /** Addresses above 2 GiB arrive as negative numbers. */
  private bytes(start: number, length: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.exports.memory.buffer, start >>> 0, length >>> 0);
  }
}
