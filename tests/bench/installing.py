"""A warm dry run of `wheelyard install` against uv's own, on PyPI's recorded pages."""

import resource
import time
from functools import partial

from tests.bench.measure import Bench
from tests.support.command_line import User
from tests.support.recorded_index import RecordedIndex
from tests.support.server import RELEASE

REQUEST = ["install", "--dry-run", "torch", "torchvision"]
COMMANDS = {"wheelyard": ["wheelyard", *REQUEST], "uv": ["uv", "pip", *REQUEST]}
GPUS = {
    "H100": "NVIDIA H100 80GB HBM3, 9.0, 595.45.04",
    "GTX 1080": "NVIDIA GeForce GTX 1080, 6.1, 535.183.01",
}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


CLOCKS = {"s": time.perf_counter, "s of CPU": processor_seconds}


def seconds(user: User, command: list[str], unit: str) -> float:
    start = CLOCKS[unit]()
    user.run(*command)
    return CLOCKS[unit]() - start


def run(bench: Bench) -> None:
    with RecordedIndex(["torch", "torchvision"]) as index:
        user = User(RELEASE, bench.folder, f"{index.url}/simple/")
        for gpu, row in GPUS.items():
            user.report_gpus(row)
            for command in COMMANDS.values():
                user.run(*command)
            for unit in CLOCKS:
                takers = {n: partial(seconds, user, one, unit) for n, one in COMMANDS.items()}
                times = bench.alternate(takers)
                bench.compare(
                    f"A warm dry run of installing torch and torchvision, {gpu}, {unit}",
                    times["wheelyard"],
                    "twice uv's, and half a second",
                    [2 * theirs + 0.5 for theirs in times["uv"]],
                    "≤ 1.0",
                )
