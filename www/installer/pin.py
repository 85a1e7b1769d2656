# `wheelyard pin`: constraints that make plain pip and uv choose what the installer would.
import argparse
import json
import os
import re
import sys

from .console import SHOWN, Failure, output_of, quoted, say
from .machine import describe_target
from .plan import Plan, resolve  # noqa: F401
from .request_lines import RequestLines
from .resolver import choose_tool
from .server import IS_TEMPORARY, ask, post
from .sources import without_login

MYPY = False
if MYPY:
    from typing import Any, List, Sequence, Tuple  # noqa: F401

# What the pins' first line tells of the machine.
TOLD = ("gpu", "cc", "gfx", "driver", "toolkit", "torch", "python", "platform", "arch")
USUAL_GLIBC = "2.36"


def read_pin_options(arguments):
    # type: (Sequence[str]) -> Any
    parser = argparse.ArgumentParser(prog="wheelyard pin")
    for name in ("--requirement", "--constraint", "--select"):
        parser.add_argument(name, action="append", default=[])
    for name in ("--output", "--resolver", "--index-url"):
        parser.add_argument(name)
    for name in ("--pre", "--verbose"):
        parser.add_argument(name, action="store_true")
    options, words = parser.parse_known_args(arguments)
    options.words = words
    if not words and not options.requirement:
        raise Failure("name a project; see --help")
    inputs = map(os.path.realpath, options.requirement + options.constraint)
    if options.output and os.path.realpath(options.output) in inputs:
        raise Failure("%s is read too, so give -o another file" % options.output)
    return options


def python_of(machine):
    # type: (Any) -> str
    return ".".join(re.findall(r"\d+", machine["python"])[:2])


def platform_of(machine):
    # type: (Any) -> Tuple[str, List[str]]
    """As uv names it, and pip's tags."""
    system, arch = machine["platform"], machine.get("arch") or "x86_64"
    is_arm = bool(re.search("arm64|aarch64", system + arch))
    arch = "aarch64" if is_arm else arch
    if system.startswith("win"):
        return arch + "-pc-windows-msvc", ["win_arm64" if is_arm else "win_amd64"]
    if system.startswith("mac"):
        release = (machine.get("macos") or "14").split(".")[0]
        return arch + "-apple-darwin", ["macosx_%s_0_%s" % (release, "arm64" if is_arm else arch)]
    if system.startswith("musl"):
        return arch + "-unknown-linux-musl", [system]
    minor = int((machine.get("glibc") or USUAL_GLIBC).split(".")[1])
    tags = ["manylinux_2_%d" % each for each in range(minor, 4, -1)] + ["manylinux2014", "linux"]
    known = 17 if minor < 28 else 28 if minor < 31 else min(minor, 40)
    return "%s-manylinux_2_%d" % (arch, known), ["%s_%s" % (tag, arch) for tag in tags]


def words_for_target(machine, given, tool_name, work):
    # type: (Any, Sequence[str], str, str) -> List[str]
    """Without any, pip can build an sdist to learn what it requires."""
    words = []
    if python_of(machine) != "%d.%d" % sys.version_info[:2]:
        words += ["--python-version=" + python_of(machine)]
    if re.search(r"\b(platform|arch|glibc|macos)=", " ".join(given)):
        name, tags = platform_of(machine)
        if tool_name == "uv":
            return words + ["--python-platform=" + name]
        words += ["--platform=" + tag for tag in tags]
    if words and tool_name == "pip":
        words += ["--only-binary=:all:", "--target=" + work]
    return words


def reason_for(member, plan):
    # type: (Any, Plan) -> str
    """Empty for a package that needs no pin."""
    name, torch = member["name"], plan.answer["torch"]
    older = [
        note["text"]
        for note in plan.answer["notes"]
        if (note["kind"], note["project"]) == ("older", name)
    ]
    if older:
        return str(older[0])
    if not member["gpu"]:
        # A later jax may lack the extra that brings its plug-in.
        parts = [one for one in plan.members if one["gpu"] and one["name"].startswith(name + "-")]
        return "goes with " + parts[0]["name"] if parts and member["extras"] else ""
    if member["verdict"] != "yes" and member["reasons"]:
        return "%s: %s" % (member["verdict"], member["reasons"][0])
    if member["needs_torch"] and torch:
        return "works with torch " + str(torch)
    return "runs on this machine" if member["verdict"] == "yes" else "not known to fail here"


def lone_source(member):
    # type: (Any) -> str
    """Where a build is that the user's own indexes lack; else empty."""
    upstream = (member["build"] or {}).get("upstream")
    if not member["only_here"] or (IS_TEMPORARY and upstream == "index"):
        return ""
    return "the source %s" % upstream if IS_TEMPORARY else "the server"


