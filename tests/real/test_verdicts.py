"""Verdicts on real wheels, uploaded with nothing declared, against whether each runs.

ONLY_WHEELS is a regular expression that picks wheels by file name. WHEEL_TABLE names another
table of labels.
"""

import collections
import os
import re
import shutil
from pathlib import Path

from tests.real import labels
from tests.real.downloads import fetch_file


def chosen_wheels():
    """Each with its file."""
    other = os.environ.get("WHEEL_TABLE")
    for wheel in labels.table(Path(other)) if other else labels.WHEELS:
        name = wheel["filename"]
        if re.search(os.environ.get("ONLY_WHEELS", ""), name):
            yield wheel, fetch_file(name)


def test_the_score(start_server):
    print()
    grades = collections.Counter()
    for wheel, path in chosen_wheels():
        # Each has a repository of its own, so that no other wheel bears on it.
        server = start_server()
        labels.upload(server, path)
        grades += labels.score(server, wheel)
        server.stop()
        shutil.rmtree(server.data)
    print(f"{grades.total()} cells: {dict(grades)}")
    assert grades["wrong fit"] == 0
    assert grades["hidden"] <= 0.005 * grades.total()
    assert grades["let through"] <= 0.01 * grades.total()
    assert grades["right"] >= 0.98 * grades.total() > 0
