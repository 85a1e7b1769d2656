"""`make install`, and what it derives from the program's help."""

import re
import subprocess

import pytest

from tests.support.make import make
from tests.support.server import Server, run_program
from tests.support.wheels import make_wheel


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make(program, "install", f"PREFIX={folder}")
    return folder


def test_the_installed_program_needs_no_checkout(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server = Server(prefix / "bin/wheelyard", tmp_path)
    try:
        assert server.publish(make_wheel()).sha256 in server.get("/simple/demo/").text
        assert "demo" in server.get("/").text
    finally:
        server.stop()


def test_staging_keeps_settings_and_uninstalling_leaves_only_them(program, tmp_path):
    settings = tmp_path / "a stage/etc/wheelyard/settings"
    settings.parent.mkdir(parents=True)
    settings.write_text("WHEELYARD_PRIVATE=true\n")
    stage = tmp_path / "a stage"
    make(program, "install", f"DESTDIR={stage}")
    unit = (stage / "usr/local/lib/systemd/system/wheelyard.service").read_text()
    assert "ExecStart=/usr/local/bin/wheelyard serve\nEnvironmentFile=/etc/wheelyard/" in unit
    make(program, "uninstall", f"DESTDIR={stage}")
    assert files_under(stage) == {"etc/wheelyard/settings", "etc/wheelyard/litestream.yml"}
    assert settings.read_text() == "WHEELYARD_PRIVATE=true\n"


def test_the_manual_and_the_settings_have_all_of_the_help(program, prefix):
    manual = (prefix / "share/man/man1/wheelyard.1").read_text().replace("\\&", "")
    sections = manual.replace("\\-", "-").split('.SS "wheelyard ')[1:]
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", run_program(program, "--help").stdout, re.M)
    assert len(commands) > 20
    for command, section in zip(commands, sections, strict=True):
        text = run_program(program, *command.split(), "--help").stdout
        assert section.startswith(command)
        assert re.findall(r"^\\fB(--\S+)\\fR", section, re.M) == re.findall(
            r"^  (--\S+)", text, re.M
        )

    settings = prefix / "etc/wheelyard/settings"
    variables = re.findall(r"\[(WHEELYARD_\w+)]", run_program(program, "serve", "--help").stdout)
    assert set(variables) <= set(re.findall(r"^#?(\w+)=", settings.read_text(), re.M))
    assert "WHEELYARD_LISTEN" in variables and settings.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("to", "token"),
        ("--v", "--version"),
        ("token ", "create list revoke"),
        ("token re", "revoke"),
        ("token create --s", "--scope"),
        ("token create --scope ", ""),
        ("serve --private --max-u", "--max-upload"),
        ("serve --data ", "a.whl"),
        ("serve --data = ", "a.whl"),
        ("inspect ", "a.whl"),
        ("inspect --j", "--json"),
        ("nonsense ", ""),
    ],
)
def test_bash_completion(prefix, tmp_path, line, offered):
    (tmp_path / "a.whl").touch()
    script = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _wheelyard; echo "${COMPREPLY[*]}"'
    completion = prefix / "share/bash-completion/completions/wheelyard"
    command = ["bash", "-c", script, completion, "wheelyard", *line.split(" ")]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == offered
