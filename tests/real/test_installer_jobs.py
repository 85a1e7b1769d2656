"""The real jobs, by the installer, each cold: from a new server, and with none and a new cache."""

from contextlib import ExitStack

import pytest

from tests.real.jobs import JOBS, on_index_for, pins
from tests.support import comparing
from tests.support.cold import new_server
from tests.support.command_line import User
from tests.support.server import RELEASE

GPUS = {
    "gtx-1080": "NVIDIA GeForce GTX 1080, 6.1",
    "v100": "Tesla V100-SXM2-32GB, 7.0",
    "a100": "NVIDIA A100-SXM4-80GB, 8.0",
    "rtx-5090": "NVIDIA GeForce RTX 5090, 12.0",
}


def set_up_machine(user, job):
    """Stand-ins for what is detected. Returns the options for the rest."""
    machine = dict(word.split("=") for word in job["machine"].split())
    if machine["gpu"] == "none":
        user.stand_in("nvidia-smi", "exit 9")
    else:
        user.report_gpus(f"{GPUS[machine['gpu']]}, {machine['driver']}")
    if toolkit := machine.get("toolkit"):
        user.stand_in("nvcc", f"echo 'Cuda compilation tools, release {toolkit}, V{toolkit}.89'")
    return [f"--select=torch={machine['torch']}"] if "torch" in machine else []


@pytest.mark.parametrize("has_server", [True, False], ids=["server", "alone"])
@pytest.mark.parametrize("name", JOBS)
def test_the_installer_does_a_job_right_the_first_time(name, has_server):
    job = JOBS[name]
    requirements, is_refusal = job["requirements"].split(), job["right"] == "refusal"

    def work(folder, index):
        user = User(RELEASE, folder, index)
        options = ["--dry-run", *set_up_machine(user, job), *["--verbose"] * (not is_refusal)]
        with ExitStack() as stack:
            url = stack.enter_context(new_server("--upstream", index)).url if has_server else None
            done = comparing.run_installer(user, url, *options, *requirements)
        return done, job["plain_uv"] == "same" and comparing.plain_plan(user, "uv", *requirements)

    (done, plain), sent = on_index_for(job, work)
    print(f"\n{name}: {sum(sent.values()) / 1e6:,.0f} MB fetched")
    if is_refusal:
        print(done.stdout)
        comparing.check_refusal(done, job["cause"])
        return
    assert done.returncode == 0, done.stdout
    plan, right = comparing.plan_in(done.stdout), dict(pins(job["right"]))
    assert {project: plan.get(project) for project in right} == right, done.stdout
    if job["plain_uv"] == "same":
        assert plan == plain, done.stdout
