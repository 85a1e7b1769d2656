# The options, and the order of the steps.
import argparse
import os
import re
import shutil
import sys
import tempfile

from .bundles import Bundle
from .console import Failure, agrees, say, say_changes, succeeds
from .environment import Tool, installed, tool_of_this_python
from .machine import describe_machine
from .plan import choose_stack, say_wheel
from .request_lines import RequestLines
from .server import BASE, ask, download, open_url
from .trial import Trial, say_loader_step
from .wheels import Wheel, apply_patch, check_removable, install_wheels, rivals_of

MYPY = False
if MYPY:
    from typing import Any, List, Sequence  # noqa: F401


def read_options(arguments):
    # type: (Sequence[str]) -> Any
    parser = argparse.ArgumentParser(
        prog="curl -fsS %s/install.py | python -" % BASE.replace("%", "%%"),
        usage="%(prog)s [OPTIONS] REQUIREMENT...",
        epilog="A private server's token goes in WHEELYARD_TOKEN.",
    )
    add = parser.add_argument
    add(
        "-r",
        "--requirement",
        metavar="FILE",
        action="append",
        default=[],
        help="take them from a file",
    )
    add(
        "--change-torch",
        action="store_true",
        help="replace the installed torch, and what requires it",
    )
    add("-y", "--yes", action="store_true", help="do not ask, nor before a diagnosis")
    add("--dry-run", action="store_true", help="show the plan, and stop")
    add("--python", metavar="PATH", help="install into this Python")
    add(
        "--prefix",
        metavar="FOLDER",
        type=os.path.abspath,
        help="put bundles there, not in /usr/local",
    )
    add(
        "--bundles-only",
        action="store_true",
        help="install the builds' bundles, but not the builds",
    )
    add(
        "--select",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="say what cannot be detected",
    )
    add(
        "--guard",
        nargs=argparse.REMAINDER,
        help="followed by a view's path and a command of pip or uv: only run that command, with "
        "this server's names from that view alone, and all others from your usual index",
    )
    options, options_left = parser.parse_known_args(arguments)
    if options.guard is not None:
        return options
    options.requested = RequestLines()
    for word in options_left:
        if word.startswith("-"):
            raise Failure("unknown option %s; see --help" % word)
        options.requested.add(word)
    for path in options.requirement:
        options.requested.add_file(path)
    if not options.requested.named:
        raise Failure("name a project; see --help")
    return options


def hand_over(python, work):
    # type: (str, str) -> bool
    """This program may have come through a pipe, so the other Python gets a new copy."""
    path = os.path.join(work, "install.py")
    with open(path, "wb") as copy:
        copy.write(open_url(BASE + "/install.py").read())
    try:
        return succeeds([python, path] + sys.argv[1:] + ["--python="])
    except EnvironmentError:
        raise Failure("that Python is not there; name one with --python")


