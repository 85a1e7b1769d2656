import os
import pty
import subprocess
from functools import partial

import pytest

from tests.support import wheels
from tests.support.bundles import add_bundle, compiled_chain, post_patch
from tests.support.clients import Clients, installed_mark
from tests.support.installer import Installer
from tests.support.stacks import TAG

make_wheel = partial(wheels.make_wheel, tag=TAG)
GTX_970 = "GeForce GTX 970, 5.2, 390.12"
RTX_3070 = "NVIDIA GeForce RTX 3070, 8.6, 550.11.01"


def add_patch(server, target, data):
    note = {"level": "note", "project": "demo", "text": "Needs a patch"}
    assert post_patch(server, server.api("POST", "advisories", note)["id"], target, data).ok


@pytest.mark.parametrize(("shell", "with_pip"), [("dash", True), ("bash --posix", False)])
def test_from_an_empty_environment_to_a_working_import_and_on_to_the_twin(
    server, clients, shell, with_pip
):
    chain = compiled_chain()
    server.publish(chain.wheel("maxwell", patched=False), cc="5.2")
    server.publish(chain.wheel("ampere", patched=False), cc="8.6")
    add_bundle(server, chain.libraries)
    add_patch(server, "demo/_core.so", chain.core)
    installer = Installer(server, clients, shell)
    installer.make_environment(with_pip)
    library = installer.prefix / "lib/liblower.so.1"
    library.parent.mkdir(parents=True)
    library.write_text("the user's own")

    installer.report_gpu(GTX_970)
    output = installer.run("--yes", "demo")
    assert installer.evaluate("demo.MARK, demo.ANSWER") == "maxwell 42"
    assert f"with {'pip' if with_pip or installer.model else 'uv'}" in output
    assert f"export LD_LIBRARY_PATH='{library.parent}'" in output and "sudo ldconfig" in output
    assert (library.parent / "libupper.so.1").is_symlink()

    # pip alone would call the twin "already satisfied".
    installer.report_gpu(RTX_3070)
    for _ in range(2):
        installer.run("--yes", "demo==1.0")
        assert installer.evaluate("demo.MARK, demo.ANSWER") == "ampere 42"
    assert [path.read_text() for path in library.parent.glob(".wheelyard-backup-*/*")] == [
        "the user's own"
    ]


def test_nothing_changes_without_consent_or_on_a_wrong_hash(server, installer):
    chain = compiled_chain()
    dist = server.publish(chain.wheel())
    add_bundle(server, chain.libraries)
    assert dist.filename in installer.run("--dry-run", "demo")
    assert "--yes" in installer.attempt("demo").stdout
    assert "no project named 'absent'" in installer.attempt("--yes", "absent").stdout
    next(server.data.rglob(dist.sha256)).write_bytes(bytes(len(dist.data)))
    # An old pip has downloaded the sound file to make its plan.
    damaged = installer.attempt("--yes", "demo", env={"PIP_NO_CACHE_DIR": "1"})
    assert damaged.returncode == 1
    assert "cannot install the plan" in damaged.stdout or "MATCH THE HASHES" in damaged.stdout
    assert "Nothing was changed" in damaged.stdout and not installer.prefix.exists()

    installer.run("--yes", "--bundles-only", "demo")
    assert (installer.prefix / "lib/liblower.so.1").exists()
    assert installed_mark(installer.python.parents[1], "demo") is None


@pytest.mark.parametrize(("answer", "mark"), [(b"y\n", "asked"), (b"\n", None)])
def test_it_asks_on_the_terminal(server, clients, installer, answer, mark):
    server.publish(make_wheel(mark="asked"))
    screen, terminal = pty.openpty()
    os.write(screen, answer)
    command = ["setsid", "-wc", *installer.command("demo")]
    subprocess.run(command, stdin=terminal, env={**clients.env, **installer.env}, timeout=300)
    assert b"Go ahead?" in os.read(screen, 4096)
    assert installed_mark(installer.python.parents[1], "demo") == mark
    os.close(screen)
    os.close(terminal)


def test_a_cut_download_runs_nothing(server):
    script = server.get("/install.sh").text
    assert script.count(server.url) == 1 and f"base='{server.url}'" in script
    end = script.rindex("}")
    for size in [*range(0, end, 211), *range(end - 15, end + 1)]:
        result = subprocess.run(
            ["dash", "-xs", "--", "--help"], input=script[:size], capture_output=True, text=True
        )
        assert not result.stdout and "+ " not in result.stderr, size


def test_a_rival_is_removed_and_dependencies_and_torch_arrive(server, clients, installer):
    server.publish(make_wheel("demo-cpu", mark="rival", module="demo"))
    installer.run("--yes", "demo-cpu")
    server.publish(make_wheel("helper", mark="helper"))
    for version in ("2.1.2", "2.2.0"):
        server.publish(make_wheel("torch", version, mark=version))
    server.publish(
        make_wheel(mark="gpu", headers=["Requires-Dist: helper"]), cc="5.2", label_torch="2.1"
    )
    installer.report_gpu(GTX_970)
    assert "Will remove demo-cpu" in installer.run("--yes", "demo")
    environment = installer.python.parents[1]
    assert [installed_mark(environment, name) for name in ("demo", "helper", "torch")] == [
        "gpu",
        "helper",
        "2.1.2",
    ]
    assert not list(environment.rglob("demo_cpu-*"))


