"""Syncing: a publisher's releases on GitHub, and an air gap."""

import os
import re
import time

import pytest
import yaml

from tests.support.binaries import elf
from tests.support.clients import Clients, installed_mark
from tests.support.repository import Reopened
from tests.support.server import ROOT, run_program
from tests.support.upstream import Answer, File, GitHub, Links, add_upstream, keeping, sync
from tests.support.waiting import wait_until
from tests.support.wheels import Dist, make_sdist, make_wheel

TAG = "py3-none-linux_x86_64"


def gpu_twin(cuda):
    return make_wheel(
        "llama",
        tag=TAG,
        mark=cuda,
        files={"llama/ggml.so": elf("ggml.so", [f"libcudart.so.{cuda[2:4]}"])},
    )


TWINS = {cuda: gpu_twin(cuda) for cuda in ("cu118", "cu124")}


@pytest.fixture
def github(host, other_host):
    github = GitHub(host, other_host)
    github.release("v2", make_wheel("llama", "2", TAG), draft=True)
    github.release("v1.0-cu124", TWINS["cu124"], Dist("SHA256SUMS.txt", b"text"))
    github.release("v1.0-cu118", TWINS["cu118"], has_hash=False)
    return github


def add_github(server, github, *flags):
    add_upstream(
        server, "gh", github.url, "--kind", "github", "--allow-host", github.store.address, *flags
    )


def test_releases_are_listed_unasked_and_told_apart_by_their_tags(server, github):
    add_github(server, github)
    builds = wait_until(lambda: server.api("GET", "builds")["builds"])
    assert [(b["cuda"], b["sha256"]) for b in builds] == [
        ("12.4", TWINS["cu124"].sha256),
        ("11.8", None),
    ]
    assert "v1.0-cu118" in builds[1]["sources"]["cuda"]
    for cuda, twin in TWINS.items():
        (file,) = server.files("llama", f"/{cuda}")
        assert server.get(file["url"]).content == twin.data


def test_an_expired_signature_is_asked_for_again(server, github):
    add_github(server, github)
    (file,) = server.files("llama", "/cu124")
    signed = f"/assets/{TWINS['cu124'].sha256}?signature=secret"
    answers = iter([Answer(status=403), github.store.answers[signed]])
    github.store.answers[signed] = lambda _: next(answers)
    assert server.get(file["url"]).content == TWINS["cu124"].data
    assert len(github.host.asked(".whl")) == 2 and "signature" not in server.log.read_text()


def test_a_rate_limit_is_named_and_obeyed(server, github):
    limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 600)}
    github.host.outage = Answer(status=403, headers=limit)
    add_github(server, github, "--project", "llama")
    for _ in range(3):
        refusal = server.get("/simple/llama/")
        assert refusal.status_code == 503 and "rate limit" in refusal.text
    assert len(github.host.seen) == 1


def test_a_private_repository_s_assets_come_through_the_api(start_server, github):
    server = start_server(env={"WHEELYARD_UPSTREAM_GH": "ghp_x"})
    add_github(server, github, "--auth-env", "WHEELYARD_UPSTREAM_GH")
    assert "2 files are synced" in sync(server)
    assets = [headers for path, headers in github.host.seen if "/assets/" in path]
    assert {(h["Accept"], h["Authorization"]) for h in assets} == {
        ("application/octet-stream", "Bearer ghp_x")
    }
    assert not github.host.asked(".whl") and not any(
        "Authorization" in h for h in github.store.asked()
    )


def test_a_repository_s_url_leads_to_its_api(program, host, tmp_path):
    """The host stands in for a proxy that lets nothing through."""
    for given, api in [
        ("https://github.com/demo/wheels.git", "https://api.github.com"),
        ("https://git.example/demo/wheels/releases/", "https://git.example/api/v3"),
    ]:
        command = ["upstream", "add", "--data", tmp_path, "gh", given, "--kind", "github"]
        added = run_program(program, *command, env={"https_proxy": host.url})
        assert "its list cannot be read" in added.stderr
        assert f"{api}/repos/demo/wheels/releases" in added.stdout


