"""`wheelyard export`. tests/fleet/test_mirror.py serves its sites to real clients."""

import fcntl
import os
import re
from html import unescape
from urllib.parse import unquote, urljoin

import pytest

from tests.support.bundles import add_bundle, post_patch
from tests.support.wheels import make_sdist, make_wheel


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def export(server, out):
    def run(*flags):
        result = server.command("export", out, *flags)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture
def twins(server):
    return [
        server.publish(make_wheel(mark="old"), cuda="9.0", cc="5.2"),
        server.publish(make_wheel(mark="new"), cuda="11.8", cc="8.6,9.0a,compute_80"),
    ]


def listed(html):
    return re.findall(r"#sha256=(\w+)", html)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): (path.stat().st_ino, path.read_bytes()) for path in files
    }


def test_each_view_lists_what_the_server_does(server, twins, export, out):
    server.publish(make_wheel("plain"))
    server.publish(make_sdist("plain"))
    server.api(
        "POST", "advisories", {"level": "unstable", "project": "*", "cuda": "9.0", "text": "x"}
    )
    export("--view", "/GPU=GTX 970/cp36/simple/", "--view", "unstable=allow")

    views = {str(path.parent.relative_to(out)) for path in out.rglob("simple")}
    assert views >= {".", "cpu", "cu90", "cuda=11.8", "sm52", "cc=9.0", "sm80", "cu118/sm86"}
    assert views >= {"GPU=GTX 970/cp36", "gpu=gtx-970/python=3.6", "unstable=allow"}
    assert "cu90/sm86" not in views
    for view in views:
        for project in ("demo", "plain"):
            html = (out / view / "simple" / project / "index.html").read_text()
            assert listed(html) == server.listed(project, f"/{view}".removesuffix("/.")), view
    assert listed((out / "simple/demo/index.html").read_text()) == [twins[1].sha256]
    assert 'data-yanked="x"' in (out / "cu90/simple/demo/index.html").read_text()


def test_every_link_and_command_leads_to_a_file_of_the_site(server, twins, export, out):
    server.publish(make_wheel("ext", "1.0+cu90"), label_torch="2.1", label_branch="fix/a b")
    server.publish(make_wheel("needy", headers=["Requires-Dist: absent"]))
    for number in range(47):
        server.publish(make_wheel("many", f"1.{number}"))
    add_bundle(server, {"_lib a.so": b"library", "libb.so": "_lib a.so"})
    note = server.api("POST", "advisories", {"level": "note", "project": "demo", "text": "Patch"})
    assert post_patch(server, note["id"], "demo/__init__.py", b"fixed").ok
    site = "https://example.org/sub/path/"
    export("--base-url", site)

    reached = set()
    for page in out.rglob("index.html"):
        html, here = page.read_text(), site + str(page.relative_to(out))
        links = re.findall(r'(?:href|src|action)="([^"]*)"', html)
        for link in links + re.findall(rf"{site}[^\s<&\"']*", html):
            url = urljoin(here, unescape(link)).split("#")[0]
            if url.startswith("data:"):
                continue
            assert url.startswith(site), f"{page}: {link}"
            target = out / unquote(url.removeprefix(site))
            assert (target / "index.html" if url.endswith("/") else target).is_file(), (page, link)
            reached.add(target.name)
    assert reached >= {"ext-1.0+cu90-py3-none-any.whl", "libs-1.0.tar", "__init__.py", "page=2"}
    assert reached >= {"style.css", "advisories", "bundles", "zh", "by=cc", twins[0].sha256}
    for path in out.glob("files/*/*"):
        assert path.read_bytes() == server.get(f"/files/{path.parent.name}/{path.name}").content
    assert (out / f"files/{twins[0].sha256}/{twins[0].filename}.metadata").exists()


