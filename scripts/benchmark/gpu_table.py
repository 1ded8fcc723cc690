"""Compares the fastest variants with CUDA's libraries, at large, classroom and awkward sizes."""

from dataclasses import dataclass

import cuda_peers
from programs import Gpulab
from timing import PeerTimes, ProblemSizes

LARGE = ProblemSizes(1 << 26, 8192, 4096, (3840, 2160))
CLASSROOM = ProblemSizes(1_000_003, 1009, 503, (1280, 720))
AWKWARD = ProblemSizes(50_000_017, 8003, 4001, (3833, 2141))
AWKWARD_TARGET_FRACTION = 0.85
"""The target at the awkward sizes, as a fraction of `Row.large_target`."""


@dataclass(frozen=True)
class Row:
    workload: str
    large_target: float
    classroom_target: float
    """Both targets are minimum ratios of the peer's time to gpulab's."""
    variant: str = "best"
    peer_key: str | None = None
    """The row's key in `PeerTimes`. Defaults to `workload`."""
    peer: str | None = None
    """The peer to compare with. Defaults to the fastest peer."""
    time_key: str = "kernel_ms"

    def format_name(self) -> str:
        variant_suffix = "" if self.variant == "best" else f", `{self.variant}`"
        return self.workload + variant_suffix + (" with transfers" if self.time_key == "total_ms" else "")


ROWS = [
    Row("saxpy", 0.98, 0.8),
    Row("saxpy", 2.5, 1.5, peer_key="saxpy-total", time_key="total_ms"),
    Row("heavy", 1.7, 1.25),
    Row("min", 0.98, 0.85),
    Row("scan", 1.0, 0.9),
    Row("histogram", 1.7, 1.0),
    Row("transpose", 0.98, 0.85),
    Row("matvec", 1.2, 0.9),
    Row("matmul", 2.4, 0.8),
    Row("matmul", 0.95, 0.6, "register-tiles"),
    Row("matmul", 1.0, 1.2, "tensor-cores", peer_key="matmul-split"),
    Row("sort", 0.9, 0.9),
    Row("sort", 0.9, 0.85, "merge-path", peer="CUB-merge"),
    Row("floyd", 72, 55),
    Row("blur", 6.5, 5.5),
]


def compare_gpu(gpulab: Gpulab) -> bool:
    """Prints the table. Returns whether every target is met."""
    columns = [LARGE, CLASSROOM, AWKWARD]
    peers: list[PeerTimes] = list(cuda_peers.measure_peers(columns))
    print("| Workload | Fastest peer | Large: ms | Ratio | Classroom: µs | Ratio | Awkward: ms | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    all_met = True
    for row in ROWS:
        cells, peer_names = [], []
        targets = [row.large_target, row.classroom_target, AWKWARD_TARGET_FRACTION * row.large_target]
        for sizes, all_times, target in zip(columns, peers, targets, strict=True):
            times = all_times[row.peer_key or row.workload]
            peer = row.peer or min(times, key=times.__getitem__)
            size = sizes.format_size(row.workload)
            ms = gpulab.run_variant(row.workload, row.variant, size)[row.time_key]["median"]
            ratio = round(times[peer] / ms, 2)
            all_met &= ratio >= target
            shortfall_text = "" if ratio >= target else f", short of {target:.3g}"
            cells += [f"{ms * (1000 if sizes is CLASSROOM else 1):.3g}", f"{ratio:.3g}×{shortfall_text}"]
            peer_names.append(peer)
        print(f"| {row.format_name()} | {' or '.join(dict.fromkeys(peer_names))} | {' | '.join(cells)} |", flush=True)
    return all_met
