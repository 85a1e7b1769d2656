"""Views, stacks and the installer choose among files that lie on upstreams."""

import random

import pytest

from tests.support.clients import Clients
from tests.support.cold import TURNED_AWAY, cuda_module, meet
from tests.support.installer import Installer
from tests.support.stacks import (
    HOPPER,
    NATIVE,
    PASCAL,
    SYSTEM,
    chosen,
    fill_index,
    gpu_wheel,
    stack,
)
from tests.support.upstream import Answer, Channel, Links, add_upstream, fetch
from tests.support.wheels import make_wheel


def verdicts(server, query):
    return {
        build["version"]: build["verdict"]
        for build in server.api("GET", f"builds?{query}")["builds"]
    }


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_stack_is_chosen_without_fetching_its_torch(cache, index, host, has_metadata):
    fill_index(index, has_metadata=has_metadata)
    answer = stack(cache, PASCAL, "torchvision")
    assert chosen(answer) == {"torch": "2.7.1", "torchvision": "0.22.1"}
    assert {m["build"]["project"]: (m["verdict"], m["unread"]) for m in answer["builds"]} == {
        "torch": ("yes", has_metadata),
        "torchvision": ("yes", False),
    }
    assert answer["dependencies_in_view"] and host.asked(index.files[4].path)
    assert not host.asked(index.files[2].path)
    assert not has_metadata or host.whole_fetches() == 1


def test_what_was_fetched_for_one_gpu_holds_no_other_back(cache, index):
    fill_index(index)
    for file in index.files[3:5]:
        fetch(cache, file)
    assert chosen(stack(cache, HOPPER, "torchvision")) == {
        "torch": "2.8.0",
        "torchvision": "0.23.0",
    }


@pytest.mark.parametrize("has_hash", [True, False])
def test_day_one(cache, index, tmp_path, has_hash):
    fill_index(index, has_hash=has_hash)
    installer = Installer(cache, Clients(tmp_path, "http://127.0.0.1:1/"))
    installer.make_environment()
    installer.report_gpu("NVIDIA GeForce GTX 1080, 6.1, 560.35.03")
    installer.run("--yes", "torch", "torchvision")
    installed = installer.clients.run("uv", "pip", "freeze", "--python", installer.python)
    assert (
        "torch==2.7.1" in installed
        and "torchvision==0.22.1" in installed
        and "plain==1.0" in installed
    )


def test_the_installer_s_first_plan_is_of_a_wheel_that_runs(cache, index, host, tmp_path):
    for version, target in (("1", "6.1"), ("2", "6.1"), ("3", "9.0")):
        index.add(gpu_wheel("demo", version, target, mark=version))
    installer = Installer(cache, Clients(tmp_path, "http://127.0.0.1:1/"))
    installer.make_environment()
    installer.report_gpu("NVIDIA GeForce GTX 1080, 6.1, 560.35.03")
    assert "demo-2" in installer.run("--dry-run", "demo")
    installer.run("--yes", "demo")
    assert installer.evaluate("demo.MARK") == "2" and host.whole_fetches() == 1


def test_a_stack_under_inspect_is_of_wheels_that_were_read(cache, index, host):
    files = [index.add(gpu_wheel("demo", *build)) for build in (("1", "6.1"), ("2", "9.0"))]
    host.answers[files[1].path] = Answer(status=500)
    query = {"require": "demo", "inspect": "true"}
    assert cache.request("POST", "/api/v1/stack", params=query, data=PASCAL).status_code >= 500
    index.remove(files[1]), index.add(gpu_wheel("demo", "3", "9.0"))
    answer = stack(cache, PASCAL, "demo", inspect="true")
    [member] = answer["builds"]
    assert (chosen(answer), member["verdict"], answer["pending"]) == ({"demo": "1"}, "yes", False)


def test_metadata_leads_to_the_version_for_the_installed_torch(cache, index, host):
    for minor in range(30):
        index.add(gpu_wheel("attn", f"1.{minor}", "9.0", requires=[f"torch==2.{minor}.0"]))
    index.add(make_wheel("serve", headers=["Requires-Dist: attn"]))
    answer = stack(cache, f"{HOPPER} torch=2.6.0+cu124", "serve")
    assert chosen(answer) == {"serve": "1.0", "attn": "1.6"} and len(host.asked(".whl")) == 1


def test_a_project_without_a_sign_of_a_gpu_is_listed_whole(cache, index):
    files = [
        index.add(make_wheel(tag=NATIVE)),
        index.add(make_wheel(version="2", tag="cp38-cp38-win_amd64")),
    ]
    for view in ("/gpu=a100/fit=yes", "/accelerator=cuda", "/cp39"):
        assert cache.listed("demo", view) == [file.sha256 for file in files]
    assert verdicts(cache, "gpu=a100") == {"1.0": "unknown", "2": "unknown"}
    fetch(cache, files[0])
    assert verdicts(cache, "gpu=a100") == {"1.0": "yes", "2": "unknown"}


