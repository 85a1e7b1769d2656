import re

from tests.support.server import ROOT

# A folder may include only itself and the rows beneath its own.
ROWS = [
    {"cli"},
    {"routes"},
    {"pages"},
    {"registry"},
    {"render", "catalog", "blob"},
    {"http", "client", "inspect", "formats"},
    {"compat"},
    {"pkg"},
    {"base"},
]
DEPTH = {folder: depth for depth, row in enumerate(ROWS) for folder in row}
# Each library stays behind one folder.
OWNERS = {
    "microhttpd.h": "http",
    "sqlite3.h": "catalog",
    "curl/curl.h": "client",
    "libxml/parser.h": "client",
    "seccomp.h": "inspect",
}
SOURCES = sorted((ROOT / "server").rglob("*.[ch]"))


def test_includes_point_downwards():
    assert len(SOURCES) > 100
    for path in SOURCES:
        own = path.parent.name
        for folder in re.findall(r'#include "([^/"]+)', path.read_text()):
            assert folder == own or DEPTH[folder] > DEPTH[own], f"{path} includes {folder}"


def test_libraries_stay_behind_their_folder():
    for path in SOURCES:
        for header in re.findall(r"#include <(.+)>", path.read_text()):
            assert OWNERS.get(header, path.parent.name) == path.parent.name, f"{path}: {header}"


def test_c_holds_no_html_and_no_schema():
    for path in SOURCES:
        # The XML that S3 takes has capitalised elements.
        found = re.search(
            r'"[^"\n]*(</[a-z]\w*>|CREATE TABLE|SELECT |INSERT INTO)', path.read_text()
        )
        assert not found, f"{path}: {found[0]}"
