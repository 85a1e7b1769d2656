"""One project behind a token, on a public server. test_access.py tries every route."""

import re

from tests.support.binaries import elf
from tests.support.bundles import add_bundle
from tests.support.clients import installed_mark
from tests.support.wheels import make_wheel


def make_private(server, name="demo"):
    assert server.command("project", "set", name, "--private").returncode == 0


def test_its_readers_install_it_with_the_printed_commands(server, clients):
    make_private(server)
    wheel, token = server.publish(make_wheel(mark="secret")), server.token("read", "demo")
    assert clients.attempt("pip", "download", "demo").returncode != 0
    index = f"http://__token__:{token}@127.0.0.1:{server.port}/simple/"
    clients.run("uv", "pip", "install", "--default-index", index, "--target", "by-uv", "demo")
    [command] = server.get(f"/api/v1/builds/{wheel.sha256}", token=token).json()["install"]
    clients.run("sh", "-c", command, env={"WHEELYARD_TOKEN": token, "PIP_TARGET": "by-pip"})
    assert {installed_mark(clients.folder / t, "demo") for t in ("by-uv", "by-pip")} == {"secret"}
    download = server.get(f"/files/{wheel.sha256}/{wheel.filename}", token=token)
    assert download.headers["Cache-Control"].startswith("private")


def test_the_switch_holds_at_the_next_request(server):
    server.publish(make_wheel())
    other = server.token("upload", "other")
    for flag, status in (("--no-private", 200), ("--private", 404), ("--no-private", 200)):
        server.command("project", "set", "demo", flag)
        for token in (None, other, "wy_wrong", None):
            assert server.get("/simple/demo/", token=token).status_code == status
            assert ("demo" in server.get("/", token=token).text) == (status == 200)


def test_others_never_get_the_upstream(start_server, cache, index, host):
    theirs = index.add(make_wheel(version="9"))
    for server in (start_server("--upstream", index.url), cache):
        server.api("PATCH", "projects/demo", {"private": True, "fallback": True, "merge": True})
        for path in ("/simple/demo/", "/proxy/default/simple/demo/"):
            assert server.get(path).status_code == 404
    assert not host.seen
    assert theirs.sha256 in cache.get("/simple/demo/", token=cache.admin).text
    assert cache.get(f"/files/{theirs.sha256}/{theirs.filename}").status_code == 404


def test_an_export_and_the_metrics_have_no_trace_of_it(server, tmp_path):
    server.publish(make_wheel("open"))
    secret = server.publish(make_wheel("hush"), cuda="11.3", cc="7.5", label_torch="1.11")
    server.publish(make_wheel("open", "7.7"), cuda="10.2", stage="run")
    bundle = add_bundle(server, {"libhush.so": elf("libhush.so")}, project="hush")
    server.api("POST", "advisories", {"level": "note", "project": "hush*", "text": "Hush."})
    make_private(server, "hush")
    assert server.get(bundle["url"]).status_code == 404
    assert server.command("export", tmp_path).returncode == 0
    traces = f"hush|cu113|sm75|cu102|open-7|{secret.sha256}|{bundle['sha256']}".encode()
    for path in tmp_path.rglob("*"):
        contents = str(path.relative_to(tmp_path)).encode() + (
            path.read_bytes() if path.is_file() else b""
        )
        assert not re.search(traces, contents, re.I), path
    assert "hush" not in server.get("/metrics").text


def test_a_publisher_cannot_change_what_it_shares_with_a_hidden_project(server):
    make_private(server, "hush")
    libraries, token = {"liba.so": elf("liba.so")}, server.token("upload", "demo")
    bundle = add_bundle(server, libraries, project="demo,hush")
    note = server.api("POST", "advisories", {"level": "note", "project": "demo,hush", "text": "x"})
    before = server.api("GET", "bundles"), server.api("GET", "advisories")
    for path, changes in [
        (f"bundles/{bundle['id']}", {"project": "demo"}),
        (f"advisories/{note['id']}", {"text": "y"}),
    ]:
        for method, body in (("PATCH", changes), ("DELETE", None)):
            response = server.request(method, f"/api/v1/{path}", token, json=body)
            assert response.status_code == 403 and "hush" not in response.text
    server.admin, admin = token, server.admin
    assert add_bundle(server, libraries)["project"] == ["demo"]
    server.admin = admin
    assert (server.api("GET", "bundles"), server.api("GET", "advisories")) == before
