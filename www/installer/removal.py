# Removes what a new install has made redundant, and leaves no file with two owners.
import base64
import csv
import hashlib
import os
import shutil

from .console import Failure, changed, first_group, normalized
from .environment import Distribution, extras_in_marker, installed  # noqa: F401
from .request_lines import project_of
from .resolver import Tool  # noqa: F401

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterable, List, Optional, Sequence, Set, Tuple  # noqa: F401

NEVER_REMOVED = {"pip", "setuptools", "wheel", "uv"}
ALL_EXTRAS = "*"


def users_of(rival):
    # type: (Distribution) -> List[str]
    return [name for name, one in sorted(installed().items()) if one.requires(rival.name)]


def rivals_of(member, members):
    # type: (Any, Sequence[Any]) -> List[Distribution]
    """Other distributions that own the module of one that is asked for."""
    if not member["module"] or not member["asked"]:
        return []
    chosen = [other["name"] for other in members]
    return [
        one
        for name, one in sorted(installed().items())
        if name not in chosen and one.owns(member["module"])
    ]


def check_removable(rival, member):
    # type: (Distribution, Any) -> None
    """Only another edition of the project goes unasked, as faiss-cpu does for faiss-gpu."""
    if users_of(rival):
        objection = "is required by " + ", ".join(users_of(rival))
    elif rival.is_from_a_local_file():
        objection = "came from a local file"
    elif rival.name.split("-")[0] != member["name"].split("-")[0]:
        objection = "is another project"
    else:
        return
    raise Failure(
        "%s would overwrite the module %s of %s, which %s. If that can go, run "
        "'pip uninstall %s' first"
        % (member["name"], member["module"], rival.name, objection, rival.name)
    )


def needed_by(roots, present):
    # type: (Iterable[Tuple[str, str]], Dict[str, Distribution]) -> Set[str]
    """The roots (a name and an extra each) and all that they require, under any other marker."""
    seen, due = set(), list(roots)  # type: Set[Tuple[str, str]], List[Tuple[str, str]]
    while due:
        name, extra = due.pop()
        if name not in present or (name, extra) in seen:
            continue
        seen.add((name, extra))
        for line in present[name].requires_dist():
            if extra == ALL_EXTRAS or extra in (extras_in_marker(line) or {extra}):
                extras = first_group(r"^[\w.-]+\s*\[(.*?)\]", line).split(",")
                due += [(project_of(line), normalized(one.strip())) for one in extras]
    return {name for name, _ in seen}


def needed_by_torch():
    # type: () -> Set[str]
    return needed_by([("torch", "")], installed())


def left_by_torch(needed_before, asked):
    # type: (Set[str], Sequence[str]) -> List[Distribution]
    """An environment does not record which extras were asked for, so all of the others' count."""
    present, needed_now = installed(), needed_by_torch()
    spare = needed_before - needed_now - NEVER_REMOVED - set(asked)
    spare = {name for name in spare if name in present and not present[name].was_requested()}
    others = set(present) - spare - needed_now
    kept = needed_by([(name, ALL_EXTRAS) for name in others], present)
    return [present[name] for name in sorted(spare - kept)]


def has_bytes(distribution, row):
    # type: (Distribution, List[str]) -> bool
    """Is the file the one that this row of its RECORD describes?"""
    path, digest = os.path.join(os.path.dirname(distribution.info), row[0]), hashlib.sha256()
    if not row[1].startswith("sha256="):
        return True
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as source:
        for chunk in iter(lambda: source.read(1 << 20), b""):
            digest.update(chunk)
    return row[1] == "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")


def disown(distribution, paths):
    # type: (Distribution, Set[str]) -> None
    """Never through a hard link, which may lead into a cache."""
    record = distribution.info + "/RECORD"
    rows = [row for row in distribution.record() if row[0] not in paths]
    with open(record + ".new", "w") as target:
        csv.writer(target, lineterminator="\n").writerows(rows)
    getattr(os, "replace", shutil.move)(record + ".new", record)


def remove(tool, leaving):
    # type: (Tool, Sequence[Distribution]) -> List[Distribution]
    """Files that others own too stay. Returns those others whose files have the leavers' bytes."""
    names = sorted({one.name for one in leaving})
    if not names:
        return []
    paths = {row[0] for one in leaving for row in one.record()}
    shared, damaged = set(), []  # type: Set[str], List[Distribution]
    for name, other in sorted(installed().items()):
        rows = [row for row in other.record() if row[0] in paths and name not in names]
        shared.update(row[0] for row in rows)
        if not all(has_bytes(other, row) for row in rows):
            damaged.append(other)
    for one in leaving:
        if any(row[0] in shared for row in one.record()):
            disown(one, shared)
    if not tool.uninstall(names):
        raise Failure("cannot remove " + " ".join(names))
    pins = sorted({"%s==%s" % (one.name, one.version) for one in leaving})
    changed("removed " + " ".join(names), "pip install " + " ".join(pins))
    return damaged
