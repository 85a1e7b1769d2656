"""Which GPUs count, on stand-ins for the machine's commands and files."""

import pytest

from tests.support.command_line import User
from tests.support.wheels import make_wheel

A100, P400 = "NVIDIA A100-PCIE-40GB, 8.0, 580.65.06", "Quadro P400, 6.1, 580.65.06"
BUILDS = {
    "1+both": {"cuda": "12.4", "cc": "6.1,8.0"},
    "2+pascal": {"cuda": "12.4", "cc": "6.1"},
    "3+ampere": {"cuda": "12.4", "cc": "8.0"},
    "4+rdna2": {"rocm": "6.2", "gfx": "gfx1030"},
    "5+cdna2": {"rocm": "6.2", "gfx": "gfx90a"},
    "0+cpu": {"accelerator": "none"},
}


@pytest.fixture
def user(program, server, tmp_path):
    for version, facts in BUILDS.items():
        server.publish(make_wheel("demo", version), **facts)
    user = User(program, tmp_path, "http://127.0.0.1:1/")
    user.env["WHEELYARD_URL"] = server.url
    return user


def plan(user, **env):
    """The label of the build, and all that was said."""
    output = user.install("--dry-run", "demo", env=env)
    return next(
        v.split("+")[1] for v in BUILDS if f"demo {v}" in output or f"demo-{v}" in output
    ), output


@pytest.mark.parametrize("folder", ["usr/lib/wsl/lib", "usr/local/nvidia/bin"])
def test_nvidia_smi_is_found_off_the_path(user, folder):
    (user.folder / "root" / folder).mkdir(parents=True)
    user.report_gpus(A100).rename(user.folder / "root" / folder / "nvidia-smi")
    assert plan(user)[0] == "ampere"


@pytest.mark.parametrize("sign", ["dev/nvidiactl", "proc/driver/nvidia"])
def test_a_driver_without_a_listed_gpu_stops_it(user, sign):
    user.stand_in("nvidia-smi", "exit 9")
    assert plan(user)[0] == "cpu"
    (user.folder / "root" / sign).mkdir(parents=True)
    assert "--select gpu=NAME" in user.refusal("demo")
    assert "0+cpu" in user.install("--dry-run", "--select", "accelerator=none", "demo")


def test_cuda_visible_devices_chooses_among_cards(user):
    user.report_gpus(P400, A100, memory=(2048, 40960))
    chosen, output = plan(user)
    assert chosen == "both" and "--select cc=8.0 for the NVIDIA A100" in output
    by_bus = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    for visible, order, expected in [
        ("0", {}, "ampere"),
        ("1", {}, "pascal"),
        ("0", by_bus, "pascal"),
        ("1,-1,0", by_bus, "ampere"),
        ("1,0", {}, "both"),
        ("GPU-11", {}, "ampere"),
        ("MIG-1", {}, "both"),
    ]:
        assert plan(user, CUDA_VISIBLE_DEVICES=visible, **order)[0] == expected, (visible, order)
    for visible in ("", "-1", "2"):
        chosen, output = plan(user, CUDA_VISIBLE_DEVICES=visible)
        assert chosen == "cpu" and "CUDA_VISIBLE_DEVICES hides every GPU" in output


def test_where_the_order_is_unclear_all_cards_count(user):
    user.report_gpus(P400, A100, memory=(16384, 16384))
    chosen, output = plan(user, CUDA_VISIBLE_DEVICES="0")
    assert chosen == "both" and "PCI_BUS_ID" in output and "--select cc=6.1" in output


def test_amds_variables_choose_and_override(user):
    user.stand_in("nvidia-smi", "exit 9")
    for node, target in ((0, 0), (2, 100301), (10, 90010)):
        (user.folder / f"nodes/{node}").mkdir(parents=True)
        text = f"gfx_target_version {target}\nunique_id {node + 250}\n"
        (user.folder / f"nodes/{node}/properties").write_text(text)
    user.env["WHEELYARD_KFD_NODES"] = "nodes"
    assert "--select gfx=gfx90a" in user.refusal("demo")
    assert "gfx1031" in user.refusal("demo", env={"HIP_VISIBLE_DEVICES": "0"})
    assert "10.3.0" in user.refusal("demo", env={"HSA_OVERRIDE_GFX_VERSION": "gfx1030"})
    for env, expected in [
        ({"HIP_VISIBLE_DEVICES": "0", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, "rdna2"),
        ({"HSA_OVERRIDE_GFX_VERSION_2": "9.0.10"}, "cdna2"),
        ({"CUDA_VISIBLE_DEVICES": "1"}, "cdna2"),
        ({"ROCR_VISIBLE_DEVICES": "1,0", "HIP_VISIBLE_DEVICES": "0"}, "cdna2"),
        ({"ROCR_VISIBLE_DEVICES": "GPU-0000000000000104"}, "cdna2"),
    ]:
        assert plan(user, **env)[0] == expected, env
