// Reading, making, breaking and moving bodies.

import { Id, Pose, Vec3, Volume } from "./geometry";
import * as host from "./rubblestep_1";
import { Words, words } from "./words";

export enum Kind {
  Static,
  Kinematic,
  Dynamic,
  Prefab,
}
export enum Hardness {
  Soft,
  Medium,
  Hard,
  Unbreakable,
}
export enum ContactKind {
  Began,
  Struck,
  Ended,
}

export function random(bound: u32): i32 {
  return words().int(bound).call(host.rubble_random).getI32();
}

export class Totals {
  constructor(
    readonly bodies: i32,
    readonly joints: i32,
    readonly removed: u64,
    readonly dust: u64,
  ) {}
}

export function totals(): Totals {
  const it = words().call(host.rubble_totals);
  return new Totals(it.getI32(), it.getI32(), it.getInt(), it.getInt());
}

export function bodies(): Id[] {
  return words().call(host.rubble_bodies).getIds();
}

export class Body {
  constructor(
    readonly pose: Pose,
    readonly kind: Kind,
    readonly tag: u64,
    readonly voxels: u64,
    readonly mass: f64,
    readonly min: Vec3,
    readonly max: Vec3,
  ) {}
}

export function body(id: Id): Body | null {
  const it = words().int(id);
  if (!it.attempt(host.rubble_body)) return null;
  return new Body(
    it.getPose(),
    it.getI32(),
    it.getInt(),
    it.getInt(),
    it.getReal(),
    it.getVoxel(),
    it.getVoxel(),
  );
}

export class Motion {
  constructor(
    readonly centre: Vec3,
    readonly velocity: Vec3,
    readonly spin: Vec3,
    readonly asleep: bool,
  ) {}
}

export function motion(id: Id): Motion | null {
  const it = words().int(id);
  if (!it.attempt(host.rubble_motion)) return null;
  return new Motion(it.getVec(), it.getVec(), it.getVec(), it.getFlag());
}

export function materialAt(id: Id, voxel: Vec3): i32 {
  return words().int(id).voxel(voxel).call(host.rubble_material_at).getI32();
}

export class SweepHit {
  constructor(
    readonly point: Vec3,
    readonly normal: Vec3,
    readonly distance: f64,
    readonly body: Id,
    readonly voxel: Vec3,
  ) {}
}

function getHit(it: Words): SweepHit | null {
  if (!it.getFlag()) return null;
  return new SweepHit(it.getVec(), it.getVec(), it.getReal(), it.getInt(), it.getVoxel());
}

export function sweepRay(origin: Vec3, way: Vec3, range: f64, spared: Id = 0): SweepHit | null {
  return getHit(words().vec(origin).vec(way).real(range).int(spared).call(host.rubble_sweep_ray));
}

export function sweepBox(centre: Pose, half: Vec3, move: Vec3, spared: Id = 0): SweepHit | null {
  return getHit(words().pose(centre).vec(half).vec(move).int(spared).call(host.rubble_sweep_box));
}

export function overlap(volume: Volume): Id[] {
  return words().volume(volume).call(host.rubble_overlap).getIds();
}

export class Contact {
  constructor(
    readonly point: Vec3,
    readonly force: Vec3,
    readonly other: Id,
  ) {}
}

export function contacts(id: Id): Contact[] {
  const contact = (it: Words): Contact => new Contact(it.getVec(), it.getVec(), it.getInt());
  return words().int(id).call(host.rubble_contacts).getList<Contact>(contact);
}

export class ContactEvent {
  constructor(
    readonly kind: ContactKind,
    readonly first: Id,
    readonly second: Id,
    readonly point: Vec3,
    readonly normal: Vec3,
    readonly speed: f64,
    readonly impulse: f64,
  ) {}
}