def test_the_newest_plain_package_is_chosen_whatever_was_fetched(cache, index):
    old, new = (index.add(make_wheel(version=version, tag=NATIVE)) for version in "12")
    for file in (old, new):
        fetch(cache, file)
        assert chosen(stack(cache, HOPPER, "demo")) == {"demo": "2"}


def test_a_sibling_speaks_for_other_pythons_alone(cache, index, host):
    bulk = {"demo/noise.bin": random.Random(0).randbytes(1 << 20)}
    first, sibling = (
        index.add(gpu_wheel("demo", "1", "9.0", tag=tag, files=bulk))
        for tag in (NATIVE, "cp38-cp38-manylinux_2_17_x86_64")
    )
    strangers = [
        index.add(gpu_wheel("demo", "1", "9.0", tag="cp38-cp38-manylinux_2_17_aarch64")),
        index.add(gpu_wheel("demo", "2", "9.0")),
    ]
    fetch(cache, first)
    assert meet(cache, "/gpu=gtx-1080", sibling) == TURNED_AWAY and host.whole_fetches() == 1
    assert cache.listed("demo", "/gpu=gtx-1080") == [file.sha256 for file in strangers]
    assert first.filename in cache.api("GET", f"builds/{sibling.sha256}")["sources"]["sass"]


def test_declared_facts_hold_for_an_upstream_s_platform_wheels(server, host):
    links = Links(host, "/jetson.html")
    own, pure = (
        links.add(make_wheel("torch", "2.8.0", "cp310-cp310-linux_aarch64")),
        links.add(make_wheel()),
    )
    add_upstream(server, "jetson", links.url, "--kind", "links", "--cuda", "12.6", "--cc", "8.7")
    for _ in ("listed", "fetched"):
        assert (
            server.listed("torch", "/cc=8.7") == [own.sha256]
            and server.listed("torch", "/gpu=v100") == []
        )
        assert (
            server.api("GET", f"builds/{own.sha256}")["sources"]["cuda"]
            == "declared for its upstream"
        )
        assert server.api("GET", f"builds/{pure.sha256}")["cuda"] is None
        fetch(server, own), fetch(server, pure)


@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_one_url_for_pytorch(cache, index, other_host, tmp_path, tool):
    index.add(make_wheel("plain"))
    channels = {name: Channel(other_host, name) for name in ("cpu", "cu118", "cu126", "cu128")}
    for name, channel in channels.items():
        channel.add(
            make_wheel(
                "torch", f"2.7.1+{name}", NATIVE, mark=name, headers=["Requires-Dist: plain"]
            )
        )
        channel.add(
            make_wheel("torch", "2.0.1", "cp311-cp311-manylinux2014_aarch64"),
            path="/whl/torch-2.0.1-cp311-cp311-manylinux2014_aarch64.whl",
        )
        if name != "cpu":
            channel.add(
                make_wheel(
                    "xformers",
                    "0.0.31",
                    NATIVE,
                    mark=name,
                    headers=["Requires-Dist: torch==2.7.1"],
                    files={"xformers/_C.so": cuda_module(f"{name[2:4]}.{name[4]}", "7.0")},
                )
            )
    add_upstream(
        cache,
        "pytorch",
        *(channel.url for channel in channels.values()),
        "--project",
        "torch,xformers",
    )
    assert (
        len(cache.listed("torch")) == len(cache.api("GET", "builds?project=torch")["builds"]) == 5
    )
    for machine, name in (
        ("gpu=gtx-1080", "cu126"),
        ("gpu=v100 driver=470.256.02", "cu118"),
        ("gpu=rtx-5090", "cu128"),
        ("gpu=none", "cpu"),
    ):
        assert stack(cache, f"{machine} {SYSTEM} arch=x86_64", "torch")["torch"] == f"2.7.1+{name}"
    clients = Clients(tmp_path, f"{cache.url}/gpu=v100/driver=470.256.02/simple/")
    clients.run(*tool, "install", "--target=site", "xformers")
    assert [
        (tmp_path / "site" / name / "__init__.py").read_text() for name in ("torch", "xformers")
    ] == ["MARK = 'cu118'\n"] * 2
    page = cache.get("/proxy/pytorch/whl/cu126/xformers/").text
    assert page.count("href") == 1 and f"/proxy/pytorch{channels['cu126'].files[-1].path}#" in page


def test_the_table_and_the_finder_show_the_source(cache, index):
    fill_index(index, has_hash=False)
    found = cache.get("/find", params={"gpu": "gtx 1080", "project": "torchvision"}).text
    assert "torchvision 0.22.1" in found and ">default</span>" in found
    assert cache.get("/?project=torch").text.count(">default</span>") == 3
    build = cache.api("GET", "builds?project=torch")["builds"][0]
    page = cache.get(f"/builds/{build['key']}/").text
    assert "has not been inspected" in page and "#sha256=" not in page
    assert cache.get("/projects/torch/").ok and cache.get("/?format=csv").ok
    refusal = cache.request(
        "PATCH", f"/api/v1/builds/{build['key']}", cache.admin, json={"yanked": True}
    )
    assert refusal.status_code == 409 and "download it first" in refusal.text
