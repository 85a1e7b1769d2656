from tests.support.wanderer import Wanderer


def test_seeded_steps_through_every_route_meet_no_failure(server, tmp_path):
    wanderer = Wanderer(server, seed=0)
    wanderer.wander(150, tmp_path)
    assert len(wanderer.hashes) > 20 and server.log.read_text() == ""
