"""A resolver's plan is judged as a whole, wherever its members came from."""

import pytest

from tests.support.cold import TAG, cuda_wheel
from tests.support.server import run_program
from tests.support.stacks import SYSTEM, chosen, extension, fill, fill_index, gpu_wheel, stack
from tests.support.verdicts import module, wheel_of
from tests.support.wheels import make_sdist, make_wheel

PASCAL = f"gpu=gtx-1080 driver=535.183.01 {SYSTEM} arch=x86_64"
AMPERE = f"gpu=a100 driver=535.183.01 {SYSTEM} arch=x86_64"
HOPPER = f"gpu=h100 driver=580.65.06 {SYSTEM} arch=x86_64"


def pin(text, **more):
    name, version = text.split("==")
    return {"name": name, "version": version, **more}


def ask(server, route, **fields):
    response = server.request("POST", f"/api/v1/{route}", json=fields)
    assert response.status_code == 200, response.text
    return response.json()


def plan(server, machine, *members, require=(), **more):
    members = [pin(one) if isinstance(one, str) else one for one in members]
    answer = ask(server, "plan", machine=machine, members=members, require=require, **more)
    assert not answer["pending"]
    return answer


def problems(answer):
    assert answer["fits"] == (not answer["problems"])
    return [(one["kind"], one["project"]) for one in answer["problems"]]


def notes(answer, kind, key="text"):
    return [one[key] for one in answer["notes"] if one["kind"] == kind]


def needs(*lines):
    return [f"Requires-Dist: {line}" for line in lines]


def inspect(server, dist):
    return server.request("POST", "/api/v1/inspect", files={"content": (dist.filename, dist.data)})


def add_jax(index):
    for major in (12, 13):
        index.add(cuda_wheel(f"jax_cuda{major}_plugin", "2.0", f"{major}.0", "8.0", "9.0"))
    extras = [f'jax-cuda{major}-plugin==2.0; extra == "cuda{major}"' for major in (12, 13)]
    index.add(make_wheel("jax", "1.0", headers=needs(extras[0])))
    index.add(make_wheel("jax", "2.0", headers=needs(*extras)))


def test_a_cold_server_reads_the_members_and_tells_why_they_are_old(cache, index):
    fill_index(index)
    old = ["torch==2.7.1", "torchvision==0.22.1", "plain==1.0"]
    answer = plan(cache, PASCAL, *old, require=["torchvision"])
    assert problems(answer) == [] and answer["torch"].startswith("2.7.1")
    assert [(m["asked"], m["gpu"], m["only_here"]) for m in answer["members"]] == [
        (False, True, False),
        (True, True, False),
        (False, False, False),
    ]
    assert answer["members"][1]["module"] == "torchvision"
    names = [m["build"]["filename"] for m in answer["members"]]
    assert answer["size"] == sum(file.size for file in index.files if file.filename in names)
    [line] = notes(answer, "older")
    assert line.startswith("torchvision 0.22.1, not 0.23.0: ") and "6.1" in line
    assert not plan(cache, HOPPER, *old, require=["torchvision"])["notes"]
    assert not plan(cache, PASCAL, *old, require=["torchvision<0.23"])["notes"]
    bounded = plan(cache, PASCAL, *old, require=["torchvision"], constraints=["torchvision<0.23"])
    assert not bounded["notes"]
    refused = plan(cache, PASCAL, "torch==2.8.0", "torchvision==0.23.0")
    assert problems(refused) == [("fit", "torch"), ("fit", "torchvision")]


def test_an_old_driver_is_named_through_what_a_release_requires(cache, index):
    for version, cuda in (("1.0", "12.2"), ("2.0", "13.0")):
        index.add(cuda_wheel("kernels", version, cuda, "8.0"))
        index.add(make_wheel("serve", version, headers=needs(f"kernels=={version}")))
    assert problems(plan(cache, AMPERE, "kernels==2.0")) == [("fit", "kernels")]
    answer = plan(cache, AMPERE, "serve==1.0", "kernels==1.0", require=["serve"])
    assert notes(answer, "older") == ["serve 1.0, not 2.0: newer ones need driver 580"]
    index.add(cuda_wheel("other", "1.0", "12.2", "6.0"))
    index.add(cuda_wheel("other", "2.0", "13.0", "8.0"))
    [line] = notes(plan(cache, PASCAL, "other==1.0"), "older")
    assert "6.1" in line and "driver" not in line


