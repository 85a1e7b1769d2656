"""The same work in small and large repositories, as tests/support/large.py makes them."""

import itertools
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from tests.bench.measure import Bench
from tests.bench.pages import GPU_VIEW, NO_CACHE, PAGE, PROJECT, page_rate
from tests.bench.peers import HTML, Wheelyard, http
from tests.support import large
from tests.support.server import RELEASE
from tests.support.wheels import make_wheel

MACHINE = "gpu=rtx-4090\ndriver=550.54\ntoolkit=12.4\npython=3.11\nplatform=linux\narch=x86_64\n"
OLD_MACHINE = "gpu=gtx-970\ndriver=390.30\npython=3.13\nplatform=linux\narch=x86_64\n"
LIBRARIES = "".join(f"libnone{n}.so.1: cannot open shared object file\n" for n in range(20))
TABLE = "/?cuda=12.1&gpu=rtx-4090&python=3.11&platform=linux"


@dataclass(frozen=True)
class Work:
    title: str
    path: str
    expected: str  # in the answer
    body: str | None = None
    target: str = "≤ 3"


LARGEST = ("graph-cluster", "deep-vision", "tiny-codec2", "fused-audio1", "block-codec")
MATCH = Work("Match for torch", "/api/v1/match?project=torch", '"verdict": "yes"', MACHINE)
STACK = Work(
    "Stack of five requirements", "/api/v1/stack?require=" + ",".join(LARGEST), '"pylock"', MACHINE
)
WORKS = [
    Work("Table, filtered", TABLE, "/builds/"),
    Work("Table, searched and sorted", "/?q=cu118&python=3.10&sort=-version&page=2", "/builds/"),
    MATCH,
    Work("Match for all projects", "/api/v1/match", '"verdict": "yes"', MACHINE),
    Work("Match that finds nothing", "/api/v1/match?project=torch", "To run torch", OLD_MACHINE),
    Work("Diagnosis of 20 missing libraries", "/api/v1/diagnose", "libnone19", LIBRARIES, ""),
    Work("`/api/v1/builds`, filtered", f"/api/v1/builds{TABLE[1:]}", '"next": "/', target=""),
    Work("Project grid of torch", "/projects/torch/", "Hopper", target=""),
    Work("`/simple/`", "/simple/", "torch", target=""),
]


def repository(bench: Bench, count: int) -> Path:
    """Of that many builds, the project page's among them."""
    data = bench.folder / f"data-{count}"
    large.fill(RELEASE, data, count - len(PAGE))
    with Wheelyard(bench.folder / "loader", data=data) as loader:
        loader.load_for_gpu(PAGE)
    return data


def milliseconds(server: Wheelyard, work: Work) -> float:
    connection = HTTPConnection("127.0.0.1", server.port)
    connection.connect()
    start = time.perf_counter()
    connection.request("POST" if work.body else "GET", work.path, work.body)
    answer = connection.getresponse()
    text = answer.read()
    elapsed = time.perf_counter() - start
    connection.close()
    assert answer.status == 200 and work.expected.encode() in text, (work, text[:300])
    return 1000 * elapsed


def sampler(work: Work, server: Wheelyard) -> Callable[[], float]:
    return lambda: statistics.median(milliseconds(server, work) for _ in range(15))


def after_upload(server: Wheelyard) -> Callable[[], float]:
    numbers = itertools.count()

    def take() -> float:
        server.load([make_wheel("torch", f"0.0.0.dev{next(numbers)}", "cp27-cp27m-win32")])
        return milliseconds(server, WORKS[0])

    return take


def with_new_driver(server: Wheelyard) -> Callable[[], float]:
    paths = (f"{TABLE}&driver=550.{number}" for number in itertools.count())
    return lambda: milliseconds(server, Work("", next(paths), WORKS[0].expected))


def compare_pages(bench: Bench, small: Path, big: Path) -> None:
    for title, flags in {"Project page": (), "Project page, cache off": NO_CACHE}.items():
        with ExitStack() as stack:
            takers = {}
            for name, data in {"small": small, "big": big}.items():
                server = stack.enter_context(Wheelyard(bench.folder / name, *flags, data=data))
                takers[name] = page_rate(bench, server.page(PROJECT, GPU_VIEW), HTML)
            rates = bench.alternate(takers, is_close=True)
        work = f"{title}, GPU view, 100,000 builds, pages/s"
        bench.compare(work, rates["big"], "at 1,000", rates["small"], "≥ 0.9")


def compare_works(bench: Bench, small: Wheelyard, big: Wheelyard) -> None:
    def compare(title: str, taker: Callable[[Wheelyard], Callable[[], float]], target: str) -> None:
        times = bench.alternate({"small": taker(small), "big": taker(big)})
        bench.compare(
            f"{title}, 100,000 builds, ms", times["big"], "at 10,000", times["small"], target
        )

    first = [[milliseconds(server, WORKS[0])] for server in (big, small)]
    bench.compare("Table, first after a start, 100,000 builds, ms", first[0], "at 10,000", first[1])
    for work in WORKS:
        compare(work.title, partial(sampler, work), work.target)
    times = bench.alternate({work.title: sampler(work, big) for work in (STACK, MATCH)})
    bench.compare(
        f"{STACK.title}, 100,000 builds, ms",
        times[STACK.title],
        "match for torch",
        times[MATCH.title],
        "≤ 3",
    )
    compare("Table, first with a new `driver`", with_new_driver, "")
    compare("Table, first after an upload to torch", after_upload, "")
    memory = [[server.memory_mib("VmHWM")] for server in (big, small)]
    bench.compare("Peak memory in all that, MiB", memory[0], "at 10,000", memory[1])


def run(bench: Bench) -> None:
    small, medium, big = (repository(bench, count) for count in (1_000, 10_000, 100_000))
    bench.note("Catalog, bytes for each build", [(big / "catalog.sqlite").stat().st_size / 100_000])
    compare_pages(bench, small, big)
    with (
        Wheelyard(bench.folder / "medium", *NO_CACHE, data=medium) as one,
        Wheelyard(bench.folder / "big", *NO_CACHE, data=big) as other,
    ):
        compare_works(bench, one, other)


def largest_stack(server: Wheelyard) -> Work:
    projects = http("GET", f"{server.url}/api/v1/projects").json()["projects"]
    names = [project["name"] for project in sorted(projects, key=lambda each: -each["builds"])]
    largest = [name for name in names if name not in ("torch", "tensorflow")][:5]
    return replace(STACK, path="/api/v1/stack?require=" + ",".join(largest))


def million(bench: Bench) -> None:
    medium, big = (repository(bench, count) for count in (100_000, 1_000_000))
    with ExitStack() as stack:
        servers, starts = {}, {}
        for name, data in {"medium": medium, "big": big}.items():
            start = time.perf_counter()
            servers[name] = stack.enter_context(
                Wheelyard(bench.folder / name, *NO_CACHE, data=data)
            )
            starts[name] = [time.perf_counter() - start]
        bench.compare("Start, 1,000,000 builds, s", starts["big"], "at 100,000", starts["medium"])
        for work in (WORKS[0], MATCH, None, WORKS[5]):
            own = {name: work or largest_stack(each) for name, each in servers.items()}
            times = bench.alternate({name: sampler(own[name], servers[name]) for name in servers})
            title = f"{own['big'].title}, 1,000,000 builds, ms"
            bench.compare(title, times["big"], "at 100,000", times["medium"], "≤ 3")
        bench.note("Peak memory in that, MiB", [servers["big"].memory_mib("VmHWM")], "≤ 256")
