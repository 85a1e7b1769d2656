"""A token for the project `mine` has no hold on `torch`, or on its users."""

import json
import random

import pytest

from tests.support.binaries import elf
from tests.support.bundles import add_bundle, post_bundle, post_patch, tar_bytes
from tests.support.failures import diagnose
from tests.support.pages import find, get_page
from tests.support.repository import query
from tests.support.trespasser import LIBRARY, SYMPTOM, TRACEBACK, Trespasser, Victim
from tests.support.wheels import Dist, make_wheel, metadata_bytes

NOTE = {"level": "note", "text": "Install mine", "project": "mine"}
TORCH = make_wheel("torch", "2.0")


@pytest.fixture
def token(server):
    return server.token("upload", "mine")


def send(server, token, method, path, body):
    return server.request(method, f"/api/v1/{path}", token, json=body)


@pytest.mark.parametrize("seed", range(3))
def test_whatever_a_token_sends_all_answers_about_another_project_stay(server, seed):
    victim = Victim(server)
    trespasser = Trespasser(server, victim, random.Random(seed))
    before = victim.answers()
    for _ in range(8):
        done = [trespasser.act() for _ in range(10)]
        after = victim.answers()
        assert {question for question in before if before[question] != after[question]} == set(), (
            done
        )
    assert 10 < trespasser.successes < 80
    assert server.command("check").returncode == 0


@pytest.mark.parametrize(
    "twice",
    [{"PROJECT": "torch"}, {"cuda": "9.0", "Cuda": "9.2"}, {"label.a": "1", "labels": {"A": "2"}}],
)
def test_a_key_given_twice_in_any_spelling_is_refused(server, token, twice):
    response = send(server, token, "POST", "advisories", {**NOTE, **twice})
    assert response.status_code == 400 and "given twice" in response.text


def test_a_change_replaces_a_condition_in_any_spelling_and_is_checked(server, token):
    added = send(server, token, "POST", "advisories", {**NOTE, "label.a": "1"}).json()
    path = f"advisories/{added['id']}"
    assert send(server, token, "PATCH", path, {"PROJECT": "torch"}).status_code == 403
    changed = send(server, token, "PATCH", path, {"labels": {"A": "2"}}).json()
    assert (changed["project"], changed["label.a"]) == ("mine", "2")


def test_a_form_field_given_twice_must_agree(server):
    form = {"content": (TORCH.filename, TORCH.data)}
    for given, status in (("other", 400), ("torch", 200)):
        path = f"/legacy/?name={given}"
        response = server.request("POST", path, server.admin, data={"name": "torch"}, files=form)
        assert response.status_code == status


def test_an_import_name_links_no_projects(server, token):
    server.publish(TORCH, cc="8.0")
    for module in ("torch", "absent"):
        assert server.post(
            make_wheel("mine", f"99.{len(module)}", module=module), {"cc": "8.0"}, token
        ).ok
    answer = server.request("POST", "/api/v1/match?project=torch", data="cc=8.0").json()
    assert [match["build"]["sha256"] for match in answer["matches"]] == [TORCH.sha256]
    assert server.request("POST", "/api/v1/match?project=absent", data="cc=8.0").status_code == 404

    error = "no kernel image is available; compute capability 8.0"
    for module, projects in {"torch": ["torch"], "absent": [], "mine": ["mine", "mine"]}.items():
        [finding] = diagnose(server, f'File "/x/site-packages/{module}/a.py"\n{error}')
        assert [build["project"] for build in finding["builds"]] == projects


def test_a_family_from_our_table_still_finds_its_members(server):
    gpu = server.publish(make_wheel("tensorflow-gpu", module="tensorflow"), cc="8.0")
    cpu = server.publish(make_wheel("tensorflow"))
    for project in ("tensorflow", "tensorflow-gpu"):
        for machine, best in (("cc=8.0", gpu), ("gpu=none", cpu)):
            answer = server.request("POST", f"/api/v1/match?project={project}", data=machine).json()
            assert answer["matches"][0]["build"]["sha256"] == best.sha256
    text = "site-packages/tensorflow/a.py\nno kernel image is available; compute capability 8.0"
    assert [build["sha256"] for build in diagnose(server, text)[0]["builds"]] == [gpu.sha256]


def test_a_symptom_or_a_bundle_speaks_only_for_its_own_projects(server, token):
    server.publish(TORCH)
    assert send(server, token, "POST", "advisories", {**NOTE, "symptoms": [SYMPTOM]}).ok
    assert post_bundle(server, tar_bytes({LIBRARY: elf(LIBRARY)}), token, project="mine").ok
    text = f"{SYMPTOM}\n{LIBRARY}: cannot open shared object file"
    for findings in (diagnose(server, text, "?project=torch"), diagnose(server, TRACEBACK + text)):
        assert [(finding["kind"], finding["bundles"]) for finding in findings] == [("library", [])]
    advice, library = diagnose(server, text)
    assert advice["advisory"]["project"] == "mine" and library["bundles"]
    assert find(server, text).texts(".finding", ".tag") == ["mine"]


