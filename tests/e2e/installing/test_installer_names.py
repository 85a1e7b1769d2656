"""A name that the server hosts, hides or blocks goes to no other index, whoever requires it."""

import re
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support import wheels
from tests.support.clients import Clients, installed_mark
from tests.support.installer import Installer, sdist_of
from tests.support.pages import get_page
from tests.support.stacks import SYSTEM, TAG, stack
from tests.support.upstream import Answer, Channel, Index, Links, add_upstream

make_wheel = partial(wheels.make_wheel, tag=TAG)


def requiring(name, *requirements, **options):
    headers = [f"Requires-Dist: {line}" for line in requirements]
    return make_wheel(name, mark=name, headers=headers, **options)


@pytest.fixture
def own(other_host):
    """The user's usual index."""
    own = Channel(other_host, "own")
    other_host.missing = Answer(status=404)
    own.add(make_wheel("ours", "9.0", mark="stranger"))
    own.add(requiring("numpy"))
    own.add(requiring("third", "ours"))
    return own


def make_installer(server, own, folder, with_pip):
    installer = Installer(server, Clients(folder, own.url))
    installer.make_environment(with_pip)
    return installer


@pytest.fixture(params=["pip", "uv"])
def with_pip(request):
    return request.param == "pip"


def marks(folder, *names):
    return [installed_mark(folder / "env", name) for name in names]


def withhold(server, how):
    ours = server.publish(requiring("ours"), **({"stage": "rc"} if how == "staged" else {}))
    if how == "private":
        server.api("PATCH", "projects/ours", {"private": True})
    elif how == "quarantined":
        server.api("PATCH", "projects/ours", {"status": "quarantined"})
    elif how == "deleted":
        server.api("DELETE", f"builds/{ours.sha256}")
    elif how == "flagged":
        server.api("POST", "advisories", {"level": "unstable", "project": "ours", "text": "Bad"})


def assert_stops(installer, own, *arguments, env=None):
    stopped = installer.attempt("--yes", *arguments, env=env)
    assert stopped.returncode == 1 and "Nothing was changed" in stopped.stdout, stopped.stdout
    assert marks(installer.clients.folder, "app", "ours") == [None, None]
    assert not own.host.asked("/ours/")
    return stopped.stdout


@pytest.mark.parametrize("how", ["private", "quarantined", "deleted", "flagged", "too old"])
def test_a_cache_that_withholds_a_name_stops_it(cache, index, own, tmp_path, with_pip, how):
    index.add(make_wheel("ours", "9.0", mark="stranger"))
    withhold(cache, how)
    cache.publish(requiring("app", "ours>=2" if how == "too old" else "ours"))
    cache.publish(requiring("plain"))
    installer = make_installer(cache, own, tmp_path, with_pip)
    assert "ours" in assert_stops(installer, own, "app")
    if how == "private":
        assert "WHEELYARD_TOKEN" in assert_stops(installer, own, "plain", "ours")
        installer.run("--yes", "app", env={"WHEELYARD_TOKEN": cache.token("read")})
        assert marks(tmp_path, "ours") == ["ours"]


@pytest.mark.parametrize("how", ["private", "staged", "quarantined", "private upstream"])
def test_nor_does_a_package_of_the_own_index_bring_it(server, index, own, tmp_path, with_pip, how):
    if how == "private upstream":
        server.env["WHEELYARD_UPSTREAM_X"] = "secret"
        add_upstream(server, "v", index.url, "--project=ours", "--auth-env=WHEELYARD_UPSTREAM_X")
    else:
        withhold(server, how)
    server.publish(requiring("app", "third"))
    installer = make_installer(server, own, tmp_path, with_pip)
    assert "ours was looked for on no other index" in assert_stops(installer, own, "app")


@pytest.mark.parametrize("is_sdist", [False, True])
def test_ours_come_from_here_and_the_rest_from_there(server, own, tmp_path, with_pip, is_sdist):
    server.publish(sdist_of(requiring("ours")) if is_sdist else requiring("ours"))
    server.publish(requiring("app", "third", "numpy"))
    make_installer(server, own, tmp_path, with_pip).run("--yes", "app")
    assert marks(tmp_path, "ours", "third", "numpy") == ["ours", "third", "numpy"]
    assert not own.host.asked("/ours/")


@pytest.mark.parametrize("option", ["-i", "--extra-index-url", "--find-links=", "-f folder"])
def test_a_files_sources_give_only_other_names(server, own, host, tmp_path, with_pip, option):
    source = Links(host, "/links") if option == "--find-links=" else Channel(host, "extra")
    host.missing = Answer(status=404)
    (tmp_path / "folder").mkdir()
    for dist in (make_wheel("ours", "9.0", mark="stranger"), requiring("rare", "ours")):
        source.add(dist)
        (tmp_path / "folder" / dist.filename).write_bytes(dist.data)
    server.publish(requiring("ours"))
    server.publish(requiring("app", *([] if option == "-i" else ["numpy"])))
    line = option if option == "-f folder" else f"{option} {source.url}".replace("= ", "=")
    (tmp_path / "all.txt").write_text(f"{line}\napp\nrare\n")
    make_installer(server, own, tmp_path, with_pip).run("--yes", "-r", "all.txt")
    assert marks(tmp_path, "ours", "rare") == ["ours", "rare"]


