# What is installed in this Python, and the tool that changes it.
import csv
import glob
import os
import re
import sys
import sysconfig

from .console import Failure, normalized, output_of, read_text, succeeds
from .guard import Guard
from .server import BASE, HOST, TOKEN, with_token
from .sources import Sources, is_true, settings_of_pip, settings_of_uv

MYPY = False
if MYPY:
    from typing import Dict, List, Sequence  # noqa: F401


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

    def requires(self, project):
        # type: (str) -> bool
        pattern = r"(?m)^Requires-Dist: *([\w.-]+)(?![\w.-])(?!.*\bextra\b)"
        return project in map(normalized, re.findall(pattern, read_text(self.info + "/METADATA")))

    def is_from_a_local_file(self):
        # type: () -> bool
        return '"file:' in read_text(self.info + "/direct_url.json")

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


class Tool(object):
    """pip or uv. `program` is the words before "install"."""

    def __init__(self, work, program, target=()):
        # type: (str, List[str], Sequence[str]) -> None
        self.work, self.program, self.target = work, program, list(target)
        self.name = "uv" if program[0] == "uv" else "pip"
        self.is_old = False  # It ignores $NETRC, and its resolver is the legacy one.
        if self.name == "uv":
            self.settings = settings_of_uv()
        else:
            version = re.findall(r"\d+", output_of(*program + ["--version"]))[:2]
            self.is_old = list(map(int, version)) < [20, 3]
            self.settings = settings_of_pip(program)
        self.lacking = {}  # type: Dict[str, str]
        self.env = dict(os.environ)
        if self.settings.get("proxy"):
            self.move_proxy_to_variables()
        if BASE.startswith("http:"):
            self.env["PIP_TRUSTED_HOST"] = "%s %s" % (self.settings.get("trusted-host", ""), HOST)

    def move_proxy_to_variables(self):
        # type: () -> None
        """pip's own setting knows no exception, so it would cut pip off from the guard. A pip that
        builds an sdist would read it again, so the files of settings become variables too."""
        for key, value in self.settings.items():
            self.env.setdefault("PIP_" + key.upper().replace("-", "_"), value)
        self.env["PIP_CONFIG_FILE"] = os.devnull
        self.env["http_proxy"] = self.env["https_proxy"] = self.settings["proxy"]
        del self.env["PIP_PROXY"]

    def write_netrc(self, sources):
        # type: (Sources) -> None
        """In a URL, the token would show among the processes, and a redirect loses a password."""
        logins = [(source.host,) + source.login for source in sources.all if source.login]
        logins += [(HOST, "__token__", TOKEN)] if TOKEN else []
        if not logins:
            return
        self.env["NETRC"] = os.path.join(self.work, "netrc")
        with open(self.env["NETRC"], "w") as netrc:
            netrc.write(read_text(os.environ.get("NETRC") or os.path.expanduser("~/.netrc")))
            for host, user, password in logins:
                netrc.write("\nmachine %s login %s password %s\n" % (host, user, password or '""'))

    def may_break_system(self):
        # type: () -> bool
        if self.name == "pip":
            return is_true(self.settings.get("break-system-packages", ""))
        return is_true(os.environ.get("UV_BREAK_SYSTEM_PACKAGES", ""))

    def with_token_in_file(self, arguments):
        # type: (Sequence[str]) -> List[str]
        path, urls = (
            os.path.join(self.work, "urls"),
            [url for url in arguments if url.startswith(BASE + "/")],
        )
        with open(path, "w") as listing:
            listing.write("\n".join(map(with_token, urls)))
        return [other for other in arguments if other not in urls] + ["-r", path] * bool(urls)

    def uninstall(self, name):
        # type: (str) -> bool
        consent = ["--yes"] * (self.name == "pip")
        return succeeds(self.program + ["uninstall", name] + self.target + consent, self.env)

    def run(self, action, arguments, view):
        # type: (str, Sequence[str], str) -> bool
        if TOKEN and self.is_old:
            arguments = self.with_token_in_file(arguments)
        sources = Sources(self.settings, arguments, self.work)
        self.write_netrc(sources)
        guard = Guard(view, sources, self.name == "uv", self.is_old)
        self.lacking = guard.lacking
        return guard.run(self.program + [action] + self.target, self.env)


def tool_of_this_python(work):
    # type: (str) -> Tool
    """pip, or else uv."""
    if output_of(sys.executable, "-m", "pip", "--version"):
        tool = Tool(work, [sys.executable, "-m", "pip"])
    elif output_of("uv", "--version"):
        tool = Tool(work, ["uv", "pip"], ["--python", sys.executable])
    else:
        raise Failure("%s has no pip, and uv is missing too" % sys.executable)
    if is_externally_managed() and not tool.may_break_system():
        raise Failure(
            "%s belongs to the system. Make an environment with '%s -m venv env', and give "
            "--python env/bin/python" % (sys.executable, sys.executable)
        )
    return tool
