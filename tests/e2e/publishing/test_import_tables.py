"""Whole tables, as people keep and save them. tests/unit/test_formats.c has the single cells."""

import csv
import io
import re
from datetime import date

import pytest

from tests.support.osx_layout import TABLE, write_layout
from tests.support.server import ROOT, run_program
from tests.support.wheels import make_wheel

LINES = [line for line in TABLE.read_text().splitlines() if line.count("|") > 1]
HEADER, _, *BODY = ([cell.strip() for cell in line.split("|")[:-1]] for line in LINES)


def separated(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def dated(spelling):
    return [[*row[:-1], date.fromisoformat(row[-1]).strftime(spelling)] for row in BODY]


def german():
    rows = [
        [*r[:2], r[2].replace(".", ","), r[3].replace(".", ","), *r[4:]] for r in dated("%d.%m.%Y")
    ]
    return separated([["Übersicht"], [], HEADER, *rows], delimiter=";").encode()


RENAMED = ["Wheel", "TF", "cuda_version", "cuDNN version", "SM", "Build date"]
SAVED = {
    "csv": separated([HEADER, *BODY]).encode(),
    "excel-utf-8": separated([HEADER, *dated("%-m/%-d/%y")]).encode("utf-8-sig"),
    "tabs": separated([HEADER, *BODY], delimiter="\t").encode(),
    "german": german(),
    "old-mac": separated([HEADER, *dated("%b %-d, %Y")], lineterminator="\r").encode(),
    "renamed": separated([r[::-1] for r in [RENAMED, *BODY]], quoting=csv.QUOTE_ALL).encode(),
    "markdown": "\r\n".join(LINES).replace("_", "\\_").encode(),
}


@pytest.fixture(scope="module")
def plan(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    layout = write_layout(folder / "osx")

    def run(table):
        flags = ["--data", folder / "data", "--table", table, "--dry-run"]
        result = run_program(program, "import", layout, *flags)
        assert result.returncode == 0, result.stderr
        lines = [line for line in result.stdout.splitlines() if line.startswith("Would publish")]
        assert len(lines) == 8
        return [(line.split(": line")[0], line.split(", ", 1)[1]) for line in lines]

    return run


@pytest.mark.parametrize("way", SAVED)
def test_other_ways_to_save_a_table_give_the_same_plan(plan, tmp_path, way):
    (tmp_path / "table").write_bytes(SAVED[way])
    assert plan(tmp_path / "table") == plan(TABLE)


@pytest.mark.parametrize(
    ("encoding", "title", "line"),
    [("gbk", "计算能力", 2), ("cp1252", "Übersicht", 2), ("utf-16", "", 1), ("utf-16-le", "", 1)],
)
def test_a_table_in_another_encoding_is_refused(program, tmp_path, encoding, title, line):
    table = tmp_path / "table"
    table.write_bytes(separated([["Builds"], [title], HEADER, *BODY]).encode(encoding))
    flags = ["--data", tmp_path / "data", "--table", table]
    result = run_program(program, "import", write_layout(tmp_path / "osx"), *flags)
    assert result.returncode == 1 and "Published" not in result.stdout
    assert f"{table}: line {line} is not UTF-8 text; save it as UTF-8" in result.stderr


@pytest.mark.parametrize(
    ("column", "cell"), [(2, "#REF!"), (3, "new"), (4, "43325"), (5, "43325"), (5, "2018-02-30")]
)
def test_an_unreadable_cell_is_named_and_holds_back_its_file(program, tmp_path, column, cell):
    spoiled = [*BODY[0][:column], cell, *BODY[0][column + 1 :]]
    (tmp_path / "table").write_text(separated([HEADER, spoiled, *BODY[1:]]))
    flags = ["--data", tmp_path / "data", "--table", tmp_path / "table", "--dry-run"]
    result = run_program(program, "import", write_layout(tmp_path / "osx"), *flags)
    assert (result.returncode, result.stdout.count("Would publish")) == (1, 7)
    assert f"'{cell.lower()}'" in result.stderr and "held back until line 2" in result.stderr


def facts_after_import(server, folder, table, wheels, keys):
    for subfolder, wheel in wheels.items():
        (folder / subfolder).mkdir(parents=True)
        (folder / subfolder / wheel.filename).write_bytes(wheel.data)
    result = server.command("import", folder, "--table", TABLE.with_name(table))
    assert result.returncode == 0, result.stderr
    builds = [server.api("GET", f"builds/{wheel.sha256}") for wheel in wheels.values()]
    return [tuple(build[key] for key in keys) for build in builds]


def test_folders_and_combined_cells(server, tmp_path):
    wheels = {
        "2.2.0/py39/GPU/cuda117avx2": make_wheel("demo", "2.2.0", "cp39-none-win_amd64"),
        "1.4.0/py36/GPU/cuda91sse2": make_wheel("demo", "1.4.0", "cp36-none-win_amd64", mark="gpu"),
        "1.4.0/py36/CPU/avx2": make_wheel("demo", "1.4.0", "cp36-none-win_amd64"),
    }
    keys = ["accelerator", "cuda", "cudnn", "sass", "ptx", "simd"]
    assert facts_after_import(server, tmp_path, "folders-and-combined-cells.md", wheels, keys) == [
        ("cuda", "11.7", "8.4", ["5.0", "8.6"], ["3.5"], "avx2"),
        ("cuda", "9.1", "7.0", ["3.0", "3.5"], [], "sse2"),
        ("none", None, None, None, None, "avx2"),
    ]


def test_links_and_two_tables(server, tmp_path):
    older = make_wheel("demo", "2.0.0", "cp37-cp37m-linux_x86_64")
    wheels = {
        "v2.1-gpu": make_wheel("demo", "2.1.0", "cp38-cp38-linux_x86_64", mark="gpu"),
        "v2.1-cpu": make_wheel("demo", "2.1.0", "cp38-cp38-linux_x86_64"),
        "old": older.named(older.filename.replace("2.0.0", "2.0.0%2Bcu101")),
    }
    keys = ["accelerator", "cuda", "sass", "simd"]
    assert facts_after_import(server, tmp_path, "links-and-two-tables.md", wheels, keys) == [
        ("cuda", "11", ["5.0"], "avx2"),
        ("none", None, None, "sse4"),
        ("cuda", "10.1", None, "avx2"),
    ]


REPORTED = ROOT / "tests/data/reported/tables"
LINUX = "cp312-cp312-linux_x86_64"


def import_reported(server, folder, table, wheels):
    """Takes pairs of a folder and a wheel. Gives the builds, None if left out, and the notes."""
    for subfolder, wheel in wheels:
        (folder / "in" / subfolder).mkdir(parents=True, exist_ok=True)
        (folder / "in" / subfolder / wheel.filename).write_bytes(wheel.data)
    result = server.command("import", folder / "in", "--table", table)
    assert result.returncode == 0, result.stderr
    found = {build["sha256"]: build for build in server.api("GET", "builds")["builds"]}
    return [found.get(wheel.sha256) for _, wheel in wheels], result.stderr


def as_html(markdown):
    def cell(text):
        return "<td>" + re.sub(r"\[(.*?)]\((.*?)\)", r'<a href="\2">\1</a>', text.replace("`", ""))

    lines = ["<!doctype html><title>a < b</title><table>"]
    for line in markdown.splitlines():
        if line.startswith("| "):
            lines.append("<tr>" + "".join(map(cell, line.split("|")[1:-1])))
        elif not line:
            lines.append("</table><TABLE>")
    return "\r\n".join(lines)


@pytest.fixture(params=["markdown", "html"])
def reported(request, server, tmp_path):
    def run(name, wheels):
        text = (REPORTED / name).read_text()
        (tmp_path / "table").write_text(as_html(text) if request.param == "html" else text)
        return import_reported(server, tmp_path, tmp_path / "table", wheels)

    return run


def test_a_torch_column(reported):
    wheels = [(folder, make_wheel(tag=LINUX, mark=folder)) for folder in ("r1", "r2")]
    wheels.append(("r3", make_wheel(version="1.1", tag="cp39-abi3-win_amd64")))
    builds, _ = reported("torch-column.md", wheels)
    assert [build["labels"] for build in builds] == [
        {"torch": "2.7", "cxx11abi": "true"},
        {"torch": "2.8", "cxx11abi": "true"},
        {"torch": "2.9.0+"},
    ]


def test_links_without_a_heading(reported):
    wheels = [
        ("r1", make_wheel(version="1.2.0", tag="cp310-cp310-linux_x86_64")),
        ("r2", make_wheel(version="1.1.0", tag="cp38-cp38-linux_x86_64")),
    ]
    assert [build["simd"] for build in reported("unheaded-links.md", wheels)[0]] == ["avx2", "sse4"]


def test_rows_for_whole_releases(reported):
    cases = [("a", v, p, "12.1") for v in ("2.1.0", "2.2.0") for p in (310, 311)]
    cases += [
        ("b", "2.0.0", 310, "11.8"),
        ("c", "2.0.0", 39, "11.8"),
        ("d", "1.9.0.dev3", 39, "11.2"),
    ]
    wheels = [
        (f"gpu-{f}", make_wheel("demo", v, f"cp{p}-cp{p}-linux_x86_64")) for f, v, p, _ in cases
    ]
    builds, notes = reported("release-rows.md", wheels)
    assert [(b["cuda"], b["sass"]) for b in builds] == [(case[3], None) for case in cases]
    assert [build["simd"] for build in builds] == ["avx2"] * 6 + [None]
    assert "give no fact: GPU '6.0-8.6', GPU '7.x'" in notes


def test_a_folder_of_two_platforms(reported):
    wheels = [
        (f"1.0/py38/CPU/{simd}", make_wheel(tag=f"cp38-cp38-{platform}", mark=simd))
        for simd, platform in (("sse2", "win32"), ("sse2", "win_amd64"), ("avx2", "win_amd64"))
    ]
    builds, _ = reported("folder-of-two-platforms.md", wheels)
    assert [build["simd"] for build in builds] == ["sse2", "sse2", "avx2"]


def test_of_several_links_the_first_is_served(reported):
    wheels = [(f, make_wheel("demo", "1.0+cu128torch2.8", LINUX, mark=f)) for f in ("v0.3", "v0.4")]
    (older, newer), notes = reported("several-links.md", wheels)
    assert older is None and newer["cuda"] == "12.8"
    assert re.search(r"v0.3/demo\S+ is superseded", notes)


def test_twins_that_differ_in_a_feature(reported):
    wheels = [(f, make_wheel(tag="cp39-cp39-linux_x86_64", mark=f)) for f in ("gpu.xla", "gpu")]
    builds, _ = reported("twins-by-feature.md", wheels)
    assert [build["labels"] for build in builds] == [{"xla": "yes"}, {"xla": "no"}]


def test_html_cells_span_rows_and_nothing_is_dropped_in_silence(server, tmp_path):
    wheels = [("", make_wheel(version=version, tag=LINUX)) for version in "1234"]
    one, two, three, four = (wheel.filename for _, wheel in wheels)
    (tmp_path / "README.md").write_text(f"""# Builds for x < y
<table><thead><tr><th>CUDA</th><th>Wheel</th><th></th><th>Size</th></tr></thead>
<tr><td></td><td colspan="3">Newest first</td></tr>
<tr><td rowspan="2">12.4&nbsp;</td><td><a href="{one}"
>get</a></td><td>new!</td><td>1 GB</td></tr>
<tr><td><code>{two}</code><br>{three}</td></tr>
<tr><td>11.8</td><td>{four}</td></tr>
<tr><td>11.8</td><td>{four}</td></tr>
</table>

```
<table><tr><th>CUDA<th>Wheel<tr><td>9.0<td>{one}</table>
```
""")
    builds, notes = import_reported(server, tmp_path, tmp_path / "README.md", wheels)
    assert [build["cuda"] for build in builds] == ["12.4"] * 3 + ["11.8"]
    for said in ("one without a heading, Size", "name no build: 3", "repeat an earlier row: 8"):
        assert said in notes


def test_a_row_by_version_does_not_guess_between_systems(server, tmp_path):
    tags = (LINUX, "cp312-cp312-macosx_11_0_arm64")
    wheels = [("", make_wheel("torch", "2.1", tag)) for tag in tags]
    (table := tmp_path / "table").write_text("PyTorch,CUDA,OS\n2.1,12.1,Ubuntu 22.04\n")
    builds, _ = import_reported(server, tmp_path, table, wheels)
    assert [(build["cuda"], build["labels"]) for build in builds] == [("12.1", {}), (None, {})]
    table.write_text("PyTorch,CUDA\n2.1,12.1\n")
    result = server.command("import", tmp_path / "in", "--table", table)
    assert result.returncode == 1 and "do not tell which is meant" in result.stderr