def test_nor_do_those_of_its_constraints(server, own, tmp_path, with_pip):
    server.publish(requiring("ours"))
    server.publish(requiring("app", "third"))
    (tmp_path / "pins.txt").write_text("-c more.txt\n")
    (tmp_path / "more.txt").write_text(f"--extra-index {own.url}\nthird<2\n")
    (tmp_path / "all.txt").write_text("-c pins.txt\napp\n")
    make_installer(server, own, tmp_path, with_pip).run("--yes", "-r", "all.txt")
    assert marks(tmp_path, "ours", "third") == ["ours", "third"]


def test_nor_does_an_extra_index_of_the_settings(cache, index, own, tmp_path, with_pip):
    index.add(requiring("public", "ours"))
    cache.publish(requiring("ours"))
    cache.publish(requiring("app", "public", "numpy"))
    links = make_wheel("ours", "9.0", mark="stranger").save(tmp_path).parent
    settings = f"[global]\nfind-links = {links}\nextra-index-url =\n  {own.url}\n"
    (tmp_path / "pip.conf").write_text(settings)
    (tmp_path / "uv.toml").write_text(f'[[index]]\nurl = "{own.url}"\n')
    nowhere = f"{own.host.url}/none"
    env = {"PIP_CONFIG_FILE": "pip.conf", "PIP_INDEX_URL": nowhere, "UV_DEFAULT_INDEX": nowhere}
    make_installer(cache, own, tmp_path, with_pip).run("--yes", "app", env=env)
    assert marks(tmp_path, "ours", "numpy") == ["ours", "numpy"]


def test_links_that_uv_cannot_be_kept_from_stop_it(server, own, tmp_path):
    server.publish(requiring("ours"))
    server.publish(requiring("app", "ours"))
    links = make_wheel("ours", "9.0", mark="stranger").save(tmp_path).parent
    (tmp_path / "uv.toml").write_text(f'find-links = ["{links}"]\n')
    installer = make_installer(server, own, tmp_path, with_pip=False)
    assert "UV_FIND_LINKS" in assert_stops(installer, own, "app")
    installer.run("--yes", "app", env={"UV_NO_CONFIG": "1", "UV_FIND_LINKS": str(links)})
    assert marks(tmp_path, "ours") == ["ours"]


@pytest.mark.parametrize("has_token", [False, True])
def test_the_own_index_still_gets_its_password(server, host, tmp_path, with_pip, has_token):
    own = Channel(host, "own")
    own.add(requiring("numpy"))
    for path, answer in list(host.answers.items()):
        host.answers[path] = lambda asking, answer=answer: (
            answer
            if asking.headers.get("Authorization") == "Basic bWU6cHc="
            else Answer(status=404)
        )
    own.url = own.url.replace("://", "://me:pw@")
    server.publish(requiring("app", "numpy"))
    env = {"WHEELYARD_TOKEN": server.token("read")} if has_token else {}
    make_installer(server, own, tmp_path, with_pip).run("--yes", "app", env=env)
    assert marks(tmp_path, "numpy") == ["numpy"]


def printed(server, app):
    """Each way to install `app`, as a script."""
    install = stack(server, f"gpu=none {SYSTEM}", "app")["install"]
    ways = {f"stack {tool}": "\n".join(lines) for tool, lines in install.items()}
    ways["stack dockerfile"] = ways["stack dockerfile"].replace("RUN ", "")
    ways["stack pylock"] += "\nuv pip sync pylock.toml"
    ways["build"] = "\n".join(server.api("GET", f"builds/{app.sha256}")["install"])
    page = get_page(server, f"/builds/{app.sha256}/")
    for tool in ("uv", "uv-project", "requirements", "dockerfile"):
        for step in page.all(f"#steps-{tool}", ".command"):
            kind, text = step.attributes["data-kind"], step.raw()
            text = text.removeprefix("RUN ").replace(
                "[project]\n", '[project]\nname = "mine"\nversion = "1"\n'
            )
            line = f"cat >{kind} <<'END'\n{text}\nEND" if "." in kind else text
            ways[tool] = f"{ways.get(tool, '')}\n{line}"
    return ways


