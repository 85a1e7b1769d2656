"""Every kind of client at once, on a repository that stays the same size."""

import hashlib
import itertools
import os
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support import showcase
from tests.support.binaries import elf
from tests.support.bundles import add_bundle
from tests.support.server import RELEASE, ROOT, Server
from tests.support.wheels import bulky_wheel
from tests.support.wire import connect, get_request, start_upload

LARGE = bulky_wheel(8 << 20, "large")
LIBRARY = elf("liba.so")
PAGES = ["/", "/?lang=zh&sort=version", "/projects/tensorflow/", "/bundles/", "/advisories/"]
PAGES += ["/simple/", "/simple/churn0/", "/api/v1/builds", "/metrics", "/healthz", "/install.sh"]


def browse(server, chance, _):
    view = f"/label.n={chance.randrange(10**9)}/gpu={chance.choice(['gtx-970', 'a100'])}"
    for path in (chance.choice(PAGES), f"{view}/simple/tensorflow/", "/cu90/simple/tensorflow/"):
        assert server.get(path).status_code == 200, path


def download(server, chance, _):
    url = f"/files/{LARGE.sha256}/{LARGE.filename}"
    assert hashlib.sha256(server.get(url).content).hexdigest() == LARGE.sha256
    first = chance.randrange(len(LARGE.data))
    assert server.get(url, headers={"Range": f"bytes={first}-"}).content == LARGE.data[first:]


def ask(server, *_):
    found = server.request("POST", "/api/v1/match?project=tensorflow", data="gtx 970\nCUDA 9.0")
    assert found.json()["matches"]
    error = "ImportError: libcublas.so.9.0: cannot open shared object file"
    assert server.request("POST", "/api/v1/diagnose", data=error).json()["findings"]


def publish(server, chance, turn):
    project = f"churn{chance.randrange(2)}"
    dist = server.publish(bulky_wheel(200_000, project, f"{turn}.{threading.get_native_id()}"))
    assert dist.sha256 in server.listed(project)
    server.api("PATCH", f"builds/{dist.sha256}", {"yanked": "for the test"})
    server.api("DELETE", f"builds/{dist.sha256}?forget=true")
    assert dist.sha256 not in server.listed(project)


def administer(server, _, turn):
    note = {"level": "unstable", "project": "large", "text": {"en": f"Turn {turn}"}}
    advisory = server.api("POST", "advisories", note)
    assert server.listed("large") == []
    server.command("advisory", "remove", str(advisory["id"])).check_returncode()
    assert server.listed("large") == [LARGE.sha256]
    bundle = add_bundle(server, {"liba.so": LIBRARY}, version=str(turn))
    server.api("DELETE", f"bundles/{bundle['id']}")
    server.command("gc").check_returncode()


def misbehave(server, *_):
    start_upload(server, LARGE)[0].close()
    connect(server, get_request(f"/files/{LARGE.sha256}/{LARGE.filename}")).close()
    assert server.get("/gpu=nothing/simple/").status_code == 400
    assert server.post(LARGE.named("x.whl"), {"cuda": "none"}).status_code == 400
    assert server.request("DELETE", "/api/v1/advisories/1", "wy_wrong").status_code == 401


CLIENTS = [browse, browse, browse, download, ask, publish, publish, administer, misbehave]


def run_load(program, folder, seconds):
    """Returns the server's memory, once a second."""
    server = Server(program, folder, ["--page-cache", "1M", "--heartbeat"])
    stop, memory = threading.Event(), []

    def repeat(number, client):
        chance = random.Random(number)
        try:
            for turn in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                client(server, chance, turn)
        finally:
            stop.set()

    try:
        showcase.fill_with_tensorflow(server)
        for dist in (LARGE, bulky_wheel(1, "churn0")):
            server.publish(dist)
        with ThreadPoolExecutor(len(CLIENTS)) as pool:
            runs = [pool.submit(repeat, *each) for each in enumerate(CLIENTS)]
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline and not stop.wait(1):
                memory.append(server.memory_mib())
            stop.set()
        for run in runs:
            run.result()
        lines = server.get("/metrics").text.splitlines()
        counts = [line for line in lines if line.startswith("wheelyard_requests_total")]
        print(f"\n{sum(int(line.split()[-1]) for line in counts)} requests in {seconds} s")
        assert not [line for line in counts if 'status="5' in line]
        server.command("check").check_returncode()
    finally:
        server.stop()
    assert server.log.read_text() == ""
    return memory


def test_no_error_and_flat_memory(tmp_path):
    memory = run_load(RELEASE, tmp_path, int(os.environ["SOAK_SECONDS"]))
    size = len(memory) // 5
    fifths = [statistics.median(memory[part * size :][:size]) for part in range(5)]
    print("median MiB of each fifth:", *(f"{value:.1f}" for value in fifths))
    assert fifths[-1] <= fifths[1] + 2


def test_no_data_race(tmp_path):
    assert run_load(ROOT / "build/tsan/wheelyard", tmp_path, 90)
