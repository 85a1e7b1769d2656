"""SeaweedFS on loopback, as a real S3-compatible store."""

import itertools
import json
import socket
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tests.support.server import ROOT
from tests.support.waiting import wait_until

FLEET_TOOLS = ROOT / ".cache/fleet/bin"
ACCESS_KEY = "wheelyard-tests"
SECRET_KEY = "not/a+real/secret/key"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def s3_request(method: str, url: str, body: bytes | None = None) -> tuple[int, bytes]:
    """Signed by curl. The status is 0 if there was no answer."""
    command = ["curl", "-sq", "-m60", "-X", method, "-w", "%{http_code}", url]
    command += ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{ACCESS_KEY}:{SECRET_KEY}"]
    command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    if body is not None:
        command += ["-H", "Content-Type: application/octet-stream", "--data-binary", "@-"]
    output = subprocess.run(command, input=body, capture_output=True, env={}).stdout
    return int(output[-3:]), output[:-3]


@dataclass(frozen=True)
class Bucket:
    endpoint: str
    name: str

    @property
    def url(self) -> str:
        return f"{self.endpoint}/{self.name}"

    @property
    def env(self) -> dict[str, str]:
        """wheelyard's settings."""
        return {
            "WHEELYARD_S3_URL": self.url,
            "WHEELYARD_S3_ACCESS_KEY": ACCESS_KEY,
            "WHEELYARD_S3_SECRET_KEY": SECRET_KEY,
        }

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        status, answer = s3_request(method, f"{self.url}/{path}", body)
        assert status in (200, 204), answer
        return answer

    def listing(self, query: str) -> list[str]:
        root = ElementTree.fromstring(self.request("GET", f"?{query}"))
        return [key.text or "" for key in root.iterfind(".//{*}Key")]

    def objects(self) -> dict[str, str]:
        """The keys of wheelyard's files, by hash."""
        return {key[-64:]: key for key in self.listing("list-type=2&prefix=wheelyard")}

    def unfinished(self) -> list[str]:
        return self.listing("uploads=")


class Seaweed:
    """Its S3 gateway is a process of its own, so that stop and start are quick and lose nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.numbers = itertools.count(1)
        *ports, self.port, self.grpc_port = free_ports(8)
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.filer = f"127.0.0.1:{ports[4]}.{ports[5]}"
        names = [
            f"{role}.port{kind}" for role in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        identity = {
            "name": "tests",
            "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
            "actions": ["Admin", "Read", "List", "Write"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.engine = self.spawn(
            *("server", "-ip=127.0.0.1", "-dir=.", "-filer", "-filer.localSocket=filer.sock"),
            *("-master.telemetry=false", "-master.raftHashicorp", "-master.electionTimeout=500ms"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=1000", "-volume.minFreeSpace=100MiB"),
            *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
        )
        self.launch_gateway()

    def spawn(self, command: str, *flags: str) -> subprocess.Popen[bytes]:
        with (self.folder / f"{command}.log").open("a") as log:
            return subprocess.Popen(
                [FLEET_TOOLS / "weed", command, "-ip.bind=127.0.0.1", *flags],
                cwd=self.folder,
                env={"HOME": str(self.folder), "TMPDIR": str(self.folder)},
                stdout=log,
                stderr=log,
            )

    def launch_gateway(self) -> None:
        self.gateway = self.spawn(
            *("s3", f"-filer={self.filer}", "-config=s3.json", "-localSocket=s3.sock"),
            *(f"-port={self.port}", f"-port.grpc={self.grpc_port}", "-port.iceberg=0"),
        )

    def answers(self) -> bool:
        assert self.engine.poll() is None and self.gateway.poll() is None, f"see {self.folder}"
        return s3_request("GET", self.endpoint + "/")[0] == 200

    def start(self) -> None:
        """Harmless if it runs."""
        if self.gateway.poll() is not None:
            self.launch_gateway()
        wait_until(self.answers, "SeaweedFS answers")

    def stop(self) -> None:
        self.gateway.kill()
        self.gateway.wait()

    def close(self) -> None:
        self.stop()
        self.engine.kill()
        self.engine.wait()

    def new_bucket(self) -> Bucket:
        """It has taken a first write, which is the slow one."""
        self.start()
        bucket = Bucket(self.endpoint, f"bucket{next(self.numbers)}")
        bucket.request("PUT", "", b"")
        wait_until(lambda: s3_request("PUT", f"{bucket.url}/first", b"x")[0] == 200, "it writes")
        return bucket
