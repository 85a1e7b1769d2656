"""A minimal Debian 12 in a folder. Its mounts and processes end with each command."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

INSTALL = "apt-get install -y -qq --no-install-recommends"
# After a chroot, the kernel would allow no user namespace, which the builder's sandbox needs.
ENTER = """mount --bind "$0" "$0" && cd "$0" && mount --rbind /dev dev && mount -t proc proc proc &&
    pivot_root . mnt && umount --lazy /mnt && cd / && exec sh -ec "$1"
"""
# How this machine reaches its package mirrors.
HOST_FILES = ["etc/hosts", "etc/resolv.conf", "etc/pip.conf"]
HOST_VARIABLES = ["http_proxy", "https_proxy", "no_proxy", "PIP_INDEX_URL"]
HOST_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")


class DebianRoot:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.env = {name: os.environ[name] for name in HOST_VARIABLES if name in os.environ} | {
            "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
            "HOME": "/root",
            "DEBIAN_FRONTEND": "noninteractive",
            "PIP_CERT": "/etc/host-certificates.pem",
            "CONDA_SSL_VERIFY": "/etc/host-certificates.pem",
        }

    def bootstrap(self) -> None:
        self.path.chmod(0o755)
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", self.path], check=True)
        for name in HOST_FILES:
            if Path("/", name).exists():
                shutil.copy(Path("/", name), self.path / name)
        shutil.copy(HOST_CERTIFICATES, self.path / "etc/host-certificates.pem")
        self.run("apt-get update")

    def copy(self, path: Path) -> "DebianRoot":
        subprocess.run(["cp", "-a", self.path, path], check=True)
        return DebianRoot(path)

    def command(self, script: str) -> list[str]:
        isolate = ["unshare", "--mount", "--pid", "--kill-child"]
        return [*isolate, "sh", "-c", ENTER, str(self.path), script]

    def run(self, script: str) -> str:
        result = subprocess.run(
            self.command(script),
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == 0, result.stdout[-20000:]
        return result.stdout

    @contextmanager
    def serving(self, script: str) -> Iterator[tuple[str, str]]:
        """Runs a script that starts a new repository's server. Gives its URL and admin token."""
        with subprocess.Popen(
            self.command(script), env=self.env, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                lines = []
                for line in process.stdout or ():
                    lines.append(line.strip())
                    if line.startswith("Listening on "):
                        break
                else:
                    raise AssertionError(f"the server did not start: {lines}")
                token = lines[["admin token" in line for line in lines].index(True) + 1]
                yield lines[-1].split()[-1], token
            finally:
                process.kill()
