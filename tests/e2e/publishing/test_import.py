"""`wheelyard import`, on a copy of tensorflow-osx-build and on collections with faults."""

import shutil

import pytest

from tests.support.osx_builds import CAPABILITIES, CU90, CU92, ROWS
from tests.support.osx_layout import PATCH_TARGET, TABLE, wheel_of, write_layout
from tests.support.server import run_program
from tests.support.wheels import make_sdist, make_wheel


@pytest.fixture
def layout(tmp_path):
    return write_layout(tmp_path / "osx")


def builds(server):
    return {build["sha256"]: build for build in server.api("GET", "builds")["builds"]}


def state(server):
    lists = [server.api("GET", name) for name in ("builds", "bundles", "advisories")]
    return lists, server.stored_files()


def import_with_table(server, folder, *rows, header="File,CUDA,Date"):
    table = folder / "table.csv"
    table.write_text("\n".join([header, *rows]))
    return server.command("import", folder, "--table", table)


def test_one_import_takes_over_tensorflow_osx_build(server, layout):
    result = server.command("import", layout)
    assert result.returncode == 0, result.stderr
    assert "8 published, 0 already known, 0 not placed" in result.stdout
    assert "[8/8] publishing" in result.stderr and "libgomp" not in result.stderr

    found = builds(server)
    assert len(found) == 8
    for row in ROWS:
        build = found[wheel_of(row).sha256]
        assert (build["cuda"], build["cudnn"], build["built"]) == (row.cuda, row.cudnn, row.built)
        assert build["sass"] == CAPABILITIES.split(",")
        assert build["status"] == ("unstable" if row.cuda == "9.2" else "stable")
        assert [bundle["name"] for bundle in build["bundles"]] == ["usr_local_lib"]
        assert build["missing"] == []
        patched = [advisory["target"] for advisory in build["advisories"] if advisory["patch"]]
        assert patched == ([PATCH_TARGET] if row.version == "1.8.0" else [])
    listed = server.listed("tensorflow")
    assert wheel_of(CU90).sha256 in listed and wheel_of(CU92).sha256 not in listed


def test_importing_again_changes_nothing_and_restores_nothing(server, layout):
    assert server.command("import", layout).returncode == 0
    server.api("DELETE", f"builds/{wheel_of(CU92).sha256}")
    server.api("PATCH", f"builds/{wheel_of(CU90).sha256}", {"yanked": "old"})
    server.api("PATCH", f"builds/{wheel_of(ROWS[0]).sha256}", {"facts": {"cudnn": "6"}})
    before = state(server)
    again = server.command("import", layout)
    assert again.returncode == 0, again.stderr
    assert "0 published, 8 already known" in again.stdout and "was deleted" in again.stdout
    assert state(server) == before


