# Puts a bundle's files in place. Whatever it replaces goes to a backup folder first.
import filecmp
import os
import shutil
import sys
import tarfile
import time

from .console import WINDOWS, Failure, changed, quoted, say, succeeds

MYPY = False
if MYPY:
    from typing import Any, Optional  # noqa: F401

BACKUP = ".wheelyard-backup-%s-%d" % (time.strftime("%Y%m%d-%H%M%S"), os.getpid())


def nearest_folder(path):
    # type: (str) -> str
    """Where a folder really is, or else the nearest above it that exists."""
    while not os.path.isdir(path) and os.path.dirname(path) != path:
        path = os.path.dirname(path)
    return os.path.realpath(path)


def link_of(path):
    # type: (str) -> Optional[str]
    return os.readlink(path) if os.path.islink(path) else None


class Bundle(object):
    def __init__(self, described, prefix):
        # type: (Any, Optional[str]) -> None
        self.sha256, self.filename = described["sha256"], described["filename"]
        self.dest = str(described["dest"])
        if WINDOWS:
            self.dest = os.path.join(prefix or sys.prefix, "Library", "bin")
        elif prefix:
            is_local = self.dest.startswith("/usr/local")
            self.dest = prefix + self.dest[len("/usr/local") if is_local else 0 :]
        self.needs_sudo = not WINDOWS and not os.access(nearest_folder(self.dest), os.W_OK)

    def move(self, source, target):
        # type: (str, str) -> None
        folder = os.path.dirname(target)
        if not self.needs_sudo:
            if not os.path.isdir(folder):
                os.makedirs(folder)
            shutil.move(source, target)
            return
        # A copy belongs to root, which a moved file would not.
        how = ["mv"] if source.startswith(self.dest + "/") else ["cp", "-PR"]
        if not (
            succeeds(["sudo", "mkdir", "-p", folder])
            and succeeds(["sudo"] + how + [source, target])
        ):
            raise Failure("cannot write " + target)

    def place(self, staged, name, inside):
        # type: (str, str, str) -> None
        target, saved = os.path.join(self.dest, name), os.path.join(self.dest, BACKUP, name)
        # Links that are harmless within each bundle can add up to one that leads out.
        folder = os.path.join(nearest_folder(os.path.dirname(target)), "")
        if not folder.startswith(os.path.join(inside, "")):
            raise Failure(
                "%s lies behind a link that leads out of %s; remove that link" % (target, self.dest)
            )
        sudo = "sudo " * self.needs_sudo
        if not os.path.lexists(target):
            changed("added " + target, "%srm %s" % (sudo, quoted(target)))
        elif link_of(staged) == link_of(target) and (
            link_of(staged) or filecmp.cmp(staged, target, False)
        ):
            return
        else:
            self.move(target, saved)
            say("Backed up %s as %s" % (target, saved))
            changed("replaced " + target, "%smv %s %s" % (sudo, quoted(saved), quoted(target)))
        self.move(staged, target)

    def install(self, work):
        # type: (str) -> None
        inside = nearest_folder(self.dest)
        with tarfile.open(os.path.join(work, self.sha256)) as archive:
            for number, member in enumerate(archive):
                parts = member.name.split("/")[1:]
                staged = os.path.join(work, "%s-%d" % (self.sha256, number))
                if ".." in parts or "" in parts or (WINDOWS and set(member.name) & set(":\\")):
                    raise Failure("%s holds the unsafe path %s" % (self.filename, member.name))
                if member.isdir() or not parts:  # The manifest lies beside the top folder.
                    continue
                if member.issym() and not WINDOWS:
                    os.symlink(member.linkname, staged)
                else:
                    source = archive.extractfile(member)  # type: Any
                    with open(staged, "wb") as copy:
                        shutil.copyfileobj(source, copy)
                    os.chmod(staged, member.mode & 0o755)
                self.place(staged, os.path.join(*parts), inside)
