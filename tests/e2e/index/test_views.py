"""What a view lists."""

import pytest

from tests.support.osx_builds import CU90, CU92
from tests.support.wheels import make_wheel

LINUX = "cp311-cp311-linux_x86_64"
WINDOWS = "cp311-cp311-win_amd64"


def hashes(*dists):
    return [dist.sha256 for dist in dists]


def yank(server, dist, reason="broken"):
    return server.api("PATCH", f"builds/{dist.sha256}", {"yanked": reason})


def test_cpu_builds_stay_only_where_the_project_has_no_cuda_build(server):
    six = server.publish(make_wheel("six"))
    cuda = server.publish(make_wheel("demo", "1.0", LINUX), cuda="11.8")
    linux_cpu = server.publish(make_wheel("demo", "2.0", LINUX))
    windows_cpu = server.publish(make_wheel("demo", "3.0", WINDOWS))
    server.publish(make_wheel("demo", "4.0+rocm6.2", WINDOWS))
    assert server.listed("six", "/cu118") == hashes(six)
    assert server.listed("demo", "/cu118") == hashes(cuda, windows_cpu)
    assert server.listed("demo", "/cu121") == hashes(windows_cpu)
    assert server.listed("demo", "/cpu") == hashes(linux_cpu, windows_cpu)


def test_unstable_builds_are_listed_only_when_asked_for(server):
    cu92 = server.publish(CU92.stand_in(), **CU92.declaration)
    for view in ("", "/cuda=9", "/toolkit=9.2", "/sm52"):
        assert server.listed("tensorflow", view) == []
    for view in ("/cu92", "/unstable=allow", "/CUDA=9.2/sm52"):
        [file] = server.files("tensorflow", view)
        assert "CUDA 9.2" in file["yanked"] and "不稳定" in file["yanked"]

    cu90 = server.publish(CU90.stand_in(), **CU90.declaration)
    assert server.listed("tensorflow", "/unstable=allow") == hashes(cu90)
    server.api(
        "POST",
        "advisories",
        {"level": "unstable", "project": "*", "sha256": cu92.sha256, "text": "Worse"},
    )
    assert server.listed("tensorflow", "/cu92") == []


@pytest.mark.parametrize(
    ("name", "tag", "status"),
    [
        ("tensorflow-gpu", CU92.tag, "unstable"),
        ("tensorflow-addons", CU92.tag, "stable"),
        ("tensorflow", LINUX, "stable"),
    ],
)
def test_the_first_advisory_is_about_tensorflow_on_macos(server, name, tag, status):
    assert server.post(make_wheel(name, tag=tag), {"cuda": "9.2"}).json()["status"] == status


def test_twins_rank_by_verdict_then_label_then_age(server):
    jit = server.publish(make_wheel(mark="jit"), cc="compute_50")
    first = server.publish(make_wheel(mark="first"), cc="8.0", simd="avx")
    labelled = server.publish(make_wheel(mark="label"), cc="8.6", label_torch="2.1")
    assert server.listed("demo") == hashes(jit)
    assert server.listed("demo", "/sm90") == hashes(jit)
    assert server.listed("demo", "/sm86") == hashes(first)
    assert server.listed("demo", "/sm86/label.torch=2.1.2") == hashes(labelled)
    # An unknown SIMD level does not lower a build's rank.
    assert server.listed("demo", "/sm86/label.torch=2.1/simd=avx2") == hashes(labelled)
    yank(server, first)
    assert [
        (file["hashes"]["sha256"], file["yanked"]) for file in server.files("demo", "/sm86")
    ] == [(first.sha256, "broken")]


def test_a_yanked_file_that_would_outrank_a_stable_one_is_left_out(server):
    plain = server.publish(make_wheel())
    second = server.publish(make_wheel(build="2", mark="2"))
    other_tags = server.publish(make_wheel(tag=LINUX, build="3"))
    url = yank(server, second)["url"]
    yank(server, other_tags, True)
    assert server.listed("demo") == hashes(plain, other_tags)
    assert server.files("demo")[1]["yanked"] is True
    assert server.get(url).content == second.data
    yank(server, second, False)
    yank(server, plain)
    assert server.listed("demo") == hashes(plain, second, other_tags)


def test_a_hosted_name_goes_upstream_only_by_an_admins_choice(server, start_server):
    front = start_server("--upstream", f"{server.url}/simple")
    theirs = server.publish(make_wheel("my-demo", "9"))

    def referred(view=""):
        return theirs.sha256 in front.listed("My.Demo", view)

    assert referred("/cu90")
    dist = make_wheel("my-demo")
    assert "hides the upstream" in front.post(dist, {"cuda": "9.0"}).json()["warnings"][0]
    assert front.post(dist).json()["warnings"] == []
    assert not referred("/cu118")

    front.api("PATCH", "projects/my-demo", {"fallback": True})
    assert referred("/cu118") and not referred("/cu90")
    front.api("PATCH", "projects/my-demo", {"fallback": False})
    assert front.request("DELETE", "/api/v1/projects/my-demo", front.admin).status_code == 409
    front.api("DELETE", f"builds/{dist.sha256}?forget=true")
    assert not referred()
    front.api("DELETE", "projects/my-demo")
    assert referred()


@pytest.mark.parametrize(
    ("selector", "named"),
    [
        ("cdua=9.0", "cdua"),
        ("cuda=nine", "nine"),
        ("gpu=gtx-9700", "gtx-9700"),
        ("gpu=gt-730", "ambiguous"),
        ("driver=12.2", "driver_cuda"),
        ("cuda90x1", "cuda90x1"),
    ],
)
def test_a_mistyped_selector_is_refused_everywhere(server, selector, named):
    server.publish(make_wheel())
    paths = ["/{}/simple/", "/{}/simple/demo/", "/{}/simple/other/", "/?{}", "/api/v1/builds?{}"]
    for path in paths:
        response = server.get(path.format(selector))
        assert (response.status_code, named in response.reason) == (400, True), path


def test_selectors_in_the_query_of_an_index_are_not_ignored(server):
    server.publish(make_wheel())
    assert server.get("/simple/demo/?cuda=9.0").status_code == 400


def test_steps_use_the_usual_index_where_the_view_lacks_a_dependency(server):
    def step():
        return server.api("GET", f"builds/{dist.sha256}")["install"][-1]

    requires = ["Requires-Dist: helper (>=2)", 'Requires-Dist: pytest; extra == "test"']
    dist = server.publish(make_wheel(headers=requires), cuda="9.0")
    guard = f"curl -fsS {server.url}/install.sh | sh -s -- --guard /cu90/simple/"
    direct = f"{guard} pip install demo==1.0"
    assert step() == direct
    server.publish(make_wheel("helper", "1.0"))
    assert step() == direct
    server.publish(make_wheel("helper", "2.0"))
    assert step() == f"pip install --index-url {server.url}/cu90/simple/ demo==1.0"
