"""Caching an upstream on loopback, where nothing but the two cores bounds a download."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import product
from statistics import median

from tests.bench.caches import CACHES, Cache, Upstream, WheelyardCache
from tests.bench.measure import CURL, Bench, wrk
from tests.bench.pages import FORMATS, GPU_VIEW
from tests.bench.peers import Peer, http, listed_files
from tests.real.stack_wheels import fetch_all
from tests.support.clients import Clients
from tests.support.server import SIMPLE_JSON
from tests.support.upstream import File
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel

TORCH = "torch==2.8.0"
PEAKS: list[float] = []


@contextmanager
def new_cache(bench: Bench, kind: type[Cache], upstream: Upstream) -> Iterator[Cache]:
    with kind(bench.folder / kind.name, upstream) as cache:
        cache.prepare()
        yield cache
        if kind is WheelyardCache:
            PEAKS.append(cache.memory_mib("VmHWM"))
    shutil.rmtree(cache.folder)


def install(bench: Bench, index: Peer) -> float:
    clients = Clients(bench.folder, index.url + index.index_path)
    os.sync()
    start = time.perf_counter()
    # A peer may be silent until it has a whole wheel.
    clients.run(
        "uv",
        "pip",
        "install",
        "--cache-dir=uv/cache",
        "--target=uv/site",
        TORCH,
        env={"UV_HTTP_TIMEOUT": "600"},
    )
    seconds = time.perf_counter() - start
    shutil.rmtree(bench.folder / "uv")
    return seconds


def cold_install(bench: Bench, kind: type[Cache], upstream: Upstream) -> float:
    with new_cache(bench, kind, upstream) as cache:
        return install(bench, cache)


def await_inspections(cache: Peer) -> None:
    wait_until(lambda: not any((cache.folder / "data/tmp").iterdir()), seconds=600)


def installs(bench: Bench, upstream: Upstream) -> None:
    takers = {kind.name: partial(cold_install, bench, kind, upstream) for kind in CACHES}
    times = bench.alternate({"the upstream": partial(install, bench, upstream), **takers})
    ours = times.pop("wheelyard")
    for rival, theirs in times.items():
        bench.compare(
            "uv installs torch, cold, s",
            ours,
            rival,
            theirs,
            "≤ 1.0" if rival in takers else "≤ 1.1",
        )
    with new_cache(bench, WheelyardCache, upstream) as cache:
        install(bench, cache)
        await_inspections(cache)
        times = bench.alternate(
            {"ours": partial(install, bench, cache), "nginx": partial(install, bench, upstream)}
        )
    bench.compare("The same, warm, s", times["ours"], "nginx", times["nginx"], "≤ 1.05")


def large_page(bench: Bench, upstream: Upstream) -> None:
    with ExitStack() as stack:
        caches = [stack.enter_context(new_cache(bench, kind, upstream)) for kind in CACHES]
        pages = {
            cache.name: cache.page("kernels", GPU_VIEW * (cache is caches[0])) for cache in caches
        }
        for (form, accept), encoding in product(FORMATS.items(), ("identity", "gzip")):
            assert all(len(listed_files(url, accept)) == 4000 for url in pages.values())
            rates = bench.alternate(
                {
                    name: partial(rate_of, url, accept, encoding, bench.seconds)
                    for name, url in pages.items()
                }
            )
            ours = rates.pop("wheelyard")
            best = max(rates, key=lambda name: median(rates[name]))
            bench.compare(
                f"A warm page of 4,000 files, {form}, {encoding}, GPU view, pages/s",
                ours,
                best,
                rates[best],
                "≥ 2",
            )


def rate_of(url: str, accept: str, encoding: str, seconds: int) -> float:
    """Few connections, so that the slow peers finish pages too."""
    rate = wrk(url, accept, 2 * seconds, 4, encoding).rate
    http("GET", url)  # It queues behind what is left of that load.
    return rate


def first_byte(url: str) -> float:
    start = time.perf_counter()
    with subprocess.Popen(
        [*CURL[:-2], "--no-buffer", url], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as curl:
        assert curl.stdout and curl.stdout.read(1)
        milliseconds = (time.perf_counter() - start) * 1000
        assert 1 + sum(map(len, iter(partial(curl.stdout.read, 1 << 20), b""))) == 2 << 30
    return milliseconds


def cold_file(bench: Bench, upstream: Upstream) -> None:
    def url_at(index: Peer) -> str:
        return listed_files(index.page("large"), SIMPLE_JSON)["large-1.0.tar.gz"][1]

    def through_the_cache() -> float:
        with new_cache(bench, WheelyardCache, upstream) as cache:
            return first_byte(url_at(cache))

    times = bench.alternate(
        {"ours": through_the_cache, "direct": partial(first_byte, url_at(upstream))}
    )
    lags = [ours - direct for ours, direct in zip(times["ours"], times["direct"], strict=True)]
    bench.note("First byte of a cold 2 GiB file, ms after the upstream's own", lags, "≤ 50")


def run(bench: Bench) -> None:
    large = bench.folder / "large-1.0.tar.gz"
    large.touch()
    os.truncate(large, 2 << 30)
    kernels = [
        make_wheel("kernels", f"1.{minor}+cu121", f"cp{python}-cp{python}-manylinux_2_28_x86_64")
        for minor in range(800)
        for python in (39, 310, 311, 312, 313)
    ]
    with Upstream(bench.folder / "upstream") as upstream:
        upstream.hold([*map(File, fetch_all()), *map(File, kernels), File(large)])
        for part in (installs, large_page, cold_file):
            part(bench, upstream)
    bench.note("Peak memory as a cache, inspection apart, MiB", [max(PEAKS)], "≤ 64")