class Installation(object):
    def __init__(self, options, work):
        # type: (Any, str) -> None
        self.options, self.work = options, work
        views = re.findall(r"(?:^|[ /])view=([\w.-]+)", " ".join(options.select))
        given = options.select + [ask("views/" + name)["selectors"] for name in views]
        self.is_gpu_here = not re.search(r"\b(gpu|cc|gfx|accelerator)=", " ".join(given))
        self.machine = describe_machine(options.select, given)
        self.choose(False)

    def choose(self, inspects):
        # type: (bool) -> None
        options, self.is_inspected = self.options, inspects
        self.answer = choose_stack(options.requested, self.machine, options.change_torch, inspects)
        self.wheels = [Wheel(member) for member in self.answer["builds"]]
        self.bundles = []  # type: List[Bundle]
        for described in [one for wheel in self.wheels for one in wheel.build["bundles"]]:
            if described["sha256"] not in [bundle.sha256 for bundle in self.bundles]:
                self.bundles.append(Bundle(described, options.prefix))
        self.folders = [path for one in self.bundles for path in (one.dest, one.dest + "/lib")]

    def unread(self):
        # type: () -> List[Wheel]
        return [one for one in self.wheels if one.member["unread"]]

    def have_inspected(self):
        # type: () -> bool
        """True if the choice has changed by that."""
        before = [wheel.filename for wheel in self.wheels]
        for wheel in self.unread():
            say("The server fetches and inspects %s" % wheel.filename)
        if self.unread():
            self.choose(True)
        return before != [wheel.filename for wheel in self.wheels]

    def show(self):
        # type: () -> None
        for wheel in self.wheels:
            say_wheel(wheel)
        for bundle in self.bundles:
            say(
                "Will install %s into %s%s"
                % (bundle.filename, bundle.dest, ", using sudo" * bundle.needs_sudo)
            )
        if self.options.bundles_only:
            return
        self.tool = tool_of_this_python(self.work)
        own, torch = installed().get("torch"), self.answer["torch"]
        if own and self.answer["keeps_torch"]:
            say("Will keep torch " + torch)
        elif own and torch:
            say("Will replace torch %s with %s" % (own.version, torch))
        for wheel in self.wheels:
            for rival in rivals_of(wheel, self.wheels):
                check_removable(rival, wheel)
                say("Will remove %s, which also has the module %s" % (rival.name, wheel.module))
            for advisory in wheel.patches:
                say("Will patch " + advisory["target"])
        say("Will install into %s with %s" % (sys.executable, self.tool.name))
        if self.unread() and not self.is_inspected:
            say("Will choose again when the server has inspected its upstreams' files")
        if self.others():
            say("Will leave to %s: %s" % (self.tool.name, " ".join(self.others())))

    def others(self):
        # type: () -> List[str]
        return list(self.answer["others"] + self.options.requested.for_pip)

    def download_files(self):
        # type: () -> None
        files = [(bundle.sha256, bundle.filename) for bundle in self.bundles]
        for wheel in [] if self.options.bundles_only else self.wheels:
            files += [
                (one["patch"]["sha256"], one["target"].split("/")[-1]) for one in wheel.patches
            ]
        for sha256, filename in files:
            download(sha256, filename, os.path.join(self.work, sha256))

    def install(self):
        # type: () -> None
        self.download_files()
        if not self.options.bundles_only:
            install_wheels(self.tool, self.wheels, self.others(), self.answer["index_url"])
        for bundle in self.bundles:
            bundle.install(self.work)
        if self.options.bundles_only:
            return
        for wheel in self.wheels:
            for advisory in wheel.patches:
                patch = os.path.join(self.work, advisory["patch"]["sha256"])
                apply_patch(wheel, advisory["target"], patch)

    def try_out(self):
        # type: () -> List[str]
        """Returns the folders that the loader has to be told of."""
        own = [self.options.prefix + "/lib"] if self.options.prefix else []
        trial, machine = (
            Trial(self.work, self.folders + own, self.options.yes),
            self.answer["machine"],
        )
        asked = [wheel for wheel in self.wheels if wheel.member["asked"]]
        for wheel in asked:
            if wheel.module:
                trial.import_module(wheel.project, wheel.module, wheel.member["needs_torch"])
        uses_torch = any(one.member["needs_torch"] or one.project == "torch" for one in self.wheels)
        if uses_torch and self.is_gpu_here and (machine["cc"] or machine["gfx"]):
            trial.use_gpu(asked[0].project)
        if not any(wheel.module for wheel in asked):
            say("Installed.")
        return trial.found


def run_guarded(words, work):
    # type: (List[str], str) -> bool
    words = [word for word in words if word != "--python="]  # install.sh adds that.
    size = 3 if words[1:3] == ["uv", "pip"] else 2
    if len(words) <= size or words[size - 1] != "pip" or not re.match("/.*simple/$", words[0]):
        raise Failure("write it as in: --guard /simple/ pip install NAME")
    return Tool(work, words[1:size]).run(words[size], words[size + 1 :], BASE + words[0])


def confirm(options):
    # type: (Any) -> None
    if not options.yes and not agrees("Go ahead?"):
        raise Failure("not confirmed; without a terminal, use --yes")


def run(work):
    # type: (str) -> bool
    options = read_options(sys.argv[1:])
    if options.guard is not None:
        return run_guarded(options.guard, work)
    if options.python:
        return hand_over(options.python, work)
    installation = Installation(options, work)
    installation.show()
    if options.dry_run:
        return True
    confirm(options)
    if installation.have_inspected():
        say("Inspection has changed the plan.")
        installation.show()
        confirm(options)
    installation.install()
    folders = installation.folders if options.bundles_only else installation.try_out()
    if folders:
        say_loader_step(folders)
    return True


def main():
    # type: () -> int
    work = tempfile.mkdtemp()
    try:
        return 0 if run(work) else 1
    except (Failure, EnvironmentError, KeyboardInterrupt) as failure:
        sys.stdout = sys.stderr
        say("wheelyard: %s" % (str(failure) or "interrupted"))
        say_changes()
        return 1
    finally:
        shutil.rmtree(work, ignore_errors=True)


sys.exit(main())
