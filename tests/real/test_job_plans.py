"""What uv resolves for the real jobs, through a cold view, is then judged as a plan."""

import re

import pytest

from tests.real.jobs import JOBS, SYSTEM, on_index_for, run_client
from tests.support.cold import new_server

# The others leave uv without a plan.
RESOLVED = [
    name for name, job in JOBS.items() if job["right"] != "refusal" or job["by_view"] == "no"
]
OLDER = {
    "torch-pascal": "torch 2.7.1, not 2.16.0: it has no code",
    "vllm-535": "vllm 0.19.1, not 0.36.0: newer ones need driver 580",
}


def plan_of(job):
    def work(folder, url):
        view = job["machine"].replace(" ", "/")
        with new_server("--upstream", url) as server:
            index = f"{server.url}/{view}/simple/"
            versions, output = run_client({**job, "installs": ""}, "uv", folder, index)
            assert versions, output
            fields = {
                "machine": f"{job['machine']} {SYSTEM}",
                "require": job["requirements"].split(),
                "members": [{"name": name, "version": str(one)} for name, one in versions.items()],
            }
            return server.request("POST", "/api/v1/plan", json=fields).json()

    return on_index_for(job, work)[0]


@pytest.mark.parametrize("name", RESOLVED)
def test_a_plan_is_refused_only_where_the_job_is(name):
    job = JOBS[name]
    answer = plan_of(job)
    assert answer.get("pending") is False, answer
    notes = [note["text"] for note in answer["notes"]]
    missing = {one["name"]: one["missing"] for one in answer["members"] if one["missing"]}
    print(f"\n{name}: {answer['size'] / 1e6:,.0f} MB", notes, answer["problems"], missing)
    if job["right"] == "refusal":
        [problem] = answer["problems"]
        assert re.search(job["cause"], problem["reason"]) and problem["cure"]
    else:
        assert answer["fits"], answer["problems"]
        assert name not in OLDER or any(text.startswith(OLDER[name]) for text in notes)