def test_a_linked_file_is_inspected_and_redirected_to(server, clients, github):
    add_github(server, github, "--keep", "link")
    clients.run(
        "pip", "install", "--target=site", "--index-url", f"{server.url}/cu124/simple/", "llama"
    )
    assert installed_mark(clients.folder / "site", "llama") == "cu124"
    wait_until(
        lambda: keeping(server, TWINS["cu124"].sha256) == "linked" and not server.stored_files()
    )
    assert (
        server.get(server.files("llama", "/cu124")[0]["url"])
        .headers["Location"]
        .startswith(github.host.url)
    )
    assert server.command("check").returncode == 0


@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_the_workflow_makes_a_static_index(program, host, tmp_path, tool):
    github, clients = GitHub(host, host), Clients(tmp_path, "http://127.0.0.1:1/")
    for cuda, twin in TWINS.items():
        github.release(f"v1.0-{cuda}", twin, has_hash=False)
    github.release("v1", make_wheel("attn", tag=TAG).named(f"attn-1.0+cu124-{TAG}.whl"))
    (tmp_path / "build").mkdir()
    os.symlink(program, tmp_path / "build/wheelyard")
    context = {
        "github.api_url": host.url,
        "github.repository": "demo/wheels",
        "github.token": "x",
        "steps.pages.outputs.base_url": "https://demo.example/wheels",
    }

    def run_workflow():
        steps = yaml.safe_load((ROOT / "deploy/ci/index.yml").read_text())["jobs"]["index"]["steps"]
        for step in (step for step in steps if "env" in step):
            env = {
                k: re.sub(r"\$\{\{ (\S+) }}", lambda found: context[found[1]], v)
                for k, v in step["env"].items()
            }
            yield clients.run("bash", "-e", "-c", step["run"], env=env)

    synced, exported = run_workflow()
    assert (
        "3 were fetched now" in synced and f"pip will refuse attn-1.0+cu124-{TAG}.whl" in exported
    )
    assert "3 files are synced; 0 were fetched now" in list(run_workflow())[0]
    assert not list(tmp_path.glob("site/files/*")) and not list(tmp_path.glob("data/files/*/*"))
    assert "12.4" in (tmp_path / "site/index.html").read_text()
    page = tmp_path / "site/cu118/simple/llama/index.html"
    assert (
        f'href="{host.url}/demo/wheels/releases/download/v1.0-cu118/{TWINS["cu118"].filename}#sha256={TWINS["cu118"].sha256}"'
        in page.read_text()
    )
    Clients(tmp_path, page.parents[1].as_uri()).run(*tool, "install", "--target=target", "llama")
    assert installed_mark(tmp_path / "target", "llama") == "cu118"


def test_a_sync_shows_progress_and_goes_on_where_it_failed(server, host):
    links = Links(host, "/wheels.html")
    files = [links.add(make_wheel(version=str(number))) for number in range(7)]
    add_upstream(server, "lab", links.url, "--kind", "links")
    host.answers[files[2].path] = Answer(status=500)
    first = server.command("upstream", "sync", "lab")
    assert first.returncode == 1 and f"{files[2].filename} was not kept" in first.stderr
    assert (
        f"[3/7] {files[2].filename} failed" in first.stdout and "6 files are synced" in first.stdout
    )
    host.answers[files[2].path] = files[2].answer()
    answer = server.api("POST", "upstreams/lab/sync", {})
    assert (answer["files"], answer["fetched"], host.whole_fetches()) == (7, 1, 8)


