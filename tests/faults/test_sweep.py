"""Every fault point of every operation. tests/e2e/storage/test_faults.py takes a sample."""

from collections import Counter

import pytest

from tests.support.faults import FAULTY_RELEASE
from tests.support.scenarios import SCENARIOS
from tests.support.sweep import MODES, Sweep


@pytest.mark.parametrize("mode", MODES, ids=lambda mode: mode.name.lower())
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_point(name, mode, tmp_path):
    sweep = Sweep(SCENARIOS[name], FAULTY_RELEASE, tmp_path)
    calls = Counter(point.split()[0] for point in sweep.points)
    assert calls["write"] and calls["sync"]
    for point in range(1, len(sweep.points) + 1):
        sweep.run(mode, point)
    print(f"{name}: {len(sweep.points)} points {dict(calls)}")
