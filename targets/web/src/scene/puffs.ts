// Fire, smoke and markers: pictures that face the camera, swell and fade.

import { AdditiveBlending, Group, Sprite, SpriteMaterial, Vector3 } from "three";
import type { SpriteMaterialParameters } from "three";

import { roundGradient } from "./paint.ts";

export const FIRE = roundGradient([
  [0, "#ffe9b0"],
  [0.2, "#ffa52ec0"],
  [0.5, "#f2541b50"],
  [1, "#f2541b00"],
]);
const SMOKE = roundGradient([
  [0, "#c9c0b468"],
  [0.5, "#c9c0b430"],
  [1, "#c9c0b400"],
]);
const RING = roundGradient([
  [0.1, "#ffffff"],
  [0.14, "#ffffff00"],
  [0.8, "#ffffff00"],
  [0.85, "#ffffff"],
  [0.94, "#ffffff"],
  [1, "#ffffff00"],
]);

interface Puff {
  sprite: Sprite;
  velocity: Vector3;
  size: number;
  /** Both in seconds. */
  life: number;
  age: number;
}

export class Puffs extends Group {
  private puffs: Puff[] = [];

  blast(centre: Vector3, radius: number): void {
    const outward = (speed: number): Vector3 =>
      new Vector3().randomDirection().multiplyScalar(speed * radius);
    for (let count = 0; count < 7; count++) {
      const velocity = outward(0.7).add(new Vector3(0, 0, 0.5 * radius));
      this.puff({ map: SMOKE }, centre, 2.8 * radius, 1.2 + Math.random(), velocity);
    }
    for (let count = 0; count < 4; count++) {
      const look = { map: FIRE, blending: AdditiveBlending, depthTest: false };
      this.puff(look, centre, 3.2 * radius, 0.3 + 0.2 * Math.random(), outward(1.2));
    }
  }

  /** Points out a place, through any walls. */
  mark(at: Vector3): void {
    const look = { map: RING, color: "#ff4d6a", depthTest: false, sizeAttenuation: false };
    this.puff(look, at, 0.07, 2.5, new Vector3());
  }

  /** Says whether anything changed. */
  pass(seconds: number): boolean {
    if (this.puffs.length === 0) return false;
    for (const puff of this.puffs) {
      const { sprite, velocity, size, life } = puff;
      const left = 1 - (puff.age += seconds) / life;
      sprite.position.addScaledVector(velocity, seconds * left);
      sprite.scale.setScalar(size * (1 - 0.6 * left ** 4));
      sprite.material.opacity = left;
      if (left <= 0) sprite.removeFromParent().material.dispose();
    }
    this.puffs = this.puffs.filter(({ sprite }) => sprite.parent);
    return true;
  }

  private puff(
    look: SpriteMaterialParameters,
    at: Vector3,
    size: number,
    life: number,
    velocity: Vector3,
  ): void {
    const sprite = new Sprite(new SpriteMaterial({ ...look, depthWrite: false }));
    sprite.position.copy(at);
    this.add(sprite);
    this.puffs.push({ sprite, velocity, size, life, age: 0 });
  }
}