def test_it_asks_first_above_10_gib(server, github):
    github.releases[1]["assets"][0]["size"] = 11 << 30
    github.release("v0")
    add_github(server, github)
    refused = Clients(server.data.parent, "").attempt(
        server.program, "upstream", "sync", "--data", server.data
    )
    assert refused.returncode == 1 and "11.0 GiB" in refused.stdout and not github.store.seen
    sync(server, flags=["-y"])


def test_a_refused_sync_gives_back_what_it_held_and_no_more(server, github):
    add_github(server, github)
    sync(server)
    path = "/api/v1/upstreams/gh/sync"
    synced, cached = TWINS["cu124"], make_wheel("llama", "3", TAG)
    huge = {**github.asset("v3", File(make_wheel("llama", "4", TAG)), True), "size": 11 << 30}
    github.release("v3", cached)
    github.releases[-1]["assets"].append(huge)
    github.release("v0")
    assert server.request("POST", path, server.admin, json={}).status_code == 409
    assert server.get(f"/files/{cached.sha256}/{cached.filename}").status_code == 200
    wait_until(lambda: keeping(server, cached.sha256) == "cached")
    refused = server.request("POST", path, server.admin, json={})
    assert refused.status_code == 409 and "11.0 GiB" in refused.text
    assert [keeping(server, each.sha256) for each in (synced, cached)] == ["synced", "cached"]


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_an_air_gap(cache, index, host, tmp_path, tool, has_metadata):
    def add(name, version, *requires, tag="py3-none-any"):
        headers = [f"Requires-Dist: {line}" for line in requires] + ["Provides-Extra: fast"]
        return index.add(
            make_wheel(name, version, tag, mark=version, headers=headers), has_metadata=has_metadata
        )

    wanted = [
        add(
            "app",
            "1",
            "base<3",
            "speed; extra == 'fast'",
            "never; sys_platform == 'win32'",
            "torch",
        ),
        add("base", "2"),
        add("speed", "1"),
        add("torch", "2.7.1", "base", tag="py3-none-manylinux_2_17_x86_64"),
    ]
    add("base", "1"), add("base", "3"), add("base", "2.5rc1"), add("never", "1")
    (
        add("speed", "1", tag="py3-none-win_amd64"),
        add("torch", "2.8.0", tag="py3-none-manylinux_2_17_x86_64"),
    )
    index.add(make_sdist("speed", "1"))
    (tmp_path / "requirements.txt").write_bytes("app[fast]  # ours\r\n".encode("utf-8-sig"))
    view = "gpu=none/cp311/platform=linux/arch=x86_64/torch=2.7"
    assert "4 files are synced" in sync(
        cache, flags=["-r", tmp_path / "requirements.txt", "--view", view]
    )
    assert {keeping(cache, file.sha256) for file in wanted} == {"synced"}
    assert cache.command("backup", tmp_path / "disk").returncode == 0

    (tmp_path / "inside").mkdir()
    inside, asked = Reopened(cache.program, tmp_path / "inside", cache.admin), len(host.seen)
    assert inside.command("restore", tmp_path / "disk").returncode == 0
    inside.start(["--offline"])
    try:
        Clients(tmp_path, f"{inside.url}/simple/").run(
            *tool, "install", "--target=site", "app[fast]"
        )
        assert [installed_mark(tmp_path / "site", name) for name in ("base", "torch")] == [
            "2",
            "2.7.1",
        ]
        assert "unfetched" not in {
            build["keeping"] for build in inside.api("GET", "builds")["builds"]
        }
        assert inside.get("/simple/never/").status_code == 404 and len(host.seen) == asked
    finally:
        inside.stop()


def test_what_cannot_be_synced_is_named(cache, index, tmp_path):
    index.add(make_wheel(headers=["Requires-Dist: absent>=2"]))
    (tmp_path / "r.txt").write_text("demo\n")
    result = cache.command("upstream", "sync", "-r", tmp_path / "r.txt")
    assert result.returncode == 1 and "the view has no absent >=2" in result.stderr
    assert "-r FILE" in cache.command("upstream", "sync").stderr
