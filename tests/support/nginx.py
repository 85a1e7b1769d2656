"""Runs nginx on loopback, with the configurations of deploy/nginx."""

import os
import shutil
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tests.support.server import ROOT
from tests.support.waiting import wait_until

SHIPPED = ROOT / "deploy/nginx"
MAIN = """\
daemon off;
{user}
pid nginx.pid;
events {{}}
http {{
    include /etc/nginx/mime.types;
    access_log access.log;
    client_body_temp_path spool; proxy_temp_path spool;
    fastcgi_temp_path spool; scgi_temp_path spool; uwsgi_temp_path spool;
    {site}
}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def replaced(text: str, changes: Mapping[str, str]) -> str:
    for old, new in changes.items():
        assert old in text, f"{old} is not in the configuration"
        text = text.replace(old, new)
    return text


class Nginx:
    """Its address is known before it starts, since wheelyard's --base-url needs it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate, self.key = folder / "fullchain.pem", folder / "key.pem"
        self.process: subprocess.Popen[bytes] | None = None
        (folder / "snippets").mkdir()
        shutil.copy(SHIPPED / "wheelyard-proxy.conf", folder / "snippets")
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE"]
        subprocess.run(
            ["openssl", *request.split(), "-keyout", str(self.key), "-out", str(self.certificate)]
            + [word for extension in extensions for word in ("-addext", extension)],
            check=True,
            capture_output=True,
        )

    @property
    def trust(self) -> dict[str, str]:
        """The variables that make pip, uv, twine and curl accept its certificate."""
        names = "PIP_CERT SSL_CERT_FILE TWINE_CERT CURL_CA_BUNDLE"
        return dict.fromkeys(names.split(), str(self.certificate))

    def shipped(self, name: str, addresses: Mapping[str, str]) -> str:
        """That file, with nothing changed but addresses and the certificate's folder."""
        text = replaced((SHIPPED / name).read_text(), addresses)
        text = text.replace("listen [::]:443 ssl;", "")
        text = text.replace("listen 443", f"listen 127.0.0.1:{self.port}")
        return text.replace("/etc/ssl/wheelyard", str(self.folder))

    def site(self, directives: str) -> str:
        keys = f"ssl_certificate {self.certificate}; ssl_certificate_key {self.key};"
        return f"server {{ listen 127.0.0.1:{self.port} ssl; {keys}\n{directives}\n}}"

    def start(self, site: str) -> None:
        # Workers that left root could not enter pytest's folders.
        user = "user root;" if os.getuid() == 0 else ""
        (self.folder / "nginx.conf").write_text(MAIN.format(user=user, site=site))
        command = ["/usr/sbin/nginx", "-p", str(self.folder), "-c", "nginx.conf", "-e", "error.log"]
        self.process = subprocess.Popen(command, env={})
        wait_until(self.is_listening, "nginx listens")

    def is_listening(self) -> bool:
        assert self.process and self.process.poll() is None, self.errors()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def errors(self) -> str:
        return (self.folder / "error.log").read_text()

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait(60)
