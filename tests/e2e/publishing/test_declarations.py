"""What a publisher declares arrives as it was meant, and can be corrected."""

import pytest

from tests.support.osx_builds import CU92
from tests.support.osx_layout import wheel_of
from tests.support.wheels import make_wheel

WHEEL = make_wheel(tag="cp312-cp312-linux_x86_64")


def post_with_query(server, query):
    files = {"content": (WHEEL.filename, WHEEL.data)}
    return server.request("POST", f"/legacy/?{query}", server.admin, files=files)


def test_twine_declares_a_torch_with_its_channel(server, clients):
    url = f"{server.url}/legacy/?label.torch=2.11.0+cu130"
    assert clients.twine(url, server.admin, WHEEL.save(clients.folder)).returncode == 0
    assert server.api("GET", f"builds/{WHEEL.sha256}")["labels"] == {"torch": "2.11.0+cu130"}
    stack = server.request("POST", "/api/v1/stack?require=demo", data="H100").json()
    assert stack["torch"].startswith("2.11")
    assert server.listed("demo", "/torch=2.16.0+cu130") == []


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("label.torch=2.9+", {"torch": "2.9+"}),
        ("label.torch=2.9%20", {"torch": "2.9"}),
        ("Label.Torch=2.6.0%2Bcu124", {"torch": "2.6.0+cu124"}),
        ("label.torch=2.6.0%20cu124", {"torch": "2.6.0+cu124"}),
        ("label.torch=2.8.0a0+gitfc14c65", {"torch": "2.8.0a0+gitfc14c65"}),
        ("label.cxx=g++&label.mpi=openmpi+ucx", {"cxx": "g++", "mpi": "openmpi+ucx"}),
        ("label.site=north%20lab", {"site": "north lab"}),
    ],
)
def test_a_plus_in_a_label_is_a_plus(server, query, labels):
    assert post_with_query(server, query).json()["labels"] == labels


def test_lists_and_prose_in_a_query_keep_their_meaning(server):
    query = "cc=8.0+8.6+PTX&simd=avx+fma&notes=two+words&label.mpi=openmpi+ucx"
    build = post_with_query(server, query).json()
    assert (build["sass"], build["ptx"], build["simd"]) == (["8.0", "8.6"], ["8.6"], "fma")
    assert build["notes"] == {"en": "two words"}
    assert server.listed("demo", "/label.mpi=openmpi+ucx") == [WHEEL.sha256]
    assert len(server.api("GET", "builds?label.mpi=openmpi+ucx")["builds"]) == 1
    assert not server.api("GET", "builds?label.mpi=openmpi")["builds"]


@pytest.mark.parametrize("value", ["latest", "cu130", "2", "211", "12.4", "2.6 or 2.7", "2.6,2.7"])
def test_a_value_that_is_no_torch_is_refused(server, value):
    refused = server.post(WHEEL, {"label.torch": value})
    assert refused.status_code == 400 and "such as 2.6" in refused.reason
    path = f"/api/v1/builds/{server.publish(WHEEL).sha256}"
    override = {"facts": {"label.torch": value}}
    assert server.request("PATCH", path, server.admin, json=override).status_code == 400


@pytest.fixture
def correct(server):
    token = server.token("upload", "demo,tensorflow")

    def run(dist, facts):
        path = f"/api/v1/builds/{dist.sha256}"
        return server.request("PATCH", path, token, json={"facts": facts})

    return run


def test_a_publisher_corrects_what_was_declared(server, correct):
    server.publish(WHEEL, label_torch="2.10", cuda="12.8", cc="8.0", simd="avx2")
    assert "PATCH /api/v1/builds/" in server.post(WHEEL, {"label.torch": "2.11"}).reason
    facts = {"label.torch": "2.11.0+cu130", "cuda": "13.0", "cc": "9.0", "simd": None}
    build = correct(WHEEL, facts).json()
    assert build["labels"] == {"torch": "2.11.0+cu130"}
    assert (build["cuda"], build["sass"], build["simd"]) == ("13.0", ["9.0"], None)
    assert build["sources"]["cuda"] == "declared by the uploader"
    assert server.listed("demo", "/torch=2.11.0+cu130") == [WHEEL.sha256]
    assert server.listed("demo", "/torch=2.10") == []


def test_a_correction_prevails_over_neither_an_admin_nor_the_binaries(server, correct):
    linked = server.publish(wheel_of(CU92), cuda="9.2", simd="avx")
    assert "binaries link" in correct(linked, {"cuda": "9.0"}).text
    server.api("PATCH", f"builds/{linked.sha256}", {"facts": {"simd": "avx2"}})
    for facts in ({"simd": "avx"}, {"simd": None}, {"macos": "10.1"}, {"cudnn": "7.1"}):
        assert correct(linked, facts).status_code == 403


def test_a_correction_does_not_take_the_place_of_a_deleted_twin(server, correct):
    deleted = server.publish(make_wheel(mark="deleted"), cuda="9.0")
    server.api("DELETE", f"builds/{deleted.sha256}")
    twin = server.publish(make_wheel(mark="twin"), cuda="9.2")
    assert [correct(twin, {"cuda": v}).status_code for v in ("9.0", None, "10.0")] == [
        409,
        409,
        200,
    ]
