"""What ranges of real wheels give, against what the whole files give."""

import pytest

from tests.real.downloads import fetch_file
from tests.real.labels import MACHINES, WHEELS, cells
from tests.support.parts import PartReader, contradictions

VIEWS = {
    *MACHINES.values(),
    *(selectors.replace("%2B", "+") for wheel in WHEELS for selectors, _ in cells(wheel)),
    *("cuda=11", "cuda=12.4", "cuda=13", "toolkit=13.0", "cudnn=8.9", "cudnn=9.1", "rocm=6.2"),
    *("torch=2.6.0+cpu", "torch=2.8.0+rocm6.4"),
}
PLAIN = [
    "grpcio-1.86.1-cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "lxml-6.2.1-cp311-cp311-manylinux_2_26_x86_64.manylinux_2_28_x86_64.whl",
    "numpy-2.4.6-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "pandas-3.1.2-cp311-cp311-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl",
    "pillow-13.0.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "pyarrow-27.0.0-cp311-cp311-manylinux_2_28_x86_64.whl",
    "scikit_learn-1.9.1-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "scipy-1.17.1-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "sympy-1.14.0-py3-none-any.whl",
]
KIB = 1 << 10


@pytest.fixture
def reader(program, tmp_path, host):
    return PartReader(program, tmp_path / "data", host)


def compare(reader, filename):
    path = fetch_file(filename)
    *parts, whole = reader.read(path, sorted(VIEWS))
    size, refused = path.stat().st_size, list(whole["verdicts"].values()).count("no")
    print(f"\n{filename}: {size >> 20} MiB, refused under {refused} views")
    for depth, part in zip(("directory", "symbols"), parts, strict=True):
        print(
            f"  {depth}: {part['bytes'] / size:.2%} in {part['requests']} requests,"
            f" {list(part['verdicts'].values()).count('no')} refusals"
        )
        assert not contradictions(part, whole)
        assert (part["members"], part["metadata"]) == (whole["members"], whole["metadata"])
    return *parts, whole, size


@pytest.mark.parametrize("filename", [wheel["filename"] for wheel in WHEELS])
def test_a_part_hides_only_what_the_whole_hides(reader, filename):
    directory, symbols, whole, size = compare(reader, filename)
    assert symbols["bytes"] <= 0.04 * size + 1024 * KIB
    if filename.startswith("torch-") and "sass" in whole["facts"]:
        assert "unread" not in directory["facts"]
        for key in ("cuda", "label.cxx11abi"):
            assert directory["facts"][key] == whole["facts"][key]
    if whole["facts"].get("accelerator") != "none" or "torch.imports" in whole["facts"]:
        assert symbols["has_sign"]


@pytest.mark.parametrize("filename", PLAIN)
def test_a_plain_wheel_shows_no_sign_and_costs_little(reader, filename):
    directory, symbols, _, size = compare(reader, filename)
    assert not symbols["has_sign"]
    assert directory["requests"] <= 2 and symbols["requests"] <= directory["requests"] + 2
    assert symbols["bytes"] - directory["bytes"] <= max(0.01 * size, 66 * KIB)
