"""Taking samples in turns, and the table that they end in."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.bench.peers import page_headers

CURL = ["curl", "--disable", "--silent", "--show-error", "--fail", "--noproxy", "*"]
CURL += ["--output", "/dev/null"]
CONNECTIONS = 64

Samples = Sequence[float]


@dataclass(frozen=True)
class Load:
    rate: float
    p99_ms: float


def wrk(
    url: str,
    accept: str,
    seconds: int,
    connections: int = CONNECTIONS,
    encoding: str = "identity",
    options: Sequence[str] = (),
) -> Load:
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "--timeout", "30s"]
    headers = page_headers(accept) | {"Accept-Encoding": encoding}
    command += [f"-H{key}: {value}" for key, value in headers.items()]
    output = subprocess.run(
        [*command, *options, url], check=True, capture_output=True, text=True
    ).stdout
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    rate = re.search(r"Requests/sec:\s+(\S+)", output)
    p99 = re.search(r"99%\s+([\d.]+)(us|ms|s)", output)
    assert rate and p99, output
    return Load(float(rate[1]), float(p99[1]) * {"us": 0.001, "ms": 1, "s": 1000}[p99[2]])


def seconds_for(*commands: Sequence[str | Path]) -> float:
    """Runs them side by side. All must succeed."""
    start = time.perf_counter()
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    codes = [process.wait() for process in processes]
    assert not any(codes), commands[0]
    return time.perf_counter() - start


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".removesuffix(".")


def summary(samples: Samples) -> str:
    spread = f" ({figure(min(samples))}–{figure(max(samples))})" if len(samples) > 1 else ""
    return figure(statistics.median(samples)) + spread


def judge(value: float, target: str) -> str:
    """A target is a sign and a number, as in "≥ 0.95", or empty."""
    if not target:
        return ""
    sign, bound = target[0], float(target[1:])
    is_met = {"≥": value >= bound, ">": value > bound, "≤": value <= bound}[sign]
    return f"{target}: {'met' if is_met else '**missed**'}"


@dataclass
class Bench:
    folder: Path
    runs: int
    seconds: int

    def alternate(
        self, takers: Mapping[str, Callable[[], float]], is_close: bool = False
    ) -> dict[str, Samples]:
        """Each round takes one sample of each, in the opposite order to the round before.

        A close race gets three times the rounds, since the machine's noise would decide it.
        """
        samples: dict[str, list[float]] = {name: [] for name in takers}
        for run in range(self.runs * (3 if is_close else 1)):
            for name in list(takers)[:: -1 if run % 2 else 1]:
                samples[name].append(takers[name]())
        return dict(samples)

    def say(self, *cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    def compare(
        self, work: str, ours: Samples, rival: str, theirs: Samples, target: str = ""
    ) -> None:
        """The ratio is taken within each round, which cancels the machine's drift."""
        ratio = statistics.median(one / other for one, other in zip(ours, theirs, strict=True))
        against = f"{rival}: {summary(theirs)}"
        self.say(work, summary(ours), against, f"{figure(ratio)}×", judge(ratio, target))

    def note(self, work: str, ours: Samples, target: str = "") -> None:
        self.say(work, summary(ours), "", "", judge(statistics.median(ours), target))