def test_a_failed_import_is_diagnosed_and_can_be_undone(server, installer):
    chain = compiled_chain()
    server.publish(chain.wheel())
    add_bundle(server, {"libupper.so.1": chain.libraries["libupper.so.1.0"]})
    failed = installer.attempt("--yes", "demo")
    assert failed.returncode == 1
    assert "The loader does not find liblower.so.1" in failed.stdout
    assert f"undo: rm '{installer.prefix}/lib/libupper.so.1'" in failed.stdout
    assert "undo: pip uninstall demo" in failed.stdout

    # Installed, but in a folder that the loader does not search.
    toolkit = installer.clients.folder / "cuda/lib64"
    toolkit.mkdir(parents=True)
    (toolkit / "liblower.so.1").write_bytes(chain.libraries["liblower.so.1"])
    assert f"export LD_LIBRARY_PATH='{installer.prefix}/lib:{toolkit}'" in installer.run(
        "--yes", "demo"
    )


def test_the_servers_text_is_never_code(server, clients, installer):
    code = "$(touch pwned) `touch pwned`; touch pwned '\""
    dist = make_wheel(mark="safe", files={f"demo/{code}": b"old"})
    server.publish(dist, label_note=code)
    add_patch(server, f"demo/{code}", b"new")
    yanked = server.publish(make_wheel(version="2.0"))
    server.api("PATCH", f"builds/{yanked.sha256}", {"yanked": code})
    assert "is yanked: " + code in installer.run("--dry-run", "demo==2.0")
    installer.run("--yes", "demo")
    assert next(clients.folder.glob("env/lib/*/site-packages/demo/*pwned*")).read_bytes() == b"new"
    assert not list(clients.folder.rglob("pwned"))


def test_links_of_several_bundles_do_not_add_up_to_a_way_out(server, installer):
    chain = compiled_chain()
    server.publish(chain.wheel())
    results = []
    for version, members in enumerate([{"here": "."}, {"here/up": ".."}, {"up/escaped": b"x"}]):
        add_bundle(server, {**chain.libraries, **members}, version=str(version))
        results.append(installer.attempt("--yes", "--bundles-only", "demo"))
    assert [result.returncode for result in results] == [0, 0, 1]
    assert "behind a link that leads out" in results[-1].stdout
    assert not (installer.prefix / "escaped").exists()


def test_a_private_server_takes_the_token_from_the_environment(start_server, tmp_path):
    server = start_server("--private")
    server.publish(make_wheel("helper", mark="helper"))
    server.publish(make_wheel(mark="private", headers=["Requires-Dist: helper"]))
    installer = Installer(server, Clients(tmp_path, f"{server.url}/simple/"))
    installer.make_environment()
    token = server.token("read")
    assert token not in installer.run("--yes", "demo", env={"WHEELYARD_TOKEN": token})
    assert installed_mark(tmp_path / "env", "helper") == "helper"


def add_torch(folder, settings, abi):
    """One that cannot be imported."""
    (folder / "torch/share/cmake/Torch").mkdir(parents=True)
    (folder / "torch/__init__.py").write_text("raise SystemExit(3)")
    (folder / "torch/version.py").write_text(settings)
    flags = f'set(TORCH_CXX_FLAGS "-D_GLIBCXX_USE_CXX11_ABI={abi}")'
    (folder / "torch/share/cmake/Torch/TorchConfig.cmake").write_text(flags)


def detected(installer, *arguments, **env):
    output = installer.attempt("--dry-run", *arguments, "demo", env=env).stdout
    return set(output.split("Machine: ")[1].splitlines()[0].split()), output


def test_linux_detection(server, clients, installer):
    server.publish(make_wheel())
    assert {
        "gpu=none",
        "platform=linux",
        f"glibc={os.confstr('CS_GNU_LIBC_VERSION').split()[1]}",
    } <= detected(installer)[0]
    assert "capability 8.0" in detected(installer, "--select", "gpu=a100")[1]

    old_driver = """case $* in
        *compute_cap*) exit 2;;
        *name*) echo 'name, driver_version'; echo 'Tesla K80, 470.57.02';;
        *) echo '| NVIDIA-SMI 470.57.02 CUDA Version: 11.4 |';;
    esac"""
    installer.stand_in("nvidia-smi", old_driver)
    (clients.folder / "cuda/include").mkdir(parents=True)
    (clients.folder / "cuda/version.txt").write_text("CUDA Version 10.2.89\n")
    (clients.folder / "cuda/include/cudnn.h").write_text(
        "#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n"
    )
    add_torch(clients.folder, "__version__ = '2.1.2+cu118'\ncuda = '11.8'\n", abi=0)
    (clients.folder / "tegra").write_text("# R35 (release), REVISION: 4.1\n")
    facts, output = detected(
        installer, PYTHONPATH=str(clients.folder), WHEELYARD_TEGRA_RELEASE="tegra"
    )
    assert "Tesla K80 (compute capability 3.7)" in output
    expected = "driver=470.57.02 driver_cuda=11.4 toolkit=10.2 cudnn=7.6 "
    expected += "label.torch=2.1.2 label.cxx11abi=False label.jetpack=5 torch=2.1.2+cu118"
    assert set(expected.split()) <= facts
    assert {"python", "abi", "arch", "glibcxx"} <= {fact.split("=")[0] for fact in facts}


