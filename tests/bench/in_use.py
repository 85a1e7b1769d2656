"""Pages as a real server has them: behind tokens, under writes, and in many views."""

import base64
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.bench.measure import Bench, wrk
from tests.bench.pages import PAGE, PROJECT
from tests.bench.peers import HTML, Wheelyard, http, listed_files
from tests.support import large
from tests.support.server import RELEASE, run_program
from tests.support.wheels import make_wheel

GPUS = ["gtx-1080", "v100", "t4", "a100", "rtx-3090", "rtx-4090", "l4", "h100", "b200", "rtx-5090"]
FILES = 4000
CYCLE = """
local paths, requests, at = {%s}, {}, 0
function init() for i, path in ipairs(paths) do requests[i] = wrk.format(nil, path) end end
function request() at = at %% #requests + 1; return requests[at] end
"""


def with_tokens(bench: Bench) -> None:
    data = bench.folder / "data"
    with (
        Wheelyard(bench.folder / "public", data=data) as public,
        Wheelyard(bench.folder / "private", "--private", data=data) as private,
    ):
        public.load_for_gpu(PAGE)
        made = run_program(
            RELEASE, "token", "create", "--scope=read", "--expires=1d", "--data", data
        )
        secret = base64.b64encode(f"__token__:{made.stdout.strip()}".encode()).decode()
        token = [f"-HAuthorization: Basic {secret}"]
        rates = bench.alternate(
            {
                "public": lambda: wrk(public.page(PROJECT), HTML, bench.seconds).rate,
                "token": lambda: (
                    wrk(private.page(PROJECT), HTML, bench.seconds, options=token).rate
                ),
            },
            is_close=True,
        )
    bench.compare(
        "Project page with a token, pages/s", rates["token"], "public", rates["public"], "≥ 0.9"
    )


def cycling(bench: Bench, server: Wheelyard, views: Sequence[str]) -> Callable[[], float]:
    """Compressed, as pip and uv ask for it. The first round through the views is timed apart."""
    script = bench.folder / f"views-{len(views)}.lua"
    script.write_text(CYCLE % ",".join(f'"{view}/simple/torch/"' for view in views))
    start = time.perf_counter()
    for view in views:
        http(
            "HEAD", server.page("torch", view), headers={"Accept": HTML, "Accept-Encoding": "gzip"}
        )
    if len(views) > 100:
        each = 1000 * (time.perf_counter() - start) / len(views)
        bench.note("First request of a new view of 4,000 files, ms", [each])
    options = ["-s", str(script)]
    return lambda: wrk(server.url, HTML, bench.seconds, 8, "gzip", options).rate


@contextmanager
def uploading(server: Wheelyard, numbers: Iterator[int]) -> Iterator[None]:
    """Five small wheels a second, to another project."""
    done = threading.Event()

    def repeat() -> None:
        due = time.monotonic() + 0.1
        while not done.wait(max(0, due - time.monotonic())):
            server.load([make_wheel("busy", str(next(numbers)))])
            due += 0.2

    with ThreadPoolExecutor(1) as pool:
        uploader = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
    uploader.result()


def large_pages(bench: Bench) -> None:
    data, numbers = bench.folder / "data", itertools.count()
    large.load(RELEASE, data, itertools.islice(large.builds(20 * FILES), FILES))
    views = [f"/gpu={gpu}/driver={470 + step}.{step}" for step in range(100) for gpu in GPUS]
    with (
        Wheelyard(bench.folder / "ours", data=data) as server,
        Wheelyard(bench.folder / "other") as other,
    ):
        assert len(listed_files(server.page("torch"))) > 0.95 * FILES
        quiet = cycling(bench, server, views[-40:])

        def busy(receiver: Wheelyard) -> float:
            with uploading(receiver, numbers):
                return quiet()

        takers = {"busy": lambda: busy(server), "quiet": quiet, "beside": lambda: busy(other)}
        rates = bench.alternate(takers, is_close=True)
        work = "40 views of 4,000 files, with five uploads a second, pages/s"
        bench.compare(work, rates["busy"], "quiet", rates["quiet"], "≥ 0.95")
        bench.compare(work, rates["busy"], "when another server takes them", rates["beside"])
        by_size = sorted(
            views[::37], key=lambda view: len(listed_files(server.page("torch", view)))
        )
        one = [by_size[len(by_size) // 2]]
        rates = bench.alternate(
            {"all": cycling(bench, server, views), "one": cycling(bench, server, one)}
        )
        work = "1,000 views of 4,000 files, pages/s"
        bench.compare(work, rates["all"], "one view of median size", rates["one"], "≥ 0.5")
