# Installs builds that run on this machine, as a stack, with their bundles and patches.
# It describes the machine; pip or uv resolves through the machine's view, and the server judges.
# It runs on Python 2.7 and 3.5 too, which old builds need, so its types are comments.
import sys

# The user's folder is no part of the environment, and could shadow a module.
sys.path = [folder for folder in sys.path if folder]

import os
import re
import subprocess

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Sequence, Tuple  # noqa: F401

WINDOWS = os.name == "nt"
CHANGES = []  # type: List[Tuple[str, str]]
SHOWN = {"details": False}


class Failure(Exception):
    pass


def native(text):
    # type: (Any) -> str
    """Python 2's strings are bytes."""
    if isinstance(text, str):
        return text
    return str(text.decode("utf-8", "replace") if isinstance(text, bytes) else text.encode("utf-8"))


def say(text):
    # type: (str) -> None
    """The server's text may be anybody's, so it cannot steer the terminal."""
    text = re.sub("[\x00-\x09\x0b-\x1f\x7f]", " ", native(text))
    if not isinstance(text, bytes):
        encoding = sys.stdout.encoding or "ascii"
        text = re.sub("[\x80-\x9f]", " ", text).encode(encoding, "replace").decode(encoding)
    sys.stdout.write(text + "\n")
    sys.stdout.flush()


def say_detail(text):
    # type: (str) -> None
    if SHOWN["details"]:
        say(text)


def quoted(text):
    # type: (str) -> str
    return '"' + text + '"' if WINDOWS else "'" + text.replace("'", "'\\''") + "'"


def changed(what, undo):
    # type: (str, str) -> None
    CHANGES.append((what, undo))


def say_changes():
    # type: () -> None
    say("What has changed so far:" if CHANGES else "Nothing was changed.")
    for what, undo in CHANGES:
        say("  %s\n    undo: %s" % (what, undo))


def agrees(question):
    # type: (str) -> bool
    """Standard input may be this program, so answers come from the terminal."""
    try:
        with open("CONOUT$" if WINDOWS else "/dev/tty", "w") as screen:
            screen.write(question + " [y/N] ")
        with open("CONIN$" if WINDOWS else "/dev/tty") as keyboard:
            return keyboard.readline().lower().startswith("y")
    except EnvironmentError:
        return False


def read_text(path):
    # type: (str) -> str
    """Empty if it cannot be read."""
    try:
        with open(path, "rb") as source:
            return native(source.read())
    except EnvironmentError:
        return ""


def capture(command, **options):
    # type: (Sequence[str], Any) -> Tuple[Optional[int], str]
    """Its status, which is None if there is no such program, and all that it printed."""
    try:
        with open(os.devnull) as nothing:
            child = subprocess.Popen(
                command, stdin=nothing, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
            )
            printed = native(child.communicate()[0])
    except EnvironmentError:
        return None, ""
    return child.returncode, printed


def output_of(*command):
    # type: (str) -> str
    """Empty if it fails."""
    status, printed = capture(command)
    return printed.strip() if status == 0 else ""


def succeeds(command, env=None):
    # type: (Sequence[str], Optional[Dict[str, str]]) -> bool
    with open(os.devnull) as nothing:
        return subprocess.call(command, stdin=nothing, env=env) == 0


def first_group(pattern, text):
    # type: (str, str) -> str
    found = re.search(pattern, text, re.MULTILINE)
    return found.group(1) if found else ""


def normalized(name):
    # type: (str) -> str
    return re.sub(r"[-_.]+", "-", name).lower()
