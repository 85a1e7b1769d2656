# What the user asks for, on the command line and in requirements files.
import os
import re
import shlex

from .console import Failure, first_group, native, normalized

MYPY = False
if MYPY:
    from typing import List  # noqa: F401

NAMED = re.compile(r"[A-Za-z0-9][\w.-]*\s*(\[[^\]]*\])?\s*($|[=<>!~(;])")
NESTED = re.compile(r"(-r|--requirement|-c|--constraint)[\s=]*(.+)")
MAX_NESTING = 10


def lines_of(path):
    # type: (str) -> List[str]
    try:
        with open(path, "rb") as source:
            data = source.read()
    except EnvironmentError as error:
        raise Failure("cannot read %s: %s" % (path, error.strerror))
    try:
        # As on the server, NUL is no text.
        text = native(data.replace(b"\0", b"\xff").decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Failure(
            "%s: line %d is not UTF-8 text; save it as UTF-8 (in PowerShell with Out-File -Encoding"
            " utf8)" % (path, error.object[: error.start].count(b"\n") + 1)
        )
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    return [re.sub(r"(^|\s)#.*", "", line).strip() for line in lines]


class RequestLines(object):
    def __init__(self):
        # type: () -> None
        self.named = []  # type: List[str]
        self.for_pip = []  # type: List[str]

    def add(self, text):
        # type: (str) -> None
        """The server chooses among names. URLs, paths and options are pip's business."""
        if NAMED.match(text) and not text.endswith((".whl", ".tar.gz", ".zip")):
            self.named.append(text)
        elif text.startswith("-"):
            self.for_pip += shlex.split(text.replace("\\", "\\\\"))
        elif text:
            self.for_pip.append(text)

    def add_file(self, path, depth=0):
        # type: (str, int) -> None
        if depth == MAX_NESTING:
            raise Failure("%s is included in a circle" % path)
        for line in lines_of(path):
            nested = NESTED.match(line)
            if not nested:
                self.add(re.sub(r"(^|\s+)--hash.*", "", line))
                continue
            other = os.path.join(os.path.dirname(path), nested.group(2))
            if "-r" in nested.group(1):
                self.add_file(other, depth + 1)
            else:
                self.for_pip += ["-c", other]

    def projects(self):
        # type: () -> List[str]
        return [normalized(first_group(r"^([\w.-]+)", text)) for text in self.named]