/** Only in `stepped`. */
export function contactEvents(): ContactEvent[] {
  const event = (it: Words): ContactEvent =>
    new ContactEvent(
      it.getI32(),
      it.getInt(),
      it.getInt(),
      it.getVec(),
      it.getVec(),
      it.getReal(),
      it.getReal(),
    );
  return words().call(host.rubble_contact_events).getList<ContactEvent>(event);
}

export class HitReport {
  constructor(
    readonly removed: u64,
    readonly dust: u64,
    readonly bodies: i32,
    readonly pieces: i32,
  ) {}
}

function getReport(it: Words): HitReport {
  return new HitReport(it.getInt(), it.getInt(), it.getI32(), it.getI32());
}

export function hit(volume: Volume, hardest: Hardness, rubble: f64 = 0, spared: Id = 0): HitReport {
  return getReport(
    words().volume(volume).int(hardest).real(rubble).int(spared).call(host.rubble_hit),
  );
}

export function blast(centre: Vec3, radius: f64, speed: f64 = 100, rubble: f64 = 0): HitReport {
  return getReport(
    words().vec(centre).real(radius).real(speed).real(rubble).call(host.rubble_blast),
  );
}

/** Gives its number. The colour is 0xRRGGBBAA, and the density in kilograms a cubic metre. */
export function defineMaterial(
  colour: u32,
  hardness: Hardness,
  density: i32,
  friction: f64 = 0.6,
  restitution: f64 = 0,
  flammable: bool = false,
): i32 {
  const it = words().int(colour).int(hardness).int(density).real(friction).real(restitution);
  return it.flag(flammable).call(host.rubble_define_material).getI32();
}

/** A solid block with its corner at `pose`, unless `cells` has a palette index for each voxel. */
export function spawn(
  kind: Kind,
  pose: Pose,
  size: Vec3,
  material: i32,
  cells: ArrayBuffer = new ArrayBuffer(0),
): Id {
  const it = words().int(kind).pose(pose).int(0).voxel(size).int(material).bytes(cells);
  return it.call(host.rubble_spawn).getInt();
}

export function spawnPrefab(kind: Kind, pose: Pose, prefab: Id): Id {
  return words().int(kind).pose(pose).int(0).int(prefab).call(host.rubble_spawn_prefab).getInt();
}

export function removeBody(id: Id): void {
  words().int(id).call(host.rubble_remove_body);
}

export function setPose(id: Id, pose: Pose): void {
  words().int(id).pose(pose).call(host.rubble_set_pose);
}

export function setKind(id: Id, kind: Kind): void {
  words().int(id).int(kind).call(host.rubble_set_kind);
}

export function setTag(id: Id, tag: u64): void {
  words().int(id).int(tag).call(host.rubble_set_tag);
}

export function setDebris(id: Id, debris: bool): void {
  words().int(id).flag(debris).call(host.rubble_set_debris);
}

export function addAnchor(id: Id, min: Vec3, max: Vec3): void {
  words().int(id).voxel(min).voxel(max).call(host.rubble_add_anchor);
}

export function setVelocity(id: Id, velocity: Vec3, spin: Vec3 = new Vec3()): void {
  words().int(id).vec(velocity).vec(spin).call(host.rubble_set_velocity);
}

export function applyImpulse(id: Id, impulse: Vec3, point: Vec3): void {
  words().int(id).vec(impulse).vec(point).call(host.rubble_apply_impulse);
}

export function applyForce(id: Id, force: Vec3, torque: Vec3 = new Vec3()): void {
  words().int(id).vec(force).vec(torque).call(host.rubble_apply_force);
}

export function lockRotation(id: Id, locked: bool): void {
  words().int(id).flag(locked).call(host.rubble_lock_rotation);
}

export function setGravityScale(id: Id, scale: f64): void {
  words().int(id).real(scale).call(host.rubble_set_gravity_scale);
}

export function setFilter(id: Id, layers: u32, mask: u32): void {
  words().int(id).int(layers).int(mask).call(host.rubble_set_filter);
}
