"""Where an upstream's secret goes, where its links may lead, and who sees its files."""

import base64

import pytest

from tests.support.clients import Clients, installed_mark
from tests.support.upstream import Answer, Index, add_upstream, fetch, keeping
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel

VARIABLE = "WHEELYARD_UPSTREAM_LAB"


@pytest.mark.parametrize(
    ("secret", "header"),
    [
        ("s3cr3t", "Bearer s3cr3t"),
        ("me:s3cr3t\n", "Basic " + base64.b64encode(b"me:s3cr3t").decode()),
    ],
)
def test_a_secret_goes_to_its_own_origin_alone(
    start_server, index, host, other_host, secret, header
):
    server = start_server("--access-log", "text", env={VARIABLE: secret})
    redirected, linked = index.add(make_wheel()), make_wheel(version="2")
    other_host.answers = {"/a": redirected.answer(), f"/{linked.filename}": Answer(linked.data)}
    host.answers[redirected.path] = Answer(status=302, headers={"Location": f"{other_host.url}/a"})
    host.page(
        "/simple/demo/", redirected.anchor() + f'<a href="{other_host.url}/{linked.filename}">x</a>'
    )
    add_upstream(
        server,
        "lab",
        index.url,
        "--auth-env",
        VARIABLE,
        "--public",
        "--allow-host",
        other_host.address,
    )
    assert [server.get(file["url"]).content for file in server.files("demo")] == [
        redirected.source.data,
        linked.data,
    ]
    assert {headers["Authorization"] for headers in host.asked()} == {header}
    assert [headers.get("Authorization") for headers in other_host.asked()] == [None, None]
    shown = [
        server.get("/").text,
        server.log.read_text(),
        server.command("log").stdout,
        str(server.api("GET", "upstreams")),
    ]
    assert not any("s3cr3t" in text for text in shown)
    assert not any(b"s3cr3t" in path.read_bytes() for path in server.data.glob("catalog*"))


def test_a_missing_secret_is_named(server, index, host):
    add_upstream(server, "lab", index.url, "--auth-env", VARIABLE)
    assert VARIABLE in server.get("/simple/demo/", token=server.admin).text and not host.seen


@pytest.mark.parametrize(
    "spelling",
    [
        "127.0.0.1",
        "localhost",
        "LOCALHOST",
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "[::ffff:127.0.0.1]",
        "0.0.0.0",
    ],
)
def test_links_and_redirects_to_a_private_address_are_refused(
    cache, index, host, other_host, spelling
):
    file = index.add(make_wheel())
    target = f"http://{spelling}:{other_host.server_port}/demo-2-py3-none-any.whl"
    host.page("/simple/demo/", file.anchor() + f'<a href="{target}">x</a>')
    host.answers[file.path] = host.answers["/simple/other/"] = Answer(
        status=302, headers={"Location": target}
    )
    assert cache.listed("demo") == [file.sha256]
    for path in (cache.files("demo")[0]["url"], "/simple/other/"):
        refusal = cache.get(path)
        assert refusal.status_code == 503 and "--allow-host" in refusal.text
    assert not other_host.seen


def test_other_schemes_and_endless_redirects_are_refused(cache, index, host, tmp_path):
    local = tmp_path / "demo-2-py3-none-any.whl"
    local.write_bytes(make_wheel(version="2").data)
    file = index.add(make_wheel())
    host.page("/simple/demo/", file.anchor() + f'<a href="{local.as_uri()}">x</a>')
    (listed,) = cache.files("demo")
    for target, words in ((local.as_uri(), "no HTTP URL"), (file.path, "more than 10 times")):
        host.answers[file.path] = Answer(status=302, headers={"Location": target})
        assert words in cache.get(listed["url"]).text


def test_the_default_upstream_can_be_allowed_a_second_host(start_server, index, host, other_host):
    file = Index(other_host).add(make_wheel())
    host.page("/simple/demo/", file.anchor(other_host.url))
    fetch(
        start_server("--upstream", index.url, "--allow-host", "127.0.0.1"),
        file,
    )


@pytest.fixture
def guarded(start_server, index, other_host):
    """A public server with a private upstream, of which a token has used one file."""
    server = start_server("--upstream", other_host.url, env={VARIABLE: "s3cr3t"})
    add_upstream(server, "lab", index.url, "--project", "hidden*", "--auth-env", VARIABLE)
    server.publish(make_wheel("open"))
    used = index.add(make_wheel("hiddenlib", tag="py3-none-linux_x86_64", mark="secret"))
    index.add(make_wheel("hiddenlib", "0.1+cu118"))
    assert server.get("/simple/hiddenlib/", token=server.admin).ok
    assert server.get(f"/files/{used.sha256}/{used.filename}", token=server.admin).ok
    wait_until(lambda: keeping(server, used.sha256) == "cached")
    return server


def test_a_private_upstream_s_projects_need_a_token(guarded, index, host, tmp_path):
    token, asked = guarded.token("read"), len(host.seen)
    paths = [
        "/simple/hiddenlib/",
        "/cu118/simple/hiddenlib/",
        "/proxy/lab/simple/hiddenlib/",
        f"/proxy/lab{index.files[0].path}",
    ]
    paths += [
        f"/files/{file.sha256}/{file.filename}{end}"
        for file in index.files
        for end in ("", ".metadata")
    ]
    for path in [*paths, "/simple/hidden-other/"]:
        assert (
            guarded.get(path).status_code == guarded.get(path, token="wy_wrong").status_code == 401
        )
    assert len(host.seen) == asked
    for path in paths:
        response = guarded.get(path, token=token)
        assert response.ok and "private" in response.headers["Cache-Control"]
        assert guarded.get(path).status_code == 401
    url = guarded.url.replace("//", f"//__token__:{token}@")
    Clients(tmp_path, f"{url}/simple/").run("pip", "install", "--target=site", "hiddenlib")
    assert installed_mark(tmp_path / "site", "hiddenlib") == "secret"


def test_visitors_find_them_in_no_list(guarded, index, tmp_path):
    token = guarded.token("read")
    lists = [
        "/",
        "/?format=csv",
        "/simple/",
        "/find?gpu=a100",
        "/api/v1/builds",
        "/api/v1/projects",
    ]
    details = ["/projects/hiddenlib/", "/api/v1/projects/hiddenlib"]
    details += [
        path
        for file in index.files
        for path in (f"/builds/{file.sha256}/", f"/api/v1/builds/{file.sha256}")
    ]
    for _ in ("made", "cached"):
        for path in lists + details:
            assert "hiddenlib" in guarded.get(path, token=token).text, path
        for path in lists:
            assert "hiddenlib" not in guarded.get(path).text, path
        assert {guarded.get(path).status_code for path in details} == {404}
    assert "hiddenlib" not in guarded.request("POST", "/api/v1/match", data=b"gpu=a100").text
    assert guarded.command("export", tmp_path / "site").returncode == 0
    assert not [
        p
        for p in (tmp_path / "site").rglob("*")
        if "hidden" in p.name or (p.is_file() and b"hiddenlib" in p.read_bytes())
    ]


def test_they_stay_private_when_their_upstream_is_removed(guarded):
    guarded.api("DELETE", "upstreams/lab")
    assert guarded.get("/simple/hiddenlib/").status_code == 401
    assert "hiddenlib-1.0" in guarded.get("/simple/hiddenlib/", token=guarded.admin).text
