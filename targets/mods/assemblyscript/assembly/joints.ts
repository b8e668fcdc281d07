// Joints, and points that follow a voxel.

import { Id, Pose, Vec3 } from "./geometry";
import * as host from "./rubblestep_1";
import { words } from "./words";

export enum JointKind {
  Weld,
  Ball,
  Hinge,
  Slider,
  Distance,
}

/** A joint to make, with the bodies where they are now. Zeros leave a feature out. */
export class JointDef {
  axis: Vec3 = new Vec3(0, 0, 1);
  low: f64 = 0;
  high: f64 = 0;
  motorSpeed: f64 = 0;
  motorStrength: f64 = 0;
  springRest: f64 = 0;
  springFrequency: f64 = 0;
  springDamping: f64 = 0;
  breakForce: f64 = 0;
  breakTorque: f64 = 0;
  collide: bool = false;

  /** The points are in the world. With no `second` body, it holds on to the world. */
  constructor(
    public kind: JointKind,
    public first: Id,
    public second: Id,
    public firstPoint: Vec3,
    public secondPoint: Vec3 | null = null,
  ) {}
}

export function addJoint(def: JointDef): Id {
  const other = def.secondPoint;
  const it = words().int(def.kind).int(def.first).int(def.second);
  it.vec(def.firstPoint)
    .vec(other ? other : def.firstPoint)
    .vec(def.axis);
  it.real(def.low).real(def.high).real(def.motorSpeed).real(def.motorStrength);
  it.real(def.springRest).real(def.springFrequency).real(def.springDamping);
  it.real(def.breakForce).real(def.breakTorque).flag(def.collide);
  return it.call(host.rubble_world_add_joint).getInt();
}

export function removeJoint(joint: Id): void {
  words().int(joint).call(host.rubble_remove_joint);
}

export function setMotor(joint: Id, speed: f64, strength: f64): void {
  words().int(joint).real(speed).real(strength).call(host.rubble_set_motor);
}

export function setJointLimits(joint: Id, low: f64, high: f64): void {
  words().int(joint).real(low).real(high).call(host.rubble_set_joint_limits);
}

export class JointState {
  constructor(
    readonly firstPoint: Vec3,
    readonly secondPoint: Vec3,
    readonly position: f64,
    readonly force: f64,
    readonly torque: f64,
  ) {}
}

export function jointState(joint: Id): JointState | null {
  const it = words().int(joint);
  if (!it.attempt(host.rubble_joint_state)) return null;
  return new JointState(it.getVec(), it.getVec(), it.getReal(), it.getReal(), it.getReal());
}

/** A point that stays with one voxel. `removeJoint` frees it. */
export class Pin {
  constructor(
    readonly joint: Id,
    readonly offset: Vec3,
  ) {}
}

export function pin(body: Id, point: Vec3): Pin {
  const it = words().int(body).vec(point).call(host.rubble_pin);
  return new Pin(it.getInt(), it.getVec());
}

export class PinPlace {
  constructor(
    readonly body: Id,
    readonly pose: Pose,
  ) {}
}

export function pinLocate(own: Pin): PinPlace | null {
  const it = words().int(own.joint).vec(own.offset);
  return it.attempt(host.rubble_pin_locate) ? new PinPlace(it.getInt(), it.getPose()) : null;
}
