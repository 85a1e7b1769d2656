"""The JSON API for builds and advisories, and who may use it."""

import pytest

from tests.support.osx_builds import CU92
from tests.support.wheels import make_wheel

NOTE = {"level": "note", "project": "demo", "text": {"en": "Mind the gap"}}


def test_a_build_in_json(server):
    dist = server.publish(CU92.stand_in(), **CU92.declaration)
    build = server.api("GET", f"builds/{dist.sha256}")
    expected = {
        "sha256": dist.sha256,
        "filename": "tensorflow-1.8.0-cp36-cp36m-macosx_10_12_x86_64.whl",
        "size": len(dist.data),
        "project": "tensorflow",
        "version": "1.8.0",
        "python": ["cp36"],
        "abi": ["cp36m"],
        "platform": ["macosx_10_12_x86_64"],
        "requires_python": None,
        "accelerator": "cuda",
        "cuda": "9.2",
        "cudnn": "7.1",
        "sass": ["3.0", "3.5", "5.2", "6.1"],
        "ptx": [],
        "glibc": None,
        "macos": "10.12",
        "simd": None,
        "labels": {},
        "built": "2018-07-30",
        "status": "unstable",
        "yanked": False,
    }
    assert {key: build[key] for key in expected} == expected
    assert "declared" in build["sources"]["cuda"]
    assert [a["date"] for a in build["advisories"] if a["level"] == "unstable"] == ["2018-08-25"]


def test_builds_are_filtered_ordered_and_paged(server):
    for project in ("b", "a"):
        for version in ("1.9", "1.10", "1.10rc1"):
            for cuda in ("9.0", "9.2"):
                server.publish(make_wheel(project, version, mark=cuda), cuda=cuda)

    def walk(url):
        while url:
            page = server.get(url).json()
            yield from (f"{build['project']} {build['version']}" for build in page["builds"])
            url = page["next"]

    newest_first = ["a 1.10", "a 1.10rc1", "a 1.9", "b 1.10", "b 1.10rc1", "b 1.9"]
    assert list(walk("/api/v1/builds?cuda=9.0&limit=2")) == newest_first
    assert list(walk("/api/v1/builds?project=B&limit=1"))[::2] == newest_first[3:]
    assert len(list(walk("/api/v1/builds?limit=5&gpu="))) == 12


def test_an_override_wins_until_it_is_taken_back(server):
    dist = server.publish(make_wheel(), cuda="9.0", cc="5.2")
    path = f"builds/{dist.sha256}"
    build = server.api(
        "PATCH", path, {"facts": {"cuda": "9.1", "sass": ["6.1"], "labels": {"a": "b"}}}
    )
    assert (build["cuda"], build["sass"], build["labels"]) == ("9.1", ["6.1"], {"a": "b"})
    assert "--refresh" in build["warnings"][0]
    assert server.listed("demo", "/cu91/sm61") == [dist.sha256]
    assert server.api("PATCH", path, {"facts": {"cuda": None}})["cuda"] == "9.0"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"yanked": 1}', "reason"),
        ('{"yank": true}', "yank"),
        ('{"facts": {"cuda": 9.0}}', "quotes"),
        ('{"facts": {"kernels": "1:sm_52"}}', "kernels"),
        ('{"yanked": "x", "notes": {"en": 1}}', "notes.en"),
        ("[]", "object"),
        ("{", "line 1"),
    ],
)
def test_a_bad_change_changes_nothing(server, body, cause):
    before = server.post(make_wheel()).json()
    path = f"/api/v1/builds/{before['sha256']}"
    response = server.request("PATCH", path, server.admin, data=body)
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)
    assert server.get(path).json() == before


def test_each_condition_of_an_advisory(server):
    dist = make_wheel("demo", "1.8.0", "cp36-cp36m-linux_x86_64")
    server.publish(dist, cuda="9.2", cudnn="7", cc="5.2", label_torch="0.4.1")
    for key, covering, other in [
        ("project", "De*", "demo-gpu"),
        ("versions", "==1.8.*", ">1.8"),
        ("cuda", "9", "9.0"),
        ("cudnn", "7", "7.1"),
        ("cc", ["sm_52"], "6.1"),
        ("python", "cp36", "2.7"),
        ("platform", "linux", "macos"),
        ("sha256", dist.sha256, "0" * 64),
        ("label.torch", "0.4", "1.0"),
    ]:
        made = [server.api("POST", "advisories", {**NOTE, key: v})["id"] for v in (covering, other)]
        build = server.api("GET", f"builds/{dist.sha256}")
        assert [
            advisory["id"] in made[:1] for advisory in build["advisories"] if advisory["id"] in made
        ] == [True], key
        assert build["status"] == "stable"


def test_an_advisory_covers_past_and_future_builds_until_removed(server):
    server.publish(make_wheel(version="1.0"))
    advisory = server.api("POST", "advisories", {**NOTE, "versions": "<3"})
    path = f"advisories/{advisory['id']}"
    assert "--refresh" in server.api("PATCH", path, {"level": "unstable"})["warnings"][0]
    server.publish(make_wheel(version="2.0"))
    newest = server.publish(make_wheel(version="3.0"))
    assert server.listed("demo") == [newest.sha256]
    assert "versions" not in server.api("PATCH", path, {"versions": None})
    assert server.listed("demo") == []
    server.api("DELETE", path)
    assert len(server.listed("demo")) == 3
    assert server.get(f"/api/v1/{path}").status_code == 404


def test_the_first_advisory_stays_removed(server):
    server.api("DELETE", "advisories/1")
    server.stop()
    server.start()
    assert server.post(CU92.stand_in(), CU92.declaration).json()["status"] == "stable"


def test_bad_advisories_are_refused(server):
    before = server.api("GET", "advisories")
    for key, value in [
        ("level", "fatal"),
        ("text", {}),
        ("project", None),
        ("versions", "1.8"),
        ("cdua", "9.2"),
        ("date", "yesterday"),
        ("target", "../x"),
        ("symptoms", "x"),
    ]:
        response = server.request(
            "POST", "/api/v1/advisories", server.admin, json={**NOTE, key: value}
        )
        assert (response.status_code, key in response.json()["detail"]) == (400, True), key
    assert server.api("GET", "advisories") == before


def test_the_list_goes_on_when_its_last_build_is_forgotten(server):
    oldest, middle, newest = (server.publish(make_wheel(version=v)) for v in ("1", "1!2+a", "1!3"))
    page = server.get("/api/v1/builds?limit=2").json()
    by_hash = server.get(f"/api/v1/builds?after={newest.sha256}").json()["builds"]
    assert [build["sha256"] for build in by_hash] == [middle.sha256, oldest.sha256]
    server.api("DELETE", f"builds/{middle.sha256}?forget=true")
    assert [build["sha256"] for build in server.get(page["next"]).json()["builds"]] == [
        oldest.sha256
    ]
    assert server.get("/api/v1/builds?after=a,b,c").status_code == 400


def test_whatever_adds_a_fact_advises_a_refresh(server):
    wheel = server.publish(make_wheel())
    recipe = {"recipe": "TF_NEED_CUDA=1\nTF_CUDA_VERSION=9.0\n"}
    for expected in (True, False):
        changed = server.api("PATCH", f"builds/{wheel.sha256}", recipe)
        declared = server.post(wheel, {"cudnn": "7"}).json()
        assert (changed["cuda"], declared["cudnn"]) == ("9.0", "7")
        assert {"--refresh" in str(answer["warnings"]) for answer in (changed, declared)} == {
            expected
        }
