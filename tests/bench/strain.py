"""What a large repository does under greedy visitors, and how listings grow."""

import itertools
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from http.client import HTTPConnection

from tests.bench.measure import Bench
from tests.bench.pages import NO_CACHE, PAGE
from tests.bench.peers import Wheelyard
from tests.bench.scale import LIBRARIES, MACHINE, Work, milliseconds, repository, sampler
from tests.support.crowds import CROWDS, LISTING
from tests.support.server import RELEASE
from tests.support.wire import slow_reader, status_of

CLIENTS, SLOW_READERS, SECONDS = 8, 16, 30
# A number takes the place of {}, so that no answer is cached.
COSTLY = [
    ("/?limit=1000&sort=-size&driver=550.{}", None),
    ("/?format=csv&project=torch&driver=550.{}", None),
    ("/projects/torch/?{}=", None),
    ("/advisories/?{}=", None),
    ("/api/v1/builds?limit=1000&driver=550.{}", None),
    ("/api/v1/projects", None),
    ("/api/v1/match", MACHINE),
    ("/api/v1/diagnose", LIBRARIES),
    ("/find", f"text={MACHINE}{LIBRARIES}"),
    ("/driver=550.{}/simple/torch/", None),
]


class Siege:
    """Each client of a route has an address of its own."""

    def __init__(self, port: int) -> None:
        self.port, self.numbers = port, itertools.count()
        self.is_over = threading.Event()
        self.statuses: list[int] = []
        self.threads = [
            threading.Thread(target=self.ask, args=(f"127.0.1.{client + 1}", path, body))
            for client, (path, body) in itertools.product(range(CLIENTS), COSTLY)
        ]

    def ask(self, source: str, path: str, body: str | None) -> None:
        while not self.is_over.is_set():
            connection = HTTPConnection("127.0.0.1", self.port, source_address=(source, 0))
            connection.request("POST" if body else "GET", path.format(next(self.numbers)), body)
            answer = connection.getresponse()
            answer.read()
            connection.close()
            self.statuses.append(answer.status)

    def __enter__(self) -> "Siege":
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_over.set()
        for thread in self.threads:
            thread.join()


def under_siege(bench: Bench) -> None:
    wheel = PAGE[0]
    probes = [
        Work("`/healthz`", "/healthz", "ok"),
        Work("A download", f"/files/{wheel.sha256}/{wheel.filename}", "PK"),
    ]
    times: dict[Work, list[float]] = {probe: [] for probe in probes}
    with (
        Wheelyard(bench.folder / "big", data=repository(bench, 100_000)) as server,
        ExitStack() as stack,
    ):
        for _ in range(SLOW_READERS):
            reader = stack.enter_context(slow_reader(server.port, "/api/v1/builds?limit=1000"))
            assert status_of(reader) == 200
        with Siege(server.port) as siege:
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                for probe in probes:
                    times[probe].append(milliseconds(server, probe))
                time.sleep(0.02)
        assert set(siege.statuses) <= {200, 503} and 200 in siege.statuses
        for probe in probes:
            bench.note(f"{probe.title} under siege, slowest, ms", [max(times[probe])], "≤ 500")
        bench.note("Peak memory under siege, MiB", [server.memory_mib("VmHWM")], "≤ 150")
        refused = 100 * statistics.mean(status == 503 for status in siege.statuses)
        bench.note("Costly requests refused under siege, %", [refused])


def listings(bench: Bench) -> None:
    for name, crowd in CROWDS.items():
        with ExitStack() as stack:
            takers: dict[str, Callable[[], float]] = {}
            for count in (100, 1000):
                folder = bench.folder / f"{name}-{count}"
                data = crowd.make(RELEASE, folder / "data", count)
                server = stack.enter_context(Wheelyard(folder, *NO_CACHE, data=data))
                takers[str(count)] = sampler(Work("", LISTING, "pip install"), server)
            times = bench.alternate(takers)
        bench.compare(
            f"Listing 1,000 {crowd.title}, ms", times["1000"], "100", times["100"], "≤ 20"
        )
