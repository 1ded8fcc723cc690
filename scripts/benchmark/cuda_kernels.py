"""Times each built-in CUDA kernel through gpulab, and the same source compiled by nvcc, on the same inputs.

Needs an NVIDIA card, nvcc and NumPy. Kernels with a launch script are skipped, since nvcc has no `solve` to call.
"""

import ctypes
import re
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from programs import Gpulab, Json, run_nvcc
from timing import ProblemSizes

SOLVE_PATTERN = re.compile(r"^void solve\((.*?)\)", re.MULTILINE | re.DOTALL)
MEDIAN_TARGET, WORST_TARGET = 1.15, 1.5


@dataclass(frozen=True)
class CudaKernel:
    workload: str
    variant: str
    workgroup: str
    source: str
    scalar_names: list[str]
    """The parameters of `solve` that are not pointers."""


def find_cuda_kernels(gpulab: Gpulab) -> Iterator[CudaKernel]:
    for workload in gpulab.run_json("list")["workloads"]:
        for variant in workload["variants"]:
            source = gpulab.read_cuda_source(workload["id"], variant["id"])
            if solve := SOLVE_PATTERN.search(source):
                scalar_names = [parameter.split()[-1] for parameter in solve[1].split(",") if "*" not in parameter]
                yield CudaKernel(workload["id"], variant["id"], str(variant["workgroup"]), source, scalar_names)


def build_library(kernel: CudaKernel) -> ctypes.CDLL:
    macros = [
        f"-D{name}={dimension}" for name, dimension in zip(["WG", "WG_Y"], kernel.workgroup.split("x"), strict=False)
    ]
    options = ["-shared", "-Xcompiler=-fPIC", "-std=c++17", "--default-stream=per-thread", "-DGUARD=1", *macros]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "kernel.cu").write_text(kernel.source)
        library = Path(directory, f"{kernel.workload}-{kernel.variant}.so")
        run_nvcc("solve_timer.cu", library, f"-I{directory}", *options)
        return ctypes.CDLL(str(library))


def time_solve(library: ctypes.CDLL, arrays: list[NDArray[Any]], scalars: list[float]) -> float:
    """Returns the median time of `solve` in milliseconds. The last of `arrays` receives the output."""
    pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    lengths = (ctypes.c_size_t * len(arrays))(*(array.nbytes for array in arrays))
    library.time_solve.restype = ctypes.c_float
    return float(library.time_solve(len(arrays), pointers, lengths, (ctypes.c_double * len(scalars))(*scalars)))


def get_scalar_values(measurement: Json) -> dict[str, float]:
    dimensions = [float(dimension) for dimension in str(measurement["size"]).split("x")]
    return {"n": dimensions[0], "width": dimensions[0], "height": dimensions[-1], **measurement["knobs"]}


def outputs_match(actual: NDArray[Any], expected: NDArray[Any]) -> bool:
    """Compares `actual` with `expected`, using gpulab's tolerances for floats, pixels and integers."""
    if np.array_equal(actual, expected):
        return True
    if actual.dtype == np.float32:
        magnitude = np.abs(expected)
        return bool(np.all(np.abs(actual - expected) <= 1e-4 * np.maximum(magnitude, np.median(magnitude))))
    return bool(actual.dtype == np.uint8 and np.abs(actual.astype(np.int16) - expected).max() <= 1)


def measure_kernel(gpulab: Gpulab, kernel: CudaKernel, library: ctypes.CDLL, size: str) -> tuple[float, float]:
    """Returns the times of `kernel` under gpulab and under nvcc, in milliseconds. Exits if the outputs differ."""
    with tempfile.TemporaryDirectory() as dump_directory:
        options = ["--language", "cuda", "--workgroup", kernel.workgroup, "--dump", dump_directory]
        measurement = gpulab.run_variant(kernel.workload, kernel.variant, size, *options)
        inputs = [np.load(path) for path in sorted(Path(dump_directory).glob("in[0-9].npy"))]
        actual = np.load(Path(dump_directory, f"{kernel.variant}.npy"))
    expected = np.zeros_like(actual)
    nvcc_ms = time_solve(
        library, [*inputs, expected], [get_scalar_values(measurement)[name] for name in kernel.scalar_names]
    )
    if not outputs_match(actual, expected):
        raise SystemExit(f"{kernel.workload}/{kernel.variant}: the outputs of gpulab and nvcc differ")
    return measurement["kernel_ms"]["median"], nvcc_ms


def compare_with_nvcc(gpulab: Gpulab, sizes: ProblemSizes, only: list[str] | None) -> bool:
    """Prints the table. Returns whether the targets are met."""
    kernels = [kernel for kernel in find_cuda_kernels(gpulab) if not only or kernel.workload in only]
    if not kernels:
        raise SystemExit("none of these workloads has a CUDA kernel with a `solve`")
    with ThreadPoolExecutor() as pool:
        libraries = list(pool.map(build_library, kernels))

    print("| Workload | Variant | Size | gpulab ms | nvcc ms | Ratio |")
    print("|---|---|---|--:|--:|--:|")
    ratios = []
    for kernel, library in zip(kernels, libraries, strict=True):
        size = sizes.format_size(kernel.workload)
        ms, nvcc_ms = measure_kernel(gpulab, kernel, library, size)
        ratios.append(ms / nvcc_ms)
        print(f"| {kernel.workload} | `{kernel.variant}` | {size} | {ms:.3g} | {nvcc_ms:.3g} | {ratios[-1]:.2f}× |")
    median, worst = statistics.median(ratios), max(ratios)
    print(f"\nMedian {median:.2f}× (target {MEDIAN_TARGET}×), worst {worst:.2f}× (target {WORST_TARGET}×).")
    return median <= MEDIAN_TARGET and worst <= WORST_TARGET
