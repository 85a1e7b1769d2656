"""The doctor on this machine's own environment, whose torch must be a later one than 2.6."""

import json
import os
import subprocess
import zipfile

from tests.real.downloads import fetch_file

PYTHON = os.environ.get("TORCH_PYTHON", "python3")
FOR_ANOTHER_TORCH = "torchvision-0.21.0-cp312-cp312-manylinux1_x86_64.whl"


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_it_finds_nothing_wrong_where_the_gpu_works(program):
    used = run(PYTHON, "-c", "import torch; torch.ones(4).cuda().sum().item()")
    assert used.returncode == 0, used.stderr
    checked = run(program, "doctor", "--python", PYTHON, "--json")
    answer = json.loads(checked.stdout)
    assert (checked.returncode, answer["problems"]) == (0, [])
    assert answer["machine"]["cc"] == "9.0" and answer["machine"]["driver"]


def test_it_finds_an_extension_for_another_torch(program, tmp_path):
    zipfile.ZipFile(fetch_file(FOR_ANOTHER_TORCH)).extractall(tmp_path)
    load = f"import torch; torch.ops.load_library('{tmp_path}/torchvision/_C.so')"
    assert "OSError" in run(PYTHON, "-c", load).stderr
    checked = run(program, "doctor", "--python", PYTHON, "--json", PYTHONPATH=str(tmp_path))
    found = {(one["package"], one["kind"]) for one in json.loads(checked.stdout)["problems"]}
    assert checked.returncode == 1 and ("torchvision", "symbol") in found
    assert {package for package, _ in found} == {"torchvision"}
