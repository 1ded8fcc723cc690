"""Runs gpulab and its peers side by side, and prints the ratios as a Markdown table.

python3 scripts/benchmark gpu    against CUB, cuBLAS, PyTorch and CuPy, at three sets of sizes
python3 scripts/benchmark cpu    cpu-parallel against NumPy, SciPy and OpenCV
python3 scripts/benchmark twins  the built-in CUDA kernels against the same source compiled by nvcc
"""

import argparse
import importlib
import sys

from programs import Gpulab
from timing import PeerTimes, ProblemSizes

SIZES = {
    ("cpu", False): ProblemSizes(1 << 24, 4096, 1536, (3840, 2160)),
    ("cpu", True): ProblemSizes(5_000_011, 3001, 1201, (1999, 1333)),
    ("twins", False): ProblemSizes(1 << 25, 8192, 2048, (3840, 2160)),
    ("twins", True): ProblemSizes(30_000_001, 8003, 2001, (3833, 2141)),
}
CPU_TARGETS = {"matmul": 0.8, "sort": 0.5}


def compare_cpu(gpulab: Gpulab, sizes: ProblemSizes) -> bool:
    peers: PeerTimes = importlib.import_module("cpu_peers").measure_peers(sizes)
    print("| Workload | Size | ms | Fastest peer | Its ms | Ratio | Target |")
    print("|---|---|---|---|---|---|---|")
    all_met = True
    for workload, times in peers.items():
        peer, size = min(times, key=times.__getitem__), sizes.format_size(workload)
        ms = gpulab.run_variant(workload, "cpu-parallel", size)["kernel_ms"]["median"]
        ratio, target = times[peer] / ms, CPU_TARGETS.get(workload, 1.0)
        all_met &= ratio >= target
        target_text = f"{target:.3g}×" + ("" if ratio >= target else ", missed")
        print(f"| {workload} | {size} | {ms:.3g} | {peer} | {times[peer]:.3g} | {ratio:.2f}× | {target_text} |")
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=["gpu", "cpu", "twins"])
    parser.add_argument("--awkward", action="store_true", help="with cpu or twins: a prime length and odd dimensions")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD", help="with twins: time only these workloads")
    parser.add_argument("--gpulab", type=Gpulab, default="target/release/gpulab")
    args = parser.parse_args()

    # Import lazily, so that each comparison needs only its own libraries.
    if args.comparison == "gpu":
        all_met = importlib.import_module("gpu_table").compare_gpu(args.gpulab)
    elif args.comparison == "twins":
        sizes = SIZES["twins", args.awkward]
        all_met = importlib.import_module("cuda_kernels").compare_with_nvcc(args.gpulab, sizes, args.only)
    else:
        all_met = compare_cpu(args.gpulab, SIZES["cpu", args.awkward])
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
