// Small .vox files.

function words(...numbers: number[]): Buffer {
  const bytes = Buffer.alloc(4 * numbers.length);
  numbers.forEach((number, index) => bytes.writeUInt32LE(number, 4 * index));
  return bytes;
}

function chunk(name: string, content: Buffer, ...children: Buffer[]): Buffer {
  const below = Buffer.concat(children);
  return Buffer.concat([Buffer.from(name), words(content.length, below.length), content, below]);
}

/** A solid cube, striped in the default palette. */
export function cube(side: number): Buffer {
  const voxels = Array.from({ length: side ** 3 }, (_, index) => {
    const z = Math.floor(index / side ** 2);
    return Buffer.of(index % side, Math.floor(index / side) % side, z, 10 + z);
  });
  const size = chunk("SIZE", words(side, side, side));
  const cells = chunk("XYZI", Buffer.concat([words(voxels.length), ...voxels]));
  return Buffer.concat([Buffer.from("VOX "), words(150), chunk("MAIN", words(), size, cells)]);
}