def test_a_dry_run_tells_the_plan_and_writes_nothing(server, program, layout, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    arguments = ["import", "--data", tmp_path / "new", layout, "--dry-run"]
    fresh = run_program(program, *arguments, env={"TMPDIR": str(scratch)})
    assert fresh.returncode == 0, fresh.stderr
    assert fresh.stdout.count("Would publish") == 8
    assert "Would add usr_local_lib" in fresh.stdout and "Would attach" in fresh.stdout
    assert not (tmp_path / "new").exists() and not list(scratch.iterdir())

    before = state(server)
    assert server.command("import", layout, "--dry-run").stdout == fresh.stdout
    assert state(server) == before


def test_the_older_twin_keeps_the_name(server, tmp_path):
    twins = [make_wheel(mark=mark) for mark in "ab"]
    newer, older = sorted(twins, key=lambda dist: dist.sha256)
    paths = [dist.save(tmp_path).relative_to(tmp_path) for dist in (newer, older)]
    rows = [f"{paths[0]},10.0,2019-02-01", f"{paths[1]},10.1,2019-01-01"]
    assert import_with_table(server, tmp_path, *rows).returncode == 0
    assert server.listed("demo") == [older.sha256]
    assert builds(server)[older.sha256]["cuda"] == "10.1"


def test_twins_that_nothing_tells_apart_are_held_back(server, tmp_path):
    first, second, plain = make_wheel(mark="a"), make_wheel(mark="b"), make_wheel("plain")
    for dist in (first, second, plain):
        dist.save(tmp_path)
    placed = make_wheel("placed")
    rows = [f"{first.filename},9.0", f"{first.filename},9.2", f"{placed.save(tmp_path).name},9.0"]
    result = import_with_table(server, tmp_path, *rows)
    assert result.returncode == 1
    complaint = next(line for line in result.stderr.splitlines() if "line 3 (" in line)
    assert first.sha256[:12] in complaint and second.sha256[:12] in complaint
    assert "no row in the table" in result.stdout
    assert set(builds(server)) == {plain.sha256, placed.sha256}


def test_two_rows_for_one_file_place_neither(server, tmp_path):
    name = make_wheel().save(tmp_path).name
    result = import_with_table(server, tmp_path, f"{name},9.0", f"{name},9.2")
    assert result.returncode == 1 and "it and line 3 both match" in result.stderr
    assert not builds(server)


def test_a_coarse_row_gets_the_twin_that_is_left(server, tmp_path):
    name = [wheel_of(row).save(tmp_path).name for row in (CU90, CU92)][0]
    result = import_with_table(server, tmp_path, f"{name},9,2018-08-01", f"{name},9.2,2018-07-30")
    assert result.returncode == 0, result.stderr
    assert {b["cuda"]: b["built"] for b in builds(server).values()} == {
        "9.0": "2018-08-01",
        "9.2": "2018-07-30",
    }


def test_faults_are_reported_and_a_corrected_table_finishes_the_job(server, tmp_path):
    linked, dated = wheel_of(CU92).save(tmp_path), make_wheel("dated").save(tmp_path)
    broken = tmp_path / "broken-1.0-py3-none-any.whl"
    broken.write_bytes(b"half a download")
    rows = [f"{linked.name},9.0", f"{dated.name},9.0,01/08/2018", "gone-1-py3-none-any.whl,9.0"]
    result = import_with_table(server, tmp_path, *rows)
    assert result.returncode == 1 and not builds(server)
    for cause in ("binaries link CUDA 9.2", "ambiguous", "no such file", f"placed: {broken.name}"):
        assert cause in result.stderr

    broken.unlink()
    rows = [f"{linked.name},9.2", f"{dated.name},9.0,2018-08-01"]
    assert import_with_table(server, tmp_path, *rows).returncode == 0
    assert len(builds(server)) == 2


def test_rows_without_names_go_by_version_and_python(server, tmp_path):
    old, new = (make_wheel(tag=f"cp{v}-none-any") for v in (27, 36))
    old.save(tmp_path)
    new.save(tmp_path)
    rows = ["1.0.0,2.7,8.0", "1.0,3.6,9.0"]
    assert import_with_table(server, tmp_path, *rows, header="Demo,Python,CUDA").returncode == 0
    assert {s: b["cuda"] for s, b in builds(server).items()} == {
        old.sha256: "8.0",
        new.sha256: "9.0",
    }


def test_a_pypiserver_root_needs_no_table(server, tmp_path):
    wheel, sdist = make_wheel(), make_sdist()
    for dist in (wheel, sdist, wheel.named("demo-1.0-py3-none-any (1).whl")):
        (tmp_path / dist.filename).write_bytes(dist.data)
    (tmp_path / "old-1.0-py2.7.egg").write_bytes(b"egg")
    (tmp_path / f"._{wheel.filename}").write_bytes(b"Finder's")
    (tmp_path / "README").write_text(f'Download\n"{wheel.filename}, then install it\n')
    (tmp_path / "loop").symlink_to(tmp_path)
    result = server.command("import", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "is a copy of" in result.stderr and ".egg is neither" in result.stderr
    assert set(builds(server)) == {wheel.sha256, sdist.sha256}


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_name_in_use_is_reported(server, tmp_path, flags):
    server.publish(make_wheel(mark="first"))
    make_wheel(mark="second").save(tmp_path)
    result = server.command("import", tmp_path, *flags)
    assert result.returncode == 1 and "taken by other bytes" in result.stderr


def test_the_readme_can_be_passed_over(server, layout):
    assert server.command("import", layout, "--no-table").returncode == 0
    assert builds(server)[wheel_of(CU92).sha256]["cudnn"] == "7"


def test_a_patch_goes_to_the_advisory_that_names_its_target(server, layout, tmp_path):
    patch = shutil.move(layout / "patch/_nccl_ops.so", tmp_path / "fixed.so")
    stray = server.command("import", layout, "--patch", f"{patch}=tensorflow/other.so")
    assert stray.returncode == 1 and "no advisory names tensorflow/other.so" in stray.stderr
    assert not any(a["patch"] for a in builds(server)[wheel_of(CU90).sha256]["advisories"])

    assert server.command("import", layout, "--patch", f"{patch}={PATCH_TARGET}").returncode == 0
    assert any(a["patch"] for a in builds(server)[wheel_of(CU90).sha256]["advisories"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "No such file or directory"),
        (["osx/README.md"], "Not a directory"),
        (["osx/patch"], "holds no wheel"),
        (["osx", "--table", "osx/patch/_nccl_ops.so"], "line 1 is not UTF-8 text"),
        (["osx", "--patch", "osx/patch/_nccl_ops.so"], "FILE=TARGET"),
    ],
)
def test_bad_arguments_create_no_repository(program, layout, monkeypatch, arguments, cause):
    monkeypatch.chdir(layout.parent)
    result = run_program(program, "import", "--data", "new", *arguments)
    assert result.returncode == 1 and cause in result.stderr
    assert not (layout.parent / "new").exists()


def put(folder, dist):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / dist.filename).write_bytes(dist.data)
    return dist


