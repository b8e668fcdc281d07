// What is drawn and is not made of voxels: wheels, rockets, heads, the flag, flames and tools.

import {
  AdditiveBlending,
  BoxGeometry,
  type BufferGeometry,
  CylinderGeometry,
  Group,
  Mesh,
  MeshLambertMaterial,
  type Object3D,
  SphereGeometry,
  Sprite,
  SpriteMaterial,
} from "three";

import type { Point } from "../room/protocol.ts";
import { FIRE } from "../scene/puffs.ts";
import type { Prop, Tool } from "./protocol.ts";

function part(geometry: BufferGeometry, color: string, at: Point = [0, 0, 0]): Mesh {
  const mesh = new Mesh(geometry.translate(...at), new MeshLambertMaterial({ color }));
  return Object.assign(mesh, { castShadow: true });
}

function box(size: Point, color: string, at?: Point): Mesh {
  return part(new BoxGeometry(...size), color, at);
}

function glow(size: number): Sprite {
  const sprite = new Sprite(
    new SpriteMaterial({ map: FIRE, blending: AdditiveBlending, depthWrite: false }),
  );
  sprite.scale.setScalar(size);
  return sprite;
}

const PATTERNS: Record<Prop["kind"] | "flame", Object3D[]> = {
  wheel: [part(new CylinderGeometry(4, 4, 3, 14), "#22252b"), box([5, 3.2, 1.2], "#aab0bb")],
  flag: [box([0.6, 0.6, 14], "#dddddd", [0, 0, 7]), box([0.3, 9, 5], "#e23b3b", [0, 4.5, 11])],
  rocket: [part(new SphereGeometry(0.7), "#333333"), glow(7)],
  head: [box([1, 5, 1.6], "#10141c", [3.2, 0, 0]), box([8, 7, 1.6], "#ffd23e", [0.5, 0, 2.6])],
  flame: [glow(9)],
};

export class Props extends Group {
  private readonly pools = new Map<string, Object3D[]>();

  /** `seconds` only makes the flames flicker. */
  show(props: Prop[], flames: Point[], seconds: number): void {
    const free = new Map([...this.pools].map(([kind, pool]) => [kind, pool.values()]));
    const take = (kind: keyof typeof PATTERNS): Object3D =>
      Object.assign(free.get(kind)?.next().value ?? this.make(kind), { visible: true });
    for (const child of this.children) child.visible = false;
    for (const { kind, position, rotation } of props) {
      const prop = take(kind);
      prop.position.fromArray(position);
      prop.quaternion.fromArray(rotation);
    }
    for (const [x, y, z] of flames) {
      const [flame, flicker] = [take("flame"), Math.sin(13 * seconds + x + 2 * y + 3 * z)];
      flame.position.set(x, y, z + 1.5 + 0.5 * flicker);
      flame.scale.setScalar(1 + 0.2 * flicker);
    }
  }

  private make(kind: keyof typeof PATTERNS): Object3D {
    const prop = new Group().add(...PATTERNS[kind].map((it) => it.clone()));
    this.pools.set(kind, [...(this.pools.get(kind) ?? []), prop]);
    this.add(prop);
    return prop;
  }
}

/** As the camera sees them: −z is ahead and y is up. */
const TOOLS: Record<Tool, Object3D[]> = {
  Hammer: [box([0.12, 1.6, 0.12], "#b98a55"), box([0.3, 0.3, 0.8], "#59616e", [0, 0.8, 0])],
  Rocket: [box([0.4, 0.4, 2.2], "#55673f", [0, 0.3, -0.3])],
  Torch: [box([0.3, 0.7, 0.3], "#2f6fd0"), box([0.1, 0.1, 0.9], "#c9a23c", [0, 0.4, -0.4])],
  Hose: [box([0.4, 0.9, 0.4], "#d23434"), box([0.2, 0.2, 0.7], "#22252b", [0, 0.5, -0.4])],
  Hands: [box([0.4, 0.25, 0.7], "#e8c49a", [0, 0.1, 0])],
};

/** The tool in the player's hand. Its swing is for show. */
export class Hand extends Group {
  private swung = Infinity;

  swing(): void {
    this.swung = 0;
  }

  show(tool: Tool, seconds: number, aspect: number): void {
    const depth = Math.max(0, 1 - (this.swung += seconds) / 0.25);
    this.clear().add(...TOOLS[tool]);
    this.position.set(Math.min(1.3, 1.1 * aspect), -1.3, -2.6);
    this.rotation.x = (tool === "Hammer" ? -1.1 : 0.2) * depth;
    for (const child of this.children) child.castShadow = false;
  }
}