def test_macos_detection_on_stand_ins_for_its_commands(server, installer):
    dist = server.publish(make_wheel(tag="py2.py3-none-macosx_10_12_x86_64"), cuda="9.0", cc="5.2")
    installer.stand_in("uname", "case $1 in -s) echo Darwin;; *) echo x86_64;; esac")
    installer.stand_in("sw_vers", "echo 10.13.6")
    installer.stand_in("sysctl", "echo 'FPU SSE2 SSE4.2 AVX1.0'; echo 'SMEP AVX2 BMI2'")
    installer.stand_in(
        "system_profiler", "printf '  Chipset Model: %s\\n' 'Intel Iris' 'NVIDIA GeForce GTX 970'"
    )
    installer.stand_in("nvcc", "echo 'Cuda compilation tools, release 9.0, V9.0.175'")
    facts, output = detected(installer, "--bundles-only")  # The resolver would know better.
    assert {"platform=macos", "macos=10.13.6", "arch=x86_64", "simd=avx2", "toolkit=9.0"} <= facts
    assert f"Best build: {dist.filename}" in output


def test_amd_gpus_rocm_and_the_installed_torch_are_detected(server, clients, installer):
    server.publish(make_wheel())
    for node, version in enumerate((0, 100306, 90010)):
        (clients.folder / f"nodes/{node}").mkdir(parents=True)
        (clients.folder / f"nodes/{node}/properties").write_text(f"gfx_target_version {version}\n")
    (clients.folder / "rocm/.info").mkdir(parents=True)
    (clients.folder / "rocm/.info/version").write_text("6.2.4-139\n")
    settings = "__version__ = '2.6.0'\ncuda: Optional[str] = None\nhip: Optional[str] = '6.2.41133'"
    add_torch(clients.folder, settings, abi=1)
    env = {"PYTHONPATH": str(clients.folder), "WHEELYARD_KFD_NODES": "nodes", "ROCM_PATH": "rocm"}
    facts, _ = detected(installer, **env)
    assert {"gfx=gfx90a", "rocm=6.2", "torch=2.6.0+rocm6.2"} <= facts and "gpu=none" not in facts

    server.publish(make_wheel("torch", "2.8.0+rocm6.2"))
    assert "Best build: torch-2.8.0" in installer.run("--dry-run", "torch", env=env)


@pytest.mark.parametrize(
    "code",
    [
        "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n",
        '# Copyright\n"""A namespace."""\n',
        "VERSION = 1\n",
    ],
)
def test_projects_that_share_a_namespace_both_stay(server, clients, installer, code):
    for part in ("two", "one"):
        files = {"backports/__init__.py": code.encode(), f"backports/{part}.py": b"X = 1"}
        server.publish(make_wheel(f"backports-{part}", module="backports", files=files))
        installer.run("--yes", f"backports-{part}")
    clients.run(installer.python, "-c", "import backports.one, backports.two")


@pytest.mark.parametrize(
    ("rival", "asked", "objection"),
    [("demo-cpu", "user", "is required by user"), ("other", "other", "is another project")],
)
def test_a_rival_that_is_in_use_or_no_relative_stops_it(server, installer, rival, asked, objection):
    server.publish(make_wheel(rival, mark="rival", module="demo"))
    server.publish(make_wheel("user", headers=["Requires-Dist: demo-cpu"]))
    server.publish(make_wheel(mark="new"))
    installer.run("--yes", asked)
    stopped = installer.attempt("--yes", "demo")
    assert stopped.returncode == 1 and objection in stopped.stdout
    assert installer.evaluate("demo.MARK") == "rival"


def test_a_rival_that_cannot_be_had_again_stops_it(server, clients, installer):
    own = make_wheel("demo-cpu", mark="own", module="demo").save(clients.folder)
    server.publish(make_wheel(mark="new"))
    server.publish(make_wheel("plain"))
    installer.run("--yes", str(own), "plain")
    stopped = installer.attempt("--yes", "demo")
    assert stopped.returncode == 1 and "came from a local file" in stopped.stdout
    assert installer.evaluate("demo.MARK") == "own"
