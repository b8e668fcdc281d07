// The light and the floor round a level.

import {
  DirectionalLight,
  Group,
  HemisphereLight,
  Mesh,
  MeshLambertMaterial,
  PlaneGeometry,
  type Sphere,
  Vector3,
} from "three";

import { grid, roundGradient } from "./paint.ts";

const TO_SUN = new Vector3(-0.45, -0.62, 0.72).normalize();
const SHADOW_PIXELS = 2048;

export class Setting extends Group {
  private readonly sun = new DirectionalLight("#ffe9cc", 2.5);
  private readonly floor = new Mesh(new PlaneGeometry());

  constructor(ground = "#36435d", lines = "#465675") {
    super();
    this.floor.material = new MeshLambertMaterial({
      map: grid(32, ground, lines),
      alphaMap: roundGradient([
        [0.4, "#ffffff"],
        [1, "#000000"],
      ]),
      transparent: true,
      depthWrite: false,
    });
    const sky = new HemisphereLight("#cfdfff", "#9a8878", 1.3);
    sky.position.set(0, 0, 1);
    // It tells faces apart where the sun does not reach.
    const fill = new DirectionalLight("#bcd2ff", 0.6);
    fill.position.set(1, -0.1, 0.3);
    this.sun.castShadow = this.floor.receiveShadow = true;
    this.sun.shadow.mapSize.setScalar(SHADOW_PIXELS);
    this.sun.shadow.radius = 2;
    this.floor.renderOrder = -1;
    this.add(sky, fill, this.sun, this.sun.target, this.floor);
  }

  surround({ center, radius }: Sphere): void {
    const reach = 1.4 * radius;
    const { shadow, position, target } = this.sun;
    target.position.copy(center);
    position.copy(center).addScaledVector(TO_SUN, 2 * reach);
    const box = { left: -reach, right: reach, bottom: -reach, top: reach, far: 5 * reach };
    Object.assign(shadow.camera, box).updateProjectionMatrix();
    shadow.normalBias = (4 * reach) / SHADOW_PIXELS;
    this.floor.position.set(center.x, center.y, 0);
    this.floor.scale.setScalar(4.4 * radius);
  }
}
