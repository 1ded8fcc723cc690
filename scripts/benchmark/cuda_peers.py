"""Times the CUDA libraries that gpulab's kernels are compared with.

Needs an NVIDIA card, nvcc, PyTorch, torchvision and CuPy.
"""

import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cupy as cp
import cupyx.scipy.ndimage
import numpy as np
import torch
from cupy.cublas import geam
from torchvision.transforms.v2.functional import gaussian_blur

from programs import run_nvcc
from timing import PeerTimes, ProblemSizes, measure_wall_ms

HEAVY_SOURCE = "y = x; for (int j = 0; j < 100; j++) y = (__funnelshift_r(y, y, j) & 0x1fffffff) + (unsigned)i;"
# GPU clock cycles to spin for: about 1 ms, which exceeds the launch latency of every timed call.
SPIN_CYCLES = 2_000_000


def measure_device_ms(call: Callable[[], object], run_count: int = 15) -> float:
    """Returns the median GPU time of `call`. The GPU spins during its launch, which excludes the launch latency."""
    times: list[float] = []
    for _ in range(run_count + 1):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(SPIN_CYCLES)
        start.record()
        call()
        stop.record()
        torch.cuda.synchronize()
        times.append(start.elapsed_time(stop))
    return statistics.median(times[1:])


def measure_vector_peers(n: int, cub: Path) -> PeerTimes:
    x, y, out = (torch.rand(n, device="cuda") for _ in range(3))
    host_x, host_y, host_out = x.cpu(), y.cpu(), out.cpu()
    keys = torch.randint(0, 2**31 - 1, (n,), device="cuda", dtype=torch.int32)
    values = keys % 10001
    words = cp.asarray(keys).view(cp.uint32)
    result = cp.empty_like(words)
    heavy = cp.ElementwiseKernel("uint32 x", "uint32 y", HEAVY_SOURCE, "heavy")

    def run_saxpy_with_transfers() -> None:
        x.copy_(host_x)
        y.copy_(host_y)
        host_out.copy_(torch.add(y, x, alpha=2.0, out=out))
        torch.cuda.synchronize()

    times = {
        "saxpy": {"PyTorch": measure_device_ms(lambda: torch.add(y, x, alpha=2.0, out=out))},
        "saxpy-total": {"PyTorch": measure_wall_ms(run_saxpy_with_transfers)},
        "heavy": {"CuPy": measure_device_ms(lambda: heavy(words, result))},
        "min": {"PyTorch": measure_device_ms(keys.min)},
        "scan": {"PyTorch": measure_device_ms(lambda: keys.cumsum(0, dtype=torch.int32))},
        "histogram": {"PyTorch": measure_device_ms(lambda: values.histc(256, 0, 10001))},
        "sort": {"CuPy": measure_device_ms(lambda: cp.sort(words))},
    }
    for line in subprocess.check_output([cub, str(n)], text=True).splitlines():
        workload, peer, ms = line.split()
        times[workload][peer] = float(ms)
    return times


def measure_quadratic_peers(dimension: int) -> PeerTimes:
    a, out = (torch.randn(dimension, dimension, device="cuda") for _ in range(2))
    v = torch.randn(dimension, device="cuda")
    return {
        "transpose": {
            "PyTorch": measure_device_ms(lambda: out.copy_(a.t())),
            "cuBLAS": measure_device_ms(build_geam_transpose(a, out)),
        },
        "matvec": {"cuBLAS": measure_device_ms(lambda: a @ v)},
    }


def build_geam_transpose(a: torch.Tensor, out: torch.Tensor) -> Callable[[], object]:
    source, target = cp.asarray(a).T, cp.asarray(out).T
    return lambda: geam("T", "N", 1.0, source, 0.0, target, out=target)


def measure_cubic_peers(dimension: int) -> PeerTimes:
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b = (torch.randn(dimension, dimension, device="cuda") for _ in range(2))
    weights = torch.randint(1, 100, (dimension, dimension), device="cuda", dtype=torch.int32)

    def run_floyd() -> None:
        d = weights.clone()
        for k in range(dimension):
            torch.minimum(d, d[:, k, None] + d[None, k], out=d)

    def compute_split_product() -> torch.Tensor:
        """Computes the three f16 products of the `tensor-cores` variant, as one product with three times the K."""
        a_high, b_high = a.half(), b.half()
        a_low, b_low = (a - a_high.float()).half(), (b - b_high.float()).half()
        left, right = torch.cat([a_high, a_high, a_low], 1), torch.cat([b_high, b_low, b_high])
        return torch.mm(left, right, out_dtype=torch.float32)

    return {
        "matmul": {"cuBLAS f32": measure_device_ms(lambda: a @ b)},
        "matmul-split": {"cuBLAS, split into f16": measure_device_ms(compute_split_product)},
        "floyd": {"PyTorch": measure_device_ms(run_floyd, run_count=2)},
    }


def measure_image_peers(width: int, height: int) -> PeerTimes:
    host = np.random.default_rng(1).integers(0, 256, (height, width, 4), np.uint8)
    packed = cp.asarray(host)
    planar = torch.from_numpy(host).cuda().permute(2, 0, 1).contiguous()
    filter_ = cupyx.scipy.ndimage.gaussian_filter
    return {
        "blur": {
            "CuPy": measure_device_ms(lambda: filter_(packed, (3, 3, 0), truncate=3, mode="nearest")),
            "torchvision": measure_device_ms(lambda: gaussian_blur(planar, 19, 3.0)),
        }
    }


def measure_peers(all_sizes: Iterable[ProblemSizes]) -> Iterator[PeerTimes]:
    with tempfile.TemporaryDirectory() as directory:
        cub = Path(directory, "cub")
        run_nvcc("cub.cu", cub)
        for sizes in all_sizes:
            matrices = measure_quadratic_peers(sizes.quadratic_dimension) | measure_cubic_peers(sizes.cubic_dimension)
            yield measure_vector_peers(sizes.vector_length, cub) | matrices | measure_image_peers(*sizes.image_size)
