"""What the installer finds of Intel's GPUs, integrated graphics and toolkits, and ROCm's extras."""

import pytest

from tests.support.binaries import hip_bundle
from tests.support.clients import installed_mark
from tests.support.stacks import NATIVE, SYSTEM, chosen, stack
from tests.support.verdicts import assert_verdicts, facts, match, module
from tests.support.wheels import make_wheel

H100 = "NVIDIA H100, 9.0, 580.65"
ROCM = "2.12.0+rocm7.14.0"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def publish_channels(server):
    for local in ("cpu", "cu128", "xpu"):
        server.publish(make_wheel("demo", f"1.0+{local}", NATIVE))
    code = {"demo/_c.so": module(hip_bundle("gfx1100", "gfx1151"))}
    server.publish(make_wheel("demo", "0.9+rocm6.4", NATIVE, files=code))


@pytest.mark.parametrize(
    ("device", "nvidia", "torch", "local"),
    [
        ("0x56a0", None, None, "xpu"),
        ("0xe20b", None, None, "xpu"),
        ("0x56a0", H100, None, "cu128"),
        ("0xa780", None, None, "cpu"),
        ("0x7d55", None, None, "cpu"),
        ("0x7d55", None, "__version__ = '2.8.0'\nxpu = '20250101'\n", "xpu"),
    ],
)
def test_intels_gpus_are_detected(server, clients, installer, device, nvidia, torch, local):
    publish_channels(server)
    write(clients.folder / "drm/renderD128/device/vendor", "0x8086\n")
    write(clients.folder / "drm/renderD128/device/device", f"{device}\n")
    if nvidia:
        installer.report_gpu(nvidia)
    if torch:
        write(clients.folder / "site/torch/version.py", torch)
    env = {"WHEELYARD_DRM": "drm", "PYTHONPATH": str(clients.folder / "site")}
    assert f"Best build: demo-1.0+{local}" in installer.run("--dry-run", "demo", env=env)


@pytest.mark.parametrize(("target", "version"), [(90012, "1.0+cpu"), (110501, "0.9+rocm6.4")])
def test_integrated_graphics_without_code_get_the_cpu_build(
    server, clients, installer, target, version
):
    publish_channels(server)
    write(clients.folder / "nodes/1/properties", f"gfx_target_version {target}\n")
    output = installer.run("--dry-run", "demo", env={"WHEELYARD_KFD_NODES": "nodes"})
    assert f"Best build: demo-{version}" in output
    assert ("no build has code for the integrated graphics" in output) == ("cpu" in version)


def test_only_integrated_graphics_fall_back_and_never_to_code_for_other_gpus(server):
    publish_channels(server)
    answer = match(server, "gfx90c", "demo")
    best = answer["matches"][0]
    assert (best["build"]["version"], best["reason_kinds"]) == ("1.0+cpu", ["integrated"])
    assert "/gpu=none/" in answer["index_url"]
    for machine in ("gfx1201", "gfx=gfx90c,gfx1201"):
        assert not match(server, machine, "demo")["matches"]
        assert not stack(server, machine, "demo")["builds"]
    server.publish(make_wheel("attn", tag=NATIVE), gfx="gfx942")
    assert not match(server, "gfx90c", "attn")["matches"]
    assert not stack(server, "gfx90c", "attn")["builds"]


def publish_with_extras(server, name, *requires):
    lines = list(requires)
    for gfx in ("gfx942", "gfx1100", "gfx1201"):
        server.publish(make_wheel(f"amd-{name}-device-{gfx}", ROCM, NATIVE, mark=gfx))
        lines += [
            f'amd-{name}-device-{gfx}=={ROCM}; extra == "device-{extra}"' for extra in (gfx, "all")
        ]
    headers = [f"Requires-Dist: {line}" for line in lines]
    headers += [f"Provides-Extra: device-{one}" for one in ("gfx942", "gfx1100", "gfx1201", "all")]
    return server.publish(make_wheel(name, ROCM, NATIVE, headers=headers))


def test_kernels_in_extras_are_judged_and_installed(server, installer):
    server.publish(make_wheel("rocm", "7.14.0"))
    torch = publish_with_extras(server, "torch", "rocm==7.14.0")
    publish_with_extras(server, "vision", f"torch=={ROCM}")
    assert facts(server, torch)["gfx"] == ["gfx942", "gfx1100", "gfx1201"]
    assert_verdicts(server, torch, {"gfx=gfx942": "yes", "gfx=gfx90a": "no", "rocm=6.4": "yes"})

    answer = stack(server, f"gfx=gfx942:xnack-,gfx1100 {SYSTEM}", "vision")
    assert "amd-torch-device-gfx1100" in chosen(answer)
    for name in ("torch", "vision"):
        assert f"{name}[device-gfx942,device-gfx1100]" in answer["install"]["uv"][0]
    best = match(server, "gfx942", "torch")["matches"][0]
    assert "[device-gfx942]" in best["reasons"][0]
    assert "torch[device-gfx942]" in str(best["build"]["install"])
    assert "torch[device-gfx942,device-gfx1100,device-gfx1201]" in str(facts(server, torch))

    installer.run("--yes", "--select", "gfx=gfx942,gfx1100", "vision")
    marks = [
        installed_mark(installer.python.parents[1], f"amd_{name}_device_{gfx}")
        for name in ("torch", "vision")
        for gfx in ("gfx942", "gfx1100", "gfx1201")
    ]
    assert marks == ["gfx942", "gfx1100", None] * 2


def test_extras_that_are_only_passed_on_name_no_targets(server):
    line = 'Requires-Dist: torch[device-gfx942]; extra == "device-gfx942"'
    assert not facts(server, server.publish(make_wheel(headers=[line])))["gfx"]


def test_it_says_that_there_is_no_toolkit_only_after_a_full_search(server, clients, installer):
    def says_none(*arguments, **env):
        return "toolkit=none" in installer.run("--dry-run", *arguments, "demo", env=env)

    server.publish(make_wheel())
    installer.stand_in("ldconfig", "echo 'libcuda.so.1 (libc6,x86-64) => /lib/libcuda.so.1'")
    assert not says_none()
    installer.report_gpu(H100)
    assert says_none()
    assert not says_none("--select", "gpu=a100")
    for variable, library in {
        "CONDA_PREFIX": "targets/x86_64-linux/lib/libcudart.so.12",
        "LD_LIBRARY_PATH": "libcublas.so.12",
        "PYTHONPATH": "nvidia/cu13/lib/libcudart.so.13",
        "CUDA_HOME": "lib64/libcudart.so",
    }.items():
        write(clients.folder / variable / library)
        assert not says_none(**{variable: str(clients.folder / variable)}), variable
    installer.stand_in("ldconfig", "echo 'libcudart.so.12 (libc6,x86-64) => /x/libcudart.so.12'")
    assert not says_none()
