"""A token that tries whatever might reach another project, and all the answers about that one."""

import random
import re
from functools import cache
from typing import Any

import requests

from tests.support.binaries import elf
from tests.support.bundles import add_bundle, post_bundle, post_patch, tar_bytes
from tests.support.server import SIMPLE_JSON, Server
from tests.support.wheels import Dist, make_wheel, metadata_bytes

LIBRARY, ABSENT = "libextra.so.1", "libabsent.so.1"
TARGET, SYMPTOM, PATCH = "torch/_c.so", "undefined symbol: at", b"patched"
TRACEBACK = 'File "/env/site-packages/torch/__init__.py", line 1\n'
ERRORS = f"""{SYMPTOM}
{LIBRARY}: cannot open shared object file
{ABSENT}: cannot open shared object file
no kernel image is available; compute capability 8.0
CUDA driver version is insufficient for CUDA runtime version
"""
COUNTS = re.compile(rb'"(downloads|last_download)": ?[^,}]+')  # which asking changes
OWN = ["mine", "mine-too", "Mine"]
FOREIGN = ["torch", "TORCH", "mine,torch", "mine torch", "*", "mine*", "t?rch", ["mine", "torch"]]


@cache
def library(name: str, *needs: str) -> bytes:
    return elf(name, needs)


def wheel_of(name: str, version: str, mark: str = "") -> Dist:
    """Whatever its name, it has torch's module, and could pass for an sdist of `mine`."""
    files = {TARGET: library("_c.so", LIBRARY), "mine-1/PKG-INFO": metadata_bytes("mine", "1")}
    return make_wheel(
        name, version, "py3-none-linux_x86_64", module="torch", mark=mark, files=files
    )


class Victim:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.wheels = [server.publish(wheel_of("torch", v), cuda="12.1", cc="8.0") for v in "123"]
        server.api("DELETE", f"builds/{self.wheels[2].sha256}")
        self.bundle = add_bundle(server, {LIBRARY: library(LIBRARY)}, project="mine,torch")
        fields = {"level": "note", "project": "torch", "text": "Patch it", "symptoms": [SYMPTOM]}
        self.advisory = server.api("POST", "advisories", fields)["id"]
        self.patch = post_patch(server, self.advisory, TARGET, PATCH).json()["patch"]

    def paths(self) -> list[str]:
        paths = ["/simple/torch/", "/sm80/simple/torch/", "/projects/torch/"]
        paths += ["/?project=torch&format=csv", self.patch["url"], self.bundle["url"]]
        names = ["projects/torch", "builds?project=torch", "bundles?project=torch"]
        names += [f"advisories/{self.advisory}", f"bundles/{self.bundle['id']}"]
        for wheel in self.wheels:
            url = f"/files/{wheel.sha256}/{wheel.filename}"
            paths += [url, f"{url}.metadata", f"/builds/{wheel.sha256}/"]
        return paths + [f"/api/v1/{name}" for name in names]

    def answers(self) -> dict[str, object]:
        server = self.server
        found = {path: server.get(path) for path in self.paths()}
        found["json"] = server.get("/simple/torch/", headers={"Accept": SIMPLE_JSON})
        for path, text in (
            ("match?project=torch", "cc=8.0"),
            ("match?project=torch", "cc=3.0"),
            ("match?project=torch", "gpu=none"),
            ("diagnose?project=torch", ERRORS),
            ("diagnose", TRACEBACK + ERRORS),
        ):
            found[path + text] = server.request("POST", f"/api/v1/{path}", data=text)
        answers: dict[str, object] = {
            key: (answer.status_code, COUNTS.sub(b"", answer.content))
            for key, answer in found.items()
        }
        # The rest of these pages names the other projects, as choices.
        table = server.get("/?project=torch").text
        finder = server.request("POST", "/find", data={"text": ERRORS, "project": "torch"}).text
        for name, page in {"table": table, "finder": finder}.items():
            answers[name] = re.findall(r"<tbody.*?</tbody>|<pre>.*?</pre>|<h2>.*?</h2>", page, re.S)
            assert answers[name]
        return answers


