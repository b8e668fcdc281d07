"""Does in the current folder what the manual tells a new modder to do.

A block whose first line is a comment with a file's name is written to that file, and each block
for the shell is run.
"""

import re
import subprocess
import sys
from pathlib import Path


def main(page: Path) -> None:
    steps = page.read_text().split("\n## From an empty folder\n")[1].split("\n## ")[0]
    said = ""
    for language, block in re.findall(r"```(\S+)\n(.*?)```", steps, re.DOTALL):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-ec", block], capture_output=True, text=True, check=False
            )
            if done.returncode != 0:
                sys.exit(f"{block}{done.stdout}{done.stderr}")
            said += done.stderr
        else:
            Path(block.split()[1]).write_text(block)
    # Each of the two mods prints in four of its 120 ticks.
    if said.count("voxels so far") != 8 or "failed" in said:
        sys.exit(f"the mods did not run as described:\n{said}")


main(Path(sys.argv[1]))
