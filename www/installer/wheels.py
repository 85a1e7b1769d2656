# Installs the chosen builds, then what they require, then their patches.
import os
import shutil

from .console import Failure, changed
from .environment import Distribution, Tool, installed  # noqa: F401
from .server import download, url_of

MYPY = False
if MYPY:
    from typing import Any, List, Optional, Sequence  # noqa: F401


class Wheel(object):
    def __init__(self, member):
        # type: (Any) -> None
        self.member, self.build, self.module = member, member["build"], member["module"]
        self.project, self.key = str(self.build["project"]), str(self.build["key"])
        self.sha256 = self.build["sha256"]  # An upstream may list a file without one.
        self.filename = str(self.build["filename"])
        self.patches = [advisory for advisory in self.build["advisories"] if advisory["patch"]]
        # The environment then records which build it has.
        self.url = url_of(self.key, self.filename) + ("#sha256=" + self.key if self.sha256 else "")

    def verify(self):
        # type: () -> None
        download(self.key, self.filename, os.devnull, bool(self.sha256))

    def held(self, tool):
        # type: (Tool) -> str
        """The requirement that keeps it. pip would download a URL again."""
        name = self.project + ("[%s]" % self.member["extras"] if self.member["extras"] else "")
        return name + (" @ " + self.url if tool.name == "uv" else "==" + self.build["version"])


def rivals_of(wheel, wheels):
    # type: (Wheel, Sequence[Wheel]) -> List[Distribution]
    """Other distributions that own the module of one that is asked for."""
    if not wheel.module or not wheel.member["asked"]:
        return []
    chosen = [other.project for other in wheels]
    return [
        one
        for name, one in sorted(installed().items())
        if name not in chosen and one.owns(wheel.module)
    ]


def install_wheels(tool, wheels):
    # type: (Tool, Sequence[Wheel]) -> None
    before = installed()
    rivals = {wheel: rivals_of(wheel, wheels) for wheel in wheels}
    due = [
        wheel
        for wheel in wheels
        if rivals[wheel]
        or wheel.project not in before
        or not before[wheel.project].came_from(wheel.key)
    ]
    # pip and uv check every hash before they change anything, but a rival has to go first.
    for wheel in due if any(rivals.values()) else []:
        wheel.verify()
    for rival in sum(rivals.values(), []):  # type: Distribution
        if not tool.run("uninstall", [rival.name]):
            raise Failure("cannot remove " + rival.name)
        changed("removed " + rival.name, "pip install %s==%s" % (rival.name, rival.version))
    # Forced, since a twin has the same name and version.
    if due and not tool.run(
        "install", ["--force-reinstall", "--no-deps"] + [one.url for one in due]
    ):
        for wheel in due:
            wheel.verify()
        raise Failure("cannot install " + ", ".join(wheel.filename for wheel in due))
    for wheel in due:
        undo = "pip uninstall " + wheel.project
        if wheel.project in before:
            undo += ", then install your build of %s==%s again" % (
                wheel.project,
                before[wheel.project].version,
            )
        changed("installed " + wheel.filename, undo)


def install_rest(tool, wheels, others, index):
    # type: (Tool, Sequence[Wheel], Sequence[str], Optional[str]) -> None
    if not tool.run("install", [wheel.held(tool) for wheel in wheels] + list(others), index):
        raise Failure("cannot install the dependencies")


def apply_patch(wheel, target, patch):
    # type: (Wheel, str, str) -> None
    """Only to a file of its RECORD, and never through a hard link, which may lead into a cache."""
    own = installed().get(wheel.project)
    if not own or ".." in target.split("/") or target not in [row[0] for row in own.record()]:
        raise Failure("cannot patch %s: it is not in the RECORD of %s" % (target, wheel.project))
    path = os.path.join(os.path.dirname(own.info), target)
    shutil.copy(patch, path + ".new")
    shutil.copymode(path, path + ".new")
    getattr(os, "replace", shutil.move)(path + ".new", path)
    changed("patched " + target, "install %s again with pip" % wheel.project)
