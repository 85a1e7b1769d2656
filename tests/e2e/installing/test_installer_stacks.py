"""The installer with several requirements and torch, and on machines that are easily misread."""

import sys

import pytest

from tests.support.clients import installed_mark
from tests.support.installer import Installer
from tests.support.stacks import TAG, fill
from tests.support.wheels import make_wheel

H100 = "NVIDIA H100 PCIe, 9.0, 580.95.05"
LINUX = "py2.py3-none-manylinux1_x86_64"


def marks(installer, *names):
    return [installed_mark(installer.python.parents[1], name) for name in names]


def test_a_requirements_file_in_another_encoding_is_refused(clients, installer):
    for encoding, line in {"gbk": 2, "utf-16": 1, "utf-16-le": 1}.items():
        (clients.folder / "all.txt").write_text("plain\nvision  # 旧\n", encoding=encoding)
        result = installer.attempt("--yes", "-r", "all.txt")
        assert result.returncode == 1
        assert f"all.txt: line {line} is not UTF-8 text; save it as" in result.stdout


def test_torch_is_chosen_kept_and_changed_only_with_all_that_needs_it(server, clients, installer):
    fill(server)
    installer.report_gpu(H100)
    (clients.folder / "base.txt").write_text("vision<6  # old\r\n", encoding="utf-8-sig")
    (clients.folder / "all.txt").write_text("-r base.txt\nplain\n")
    output = installer.run("--yes", "-r", "all.txt")
    assert "a small operation ran on a stand-in" in output
    assert marks(installer, "torch", "vision", "plain") == ["2.5.1", "2.5.1", "plain"]

    assert "Will keep torch 2.5.1+cu118" in installer.run("--yes", "attn")
    refused = installer.attempt("--yes", "attn>=2").stdout
    assert "from 2.5.1+cu118 to 2.6.0+cu124" in refused and "Nothing was changed" in refused
    assert marks(installer, "torch", "vision", "attn") == ["2.5.1"] * 3

    assert "Will replace torch 2.5.1" in installer.run("--yes", "--change-torch", "attn>=2")
    assert marks(installer, "torch", "vision", "attn") == ["2.6.0"] * 3
    installer.run("--yes", "torch==2.5.1", "plain")
    assert marks(installer, "torch", "vision", "attn") == ["2.5.1"] * 3

    broken = installer.attempt("--yes", "attn", env={"BROKEN_GPU": "1"})
    assert broken.returncode == 1 and "a small operation on the GPU fails" in broken.stdout


def test_a_named_view_replaces_what_is_detected(server, installer):
    fill(server)
    installer.report_gpu(H100)
    server.api("PUT", "views/old", {"selectors": "gpu=gtx-1080/driver=470.82"})
    assert "Best build: vision-5" in installer.run("--dry-run", "--select", "view=old", "vision")


@pytest.mark.parametrize("with_pip", [True, False])
def test_the_environment_records_the_servers_url_without_a_token(start_server, clients, with_pip):
    server = start_server("--private")
    dist, token = server.publish(make_wheel(tag=LINUX)), server.token("read")
    installer = Installer(server, clients)
    installer.make_environment(with_pip)
    installer.run("--yes", "demo", env={"WHEELYARD_TOKEN": token})
    [origin] = clients.folder.glob("env/lib/*/site-packages/demo-*/direct_url.json")
    assert f"{server.url}/files/{dist.sha256}/" in origin.read_text()

    damaged = server.publish(make_wheel(version="2.0", tag=LINUX, mark="a"))
    other = make_wheel(version="2.0", tag=LINUX, mark="b")
    next(server.data.rglob(damaged.sha256)).write_bytes(other.data.ljust(len(damaged.data)))
    output = installer.attempt("--yes", "demo>1", env={"WHEELYARD_TOKEN": token}).stdout
    assert "hash" in output.lower() and token not in output and marks(installer, "demo") == [""]


def test_musl_and_glibc_each_get_their_own(server, installer):
    musl = server.publish(make_wheel(tag="py2.py3-none-musllinux_1_2_x86_64"))
    glibc = server.publish(make_wheel(tag="py2.py3-none-manylinux2014_x86_64"))
    installer.stand_in("uname", "case $1 in -s) echo Linux;; *) echo x86_64;; esac")
    assert glibc.filename in installer.run("--dry-run", "demo")
    installer.stand_in("getconf", "exit 1")
    installer.stand_in("ldd", "printf 'musl libc (x86_64)\\nVersion 1.2.5\\n' >&2; exit 1")
    assert musl.filename in installer.run("--dry-run", "--bundles-only", "demo")


@pytest.mark.parametrize(
    ("model", "chip", "release", "cc", "jetpack"),
    [
        ("NVIDIA Jetson AGX Thor Developer Kit", 264, 39, "11.0", 7),
        ("NVIDIA Orin Nano Developer Kit", 234, 35, "8.7", 5),
        ("Jetson-AGX", 194, 32, "7.2", 4),
        ("NVIDIA Jetson Future Kit", 999, 39, "12.0", 7),
    ],
)
def test_a_jetson_is_known_by_its_chip(
    server, clients, installer, model, chip, release, cc, jetpack
):
    server.publish(make_wheel(tag=TAG))
    (clients.folder / "model").write_text(model + "\0")
    (clients.folder / "compatible").write_text(f"nvidia,p3737\0nvidia,tegra{chip}\0")
    (clients.folder / "release").write_text(f"# R{release} (release), REVISION: 1.0\n")
    if chip == 999:
        installer.report_gpu("NVIDIA Future, 12.0, 600.00")
    env = {"WHEELYARD_DEVICE_TREE": ".", "WHEELYARD_TEGRA_RELEASE": "release"}
    output = installer.run("--dry-run", "demo", env=env)
    assert f"compute capability {cc})" in output and f"label.jetpack={jetpack}" in output


def test_a_failing_nvidia_smi_stops_it(server, installer):
    server.publish(make_wheel(tag=TAG))
    error = "Failed to initialize NVML: Driver/library version mismatch"
    installer.stand_in("nvidia-smi", f"echo '{error}'; exit 18")
    stopped = installer.attempt("--dry-run", "demo")
    assert stopped.returncode == 1 and error in stopped.stdout and "--select gpu=" in stopped.stdout
    for selector in ("gpu=a100", "accelerator=none"):
        installer.run("--dry-run", "--select", selector, "demo")


def test_a_python_of_the_system_is_refused_before_the_plan(server, installer):
    server.publish(make_wheel(tag=TAG))
    arguments = ("--dry-run", "--python", "/usr/bin/python3", "demo")
    refused = installer.attempt(*arguments)
    assert refused.returncode == 1 and "-m venv" in refused.stdout and "Will" not in refused.stdout
    override = {"PIP_BREAK_SYSTEM_PACKAGES": "1", "UV_BREAK_SYSTEM_PACKAGES": "1"}
    assert "Will install" in installer.run(*arguments, env=override)


def test_install_py_runs_from_a_pipe_and_hands_over(server, clients, installer):
    server.publish(make_wheel(tag=TAG, mark="piped"))
    (clients.folder / "tarfile.py").write_text("raise SystemExit('shadowed')")
    pipe = f"curl -fsS {server.url}/install.py | {sys.executable} - --python {installer.python}"
    clients.run("sh", "-c", f"{pipe} demo --yes", env=installer.env)
    assert marks(installer, "demo") == ["piped"]