def test_a_second_export_writes_only_what_changed(server, twins, export, out):
    other = server.publish(make_wheel("other"))
    export()
    first = snapshot(out)
    assert export().stdout == f"0 written, {len(first) - 1} unchanged, 0 removed\n"
    assert snapshot(out) == first

    (out / "CNAME").write_text("mine")
    (out / "cu90/notes.txt").write_text("mine")
    wheel = out / f"files/{twins[1].sha256}/{twins[1].filename}"
    wheel.write_bytes(b"cut")
    server.api("DELETE", f"builds/{twins[0].sha256}")
    export()
    second = snapshot(out)
    assert wheel.read_bytes() == twins[1].data
    assert not (out / "sm52").exists() and not any(twins[0].sha256 in path for path in second)
    assert os.listdir(out / "cu90") == ["notes.txt"] and "CNAME" in second
    for path in ("simple/other/index.html", f"files/{other.sha256}/{other.filename}"):
        assert second[path] == first[path]


def test_a_quarantine_takes_the_files_down(server, twins, export, out):
    export()
    server.api("PATCH", "projects/demo", {"status": "quarantined"})
    export()
    assert not (out / "files").exists()
    assert listed((out / "cu90/simple/demo/index.html").read_text()) == []


def test_files_hosted_elsewhere(server, twins, export, out, tmp_path):
    export()
    export("--files-url", "https://example.org/assets/", "--files-out", tmp_path / "assets")
    name = f"{twins[0].sha256}/{twins[0].filename}"
    html = (out / "cu90/simple/demo/index.html").read_text()
    assert f'"https://example.org/assets/{name}#' in html and "metadata" not in html
    assert (tmp_path / "assets" / name).read_bytes() == twins[0].data
    assert not (out / "files").exists()
    assert not any("/files/" in page.read_text() for page in out.rglob("*.html"))

    export("--files-url", "https://example.org/download/b-{sha256}/{filename}")
    assert f"/download/b-{name}#" in (out / "cu90/simple/demo/index.html").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--view", "gpu=voodoo"], "voodoo"),
        (["--view", "../cu90"], "unknown selector"),
        (["--base-url", "example.org"], "--base-url"),
        (["--files-out", "assets"], "needs --files-url"),
        (["--files-url", "ftp://example.org"], "--files-url"),
        (["--files-url", "https://example.org/{sha256}"], "must then end in /{filename}"),
        (["--files-url", "https://example.org/{tag}/{filename}"], "can hold {sha256}"),
        (["--files-url", "https://example.org/{filename}"], "two different files are named demo"),
    ],
)
def test_bad_flags_write_nothing(server, twins, out, flags, message):
    result = server.command("export", out, *flags)
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    assert not out.exists()


def test_what_others_wrote_is_never_replaced_or_removed(server, twins, export, out, tmp_path):
    mine = out / "simple/index.html"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "was not written by an export" in server.command("export", out).stderr
    assert mine.read_text() == "mine"

    # The files of that interrupted run are known, whatever became of the list's line ends.
    mine.unlink()
    outside = tmp_path / "outside"
    outside.write_text("mine")
    (out / "link").symlink_to(tmp_path)
    record = out / ".wheelyard-export"
    record.write_text(
        record.read_text() + f"../outside\n{outside}\nlink/outside", "utf-8-sig", newline="\r\n"
    )
    for twin in twins:
        server.api("DELETE", f"builds/{twin.sha256}")
    export()
    assert outside.exists() and not (out / "files").exists()


def test_a_view_cannot_lead_out_of_the_folder(server, out, tmp_path):
    result = server.command("export", out, "--view", "label.x=a%2F..%2F..%2Fescaped")
    assert "no file can be named" in result.stderr and not (tmp_path / "escaped").exists()


def test_a_damaged_file_and_a_second_export_at_once_are_refused(server, twins, out):
    next(server.data.rglob(twins[0].sha256)).write_bytes(bytes(len(twins[0].data)))
    assert f"{twins[0].sha256} is damaged" in server.command("export", out).stderr
    assert not (out / "files" / twins[0].sha256 / twins[0].filename).exists()

    folder = os.open(out, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another export is writing" in server.command("export", out).stderr
    os.close(folder)
