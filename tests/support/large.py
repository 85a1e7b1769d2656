"""Large made-up repositories: catalog rows without files. The same count gives the same builds.

One twentieth is `torch`, and one fiftieth `tensorflow`, whose twins share names. Of the other
projects a third are pure Python, and the rest CUDA extensions that require torch. A release is a
matrix of CUDA, Python and platform from its era. A larger repository has both more projects and
longer histories.

    python -m tests.support.large DATA COUNT [PROGRAM]
"""

import hashlib
import itertools
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.server import RELEASE
from tests.support.wheels import metadata_bytes

Build = dict[str, Any]


@dataclass(frozen=True)
class Era:
    year: int
    cudas: str  # CUDA:cuDNN
    pythons: str
    capabilities: str
    glibc: str
    torch: str


ERAS = [
    Era(2017, "8.0:6.0 9.0:7.0", "27 35 36", "3.0 3.5 5.0 5.2 6.0 6.1", "2.12", "0.3"),
    Era(2018, "9.0:7.0 9.1:7.1 9.2:7.1", "27 35 36 37", "3.0 3.5 5.2 6.0 6.1 7.0", "2.12", "0.4"),
    Era(2019, "9.2:7.4 10.0:7.4 10.1:7.6", "35 36 37 38", "3.5 5.0 6.0 6.1 7.0 7.5", "2.17", "1.3"),
    Era(2020, "10.1:7.6 10.2:7.6 11.0:8.0", "36 37 38", "3.7 5.0 6.0 7.0 7.5", "2.17", "1.7"),
    Era(2021, "11.1:8.0 11.3:8.2", "36 37 38 39", "3.7 5.0 6.0 7.0 7.5 8.0 8.6", "2.17", "1.10"),
    Era(2022, "11.6:8.3 11.7:8.5", "37 38 39 310", "5.0 6.0 7.0 7.5 8.0 8.6", "2.17", "1.13"),
    Era(2023, "11.8:8.7 12.1:8.9", "38 39 310 311", "5.0 6.0 7.0 7.5 8.0 8.6 9.0", "2.17", "2.1"),
    Era(2024, "11.8:9.1 12.1:9.1 12.4:9.1", "39 310 311 312", "7.0 7.5 8.0 8.9 9.0", "2.28", "2.5"),
    Era(2025, "12.6:9.5 12.8:9.7", "310 311 312 313", "7.5 8.0 8.6 9.0 10.0 12.0", "2.28", "2.8"),
]
WORDS = "flash sparse fused tiny deep fast graph point voxel neural ring paged block mixed quant"
NOUNS = "attn conv scatter cluster render audio vision linalg optim kernels sampler codec ops nms"


@dataclass(frozen=True)
class Release:
    project: str
    version: str
    era: Era
    day: str
    yanked: str | None


def make_build(release: Release, filename: str, facts: dict[str, str], size: int) -> Build:
    is_wheel = filename.endswith(".whl")
    facts = {"imports": release.project.replace("-", "_"), **facts}
    source = f"found in {facts['imports']}/_C.so"
    requires = ["torch", "numpy>=1.13"] if "label.torch" in facts else []
    first = release.era.pythons.split()[0]
    return {
        "sha256": hashlib.sha256(f"{filename}{facts}".encode()).hexdigest(),
        "size": size,
        "uploaded": f"{release.day}T12:00:00Z",
        "yanked": release.yanked,
        "metadata": metadata_bytes(release.project, release.version).decode() if is_wheel else None,
        "package": {
            "filename": filename,
            "requires_python": f">={first[0]}.{first[1:]}",
            "requires_dist": requires,
            "facts": {key: [value, source] for key, value in facts.items()},
            "warnings": [],
        },
    }


def pure_builds(release: Release, rng: random.Random) -> Iterator[Build]:
    stem = f"{release.project.replace('-', '_')}-{release.version}"
    size = rng.randrange(10**4, 10**6)
    yield make_build(release, f"{stem}-py3-none-any.whl", {"accelerator": "none"}, size)
    yield make_build(release, f"{stem}.tar.gz", {}, size)