def test_members_are_judged_beside_the_torch_that_the_plan_ends_with(server):
    fill(server)
    assert problems(plan(server, HOPPER, "torch==2.6.0", "attn==2")) == []
    assert problems(plan(server, HOPPER, "torch==2.8.0", "attn==2")) == [("fit", "attn")]
    kept = f"{HOPPER} torch=2.8.0+cu128"
    assert problems(plan(server, kept, "attn==2")) == [("fit", "attn")]
    assert problems(plan(server, kept, "torch==2.6.0", "attn==2")) == []
    stays = pin("vision==8", installed=True, requires_dist=["torch==2.8.0"])
    odd = pin("pytz==2004d-odd!", installed=True)
    assert problems(plan(server, kept, stays, odd, "plain==1.0")) == []
    answer = plan(server, kept, stays, "torch==2.6.0")
    assert problems(answer) == [("fit", "vision")]
    assert "chosen again" in answer["problems"][0]["cure"]
    assert [m["only_here"] for m in answer["members"]] == [False, True]


def test_members_that_do_not_fit_each_other(server):
    server.publish(gpu_wheel("base", "1.0", "9.0"))
    server.publish(gpu_wheel("ops", "1.0", "9.0", requires=["base>=2"]))
    assert problems(plan(server, HOPPER, "base==1.0", "ops==1.0")) == [("conflict", "ops")]


def test_a_withheld_build_is_refused_and_a_source_is_not(server):
    gone = server.publish(make_wheel("gone"))
    server.api("DELETE", f"builds/{gone.sha256}")
    server.publish(make_sdist("source"))
    answer = plan(server, HOPPER, pin("gone==1.0", sha256=gone.sha256), "source==1.0")
    assert problems(answer) == [("status", "gone")]
    assert answer["members"][1]["verdict"] == "unknown"


def test_a_plan_that_went_back_to_lose_an_extra_is_refused(cache, index):
    add_jax(index)
    assert problems(plan(cache, AMPERE, "jax_cuda13_plugin==2.0")) != []
    [problem] = plan(cache, AMPERE, "jax==1.0", require=["jax[cuda13]"])["problems"]
    assert problem["reason"] == "jax[cuda13] needs driver 580."
    assert (problem["kind"], problem["cure"]) == ("extra", "Use jax[cuda12].")
    assert problems(plan(cache, AMPERE, "jax==1.0", require=["jax[typo]"])) == []


def test_a_wheel_that_needs_an_extra_for_its_toolkit(server):
    lines = ['cuda-toolkit[cudart,cublas,nvrtc]==12.*; extra == "ctk"']
    server.publish(cuda_wheel("arrays", "1.0", "12.2", "8.0", headers=needs(*lines)))
    bare = f"{AMPERE} toolkit=none"
    answer = plan(server, bare, "arrays==1.0", require=["arrays"])
    assert problems(answer) == [("toolkit", "arrays")]
    assert "arrays[ctk]" in answer["problems"][0]["cure"]
    assert problems(plan(server, bare, "arrays==1.0", require=["arrays[ctk]"])) == []
    assert problems(plan(server, f"{AMPERE} toolkit=12.4", "arrays==1.0")) == []


@pytest.mark.parametrize(
    ("name", "missing"), [("onnxruntime_gpu", []), ("other", ["libnvinfer.so.10"])]
)
def test_an_optional_plug_in_asks_for_no_library(server, name, missing):
    server.publish(wheel_of({"_c.so": module(needs=["libnvinfer.so.10"])}, name, tag=TAG))
    assert plan(server, HOPPER, f"{name}==1.0")["members"][0]["missing"] == missing


