"""A writer and its replicas behind nginx, run as the installed systemd units run them."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.support.make import make
from tests.support.nginx import Nginx, free_port
from tests.support.seaweed import FLEET_TOOLS, Bucket
from tests.support.server import RELEASE, Server
from tests.support.waiting import wait_until


class Machine(Server):
    """Its units share one set of settings."""

    def __init__(self, prefix: Path, folder: Path, settings: dict[str, str]) -> None:
        folder.mkdir()
        self.prefix, self.data, self.log = prefix, folder / "data", folder / "log"
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.units: dict[str, subprocess.Popen[str]] = {}
        self.settings = settings | {
            "PATH": f"{FLEET_TOOLS}:/usr/bin:/bin",
            "WHEELYARD_DATA": str(self.data),
            "WHEELYARD_LISTEN": self.address,
        }

    def start_unit(self, name: str) -> subprocess.Popen[str]:
        unit = (self.prefix / f"lib/systemd/system/{name}.service").read_text()
        command = unit.split("ExecStart=")[1].splitlines()[0].split()
        with self.log.open("a") as log:
            self.units[name] = subprocess.Popen(
                command, env=self.settings, stdout=log, stderr=log, text=True
            )
        return self.units[name]

    def stop_unit(self, name: str, kill: bool = False) -> None:
        process = self.units.pop(name)
        (process.kill if kill else process.terminate)()
        process.wait(120)

    def start(self, flags: Sequence[str] = ()) -> None:
        started = self.log.read_text().count("Listening on") if self.log.exists() else 0
        self.process = self.start_unit("wheelyard")
        wait_until(lambda: self.output().count("Listening on") > started, "the server listens")

    def output(self) -> str:
        text = self.log.read_text()
        assert all(unit.poll() is None for unit in self.units.values()), text
        return text

    def run(self, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.prefix / program), *arguments]
        return subprocess.run(command, env=self.settings, capture_output=True, text=True)

    def wait_for(self, path: str, text: str) -> None:
        wait_until(lambda: self.output() and text in self.get(path).text, f"{path} has {text}")

    def kill(self) -> None:
        for name in list(self.units):
            self.stop_unit(name, kill=True)


def catalog_url(bucket: Bucket, number: int) -> str:
    return f"s3://{bucket.name}/catalog-{number}?region=us-east-1&endpoint={bucket.endpoint}"


class Fleet:
    def __init__(self, folder: Path, nginx: Nginx, bucket: Bucket) -> None:
        self.nginx, self.bucket = nginx, bucket
        make(RELEASE, "install", f"PREFIX={folder / 'prefix'}")
        shared = bucket.env | {
            "WHEELYARD_BASE_URL": nginx.url,
            "WHEELYARD_TRUSTED_PROXY": "127.0.0.1",
            "WHEELYARD_ACCESS_LOG": "text",
            "WHEELYARD_CATALOG_URL": catalog_url(bucket, 1),
            # For the version that tests/fleet/fleet.mk installs.
            "WHEELYARD_ALLOW_OLD_LITESTREAM": "true",
        }
        self.machines = [Machine(folder / "prefix", folder / name, shared) for name in "abc"]
        self.writer, *self.replicas = self.machines

    def start(self) -> None:
        created = self.writer.run("bin/wheelyard", "token", "create", "--scope", "admin")
        assert created.returncode == 0, created.stderr
        self.admin = created.stdout.strip()
        for machine in self.machines:
            machine.admin = self.admin
        self.start_writer()
        for replica in self.replicas:
            replica.settings["WHEELYARD_REPLICA"] = self.nginx.url
            replica.start()
            replica.start_unit("wheelyard-follow")
        for replica in self.replicas:
            replica.wait_for("/healthz", "catalog_age_seconds")
        self.start_nginx()

    def start_writer(self) -> None:
        """A follower that starts before there is a catalog exits, and systemd would restart it."""
        self.writer.settings["WHEELYARD_HEARTBEAT"] = "true"
        self.writer.start()
        self.writer.start_unit("wheelyard-replicate")
        path = self.writer.settings["WHEELYARD_CATALOG_URL"].split("?")[0].rsplit("/", 1)[1]
        wait_until(
            lambda: self.writer.output() and self.bucket.listing(f"list-type=2&prefix={path}"),
            "the catalog is in the store",
        )

    def start_nginx(self) -> None:
        machines = [self.writer, self.replicas[0], self.replicas[-1]]
        addresses = {f"10.0.0.{n}:8080": machine.address for n, machine in enumerate(machines, 1)}
        self.nginx.stop()
        self.nginx.start(self.nginx.shipped("fleet.conf", addresses))

    def promote(self, chosen: Machine) -> None:
        """The steps of docs/reference/fleet.md."""
        chosen.stop_unit("wheelyard-follow")
        chosen.stop_unit("wheelyard")
        promoted = chosen.run("libexec/wheelyard/catalog", "promote")
        assert promoted.returncode == 0, promoted.stderr
        self.replicas.remove(chosen)
        self.writer = chosen
        del chosen.settings["WHEELYARD_REPLICA"]
        for machine in (chosen, *self.replicas):
            machine.settings["WHEELYARD_CATALOG_URL"] = catalog_url(self.bucket, 2)
        self.start_writer()
        for replica in self.replicas:
            replica.stop_unit("wheelyard-follow")
            replica.start_unit("wheelyard-follow")
        self.start_nginx()

    def close(self) -> None:
        for machine in self.machines:
            machine.kill()
