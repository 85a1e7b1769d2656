"""The servers under test: each on loopback, with no other upstream and no access log."""

import hashlib
import html
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urljoin

import requests

from tests.support.server import RELEASE, ROOT, SIMPLE_JSON, run_program
from tests.support.wheels import Dist

ENVIRONMENTS = ROOT / ".cache/bench"
HTML = "text/html"
# devpi has a quicker path for installers, which it knows by this header.
INSTALLER = "pip/25.0"
SECRET = "only-for-this-benchmark"


def http(method: str, url: str, **options: Any) -> requests.Response:
    with requests.Session() as session:
        session.trust_env = False
        response = session.request(method, url, allow_redirects=False, timeout=600, **options)
    assert response.status_code in (200, 201), f"{url}: {response.status_code} {response.text:.300}"
    return response


def page_headers(accept: str) -> dict[str, str]:
    return {"Accept": accept, "Accept-Encoding": "identity", "User-Agent": INSTALLER}


def listed_files(url: str, accept: str = HTML) -> dict[str, tuple[str, str]]:
    """The SHA-256 and the URL of each file on a project page."""
    page = http("GET", url, headers=page_headers(accept))
    assert page.headers["Content-Type"].startswith(accept), f"{url} does not serve {accept}"
    if accept == SIMPLE_JSON:
        links = [(file["url"], file["hashes"]["sha256"]) for file in page.json()["files"]]
    else:
        links = re.findall(r'href="([^"#]+)#sha256=(\w+)"', html.unescape(page.text))
    return {unquote(link.split("/")[-1]): (digest, urljoin(url, link)) for link, digest in links}


def upload_fields(filename: str, sha256: str) -> dict[str, str]:
    name, version, *_, python, _, _ = filename.split("-")
    return {
        ":action": "file_upload",
        "protocol_version": "1",
        "metadata_version": "2.1",
        "filetype": "bdist_wheel",
        "name": name,
        "version": version,
        "pyversion": python,
        "sha256_digest": sha256,
    }


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Peer:
    name: str
    index_path = "/simple"
    upload_path = "/"
    credentials = ("__token__", SECRET)

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def command(self) -> Sequence[str | Path]:
        """Prepares the folder, and returns the command that serves it."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        log = self.folder / "server.log"
        environment = {"HOME": str(self.folder), "TMPDIR": str(self.folder)}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, env=environment, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.05)
        self.__exit__()
        raise RuntimeError(f"{self.name} did not start: {log.read_text()[-2000:]}")

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def page(self, project: str, view: str = "") -> str:
        return f"{self.url}{view}{self.index_path}/{project}/"

    def load(self, dists: Iterable[Dist]) -> None:
        for dist in dists:
            http(
                "POST",
                self.url + self.upload_path,
                auth=self.credentials,
                data=upload_fields(dist.filename, dist.sha256),
                files={"content": (dist.filename, dist.data)},
            )

    def upload_command(self, path: Path, fields: Mapping[str, str]) -> list[str]:
        command = ["--user", ":".join(self.credentials), "--header", "Expect:"]
        for key, value in fields.items():
            command += ["--form-string", f"{key}={value}"]
        return [*command, "--form", f"content=@{path}", self.url + self.upload_path]

    def memory_mib(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024


class Wheelyard(Peer):
    name = "wheelyard"
    upload_path = "/legacy/"

    def __init__(self, folder: Path, *flags: str, data: Path | None = None) -> None:
        super().__init__(folder)
        self.flags = flags
        self.data = data or folder / "data"

    def command(self) -> Sequence[str | Path]:
        token = run_program(RELEASE, "token", "create", "--scope", "admin", "--data", self.data)
        self.credentials = ("__token__", token.stdout.strip())
        listen = f"127.0.0.1:{self.port}"
        return [RELEASE, "serve", "--data", self.data, "--listen", listen, *self.flags]

    def load_for_gpu(self, dists: Iterable[Dist]) -> None:
        self.upload_path = f"{Wheelyard.upload_path}?cuda=12.1&cudnn=8.9&cc=7.5,8.0,8.6,9.0"
        self.load(dists)
        del self.upload_path


class Nginx(Peer):
    name = "nginx"
    directives = ""

    def command(self) -> Sequence[str | Path]:
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(f"""
            {"user root;" if os.geteuid() == 0 else ""}
            daemon off;
            pid nginx.pid;
            worker_processes auto;
            events {{ worker_connections 4096; }}
            http {{
                {" ".join(f"{kind}_temp_path temporary;" for kind in temporary)}
                types {{ {HTML} html; {SIMPLE_JSON} json; }}
                access_log off;
                sendfile on;
                tcp_nopush on;
                keepalive_requests 1000000;
                open_file_cache max=1000;
                server {{ listen 127.0.0.1:{self.port} reuseport; root www; {self.directives} }}
            }}""")
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        return [nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def path_for(self, name: str) -> Path:
        (self.folder / "www").mkdir(exist_ok=True)
        return self.folder / "www" / name

    def mirror(self, url: str, accept: str) -> str:
        """Serves the very bytes of another server's page, and returns their URL."""
        page = http("GET", url, headers=page_headers(accept)).content
        name = hashlib.sha256(page).hexdigest()[:8] + (".html" if accept == HTML else ".json")
        self.path_for(name).write_bytes(page)
        assert http("GET", f"{self.url}/{name}").content == page
        return f"{self.url}/{name}"


