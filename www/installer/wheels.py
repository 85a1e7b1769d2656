# Installs the chosen builds, then what they require, then their patches.
import os
import shutil

from .console import Failure, changed
from .environment import Distribution, Tool, installed  # noqa: F401
from .server import download, url_of

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Sequence  # noqa: F401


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

    def named(self):
        # type: () -> str
        return self.project + ("[%s]" % self.member["extras"] if self.member["extras"] else "")

    def is_in(self, environment):
        # type: (Dict[str, Distribution]) -> bool
        return self.project in environment and environment[self.project].came_from(self.key)

    def requirements(self, tool, environment):
        # type: (Tool, Dict[str, Distribution]) -> List[str]
        """pip would download a URL again, and an old one takes no name before it."""
        if tool.name == "pip" and self.is_in(environment):
            return ["%s==%s" % (self.named(), self.build["version"])]
        if tool.is_old:
            return [self.url]
        return ["%s @ %s" % (self.named(), self.url)]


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


def users_of(rival):
    # type: (Distribution) -> List[str]
    return [name for name, one in sorted(installed().items()) if one.requires(rival.name)]


def check_removable(rival, wheel):
    # type: (Distribution, Wheel) -> None
    """Only another edition of the project goes unasked, as faiss-cpu does for faiss-gpu."""
    if users_of(rival):
        objection = "is required by " + ", ".join(users_of(rival))
    elif rival.is_from_a_local_file():
        objection = "came from a local file"
    elif rival.name.split("-")[0] != wheel.project.split("-")[0]:
        objection = "is another project"
    else:
        return
    raise Failure(
        "%s would overwrite the module %s of %s, which %s. If that can go, run "
        "'pip uninstall %s' first"
        % (wheel.project, wheel.module, rival.name, objection, rival.name)
    )


def note_changes(wheels, before):
    # type: (Sequence[Wheel], Dict[str, Distribution]) -> None
    for wheel in wheels:
        undo = "pip uninstall " + wheel.project
        if wheel.project in before:
            undo += ", then install your build of %s==%s again" % (
                wheel.project,
                before[wheel.project].version,
            )
        changed("installed " + wheel.filename, undo)


def install_wheels(tool, wheels, others, view):
    # type: (Tool, Sequence[Wheel], Sequence[str], str) -> None
    """pip and uv resolve all and check every hash before they change anything, so that is first."""
    before = installed()
    rivals = {wheel: rivals_of(wheel, wheels) for wheel in wheels}
    due = [wheel for wheel in wheels if not wheel.is_in(before)]
    wanted = [text for wheel in wheels for text in wheel.requirements(tool, before)]
    is_done = tool.run("install", wanted + list(others), view)
    after = installed()
    note_changes([wheel for wheel in due if is_done or wheel.is_in(after)], before)
    if not is_done:
        for wheel in [] if tool.lacking else due:
            wheel.verify()
        raise Failure("cannot install the builds with all that they require")

    for rival in sum(rivals.values(), []):  # type: Distribution
        if users_of(rival):  # The stack itself has turned out to require it.
            continue
        if not tool.uninstall(rival.name):
            raise Failure("cannot remove " + rival.name)
        changed("removed " + rival.name, "pip install %s==%s" % (rival.name, rival.version))
    # A rival takes shared files with it, and pip keeps a twin, which has the same version.
    again = [
        one.url for one in wheels if rivals[one] or (one.project in before and not one.is_in(after))
    ]
    if again and not tool.run("install", ["--force-reinstall", "--no-deps"] + again, view):
        raise Failure("cannot replace the builds that were installed before")
    extras = [wheel.named() for wheel in wheels if tool.is_old and wheel.member["extras"]]
    if extras and not tool.run("install", extras, view):
        raise Failure("cannot install the extras")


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
