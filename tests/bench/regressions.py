"""This build against an earlier one, in turns, on the same data and without other peers.

The earlier one makes the data, so this one has to open it too.
"""

import itertools
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tests.bench import in_use, scale, transfers, upstreams
from tests.bench.caches import Upstream
from tests.bench.measure import Bench, seconds_for, wrk
from tests.bench.pages import FORMS, GPU_VIEW, NO_CACHE, OTHERS, PAGE, PROJECT, page_rate
from tests.bench.peers import HTML, Wheelyard, listed_files, upload_fields
from tests.real.downloads import fetch
from tests.real.stack_wheels import fetch_all
from tests.support import large
from tests.support.crowds import CROWDS, LISTING
from tests.support.server import RELEASE, run_program
from tests.support.upstream import File
from tests.support.wheels import make_wheel

Taker = Callable[[], float]


class Version(Wheelyard):
    program = RELEASE

    def command(self) -> Sequence[str | Path]:
        made = run_program(self.program, "token", "create", "--scope=admin", "--data", self.data)
        self.credentials = ("__token__", made.stdout.strip())
        listen = f"127.0.0.1:{self.port}"
        return [self.program, "serve", "--data", self.data, "--listen", listen, *self.flags]


class Comparison:
    def __init__(self, bench: Bench, earlier: Path) -> None:
        self.bench, self.earlier = bench, earlier
        self.numbers = itertools.count()
        self.kinds: dict[str, type[Version]] = {
            "now": Version,
            "before": type("Earlier", (Version,), {"program": earlier}),
        }

    def new_folder(self) -> Path:
        return self.bench.folder / str(next(self.numbers))

    def data_with(self, count: int) -> Path:
        data = self.new_folder()
        if count:
            large.fill(self.earlier, data, count)
        with self.kinds["before"](self.new_folder(), data=data) as loader:
            loader.load_for_gpu(PAGE if count else PAGE + OTHERS)
        return data

    @contextmanager
    def serving(self, data: Path, *flags: str) -> Iterator[dict[str, Version]]:
        with ExitStack() as stack:
            servers = {}
            for name, kind in self.kinds.items():
                copy = Path(shutil.copytree(data, self.new_folder()))
                stack.callback(shutil.rmtree, copy)
                servers[name] = stack.enter_context(kind(self.new_folder(), *flags, data=copy))
            os.sync()
            yield servers

    def report(self, work: str, takers: dict[str, Taker], is_close: bool = False) -> None:
        samples = self.bench.alternate(takers, is_close)
        limit = "≥ 0.9" if work.endswith("/s") else "≤ 1.1"
        self.bench.compare(work, samples["now"], "before", samples["before"], limit)

    def row(
        self,
        work: str,
        servers: dict[str, Version],
        taker: Callable[[Version], Taker],
        is_close: bool = False,
    ) -> None:
        self.report(work, {name: taker(server) for name, server in servers.items()}, is_close)

    def memory(self, work: str, servers: dict[str, Version], field: str = "VmHWM") -> None:
        self.row(f"{work}, MiB", servers, lambda server: partial(server.memory_mib, field))

    def rate(self, accept: str, view: str, server: Version) -> Taker:
        return page_rate(self.bench, server.page(PROJECT, view), accept)

    def pages(self) -> None:
        data = self.data_with(0)
        with self.serving(data) as servers:
            self.memory("Resident memory, idle", servers, "VmRSS")
            self.row("Project page, pages/s", servers, partial(self.rate, HTML, GPU_VIEW))
        with self.serving(data, *NO_CACHE) as servers:
            for form, (accept, view) in FORMS.items():
                work = f"Project page, cache off, {form}, pages/s"
                self.row(work, servers, partial(self.rate, accept, view))

        def with_token(server: Version) -> Taker:
            token = [f"-HAuthorization: Bearer {server.credentials[1]}"]
            return lambda: wrk(server.page(PROJECT), HTML, self.bench.seconds, options=token).rate

        with self.serving(data, "--private") as servers:
            self.row("Project page with a token, pages/s", servers, with_token, is_close=True)

    def views(self) -> None:
        data = self.new_folder()
        large.load(self.earlier, data, itertools.islice(large.builds(80_000), in_use.FILES))
        drivers = itertools.count()

        def new_views(server: Version) -> float:
            start = time.perf_counter()
            for gpu in in_use.GPUS:
                listed_files(server.page("torch", f"/gpu={gpu}/driver=550.{next(drivers)}"))
            return (time.perf_counter() - start) * 1000 / len(in_use.GPUS)

        def under_uploads(server: Version) -> Taker:
            quiet = in_use.cycling(self.bench, server, [f"/gpu={gpu}" for gpu in in_use.GPUS])

            def take() -> float:
                with in_use.uploading(server, self.numbers):
                    return quiet()

            return take

        with self.serving(data) as servers:
            self.row("A new view of 4,000 files, ms", servers, lambda s: partial(new_views, s))
            self.row(
                "Views of 4,000 files under uploads, pages/s", servers, under_uploads, is_close=True
            )

    def searches(self, count: int, works: Sequence[scale.Work]) -> None:
        with self.serving(self.data_with(count), *NO_CACHE) as servers:
            stack = scale.largest_stack(servers["now"]) if count > 100_000 else scale.STACK
            rows: dict[str, Callable[[Version], Taker]] = {
                work.title: partial(scale.sampler, work) for work in (*works, stack)
            }
            rows["Table, first with a new `driver`"] = scale.with_new_driver
            rows["Table, first after an upload to torch"] = scale.after_upload
            for title, taker in rows.items():
                self.row(f"{title}, {count:,} builds, ms", servers, taker, is_close=True)
            self.memory("Peak memory in all that", servers)

    def listings(self) -> None:
        work = scale.Work("", LISTING, "pip install")
        for crowd in CROWDS.values():
            data = crowd.make(self.earlier, self.new_folder(), 1000)
            with self.serving(data, *NO_CACHE) as servers:
                self.row(f"Listing 1,000 {crowd.title}, ms", servers, partial(scale.sampler, work))

    def transfers(self) -> None:
        wheel = fetch(transfers.TORCH)
        fields = upload_fields(wheel.name, File(wheel).sha256)
        upload = partial(transfers.upload_seconds, wheel=wheel, fields=fields)
        kinds = self.kinds.items()
        self.report(
            "Upload of torch, s",
            {name: partial(upload, kind, self.new_folder()) for name, kind in kinds},
            is_close=True,
        )
        self.report(
            "`inspect` of torch, s",
            {name: partial(seconds_for, [kind.program, "inspect", wheel]) for name, kind in kinds},
        )
        path = self.bench.folder / make_wheel("large").filename
        with self.serving(self.data_with(0)) as servers:
            self.row(
                "Download, 16 at once, MB/s",
                servers,
                lambda s: partial(transfers.download_rate, transfers.serve_large_file(s, path), 16),
            )

    def caches(self) -> None:
        with Upstream(self.new_folder()) as upstream, ExitStack() as stack:
            upstream.hold(map(File, fetch_all()))
            flags = ("--upstream", f"{upstream.url}/simple/", "--upstream-mode", "cache")

            def cold(kind: type[Version]) -> float:
                with kind(self.new_folder(), *flags) as cache:
                    seconds = upstreams.install(self.bench, cache)
                shutil.rmtree(cache.folder)
                return seconds

            kinds = self.kinds.items()
            self.report("uv installs torch, cold, s", {n: partial(cold, k) for n, k in kinds})
            warm = {n: stack.enter_context(k(self.new_folder(), *flags)) for n, k in kinds}
            for cache in warm.values():
                upstreams.install(self.bench, cache)
                upstreams.await_inspections(cache)
            self.row(
                "The same, warm, s",
                warm,
                lambda s: partial(upstreams.install, self.bench, s),
                is_close=True,
            )


PARTS: dict[str, Callable[[Comparison], None]] = {
    "pages": Comparison.pages,
    "views": Comparison.views,
    "scale": lambda comparison: comparison.searches(100_000, scale.WORKS),
    "million": lambda comparison: comparison.searches(1_000_000, [scale.WORKS[0], scale.MATCH]),
    "listings": Comparison.listings,
    "transfers": Comparison.transfers,
    "upstreams": Comparison.caches,
}
