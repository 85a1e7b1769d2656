import json
import os
import pty
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.server import run_program
from tests.support.wheels import make_wheel


def succeeds(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def upload(server, *arguments):
    env = {"WHEELYARD_TOKEN": server.admin, "WHEELYARD_URL": server.url}
    return run_program(server.program, "upload", *arguments, env=env)


def test_upload_declares_facts_and_adds_a_build_tag(server, tmp_path):
    first, second = (make_wheel(mark=mark).save(tmp_path) for mark in "ab")
    flags = ["--cuda", "9.0", "--cc", "5.2,compute_61", "--label", "jetpack=4.4"]
    assert "/cu90/label.jetpack=4.4/simple/" in succeeds(upload(server, *flags, first))
    refused = upload(server, *flags, second, tmp_path / "missing.whl", first)
    assert refused.returncode == 1
    assert "--build-tag" in refused.stderr and "2 of 3 files" in refused.stderr
    succeeds(upload(server, *flags, "--build-tag", "1", second))
    assert server.files("demo", "/sm75")[1]["filename"] == "demo-1.0-1-py3-none-any.whl"


def test_upload_draws_progress_on_a_terminal(server, tmp_path):
    screen, terminal = pty.openpty()
    command = [
        server.program,
        "upload",
        "--url",
        f"{server.url}/legacy/",
        make_wheel().save(tmp_path),
    ]
    subprocess.run(command, env={"WHEELYARD_TOKEN": server.admin}, stderr=terminal, check=True)
    assert b"100%" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_the_first_start_alone_prints_a_token_and_commands(program, tmp_path):
    def greeting():
        env = {"WHEELYARD_DATA": str(tmp_path / "a/b"), "WHEELYARD_LISTEN": "127.0.0.1:0"}
        with subprocess.Popen([program, "serve"], env=env, stdout=subprocess.PIPE, text=True) as p:
            text = ""
            while "Listening" not in text and p.poll() is None:
                text += p.stdout.readline()
            p.terminate()
        assert p.returncode == 0
        return text

    assert re.search(r"twine upload .* -p wy_\w+ .*pip install --index-url", greeting(), re.S)
    assert "wy_" not in greeting()


def test_tokens_are_stored_hashed_and_can_be_revoked(server):
    token = server.token("upload", "Demo_*")
    assert re.fullmatch(r"wy_[0-9a-f]{48}", token)
    assert all(token.encode() not in path.read_bytes() for path in server.data.glob("catalog*"))
    assert re.search(r"2 +upload +demo-\*", succeeds(server.command("token", "list")))
    assert server.post(make_wheel("demo-x"), token=token).status_code == 200
    succeeds(server.command("token", "revoke", "2"))
    assert server.post(make_wheel("demo-x"), token=token).status_code == 401


def test_administration_beside_a_running_server(server):
    dist = server.publish(make_wheel(), cuda="9.0")
    succeeds(server.command("yank", dist.sha256, "--reason", "slow"))
    assert server.files("demo")[0]["yanked"] == "slow"
    succeeds(server.command("yank", dist.sha256, "--undo"))
    assert server.files("demo")[0]["yanked"] is False

    flags = ["--level", "unstable", "--project", "demo", "--cuda", "9.0", "--text", "Crashes"]
    number = succeeds(server.command("advisory", "add", *flags)).strip()
    assert server.listed("demo") == []
    succeeds(server.command("advisory", "change", number, "--text-zh", "崩溃"))
    assert server.files("demo", "/cu90")[0]["yanked"] == "Crashes 崩溃"
    assert re.search("demo +cuda=9.0 +Crashes", succeeds(server.command("advisory", "list")))
    succeeds(server.command("advisory", "remove", number))
    assert server.listed("demo") == [dist.sha256]

    succeeds(server.command("project", "set", "demo", "--status", "deprecated", "--fallback"))
    [project] = json.loads(succeeds(server.command("project", "list", "--json")))["projects"]
    assert (project["status"], project["fallback"], project["builds"]) == ("deprecated", True, 1)
    assert "--refresh" in server.command("delete", dist.sha256).stderr
    succeeds(server.command("project", "forget", "demo"))
    assert server.get("/simple/demo/").status_code == 404


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("serve --listen 8080", 1, "HOST:PORT"),
        ("serve --max-upload lots", 1, "lots"),
        ("serve --upstream http://user:hunter2@127.0.0.1/simple", 1, "credentials"),
        ("serve --base-url https://a.example/x --upstream https://a.example/x/simple", 1, "back"),
        ("serve --tls-key /dev/null", 1, "/dev/null"),
        ("serve --prot 80", 2, "--prot"),
        ("token create", 2, "--scope"),
        ("token create --scope root", 1, "root"),
        ("token list", 1, "no repository"),
        ("yank", 2, "BUILD"),
        ("tokn", 2, "tokn"),
    ],
)
def test_mistakes_are_named(program, tmp_path, arguments, status, cause):
    env = {"WHEELYARD_DATA": str(tmp_path / "data"), "WHEELYARD_LISTEN": "127.0.0.1:0"}
    result = run_program(program, *arguments.split(), env=env)
    assert (result.returncode, cause in result.stderr) == (status, True), result.stderr
    assert "hunter2" not in result.stderr


def test_an_upstream_that_is_the_listening_address_is_refused(server):
    server.stop()
    port = server.url.rsplit(":", 1)[1]
    flags = ["--listen", f"127.0.0.1:{port}", "--upstream", f"http://localhost:{port}/simple/"]
    assert "points back" in server.command("serve", *flags).stderr
    server.start()


def test_a_newer_data_format_is_refused(program, tmp_path):
    succeeds(run_program(program, "token", "create", "--scope", "read", "--data", tmp_path))
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as database:
        database.execute("PRAGMA user_version = 999")
    assert "newer wheelyard" in run_program(program, "token", "list", "--data", tmp_path).stderr


def test_every_command_has_help(program):
    commands = re.findall(
        r"^  ([a-z]+(?: [a-z]+)?)  ", succeeds(run_program(program, "--help")), re.M
    )
    assert len(commands) >= 16
    for command in commands:
        help_text = succeeds(run_program(program, *command.split(), "--help"))
        assert help_text.startswith(f"Usage: wheelyard {command} ")
