"""Verdicts on real wheels, uploaded with nothing declared, against whether each runs."""

import collections
import csv
import urllib.parse

import pytest

from tests.real.downloads import fetch_file
from tests.support.server import ROOT, run_program


def table(name):
    with (ROOT / "tests/data" / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


MACHINES = {row["machine"]: row["selectors"] for row in table("real-machines.tsv")}


def cells(wheel):
    """Selectors, and whether the wheel runs under them."""
    for machine, selectors in MACHINES.items():
        if wheel.get(machine):
            yield selectors, wheel[machine] == "RUNS"
    for column, runs in (("torch_runs", True), ("torch_fails", False)):
        for torch in wheel[column].split():
            yield f"{MACHINES['with_torch']}&torch={urllib.parse.quote(torch)}", runs


def judge(server, wheel, selectors):
    project = wheel["requirement"].split("==")[0]
    machine = urllib.parse.unquote(selectors)
    answer = server.request("POST", f"/api/v1/match?project={project}", data=machine).json()
    [match] = [
        match
        for match in answer["matches"] + answer["rejected"]
        if match["build"]["sha256"] == wheel["sha256"]
    ]
    is_listed = wheel["sha256"] in server.listed(project, "/" + selectors.replace("&", "/"))
    assert is_listed == (match["verdict"] != "no")
    return match["verdict"], match["reasons"]


def grade(verdict, runs):
    if verdict in ("yes", "jit"):
        return "right" if runs else "wrong fit"
    if verdict == "no":
        return "hidden" if runs else "right"
    return "undecided" if runs else "let through"


def score(start_server, wheel):
    """Each has a repository of its own, so that no other wheel bears on it."""
    server = start_server()
    path = fetch_file(wheel["filename"])
    upload = ["upload", "--url", server.url, path]
    result = run_program(server.program, *upload, env={"WHEELYARD_TOKEN": server.admin})
    assert result.returncode == 0, result.stderr
    for selectors, runs in cells(wheel):
        verdict, reasons = judge(server, wheel, selectors)
        if grade(verdict, runs) != "right":
            print(f"{grade(verdict, runs)}: {wheel['requirement']}, {selectors}: {reasons}")
        yield grade(verdict, runs)


@pytest.mark.parametrize("name", ["real-wheels.tsv", "more-real-wheels.tsv"])
def test_the_score(start_server, name):
    print()
    grades = collections.Counter(g for wheel in table(name) for g in score(start_server, wheel))
    print(f"{name}: {grades.total()} cells: {dict(grades)}")
    assert grades["wrong fit"] == 0
    assert grades["let through"] <= 0.01 * grades.total()
    assert grades["hidden"] <= 0.01 * grades.total()
    assert grades["right"] >= 0.95 * grades.total()