@pytest.mark.parametrize(
    ("project", "header", "row"),
    [
        ("tensorflow", "TF,Python,CUDA", "{},3.6,{}"),
        ("tensorflow", "TF version,CUDA", "v{},{}"),
        ("tensorflow-gpu", "GCC,TF,CUDA", "4.8,{},{}"),
        ("tensorflow", "Bazel,TensorFlow,CUDA", "1.8.0,{},{}"),
        ("flash-attn", "Flash-Attn,CUDA", "{},{}"),
    ],
)
def test_the_column_whose_versions_match_the_files_is_their_version(
    server, tmp_path, project, header, row
):
    cudas = {"1.8.0": "9.0", "1.10.0": "9.2", "1.11.0": "9.2"}
    for version in cudas:
        put(tmp_path, make_wheel(project, version, "cp36-cp36m-linux_x86_64"))
    rows = [row.format(*pair) for pair in cudas.items()]
    result = import_with_table(server, tmp_path, *rows, header=header)
    assert result.returncode == 0, result.stderr
    assert {build["version"]: build["cuda"] for build in builds(server).values()} == cudas


@pytest.mark.parametrize("header", ["TF,CUDA", "Version,CUDA"])
def test_a_row_without_a_project_is_not_spread_over_several(server, tmp_path, header):
    put(tmp_path, make_wheel("tensorflow", "1.8.0", "cp36-cp36m-linux_x86_64"))
    put(tmp_path, make_wheel("tensorboard", "1.8.0"))
    result = import_with_table(server, tmp_path, "1.8.0,9.0", header=header)
    assert result.returncode == 1 and "it matches" in result.stderr and not builds(server)


def test_a_table_that_places_no_row_publishes_nothing(server, layout):
    before = state(server)
    result = import_with_table(server, layout, "7.7.0,9.0", header="TF,CUDA")
    assert result.returncode == 1 and "places no row" in result.stderr
    assert state(server) == before


@pytest.mark.parametrize(
    "folders",
    [
        ("v1.8.0_cu90", "v1.8.0_cu92"),
        ("CUDA 9.0/1.8.0", "CUDA 9.2/1.8.0"),
        ("cuda-9_0", "cuda-9_2"),
        ("cuda9/cu90-1.8.0/py", "cuda9/cu92-1.8.0/py"),
        ("tf1.8-cuda9.0-cudnn7", "tf1.8-cuda9.2-cudnn7.1"),
        ("stable", "v1.8.0_cu92"),
    ],
)
def test_a_folders_cuda_settles_twins_without_binaries(server, tmp_path, folders):
    place = dict(zip(("9.0", "9.2"), folders, strict=True))
    wanted = {}
    for row in ROWS:
        dist = make_wheel("tensorflow", row.version, row.tag, mark=row.cuda)
        put(tmp_path / (place[row.cuda] if row.version == "1.8.0" else row.version), dist)
        wanted[dist.sha256] = (row.cuda, row.built)
    result = server.command("import", tmp_path, "--table", TABLE)
    assert result.returncode == 0, result.stderr
    assert {key: (b["cuda"], b["built"]) for key, b in builds(server).items()} == wanted


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("PyTorch", {"torch-2.6": "2.6", "torch2.7": "2.7"}),
        ("ROCm", {"rocm6.2": "6.2", "ROCm_6.4": "6.4"}),
        ("cuDNN", {"cudnn7.0": "7.0", "cudnn7.1": "7.1"}),
        ("SIMD", {"avx": "AVX", "avx2": "AVX2"}),
    ],
)
def test_other_facts_in_a_folders_name_settle_twins(server, tmp_path, heading, cells):
    dists = [put(tmp_path / folder, make_wheel(mark=folder)) for folder in cells]
    rows = [f"{dists[0].filename},{cell},2020-01-0{n}" for n, cell in enumerate(cells.values(), 1)]
    result = import_with_table(server, tmp_path, *rows, header=f"File,{heading},Date")
    assert result.returncode == 0, result.stderr
    assert [builds(server)[dist.sha256]["built"] for dist in dists] == ["2020-01-01", "2020-01-02"]


def test_a_row_is_not_left_with_a_file_whose_folder_denies_it(server, tmp_path):
    right, wrong = (put(tmp_path / name, make_wheel(mark=name)) for name in ("cu92", "cu100"))
    result = import_with_table(server, tmp_path, f"{right.filename},9.2", f"{right.filename},9.0")
    assert result.returncode == 1 and "names another cuda" in result.stderr
    assert list(builds(server)) == [right.sha256]
    rows = [f"{right.filename},9.2", f"cu100/{right.filename},9.0"]
    assert import_with_table(server, tmp_path, *rows).returncode == 0
    assert builds(server)[wrong.sha256]["cuda"] == "9.0"
