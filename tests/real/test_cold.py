"""Wheels that nobody has read: the real ones of the score, and generated ones under pip 20."""

import collections
import sys

import pytest

from tests.real import labels
from tests.real.downloads import fetch_file
from tests.support.clients import Clients, installed_mark
from tests.support.cold import (
    HANDED_OUT,
    HOPPER,
    PASCAL,
    TURNED_AWAY,
    add_kernels,
    meet,
    new_server,
)
from tests.support.upstream import Answer, Host, Index


def after_upload(wheel, path):
    with new_server() as server:
        labels.upload(server, path)
        verdicts = {s: labels.judge(server, wheel, s)[0] for s, _ in labels.cells(wheel)}
    return {s: TURNED_AWAY if verdict == "no" else HANDED_OUT for s, verdict in verdicts.items()}


def met_cold(path, machines):
    """Each machine meets a new server, whose upstream gives only ranges of the wheel.

    Reading it whole for each would take hours. So the machines for which a server asks for all of
    it share one more server: what that has read for the first, it would have read for each.
    """
    with Host() as whole, Host() as ranges:
        index, in_part = Index(whole), Index(ranges)
        file = index.add(path)
        in_part.files.append(file)
        in_part.write(file.project)
        ranges.answers[file.path + ".metadata"] = whole.answers[file.path + ".metadata"]
        ranges.answers[file.path] = lambda asking: (
            file.answer() if "Range" in asking.headers else Answer(status=404)
        )
        with new_server("--upstream", index.url) as reader:
            for selectors in machines:
                view = labels.view_of(selectors)
                ranges.seen.clear()
                with new_server("--upstream", in_part.url) as server:
                    answer = meet(server, view, file)
                if ranges.whole_fetches():
                    answer = meet(reader, view, file, (file.size - 1) * bool(whole.whole_fetches()))
                yield selectors, answer, bool(ranges.whole_fetches())


@pytest.mark.parametrize("wheel", labels.WHEELS, ids=lambda wheel: wheel["filename"])
def test_a_wheel_of_the_score_fares_as_after_an_upload(wheel):
    path = fetch_file(wheel["filename"])
    expected, answers, counts = after_upload(wheel, path), {}, collections.Counter()
    for selectors, answer, was_read_whole in met_cold(path, expected):
        answers[selectors] = answer
        counts[answer + " after reading all" * was_read_whole] += 1
    print(f"\n{path.name}: {dict(counts)}")
    assert answers and answers == expected


@pytest.mark.parametrize("pip", ["20.2.4", "20.3.4"], ids=["old resolver", "new resolver"])
def test_pip_20_never_installs_what_does_not_fit(cache, index, tmp_path, pip):
    """It asks for no metadata, so its first download fails. The page then leaves that file out."""
    add_kernels(index)
    clients = Clients(tmp_path, "")
    program = [sys.executable, fetch_file(f"pip-{pip}-py2.py3-none-any.whl") / "pip"]

    def install(view):
        target, url = clients.new_folder(), f"{cache.url}{view}/simple/"
        done = clients.attempt(*program, "install", "-i", url, "--target", target, "kernels")
        mark = installed_mark(target, "kernels")
        assert bool(mark) == (done.returncode == 0), done.stdout
        return mark

    assert install(PASCAL) in (None, "1.0")
    assert install(PASCAL) == "1.0"
    assert install(HOPPER) == "2.0"
