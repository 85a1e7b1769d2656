"""Known sources are named where they would help, and asked only once they are added."""

from tests.support.cold import cuda_wheel
from tests.support.server import ROOT
from tests.support.stacks import SYSTEM, fill_index
from tests.support.upstream import Index, add_upstream
from tests.support.wheels import make_sdist


def sources(server, route, machine, **fields):
    answer = server.api("POST", route, {"machine": f"{machine} {SYSTEM}", **fields})
    return [note["source"] for note in answer["notes"] if note["kind"] == "source"]


def test_a_refusal_names_the_source(server):
    refusal = server.request("POST", "/api/v1/stack?require=flash-attn", data="gpu=a100")
    assert refusal.status_code == 404
    assert refusal.json()["detail"].endswith("wheelyard upstream add flash-attn")
    assert sources(server, "stack", "gpu=a100", require="flash-attn") == ["flash-attn"]
    assert sources(server, "stack", "gpu=none", require="flash-attn") == []
    assert server.api("GET", "upstreams")["upstreams"] == []


def test_a_torch_for_another_accelerator_and_a_source_release_name_theirs(cache, index):
    fill_index(index)
    index.add(make_sdist("flash_attn"))
    torch = [{"name": "torch", "version": "2.8.0"}]
    assert sources(cache, "plan", "gpu=none", members=torch) == ["pytorch-cpu"]
    assert sources(cache, "plan", "gpu=h100", members=torch) == []
    assert sources(cache, "stack", "gfx=gfx90a", require="torch") == ["pytorch-rocm"]
    source = [{"name": "flash-attn", "version": "1.0"}]
    assert sources(cache, "plan", "gpu=h100", members=source) == ["flash-attn"]


def test_a_name_alone_turns_a_source_on(server, host, tmp_path):
    for channel, version in (("a", "1.0"), ("b", "2.0")):
        Index(host, f"/{channel}").add(cuda_wheel("kernels", version, "12.2", "8.0"))
    rows = tmp_path / "sources.tsv"
    rows.write_text(
        f"name\taccelerator\tprojects\turl\tchannels\nlab\tcuda\tkernels\t{host.url}/*\ta b\n"
    )
    added = server.command("reference", "add", "--table", "sources", rows)
    assert added.returncode == 0, added.stderr
    assert sources(server, "stack", "gpu=a100", require="kernels") == ["lab"]
    assert not host.asked()
    add_upstream(server, "lab")
    assert len(server.files("kernels")) == 2
    assert sources(server, "stack", "gpu=gtx-1080", require="kernels") == []
    unknown = server.command("upstream", "add", "other")
    assert unknown.returncode == 1 and "pytorch-cpu" in unknown.stderr


def test_every_shipped_source_is_a_sound_upstream(start_server):
    server = start_server("--offline")
    for row in (ROOT / "db/reference/sources.tsv").read_text().splitlines()[1:]:
        name, _, projects, _, _, channels = row.split("\t")
        added = server.api("PUT", f"upstreams/{name}", {})
        assert added["project"] == projects and len(added["urls"]) == (len(channels.split()) or 1)
