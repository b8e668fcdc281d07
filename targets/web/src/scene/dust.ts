// Specks for the voxels that a hit removes. They are for show: no peer simulates them.

import {
  BoxGeometry,
  Color,
  InstancedMesh,
  Matrix4,
  MeshLambertMaterial,
  Quaternion,
  SRGBColorSpace,
  Vector3,
} from "three";

const MOST = 2500;
const SPECK_FLOATS = 6;
const GRAVITY = 98;

interface Speck {
  position: Vector3;
  velocity: Vector3;
  turn: Quaternion;
  colour: Color;
  /** In seconds. */
  left: number;
}

export class Dust extends InstancedMesh {
  private specks: Speck[] = [];

  constructor() {
    super(new BoxGeometry(), new MeshLambertMaterial(), MOST);
    this.setColorAt(0, new Color());
    this.count = 0;
    this.frustumCulled = false;
  }

  /** They fly from `blast` if there has been one, and else only crumble. */
  raise(floats: Float32Array, blast?: Vector3): void {
    for (let at = 0; at < floats.length && this.specks.length < MOST; at += SPECK_FLOATS) {
      const position = new Vector3().fromArray(floats, at);
      const velocity = new Vector3().randomDirection().multiplyScalar(14);
      if (blast)
        velocity.add(
          position
            .clone()
            .sub(blast)
            .setLength(75 * Math.random()),
        );
      velocity.z += 16 * Math.random();
      const { r, g, b } = new Color().fromArray(floats, at + 3);
      const colour = new Color().setRGB(r, g, b, SRGBColorSpace);
      const turn = new Quaternion().random();
      this.specks.push({ position, velocity, turn, colour, left: 0.5 + Math.random() });
    }
  }

  /** Says whether anything changed. */
  pass(seconds: number): boolean {
    if (this.specks.length === 0) return false;
    this.specks = this.specks.filter((speck) => (speck.left -= seconds) > 0);
    const [matrix, size] = [new Matrix4(), new Vector3()];
    this.specks.forEach(({ position, velocity, turn, colour, left }, index) => {
      velocity.z -= GRAVITY * seconds;
      position.addScaledVector(velocity, seconds);
      size.setScalar(position.z > 0 ? Math.min(1, 2 * left) : 0);
      this.setMatrixAt(index, matrix.compose(position, turn, size));
      this.setColorAt(index, colour);
    });
    this.count = this.specks.length;
    this.instanceMatrix.needsUpdate = true;
    if (this.instanceColor) this.instanceColor.needsUpdate = true;
    return true;
  }
}
