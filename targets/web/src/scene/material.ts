// The voxels' surface: their colour, the shade in corners, and a grain that tells them apart.

import { MeshLambertMaterial } from "three";

const SHARED = `
varying vec4 vPaint;
varying vec3 vCell;
`;

const VERTEX = `
vPaint = vec4(pow(paint.rgb, vec3(2.2)), paint.a);
vCell = position - 0.5 * normal;
`;

const FRAGMENT = `
vec3 seed = fract(floor(vCell) * vec3(0.1031, 0.1030, 0.0973));
seed += dot(seed, seed.yzx + 33.33);
float grain = fract((seed.x + seed.y) * seed.z) - 0.5;
// Voxels under a pixel wide would only shimmer.
float nearness = 1.0 - smoothstep(0.5, 1.5, length(fwidth(vCell)));
diffuseColor.rgb = vPaint.rgb * mix(0.35, 1.0, vPaint.a) * (1.0 + 0.2 * grain * nearness);
`;

export function voxelMaterial(): MeshLambertMaterial {
  const material = new MeshLambertMaterial();
  material.onBeforeCompile = (shader) => {
    shader.vertexShader = `attribute vec4 paint;${SHARED}${shader.vertexShader}`.replace(
      "#include <color_vertex>",
      VERTEX,
    );
    shader.fragmentShader = `${SHARED}${shader.fragmentShader}`.replace(
      "#include <color_fragment>",
      FRAGMENT,
    );
  };
  return material;
}