def test_a_member_from_elsewhere_is_settled_by_its_bytes_and_nothing_is_kept(cache, index, host):
    index.add(cuda_wheel("kernels", "1.0", "12.2", "6.0"))
    foreign = cuda_wheel("kernels", "1.0", "12.2", "8.0")
    member = {"filename": foreign.filename, "sha256": foreign.sha256, "elsewhere": True}
    first = plan(cache, PASCAL, member)
    assert not first["fits"] and first["members"][0]["needs_file"]
    assert first["members"][0]["verdict"] == "unknown" and not host.asked()
    read = inspect(cache, foreign).json()
    assert (read["sha256"], read["size"]) == (foreign.sha256, len(foreign.data))
    member["inspection"] = read["inspection"]
    assert problems(plan(cache, PASCAL, member)) == [("fit", "kernels")]
    [fitting] = plan(cache, AMPERE, member)["members"]
    assert (fitting["verdict"], fitting["module"], fitting["build"]) == ("yes", "kernels", None)
    assert not cache.stored_files() and not host.asked()
    assert inspect(cache, make_wheel().named("other-1.0-py3-none-any.whl")).status_code == 400


def test_a_name_or_a_known_hash_can_spare_the_bytes(server):
    known = server.publish(cuda_wheel("kernels", "1.0", "12.2", "8.0"))
    members = [
        pin("kernels==1.0", sha256=known.sha256, elsewhere=True),
        {"filename": "pure-1.0-py3-none-any.whl", "elsewhere": True},
        {"filename": f"attn-2.7+cu124torch2.6-{TAG}.whl", "elsewhere": True},
    ]
    answer = plan(server, f"{PASCAL} torch=2.7.1+cu126", *members)
    assert problems(answer) == [("fit", "kernels"), ("fit", "attn")]
    assert not any(member["needs_file"] for member in answer["members"])


def test_a_cpu_build_that_the_user_chose_is_no_problem(server):
    server.publish(cuda_wheel("kernels", "1.0", "12.2", "8.0"))
    server.publish(wheel_of({"_c.so": module()}, "kernels", "1.0+cpu", tag=TAG))
    assert problems(plan(server, AMPERE, "kernels==1.0+cpu")) == []


@pytest.mark.parametrize(
    "members",
    [
        [{"name": "a"}],
        [pin("a==x")],
        [pin("a==1", sha256="00")],
        [pin("a==1", requires_dist=["b\nName: c"])],
        [pin("a==1", inspection={"filename": "../x"})],
        [pin("a==1", filename="b-1-py3-none-any.whl")],
        [pin("a==1"), pin("a==2")],
        [pin(f"a{number}==1") for number in range(2001)],
    ],
)
def test_bad_members_are_refused(server, members):
    response = server.request("POST", "/api/v1/plan", json={"machine": HOPPER, "members": members})
    assert response.status_code == 400


def test_odd_facts_of_an_inspection_harm_nothing(server):
    read = inspect(server, cuda_wheel("kernels", "1.0", "12.2", "8.0")).json()["inspection"]
    keys = {*read["facts"], "choices", "gfx", "torch.symbols", "torch.names", "label.torch"}
    keys |= {"torch_requires", "torch_releases", "torch.channel", "compiler.cudas", "extras.cuda"}
    for key in sorted(keys):
        for value in ("", ",", "x" * 300, "9" * 40, "1:;|= /\x01\x02"):
            odd = {**read, "facts": {**read["facts"], key: [value, "\x01"]}}
            for machine in (f"{AMPERE} torch=2.6.0+cu124 toolkit=11.8", "gfx=gfx90a"):
                assert len(plan(server, machine, {"inspection": odd})["members"]) == 1


def test_names_by_intent(cache, index):
    add_jax(index)
    for major in (12, 13):
        index.add(cuda_wheel(f"cupy_cuda{major}x", "1.0", f"{major}.0", "8.0", "9.0"))
    for machine, major in ((AMPERE, 12), (HOPPER, 13)):
        answer = plan(cache, machine, "jax==2.0", require=["jax>=2"])
        assert notes(answer, "intent", "requirement") == [f"jax[cuda{major}]>=2"]
        answer = ask(cache, "stack", machine=machine, require=["cupy"])
        assert notes(answer, "intent", "requirement") == [f"cupy-cuda{major}x"]
    assert not plan(cache, AMPERE, "jax==2.0", require=["jax[cuda12]"])["notes"]
    assert not plan(cache, f"gpu=none {SYSTEM}", "jax==2.0", require=["jax"])["notes"]


