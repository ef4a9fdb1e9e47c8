"""Usage: opencv_blur.py SIGMA FOLDER FILE...

Blurs JPEG files as `ceria-fft --blur SIGMA --output-dir FOLDER` does, and writes them with the same
settings. Two threads take whole files, which is quicker than OpenCV's own threads within each file.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

JPEG_SETTINGS = [
    cv2.IMWRITE_JPEG_QUALITY,
    92,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
]


def main() -> None:
    sigma = float(sys.argv[1])
    folder = Path(sys.argv[2])
    folder.mkdir(exist_ok=True)

    def blur(path: str) -> None:
        picture = cv2.imread(path)
        if picture is None:
            raise OSError(f"cannot read {path}")
        blurred = cv2.GaussianBlur(picture, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
        if not cv2.imwrite(str(folder / Path(path).name), blurred, JPEG_SETTINGS):
            raise OSError(f"cannot write the result of {path}")

    cv2.setNumThreads(1)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(blur, sys.argv[3:]))


if __name__ == "__main__":
    main()
