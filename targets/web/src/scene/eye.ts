// The one camera that both panes look through.

import { MathUtils, PerspectiveCamera, Raycaster, Sphere, Vector2, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import type { Point, Ray } from "../room/protocol.ts";

const FROM_LEVEL = new Vector3(0.42, -0.8, 0.5).normalize();
/** Across the narrower way of a pane, in degrees. */
const FIELD = 32;

export class Eye {
  readonly camera = new PerspectiveCamera();
  /** Counts its changes. */
  version = 0;
  private readonly focus = new Vector3();
  private readonly controls: OrbitControls[] = [];
  private size: Point = [0, 0, 0];

  constructor() {
    this.camera.up.set(0, 0, 1);
  }

  steerFrom(canvas: HTMLCanvasElement): void {
    const controls = new OrbitControls(this.camera, canvas);
    controls.target = this.focus;
    controls.enableDamping = true;
    controls.dampingFactor = 0.15;
    controls.maxPolarAngle = 0.49 * Math.PI;
    controls.addEventListener("change", () => this.version++);
    this.controls.push(controls);
  }

  /** Stands back from a level of that size. */
  frame(size: Point): void {
    this.size = size;
    const { center, radius } = boundsOf(size);
    // Seen from above, a flat level leaves much of its sphere empty.
    const tallness = MathUtils.smoothstep(center.z / radius, 0.4, 0.6);
    this.focus.copy(center).setZ(MathUtils.lerp(0.7, 1, tallness) * center.z);
    const distance = MathUtils.lerp(3.05, 3.9, tallness) * radius;
    this.camera.position.copy(this.focus).addScaledVector(FROM_LEVEL, distance);
    [this.camera.near, this.camera.far] = [radius / 50, radius * 30];
    this.camera.updateProjectionMatrix();
    for (const controls of this.controls) {
      [controls.minDistance, controls.maxDistance] = [radius / 10, radius * 8];
    }
    this.update();
    this.version++;
  }

  reset(): void {
    // Undamped, an update uses up what is left of the last drag.
    for (const controls of this.controls) {
      controls.enableDamping = false;
      controls.update();
      controls.enableDamping = true;
    }
    this.frame(this.size);
  }

  /** In radians. */
  orbit(left: number, up: number): void {
    this.controls[0]?.rotateLeft(left);
    this.controls[0]?.rotateUp(up);
  }

  /** Multiplies the distance to the focus. */
  dolly(factor: number): void {
    this.camera.position.lerp(this.focus, 1 - factor);
  }

  fit(aspect: number): void {
    const halfHeight = Math.tan((FIELD * Math.PI) / 360) / Math.min(1, aspect / 1.1);
    Object.assign(this.camera, { aspect, fov: (Math.atan(halfHeight) * 360) / Math.PI });
    this.camera.updateProjectionMatrix();
    this.version++;
  }

  update(): void {
    for (const controls of this.controls) controls.update();
    this.camera.updateMatrixWorld();
  }

  /** Through a point of the picture, from -1 to 1 each way. */
  ray(point = new Vector2()): Ray {
    const caster = new Raycaster();
    caster.setFromCamera(point, this.camera);
    return { from: caster.ray.origin.toArray(), toward: caster.ray.direction.toArray() };
  }
}

/** Round a level that starts at the origin. */
export function boundsOf(size: Point): Sphere {
  const half = new Vector3(...size).multiplyScalar(0.5);
  return new Sphere(half, Math.max(half.length(), 8));
}
