"""The long forms of tests/e2e/storage/test_races.py."""

import pytest

from tests.support.faults import FAULTY_RELEASE
from tests.support.repository import Reopened
from tests.support.server import RELEASE, Server
from tests.support.stress import GcRace, assert_sound, end_under_uploads, race_for_one_name


@pytest.mark.parametrize("end", [Reopened.kill, Reopened.stop])
def test_200_endings_under_concurrent_uploads_lose_nothing(tmp_path, end):
    acknowledged = end_under_uploads(RELEASE, tmp_path, end, 200)
    assert acknowledged >= 200
    print(f"{acknowledged} acknowledged files")


def test_100_races_for_one_name(tmp_path):
    server = Server(RELEASE, tmp_path)
    try:
        for version in range(100):
            race_for_one_name(server, str(version))
        assert server.stored_files() == sorted(server.listed("rival"))
        assert_sound(server)
    finally:
        server.stop()


@pytest.mark.parametrize("hold_gc", [True, False], ids=["gc", "upload"])
def test_gc_and_an_upload_meet_at_every_point(hold_gc, tmp_path):
    race = GcRace(FAULTY_RELEASE, tmp_path)
    try:
        points = race.points(hold_gc)
        assert len(points) > 5
        for point in range(1, len(points) + 1):
            race.run(hold_gc, point)
        print(f"{len(points)} points")
    finally:
        race.server.stop()