def test_a_stack_takes_a_long_file_in_its_body(cache, index):
    fill_index(index)
    names = [f"plain-package-{number}" for number in range(300)]
    for name in names:
        index.add(make_wheel(name))
    text = "".join(f'{name}==1.0 ; python_version >= "3"\n' for name in names)
    answer = ask(cache, "stack", machine=PASCAL, require=[text, "torchvision", "${ODD}"])
    assert chosen(answer) == {"torch": "2.7.1", "torchvision": "0.22.1"}
    assert len(answer["others"]) == 300
    too_long = {"machine": PASCAL, "require": [f"a{number}" for number in range(501)]}
    assert "500" in cache.request("POST", "/api/v1/stack", json=too_long).json()["detail"]


def test_constraints_bound_a_stack_and_ask_for_nothing(server):
    fill(server)
    answer = ask(server, "stack", machine=HOPPER, require="vision", constraints="torch<2.8\nattn")
    assert chosen(answer) == {"vision": "6", "torch": "2.6.0"}
    server.publish(extension("tool", "1", None, "numpy"))
    server.publish(extension("tool", "2", None, "numpy>=2"))
    answer = ask(server, "stack", machine=HOPPER, require="tool", constraints="numpy<2")
    assert chosen(answer) == {"tool": "1"}


@pytest.mark.parametrize("place", ["https://example.org/{}", "./wheels/{}", "attn @ file:///{}#x"])
def test_a_wheel_that_is_named_by_its_place_decides_the_torch(server, place):
    fill(server)
    line = place.format(f"attn-2.7.4%2Bcu124torch2.6-{TAG}.whl")
    other = f"./attn-2.7.4+cu118torch2.5-{TAG}.whl ; sys_platform == 'win32'"
    answer = ask(server, "stack", machine=HOPPER, require=["vision", line, other])
    assert chosen(answer) == {"vision": "6", "torch": "2.6.0"}
    assert "torch" not in answer["machine_url"]
    answer = ask(server, "stack", machine=f"{HOPPER} torch=2.8.0+cu128", require=["vision", line])
    assert not answer["builds"] and "built for torch 2.6" in answer["conflicts"][0]["reason"]


def test_a_body_of_json_gets_a_conflict_for_what_is_not_hosted(server):
    answer = ask(server, "stack", machine=HOPPER, require=["absent"])
    assert "absent" in answer["conflicts"][0]["reason"] and "cc=9.0" in answer["machine_url"]
    assert not ask(server, "stack", machine=HOPPER, require=[])["conflicts"]


def test_a_warning_is_its_sentence(server):
    fill(server)
    sentence = "This line names no package, and was passed over: --pre"
    assert stack(server, HOPPER, "--pre", "torch")["warnings"] == [sentence]


def test_an_audit_tells_what_does_not_fit_a_machine(cache, index, tmp_path):
    fill_index(index)
    lock = tmp_path / "requirements.txt"

    def audit(gpu, *pins):
        hashes = {tuple(file.filename.split("-")[:2]): file.sha256 for file in index.files}
        lines = [f"{one} --hash=sha256:{hashes[tuple(one.split('=='))]}\n" for one in pins]
        lock.write_text("".join(lines))
        return run_program(cache.program, "audit", lock, "--url", cache.url, "--select", gpu)

    newest = ["torch==2.8.0", "torchvision==0.23.0", "plain==1.0"]
    fitting = audit("gpu=h100", *newest)
    assert fitting.returncode == 0 and "3 for this machine: 0 problems, 0 not" in fitting.stdout
    old = audit("gpu=gtx-1080", *newest)
    assert old.returncode == 1 and "fit: torch 2.8.0 does not run here" in old.stdout
    mixed = audit("gpu=h100", "torch==2.7.1", "torchvision==0.23.0")
    assert mixed.returncode == 1 and "built for torch 2.8.0" in mixed.stdout
