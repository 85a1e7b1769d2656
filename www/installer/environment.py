# What is installed in this Python.
import csv
import glob
import os
import re
import sys
import sysconfig

from .console import normalized, read_text
from .request_lines import project_of

MYPY = False
if MYPY:
    from typing import Dict, List, Set  # noqa: F401


def extras_in_marker(requirement):
    # type: (str) -> Set[str]
    marker = requirement.partition(";")[2]
    return set(map(normalized, re.findall(r"""\bextra\s*==\s*['"]([^'"]+)""", marker)))


class Distribution(object):
    def __init__(self, info):
        # type: (str) -> None
        self.info = info
        self.name, _, self.version = os.path.basename(info)[: -len(".dist-info")].partition("-")
        self.name = normalized(self.name)

    def record(self):
        # type: () -> List[List[str]]
        return [row for row in csv.reader(read_text(self.info + "/RECORD").splitlines()) if row]

    def shares_namespace(self, module):
        # type: (str) -> bool
        """Its __init__.py does nothing but extend the path, or it is named after its part, as
        backports-zoneinfo is."""
        code = read_text(os.path.join(os.path.dirname(self.info), module, "__init__.py"))
        parts = [re.split("[/.]", row[0])[:2] for row in self.record()]
        return (
            not re.sub(r"""(?s)#[^\n]*|("{3}|'{3}).*?\1""", "", code).strip()
            or bool(re.search("extend_path|declare_namespace", code))
            or any(normalized("-".join(part)) == self.name for part in parts if part[1:] != ["py"])
        )

    def owns(self, module):
        # type: (str) -> bool
        paths = [row[0] for row in self.record()]
        if module + "/__init__.py" in paths:
            return not self.shares_namespace(module)
        return any(re.match(re.escape(module) + r"\.(py|([^/]+\.)?(so|pyd))$", p) for p in paths)

    def requires_dist(self):
        # type: () -> List[str]
        headers = read_text(self.info + "/METADATA").replace("\r", "").partition("\n\n")[0]
        return re.findall(r"(?m)^Requires-Dist: *(.+)", headers)

    def requires(self, project):
        # type: (str) -> bool
        return any(
            project_of(line) == project and not extras_in_marker(line)
            for line in self.requires_dist()
        )

    def was_requested(self):
        # type: () -> bool
        """uv says so of all that it installs."""
        is_marked = os.path.exists(self.info + "/REQUESTED")
        return is_marked and read_text(self.info + "/INSTALLER").strip() != "uv"

    def is_from_a_local_file(self):
        # type: () -> bool
        return '"file:' in read_text(self.info + "/direct_url.json")

    def seems_published(self):
        # type: () -> bool
        """By a manylinux tag. PyTorch's projects have it only in the file's name."""
        tags = read_text(self.info + "/WHEEL")
        is_from_an_index = not os.path.exists(self.info + "/direct_url.json")
        is_renamed = "-linux_" in tags and is_from_an_index and self.requires("torch")
        return "-manylinux" in tags or is_renamed

    def came_from(self, sha256):
        # type: (str) -> bool
        return "/files/%s/" % sha256 in read_text(self.info + "/direct_url.json")


def installed():
    # type: () -> Dict[str, Distribution]
    found = {}  # type: Dict[str, Distribution]
    for folder in reversed(sys.path):
        for info in glob.glob(os.path.join(re.sub(r"([*?[])", r"[\1]", folder), "*.dist-info")):
            found[Distribution(info).name] = Distribution(info)
    return found


def is_externally_managed():
    # type: () -> bool
    marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    return sys.prefix == getattr(sys, "base_prefix", sys.prefix) and os.path.exists(marker)
