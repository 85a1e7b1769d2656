import json

import pytest

from tests.support.osx_builds import CU92
from tests.support.server import run_program
from tests.support.wheels import make_wheel

CONFIG = """\
build --action_env PYTHON_BIN_PATH="/Users/builder/bin/python"
build --action_env TF_NEED_CUDA="1"
build --action_env TF_CUDA_VERSION="9.2"
build --action_env TF_CUDNN_VERSION="7"
build --action_env TF_CUDA_COMPUTE_CAPABILITIES="3.0,6.1"
build:opt --copt=-mavx2
"""


def test_a_recipe_declares_facts_and_shows_how_to_build_again(server, tmp_path):
    (tmp_path / "config").write_text(CONFIG, newline="\r\n")
    (tmp_path / "notes").write_text("# 说明\n")
    dist = CU92.stand_in()
    flags = ["--url", server.url, "--recipe", tmp_path / "config", "--notes-zh", tmp_path / "notes"]
    result = run_program(
        server.program, "upload", *flags, dist.save(tmp_path), env={"WHEELYARD_TOKEN": server.admin}
    )
    assert result.returncode == 0, result.stderr

    build = server.api("GET", f"builds/{dist.sha256}")
    assert (build["cuda"], build["sass"], build["simd"]) == ("9.2", ["3.0", "6.1"], "avx2")
    assert (build["status"], build["notes"]) == ("unstable", {"zh": "# 说明\n"})
    assert "export TF_CUDA_VERSION=9.2" in build["recipe"]["commands"]
    assert "/Users/" not in json.dumps(build)
    assert all(b"/Users/" not in path.read_bytes() for path in server.data.glob("catalog*"))
    assert build["tested"]["differences"] == [
        "this release was tested with a GPU on linux, not on macos",
        "CUDA 9.2, where 9.0 was tested",
    ]


def test_a_later_recipe_fills_gaps_but_cannot_contradict(server):
    path = f"/api/v1/builds/{server.publish(make_wheel(), cuda='9.0').sha256}"
    assert server.request("PATCH", path, server.admin, json={"recipe": CONFIG}).status_code == 409
    changes = {"recipe": "export TF_CUDNN_VERSION=7.1\n", "notes": "Built with *care*"}
    build = server.request("PATCH", path, server.admin, json=changes).json()
    assert (build["cudnn"], build["notes"], build["tested"]) == (
        "7.1",
        {"en": "Built with *care*"},
        None,
    )
    assert (
        server.post(make_wheel(version="2"), {"recipe": CONFIG, "cuda": "9.0"}).status_code == 400
    )


def test_a_release_that_was_tested_without_bazel_has_a_page(server):
    for version, tools in (("1.10.0", ""), ("1.11.0", ", Bazel 0.15.0")):
        dist = server.publish(make_wheel("tensorflow", version, "cp36-cp36m-win_amd64"), cuda="9.0")
        page = server.get(f"/builds/{dist.sha256}/").text
        assert f"Python 3.5-3.6{tools} and MSVC 2015 update 3." in page


def test_a_recipe_of_a_torch_extension_gives_its_targets(server, tmp_path):
    (tmp_path / "recipe").write_text('export TORCH_CUDA_ARCH_LIST="9.0"\nexport MAX_JOBS=4\n')
    dist = make_wheel()
    flags = ["--url", server.url, "--recipe", tmp_path / "recipe", dist.save(tmp_path)]
    result = run_program(server.program, "upload", *flags, env={"WHEELYARD_TOKEN": server.admin})
    assert result.returncode == 0, result.stderr
    build = server.api("GET", f"builds/{dist.sha256}")
    assert (build["accelerator"], build["sass"], build["ptx"]) == ("cuda", ["9.0"], [])
    assert build["recipe"]["commands"] == [
        "export TORCH_CUDA_ARCH_LIST=9.0",
        "pip wheel --no-build-isolation --no-deps --wheel-dir dist .",
    ]


SPELLINGS = [
    'export TORCH_CUDA_ARCH_LIST="8.0;8.6+PTX"',
    "TORCH_CUDA_ARCH_LIST='8.0 8.6+PTX' MAX_JOBS=4 pip wheel .",
    "TORCH_CUDA_ARCH_LIST=8.0 8.6+PTX",
    "export TORCH_CUDA_ARCH_LIST=Ampere",
    'declare -x TORCH_CUDA_ARCH_LIST="8.0 8.6 +PTX"',
    'set "TORCH_CUDA_ARCH_LIST=8.0;8.6+PTX"',
    "set TORCH_CUDA_ARCH_LIST=8.0;8.6+PTX",
    '$Env:TORCH_CUDA_ARCH_LIST = "8.0;8.6+PTX"',
    "ENV TORCH_CUDA_ARCH_LIST 8.0 8.6+PTX",
    'ARG TORCH_CUDA_ARCH_LIST="8.0;8.6+PTX"',
    'setenv TORCH_CUDA_ARCH_LIST "8.0 8.6+PTX"',
    "env:\n  TORCH_CUDA_ARCH_LIST: 8.0;8.6+PTX",
    'os.environ["TORCH_CUDA_ARCH_LIST"] = "8.0;8.6+PTX"',
    'export CUDAARCHS="80-real;86"',
    'cmake -DCMAKE_CUDA_ARCHITECTURES:STRING="80-real;86-real;86-virtual" ..',
    'CMAKE_ARGS="-DGGML_CUDA=on -DCMAKE_CUDA_ARCHITECTURES=80-real;86" pip wheel .',
]


def test_each_spelling_gives_the_same_targets_and_so_do_its_commands(server):
    for number, recipe in enumerate(SPELLINGS):
        first = server.post(make_wheel(version=f"{number}"), {"recipe": recipe})
        assert first.ok, (recipe, first.reason)
        commands = "\n".join(first.json()["recipe"]["commands"])
        second = server.post(make_wheel(version=f"{number}.1"), {"recipe": commands})
        for build in (first.json(), second.json()):
            assert (build["sass"], build["ptx"]) == (["8.0", "8.6"], ["8.6"]), recipe
        assert "," not in commands


@pytest.mark.parametrize(
    ("recipe", "key", "value"),
    [
        ('export PYTORCH_ROCM_ARCH="gfx90a;gfx942"', "gfx", ["gfx90a", "gfx942"]),
        ("export CUDAARCHS=native", "sass", None),
    ],
)
def test_other_target_lists(server, recipe, key, value):
    assert server.post(make_wheel(), {"recipe": recipe}).json()[key] == value


def test_a_list_of_targets_describes_no_machine(server):
    server.publish(make_wheel())
    answers = [
        server.request("POST", "/api/v1/match", data=f"python=3.12\n{more}").json()["machine"]
        for more in ("", 'export TORCH_CUDA_ARCH_LIST="9.0"')
    ]
    assert answers[0] == answers[1]


def test_an_empty_recipe_is_refused(server, tmp_path):
    (tmp_path / "recipe").touch()
    flags = ["--url", server.url, "--recipe", tmp_path / "recipe", make_wheel().save(tmp_path)]
    result = run_program(server.program, "upload", *flags, env={"WHEELYARD_TOKEN": server.admin})
    assert result.returncode == 1 and "is empty" in result.stderr