def pins_of(plan):
    # type: (Plan) -> List[Tuple[str, str]]
    """Each with its reason. A requirement that is a URL or a path pins itself."""
    pins = []
    for member in sorted(plan.members, key=lambda one: (not one["asked"], one["name"])):
        choice, source = plan.choices.get(member["name"]), lone_source(member)
        reasons = [reason_for(member, plan), source and "only %s has this build" % source]
        if any(reasons) and choice and not choice.is_direct:
            pins.append(("%(name)s==%(version)s" % member, "; ".join(filter(None, reasons))))
    return pins


def constraints_text(plan, pins):
    # type: (Plan, Sequence[Tuple[str, str]]) -> str
    machine = plan.stack["machine"]
    values = [(key, machine.get(key)) for key in TOLD if machine.get(key)]
    told = ["%s=%s" % (key, ",".join(one) if isinstance(one, list) else one) for key, one in values]
    lines = ["# Made by wheelyard pin, for " + " ".join(told)]
    lines += ["%s  # %s" % pin for pin in pins]
    # The server's text must stay within its comment.
    return "".join(re.sub("[^ -~]", " ", line).rstrip("\\ ") + "\n" for line in lines)


def say_uses(plan, pins, options):
    # type: (Plan, Sequence[Tuple[str, str]], Any) -> None
    output, index = options.output or "constraints.txt", options.index_url
    lone = [member for member in plan.members if lone_source(member)]
    for source in sorted(set(map(lone_source, lone))):
        names = ", ".join(one["name"] for one in lone if lone_source(one) == source)
        say("Only %s has these builds, so pip and uv need it as an index: %s" % (source, names))
    if lone and not IS_TEMPORARY:
        index = plan.guard.view
    for asked, chosen in sorted(plan.request.swaps.items()):
        say("Ask for %s in place of %s." % (chosen, asked))
    words = ["--index-url", without_login(index)] if index else []
    words += ["--pre"] * options.pre
    for path in options.requirement:
        is_project = os.path.basename(path) == "pyproject.toml"
        words += [os.path.join(".", os.path.dirname(path))] if is_project else ["-r", path]
    words += [word for path in options.constraint for word in ("-c", path)]
    words += list(map(plan.guard.sources.swapped, options.words)) + plan.added

    def command(path):
        # type: (str) -> str
        typed = ["-c", path] + words
        return " ".join(word if re.match(r"[\w.=/:+-]+$", word) else quoted(word) for word in typed)

    say("\nWith pip:\n  pip install " + command(output))
    say("\nWith uv, in pyproject.toml:\n  [tool.uv]")
    say("  constraint-dependencies = " + json.dumps([pin for pin, _ in pins]))
    name = os.path.basename(output)
    has_files = options.requirement or options.constraint or any(map(os.path.exists, options.words))
    say(
        "\nIn a Dockerfile:\n  FROM python:%s-slim\n  WORKDIR /app"
        % python_of(plan.stack["machine"])
    )
    say("  COPY . ." if has_files else "  COPY %s ." % name)
    say(
        "  RUN pip install --no-cache-dir "
        + command(os.path.relpath(output) if has_files else name)
    )


def pin(arguments, work):
    # type: (Sequence[str], str) -> bool
    options = read_pin_options(arguments)
    SHOWN["details"], out = options.verbose, sys.stdout
    if not options.output:
        sys.stdout = sys.stderr
    requested = RequestLines()
    for word in options.words:
        requested.add(word)
    for path in options.requirement + options.constraint:
        requested.add_file(path, path not in options.requirement)
    views = re.findall(r"(?:^|[ /])view=([\w.-]+)", " ".join(options.select))
    given = options.select + [ask("views/" + name)["selectors"] for name in views]
    text = describe_target(options.select, given)
    question = {"require": requested.for_server(), "constraints": requested.constraints}
    machine = post("stack", dict(question, machine=text))["machine"]
    # pip decides markers by the Python that it runs on, whatever the target.
    prefers_uv = words_for_target(machine, given, "uv", work) and output_of("uv", "--version")
    tool = choose_tool(work, requested, options.resolver or ("uv" if prefers_uv else None))
    tool.options += ["--pre"] * options.pre
    plan = resolve(requested, text, tool, foreign=words_for_target(machine, given, tool.name, work))
    pins = pins_of(plan)
    if options.output:
        with open(options.output, "w") as target:
            target.write(constraints_text(plan, pins))
        say("Wrote %d pin%s to %s" % (len(pins), "s" * (len(pins) != 1), options.output))
    else:
        out.write(constraints_text(plan, pins))
    for note in plan.notes():
        say(note)
    say_uses(plan, pins, options)
    return True
