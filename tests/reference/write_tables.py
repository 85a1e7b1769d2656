"""Writes the tables of torch in db/reference from PyPI's wheels. Takes the program that reads them.

Each minor release is known by its last patch, and each platform by one wheel. Rows that no wheel
gives stay as they are.
"""

import ast
import csv
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tests.real.downloads import fetch_file
from tests.reference import torch_exports

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "db" / "reference" / "torch.tsv"
OLDEST = Version("1.13")
COLUMNS = "torch channel platform cxx11abi sass ptx on_pypi pythons glibc macos source"
CHANNELS = "PYTORCH_RELEASES_CODE_CC"
# In the table's order. The manual has admins copy the last row, so the usual platform is last.
PLATFORMS = {
    "macosx_x86_64": r"macosx_.*_x86_64",
    "macosx_arm64": r"macosx_.*_arm64",
    "win_arm64": r"win_arm64",
    "win_amd64": r"win_amd64",
    "linux_aarch64": r"manylinux.*_aarch64",
    "linux_x86_64": r"manylinux.*_x86_64",
}

Row = dict[str, str]


@dataclass
class File:
    name: str
    version: Version
    build: tuple
    python: str  # such as cp313t
    tag: str  # of its platform


def listed_files() -> list[File]:
    """pip names an index's files only in its log."""
    command = [sys.executable, "-m", "pip", "index", "versions", "-vv", "torch"]
    log = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    names = re.findall(r"^(?!.*yanked).*/(torch-[\w.-]+\.whl)", log, re.MULTILINE)
    files = []
    for name in sorted(set(names)):
        _, version, build, tags = parse_wheel_filename(name)
        tag = min(tags, key=str)
        python = tag.interpreter if tag.abi == "none" else tag.abi
        if version >= OLDEST and not version.is_prerelease:
            files.append(File(name, version, build, python, tag.platform))
    if not files:
        sys.exit("pip's log names no wheel of torch")
    return files


def minor_of(version: Version) -> str:
    return f"{version.major}.{version.minor}"


def python_order(python: str) -> tuple[int, str]:
    return int(re.sub(r"\D", "", python)), python


def facts_of(program: Path, wheel: Path) -> dict:
    kept = ROOT / "build" / "reference" / f"{wheel.stem}.json"
    if kept.exists() and kept.stat().st_mtime > program.stat().st_mtime:
        return json.loads(kept.read_text())
    text = subprocess.check_output([program, "inspect", "--json", "--exports", wheel], text=True)
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_text(text)
    return json.loads(text)


def channel_of(cuda: str) -> str:
    return "cu" + cuda.replace(".", "")


def floor_of(fact: str | None, tag: str) -> Version:
    """Installers obey the tag and the loader the binaries, so the higher counts."""
    for old, new in {"1": "_2_5", "2010": "_2_12", "2014": "_2_17"}.items():
        tag = tag.replace(f"manylinux{old}_", f"manylinux{new}_")
    tagged = ".".join(tag.split("_")[1:3])
    return max(Version(tagged), Version(minor_of(Version(fact or tagged))))


def row_of(file: File, platform: str, twins: list[File], facts: dict) -> Row:
    row = {"torch": minor_of(file.version), "channel": "cpu", "platform": platform}
    row |= {"on_pypi": "yes", "source": "wheel"}
    if facts["accelerator"] == "cuda":
        row["channel"] = channel_of(facts["cuda"])
        row |= {key: " ".join(facts[key]) or "none" for key in ("sass", "ptx")}
    elif facts["accelerator"] != "none":
        sys.exit(f"{file.name} is read as neither a CUDA build nor a CPU build")
    if platform.startswith("linux"):
        row["cxx11abi"] = facts["labels"]["cxx11abi"]
    if not platform.startswith("win"):
        column = "glibc" if platform.startswith("linux") else "macos"
        floor = floor_of(facts[column], file.tag)
        row[column] = str(floor)
        twins = [twin for twin in twins if floor_of(None, twin.tag) <= floor]
    row["pythons"] = " ".join(sorted({twin.python for twin in twins}, key=python_order))
    return row


def listed_channels(wheel: Path, own: Row) -> list[Row]:
    """The release's other channels on that platform, if it lists them."""
    with zipfile.ZipFile(wheel) as archive:
        module = ast.parse(archive.read("torch/cuda/__init__.py"))
    arch = own["platform"].removeprefix("linux_")
    sass = {}
    for node in module.body:
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.target) == CHANNELS:
            for cuda, arches in ast.literal_eval(node.value).items():
                # Before torch 2.13, one set mixed the architectures.
                codes = sorted(arches.get(arch, ())) if isinstance(arches, dict) else []
                sass[channel_of(cuda)] = " ".join(f"{code / 10:.1f}" for code in codes)
    # A list that is wrong about its own wheel is out of date.
    if sass.pop(own["channel"], "") != own.get("sass"):
        return []
    shared = {key: own[key] for key in ("torch", "platform", "cxx11abi")}
    return [
        shared | {"channel": channel, "sass": codes, "source": "list in wheel"}
        for channel, codes in sass.items()
        if codes
    ]


def windows_twins(rows: list[Row]) -> list[Row]:
    """PyTorch's RELEASE.md has one list for Linux on x86-64 and Windows, but PTX only on Linux."""
    return [
        {key: row[key] for key in ("torch", "channel", "sass")}
        | {"platform": "win_amd64", "ptx": "none", "source": "as on Linux"}
        for row in rows
        if row["platform"] == "linux_x86_64"
    ]


def key_of(row: Row) -> tuple:
    return list(PLATFORMS).index(row["platform"]), Version(row["torch"]), row["channel"]


def main(program: Path) -> None:
    with TABLE.open(newline="") as table:
        rows = {key_of(row): row for row in csv.DictReader(table, delimiter="\t")}
    files = listed_files()
    last_patches = {minor_of(version): version for version in sorted(f.version for f in files)}
    linked = [facts_of(program, fetch_file(name)) for name in torch_exports.EARLIER_PATCHES]
    for platform, pattern in reversed(PLATFORMS.items()):
        for version in last_patches.values():
            twins = [f for f in files if f.version == version and re.fullmatch(pattern, f.tag)]
            if not twins:
                continue
            # The real tests share the wheels for Python 3.11. pip takes the highest build.
            file = max(twins, key=lambda f: (f.python == "cp311", f.python, f.build))
            print(file.name, flush=True)
            wheel = fetch_file(file.name)
            facts = facts_of(program, wheel)
            if not platform.startswith("macosx"):  # Mach-O's symbols are not read
                linked.append(facts)
            own = row_of(file, platform, twins, facts)
            listed = listed_channels(wheel, own)
            twins_on_windows = windows_twins([own, *listed]) if listed else []
            for row in [own, *listed, *twins_on_windows]:
                rows[key_of(row)] = row
    with TABLE.open("w", newline="") as table:
        writer = csv.DictWriter(table, COLUMNS.split(), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows[key] for key in sorted(rows))
    TABLE.with_name("torch_exports.txt").write_text(torch_exports.text_of(linked))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
