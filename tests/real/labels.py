"""Whether each real wheel runs on each machine, and the grade of a verdict against that.

The labels are model-labelled, without wheelyard. An empty cell is unclear, and is not scored.
With a GPU, a GPU build RUNS if its own GPU code works there: falling back to the CPU is FAILS.
Without one, a build RUNS if it does useful work, or if torch pins it. What the selectors leave
out is no obstacle: the machine has the right Python, system, toolkit, cuDNN, ROCm and torch.
"""

import collections
import csv
import urllib.parse

from tests.support.server import ROOT, run_program


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


WHEELS = table(ROOT / "tests/data/real-wheels.tsv")
MACHINES = {
    row["machine"]: row["selectors"] for row in table(ROOT / "tests/data/real-machines.tsv")
}


def project_of(wheel):
    return wheel["requirement"].split("==")[0]


def view_of(selectors):
    return "/" + selectors.replace("&", "/")


def cells(wheel):
    """Selectors, and whether the wheel runs under them."""
    for machine, selectors in MACHINES.items():
        if wheel.get(machine):
            yield selectors, {"RUNS": True, "FAILS": False}[wheel[machine]]
    for column, runs in (("torch_runs", True), ("torch_fails", False)):
        for torch in wheel[column].split():
            yield f"{MACHINES['with_torch']}&torch={urllib.parse.quote(torch)}", runs


def upload(server, path):
    command = ["upload", "--url", server.url, path]
    result = run_program(server.program, *command, env={"WHEELYARD_TOKEN": server.admin})
    assert result.returncode == 0, result.stderr


def judge(server, wheel, selectors):
    """The verdict on a stored wheel, and its reasons. The view must agree."""
    project, machine = project_of(wheel), urllib.parse.unquote(selectors)
    answer = server.request("POST", f"/api/v1/match?project={project}", data=machine).json()
    [match] = [
        match
        for match in answer["matches"] + answer["rejected"]
        if match["build"]["sha256"] == wheel["sha256"]
    ]
    is_listed = wheel["sha256"] in server.listed(project, view_of(selectors))
    assert is_listed == (match["verdict"] != "no")
    return match["verdict"], match["reasons"]


def grade(verdict, runs):
    if verdict in ("yes", "jit"):
        return "right" if runs else "wrong fit"
    if verdict == "no":
        return "hidden" if runs else "right"
    return "undecided" if runs else "let through"


def score(server, wheel):
    """Counts the grades of a stored wheel's cells, and prints each miss."""
    grades = collections.Counter()
    for selectors, runs in cells(wheel):
        verdict, reasons = judge(server, wheel, selectors)
        mark = grade(verdict, runs)
        grades[mark] += 1
        if mark != "right":
            print(f"{mark}: {wheel['filename']}, {selectors}: {verdict} {reasons}")
    return grades
