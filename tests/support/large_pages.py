"""Pages of PyPI's shape and length, and projects with large metadata."""

import hashlib
import json

from tests.support.server import SIMPLE_JSON
from tests.support.upstream import LONG_AGO, Answer, Host

PLATFORMS = [
    "manylinux_2_17_x86_64.manylinux2014_x86_64",
    "manylinux_2_17_aarch64.manylinux2014_aarch64",
    "musllinux_1_2_x86_64",
    "macosx_11_0_arm64",
    "win_amd64",
]


def metadata_of(project: str, version: str, size: int) -> bytes:
    head = f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n\n"
    return head.encode().ljust(size, b"x")


def write_page(host: Host, project: str, count: int, metadata_size: int = 0) -> None:
    """Thirty wheels to a release. Only their metadata can be fetched, and only with a size."""
    files = []
    for number in range(count):
        version, python = f"1.{number // 30}.0", f"cp3{8 + number // 5 % 6}"
        name = f"{project}-{version}-{python}-{python}-{PLATFORMS[number % 5]}.whl"
        digest = hashlib.sha256(name.encode()).hexdigest()
        path = f"/packages/{digest[:2]}/{digest[2:4]}/{digest[4:]}/{name}"
        metadata = metadata_of(project, version, metadata_size)
        if metadata_size:
            host.answers[f"{path}.metadata"] = Answer(metadata)
        files.append(
            {
                "filename": name,
                "url": host.url + path,
                "hashes": {"sha256": digest},
                "core-metadata": {"sha256": hashlib.sha256(metadata).hexdigest()},
                "requires-python": ">=3.8",
                "size": 5_000_000,
                "upload-time": LONG_AGO,
                "yanked": False,
            }
        )
    page = {"meta": {"api-version": "1.4"}, "name": project, "files": files}
    host.page(f"/simple/{project}/", json.dumps(page), SIMPLE_JSON)
