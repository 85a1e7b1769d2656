"""Builds wait in a stage, and are released at once. security/test_access.py tries every route."""

import json
import threading

import pytest

from tests.support.clients import installed_mark
from tests.support.server import run_program
from tests.support.wheels import make_wheel


def promote(server, stage="run", token=None, query=""):
    return server.request("POST", f"/api/v1/stages/{stage}/promote{query}", token or server.admin)


def test_a_staged_twin_displaces_nothing_until_it_is_promoted(server, clients):
    old = server.publish(make_wheel(mark="old"), cuda="12.4", cc="compute_80")
    new = make_wheel(mark="new")
    url = f"{server.url}/legacy/?stage=Run&cuda=12.4&cc=9.0"
    assert clients.twine(url, server.admin, new.save(clients.folder)).returncode == 0
    for view in ("/gpu=h100", "/stage=other/gpu=h100"):
        assert server.listed("demo", view) == [old.sha256]
    assert server.listed("demo", "/stage=run/gpu=h100") == [new.sha256]
    for stage, wheel in (("stage=run", new), ("", old), ("stage=run", new)):
        answer = server.request("POST", "/api/v1/stack?require=demo", data=f"H100\n{stage}").json()
        assert answer["builds"][0]["build"]["sha256"] == wheel.sha256
        assert stage in answer["index_url"]
    build = server.api("GET", f"builds/{new.sha256}")
    assert build["stage"] == "run" and "not released" in server.get(f"/builds/{new.sha256}/").text
    for command in build["install"]:
        clients.run("sh", "-c", command, env={"PIP_TARGET": "target"})
    assert installed_mark(clients.folder / "target", "demo") == "new"

    answer = promote(server).json()
    assert [b["sha256"] for b in answer["promoted"]] == [new.sha256] and "--refresh" in str(answer)
    assert server.listed("demo", "/gpu=h100") == [new.sha256]
    assert new.sha256 in server.get("/").text and promote(server).status_code == 404


def test_no_reader_sees_part_of_a_promotion(server):
    for number in range(20):
        server.publish(make_wheel(f"demo{number % 2}", f"{number}"), stage="run")
    promoting, counts = threading.Thread(target=promote, args=[server]), set()
    promoting.start()
    while 20 not in counts:
        counts.add(len(server.api("GET", "builds")["builds"]))
    promoting.join()
    assert counts <= {0, 20}


def test_a_project_that_takes_no_uploads_holds_back_the_whole_stage(server):
    for name in ("a", "b"):
        server.publish(make_wheel(name), stage="run")
    server.api("PATCH", "projects/b", {"status": "archived"})
    assert promote(server).status_code == 403 and not server.api("GET", "builds")["builds"]


def test_a_token_or_a_glob_takes_only_its_own_projects(server, tmp_path):
    wheels = {name: make_wheel(name) for name in "abcd"}
    paths = [wheel.save(tmp_path) for wheel in wheels.values()]
    env = {"WHEELYARD_TOKEN": server.admin}
    assert (
        "stage "
        in run_program(
            server.program, "upload", "--url", server.url, "--stage", "run", *paths, env=env
        ).stdout
    )
    token = server.token("upload", "a")
    assert "b-1.0" not in server.get("/api/v1/stages", token=token).text
    assert [b["project"] for b in promote(server, token=token).json()["promoted"]] == ["a"]
    assert [b["project"] for b in promote(server, query="?project=b").json()["promoted"]] == ["b"]
    promoted = server.command("promote", "--stage", "run", "--project", "c").stdout
    assert promoted.split() == ["Promoted", wheels["c"].sha256[:12], wheels["c"].filename]
    assert server.command("stage", "list").stdout.split()[-1] == wheels["d"].filename
    log = json.loads(server.command("log", "--json", "--find", "promote").stdout)["changes"]
    assert [entry["action"] for entry in log] == ["build.promote", "stage.promote"] * 3


def test_a_staged_name_is_held_until_it_is_discarded(server):
    first, rebuilt = server.publish(make_wheel(mark="1"), stage="run"), make_wheel(mark="2")
    assert "in the stage run" in server.post(rebuilt, {"stage": "next"}).text
    assert server.post(first, {"stage": "next"}).status_code == 409
    assert server.post(first, {"stage": "run"}).ok
    assert server.request("DELETE", "/api/v1/projects/demo", server.admin).status_code == 409
    assert "Discarded" in server.command("discard", "--stage", "run").stdout
    server.publish(rebuilt, stage="next")
    assert "Removed: 1" in server.command("gc").stdout and server.command("check").returncode == 0
    assert "now released" in server.post(rebuilt).text
    assert "released already" in server.post(rebuilt, {"stage": "again"}).text
    assert server.listed("demo") == [rebuilt.sha256]
    for wrong in ("", "a/b", "-a", "x" * 65):
        files = {"content": (first.filename, first.data)}
        answer = server.request("POST", f"/legacy/?stage={wrong}", server.admin, files=files)
        assert answer.status_code == 400


