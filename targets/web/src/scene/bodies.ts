// A world's bodies, each a group of meshes.

import { BufferAttribute, BufferGeometry, Group, Mesh } from "three";

import type { Chunk, Drawing } from "../room/protocol.ts";
import { voxelMaterial } from "./material.ts";

const POSE_FLOATS = 8;
const TRIANGLES = [0, 1, 2, 0, 2, 3];

interface Body {
  group: Group;
  chunks: Map<string, Mesh>;
}

export class Bodies extends Group {
  private readonly material = voxelMaterial();
  private readonly bodies = new Map<number, Body>();

  /** Says whether anything changed. */
  update({ gone, chunks, poses: span }: Drawing, blob: ArrayBuffer): boolean {
    for (const number of gone) this.forget(number);
    for (const chunk of chunks) this.replace(chunk, blob);
    const poses = new Float32Array(blob.slice(...span));
    for (let at = 0; at < poses.length; at += POSE_FLOATS) {
      const { group } = this.body(poses[at] ?? 0);
      group.position.fromArray(poses, at + 1);
      group.quaternion.fromArray(poses, at + 4);
    }
    return gone.length + chunks.length + poses.length > 0;
  }

  forgetAll(): void {
    for (const number of this.bodies.keys()) this.forget(number);
  }

  private body(number: number): Body {
    let body = this.bodies.get(number);
    if (!body) {
      body = { group: new Group(), chunks: new Map() };
      this.bodies.set(number, body);
      this.add(body.group);
    }
    return body;
  }

  private forget(number: number): void {
    const { group, chunks } = this.body(number);
    for (const mesh of chunks.values()) mesh.geometry.dispose();
    group.removeFromParent();
    this.bodies.delete(number);
  }

  private replace(chunk: Chunk, blob: ArrayBuffer): void {
    const { group, chunks } = this.body(chunk.body);
    const key = chunk.place.join();
    chunks.get(key)?.removeFromParent().geometry.dispose();
    chunks.delete(key);
    if (chunk.positions[0] === chunk.positions[1]) return;
    const mesh = new Mesh(geometryOf(chunk, blob), this.material);
    mesh.castShadow = mesh.receiveShadow = true;
    mesh.matrixAutoUpdate = false;
    chunks.set(key, mesh);
    group.add(mesh);
  }
}

function geometryOf({ positions, normals, colours }: Chunk, blob: ArrayBuffer): BufferGeometry {
  const position = new BufferAttribute(new Uint16Array(blob.slice(...positions)), 4);
  const indices = new Uint32Array((position.count / 4) * TRIANGLES.length);
  for (let face = 0; face < position.count / 4; face++) {
    TRIANGLES.forEach((corner, at) => (indices[face * TRIANGLES.length + at] = 4 * face + corner));
  }
  return new BufferGeometry()
    .setAttribute("position", position)
    .setAttribute("normal", new BufferAttribute(new Int8Array(blob.slice(...normals)), 4, true))
    .setAttribute("paint", new BufferAttribute(new Uint8Array(blob.slice(...colours)), 4, true))
    .setIndex(new BufferAttribute(indices, 1));
}
