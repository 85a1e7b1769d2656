"""The doctor on torch and vllm, with the files in the system's cache."""

from tests.bench.measure import Bench, seconds_for
from tests.real.environments import ROWS, STORE, Environment
from tests.support.server import RELEASE


def run(bench: Bench) -> None:
    (row,) = (row for row in ROWS if row["name"] == "vllm")
    # Hard links need the store's file system.
    env = Environment(row["wheels"], "h100", STORE / bench.folder.name)
    command = [str(RELEASE), "doctor", "--python", str(env.python), *env.flags]
    try:
        seconds_for(command)
        bench.note(
            "The doctor on torch and vllm, s",
            [seconds_for(command) for _ in range(bench.runs)],
            "≤ 2",
        )
    finally:
        env.remove()
