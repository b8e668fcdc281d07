// Textures that are painted here.

import { CanvasTexture, RepeatWrapping, SRGBColorSpace, type Texture } from "three";

const SIDE = 256;

function paint(draw: (pen: CanvasRenderingContext2D) => void): Texture {
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const pen = canvas.getContext("2d");
  if (pen) draw(pen);
  return Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace });
}

/** Colours from the middle to the edge, each behind its share of the way. */
export function roundGradient(stops: [number, string][]): Texture {
  return paint((pen) => {
    const gradient = pen.createRadialGradient(SIDE / 2, SIDE / 2, 0, SIDE / 2, SIDE / 2, SIDE / 2);
    for (const stop of stops) gradient.addColorStop(...stop);
    pen.fillStyle = gradient;
    pen.fillRect(0, 0, SIDE, SIDE);
  });
}

/** So many squares each way. */
export function grid(squares: number, fill: string, lines: string): Texture {
  const texture = paint((pen) => {
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [fill, lines, SIDE / 32];
    pen.fillRect(0, 0, SIDE, SIDE);
    pen.strokeRect(0, 0, SIDE, SIDE);
  });
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.repeat.setScalar(squares);
  return texture;
}
