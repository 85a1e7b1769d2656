"""An export, served by plain nginx under a sub-path."""

import pytest

from tests.support.browser import chromium, visit
from tests.support.clients import Clients, installed_mark
from tests.support.wheels import make_wheel


@pytest.fixture
def mirror(server, nginx, tmp_path):
    def serve(*flags, rules=f"root {tmp_path};"):
        result = server.command("export", tmp_path / "wheels", *flags)
        assert result.returncode == 0, result.stderr
        nginx.start(nginx.site(rules))
        clients = Clients(tmp_path, f"{nginx.url}/wheels/simple/")
        clients.env |= nginx.trust
        return clients

    server.publish(make_wheel(version="1.0+a", mark="unstable"), cuda="9.2", cc="5.2")
    server.publish(make_wheel(version="1.0+a", mark="maxwell"), cuda="9.0", cc="5.2")
    server.publish(make_wheel(version="1.0+a", mark="ampere"), cuda="11.8", cc="8.6")
    advisory = {"level": "unstable", "project": "demo", "cuda": "9.2", "text": "Hangs"}
    server.api("POST", "advisories", advisory)
    return serve


def install(clients, installer, view):
    index = clients.env["PIP_INDEX_URL"].replace("/simple/", f"{view}/simple/")
    target = clients.new_folder()
    variables = {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index}
    clients.run(*installer.split(), "install", "--target", target, "demo", env=variables)
    return installed_mark(target, "demo")


def test_pip_and_uv_get_the_right_twin(mirror):
    clients = mirror("--view", "gpu=rtx-3070")
    for view, mark in {"": "maxwell", "/cu118": "ampere", "/sm52": "maxwell"}.items():
        assert install(clients, "pip", view) == mark
    assert install(clients, "uv pip", "/gpu=rtx-3070") == "ampere"


def test_files_on_another_host(mirror, nginx, tmp_path):
    clients = mirror("--files-url", f"{nginx.url}/assets", "--files-out", tmp_path / "assets")
    assert install(clients, "pip", "/cuda=11.8") == "ampere"
    assert "GET /assets/" in (nginx.folder / "access.log").read_text()


def test_the_shipped_configuration(mirror, nginx, tmp_path):
    clients = mirror(rules=nginx.shipped("mirror.conf", {"root /srv": f"root {tmp_path}"}))
    assert install(clients, "uv pip", "/cu118/sm86") == "ampere"
    assert "no-cache" in clients.run("curl", "-fsSI", clients.env["PIP_INDEX_URL"])


def test_a_browser_gets_from_the_table_to_a_command_that_works(mirror, nginx, server):
    site = f"{nginx.url}/wheels"
    clients = mirror("--base-url", site)
    [ampere] = server.listed("demo", "/cu118")
    with chromium() as browser, visit(browser, site, ignore_https_errors=True) as page:
        page.goto(site)
        page.click(f"a[href*='builds/{ampere}']")
        command = page.locator("pre:visible", has_text="pip install").first.inner_text()
    clients.run("sh", "-c", f"{command} --target target")
    assert installed_mark(clients.folder / "target", "demo") == "ampere"


def test_files_come_from_a_bucket_too(start_server, bucket, tmp_path):
    server = start_server(env=bucket.env)
    dist = server.publish(make_wheel())
    assert dist.sha256 in bucket.objects()
    result = server.command("export", tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "files" / dist.sha256 / dist.filename).read_bytes() == dist.data


def test_dependencies_come_from_the_usual_index(mirror, server, start_server):
    """The manual's commands. The usual index has a newer project of the same name."""
    usual = start_server()
    usual.publish(make_wheel("helper", mark="usual"))
    usual.publish(make_wheel("app", "9.0", mark="usual"))
    server.publish(make_wheel("app", mark="mirror", headers=["Requires-Dist: helper"]))
    clients = mirror()
    index = clients.env["PIP_INDEX_URL"]
    clients.env |= dict.fromkeys(["PIP_INDEX_URL", "UV_DEFAULT_INDEX"], f"{usual.url}/simple/")

    clients.run("uv", "venv", "by-pip")
    pip = ["pip", "--python", "by-pip/bin/python", "install"]
    clients.run(*pip, "--no-deps", "--index-url", index, "app")
    clients.run(*pip, "app")
    clients.run("uv", "pip", "install", "--target", "by-uv", "--index", index, "app")
    for folder in (clients.folder / "by-pip", clients.folder / "by-uv"):
        assert [installed_mark(folder, name) for name in ("app", "helper")] == ["mirror", "usual"]
