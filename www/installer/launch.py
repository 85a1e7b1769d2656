# The start of `wheelyard install` and `pin`; server/cli/install.c is the other end of its socket.
# It makes sure of an environment, reports the user's indexes, and runs the installer that it gets.
import json
import os
import shutil
import signal
import socket
import sys
import sysconfig
import tempfile

from .console import Failure, capture, native, output_of, say
from .indexes import configured_for_pip, describe_access, pip_folder

MYPY = False
if MYPY:
    from typing import Any, Dict  # noqa: F401


def interrupt(*_):
    # type: (Any) -> None
    """Ctrl-C comes from the terminal and from wheelyard, and must not cut the clean-up short."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def takes_packages():
    # type: () -> bool
    """Would pip install into this Python?"""
    if sys.prefix != getattr(sys, "base_prefix", sys.prefix):
        return True
    marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    may_break = configured_for_pip().get("break-system-packages", "").lower()
    return bool(pip_folder()) and (
        not os.path.exists(marker) or may_break in ("1", "true", "yes", "on")
    )


def make_environment(folder):
    # type: (str) -> None
    command = [sys.executable, "-m", "venv", folder]
    if output_of("uv", "--version"):
        command = ["uv", "venv", "--no-project", "--python", sys.executable, folder]
    try:
        status, printed = capture(command)
        if status != 0:
            raise Failure("no environment is active, and none can be made:\n" + printed.strip())
    except (Failure, KeyboardInterrupt):
        shutil.rmtree(folder, ignore_errors=True)
        raise


def move_to_new_environment(launch):
    # type: (Dict[str, Any]) -> None
    """This program starts again there, and is told what to remove if it installs nothing."""
    folder = os.path.abspath(".venv")
    if "--dry-run" in launch["arguments"] or "--pin" in launch["arguments"]:
        folder = tempfile.mkdtemp()
    elif os.path.lexists(folder):
        raise Failure("%s is in the way of a new environment; name one with --python" % folder)
    make_environment(folder)
    os.environ["WHEELYARD_LAUNCH"] = json.dumps(dict(launch, is_users=True, made=folder))
    python = folder + "/bin/python"
    os.execv(python, [python] + sys.argv)


def run_installer(launch, descriptor, channel):
    # type: (Dict[str, Any], int, Any) -> None
    access = {} if launch["has_server"] else describe_access(native(launch["index_url"] or ""))
    own = socket.fromfd(descriptor, socket.AF_UNIX, socket.SOCK_STREAM)
    own.sendall(json.dumps(access).encode())
    own.shutdown(socket.SHUT_WR)
    own.close()
    line = channel.readline()
    channel.close()
    if not line:
        sys.exit(1)  # wheelyard says why.
    answer = json.loads(native(line))
    if not launch["has_server"]:
        os.environ["WHEELYARD_TOKEN"] = native(answer["token"])
        os.environ["WHEELYARD_MIRRORS"] = " ".join(access["urls"])
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if direct != "*":
            os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(
                filter(None, [direct, "127.0.0.1"])
            )
    if launch["index_url"]:
        os.environ["PIP_INDEX_URL"] = os.environ["UV_DEFAULT_INDEX"] = native(launch["index_url"])
    sys.argv = ["wheelyard"] + [native(word) for word in launch["arguments"]]
    if launch["index_url"] and "--pin" in sys.argv:  # For the commands that it prints.
        sys.argv.append("--index-url=" + native(launch["index_url"]))
    exec(compile(native(answer["program"]), "install.py", "exec"), {"__name__": "__main__"})


def start():
    # type: () -> None
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if os.environ.get("UV"):  # uvx says where it is.
        os.environ["PATH"] = os.environ.get("PATH", "") + ":" + os.path.dirname(os.environ["UV"])
    descriptor = int(sys.argv[1])
    channel = os.fdopen(descriptor, "rb")
    launch = json.loads(os.environ.pop("WHEELYARD_LAUNCH", "") or native(channel.readline()))
    only_resolves = "--pin" in launch["arguments"] and pip_folder()
    if not (launch["is_users"] or only_resolves or takes_packages()):
        move_to_new_environment(launch)
    made, site = launch.get("made"), sysconfig.get_path("purelib")
    before = os.listdir(site) if made else []
    try:
        run_installer(launch, descriptor, channel)
    finally:
        if made and set(os.listdir(site)) <= set(before + ["__pycache__"]):
            shutil.rmtree(made)
        elif made:
            say("No environment was active, so this made one. Use it with: . .venv/bin/activate")


try:
    start()
except (Failure, EnvironmentError, KeyboardInterrupt) as failure:
    sys.stdout = sys.stderr
    say("wheelyard: %s\nNothing was changed." % (str(failure) or "interrupted"))
    sys.exit(1)
