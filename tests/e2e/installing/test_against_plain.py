"""On generated indexes, the installer is never worse than the resolver that it runs."""

import random
import time

import pytest

from tests.support import comparing
from tests.support.cold import TAG
from tests.support.command_line import HOPPER, PASCAL, User
from tests.support.stacks import gpu_wheel, torch_files
from tests.support.upstream import Answer
from tests.support.wheels import make_wheel

# Each may require only later ones. The first three are asked for.
PROJECTS = ["app", "ext", "tool", "kernels", "torch", "base"]
WITH_GPU_CODE = {"ext", "kernels", "torch"}
RELEASES = range(1, 5)
SEEDS = range(4)


class World:
    """An index, and a file of requirements. An H100 runs all; a GTX 1080 runs what is in `old`."""

    def __init__(self, index, user, seed):
        self.random, self.old = random.Random(seed), set()
        self.files = {}
        for place, name in enumerate(PROJECTS):
            last_for_old_gpus = self.random.choice(RELEASES)
            for release in RELEASES:
                is_old = name not in WITH_GPU_CODE or release <= last_for_old_gpus
                wheel = self.wheel(name, release, PROJECTS[place + 1 :], is_old)
                self.files[name, f"{release}.0"] = index.add(wheel)
                self.old |= {(name, f"{release}.0")} if is_old else set()
        asked = self.random.sample(PROJECTS[:3], self.random.randint(1, 3))
        lines = [name + self.random.choice(["", "", ">=2", "<4"]) for name in asked]
        (user.folder / "wanted.txt").write_text("\n".join(lines))

    def wheel(self, name, release, later, is_old):
        bounds = ["", "", f">={release}", f"<={release}", f"=={release}", f">={release - 1}"]
        requires = [one + self.random.choice(bounds) for one in later if self.random.random() < 0.5]
        version = f"{release}.0"
        if name not in WITH_GPU_CODE:
            return make_wheel(name, version, headers=[f"Requires-Dist: {one}" for one in requires])
        files = torch_files(version) if name == "torch" else None
        return gpu_wheel(name, version, *["6.0"] * is_old, "9.0", requires=requires, files=files)

    def bounds_for_old_gpus(self):
        return "".join(f"{n}!={v}\n" for n, v in self.files if (n, v) not in self.old)


@pytest.fixture
def user(program, index, tmp_path):
    return User(program, tmp_path, index.url)


def choose(user, tool):
    """The options for that resolver, which the environment is given."""
    if tool == "pip":
        user.make_environment(".venv", with_pip=True)
    return [f"--resolver={tool}"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_plan_differs_only_where_it_says_why(user, index, seed):
    world, wanted = World(index, user, seed), ["-r", "wanted.txt"]
    tool = "uv" if seed % 3 else "pip"
    options = [*choose(user, tool), "--dry-run", *wanted]

    user.report_gpus(HOPPER)
    done = comparing.run_installer(user, None, "--verbose", *options)
    plan = None if done.returncode else comparing.plan_in(done.stdout)
    assert plan == comparing.plain_plan(user, tool, *wanted), done.stdout

    user.report_gpus(PASCAL)
    (user.folder / "old.txt").write_text(world.bounds_for_old_gpus())
    if comparing.plain_plan(user, tool, "-c", "old.txt", *wanted) is None:
        cause = "no code" if plan else ""
        comparing.check_refusal(comparing.run_installer(user, None, *options), cause)
        return
    done = comparing.run_installer(user, None, "--verbose", *options)
    assert done.returncode == 0, done.stdout
    older, held = comparing.plan_in(done.stdout), comparing.explained_in(done.stdout)
    assert set(older.items()) <= world.old, done.stdout
    assert older == comparing.plain_plan_held_to(user, tool, held, *wanted), done.stdout
    if set(plan.items()) <= world.old:
        assert older == plan, done.stdout


def contents(folder):
    """Python itself writes the caches of what it imports."""
    paths = [path for path in folder.rglob("*") if "__pycache__" not in path.parts]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


FAILURES = {
    "missing": lambda data: Answer(status=404),
    "cut": lambda data: Answer(data, stop_at=len(data) // 2, has_ranges=False),
    "altered": lambda data: Answer(data[:-1] + b"x"),
}


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_a_refusal_or_a_failed_download_changes_nothing(user, index, tool):
    """Each request would replace torch and `base`, and remove what only the old torch needs."""
    for name in ("base", "old-helper", "last"):
        index.add(make_wheel(name, "1.0"))
    index.add(make_wheel("base", "2.0"))
    for version, targets, requires in (
        ("1.0", ["6.0"], ["base==1.0", "old-helper"]),
        ("2.0", ["6.0"], ["base==2.0"]),
        ("3.0", ["9.0"], ["base==2.0"]),
    ):
        files = torch_files(version)
        index.add(gpu_wheel("torch", version, *targets, requires=requires, files=files))
    requests = [["torch==3.0"], ["torch==2.0", "base==1.0"], ["torch==2.0", "absent"]]
    for name, answer in FAILURES.items():
        file = index.add(make_wheel(name))
        index.host.answers[file.path] = answer(file.source.data)
        requests.append(["torch==2.0", name])
    options = [*choose(user, tool), "--change-torch"]
    user.env |= {"PIP_RETRIES": "0", "UV_HTTP_RETRIES": "0"}
    user.install(*options, "torch==1.0")

    before = contents(user.folder / ".venv")
    for request in requests:
        assert "Nothing was changed" in user.refusal(*options, *request)
        assert contents(user.folder / ".venv") == before, request
    user.install(*options, "torch==2.0", "last")
    assert user.has() == {"torch": "2.0", "base": "2.0", "last": "1.0"}


def test_going_back_many_releases_downloads_only_the_one_that_is_chosen(user, index):
    """After five tries uv asks for older releases in batches, and a view would read them all."""
    for version in ("2.7.1", "2.8.0"):
        index.add(make_wheel("torch", version, TAG))
    for version in range(1, 12):
        pin = "torch==2.8.0" if version > 3 else "torch==2.7.1"
        file = index.add(gpu_wheel("ext", f"{version}.0", "6.0", requires=[pin]))
        file.size = 33 << 20
    index.write("ext")
    assert "ext 3.0" in user.install("--dry-run", "ext")
    fetched = [file.filename for file in index.files if index.host.bytes_sent(file.filename)]
    assert [name[:7] for name in fetched if name.startswith("ext")] == ["ext-3.0"]


def test_it_waits_for_a_slow_index_as_uv_does(user, index):
    """A view gives up on a page before pip's 15 seconds are over. uv waits for 30."""
    index.add(make_wheel("plain"))
    page = index.host.answers["/simple/plain/"]

    def slowly(_):
        index.host.answers["/simple/plain/"] = page
        time.sleep(14)
        return page

    index.host.answers["/simple/plain/"] = slowly
    assert "plain 1.0" in user.install("--dry-run", "plain")


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_torch_is_not_held_back_for_the_newest_of_what_it_pins(user, index, tool):
    for version in ("3.3", "3.4"):
        index.add(make_wheel("triton", version))
    for version, target, requires in (
        ("1.13.1", "6.0", []),
        ("2.7.1", "6.0", ["triton==3.3"]),
        ("2.8.0", "9.0", ["triton==3.4"]),
    ):
        files = torch_files(version)
        index.add(gpu_wheel("torch", version, target, requires=requires, files=files))
    output = user.install(*choose(user, tool), "--dry-run", "--verbose", "triton", "torch")
    assert comparing.plan_in(output) == {"torch": "2.7.1", "triton": "3.3"}, output
