"""After an upgrade, older builds are read again: in the background, and once."""

import pytest

from tests.support.repository import query, stored_path, take_back_to_format
from tests.support.verdicts import OLD_ABI, facts, torch_module, wheel_of
from tests.support.waiting import wait_until


def as_if_upgraded(server, format_number):
    """Its builds lack a fact that this release reads."""
    server.stop()
    catalog = server.data / "catalog.sqlite"
    for number, package in query(catalog, "SELECT id, package FROM builds"):
        edited = package.replace(b"label.cxx11abi", b"label.forgotten")
        query(catalog, "UPDATE builds SET package = ? WHERE id = ?", edited, number)
    take_back_to_format(catalog, format_number)


def restart(server, words):
    server.log.write_text("")
    server.start()
    wait_until(lambda: words in server.log.read_text())


@pytest.mark.parametrize("format_number", [4, 8])
def test_older_builds_are_read_once_and_keep_what_people_said(server, format_number):
    members = {"_c.so": torch_module(OLD_ABI)}
    kept, lost = (server.publish(wheel_of(members, version=v), simd="avx") for v in "12")
    as_if_upgraded(server, format_number)
    aside = stored_path(server.data, lost.sha256).rename(server.data.parent / "aside")

    restart(server, "1 have new facts, 0 cannot be read, and 1 will be tried at the next start")
    assert "reading 2 older builds again in the background" in server.log.read_text()
    assert (facts(server, kept)["labels"], facts(server, kept)["simd"]) == (
        {"cxx11abi": "false"},
        "avx",
    )
    assert facts(server, lost)["labels"] == {"forgotten": "false"}
    assert server.command("log").stdout.count("build.rescan") == 1

    server.stop()
    aside.rename(stored_path(server.data, lost.sha256))
    restart(server, "1 have new facts, 0 cannot be read, and 0 will")
    assert "reading 1 older" in server.log.read_text()

    server.stop()
    restart(server, "")
    server.stop()
    assert "older" not in server.log.read_text()
    server.start()
