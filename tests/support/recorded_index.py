"""An index on loopback with PyPI's real files, hashes, sizes and metadata, as of a fixed day.

What it lacks is recorded while the client waits, which may be for too long. So a result counts
only if `complete()` holds afterwards. Unlike on PyPI, a page gives no hash for metadata, and the
wheels of a release share that of its wheel for Linux on x86-64 until their own bytes are recorded.
"""

import functools
import json
import re
import tarfile
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name

from tests.support import recording
from tests.support.recording import Listed
from tests.support.server import SIMPLE_JSON
from tests.support.upstream import Answer, File, Host

# Later uploads would change the right result of a job.
LAST_UPLOAD = datetime(2027, 1, 1, tzinfo=timezone.utc).timestamp()


def files_of(project: str) -> list[Listed]:
    return [file for file in recording.read_page(project) if file.uploaded < LAST_UPLOAD]


def path_of(file: Listed) -> str:
    return f"/packages/{quote(file.filename)}"


@functools.cache
def page_of(project: str) -> Answer:
    files = files_of(project)
    if not files:
        return Answer(status=404)
    entries = [
        {
            "filename": file.filename,
            "url": path_of(file),
            "hashes": {"sha256": file.sha256},
            "size": file.size,
            "upload-time": f"{datetime.fromtimestamp(file.uploaded, timezone.utc):%FT%T}Z",
            "requires-python": file.requires_python or None,
            "yanked": file.yanked or False,
            "core-metadata": file.is_wheel,
        }
        for file in files
    ]
    versions = list(dict.fromkeys(recording.release_of(file.filename)[1] for file in files))
    page = {"meta": {"api-version": "1.1"}, "name": project, "versions": versions}
    headers = {"Content-Type": SIMPLE_JSON, "Cache-Control": "max-age=600"}
    return Answer(json.dumps(page | {"files": entries}).encode(), headers=headers)


@functools.cache
def own_metadata(filename: str) -> bytes:
    path = recording.file_path(filename)
    if filename.endswith(".whl"):
        return File(path).metadata or b""
    with tarfile.open(path) as archive:
        member = archive.extractfile(f"{filename.removesuffix('.tar.gz')}/PKG-INFO")
        return member.read() if member else b""


class RecordedIndex(Host):
    """Has the projects that it is given and those that they require, and only the given sdists.

    So a fault in a client or server can neither send made-up names to PyPI nor run unknown code.
    """

    def __init__(self, projects: Iterable[str], sdists: Iterable[str] = ()) -> None:
        self.projects: set[str] = {canonicalize_name(name) for name in projects}
        self.sdists = set(sdists)
        self.refused: set[str] = set()
        self.missed: dict[Path, Future[None]] = {}
        self.missing_lock = threading.Lock()
        self.recorders = ThreadPoolExecutor(4)
        super().__init__()

    def complete(self) -> bool:
        """Whether nothing had to be recorded. Waits for what is, and raises its failure."""
        for recorder in list(self.missed.values()):
            recorder.result()
        return not self.missed

    def need(self, record: Path, recorder: Callable[[str], None], name: str) -> Path:
        if not record.exists():
            with self.missing_lock:
                if record not in self.missed:
                    self.missed[record] = self.recorders.submit(recorder, name)
            self.missed[record].result()
        return record

    def find(self, path: str) -> Answer:
        asked = re.fullmatch(r"/(simple|packages)/(\w[\w.+!-]*?)(/|\.metadata)?", unquote(path))
        if asked and asked[1] == "simple" and asked[2] in self.projects:
            self.need(recording.page_path(asked[2]), recording.record_page, asked[2])
            return page_of(asked[2])
        if asked and asked[2].endswith(".whl") and asked[3] == ".metadata":
            return self.metadata(asked[2])
        if asked and (asked[2].endswith(".whl") or asked[2] in self.sdists) and not asked[3]:
            return self.file(asked[2])
        self.refused.add(path)
        return self.missing

    def metadata(self, filename: str) -> Answer:
        if recording.file_path(filename).exists():
            text = own_metadata(filename)
        else:
            record = recording.metadata_path(filename)
            text = self.need(record, recording.record_metadata, filename).read_bytes()
        self.add_required(text)
        return Answer(text)

    def file(self, filename: str) -> Answer:
        path = self.need(recording.file_path(filename), recording.record_file, filename)
        self.add_required(own_metadata(filename))
        return Answer(path)

    def add_required(self, metadata: bytes) -> None:
        for name in re.findall(rb"^Requires-Dist: *([\w.-]+)", metadata, re.M):
            self.projects.add(canonicalize_name(name.decode()))
