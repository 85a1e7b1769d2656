"""The real jobs as stacks, each on a cold server. What is left to pip is not checked here."""

import re

import pytest

from tests.real.jobs import JOBS, SYSTEM, on_recorded_index, pins, projects_of, versions_of
from tests.support.cold import new_server


def stack_of(job):
    def work(_, url):
        query = {"require": job["requirements"].split()}
        with new_server("--upstream", url) as server:
            for _ in range(20):
                answer = server.request(
                    "POST",
                    "/api/v1/stack",
                    params=query,
                    data=f"{job['machine']} {SYSTEM}",
                ).json()
                # The index records a page that it lacks while the server waits.
                if not answer.get("pending") and "slow" not in answer.get("detail", ""):
                    break
        return answer

    answer, sent = on_recorded_index(work, [*projects_of(job), "torch"])
    print(f"\n{job['job']}: {sum(sent.values()) / 1e6:,.1f} MB fetched")
    assert answer.get("pending") is False, answer
    return answer, sent


@pytest.mark.parametrize("name", JOBS)
def test_a_stack_is_right_the_first_time(name):
    job = JOBS[name]
    answer, sent = stack_of(job)
    if job["right"] == "refusal":
        [conflict] = answer["conflicts"]
        assert re.search(job["cause"], " ".join([conflict["reason"], *answer["suggestions"]]))
        return
    assert not answer["conflicts"]
    builds = [member["build"] for member in answer["builds"]]
    got = versions_of((build["project"], build["version"]) for build in builds)
    right = versions_of(pins(job["right"]))
    assert {p: got[p] for p in right if p in got} == {p: right[p] for p in right if p in got}
    sources = {sdist.rpartition("-")[0] for sdist in job["sdist"].split()}
    for project in projects_of(job):
        assert (project in got) != (project in sources), answer["others"]
    if name == "torch-pascal":
        assert sum(sent.values()) < 25e6
