#!/usr/bin/env python3
"""Checks the layers of docs/architecture.md: who includes whom, and which files call each other.

Usage: scripts/check_layers.py [BUILD_DIR]    (the calls are read from the objects in BUILD_DIR)
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Each part's folders, lowest first. A folder may include those before it, and a file at the top of the part all.
FOLDERS = {
    "scheduler": "include base core trace devices fusion graphs streams ranks",
    "tasks": "include common fft reshape convolution filter wavelet speech signal reduce classic",
    "backends": "opencl",
    "mpi": "include",
    "python": "extension",
    "examples": "backend fft scheduler signal speech",
    "tools": "files command fft fft_mpi wavelet speech ceria",
}

# What each part may include from the others.
LIBRARIES = ["scheduler/include", "tasks/include", "mpi/include"]
IMPORTS = {
    "scheduler": [],
    "tasks": ["scheduler/include"],
    "backends": ["scheduler/include"],
    "mpi": ["scheduler/include"],
    "python": LIBRARIES,
    "examples": LIBRARIES,
    "tools": [*LIBRARIES, "examples/fft", "scheduler/base/output_file.h"],
}

# A body can spawn and wait, so a few files of the core must call each other.
CYCLE_FOLDER = "core"
MAX_FILES_IN_CYCLE = 6


def find_header(name: str, source: Path) -> Path | None:
    for folder in [str(source.parent), source.parts[0], *LIBRARIES, *FOLDERS, "."]:
        header = Path(os.path.normpath(Path(folder) / name))
        if (ROOT / header).is_file():
            return header
    return None


def level(path: Path) -> int:
    folders = FOLDERS[path.parts[0]].split()
    if len(path.parts) == 2:
        return len(folders)
    if path.parts[1] not in folders:
        sys.exit(f"{path}: its folder has no place in the layers of {__file__}")
    return folders.index(path.parts[1])


def may_include(source: Path, header: Path) -> bool:
    if header.parts[0] == source.parts[0]:
        return level(header) <= level(source)
    return any(header.is_relative_to(folder) for folder in IMPORTS[source.parts[0]])


def wrong_includes() -> Iterator[str]:
    for part in FOLDERS:
        for file in sorted((ROOT / part).rglob("*.[ch]")):
            source = file.relative_to(ROOT)
            for name in re.findall(r'^#\s*include [<"](.+)[>"]', file.read_text(), re.MULTILINE):
                header = find_header(name, source)
                if header and not may_include(source, header):
                    yield f"{source} must not include {header}"


def symbols(object_file: Path, option: str) -> set[str]:
    command = ["nm", "--extern-only", "--format=just-symbols", option, str(object_file)]
    return set(subprocess.check_output(command, text=True).split())


def wrong_cycles(build: Path) -> Iterator[str]:
    objects = sorted((build / "scheduler").rglob(".libs/libceria_la-*.o"))
    if not objects:
        sys.exit(f"{build} holds no objects of libceria")
    definer = {name: file for file in objects for name in symbols(file, "--defined-only")}
    reached = {
        file: {definer[name] for name in symbols(file, "--undefined-only") if name in definer} for file in objects
    }
    for middle in objects:
        for file in objects:
            if middle in reached[file]:
                reached[file] |= reached[middle]
    in_cycles = [file for file in objects if file in reached[file]]
    if len(in_cycles) > MAX_FILES_IN_CYCLE or any(file.parts[-3] != CYCLE_FOLDER for file in in_cycles):
        yield "these files call each other: " + " ".join(str(file.relative_to(build)) for file in in_cycles)


def main() -> int:
    problems = list(wrong_includes())
    if len(sys.argv) > 1:
        problems += wrong_cycles(Path(sys.argv[1]))
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
