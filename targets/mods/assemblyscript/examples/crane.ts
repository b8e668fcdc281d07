// A terminal that works a crane. Any player types `left`, `right`, `stop`, `up` or `down` as an action.

import * as rubble from "../assembly";
import { Draw, Hardness, JointDef, JointKind, Kind, Pose, vec } from "../assembly";

/** The hinge and the rope. They are shared too, for whoever hosts this mod next. */
let joints = new Uint64Array(2);
let typed: string[] = [];

export function start(): void {
  const steel = rubble.defineMaterial(0xe8b020ff, Hardness.Unbreakable, 2000);
  rubble.spawn(Kind.Static, new Pose(vec(-32, -32, 0)), vec(4, 4, 60), steel);
  const jib = rubble.spawn(Kind.Dynamic, new Pose(vec(-52, -32, 61)), vec(90, 4, 3), steel);
  const weight = rubble.spawn(Kind.Dynamic, new Pose(vec(32, -34, 33)), vec(8, 8, 8), steel);
  joints[0] = rubble.addJoint(new JointDef(JointKind.Hinge, jib, 0, vec(-30, -30, 62)));
  const rope = new JointDef(JointKind.Distance, weight, jib, vec(36, -30, 41), vec(36, -30, 61));
  rope.high = 20;
  joints[1] = rubble.addJoint(rope);
  rubble.setShared(0, joints.buffer);
  obey("stop");
}

function obey(order: string): bool {
  const turn = ["right", "stop", "left"].indexOf(order);
  if (turn >= 0) rubble.setMotor(joints[0], 0.5 * (turn - 1), 2e7);
  const rope = rubble.jointState(joints[1]);
  const winds = order == "up" || order == "down";
  if (rope && winds) {
    rubble.setJointLimits(joints[1], 0, Math.max(rope.position + (order == "up" ? -5 : 5), 5));
  }
  return turn >= 0 || winds;
}

export function act(peer: i32): bool {
  const order = String.UTF8.decode(rubble.message()).trim().slice(0, 24);
  const isKnown = obey(order);
  typed.push(`${peer}> ${order}${isKnown ? "" : ": try left, right, stop, up, down"}`);
  typed = typed.slice(-4);
  return isKnown;
}

export function tick(): void {
  const hinge = rubble.jointState(joints[0]);
  const heading = hinge ? `${i32(Math.round((hinge.position * 180) / Math.PI))} degrees` : "lost";
  const frame = [Draw.text(0, 0, 0x60ff80ff, `CRANE ${heading}`)];
  for (let row = 0; row < typed.length; row++) {
    frame.push(Draw.text(0, row + 1, 0xffffffff, typed[row]));
  }
  rubble.show(0, frame);
}

export function took_over(): bool {
  const kept = rubble.shared(0);
  if (kept) joints = Uint64Array.wrap(kept);
  return kept !== null;
}

export function save(): void {
  rubble.carry(String.UTF8.encode("crane"));
}

export function load(): bool {
  return String.UTF8.decode(rubble.message()) == "crane" && took_over();
}
