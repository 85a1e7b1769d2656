"""Tokens' names and uses, counts of downloads, wanted builds, and retention."""

import json
import random

import pytest
from packaging.version import Version

from tests.support.repository import query
from tests.support.waiting import wait_until
from tests.support.wheels import make_sdist, make_wheel

LINUX = "cp312-cp312-linux_x86_64"


def test_a_token_has_a_name_and_a_last_use(server):
    made = server.command("token", "create", "--scope", "read", "--name", " Build box 7 ")
    idle = server.api("POST", "tokens", {"scope": "upload", "project": "demo", "name": "CI"})
    server.get("/simple/", token=made.stdout.strip())
    _, used, unused = server.api("GET", "tokens")["tokens"]
    assert (used["name"], unused["name"], unused["last_used"]) == ("Build box 7", "CI", None)
    assert used["last_used"] >= used["created"] and "token" not in used
    server.restart()
    assert json.loads(server.command("token", "list", "--json").stdout)[1] == used
    assert server.post(make_wheel(), token=idle["token"]).ok
    server.api("DELETE", f"tokens/{idle['id']}")
    assert server.post(make_wheel(), token=idle["token"]).status_code == 401
    assert (
        "one line" in server.command("token", "create", "--scope", "read", "--name", "a\nb").stderr
    )


def test_whole_downloads_are_counted_in_batches_that_leave_pages_cached(server):
    wheel = server.publish(make_wheel())
    url, catalog = f"/files/{wheel.sha256}/{wheel.filename}", server.data / "catalog.sqlite"
    server.get("/simple/demo/")
    before = query(catalog, "SELECT stamp FROM pulse"), server.command("log").stdout
    for _ in range(3):
        server.get(url)
    server.request("HEAD", url)
    server.get(f"{url}.metadata")
    server.get(url, headers={"Range": "bytes=-100"})
    server.get(url, headers={"If-None-Match": f'"{wheel.sha256}"'})
    assert server.api("GET", f"builds/{wheel.sha256}")["downloads"] == 3
    wait_until(lambda: query(catalog, "SELECT count FROM usage WHERE kind = 'download'") == [(3,)])
    server.get("/simple/demo/")
    assert server.metric("page_cache_hits_total") == 1
    assert (query(catalog, "SELECT stamp FROM pulse"), server.command("log").stdout) == before
    server.get(url)
    server.restart()
    build = server.api("GET", f"builds/{wheel.sha256}")
    assert build["downloads"] == 4 and build["last_download"] >= build["uploaded"]


def ask(server, text, route="match?project=demo"):
    assert server.request("POST", f"/api/v1/{route}", data=text).ok


def test_a_publisher_sees_what_was_asked_for_in_vain_and_what_to_build(server):
    server.publish(make_wheel(tag=LINUX), cuda="12.4", cc="9.0", label_torch="2.6")
    server.publish(make_wheel("other"))
    machine = "python=3.12\nplatform=linux\ntorch=2.6.0+cu124\n"
    for gpu in ("GTX 1080", "GTX 1070", "RTX 3090", "H100"):
        ask(server, f"{machine}gpu={gpu}\nlabel.user=alice\nhost alice-laptop")
    ask(server, f"{machine}gpu=T4", "stack?require=demo>=1")
    ask(server, "python=3.13\ngpu=H100\ndriver=535.104.05")
    for _ in range(2):
        assert server.files("demo", "/gpu=k80") == []
    answer = server.api("GET", "wanted")
    counts = {request["machine"]["cc"]: request["count"] for request in answer["wanted"]}
    assert counts == {"6.1": 2, "3.7": 2, "8.6": 1, "7.5": 1, "9.0": 1}
    best, *others = answer["advice"]
    assert best["settings"] == ["TORCH_CUDA_ARCH_LIST='6.1;7.5;8.6'"] and best["count"] == 4
    assert (best["python"], best["torch"], best["cuda_least"]) == ("3.12", "2.6.0+cu124", "12.4")
    # Only CUDA 11.8 compiles for both a K80 and an H100.
    assert [(a["cc"], a["cuda_least"], a["cuda_most"]) for a in others] == [
        (["3.7", "9.0"], "11.8", "11.8")
    ]
    record = str(query(server.data / "catalog.sqlite", "SELECT * FROM usage"))
    assert "alice" not in record and "535.104" not in record and "127.0" not in record

    for token, sees in [
        (server.token("upload", "demo"), True),
        (server.token("read", "demo"), False),
        (server.token("upload", "other"), False),
        (None, False),
    ]:
        assert ("6.1;7.5;8.6" in server.get("/projects/demo/", token=token).text) == sees
        assert ('"6.1"' in server.get("/api/v1/wanted", token=token).text) == sees
    assert "6.1;7.5;8.6" in server.command("wanted").stdout
    server.publish(
        make_wheel(tag=LINUX, mark="more"), cuda="12.4", cc="6.1,7.5,8.6", label_torch="2.6"
    )
    answer = server.api("GET", "wanted?project=demo")
    assert {w["machine"]["cc"] for w in answer["wanted"] if not w["served"]} == {"3.7", "9.0"}
    assert len(answer["advice"]) == 1


def test_the_record_is_bounded_and_keeps_the_most_wanted(server):
    server.publish(make_wheel(tag=LINUX))
    for number in [0, 0, *range(230)]:
        ask(server, "python=3.11", f"match?project=demo&versions=>={number}")
    server.get("/python=3.11/simple/unheard-of/")
    wanted = server.api("GET", "wanted")["wanted"]
    assert len(wanted) == 200 and (wanted[0]["versions"], wanted[0]["count"]) == (">=0", 3)
    assert query(
        server.data / "catalog.sqlite", "SELECT count(*) FROM usage WHERE kind = 'wish'"
    ) == [(200,)]


