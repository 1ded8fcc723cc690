"""Problem sizes, the result type and the wall-clock timer that the peer benchmarks share."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

PeerTimes = dict[str, dict[str, float]]
"""Median milliseconds, keyed by workload and then by peer."""


@dataclass(frozen=True)
class ProblemSizes:
    vector_length: int
    quadratic_dimension: int
    """Matrix dimension for the O(n²) workloads: transpose and matvec."""
    cubic_dimension: int
    """Matrix dimension for the O(n³) workloads: matmul and floyd."""
    image_size: tuple[int, int]

    def format_size(self, workload: str) -> str:
        """Returns the value of gpulab's --size option for `workload`."""
        if workload == "blur":
            return "{}x{}".format(*self.image_size)
        if workload in ("transpose", "matvec"):
            return str(self.quadratic_dimension)
        if workload in ("matmul", "floyd"):
            return str(self.cubic_dimension)
        return str(self.vector_length)


def measure_wall_ms(call: Callable[[], object], run_count: int = 7) -> float:
    """Returns the median wall time of `run_count` calls of `call`, after one warm-up call."""
    times = []
    for _ in range(run_count + 1):
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[1:])
