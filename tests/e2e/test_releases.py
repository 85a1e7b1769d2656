"""The two promises: a release's programs keep working, and its data opens whole."""

import json
import re

import pytest

from tests.support.format_fixture import unpack
from tests.support.pages import get_page
from tests.support.release_record import OFFLINE, RELEASES, ask, interface
from tests.support.repository import Reopened, query
from tests.support.server import ROOT, run_program
from tests.support.wire import wait_until

UPGRADE_ACTIONS = ("repository.restore", "build.rescan")
UNREAD = "SELECT 1 FROM stale_builds JOIN builds ON id = build WHERE deleted IS NULL"
each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda r: r.name)


def restore(release, server, backup):
    unpack(release, backup)
    (backup / "catalog.sqlite").rename(backup / "backup.sqlite")
    result = run_program(server.program, "restore", backup, "--data", server.data)
    assert result.returncode == 0, result.stderr


@pytest.fixture(params=["folder", "backup"])
def reopened(request, release, program, tmp_path):
    server = Reopened(program, tmp_path, (release / "admin.txt").read_text().strip())
    if request.param == "folder":
        unpack(release, server.data)
    else:
        restore(release, server, tmp_path / "backup")
    server.start(OFFLINE)
    wait_until(lambda: not query(server.data / "catalog.sqlite", UNREAD))
    yield server
    server.stop()


def without_corrections(now, then):
    """The first release's commands kept a twin, and had quotes that cmd.exe misreads."""

    def gist(lines):
        """What is installed by URL is now named in a second command."""
        text = "\n".join(line for line in lines if "--force-reinstall" not in line).replace(
            '"', "'"
        )
        return re.sub(r"'http\S+/(\w+)-([^-]+)-\S+#sha256=\w+'", r"\1==\2", text)

    urls = re.findall(r"http\S+#sha256=\w+", " ".join(then))
    return then if gist(now) == gist(then) and all(url in " ".join(now) for url in urls) else now


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        kept = {key: without_new_keys(now[key], then[key]) for key in now if key in then}
        if "install" in kept:
            kept["install"] = without_corrections(now["install"], then["install"])
        return kept
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_keys, now, then))
    return now


@each_release
def test_its_data_gives_the_same_files_views_and_json(release, reopened):
    answers = dict(map(json.loads, (release / "answers.jsonl").read_text().splitlines()))
    assert sum(question.startswith("/files/") for question in answers) > 8
    for question, then in answers.items():
        now = ask(reopened, question)
        if question == "log":
            now["changes"] = [c for c in now["changes"] if c["action"] not in UPGRADE_ACTIONS]
        assert without_new_keys(now, then) == then, question
    assert reopened.command("check").returncode == 0


@each_release
def test_its_stored_sentences_still_steer_and_are_translated(release, reopened):
    def path(project):
        [build] = reopened.api("GET", f"builds?project={project}")["builds"]
        return f"builds/{build['sha256']}"

    def change(project, facts):
        return reopened.api("PATCH", path(project), {"facts": facts})

    def sources(project):
        return get_page(reopened, f"/{path(project)}/?lang=zh").texts(".sourced", "td")

    assert "本地版本号 +cu90.avx2" in sources("ext")
    assert change("plain", {"cudnn": None})["accelerator"] == "none"
    assert "libtorch" in str(change("ext", {"simd": "avx"})["warnings"])
    assert "libtorch" not in str(change("ext", {"label.torch": "2.1"})["warnings"])
    assert "文件中没有 CUDA 或 ROCm 的迹象" in sources("untouched")


@each_release
def test_its_routes_keys_commands_and_flags_are_all_still_there(release, server):
    then = set((release / "interface.txt").read_text().splitlines())
    assert {line.split()[0] for line in then} == {"route", "key", "command"}
    assert then - interface(server, (ROOT / "server/routes/route_table.c").read_text()) == set()
