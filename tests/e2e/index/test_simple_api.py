"""The protocol: page formats, negotiation, caching and ranges."""

import hashlib
import re
import socket
from urllib.parse import urlsplit

import pytest

from tests.support.server import SIMPLE_JSON
from tests.support.wheels import make_wheel, metadata_bytes

HEADERS = ["Requires-Python: >=3.6,<4"]
WHEEL = make_wheel("My.Pkg", headers=HEADERS)
METADATA = metadata_bytes("My.Pkg", "1.0", HEADERS)
METADATA_HASH = hashlib.sha256(METADATA).hexdigest()
URL = f"/files/{WHEEL.sha256}/{WHEEL.filename}"
PAGE = "/simple/my-pkg/"
VENDOR_HTML = "application/vnd.pypi.simple.v1+html"


@pytest.fixture(autouse=True)
def published(server):
    server.publish(WHEEL)


def test_json_pages(server):
    page = server.get(PAGE, headers={"Accept": SIMPLE_JSON}).json()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", page["files"][0].pop("upload-time"))
    assert page == {
        "meta": {"api-version": "1.4"},
        "name": "my-pkg",
        "project-status": {"status": "active"},
        "versions": ["1.0"],
        "files": [
            {
                "filename": WHEEL.filename,
                "url": URL,
                "hashes": {"sha256": WHEEL.sha256},
                "requires-python": ">=3.6,<4",
                "core-metadata": {"sha256": METADATA_HASH},
                "size": len(WHEEL.data),
                "yanked": False,
            }
        ],
    }
    root = server.get("/simple/", headers={"Accept": SIMPLE_JSON}).json()
    assert root["projects"] == [{"name": "my-pkg"}]
    assert server.get(URL + ".metadata").content == METADATA


def test_html_pages(server):
    assert "data-yanked" not in server.get(PAGE).text
    server.api("PATCH", f"builds/{WHEEL.sha256}", {"yanked": '"><b>\n坏\x1b'})
    page = server.get(PAGE).text
    assert '<meta name="pypi:repository-version" content="1.4">' in page
    assert f'href="{URL}#sha256={WHEEL.sha256}"' in page
    assert 'data-requires-python="&gt;=3.6,&lt;4"' in page
    assert f'data-core-metadata="sha256={METADATA_HASH}"' in page
    assert f'data-yanked="&quot;&gt;&lt;b&gt; 坏?">{WHEEL.filename}</a>' in page
    assert '<a href="my-pkg/">my-pkg</a>' in server.get("/cu90/simple/").text


def test_negotiation(server):
    html = "text/html; charset=utf-8"
    for accept, expected in [
        (None, html),
        ("text/html", html),
        (f"{SIMPLE_JSON}, {VENDOR_HTML}; q=0.1, text/html; q=0.01", SIMPLE_JSON),
        (f"{SIMPLE_JSON}, */*;q=0.1", SIMPLE_JSON),
        (f"{SIMPLE_JSON};q=0.2, {VENDOR_HTML}", VENDOR_HTML),
        ("text/html;q=0, */*", SIMPLE_JSON),
        ("application/vnd.pypi.simple.latest+json", SIMPLE_JSON),
    ]:
        headers = server.get(PAGE, headers={"Accept": accept}).headers
        assert headers["Content-Type"] == expected, accept
        assert headers["Vary"] == "Accept, Accept-Encoding"
    assert server.get(PAGE, headers={"Accept": "image/png"}).status_code == 406
    assert server.get(f"{PAGE}?format={SIMPLE_JSON}").headers["Content-Type"] == SIMPLE_JSON


def test_a_missing_slash_is_redirected(server):
    for path in ("/simple", "/cuda=9.0/cc=5.2,6.1/simple/my-pkg"):
        response = server.get(path)
        assert (response.status_code, response.headers["Location"]) == (301, path + "/")