def test_a_staged_view_hides_the_upstream_as_promotion_will(start_server, cache, index):
    theirs, ours = index.add(make_wheel(version="9", mark="theirs")), make_wheel(mark="ours")
    redirecting = start_server("--upstream", index.url, "--upstream-mode", "redirect")
    assert cache.listed("demo") == [theirs.sha256]
    assert cache.post(make_wheel(version="9", mark="theirs"), {"stage": "run"}).status_code == 409
    for server in (cache, redirecting):
        server.publish(ours, stage="run")
        assert server.listed("demo", "/stage=run") == [ours.sha256]
        assert server.listed("demo") == [theirs.sha256]
    for server in (cache, redirecting):
        assert "hides the upstream" in promote(server).text
        assert server.listed("demo") == [ours.sha256]


@pytest.mark.parametrize("stage", [{}, {"stage": "x"}])
@pytest.mark.parametrize("was", [{}, {"stage": "x"}])
def test_a_publisher_cannot_undo_a_deletion(server, was, stage):
    mine, token = server.publish(make_wheel(), **was), server.token("upload", "demo")
    server.api("DELETE", f"builds/{mine.sha256}")
    again = server.post(mine, stage, token)
    assert again.status_code == 409 and "only an admin" in again.reason
    assert server.request("DELETE", "/api/v1/stages/x", token).status_code == 404
    other = server.post(make_wheel(mark="other"), token=token)
    assert other.status_code == 409 and "since deleted" in other.reason
    assert server.get(f"/files/{mine.sha256}/{mine.filename}").status_code == 410
    assert server.publish(mine).sha256 in server.listed("demo")


def test_a_deleted_release_enters_no_stage_even_for_an_admin(server):
    mine = server.publish(make_wheel())
    server.api("DELETE", f"builds/{mine.sha256}")
    assert server.post(mine, {"stage": "x"}).status_code == 409
    assert server.api("GET", "stages") == {"stages": []}


@pytest.mark.parametrize("by_command", [True, False])
def test_only_an_admin_takes_back_an_admins_yank(server, by_command):
    mine, token = server.publish(make_wheel()), server.token("upload", "demo")

    def change(**changes):
        path = f"/api/v1/builds/{mine.sha256}"
        return server.request("PATCH", path, token, json=changes).status_code

    assert (change(yanked="mine"), change(yanked=False)) == (200, 200)
    if by_command:
        assert server.command("yank", mine.sha256, "--reason", "bad").returncode == 0
    else:
        server.api("PATCH", f"builds/{mine.sha256}", {"yanked": "bad"})
    assert (change(notes="x"), change(yanked="mine"), change(yanked=False)) == (200, 403, 403)
    assert server.post(mine, token=token).json()["yanked"] == "bad"
    server.api("PATCH", f"builds/{mine.sha256}", {"yanked": False})
    assert (change(yanked=True), change(yanked=False)) == (200, 200)


@pytest.mark.parametrize("decision", [{"yanked": True}, {"facts": {"cuda": "9.2"}}])
def test_discarding_does_not_shed_what_an_admin_decided(server, decision):
    token = server.token("upload", "demo")
    marked, plain = (server.publish(make_wheel(version=v), stage="x") for v in "12")
    server.api("PATCH", f"builds/{marked.sha256}", decision)
    assert "stays reserved" in server.request("DELETE", "/api/v1/stages/x", token).text
    assert [server.post(dist, token=token).status_code for dist in (marked, plain)] == [409, 200]


def test_the_list_of_builds_says_staged(server):
    server.publish(make_wheel(), stage="run")
    listed = server.command("build", "list", "--select", "stage=run", "--status", "staged")
    assert "staged" in listed.stdout.split()


@pytest.mark.parametrize("by_admin", [True, False])
def test_only_an_admin_takes_back_an_admin_s_unstable_advisory(server, by_admin):
    server.publish(make_wheel())
    publisher = server.token("upload", "demo")
    fields = {"level": "unstable", "project": "demo", "text": "Crashes"}
    made = server.request(
        "POST", "/api/v1/advisories", server.admin if by_admin else publisher, json=fields
    )
    path, status = f"/api/v1/advisories/{made.json()['id']}", 403 if by_admin else 200
    assert server.request("PATCH", path, publisher, json={"versions": "<1"}).status_code == status
    assert server.request("DELETE", path, publisher).status_code == status
    assert bool(server.listed("demo")) != by_admin
