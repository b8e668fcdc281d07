// Calls every import, and checks each result against what physics says that it must be. It needs
// a world with ground and nothing near x = -500, and prints "tour over" after 90 ticks.

import * as rubble from "../assembly";
import { Draw, Hardness, Id, Kind, Pose, Vec3, Volume, vec } from "../assembly";

let wood = 0;
let dropped: Id = 0;
let person: rubble.Character | null = null;
let car: rubble.Vehicle | null = null;
let hinge: Id = 0;
let ticks = 0;
let landed = false;

function at(y: f64, z: f64): Vec3 {
  return vec(-500, y, z);
}

function block(kind: Kind, corner: Vec3, size: Vec3): Id {
  return rubble.spawn(kind, new Pose(corner), size, wood);
}

function near(found: f64, wanted: f64): void {
  assert(Math.abs(found - wanted) <= 0.05 * Math.max(wanted, 1), `${found} is not ${wanted}`);
}

function queryAndBreak(): void {
  const wall = block(Kind.Static, at(0, 0), vec(10, 10, 20));
  rubble.addAnchor(wall, vec(0, 0, 0), vec(10, 10, 1));
  rubble.setTag(wall, 7);
  const body = rubble.body(wall)!;
  assert(body.kind == Kind.Static && body.tag == 7 && body.voxels == 2000 && body.max.z == 20);
  assert(rubble.materialAt(wall, vec(9, 9, 19)) == wood);
  const over = at(5.5, 50).plus(vec(2.5, 0, 0));
  const ray = rubble.sweepRay(over, vec(0, 0, -1), 99)!;
  assert(ray.body == wall && ray.voxel.y == 5 && ray.normal.z == 1 && ray.distance == 30);
  near(rubble.sweepBox(new Pose(over), vec(1, 1, 2), vec(0, 0, -99), wall)!.distance, 48);
  assert(rubble.overlap(Volume.capsule(over, ray.point, 2))[0] == wall);

  const pin = rubble.pin(wall, ray.point);
  const cut = rubble.hit(Volume.box(new Pose(at(0, 10)), vec(20, 20, 1)), Hardness.Soft);
  assert(cut.removed == 200 && cut.pieces == 1);
  const place = rubble.pinLocate(pin)!;
  assert(place.body == rubble.bodies().pop() && place.pose.position.z == 20);
  rubble.removeJoint(pin.joint);
  rubble.removeBody(place.body);
  assert(rubble.motion(place.body) === null);

  assert(rubble.ignite(at(5, 5)) && rubble.flames()[0].body == wall);
  assert(rubble.putOut(at(5, 5), 5) == 1);
  const before = rubble.totals().removed;
  assert(rubble.blast(at(0, 0), 3).removed == 17 && rubble.totals().removed == before + 17);
}

function pushAndJoin(): void {
  const cells = new Uint8Array(3).fill(wood, 0, 2).buffer;
  const pattern = rubble.spawn(Kind.Prefab, new Pose(at(0, 0)), vec(3, 1, 1), wood, cells);
  const copy = rubble.spawnPrefab(Kind.Kinematic, new Pose(at(50, 90)), pattern);
  rubble.setKind(copy, Kind.Dynamic);
  rubble.setPose(copy, new Pose(at(50, 40)));
  rubble.setDebris(copy, false);
  rubble.setGravityScale(copy, 0);
  rubble.setFilter(copy, 2, 2);
  rubble.lockRotation(copy, true);
  rubble.setVelocity(copy, vec(0, 0, 1));
  rubble.applyImpulse(copy, vec(0, 0, 1).times(2), at(50.5, 40.5));
  rubble.applyForce(copy, vec(1, 0, 0));
  near(rubble.motion(copy)!.velocity.z, 3);
  const event = new rubble.Trigger(Volume.sphere(at(50, 40), 5)).update()[0];
  assert(event.body == copy && event.entered);

  const arm = block(Kind.Dynamic, at(100, 20), vec(4, 4, 4));
  hinge = rubble.addJoint(
    new rubble.JointDef(rubble.JointKind.Hinge, arm, 0, rubble.motion(arm)!.centre),
  );
  rubble.setMotor(hinge, 1, 1e5);
  rubble.setJointLimits(hinge, -0.5, 0.75);
}

export function start(): void {
  wood = rubble.defineMaterial(0x906030ff, Hardness.Soft, 500, 0.6, 0, true);
  const flesh = rubble.defineMaterial(0xe08030ff, Hardness.Unbreakable, 123, 0);
  dropped = block(Kind.Dynamic, at(150, 5), vec(4, 4, 4));
  person = new rubble.Character(at(300, 0), vec(6, 6, 18), flesh);
  car = new rubble.Vehicle(block(Kind.Dynamic, at(250, 6), vec(20, 12, 4)), [
    new rubble.WheelDef(vec(2, 1, 0), false),
    new rubble.WheelDef(vec(2, 11, 0), false),
    new rubble.WheelDef(vec(18, 1, 0), true),
    new rubble.WheelDef(vec(18, 11, 0), true),
  ]);
  assert(rubble.random(5) < 5 && car!.tuning(rubble.Tuning.TopSpeed) == 300);
  queryAndBreak();
  pushAndJoin();
  person!.teleport(at(200, 0));
  person!.throwCarried(vec(0, 0, 1));
  rubble.setShared(1, String.UTF8.encode("more than one word"));
  assert(String.UTF8.decode(rubble.shared(1)!) == "more than one word");
  rubble.removeShared(1);
  assert(rubble.shared(1) === null);
  rubble.show(1, [Draw.box(1, 2, 0x01020304, 3, 4), Draw.text(5, 6, 0xff, "é")]);
}

export function joined(player: i32): void {
  const own = rubble.players()[player];
  assert(own.id == player && own.input.length == 16);
  if (!rubble.roomState().isHybrid) return;
  rubble.control(player, dropped);
  rubble.callClient(own.peer, String.UTF8.encode("ping"));
}

export function client_call(): void {
  rubble.callHost(rubble.message());
}

export function act(from: i32): bool {
  rubble.emit(String.UTF8.encode(String.UTF8.decode(rubble.message()) + String.fromCharCode(from)));
  return true;
}

export function tick(): void {
  person!.update(vec(20, 0, 0));
  car!.update(0.2, 0, 0);
}

export function stepped(): void {
  const events = rubble.contactEvents();
  for (let place = 0; place < events.length; place++) {
    if (events[place].kind == rubble.ContactKind.Began && events[place].first == dropped)
      landed = true;
  }
  if (++ticks != 90) return;
  assert(landed && person!.isStanding && person!.position.y == 200 && person!.squeeze() < 99);
  near(
    rubble.contacts(dropped).reduce<f64>((sum, it) => sum + it.force.z, 0),
    32 * 98.1,
  );
  near(rubble.jointState(hinge)!.position, 0.75);
  near(rubble.motion(person!.body)!.velocity.x, 20);
  near(rubble.motion(car!.body)!.velocity.x, 15);
  rubble.print("tour over");
}