def test_pages_are_revalidated(server):
    first = server.get(PAGE)
    condition = {"If-None-Match": first.headers["ETag"]}
    assert first.headers["Cache-Control"] == "no-cache"
    assert server.get(PAGE, headers=condition).status_code == 304
    assert server.get(PAGE, headers={**condition, "Accept": SIMPLE_JSON}).status_code == 200
    server.api("PATCH", f"builds/{WHEEL.sha256}", {"yanked": "old"})
    assert server.get(PAGE, headers=condition).status_code == 200


def test_head_and_conditional_downloads(server):
    head = server.request("HEAD", URL)
    assert (head.content, head.headers["Content-Length"]) == (b"", str(len(WHEEL.data)))
    assert head.headers["Accept-Ranges"] == "bytes"
    assert "immutable" in head.headers["Cache-Control"]
    etag = head.headers["ETag"]
    assert server.get(URL, headers={"If-None-Match": etag}).status_code == 304
    assert server.get(URL, headers={"Range": "bytes=5-", "If-Range": etag}).status_code == 206
    assert server.get(URL, headers={"Range": "bytes=5-", "If-Range": '"x"'}).content == WHEEL.data


@pytest.mark.parametrize(
    ("url", "data"), [(URL, WHEEL.data), (URL + ".metadata", METADATA)], ids=["file", "metadata"]
)
def test_ranges(server, url, data):
    size = len(data)
    for asked, first, end in [
        ("0-0", 0, 1),
        ("10-19", 10, 20),
        ("10-", 10, size),
        ("-7", size - 7, size),
        ("-99999", 0, size),
        ("5-99999", 5, size),
    ]:
        response = server.get(url, headers={"Range": f"bytes={asked}"})
        assert (response.status_code, response.content) == (206, data[first:end])
        assert response.headers["Content-Range"] == f"bytes {first}-{end - 1}/{size}"
    for ignored in ("bytes=9-5", "bytes=0-1,4-5", "bytes=-", "lines=1-2"):
        assert server.get(url, headers={"Range": ignored}).content == data
    response = server.get(url, headers={"Range": f"bytes={size}-"})
    assert (response.status_code, response.headers["Content-Range"]) == (416, f"bytes */{size}")


def test_project_statuses(server):
    newer = make_wheel("My.Pkg", "2.0")
    server.api("PATCH", "projects/my-pkg", {"status": "archived", "reason": "Moved"})
    assert '"pypi:project-status-reason" content="Moved"' in server.get(PAGE).text
    assert (server.post(newer).status_code, server.get(URL).status_code) == (403, 200)
    server.api("PATCH", "projects/my-pkg", {"status": "quarantined"})
    assert (server.listed("my-pkg"), server.get(URL).status_code) == ([], 403)
    server.api("PATCH", "projects/my-pkg", {"status": "deprecated"})
    assert server.post(newer).status_code == 200


def test_odd_requests_get_clear_refusals(server):
    for head, status in [
        (f"GET /files/{WHEEL.sha256}/..%2F..%2Fcatalog.sqlite HTTP/1.1", 404),
        ("GET /files/../catalog.sqlite HTTP/1.1", 404),
        ("GET /static/..%2Ftemplates%2Fhead.html HTTP/1.1", 404),
        ("GET /simple/my-pkg%00x/ HTTP/1.1", 400),
        ("GET /x%0D%0ASet-Cookie:a/simple HTTP/1.1", 400),
        ("GET /?cuda=%FF HTTP/1.1", 400),
        ("PUT /simple/ HTTP/1.1", 405),
        ("GET / HTTP/1.1\r\nContent-Length: 0\r\nContent-Length: 5", 400),
    ]:
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as connection:
            connection.sendall(f"{head}\r\nHost: x\r\n\r\n".encode())
            assert connection.makefile().readline().split()[1] == str(status), head


def test_each_spelling_of_a_version_is_listed_once(server):
    for version, python in [("1.0", "py2"), ("1.0.0", "py3"), ("1.0", "py38"), ("2.0", "py3")]:
        server.publish(make_wheel("spelt", version, f"{python}-none-any"))
    page = server.get("/simple/spelt/", headers={"Accept": SIMPLE_JSON}).json()
    assert sorted(page["versions"]) == ["1.0", "1.0.0", "2.0"]
