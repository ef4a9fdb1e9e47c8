"""Builds the package against the installed Ceria, which pkg-config finds."""

import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup


def ask_pkg_config(option: str) -> list[str]:
    answer = subprocess.run(["pkg-config", option, "ceria-tasks"], capture_output=True, text=True, check=False)
    if answer.returncode:
        raise SystemExit(f"Install Ceria first, and put its lib/pkgconfig in PKG_CONFIG_PATH.\n{answer.stderr}")
    return shlex.split(answer.stdout)


core = Extension(
    "ceria._core",
    sources=sorted(map(str, Path("extension").glob("*.c"))),
    depends=["extension/binding.h"],
    extra_compile_args=["-std=c11", "-fvisibility=hidden", *ask_pkg_config("--cflags")],
    extra_link_args=ask_pkg_config("--libs"),
    runtime_library_dirs=ask_pkg_config("--variable=libdir"),
    py_limited_api=True,
)
setup(
    version=ask_pkg_config("--modversion")[0], ext_modules=[core], options={"bdist_wheel": {"py_limited_api": "cp311"}}
)