def age(server, *dists):
    for dist in dists:
        query(
            server.data / "catalog.sqlite",
            f"UPDATE builds SET uploaded = '2020-01-01T00:00:00Z' WHERE sha256 = '{dist.sha256}'",
        )


def test_gc_deletes_old_dev_releases_but_never_the_newest(server):
    old = [make_wheel(version="1.0.dev1"), make_sdist(version="1.0.dev1")]
    newest = [make_wheel(version=f"1.1.dev2+{local}") for local in ("cpu", "cu124")]
    half_young = [make_wheel(version=f"1.0.dev5+{local}") for local in ("cpu", "cu124")]
    yanked, elsewhere = make_wheel(version="1.1.dev3"), make_wheel("other", "1.0.dev1")
    for dist in (*old, *newest, *half_young, yanked, elsewhere, make_wheel("other", "1.0.dev2")):
        server.publish(dist)
    staged = [server.publish(make_wheel(version=v), stage="run") for v in ("0.1.dev1", "2.dev1")]
    server.api("PATCH", f"builds/{yanked.sha256}", {"yanked": True})
    age(server, *old, *newest, half_young[0], yanked, elsewhere, *staged)
    assert "To remove: 0" in server.command("gc", "--dry-run").stdout
    assert "keep_dev must be" in server.command("project", "set", "demo", "--keep-dev", "30").stderr
    assert "30d" in server.command("project", "set", "demo", "--keep-dev", "30d").stdout
    files, listing = server.stored_files(), server.command("gc", "--dry-run").stdout
    assert [line.split()[3] for line in listing.splitlines()[:-1]] == [d.filename for d in old]
    assert "To remove: 2" in listing and server.stored_files() == files
    assert (
        "Removed: 2" in server.command("gc").stdout and len(server.stored_files()) == len(files) - 2
    )
    assert server.get(f"/files/{old[0].sha256}/{old[0].filename}").status_code == 410
    assert server.post(make_wheel(version="1.0.dev1", mark="other")).status_code == 409
    assert server.command("log").stdout.count("build.expire") == 2
    assert server.command("check").returncode == 0


def test_retention_never_takes_a_final_release_or_a_candidate(server):
    chance = random.Random(17)
    endings = ["", "rc1", "a2", ".post1", "+dev", "+cu124.dev3", ".dev0", "rc1.dev4", ".post1.dev2"]
    versions = {
        f"{chance.randrange(3)}.{chance.randrange(3)}{chance.choice(endings)}" for _ in range(60)
    }
    age(server, *(server.publish(make_wheel(version=version)) for version in versions))
    server.api("PATCH", "projects/demo", {"keep_dev": "1s"})
    assert server.api("GET", "retention") == server.api("POST", "retention")
    left = {build["version"] for build in server.api("GET", "builds")["builds"]}
    dev = {version for version in versions if Version(version).is_devrelease}
    assert len(dev) > 5 and left == versions - dev | {max(dev, key=Version)}


def left_after_retention(server, *dists):
    age(server, *dists)
    server.api("PATCH", "projects/demo", {"keep_dev": "1s"})
    assert server.command("gc").returncode == 0
    return [server.get(f"/api/v1/builds/{dist.sha256}").ok for dist in dists]


@pytest.mark.parametrize("make", [make_wheel, make_sdist])
@pytest.mark.parametrize("status", ["active", "quarantined"])
def test_retention_keeps_the_newest_that_can_be_installed(server, make, status):
    dists = [server.publish(make(version=f"1.0.dev{number}")) for number in range(3)]
    flag = {"level": "unstable", "project": "demo", "versions": "==1.0.dev2", "text": "Bad."}
    server.api("POST", "advisories", flag)
    server.api("PATCH", "projects/demo", {"status": status})
    assert left_after_retention(server, *dists) == [False, True, True]
    server.api("PATCH", "projects/demo", {"status": "active"})
    assert server.listed("demo") == [dists[1].sha256]


@pytest.mark.parametrize(
    ("tag", "older", "newer"),
    [
        ("cp312-cp312-win_amd64", {}, {}),
        (LINUX, {"cuda": "11.8"}, {"cuda": "12.6"}),
        (LINUX, {"cc": "6.1,8.0"}, {"cc": "8.0"}),
        (LINUX, {"label_torch": "2.6.0"}, {"label_torch": "2.7.0"}),
    ],
)
def test_retention_keeps_the_only_build_for_a_machine(server, tag, older, newer):
    dists = [server.publish(make_wheel("demo", f"1.dev{n}", LINUX), **older) for n in (1, 2)]
    dists.append(server.publish(make_wheel("demo", "1.dev3", tag), **newer))
    assert left_after_retention(server, *dists) == [False, True, True]


def test_nightlies_of_torch_and_a_later_final_release_keep_nothing_alive(server):
    dists = [
        server.publish(make_wheel("demo", version, LINUX), label_torch=f"2.7.0.dev2025010{day}")
        for day, version in enumerate(["1.dev1", "1.dev2", "1"])
    ]
    dists.append(server.publish(make_wheel("demo", "2.dev1", "cp312-cp312-win_amd64")))
    assert left_after_retention(server, *dists) == [False, False, True, True]
