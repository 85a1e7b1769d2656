"""Large files: downloads, uploads and inspection, and what they do to pages and memory."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import zipfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path

from tests.bench.measure import CURL, Bench, seconds_for, wrk
from tests.bench.pages import PAGE, PROJECT
from tests.bench.peers import (
    HTML,
    Nginx,
    Peer,
    Pypiserver,
    Wheelyard,
    http,
    listed_files,
    sha256_of,
    upload_fields,
)
from tests.real.downloads import fetch
from tests.support.server import RELEASE, run_program
from tests.support.wheels import make_wheel, zip_bytes

TORCH = "torch-2.16-linux"
MEGABYTES = 500


def serve_large_file(ours: Wheelyard, path: Path) -> str:
    """Makes a wheel of random bytes at the path, uploads it and returns its URL."""
    wheel = make_wheel("large")
    with zipfile.ZipFile(BytesIO(wheel.data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["large/weights.bin"] = random.Random(0).randbytes(10**6) * MEGABYTES
    path.write_bytes(zip_bytes(members, zipfile.ZIP_STORED))
    seconds_for(CURL + ours.upload_command(path, {}))
    return listed_files(ours.page("large"))[wheel.filename][1]


def download_rate(url: str, clients: int) -> float:
    """A lone client downloads several times, since once is over too soon to time."""
    repeats = 4 if clients == 1 else 1
    seconds = sum(seconds_for(*[[*CURL, url]] * clients) for _ in range(repeats))
    return MEGABYTES * clients * repeats / seconds


def download(bench: Bench) -> None:
    with Wheelyard(bench.folder / "ours") as ours, Nginx(bench.folder / "nginx") as nginx:
        path = bench.folder / make_wheel("large").filename
        urls = {"ours": serve_large_file(ours, path), "nginx": f"{nginx.url}/{path.name}"}
        # One file for both: how the kernel has cached it matters more than who sends it.
        digest = sha256_of(path)
        os.link(next(ours.data.rglob(digest)), nginx.path_for(path.name))
        os.sync()
        for url in urls.values():
            assert hashlib.sha256(http("GET", url).content).hexdigest() == digest
        for clients in (1, 16):
            rates = bench.alternate(
                {name: partial(download_rate, url, clients) for name, url in urls.items()},
                is_close=True,
            )
            work = f"Download of {MEGABYTES} MB, {clients} at once, MB/s"
            bench.compare(work, rates["ours"], "nginx", rates["nginx"], "≥ 0.95")


def upload_seconds(kind: type[Peer], folder: Path, wheel: Path, fields: Mapping[str, str]) -> float:
    """To a new, empty server, with nothing left for the disk to write."""
    with kind(folder) as peer:
        peer.load(PAGE[:1])
        os.sync()
        seconds = seconds_for(CURL + peer.upload_command(wheel, fields))
        assert listed_files(peer.page("torch"))[wheel.name][0] == fields["sha256_digest"]
    shutil.rmtree(folder)
    return seconds


def upload(bench: Bench) -> None:
    wheel = fetch(TORCH)
    fields = upload_fields(wheel.name, sha256_of(wheel))
    with wheel.open("rb") as file:
        blake2 = hashlib.file_digest(file, lambda: hashlib.blake2b(digest_size=32)).hexdigest()
    take = partial(upload_seconds, folder=bench.folder / "server", wheel=wheel)
    times = bench.alternate(
        {
            "with its SHA-256": partial(take, Wheelyard, fields=fields),
            "with BLAKE2 too, as twine sends": partial(
                take, Wheelyard, fields={**fields, "blake2_256_digest": blake2}
            ),
            "pypiserver": partial(take, Pypiserver, fields=fields),
        }
    )
    theirs = times.pop("pypiserver")
    for title, ours in times.items():
        bench.compare(f"Upload of torch {title}, s", ours, "pypiserver", theirs, "≤ 0.45")


def inspect(bench: Bench) -> None:
    wheel = fetch(TORCH)
    facts = json.loads(run_program(RELEASE, "inspect", "--json", wheel).stdout)
    assert facts["sha256"] == sha256_of(wheel) and facts["cuda"] and facts["sass"], facts
    times = bench.alternate(
        {
            "ours": partial(seconds_for, [RELEASE, "inspect", wheel]),
            "zipfile": partial(seconds_for, [sys.executable, "-m", "zipfile", "-t", wheel]),
        }
    )
    bench.compare("`inspect` of torch, s", times["ours"], "`zipfile -t`", times["zipfile"], "≤ 0.8")


@contextmanager
def uploading(ours: Wheelyard, count: int) -> Iterator[None]:
    """That many uploads of torch, over and over. The same bytes are inspected and synced anew."""
    command, done = CURL + ours.upload_command(fetch(TORCH), {}), threading.Event()

    def repeat() -> None:
        while not done.is_set():
            subprocess.run(command, check=True)

    with ThreadPoolExecutor(count) as pool:
        uploaders = [pool.submit(repeat) for _ in range(count)]
        try:
            yield
        finally:
            done.set()
    for uploader in uploaders:
        uploader.result()


def p99_during_uploads(bench: Bench, ours: Wheelyard, url: str) -> float:
    """For long enough that the uploads pass through all their steps."""
    with uploading(ours, 2):
        return wrk(url, HTML, 4 * bench.seconds).p99_ms


def latency(bench: Bench) -> None:
    with Wheelyard(bench.folder / "ours") as ours, Nginx(bench.folder / "nginx") as nginx:
        ours.load_for_gpu(PAGE)
        urls = {"ours": ours.page(PROJECT), "nginx": nginx.mirror(ours.page(PROJECT), HTML)}
        times = bench.alternate(
            {name: partial(p99_during_uploads, bench, ours, url) for name, url in urls.items()}
        )
    work = "Page p99 during two uploads of torch, ms"
    bench.compare(work, times["ours"], "nginx", times["nginx"], "≤ 3")


def memory(bench: Bench) -> None:
    data = bench.folder / "data"
    with Wheelyard(bench.folder / "loader", data=data) as loader:
        loader.load_for_gpu(PAGE)
        url = serve_large_file(loader, bench.folder / make_wheel("large").filename)
    with Wheelyard(bench.folder / "ours", data=data) as ours:
        assert len(listed_files(ours.page(PROJECT))) == len(PAGE)
        bench.note("Resident memory, idle after one page, MiB", [ours.memory_mib("VmRSS")], "≤ 20")
        with uploading(ours, 4):
            seconds_for(*[[*CURL, url.replace(loader.url, ours.url)]] * 64)
        work = "Peak memory under 64 downloads and 4 uploads, MiB"
        bench.note(work, [ours.memory_mib("VmHWM")], "≤ 64")