def carry_out(script, own, folder):
    folder.mkdir()
    clients = Clients(folder, own.url)
    clients.run("uv", "venv", "env")
    names = ("VIRTUAL_ENV", "PIP_PYTHON", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT")
    return clients.attempt("sh", "-ec", script, env=dict.fromkeys(names, str(folder / "env")))


@pytest.mark.parametrize("how", ["hosted", "private"])
@pytest.mark.parametrize("has_upstream", [False, True])
def test_no_printed_command_asks_another_index(server, host, own, tmp_path, has_upstream, how):
    if has_upstream:
        index = Index(host)
        index.add(requiring("third", "ours"))
        add_upstream(server, "public", index.url)
    withhold(server, how)
    # Only its URL gives this build.
    app = server.publish(requiring("app", "third", build="1"))
    server.publish(requiring("app", "third", build="2", files={"app/later.py": b""}))
    ways = printed(server, app)
    assert ("uv-project" in ways) == has_upstream and len(ways) >= 7
    for way, script in ways.items():
        result = carry_out(script, own, tmp_path / way)
        outcome = (result.returncode == 0, *marks(tmp_path / way, "ours"))
        assert outcome == ((True, "ours") if how == "hosted" else (False, None)), result.stdout
        assert not own.host.asked("/ours/"), way


def test_guarded_commands_work_on_a_private_server(start_server, own, tmp_path):
    server = start_server("--private")
    server.publish(requiring("ours"))
    server.publish(requiring("app", "third"))
    query = {"params": {"require": "app"}, "data": f"gpu=none {SYSTEM}"}
    install = server.request("POST", "/api/v1/stack", server.admin, **query).json()["install"]
    for tool in ("pip", "dockerfile"):
        lines = [re.sub(r"^RUN \S+ ", "", line) for line in install[tool]]
        script = "\n".join([f"export WHEELYARD_TOKEN={server.token('read')}", *lines])
        result = carry_out(script, own, tmp_path / tool)
        assert marks(tmp_path / tool, "ours", "third") == ["ours", "third"], result.stdout


def test_poetry_takes_requirements_from_the_view_too(server):
    server.publish(requiring("ours"))
    app = server.publish(requiring("app", "ours"))
    [steps] = get_page(server, f"/builds/{app.sha256}/").texts("#steps-poetry", "pre")
    assert "--priority=primary" in steps


def test_a_static_site_keeps_a_required_name_to_itself(server, tmp_path):
    server.publish(requiring("ours"))
    app = server.publish(requiring("app", "ours"))
    site = "https://example.org/site"
    assert server.command("export", tmp_path / "site", "--base-url", site).returncode == 0
    page = (tmp_path / f"site/builds/{app.sha256}/index.html").read_text()
    assert f"pip install --index-url {site}/simple/ " in page


def test_a_reader_learns_only_whether_one_name_is_free(server):
    withhold(server, "private")
    taken, free, glob = (server.get(f"/api/v1/names/{name}") for name in ("Ours", "our", "our*"))
    assert taken.json() == {"name": "ours", "free": False, "cached": False}
    assert free.json() == {"name": "our", "free": True, "cached": False}
    assert glob.status_code == 400
    server.publish(requiring("our"))
    assert not server.get("/api/v1/names/our").json()["free"]


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_a_proxy_does_not_cut_off_the_guard(server, own, host, tmp_path, with_pip, variable):
    server.publish(requiring("app", "numpy"))
    by_name = SimpleNamespace(url=server.url.replace("127.0.0.1", "localhost"))
    env = {variable: host.url, "no_proxy": "localhost"}
    make_installer(by_name, own, tmp_path, with_pip).run("--yes", "app", env=env)
    assert marks(tmp_path, "app", "numpy") == ["app", "numpy"] and not host.seen


def test_nor_does_one_of_the_settings(server, own, host, tmp_path, with_pip):
    """Only the proxy, `host`, has the pages of the user's index."""
    far = own.url = f"http://localhost:{own.host.server_port}/far"
    numpy = requiring("numpy")
    host.page(f"{far}/numpy/", f'<a href="{numpy.filename}">{numpy.filename}</a>')
    host.answers[f"{far}/numpy/{numpy.filename}"] = Answer(numpy.data)
    server.publish(requiring("app", "numpy"))
    (tmp_path / "pip.conf").write_text(f"[global]\nproxy = {host.url}\n")
    (tmp_path / "uv.toml").write_text(f'http-proxy = "{host.url}"\n')
    installer = make_installer(server, own, tmp_path, with_pip)
    if not with_pip:  # No variable or option of uv prevails over that file.
        cure = re.search(r"Add (no-proxy = \S+)", assert_stops(installer, own, "app"))[1]
        (tmp_path / "uv.toml").write_text(f'http-proxy = "{host.url}"\n{cure}\n')
    installer.run("--yes", "app", env={"PIP_CONFIG_FILE": "pip.conf"})
    assert marks(tmp_path, "app", "numpy") == ["app", "numpy"]
