"""Beside the installed torch, a real wheel runs exactly when fit says that it will."""

import functools
import os
import re
import subprocess
import zipfile

import pytest

from tests.gpu.extensions import MISMATCH, PYTHON, WHEELS, use
from tests.real.downloads import fetch_file
from tests.real.labels import grade
from tests.support.verdicts import match
from tests.support.wheels import Dist


@functools.cache
def report():
    return subprocess.check_output([PYTHON, "-m", "torch.utils.collect_env"], text=True)


@pytest.mark.parametrize("name", WHEELS)
def test_fit_predicts_whether_it_runs(server, tmp_path, name):
    path, project = fetch_file(f"{name}.whl"), name.split("-")[0]
    server.publish(Dist(path.name, path.read_bytes()))
    answer = match(server, report(), project)
    [entry] = answer["matches"] + answer["rejected"]

    # First on the path, it hides a copy that is installed.
    zipfile.ZipFile(path).extractall(tmp_path)
    command, env = [PYTHON, "-c", use(project)], {**os.environ, "PYTHONPATH": str(tmp_path)}
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    ran, mismatch = run.returncode == 0, re.findall(MISMATCH, run.stderr)
    print(f"\n{name}: ran={ran} {mismatch[:1]}; {entry['verdict']} {entry['reasons']}")
    assert ran or mismatch, run.stderr
    assert answer["machine"]["torch"]
    assert grade(entry["verdict"], ran) == "right"
