// Textures of one gradient.

import { CanvasTexture, SRGBColorSpace, type Texture } from "three";

const SIDE = 256;

/** Colours from the middle to the edge, each behind its share of the way. */
export function roundGradient(stops: [number, string][]): Texture {
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const pen = canvas.getContext("2d");
  if (pen) {
    const gradient = pen.createRadialGradient(SIDE / 2, SIDE / 2, 0, SIDE / 2, SIDE / 2, SIDE / 2);
    for (const stop of stops) gradient.addColorStop(...stop);
    pen.fillStyle = gradient;
    pen.fillRect(0, 0, SIDE, SIDE);
  }
  return Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace });
}