class Pypiserver(Peer):
    name = "pypiserver"

    def command(self) -> Sequence[str | Path]:
        (self.folder / "packages").mkdir()
        settings = "roots=['packages'], backend_arg='cached-dir', disable_fallback=True"
        app = f"pypiserver:app({settings}, authenticate=[], password_file='.', verbosity=0)"
        gunicorn = ENVIRONMENTS / "pypiserver/bin/gunicorn"
        return [gunicorn, "-w4", "--timeout", "600", "--bind", f"127.0.0.1:{self.port}", app]


class Devpi(Peer):
    name = "devpi"
    index_path = "/root/bench/+simple"
    upload_path = "/root/bench/"
    credentials = ("root", SECRET)

    def command(self) -> Sequence[str | Path]:
        tools, data = ENVIRONMENTS / "devpi/bin", ["--serverdir", str(self.folder / "data")]
        initial = [tools / "devpi-init", *data, "--no-root-pypi", "--root-passwd", SECRET]
        subprocess.run([str(word) for word in initial], check=True, capture_output=True)
        (self.folder / "log.json").write_text('{"version": 1, "root": {"level": "ERROR"}}')
        quiet = ["--offline-mode", "--logger-cfg", "log.json"]
        return [tools / "devpi-server", *data, "--listen", f"127.0.0.1:{self.port}", *quiet]

    def load(self, dists: Iterable[Dist]) -> None:
        accept = {"Accept": "application/json"}
        login = {"user": "root", "password": SECRET}
        answer = http("POST", f"{self.url}/+login", json=login, headers=accept).json()
        self.credentials = ("root", answer["result"]["password"])
        index = f"{self.url}/root/bench"
        http("PUT", index, json={"bases": []}, auth=self.credentials, headers=accept)
        super().load(dists)


class Peryx(Peer):
    name = "peryx"
    index_path = "/bench/simple"
    upload_path = "/bench/"

    def command(self) -> Sequence[str | Path]:
        (self.folder / "peryx.toml").write_text(f"""
            host = "127.0.0.1"
            port = {self.port}
            data_dir = "data"
            offline = true
            rate_limit.enabled = false

            [[index]]
            name = "bench"
            ecosystem = "pypi"
            hosted = true

            [[index.access_token]]
            name = "bench"
            secret = "{SECRET}"
            actions = ["read", "write"]""")
        peryx = ENVIRONMENTS / "peryx/bin/peryx"
        return [peryx, "serve", "--config", "peryx.toml", "--log-level", "error"]
