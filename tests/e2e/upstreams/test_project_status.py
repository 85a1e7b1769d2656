"""A project follows its upstream's status (PEP 792) and age, unless an admin sets its own."""

import datetime

import pytest

from tests.support.server import SIMPLE_JSON
from tests.support.upstream import Answer, Links, add_upstream, fetch, page_of
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel

MALWARE = {"status": "quarantined", "reason": "Malware"}


def status_of(server, project="demo"):
    page = server.get(f"/simple/{project}/", headers={"Accept": SIMPLE_JSON})
    return page.json()["project-status"]


def announce(index, status, project="demo"):
    index.statuses[project] = status
    index.write(project)


def set_project(server, *flags):
    result = server.command("project", "set", "demo", *flags)
    assert result.returncode == 0, result.stderr


def download(server, file):
    return server.get(f"/files/{file.sha256}/{file.filename}")


def test_the_status_is_passed_on_in_both_forms(cache, index):
    index.add(make_wheel())
    for status in ({"status": "archived", "reason": 'Use <b> "2"'}, {"status": "deprecated"}):
        announce(index, status)
        assert status_of(cache) == status and len(cache.files("demo")) == 1
        assert cache.api("GET", "projects/demo")["status"] == status["status"]
    announce(index, {"status": "archived", "reason": "<b>" + "x" * 9000})
    page = cache.get("/simple/demo/").text
    assert 'project-status" content="archived"' in page
    assert f'reason" content="&lt;b&gt;{"x" * 497}"' in page
    for odd in ({"status": "new", "reason": "x"}, {"status": 1}, "archived", None):
        announce(index, odd)
        assert status_of(cache) == {"status": "active"}


def test_a_name_that_was_never_served_says_that_it_is_quarantined(cache, index, host):
    announce(index, MALWARE)
    assert status_of(cache) == MALWARE and cache.files("demo") == []
    host.page(
        "/simple/other/",
        '<html><head><meta name="pypi:project-status-reason" content="Malware">'
        '<meta name="pypi:project-status" content="quarantined"></head></html>',
    )
    assert status_of(cache, "other") == MALWARE


def test_a_quarantine_holds_until_the_upstream_ends_it(server, index, host):
    add_upstream(server, "lab", index.url, "--removed", "keep")
    file = index.add(make_wheel())
    fetch(server, file)
    announce(index, MALWARE)
    for page in (None, Answer(status=404), Answer(b"<html>Sign in</html>")):
        host.answers["/simple/demo/"] = page or host.answers["/simple/demo/"]
        set_project(server, "--no-merge")  # has the page read anew
        assert status_of(server) == MALWARE and server.files("demo") == []
        refused = download(server, file)
        assert refused.status_code == 403 and "quarantined" in refused.text
    announce(index, {"status": "active"})
    set_project(server, "--no-merge")
    assert download(server, file).status_code == 200  # as from a lock, which asks for no page
    assert status_of(server) == {"status": "active"}


def test_an_admins_status_prevails(cache, index):
    index.add(make_wheel())
    announce(index, {"status": "archived", "reason": "Theirs"})
    assert status_of(cache)["status"] == "archived"
    for status in ("active", "deprecated", "quarantined"):
        set_project(cache, "--status", status)
        assert status_of(cache) == {"status": status}
    answer = cache.api("PATCH", "projects/demo", {"status": None})
    assert (answer["status"], answer["reason"], answer["own_status"]) == (
        "archived",
        "Theirs",
        False,
    )
    set_project(cache, "--status", "active")
    set_project(cache, "--status", "upstream")
    assert status_of(cache) == index.statuses["demo"]


def test_an_upstream_has_no_say_over_a_hosted_name(cache, index):
    announce(index, MALWARE)
    assert status_of(cache) == MALWARE
    cache.publish(make_wheel())
    for flag in ("--no-merge", "--merge"):
        set_project(cache, flag)
        assert status_of(cache) == {"status": "active"} and len(cache.files("demo")) == 1


@pytest.mark.parametrize("way", ["--merge", "--fallback"])
def test_a_quarantine_blocks_the_upstreams_files_of_a_hosted_name(server, index, way):
    add_upstream(server, "lab", index.url, "--removed", "keep")
    theirs = index.add(make_wheel(version="2.0"))
    fetch(server, theirs)
    ours = server.publish(make_wheel(), cuda="12.4", cc="9.0")

    def listed():
        """Only the upstream's wheel fits there."""
        set_project(server, way)  # has the page read anew
        return [file["filename"] for file in server.files("demo", view="/gpu=t4")]

    assert listed() == [theirs.filename]
    announce(index, MALWARE)
    assert listed() == []
    refused = download(server, theirs)
    assert refused.status_code == 403 and "upstream has quarantined" in refused.text
    assert server.api("GET", f"builds/{theirs.sha256}")["status"] == "quarantined"
    assert download(server, ours).ok and len(server.files("demo")) == 1

    announce(index, {"status": "active"})
    assert listed() == [theirs.filename] and download(server, theirs).ok
    announce(index, MALWARE)
    set_project(server, "--status", "active")
    assert listed() == [theirs.filename] and download(server, theirs).ok


def now():
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_a_projects_age_overrides_its_upstreams_at_once(server, index):
    index.age = 600
    add_upstream(server, "lab", index.url, "--min-age", "7d")
    for name in ("demo", "other"):
        index.add(make_wheel(name, "0.9"))
        index.add(make_wheel(name), uploaded=now())

    def counts():
        return [len(server.files(name)) for name in ("demo", "other")]

    assert counts() == [1, 1]
    for age, count in (("0", 2), ("upstream", 1), ("0d", 2), ("1h", 1)):
        set_project(server, "--min-age", age)
        assert counts() == [count, 1], age
    assert download(server, index.files[1]).status_code == 403
    assert server.api("PATCH", "projects/demo", {"min_age": 0})["min_age"] == "0s"
    assert download(server, index.files[1]).status_code == 200
    for wrong in ("7", "soon", "0m", "-1d", ""):
        assert (
            "min_age must" in server.command("project", "set", "demo", f"--min-age={wrong}").stderr
        )


def test_a_project_of_a_list_comes_of_its_own_age(server, host):
    links = Links(host, "/links")
    links.add(make_wheel(version="0.9"))
    add_upstream(server, "lab", links.url, "--kind", "links")
    links.add(make_wheel(), uploaded=now())
    host.page("/links", page_of(links.files), age=600)
    set_project(server, "--min-age", "3s")
    assert len(server.files("demo")) == 1
    wait_until(lambda: len(server.files("demo")) == 2)
