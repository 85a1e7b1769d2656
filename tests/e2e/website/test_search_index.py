"""Lists and matches come from a summary in memory, which must follow every change."""

from concurrent.futures import ThreadPoolExecutor

from tests.support import large
from tests.support.wheels import make_wheel

LINUX = "cp311-cp311-linux_x86_64"
MACHINE = "cc=8.6\npython=3.11\nplatform=linux\n"


def listed(server, query=""):
    return [build["sha256"] for build in server.api("GET", f"builds?{query}")["builds"]]


def matched(server):
    answer = server.request("POST", "/api/v1/match", data=MACHINE).json()
    return [match["build"]["sha256"] for match in answer["matches"]]


def test_every_kind_of_change_shows_in_the_next_list_and_match(server):
    assert listed(server) == matched(server) == []
    cpu = server.publish(make_wheel("demo", "1.0", LINUX)).sha256
    assert listed(server, "cc=8.6") == matched(server) == [cpu]

    # The first CUDA build changes the verdict on another.
    gpu = server.publish(make_wheel("demo", "2.0", LINUX), cuda="12.1", cc="8.6").sha256
    assert listed(server, "cc=8.6") == matched(server) == [gpu]

    server.api("PATCH", f"builds/{gpu}", {"facts": {"cuda": "11.8"}})
    assert (listed(server, "cuda=12.1"), listed(server, "cuda=11.8")) == ([], [gpu])

    for yanked, expected in [("broken", []), (False, [gpu])]:
        server.api("PATCH", f"builds/{gpu}", {"yanked": yanked})
        assert matched(server) == expected

    for project in ("demo", "de*", "other,d?mo"):
        advisory = {"level": "unstable", "project": project, "text": {"en": "It hangs."}}
        path = f"advisories/{server.api('POST', 'advisories', advisory)['id']}"
        assert matched(server) == []
        for level, expected in [("note", [gpu]), ("unstable", [])]:
            server.api("PATCH", path, {"level": level})
            assert matched(server) == expected
        server.api("DELETE", path)
        assert matched(server) == [gpu]

    for status, expected in [("quarantined", []), ("active", [gpu])]:
        server.api("PATCH", "projects/demo", {"status": status})
        assert matched(server) == expected

    assert server.command("delete", gpu).returncode == 0
    assert listed(server, "cc=8.6") == matched(server) == [cpu]
    server.api("DELETE", f"builds/{cpu}?forget=true")
    server.api("DELETE", "projects/demo")
    assert listed(server) == matched(server) == []


def test_pages_of_a_large_list_hold_each_build_once_while_others_arrive(server):
    large.fill(server.program, server.data, 1000)
    expected = [
        build["sha256"]
        for build in large.builds(1000)
        if build["package"]["filename"].endswith(("win_amd64.whl", "any.whl", ".tar.gz"))
    ]
    seen, path = [], "/api/v1/builds?platform=windows&limit=40"
    with ThreadPoolExecutor(1) as pool:
        arriving = pool.map(
            server.publish, (make_wheel("torch", f"9.{n}", LINUX) for n in range(5))
        )
        while path:
            page = server.get(path).json()
            seen += [build["sha256"] for build in page["builds"]]
            path = page["next"]
        assert len(list(arriving)) == 5
    assert len(expected) > 80
    assert sorted(seen) == sorted(expected)


def test_a_list_goes_on_after_a_build_that_is_gone(server):
    wheels = [server.publish(make_wheel(version=f"1.{n}")).sha256 for n in (10, 9, 8)]
    following = server.api("GET", "builds?limit=2")["next"]
    server.api("DELETE", f"builds/{wheels[1]}")
    assert [build["sha256"] for build in server.get(following).json()["builds"]] == wheels[2:]


def test_a_private_torch_bears_only_on_the_verdicts_of_its_readers(server):
    facts = {"cuda": "12.4", "label_cxx11abi": "true"}
    extension = server.publish(make_wheel("demo", "1.0", LINUX), label_torch="2.5", **facts).sha256
    torch = server.publish(make_wheel("torch", "2.5.1+cu124", LINUX), **facts).sha256
    assert server.command("project", "set", "torch", "--private").returncode == 0
    reader, other = server.token("read"), server.token("read", "demo")

    def fits(token):
        paths = "/api/v1/builds?torch=2.5.1%2Bcu124", "/torch=2.5.1+cu124/simple/demo/"
        return [extension in server.get(path, token=token).text for path in paths]

    # The official torch has the other ABI.
    for token in (None, reader, other, reader, None):
        assert fits(token) == [token == reader] * 2
    assert server.command("delete", torch).returncode == 0
    assert fits(reader) == [False, False]
