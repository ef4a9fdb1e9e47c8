"""PyTorch's side of the permutations in `cases`. It reads and answers as job.h describes."""

import statistics
import sys
import time

import torch

SAMPLES = 1 << 16
QUEUED = 10
ELEMENTS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}


def noise(count: int) -> torch.Tensor:
    index = torch.arange(count, device="cuda")
    return ((index * (index + 40503) * (0x9E3779B97F4A7C15 - 2**64)) >> 56 & 255).to(torch.uint8)


def summary(result: torch.Tensor) -> float:
    values = result.flatten().view(torch.uint8)
    samples = values[torch.arange(SAMPLES, device="cuda") * 2654435761 % len(values)].double()
    return float(samples @ (noise(SAMPLES).double() - 127.5) / 74 / samples.norm())


def microseconds(source: torch.Tensor, result: torch.Tensor) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(QUEUED):
        result.copy_(source)
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / QUEUED


def main() -> None:
    for line in sys.stdin:
        if not line.startswith("permute "):
            continue
        _, shape, detail = line.split()
        extents = torch.Size(int(extent) for extent in shape.split("x"))
        element_bytes, *axes = (int(number) for number in detail.replace(":", ",").split(","))
        source = noise(extents.numel() * element_bytes).view(ELEMENTS[element_bytes]).view(extents).permute(axes)
        result = source.contiguous()
        median = statistics.median(microseconds(source, result) for _ in range(7))
        print(f"permute {shape} {detail} {median:.1f} 0 {summary(result):.4f}")


if __name__ == "__main__":
    main()
