// Calling an import, whose arguments and results are 64-bit words.

import { Pose, Vec3, Volume } from "./geometry";
import { rubble_results } from "./rubblestep_1";

type Import = (given: usize, bytes: usize, results: usize, capacity: usize) => i32;

const STALE_ID = 5;
const NO_SUCH_KEY = 23;

/** Arguments as they are written, and then results as they are read. */
export class Words {
  private buffer: ArrayBuffer = new ArrayBuffer(256);
  private at: i32 = 0;

  private advance(bytes: i32): usize {
    const start = this.at;
    this.at += (bytes + 7) & ~7;
    if (this.at > this.buffer.byteLength) {
      const larger = new ArrayBuffer(2 * this.at);
      memory.copy(changetype<usize>(larger), changetype<usize>(this.buffer), start);
      this.buffer = larger;
    }
    return changetype<usize>(this.buffer) + start;
  }

  /** Gives false if an id or a key names nothing. */
  attempt(target: Import): bool {
    const start = changetype<usize>(this.buffer);
    const size = target(start, this.at, start, this.buffer.byteLength);
    if (size == -STALE_ID || size == -NO_SUCH_KEY) return false;
    assert(size >= 0, "it gave up");
    if (size > this.buffer.byteLength) {
      this.buffer = new ArrayBuffer(size);
      rubble_results(0, 0, changetype<usize>(this.buffer), size);
    }
    this.at = 0;
    return true;
  }

  call(target: Import): Words {
    assert(this.attempt(target), "it gave up");
    return this;
  }

  int(value: u64): Words {
    store<u64>(this.advance(8), value);
    return this;
  }

  flag(value: bool): Words {
    return this.int(value ? 1 : 0);
  }

  real(value: f64): Words {
    return this.int(reinterpret<u64>(value));
  }

  vec(value: Vec3): Words {
    return this.real(value.x).real(value.y).real(value.z);
  }

  voxel(value: Vec3): Words {
    return this.int(u64(value.x)).int(u64(value.y)).int(u64(value.z));
  }

  pose(value: Pose): Words {
    return this.vec(value.position).vec(value.axis).real(value.w);
  }

  volume(value: Volume): Words {
    this.int(value.form);
    if (value.form == 1) return this.pose(value.pose).vec(value.other);
    this.vec(value.pose.position);
    return (value.form == 2 ? this.vec(value.other) : this).real(value.radius);
  }

  bytes(value: ArrayBuffer): Words {
    const size = value.byteLength;
    memory.copy(this.int(size).advance(size), changetype<usize>(value), size);
    return this;
  }

  text(value: string): Words {
    return this.bytes(String.UTF8.encode(value));
  }

  getInt(): u64 {
    return load<u64>(this.advance(8));
  }

  getI32(): i32 {
    return i32(this.getInt());
  }

  getFlag(): bool {
    return this.getInt() != 0;
  }

  getReal(): f64 {
    return reinterpret<f64>(this.getInt());
  }

  getVec(): Vec3 {
    return new Vec3(this.getReal(), this.getReal(), this.getReal());
  }

  getVoxel(): Vec3 {
    return new Vec3(this.getI32(), this.getI32(), this.getI32());
  }

  getPose(): Pose {
    return new Pose(this.getVec(), this.getVec(), this.getReal());
  }

  getBytes(): ArrayBuffer {
    const size = this.getI32();
    const start = i32(this.advance(size) - changetype<usize>(this.buffer));
    return this.buffer.slice(start, start + size);
  }

  getList<T>(item: (from: Words) => T): T[] {
    const items = new Array<T>();
    for (let left = this.getI32(); left > 0; left--) items.push(item(this));
    return items;
  }

  getIds(): u64[] {
    return this.getList<u64>((from) => from.getInt());
  }
}

export function words(): Words {
  return new Words();
}
