"""Every state of a build, put to every route that names one."""

import html
import json

import pytest

from tests.support.binaries import elf
from tests.support.bundles import add_bundle, post_patch
from tests.support.pages import find, get_page
from tests.support.server import run_program
from tests.support.wheels import make_wheel

TARGET = "demo/_c.so"
KERNEL_ERROR = "no kernel image is available; compute capability 8.0"
LIBRARY_ERROR = "libextra.so.1: cannot open shared object file"
# Is it listed by a plain view, recommended, and served?
STATES = {
    "stable": (True, True, True),
    "yanked": (True, False, True),
    "unstable": (False, False, True),
    "quarantined": (False, False, False),
    "deleted": (False, False, False),
}


def library_wheel(name="demo", **options):
    files = {TARGET: elf("_c.so", ["libextra.so.1"])}
    return make_wheel(name, tag="py3-none-linux_x86_64", files=files, **options)


def put_into(server, state, wheel):
    if state == "yanked":
        server.api("PATCH", f"builds/{wheel.sha256}", {"yanked": True})
    elif state == "unstable":
        server.api("POST", "advisories", {"level": "unstable", "project": "demo", "text": "Bad"})
    elif state == "quarantined":
        server.api("PATCH", "projects/demo", {"status": "quarantined"})
    elif state == "deleted":
        server.api("DELETE", f"builds/{wheel.sha256}")


def post(server, path, text):
    return server.request("POST", f"/api/v1/{path}", data=text)


def recommendations(server):
    """The answers that choose a build for the visitor."""
    yield json.dumps(post(server, "match", "cc=8.0").json()["matches"])
    yield json.dumps(post(server, "match?project=demo", "cc=8.0").json().get("matches"))
    for query in ("", "?project=demo"):
        yield post(server, f"diagnose{query}", KERNEL_ERROR).text
    yield " ".join(find(server, KERNEL_ERROR).links(".finding"))
    yield server.get("/?status=stable").text


@pytest.mark.parametrize("state", STATES)
def test_every_route_obeys_the_state(server, state, tmp_path):
    is_listed, is_recommended, is_served = STATES[state]
    wheel = server.publish(library_wheel(), cc="8.0")
    user = server.publish(make_wheel("user", headers=["Requires-Dist: demo"]))
    url = f"/files/{wheel.sha256}/{wheel.filename}"
    put_into(server, state, wheel)

    assert (server.listed("demo") == [wheel.sha256]) == is_listed
    assert (server.listed("demo", "/unstable=allow") == [wheel.sha256]) == is_served
    assert server.get(url).ok == server.get(f"{url}.metadata").ok == is_served
    assert {wheel.sha256 in answer for answer in recommendations(server)} == {is_recommended}
    [command] = server.api("GET", f"builds/{user.sha256}")["install"]
    assert ("--index-url" in command) == is_listed

    shown = server.get("/api/v1/builds?project=demo").json()["builds"]
    assert [build["status"] for build in shown] == ([] if state == "deleted" else [state])
    assert any(build["install"] for build in shown) == is_served
    for path in ("/?project=demo", f"/builds/{wheel.sha256}/", "/projects/demo/"):
        text = html.unescape(server.get(path).text)
        assert ("pip install" in text or "install.sh |" in text) == is_served, path
    for path in ("/", "/?format=csv", "/?format=markdown", f"/builds/{wheel.sha256}/"):
        assert (url in server.get(path).text) == is_served, path

    assert server.command("export", tmp_path / "site").returncode == 0
    assert (tmp_path / f"site{url}").exists() == is_served
    assert (url in (tmp_path / "site/simple/demo/index.html").read_text()) == is_listed


def test_a_quarantine_covers_bundles_and_patches(server, tmp_path):
    wheel = server.publish(library_wheel())
    bundle = add_bundle(server, {"libextra.so.1": elf("libextra.so.1")}, project="demo,absent")
    fields = {"level": "note", "project": "demo", "text": "Patch it", "symptoms": ["bad symbol"]}
    advisory = server.api("POST", "advisories", fields)
    patch = post_patch(server, advisory["id"], TARGET, b"patched").json()["patch"]
    urls = [bundle["url"], bundle["files"][0]["url"], patch["url"]]
    pages = ["/bundles/", f"/bundles/{bundle['id']}/", "/advisories/", f"/builds/{wheel.sha256}/"]

    def offered():
        texts = [server.get(path).text for path in pages]
        texts.append(post(server, "diagnose", f"bad symbol\n{LIBRARY_ERROR}").text)
        texts += server.api("GET", f"bundles/{bundle['id']}")["install"]
        return [any(url in text for text in texts) for url in urls]

    assert offered() == [server.get(url).ok for url in urls] == [True] * 3
    put_into(server, "quarantined", wheel)
    assert offered() == [False] * 3 and {server.get(url).status_code for url in urls} == {403}
    assert server.api("GET", f"builds/{wheel.sha256}")["status"] == "quarantined"
    assert get_page(server, "/?status=quarantined").texts(".listing", ".badge") == ["Quarantined"]
    assert server.command("export", tmp_path / "site").returncode == 0
    assert not (tmp_path / "site/files").exists()

    server.publish(library_wheel("absent"))
    assert [server.get(url).status_code for url in urls] == [200, 200, 403]


def test_audit_flags_a_quarantined_build(server, tmp_path):
    wheel = server.publish(make_wheel())
    put_into(server, "quarantined", wheel)
    (tmp_path / "lock.txt").write_text(f"demo==1.0 --hash=sha256:{wheel.sha256}\n")
    result = run_program(server.program, "audit", "--url", server.url, tmp_path / "lock.txt")
    assert result.returncode == 1 and result.stdout.startswith("quarantined: line 1")
