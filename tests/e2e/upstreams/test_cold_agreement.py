"""For random indexes, machines and earlier requests, cold and warm servers give pip one set."""

import functools
import json
import random
from dataclasses import dataclass

import pytest

from tests.support.binaries import elf
from tests.support.clients import Clients
from tests.support.cold import BROKEN, cuda_wheel, meet
from tests.support.stacks import NATIVE
from tests.support.upstream import Index
from tests.support.verdicts import module
from tests.support.wheels import Dist, make_wheel, metadata_bytes, zip_bytes

SEEDS = 16
PROJECTS = ["app", "ops", "solver", "kernels", "base"]
VERSIONS = ["1.0", "2.0", "3.0", "4.0"]
CAPABILITIES = {"gtx-1080": "6.1", "a100": "8.0", "h100": "9.0"}
NEWEST_CUDA = {"535.183.01": 12, "580.65.06": 13}
BUILDS = [
    ("12.2", "6.0", "8.0", "9.0"),
    ("12.2", "6.0", "8.0"),
    ("12.2", "8.0", "9.0"),
    ("13.0", "8.0", "9.0"),
    ("13.0", "9.0"),
]
RUNTIMES = {12: ("nvidia-cuda-runtime-cu12", "12.2.140"), 13: ("nvidia-cuda-runtime", "13.0.96")}
# It needs nothing to be installed, and can tell only its metadata.
PYPROJECT = b'[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """import os, shutil
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    os.mkdir(folder + "/{0}.dist-info")
    shutil.copy("PKG-INFO", folder + "/{0}.dist-info/METADATA")
    return "{0}.dist-info"
"""


@dataclass(frozen=True)
class Machine:
    gpu: str
    driver: str
    system: str

    @property
    def view(self):
        return f"/gpu={self.gpu}/driver={self.driver}{self.system}"


@dataclass(frozen=True)
class Build:
    """An sdist beside a wheel for Linux has that wheel's needs, since it is left out with it."""

    dist: Dist
    cuda: int = 0
    targets: tuple[str, ...] = ()

    def fits(self, machine):
        has_code = any(target[0] == CAPABILITIES[machine.gpu][0] for target in self.targets)
        return self.cuda <= NEWEST_CUDA[machine.driver] and (has_code or not self.targets)


def random_machine(rng):
    system = rng.choice(["", "/platform=linux/arch=x86_64"])
    return Machine(rng.choice(list(CAPABILITIES)), rng.choice(list(NEWEST_CUDA)), system)


def random_requirement(rng, project):
    extras = rng.choice(["", "", "[more]", "[cuda]"])
    bound = rng.choice(["", "", "", "==", ">=", "<="])
    return project + extras + (bound and bound + rng.choice(VERSIONS[:3]))


def sdist(name, version, headers):
    stem = f"{name}-{version}"
    members = {
        "PKG-INFO": metadata_bytes(name, version, headers),
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND.format(stem).encode(),
    }
    return Dist(f"{stem}.zip", zip_bytes({f"{stem}/{path}": b for path, b in members.items()}))


@functools.cache
def runtime(major):
    library = f"libcudart.so.{major}"
    files = {f"nvidia/cuda_runtime/lib/{library}": elf(library)}
    return Build(make_wheel(*RUNTIMES[major], "py3-none-manylinux_2_17_x86_64", files=files), major)


plain_module = functools.cache(module)


def random_release(rng, name, version, kind):
    later = PROJECTS[PROJECTS.index(name) + 1 :]
    headers = ["Provides-Extra: more", "Provides-Extra: cuda"]
    for project in rng.sample(later, min(len(later), rng.randint(0, 2))):
        marker = rng.choice(["", "", '; extra == "more"'])
        headers.append(f"Requires-Dist: {random_requirement(rng, project)}{marker}")
    if rng.random() < 0.1:
        return [Build(sdist(name, version, headers))]
    if kind == "pure":
        wheel = Build(make_wheel(name, version, headers=headers))
    elif kind == "native":
        files = {f"{name}/_c.so": plain_module()}
        wheel = Build(make_wheel(name, version, NATIVE, headers=headers, files=files))
    else:
        cuda, *targets = rng.choice(BUILDS)
        major = int(cuda[:2])
        # Its CUDA is named outright, by an extra, or only by its binary.
        marker = rng.choice(["", '; extra == "cuda"', None])
        if marker is not None:
            headers.append(f"Requires-Dist: {RUNTIMES[major][0]}{marker}")
        bulk = rng.choice([0, 0, 3 << 20])
        dist = cuda_wheel(name, version, cuda, *targets, headers=headers, bulk=bulk)
        wheel = Build(dist, major, tuple(targets))
    builds = [wheel]
    if rng.random() < 0.3:
        builds.append(Build(sdist(name, version, headers), wheel.cuda, wheel.targets))
    if kind != "pure" and rng.random() < 0.3:
        mac = make_wheel(name, version, "py3-none-macosx_11_0_arm64", headers=headers)
        builds.insert(0, Build(mac))
    return builds


def random_builds(rng):
    builds = [runtime(major) for major in RUNTIMES]
    for name in PROJECTS:
        kind = rng.choice(["pure", "native", "cuda", "cuda", "cuda"])
        for version in VERSIONS:
            builds += random_release(rng, name, version, kind)
    return builds


def resolve(folder, url, requirements):
    """The names of the files that pip would install, or None if it finds no solution."""
    command = ["pip", "install", "--dry-run", "--ignore-installed", "--no-cache-dir"]
    done = Clients(folder, url).attempt(*command, "--report", "report.json", *requirements)
    print(done.stdout)
    if done.returncode:
        assert "No matching distribution" in done.stdout or "ResolutionImpossible" in done.stdout
        return None
    items = json.loads((folder / "report.json").read_text())["install"]
    return {item["download_info"]["url"].rpartition("/")[2] for item in items}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_cold_and_warm_servers_give_pip_the_same_set(start_server, host, index, tmp_path, seed):
    rng = random.Random(seed)
    builds, machine = random_builds(rng), random_machine(rng)
    requirements = [random_requirement(rng, name) for name in rng.sample(PROJECTS[:4], 2)]
    host.has_ranges, has_metadata, has_size = (bool(seed & bit) for bit in (1, 2, 4))
    files = [index.add(b.dist, has_metadata=has_metadata, has_size=has_size) for b in builds]
    cold, warm = (start_server("--upstream", index.url) for _ in range(2))
    wheels = [file for file in files if file.filename.endswith(".whl")]
    for file in rng.sample(wheels, rng.randint(len(wheels) // 3, len(wheels))):
        view = rng.choice([machine.view, random_machine(rng).view, random_machine(rng).view])
        assert meet(warm, view, file) != BROKEN, (view, file.filename)

    taken = resolve(tmp_path, f"{cold.url}{machine.view}/simple/", requirements)
    assert taken == resolve(tmp_path, f"{warm.url}{machine.view}/simple/", requirements)
    fitting = [build.dist for build in builds if build.fits(machine)]
    if taken:
        assert taken <= {dist.filename for dist in fitting}
        return
    # A refusal is right only if the files that fit hold no solution.
    sifted = Index(host, "/sifted")
    for dist in fitting:
        sifted.add(dist)
    assert resolve(tmp_path, sifted.url, requirements) is None
