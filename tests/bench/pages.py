"""A project page of 100 files, in a repository of 1,000."""

from collections.abc import Callable
from contextlib import ExitStack
from statistics import median

from tests.bench.measure import Bench, wrk
from tests.bench.peers import HTML, Devpi, Nginx, Peer, Peryx, Pypiserver, Wheelyard, listed_files
from tests.support.server import SIMPLE_JSON
from tests.support.wheels import Dist, make_wheel

PROJECT = "kernels"
GPU_VIEW = "/cuda=12.1/gpu=rtx-4090"
NO_CACHE = ("--page-cache", "0")
FORMATS = {"HTML": HTML, "JSON": SIMPLE_JSON}
FORMS = {
    "HTML": (HTML, ""),
    "JSON": (SIMPLE_JSON, ""),
    "HTML, GPU view": (HTML, GPU_VIEW),
    "JSON, GPU view": (SIMPLE_JSON, GPU_VIEW),
}


def wheels_of(project: str, versions: int) -> list[Dist]:
    return [
        make_wheel(
            project,
            f"1.{minor}.0",
            f"cp{python}-cp{python}-manylinux_2_28_x86_64",
            headers=["Requires-Python: >=3.9"],
        )
        for minor in range(versions)
        for python in (39, 310, 311, 312, 313)
    ]


PAGE = wheels_of(PROJECT, 20)
OTHERS = [wheel for number in range(90) for wheel in wheels_of(f"other{number}", 2)]


def page_rate(bench: Bench, url: str, accept: str) -> Callable[[], float]:
    """Checks the page and warms the server, and returns what takes a sample."""
    listed = {name: digest for name, (digest, _) in listed_files(url, accept).items()}
    assert listed == {wheel.filename: wheel.sha256 for wheel in PAGE}, url
    wrk(url, accept, 1)
    return lambda: wrk(url, accept, bench.seconds).rate


def start_loaded(stack: ExitStack, peer: Peer) -> Peer:
    stack.enter_context(peer)
    if isinstance(peer, Wheelyard):
        peer.load_for_gpu(PAGE + OTHERS)
    else:
        peer.load(PAGE + OTHERS)
    return peer


def against_nginx(bench: Bench) -> None:
    with Wheelyard(bench.folder / "ours") as ours, Nginx(bench.folder / "nginx") as nginx:
        ours.load_for_gpu(PAGE + OTHERS)
        for form, (accept, view) in FORMS.items():
            page = ours.page(PROJECT, view)
            urls = {"ours": page, "nginx": nginx.mirror(page, accept)}
            rates = bench.alternate(
                {name: page_rate(bench, url, accept) for name, url in urls.items()}, is_close=True
            )
            bench.compare(
                f"Project page, {form}, pages/s", rates["ours"], "nginx", rates["nginx"], "≥ 1.0"
            )


def against_indexes(bench: Bench) -> None:
    """pypiserver has no JSON, and no peer has views: each form is held against their nearest."""
    targets = {"pypiserver": "≥ 30", "devpi": "≥ 30", "peryx": "> 1.0"}
    with ExitStack() as stack:
        kinds = (Wheelyard, Pypiserver, Devpi, Peryx)
        ours, *peers = (start_loaded(stack, kind(bench.folder / kind.name)) for kind in kinds)
        for title, accept in FORMATS.items():
            forms = {form: view for form, (kind, view) in FORMS.items() if kind == accept}
            takers = {
                form: page_rate(bench, ours.page(PROJECT, view), accept)
                for form, view in forms.items()
            }
            for peer in peers:
                nearest = HTML if isinstance(peer, Pypiserver) else accept
                takers[peer.name] = page_rate(bench, peer.page(PROJECT), nearest)
            rates = bench.alternate(takers)
            slower = min((rates[form] for form in forms), key=median)
            for name, target in targets.items():
                work = f"Project page, {title}, slower of plain and GPU view, pages/s"
                bench.compare(work, slower, name, rates[name], target)


def without_cache(bench: Bench) -> None:
    with ExitStack() as stack:
        ours = start_loaded(stack, Wheelyard(bench.folder / "ours", *NO_CACHE))
        peer = start_loaded(stack, Pypiserver(bench.folder / "pypiserver"))
        takers = {
            form: page_rate(bench, ours.page(PROJECT, view), accept)
            for form, (accept, view) in FORMS.items()
        }
        rates = bench.alternate({**takers, peer.name: page_rate(bench, peer.page(PROJECT), HTML)})
        for form in FORMS:
            work = f"Project page, cache off, {form}, pages/s"
            bench.compare(work, rates[form], peer.name, rates[peer.name], "≥ 8")
