"""Runs the solver's cases. Each line of a file NAME.case is a keyword and its text:

    use FILE              the lines of that file
    build NAME VERSION    a wheel; then perhaps `yanked`, `sdist`, `tag=TAG`, `python=SPECIFIER`,
                          and declared facts such as `cuda=12.4`, which only a stack sees
      needs REQUIREMENT   a line of its Requires-Dist
    machine SELECTORS     for the questions that follow
    stack A + B           asks for a stack of the builds so far, hosted; `change_torch` is a flag
    sync A + B            syncs them from an upstream into an empty server, in each order

What follows a question is expected of its answer:

      gives a 1, b 2      all members or synced files, in any order; or `nothing`
      torch VALUE         the stack's torch, or `none`; with `kept` after it if it stays
      others A + B        what is left to pip
      conflict A + B      the requirements that cannot meet
      says TEXT           a part of a reason, a suggestion, a failure or a warning
"""

import itertools
from pathlib import Path

import pytest

from tests.support.stacks import TAG, chosen, stack, synced, try_sync
from tests.support.upstream import Index
from tests.support.wheels import make_sdist, make_wheel

HERE = Path(__file__).parent


def read(path):
    """Each line that is not indented, with those beneath it."""
    blocks = []
    for line in path.read_text().splitlines():
        keyword, _, text = line.strip().partition(" ")
        if keyword == "use":
            blocks += read(HERE / text)
        elif line.startswith(" "):
            blocks[-1][2].append((keyword, text))
        elif keyword not in ("", "#"):
            blocks.append((keyword, text, []))
    return blocks


def make(text, details):
    name, version, *words = text.split()
    options = dict(word.partition("=")[::2] for word in words)
    assert {keyword for keyword, _ in details} <= {"needs"}
    headers = [f"Requires-Dist: {line}" for _, line in details]
    if "python" in options:
        headers.append(f"Requires-Python: {options['python']}")
    if "sdist" in options:
        return make_sdist(name, version, headers), options
    return make_wheel(name, version, options.pop("tag", TAG), headers=headers), options


def ask_stack(server, machine, requirements):
    flags = {word: "true" for word in requirements if word == "change_torch"}
    answer = stack(server, machine, *(text for text in requirements if text not in flags), **flags)
    assert (answer["install"] is None) == bool(answer["conflicts"])
    reasons = [one["reason"] for one in answer["conflicts"]]
    reasons += [kind for member in answer["builds"] for kind in member["reason_kinds"]]
    return {
        "gives": sorted(" ".join(member) for member in chosen(answer).items()),
        "torch": (answer["torch"] or "none") + " kept" * answer["keeps_torch"],
        "others": " + ".join(answer["others"]),
        "conflict": " + ".join(text for one in answer["conflicts"] for text in one["requirements"]),
        "says": "\n".join(reasons + answer["suggestions"]),
    }


def ask_sync(server, machine, requirements):
    answer = try_sync(server, machine.replace(" ", "/"), *requirements)
    gives = sorted(" ".join(file) for file in synced(server))
    assert bool(gives) != bool(answer["failures"]) and answer["files"] == len(gives), answer
    return {"gives": gives, "says": "\n".join(answer["failures"] + answer["warnings"])}


def check(question, answer, expected):
    assert expected, question
    for keyword, text in expected:
        if keyword == "says":
            assert text in answer["says"], question
        elif keyword == "gives":
            assert answer["gives"] == sorted(filter("nothing".__ne__, text.split(", "))), question
        else:
            assert answer[keyword] == text, question


@pytest.mark.parametrize("path", sorted(HERE.glob("*.case")), ids=lambda path: path.stem)
def test_case(path, start_server, host):
    blocks, index, machine = read(path), Index(host), ""
    server = start_server() if any(block[0] == "stack" for block in blocks) else None
    for keyword, text, details in blocks:
        if keyword == "build":
            dist, options = make(text, details)
            is_yanked = options.pop("yanked", None) is not None
            index.add(dist, yanked=is_yanked, requires_python=options.pop("python", None))
            if server:
                server.publish(dist, **options)
            if server and is_yanked:
                server.api("PATCH", f"builds/{dist.sha256}", {"yanked": True})
        elif keyword == "machine":
            machine = text
        elif keyword == "stack":
            check((machine, text), ask_stack(server, machine, text.split(" + ")), details)
        else:
            assert keyword == "sync"
            cache = start_server("--upstream", index.url)
            for order in itertools.permutations(text.split(" + ")):
                check((machine, order), ask_sync(cache, machine, order), details)