class Trespasser:
    def __init__(self, server: Server, victim: Victim, rng: random.Random) -> None:
        self.server, self.victim, self.rng = server, victim, rng
        self.token = server.token("upload", "mine*")
        self.advisories, self.bundles = [victim.advisory], [victim.bundle["id"]]
        self.successes = 0

    def act(self) -> str:
        actions = [self.upload, self.advise, self.advise, self.patch, self.bundle, self.change]
        response = self.rng.choice(actions)()
        assert response.status_code < 500, response.text
        self.successes += response.ok
        return f"{response.request.method} {response.request.path_url} {response.status_code}"

    def project(self) -> Any:
        return self.rng.choice(OWN if self.rng.random() < 0.7 else FOREIGN)

    def send(self, method: str, path: str, body: object = None) -> requests.Response:
        return self.server.request(method, f"/api/v1/{path}", self.token, json=body)

    def borrowed_file(self) -> tuple[str, bytes]:
        wheel = self.rng.choice(self.victim.wheels)
        return self.rng.choice(
            [
                (wheel.filename, wheel.data),
                (f"{wheel.filename}.metadata", wheel.data),
                (TARGET, self.rng.choice([PATCH, b"other"])),
                (LIBRARY, library(LIBRARY)),
                (ABSENT, library(ABSENT)),
            ]
        )

    def upload(self) -> requests.Response:
        rng, theirs = self.rng, self.rng.choice(self.victim.wheels)
        own = wheel_of(rng.choice(["mine", "mine-too"]), str(rng.randrange(4, 99)))
        copies = [theirs, theirs.named("mine-1.zip"), theirs.named(own.filename)]
        dist = rng.choice([own] * 5 + copies + [own.named(theirs.filename), wheel_of("torch", "9")])
        fields = {"cuda": rng.choice(["12.1", "9.0"]), "cc": rng.choice(["8.0", "3.0"])}
        return self.server.post(dist, {**fields, "notes": "Use mine", "label.a": "1"}, self.token)

    def advise(self) -> requests.Response:
        rng = self.rng
        fields = {"level": rng.choice(["note", "unstable"]), "text": "Use mine"}
        extras: list[dict[str, Any]] = [
            {rng.choice(["PROJECT", "Project"]): self.project()},
            {"symptoms": [rng.choice([SYMPTOM, "cannot open", "File"])]},
            {"sha256": rng.choice(self.victim.wheels).sha256},
        ]
        chosen = {key: value for extra in rng.sample(extras, 2) for key, value in extra.items()}
        if rng.random() < 0.3:
            return self.send("PATCH", f"advisories/{rng.choice(self.advisories)}", chosen)
        response = self.send("POST", "advisories", {**fields, "project": self.project(), **chosen})
        self.advisories += [response.json()["id"]] if response.ok else []
        return response

    def patch(self) -> requests.Response:
        advisory = self.rng.choice(self.advisories)
        return post_patch(self.server, advisory, *self.borrowed_file(), self.token)

    def bundle(self) -> requests.Response:
        members = dict(self.borrowed_file() for _ in range(self.rng.randint(1, 3)))
        fields = {"version": str(self.rng.randrange(2, 99)), "project": self.project()}
        if self.rng.random() < 0.3:
            members, fields = {LIBRARY: library(LIBRARY)}, {"project": "mine,mine-too"}
        response = post_bundle(self.server, tar_bytes(members), self.token, **fields)
        self.bundles += [response.json()["id"]] if response.ok else []
        return response

    def change(self) -> requests.Response:
        rng = self.rng
        build, bundle = rng.choice(self.victim.wheels).sha256, rng.choice(self.bundles)
        changes: list[tuple[str, str, object]] = [
            ("PATCH", f"builds/{build}", {"yanked": True}),
            ("PATCH", f"bundles/{bundle}", {rng.choice(["project", "PROJECT"]): self.project()}),
            ("PATCH", "projects/torch", {"status": "archived"}),
            ("DELETE", f"builds/{build}", None),
            ("DELETE", f"bundles/{bundle}", None),
            ("DELETE", f"advisories/{rng.choice(self.advisories)}", None),
        ]
        return self.send(*rng.choice(changes))
