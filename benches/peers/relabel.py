"""Label voxel grids with connected-components-3d, for the `relabel` row.

Usage: relabel.py WIDTH DEPTH HEIGHT. Each grid arrives on standard input as a byte a cell, x
fastest. The answer is a line: the seconds that labelling took, and the parts that miss z = 0.
"""

import sys
import time

import cc3d
import numpy as np
from numpy.typing import NDArray


def label(grid: NDArray[np.bool_]) -> tuple[float, int]:
    """Time the faster of the library's two algorithms for this grid, and count the loose parts."""
    seconds = []
    for binary in (False, True):
        start = time.perf_counter()
        labels, count = cc3d.connected_components(
            grid, connectivity=6, binary_image=binary, return_N=True
        )
        seconds.append(time.perf_counter() - start)
    grounded = np.count_nonzero(np.unique(labels[:, :, 0]))
    return min(seconds), int(count - grounded)


def main() -> None:
    width, depth, height = map(int, sys.argv[1:])
    while cells := sys.stdin.buffer.read(width * depth * height):
        grid = np.frombuffer(cells, dtype=np.bool_).reshape(
            (width, depth, height), order="F"
        )
        print(*label(grid.copy(order="F")), flush=True)


if __name__ == "__main__":
    main()
