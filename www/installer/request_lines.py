# What the user asks for, on the command line and in files. pip or uv gets `arguments`, and decides
# what they mean. The rest only helps the server to choose the torch and to word its answers.
import os
import re
import sys

from .console import Failure, first_group, native, normalized, say
from .server import Refusal, post

if sys.version_info[0] >= 3:
    from urllib.parse import unquote, urljoin
    from urllib.request import urlopen
else:
    from urllib import unquote

    from urllib2 import urlopen
    from urlparse import urljoin

MYPY = False
if MYPY:
    from typing import Dict, List  # noqa: F401

NAMED = re.compile(r"[A-Za-z0-9][\w.-]*\s*(\[[^\]]*\])?\s*($|[=<>!~(;])")
NESTED = re.compile(r"(-r|--requirement|-c|--constraint)[\s=]*(.+)")
ARCHIVE = re.compile(r"\.(whl|tar\.gz|tar\.bz2|tgz|zip)$")
# The server reads these, or refuses them by their name.
OTHER_FORMATS = re.compile(r"(?i)\.(toml|lock|ya?ml|py|cfg|json)$|(^|[/\\])Pipfile$")
# uv ignores these options, or takes a name from the first index that has it where pip compares all.
PIPS_OWN = re.compile(r"(^|\s)(--extra-i|--find|-f|--prefer-b|--use-feature|--config-s)")
MAX_NESTING = 10
MAX_FILE_SIZE = 32 << 20
FILES_READ = {}  # type: Dict[str, List[str]]


def project_of(requirement):
    # type: (str) -> str
    return normalized(first_group(r"^\s*([\w.-]+)", requirement))


def filename_of(url):
    # type: (str) -> str
    return unquote(re.split(r"[/\\]", re.sub("[?#].*", "", url))[-1])


def is_named(text):
    # type: (str) -> bool
    return bool(NAMED.match(text)) and not ARCHIVE.search(text.partition(";")[0].strip())


def place_beside(path, other):
    # type: (str, str) -> str
    """Where a file that `path` includes is."""
    if "://" in path or "://" in other:
        return urljoin(path, other)
    return os.path.join(os.path.dirname(path), other)


def read_saved_text(path):
    # type: (str) -> str
    try:
        source = urlopen(path, timeout=120) if "://" in path else open(path, "rb")  # noqa: SIM115
        data = source.read(MAX_FILE_SIZE + 1)
        source.close()
    except EnvironmentError as error:
        raise Failure("cannot read %s: %s" % (path, error.strerror or error))
    if len(data) > MAX_FILE_SIZE:
        raise Failure("%s is larger than %d MiB" % (path, MAX_FILE_SIZE >> 20))
    try:
        # As on the server, NUL is no text.
        return native(data.replace(b"\0", b"\xff").decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Failure(
            "%s: line %d is not UTF-8 text; save it as UTF-8 (in PowerShell with Out-File -Encoding"
            " utf8)" % (path, error.object[: error.start].count(b"\n") + 1)
        )


def as_requirements(path, text):
    # type: (str, str) -> str
    try:
        answer = post("requirements", {"filename": filename_of(path), "text": text})
    except Refusal as refusal:
        raise Failure("cannot take %s: %s" % (path, refusal.detail))
    if answer["format"] == "requirements":
        return text
    for warning in answer["warnings"]:
        say("%s: %s" % (path, warning))
    return "\n".join(answer["lines"])


def without_ignored_options(path, line):
    # type: (str, str) -> str
    """pip passes over an option for the whole file that stands after a name, and uv stops at it."""
    ignored = re.compile(r"\s+(-[if]|--(extra-)?index-url|--find-links|--trusted-host)[\s=]+\S+")
    if line.startswith("-") or not ignored.search(line):
        return line
    say(
        "%s: as in pip, an index after %s is ignored; give it a line of its own"
        % (path, line.split()[0])
    )
    return ignored.sub("", line)


def lines_of(path):
    # type: (str) -> List[str]
    """Each file is read once, since it may be a pipe."""
    if path not in FILES_READ:
        text = read_saved_text(path)
        if OTHER_FORMATS.search(path):
            text = as_requirements(path, text)
        text = re.sub(r"(?m)^\s*#.*", "", "\n".join(text.splitlines()))
        lines = [re.sub(r"(^|\s)#.*", "", line) for line in text.replace("\\\n", "").split("\n")]
        FILES_READ[path] = [without_ignored_options(path, line.strip()) for line in lines]
    return FILES_READ[path]


class RequestLines(object):
    def __init__(self):
        # type: () -> None
        self.arguments = []  # type: List[str]
        self.named = []  # type: List[str]
        self.constraints = []  # type: List[str]
        self.wheels = {}  # type: Dict[str, str]
        self.is_hashed = self.needs_pip = self.upgrades = False

    def add(self, text):
        # type: (str) -> None
        """A requirement, a path or a URL."""
        self.arguments.append(text)
        self.note(text)

    def add_file(self, path, is_constraint=False):
        # type: (str, bool) -> None
        self.arguments += ["-c" if is_constraint else "-r", path]
        self.note_file(path, is_constraint, 0)

    def note(self, line):
        # type: (str) -> None
        place = first_group(r"^(?:[\w.-]+\s*(?:\[.*?\])?\s*@\s*)?(.*?)(\s*;\s.*)?$", line)
        if is_named(line):
            self.named.append(line)
        elif filename_of(place).endswith(".whl"):
            self.wheels[filename_of(place)] = os.path.expandvars(place)

    def note_file(self, path, is_constraint, depth):
        # type: (str, bool, int) -> None
        if depth == MAX_NESTING:
            raise Failure("%s is included in a circle" % path)
        for line in lines_of(path):
            self.is_hashed |= bool(re.search(r"(^|\s)--(hash|require-hashes)\b", line))
            self.needs_pip |= bool(PIPS_OWN.search(line))
            nested, text = NESTED.match(line), re.sub(r"\s+--.*", "", line)
            if nested:
                other = place_beside(path, os.path.expandvars(nested.group(2)).strip("\"'"))
                self.note_file(other, "-c" in nested.group(1), depth + 1)
            elif is_constraint:
                self.constraints += [text] * is_named(text)
            elif not line.startswith("-"):
                self.note(text)

    def projects(self):
        # type: () -> List[str]
        return list(map(project_of, self.named))

    def for_server(self):
        # type: () -> List[str]
        """A URL may hold a password, so the server gets only the wheel's name."""
        return self.named + sorted(self.wheels)