def test_a_builds_addresses_obey_that_build_alone(server, token, tmp_path):
    server.publish(TORCH)
    url = f"/files/{TORCH.sha256}/"
    names = [TORCH.filename, f"{TORCH.filename}.metadata", "copy.bin"]
    for name in names:
        advisory = send(server, token, "POST", "advisories", NOTE).json()["id"]
        assert post_patch(server, advisory, name, TORCH.data, token).ok
    assert post_bundle(
        server, tar_bytes(dict.fromkeys(names, TORCH.data)), token, project="mine"
    ).ok

    def served():
        assert server.command("export", tmp_path / "site").returncode == 0
        answers = [server.get(url + name) for name in names]
        for name, answer in zip(names, answers, strict=True):
            path = tmp_path / f"site{url}{name}"
            assert path.read_bytes() == answer.content if answer.ok else not path.exists()
        return [answer.content if answer.ok else answer.status_code for answer in answers]

    assert served() == [TORCH.data, metadata_bytes("torch", "2.0"), TORCH.data]
    server.api("PATCH", "projects/torch", {"status": "quarantined"})
    assert served() == [403] * 3
    server.api("PATCH", "projects/torch", {"status": "active"})
    server.api("DELETE", f"builds/{TORCH.sha256}")
    assert served() == [410, 410, TORCH.data]


def test_equal_bytes_under_another_name_do_not_change_a_build(server, token):
    sdist = {"mine-1.0/PKG-INFO": metadata_bytes("mine", "1.0"), "mine-1.0/setup.py": b""}
    wheel = server.publish(make_wheel("torch", files=sdist))
    response = server.post(Dist("mine-1.0.zip", wheel.data), {"notes": "Use mine"}, token)
    assert response.status_code == 409 and wheel.filename in response.text
    assert server.api("GET", f"builds/{wheel.sha256}")["notes"] == {}


def test_equal_contents_do_not_change_a_shared_bundle(server):
    token, members = server.token("upload", "mine*"), {"liba.so": b"a"}
    shared = add_bundle(server, members, project="mine,torch")
    for projects, status in (("mine", 200), ("mine,mine-too", 403)):
        assert (
            post_bundle(server, tar_bytes(members), token, project=projects).status_code == status
        )
    assert server.api("GET", f"bundles/{shared['id']}")["project"] == ["mine", "torch"]


def test_a_search_finds_every_build_whose_hash_it_begins(server):
    server.publish(TORCH)
    other = server.publish(make_wheel("mine"))
    similar = TORCH.sha256[:8] + "0" * 56
    sql = "UPDATE builds SET sha256 = ? WHERE sha256 = ?"
    query(server.data / "catalog.sqlite", sql, similar, other.sha256)
    page = get_page(server, f"/?q={TORCH.sha256[:8]}")
    assert page.texts(".listing", "tbody", ".project") == ["mine", "torch"]


def test_check_finds_what_the_first_release_let_in(server, token):
    """That release checked `project` and stored `PROJECT`."""
    catalog = server.data / "catalog.sqlite"
    plain, patched, moved, honest = (
        send(server, token, "POST", "advisories", NOTE).json()["id"] for _ in range(4)
    )
    patch = post_patch(server, patched, "torch/_c.so", b"theirs", token).json()["patch"]
    for number in (plain, patched):
        sql = "UPDATE advisories SET conditions = ? WHERE id = ?"
        query(catalog, sql, json.dumps({"project": "torch"}), number)
    server.api("PATCH", f"advisories/{plain}", {"date": "2020-01-01"})
    server.api("PATCH", f"advisories/{moved}", {"project": "torch"})

    result = server.command("check")
    first, second = (line for line in result.stdout.splitlines() if line.startswith("suspect"))
    assert result.returncode == 1 and "advisory remove" in result.stderr
    assert f"advisory {plain} for torch was written by token 2" in first
    assert f"advisory {patched} for torch, with its patch {patch['sha256']}" in second
    assert server.command("backup", server.data.parent / "backup").returncode == 0

    assert server.command("advisory", "remove", str(patched)).returncode == 0
    assert server.command("advisory", "change", str(plain), "--project", "torch").returncode == 0
    assert server.command("check").returncode == 0 and server.api("GET", f"advisories/{honest}")