def gpu_facts(release: Release, pair: str, rng: random.Random) -> dict[str, str]:
    """Each release and CUDA has its own count of kernels, and one in five a second group."""
    cuda, cudnn = pair.split(":")
    sass = release.era.capabilities.split()[rng.randrange(3) :]
    ptx = sass[-1:] if rng.random() < 0.7 else []
    names = [f"sm_{cc.replace('.', '')}" for cc in sass]
    names += [f"compute_{cc.replace('.', '')}" for cc in ptx]
    kernels = f"{rng.randrange(5, 400)}:{','.join(names)}"
    if rng.random() < 0.2:
        kernels += f" {rng.randrange(1, 60)}:{names[len(sass) - 1]}"
    return {
        "accelerator": "cuda",
        "cuda": cuda,
        "cudnn": cudnn,
        "brings": "cuda,cudnn" if release.project == "torch" else "",
        "sass": ",".join(sass),
        "ptx": ",".join(ptx),
        "kernels": kernels,
        "needs": f"libcudart.so.{cuda},libcudnn.so.{cudnn[0]}",
    }


def binary_builds(release: Release, rng: random.Random) -> Iterator[Build]:
    era, has_twins = release.era, release.project == "tensorflow"
    linux = f"manylinux_{era.glibc.replace('.', '_')}"
    platforms = [f"{linux}_x86_64", "macosx_10_12_x86_64" if has_twins else "win_amd64"]
    platforms = [*platforms, f"{linux}_aarch64"][: rng.randint(1 + has_twins, 3)]
    variants = [gpu_facts(release, pair, rng) for pair in era.cudas.split()]
    variants += [{"accelerator": kind} for kind in ("none", "rocm") if rng.random() < 0.25]
    label = {} if release.project in ("torch", "tensorflow") else {"label.torch": era.torch}
    for facts, python, platform in itertools.product(variants, era.pythons.split(), platforms):
        local = f"cu{facts['cuda'].replace('.', '')}" if "cuda" in facts else facts["accelerator"]
        version = release.version + ("" if has_twins else f"+{local.replace('none', 'cpu')}")
        abi = f"cp{python}m" if int(python) < 38 else f"cp{python}"
        name = f"{release.project.replace('-', '_')}-{version}-cp{python}-{abi}-{platform}.whl"
        floor = {"glibc": era.glibc} if "linux" in platform else {}
        every = {**facts, **label, **floor, "built": release.day}
        yield make_build(release, name, every, rng.randrange(10**6, 9 * 10**8))


def project_builds(name: str, count: int, is_pure: bool, rng: random.Random) -> Iterator[Build]:
    releases = max(1, count // (2 if is_pure else 22))
    first = 0 if name in ("torch", "tensorflow") else rng.randrange(len(ERAS))
    major, minor, patch = rng.randrange(3), 0, 0
    for number in itertools.count():
        era = ERAS[min(len(ERAS) - 1, first + number * (len(ERAS) - first) // releases)]
        day = f"{era.year}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        yanked = "It was built from the wrong commit" if rng.random() < 0.02 else None
        version = f"{era.torch}.{number}" if name == "torch" else f"{major}.{minor}.{patch}"
        release = Release(name, version, era, day, yanked)
        yield from (pure_builds if is_pure else binary_builds)(release, rng)
        step = rng.choices([(major + 1, 0, 0), (major, minor + 1, 0), None], [1, 10, 10])[0]
        major, minor, patch = step or (major, minor, patch + 1)


def builds(count: int) -> Iterator[Build]:
    rng = random.Random(count)
    pairs = [f"{word}-{noun}" for word in WORDS.split() for noun in NOUNS.split()]
    rng.shuffle(pairs)
    others = (f"{pair}{lap or ''}" for lap in itertools.count() for pair in pairs)
    sizes = {"torch": count // 20, "tensorflow": count // 50}
    left = count
    for name in itertools.chain(sizes, others):
        is_pure = name not in sizes and rng.random() < 1 / 3
        usual = rng.paretovariate(1.5) * count**0.5 / (30 if is_pure else 3)
        size = min(left, sizes.get(name, max(2, min(int(usual), count // 25))))
        yield from itertools.islice(project_builds(name, size, is_pure, rng), size)
        left -= size
        if not left:
            return


def load(program: Path, data: Path, rows: Iterator[Build]) -> None:
    """`fill` is looked for beside the program. A server on the folder may be running."""
    with subprocess.Popen([program.with_name("fill"), data], stdin=subprocess.PIPE) as filler:
        assert filler.stdin
        filler.stdin.writelines(json.dumps(build).encode() + b"\n" for build in rows)
    assert filler.returncode == 0


def fill(program: Path, data: Path, count: int) -> None:
    load(program, data, builds(count))


if __name__ == "__main__":
    fill(Path(sys.argv[3]) if sys.argv[3:] else RELEASE, Path(sys.argv[1]), int(sys.argv[2]))
