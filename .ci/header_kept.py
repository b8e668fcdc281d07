"""Fail if a C header has lost or changed anything that an older one declared.

Usage: header_kept.py OLD.h NEW.h

An enum may gain values at its end, and a struct that starts with `struct_size` may gain fields there.
"""

import re
import subprocess
import sys

# Up to a semicolon that is not inside braces, which the header never nests.
DECLARATION = re.compile(r"(?:[^;{]|\{[^}]*\})*;")
GROWS = re.compile(r"^enum |\{ \w+ struct_size;")


def declarations(header: str) -> list[str]:
    command = ["cc", "-std=c11", "-E", "-P", "-dD", header]
    lines = subprocess.check_output(command, text=True).splitlines()
    macros = [line for line in lines if line.startswith("#define RUBBLE")]
    code = " ".join(line for line in lines if not line.startswith("#"))
    return [" ".join(item.split()) for item in macros + DECLARATION.findall(code)]


def is_kept(old: str, new: list[str]) -> bool:
    if not GROWS.search(old):
        return old in new
    start = old.partition("}")[0]
    return any(item.startswith(start) for item in new)


def main() -> None:
    old, new = (declarations(header) for header in sys.argv[1:])
    lost = [item for item in old if not is_kept(item, new)]
    for item in lost:
        print(f"lost or changed: {item}")
    print(f"{len(old) - len(lost)} of {len(old)} declarations of the C header are kept")
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
