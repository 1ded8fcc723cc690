"""Wrappers for the programs that the benchmarks run: gpulab and nvcc."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Gpulab:
    program: str

    def run_json(self, *arguments: str | Path) -> Json:
        output: Json = json.loads(subprocess.check_output([self.program, *arguments, "--json"]))
        return output

    def run_variant(self, workload: str, variant: str, size: str, *options: str | Path) -> Json:
        """Returns one measurement. Raises `CalledProcessError` if the result is wrong."""
        output = self.run_json("run", workload, "--variant", variant, "--size", size, *options)
        measurement: Json = output["results"][0]
        return measurement

    def read_cuda_source(self, workload: str, variant: str) -> str:
        """Returns the CUDA source of `variant`, or an empty string if it has none."""
        command = [self.program, "list", "--source", f"{workload}/{variant}", "--language", "cuda"]
        return subprocess.run(command, capture_output=True, text=True).stdout


def run_nvcc(source: str, output: Path, *options: str) -> None:
    """Compiles `source`, a file in this script's directory, for the installed GPU."""
    command = ["nvcc", "-O3", "-arch=native", *options, str(Path(__file__).with_name(source)), "-o", str(output)]
    subprocess.run(command, check=True)
