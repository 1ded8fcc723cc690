"""Times NumPy, SciPy and OpenCV on the lab's workloads, with outputs allocated beforehand where they allow it."""

import cv2
import numpy as np
import scipy.linalg.blas
import scipy.ndimage
import scipy.sparse.csgraph

from timing import PeerTimes, ProblemSizes, measure_wall_ms

RANDOM = np.random.default_rng(1)


def measure_vector_peers(n: int) -> PeerTimes:
    x, y, out = (RANDOM.random(n, np.float32) for _ in range(3))
    keys = RANDOM.integers(0, 2**32, n, np.uint32)
    words = np.zeros_like(keys)
    values = (keys % 10001).astype(np.uint16)

    def sort_keys() -> None:
        words[:] = keys
        words.sort()

    def run_saxpy() -> None:
        out[:] = y
        scipy.linalg.blas.saxpy(x, out, a=2.0)

    return {
        "saxpy": {
            "OpenBLAS": measure_wall_ms(run_saxpy),
            "OpenCV": measure_wall_ms(lambda: cv2.scaleAdd(x, 2.0, y, out)),
        },
        "multiply": {"NumPy": measure_wall_ms(lambda: np.multiply(keys, 23, out=words))},
        "add": {"NumPy": measure_wall_ms(lambda: np.add(keys, 7, out=words))},
        "min": {"NumPy": measure_wall_ms(keys.min)},
        "scan": {"NumPy": measure_wall_ms(lambda: np.cumsum(keys, dtype=np.uint32, out=words))},
        "histogram": {
            "NumPy": measure_wall_ms(lambda: np.bincount(values), run_count=3),
            "OpenCV": measure_wall_ms(lambda: cv2.calcHist([values], [0], None, [256], [0, 10001])),
        },
        "sort": {"NumPy": measure_wall_ms(sort_keys, run_count=3)},
    }


def measure_matrix_peers(quadratic_dimension: int, cubic_dimension: int) -> PeerTimes:
    a, out = (RANDOM.random((quadratic_dimension, quadratic_dimension), np.float32) for _ in range(2))
    v = RANDOM.random(quadratic_dimension, np.float32)
    b, c, product = (RANDOM.random((cubic_dimension, cubic_dimension), np.float32) for _ in range(3))
    weights = RANDOM.integers(1, 101, (cubic_dimension, cubic_dimension)).astype(np.float64)
    return {
        "transpose": {
            "NumPy": measure_wall_ms(lambda: np.copyto(out, a.T), run_count=3),
            "OpenCV": measure_wall_ms(lambda: cv2.transpose(a, out)),
        },
        "matvec": {"OpenBLAS": measure_wall_ms(lambda: a @ v)},
        "matmul": {"OpenBLAS": measure_wall_ms(lambda: np.matmul(b, c, out=product))},
        "floyd": {"SciPy": measure_wall_ms(lambda: scipy.sparse.csgraph.floyd_warshall(weights), run_count=1)},
    }


def measure_image_peers(width: int, height: int) -> PeerTimes:
    image = RANDOM.integers(0, 256, (height, width, 4), np.uint8)
    out = np.zeros_like(image)
    gaussian = scipy.ndimage.gaussian_filter
    return {
        "blur": {
            "OpenCV": measure_wall_ms(
                lambda: cv2.GaussianBlur(image, (19, 19), 3, out, borderType=cv2.BORDER_REPLICATE)
            ),
            "SciPy": measure_wall_ms(
                lambda: gaussian(image, (3, 3, 0), output=out, truncate=3, mode="nearest"), run_count=1
            ),
        }
    }


def measure_peers(sizes: ProblemSizes) -> PeerTimes:
    return (
        measure_vector_peers(sizes.vector_length)
        | measure_matrix_peers(sizes.quadratic_dimension, sizes.cubic_dimension)
        | measure_image_peers(*sizes.image_size)
    )
