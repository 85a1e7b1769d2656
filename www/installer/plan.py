# Asks the server for a stack, and shows it.
import re

from .console import Failure, say
from .environment import installed
from .request_lines import RequestLines  # noqa: F401
from .server import ask
from .wheels import Wheel  # noqa: F401

MYPY = False
if MYPY:
    from typing import Any, List, Tuple  # noqa: F401

MAX_REJECTED = 5
MAX_WAITS = 100


def say_machine(machine):
    # type: (Any) -> None
    for gpu in machine["gpus"]:
        kind = "compute capability " + gpu["cc"] if gpu["cc"] else gpu.get("gfx")
        kind = "XPU" if gpu.get("xpu") else kind
        if kind:
            say("GPU: %s (%s)" % (gpu["name"] or "unnamed", kind))
    known = sorted("%s=%s" % item for item in machine.items() if isinstance(item[1], str))
    say("Machine: " + " ".join(known))


def say_wheel(wheel):
    # type: (Wheel) -> None
    build = wheel.build
    made_for = "ROCm %s" % build["rocm"] if build["rocm"] else "no known CUDA"
    made_for = "CUDA %s" % build["cuda"] if build["cuda"] else made_for
    made_for = "XPU" if build["accelerator"] == "xpu" else made_for
    title = "Best build" if wheel.member["asked"] else "With it"
    about = [made_for] + (["SHA-256 %.12s" % wheel.sha256] if wheel.sha256 else [])
    about += ["from " + build["upstream"]] if build["upstream"] else []
    say("%s: %s (%s)" % (title, wheel.filename, ", ".join(about)))
    for kind, reason in zip(wheel.member["reason_kinds"], wheel.member["reasons"]):
        if wheel.member["asked"] or kind != "simd-unknown":
            say("  Note: " + reason)
    for library in build["missing"] or []:
        say("  No bundle supplies this, so you must have it: " + library)


def say_rejected(requirement, machine):
    # type: (str, str) -> None
    project, _, versions = re.split(r"([\w.-]+)\s*(\[.*\])?([^;]*)", requirement)[1:4]
    answer = ask("match", [("project", project), ("versions", versions)], machine)
    for match in [] if answer["matches"] else answer["rejected"][:MAX_REJECTED]:
        for reason in match["reasons"]:
            say("Not %s: %s" % (match["build"]["filename"], reason))


def ask_stack(query, machine, inspects):
    # type: (List[Tuple[str, str]], str, bool) -> Any
    """A large download outlasts one request."""
    if not inspects:
        return ask("stack", query, machine)
    for _ in range(MAX_WAITS):
        answer = ask("stack", query + [("inspect", "true")], machine)
        if not answer["pending"]:
            return answer
        say("The server is still fetching")
    raise Failure("the server has not settled on any builds; name the versions that you want")


def ask_for_stack(requested, machine, changes_torch, inspects):
    # type: (RequestLines, str, bool, bool) -> Any
    query = [("require", text) for text in requested.named]
    if not changes_torch:
        answer = ask_stack(query, machine, inspects)
        if answer["keeps_torch"] or not answer["machine"]["torch"]:
            return answer
    # What needs the torch that goes has to be replaced with it.
    for name, distribution in sorted(installed().items()):
        if distribution.requires("torch") and name not in requested.projects():
            if not inspects:
                say("Will also choose %s again, which requires torch" % name)
            query.append(("require", name))
    return ask_stack(query + [("change_torch", "true")], machine, inspects)


def choose_stack(requested, machine, changes_torch, inspects):
    # type: (RequestLines, str, bool, bool) -> Any
    """Whoever asks for torch alone wants one in place of the one that is installed."""
    changes_torch = changes_torch or requested.projects() == ["torch"]
    answer = ask_for_stack(requested, machine, changes_torch, inspects)
    if not inspects:
        say_machine(answer["machine"])
    for conflict in answer["conflicts"]:
        say(conflict["reason"])
        if len(conflict["requirements"]) == 1:
            say_rejected(conflict["requirements"][0], machine)
    for line in answer["questions"] + answer["suggestions"]:
        say(line)
    if not answer["install"]:
        raise Failure("no build of %s was chosen for this machine" % " ".join(requested.named))
    return answer
