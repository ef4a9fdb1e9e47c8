#!/usr/bin/env python3
"""Usage: scripts/make_gallery.py BUILD_DIR

Remakes the before-and-after pictures of docs/ceria-fft.md. It spoils the example photographs and a page of
text, and runs the manual's commands on them. Needs NumPy, Pillow and the font DejaVu Serif.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

ROOT = Path(__file__).resolve().parent.parent
PHOTOGRAPHS = ROOT / "examples/fft/pictures"
TEXT = """A page that is photographed by a
window is bright on one side and
dark on the other. The lighting
changes slowly across the page, but
the letters change within a few
pixels. A filter can tell the two
apart, remove the first, and keep
the second."""


def to_picture(values: NDArray[np.float64]) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).round().astype(np.uint8))


def uneven_page() -> Image.Image:
    page = Image.new("L", (400, 260), 235)
    font = ImageFont.truetype("DejaVuSerif.ttf", 19)
    ImageDraw.Draw(page).multiline_text((22, 22), TEXT, fill=30, font=font, spacing=9)
    y, x = np.mgrid[: page.height, : page.width]
    light = 0.42 + 0.6 * np.exp(-((x - 40) ** 2 + (y - 40) ** 2) / (2 * 190**2))
    noise = np.random.default_rng(1).normal(0, 1.5, light.shape)
    return to_picture(np.asarray(page) * light + noise)


def striped_scan() -> Image.Image:
    photograph = np.asarray(Image.open(PHOTOGRAPHS / "camera.pgm"))[50:350, 110:410]
    y, x = np.mgrid[:300, :300]
    stripes = 22 * np.cos(2 * np.pi * (0.1117 * x + 0.0417 * y)) + 12 * np.cos(2 * np.pi * (0.0483 * x - 0.2017 * y))
    return to_picture(0.75 * photograph + 34 + stripes)


def soft_photograph() -> Image.Image:
    cat = Image.open(PHOTOGRAPHS / "chelsea.png").convert("RGB")
    return cat.filter(ImageFilter.GaussianBlur(1.2)).crop((40, 20, 440, 290))


def save_side_by_side(paths: list[Path], name: str) -> None:
    gap = 8
    pictures = [Image.open(path) for path in paths]
    width, height = pictures[0].size
    row = Image.new(pictures[0].mode, (len(paths) * (width + gap) - gap, height), "white")
    for index, picture in enumerate(pictures):
        row.paste(picture, (index * (width + gap), 0))
    row.save(ROOT / "docs/images" / name, quality=85)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve() / "ceria-fft"

    def run(*arguments: str | Path) -> str:
        return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        before, after, spectrum = (Path(folder, f"{name}.pnm") for name in ("before", "after", "spectrum"))
        uneven_page().save(before)
        run("--flatten", "12", "--stretch", before, after)
        save_side_by_side([before, after], "uneven-page.jpg")

        striped_scan().save(before)
        notches = run("--spectrum", spectrum, before)
        print(notches, end="")
        run(*notches.replace("\n", ",0.025\n").split(), before, after)
        save_side_by_side([before, spectrum, after], "striped-scan.jpg")

        soft_photograph().save(before)
        run("--sharpen", "1.5,2", before, after)
        save_side_by_side([before, after], "soft-photograph.jpg")


if __name__ == "__main__":
    main()
