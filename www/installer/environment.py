# What is installed in this Python, and the tool that changes it.
import csv
import glob
import os
import re
import sys
import sysconfig

from .console import Failure, first_group, normalized, output_of, read_text, succeeds
from .server import BASE, HOST, TOKEN

MYPY = False
if MYPY:
    from typing import Dict, List, Optional, Sequence  # noqa: F401


class Distribution(object):
    def __init__(self, info):
        # type: (str) -> None
        self.info = info
        self.name, _, self.version = os.path.basename(info)[: -len(".dist-info")].partition("-")
        self.name = normalized(self.name)

    def record(self):
        # type: () -> List[List[str]]
        return [row for row in csv.reader(read_text(self.info + "/RECORD").splitlines()) if row]

    def owns(self, module):
        # type: (str) -> bool
        """An empty __init__.py is a namespace that many share."""
        own = re.compile(re.escape(module) + r"(/__init__\.py|\.py|\.([^/]+\.)?(so|pyd))$")
        return any(own.match(row[0]) and row[-1] not in ("", "0") for row in self.record())

    def requires_torch(self):
        # type: () -> bool
        pattern = r"^Requires-Dist: (torch)(?![\w.-])(?!.*\bextra\b)"
        return bool(first_group(pattern, read_text(self.info + "/METADATA")))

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


def with_token(url):
    # type: (str) -> str
    return url.replace("://", "://__token__:%s@" % TOKEN, 1)


class Tool(object):
    """pip, or else uv."""

    def __init__(self, work):
        # type: (str) -> None
        pip = re.findall(r"\d+", output_of(sys.executable, "-m", "pip", "--version"))[:2]
        self.name, self.work = "pip" if pip else "uv", work
        self.ignores_netrc = bool(pip) and list(map(int, pip)) < [20, 3]
        if self.name == "uv" and not output_of("uv", "--version"):
            raise Failure("%s has no pip, and uv is missing too" % sys.executable)
        if is_externally_managed() and not self.may_break_system():
            raise Failure(
                "%s belongs to the system. Make an environment with '%s -m venv env', and give "
                "--python env/bin/python" % (sys.executable, sys.executable)
            )
        self.env = dict(os.environ)
        if BASE.startswith("http:"):
            self.env["PIP_TRUSTED_HOST"] = "%s %s" % (os.environ.get("PIP_TRUSTED_HOST", ""), HOST)
        if TOKEN:  # In a URL, it would show among the processes.
            own = read_text(os.environ.get("NETRC") or os.path.expanduser("~/.netrc"))
            self.env["NETRC"] = os.path.join(work, "netrc")
            with open(self.env["NETRC"], "w") as netrc:
                netrc.write("%s\nmachine %s login __token__ password %s\n" % (own, HOST, TOKEN))

    def may_break_system(self):
        # type: () -> bool
        setting = os.environ.get("UV_BREAK_SYSTEM_PACKAGES", "")
        if self.name == "pip":
            settings = output_of(sys.executable, "-m", "pip", "config", "list")
            setting = first_group(r"break-system-packages='(\w+)'", settings)
        return setting.lower() in ("1", "true", "yes", "on")

    def with_token_in_file(self, arguments):
        # type: (Sequence[str]) -> List[str]
        path, urls = (
            os.path.join(self.work, "urls"),
            [url for url in arguments if url.startswith(BASE + "/")],
        )
        with open(path, "w") as listing:
            listing.write("\n".join(map(with_token, urls)))
        return [other for other in arguments if other not in urls] + ["-r", path] * bool(urls)

    def run(self, action, arguments, index=None):
        # type: (str, Sequence[str], Optional[str]) -> bool
        command = ["uv", "pip", action, "--python", sys.executable]
        if self.name == "pip":
            command = [sys.executable, "-m", "pip", action] + ["--yes"] * (action == "uninstall")
        if TOKEN and self.ignores_netrc:
            arguments, index = self.with_token_in_file(arguments), index and with_token(index)
        env = dict(self.env, PIP_INDEX_URL=index, UV_DEFAULT_INDEX=index) if index else self.env
        return succeeds(command + list(arguments), env)
