// Characters, vehicles, triggers and fire. Keep each in a variable of your own.

import { Id, Vec3, Volume } from "./geometry";
import * as host from "./rubblestep_1";
import { Words, words } from "./words";

/** Something that imports take and give back whole. Its words are in the order of the Rust crate's fields. */
class Kept {
  private readonly kept: StaticArray<u64>;

  constructor(length: i32, from: Words) {
    this.kept = new StaticArray<u64>(length);
    this.take(from);
  }

  get body(): Id {
    return this.kept[0];
  }

  protected take(from: Words): void {
    for (let at = 0; at < this.kept.length; at++) this.kept[at] = from.getInt();
  }

  protected given(): Words {
    const it = words();
    for (let at = 0; at < this.kept.length; at++) it.int(this.kept[at]);
    return it;
  }

  protected real(at: i32): f64 {
    return reinterpret<f64>(this.kept[at]);
  }

  protected put(at: i32, word: u64): void {
    this.kept[at] = word;
  }
}

/** An upright dynamic box that walks. */
export class Character extends Kept {
  /** A person is 6×6×18 voxels of a material that is unbreakable, has no friction and a density of 123. */
  constructor(position: Vec3, size: Vec3, material: i32) {
    super(
      18,
      words().vec(position).voxel(size).int(material).call(host.rubble_rigid_character_spawn),
    );
  }

  /** The middle of its soles, at the last update. */
  get position(): Vec3 {
    return new Vec3(this.real(1), this.real(2), this.real(3));
  }

  get isStanding(): bool {
    return this.real(10) > 0;
  }

  /** With 0, it lets go. */
  pickUp(body: Id): void {
    this.put(12, body);
  }

  /** Call it in every `tick`. */
  update(walk: Vec3, jump: f64 = 0, hold: Vec3 = new Vec3()): void {
    this.take(this.given().vec(walk).real(jump).vec(hold).call(host.rubble_rigid_character_update));
  }

  teleport(position: Vec3): void {
    this.take(this.given().vec(position).call(host.rubble_rigid_character_teleport));
  }

  throwCarried(velocity: Vec3): void {
    this.take(this.given().vec(velocity).call(host.rubble_rigid_character_throw));
  }

  /** Only in `stepped`. */
  squeeze(): f64 {
    return this.given().call(host.rubble_rigid_character_squeeze).getReal();
  }
}

export class WheelDef {
  constructor(
    public mount: Vec3,
    public steered: bool,
    public driven: bool = true,
  ) {}
}

/** The numbers of a vehicle that can be tuned. */
export enum Tuning {
  Radius = 89,
  Travel,
  Stiffness,
  Damping,
  Grip,
  Drive,
  TopSpeed,
  Brake,
  Lock,
}

function mount(body: Id, wheels: WheelDef[]): Words {
  const it = words().int(body).int(wheels.length);
  for (let at = 0; at < wheels.length; at++) {
    it.vec(wheels[at].mount).flag(wheels[at].steered).flag(wheels[at].driven);
  }
  return it.call(host.rubble_vehicle);
}

/** A dynamic body on wheels. In its grid +x is forward and +z is up. */
export class Vehicle extends Kept {
  constructor(body: Id, wheels: WheelDef[]) {
    super(102, mount(body, wheels));
  }

  tuning(which: Tuning): f64 {
    return this.real(which);
  }

  tune(which: Tuning, value: f64): void {
    this.put(which, reinterpret<u64>(value));
  }

  /** Call it in every `tick`. `throttle` and `steer` go from -1 to 1, and `brake` from 0 to 1. */
  update(throttle: f64, steer: f64, brake: f64): void {
    this.take(this.given().real(throttle).real(steer).real(brake).call(host.rubble_vehicle_update));
  }
}

export class TriggerEvent {
  constructor(
    readonly body: Id,
    readonly entered: bool,
  ) {}
}

/** Keeps track of up to 32 kinematic and dynamic bodies in a volume. */
export class Trigger {
  inside: Id[] = [];

  constructor(public volume: Volume) {}

  update(): TriggerEvent[] {
    const it = words().volume(this.volume).int(this.inside.length);
    for (let at = 0; at < this.inside.length; at++) it.int(this.inside[at]);
    this.inside = it.call(host.rubble_trigger_update).getIds();
    return it.getList<TriggerEvent>((from) => new TriggerEvent(from.getInt(), from.getFlag()));
  }
}

export function ignite(point: Vec3): bool {
  return words().vec(point).call(host.rubble_ignite).getFlag();
}

export function putOut(centre: Vec3, radius: f64): i32 {
  return words().vec(centre).real(radius).call(host.rubble_put_out).getI32();
}

export class Flame {
  constructor(
    readonly point: Vec3,
    readonly body: Id,
    readonly age: i32,
  ) {}
}

export function flames(): Flame[] {
  const flame = (it: Words): Flame => new Flame(it.getVec(), it.getInt(), it.getI32());
  return words().call(host.rubble_flames).getList<Flame>(flame);
}
