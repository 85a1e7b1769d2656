"""An admin adds to the reference tables."""

import pytest

from tests.support.server import ROOT
from tests.support.verdicts import NEW_ABI, assert_verdicts, torch_module, wheel_of
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel


def add(server, folder, table, text):
    (folder / "rows").write_bytes(text.encode())
    return server.command("reference", "add", "--table", table, folder / "rows")


def listed(server, table, *flags):
    return server.command("reference", "list", "--table", table, *flags).stdout


def test_a_running_server_learns_a_gpu_and_forgets_it(server, tmp_path):
    dist = server.publish(make_wheel(), cc="sm_120f")

    def files():
        response = server.get("/gpu=rtx-6090/fit=yes/simple/demo/")
        return response.text.count(dist.sha256) if response.ok else None

    assert files() is None
    assert (
        add(
            server,
            tmp_path,
            "gpus",
            "\ufeffName;Compute_Capability\r\nGeForce RTX 6090;sm_125\r\n\r\n",
        ).returncode
        == 0
    )
    wait_until(lambda: files() == 0)
    assert dist.sha256 not in server.get("/?gpu=rtx-6090&fit=yes").text
    assert (
        add(
            server, tmp_path, "capabilities", "cc\tfirst_cuda\tfamily\n12.5\t13.5\t12.0\n"
        ).returncode
        == 0
    )
    wait_until(files)
    assert dist.sha256 in server.get("/?gpu=rtx-6090").text
    assert listed(server, "gpus", "--added") == "name\tcompute_capability\nGeForce RTX 6090\t12.5\n"
    assert server.command("reference", "reset", "--table", "gpus").stdout == "Rows taken back: 1\n"
    wait_until(lambda: files() is None)
    assert "reference.reset" in server.command("log").stdout


def test_a_row_replaces_the_one_with_its_key(server, tmp_path):
    add(
        server,
        tmp_path,
        "torch",
        "torch,channel,cxx11abi,sass,ptx\n2.8,cu126,true,9.0 12.0,none\n"
        "2.8,cu128,true,9.0,none\n2.8,cu129,true,9.0,none",
    )
    rows = listed(server, "torch").splitlines()
    assert sum(row.startswith("2.8\tcu") and "win_amd64" not in row for row in rows) == 3
    server.stop()
    server.start()
    dist = server.publish(wheel_of({"_c.so": torch_module(NEW_ABI)}, requires=["torch==2.8.*"]))
    assert_verdicts(server, dist, {"cc=8.0": "no", "cc=12.0": "jit"})


@pytest.mark.parametrize(
    ("table", "text", "words"),
    [
        ("gpus", "name,compute_capability\nA,9.0\nB,nine", "line 3: compute_capability is 'nine'"),
        ("gpus", "name,cc\nA,9.0", "its columns are name, compute_capability"),
        ("gpus", "name\nA", "compute_capability is missing"),
        ("gpus", "name,compute_capability\n", "a header and a row"),
        (
            "gpus",
            "name,compute_capability\n" + "".join(f"GPU {n},9.0\n" for n in range(2000)),
            "60 KiB",
        ),
        ("families", "module\tprojects\na\tb", "the tables are gpus, "),
    ],
    ids=["cell", "column", "required", "empty", "large", "table"],
)
def test_a_bad_file_is_refused_whole(server, tmp_path, table, text, words):
    result = add(server, tmp_path, table, text)
    assert result.returncode == 1 and words in result.stderr, result.stderr
    assert listed(server, "gpus", "--added").count("\n") == 1


def test_the_built_in_rows_pass_the_same_checks_unchanged(server, tmp_path):
    tables = (
        add(server, tmp_path, "none", "").stderr.split("the tables are ")[1].strip().split(", ")
    )
    assert {"gpus", "cuda", "torch", "projects"} <= set(tables)
    for table in tables:
        text = (ROOT / f"db/reference/{table}.tsv").read_text()
        result = add(server, tmp_path, table, text)
        assert result.returncode == 0, result.stderr
        assert listed(server, table) == text
