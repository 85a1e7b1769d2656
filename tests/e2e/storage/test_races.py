import pytest

from tests.support.faults import FAULTY
from tests.support.repository import Reopened
from tests.support.stress import GcRace, assert_sound, end_under_uploads, race_for_one_name


@pytest.mark.parametrize("end", [Reopened.kill, Reopened.stop])
def test_ending_under_concurrent_uploads_loses_nothing(program, tmp_path, end):
    assert end_under_uploads(program, tmp_path, end, 4) >= 4


def test_racing_uploads_of_one_name_have_one_winner(server):
    for version in ("1", "2", "3"):
        race_for_one_name(server, version)
    assert server.stored_files() == sorted(server.listed("rival"))
    assert_sound(server)


@pytest.mark.parametrize(
    ("hold_gc", "call"), [(True, "unlink ./files/"), (False, "sync ./files/")], ids=["gc", "upload"]
)
def test_gc_and_an_upload_of_the_same_bytes(hold_gc, call, tmp_path):
    """gc is held just before it removes the file, or the upload between naming it and its row."""
    race = GcRace(FAULTY, tmp_path)
    try:
        race.run(hold_gc, race.first_point(hold_gc, call))
    finally:
        race.server.stop()
