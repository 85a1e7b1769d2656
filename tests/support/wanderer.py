"""Takes seeded steps through every route, to reach states that nobody thought of testing."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

from tests.support import showcase
from tests.support.binaries import elf
from tests.support.bundles import tar_bytes
from tests.support.server import SIMPLE_JSON, Server
from tests.support.whims import Whims

ACCEPTED = ["*/*", "text/html,application/xhtml+xml", "text/tab-separated-values"]
FACTS = "accelerator cuda cudnn cc sass ptx brings needs imports glibc macos simd built label.torch"


class Wanderer:
    def __init__(self, server: Server, seed: int) -> None:
        self.server, self.whims = server, Whims(seed)
        self.library = elf("libextra.so", ["libfurther.so"])
        showcase.fill_with_tensorflow(server)
        self.hashes: list[str] = [each["sha256"] for each in server.api("GET", "builds")["builds"]]

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        """Whatever is sent, the server must not fail, or print a missing value."""
        usual = {"Accept": self.whims.choice(ACCEPTED), "Accept-Language": self.whims.word("en zh")}
        options.setdefault("headers", usual)
        response = self.server.request(method, path, self.server.admin, **options)
        assert response.status_code < 500, (method, path, options, self.server.log.read_text())
        assert "(null)" not in response.text, (method, path, options)
        return response

    def some_build(self) -> str:
        return self.whims.choice(self.hashes)

    def some_project(self) -> str:
        return quote(self.whims.value("project"), safe="")

    def browse(self) -> None:
        whims = self.whims
        table = whims.fields("project version status advisory q sort page limit format lang")
        self.send("GET", "/", params=whims.selectors() | table)
        self.send("GET", f"/builds/{self.some_build()}/")
        self.send("GET", f"/projects/{self.some_project()}/", params=whims.fields("by"))
        self.send("GET", whims.word("/bundles/ /bundles/1/ /advisories/ /api/v1/projects"))

    def ask(self) -> None:
        whims = self.whims
        project = whims.fields("project versions")
        self.send("POST", "/api/v1/match", data=whims.paste().encode(), params=project)
        self.send("POST", "/api/v1/diagnose", data=whims.paste().encode())
        self.send("POST", "/find", data={"text": whims.paste(), **whims.fields("gpu project")})

    def compare_view_with_list(self) -> None:
        """A view judges its builds one by one, and the list by profiles. They must agree."""
        selectors, project = self.whims.selectors(), self.whims.word("tensorflow demo torch")
        path = "".join(f"/{key}={quote(value, safe='')}" for key, value in selectors.items())
        view = self.send("GET", f"{path}/simple/{project}/", headers={"Accept": SIMPLE_JSON})
        query = selectors | {"project": project, "limit": "1000"}
        fitting = self.send("GET", "/api/v1/builds", params=query)
        if view.status_code != 200 or not fitting.ok:
            return
        builds = {build["sha256"]: build for build in fitting.json()["builds"]}
        listed = [builds[file["hashes"]["sha256"]] for file in view.json()["files"]]
        names = [build["filename"] for build in listed]
        assert len(set(names)) == len(names), path
        for build in builds.values():
            # A view leaves out a doubtful build whose local version would make pip prefer it.
            may_mislead = "+" in build["version"] and build["verdict"] != "yes"
            # Without a platform, a release goes with its wheel for the GPU's usual system.
            may_fall = "platform" not in selectors and "linux_x86_64" not in build["filename"]
            may_fall &= bool({"gpu", "cc", "gfx", "driver", "driver_cuda"} & selectors.keys())
            is_due = build["status"] == "stable" and not may_mislead and not may_fall
            assert build["filename"] in names or not is_due, (
                path,
                build["filename"],
                build["verdict"],
                names,
            )
        if "unstable" not in selectors and "cuda" not in selectors:
            assert all(build["status"] != "unstable" for build in listed), path

    def upload(self) -> None:
        whims, dist = self.whims, self.whims.dist()
        recipe = f"TF_CUDA_VERSION={whims.value('cuda')}\nTF_NEED_CUDA=1"
        fields = whims.fields("accelerator cuda cudnn cc simd built label.torch notes", 2)
        fields |= {"recipe": recipe} if whims.random() < 0.2 else {}
        if self.send(
            "POST", "/legacy/", data=fields, files={"content": (dist.filename, dist.data)}
        ):
            self.hashes.append(dist.sha256)
            self.send("GET", f"/builds/{dist.sha256}/")

    def change_build(self) -> None:
        whims, sha256 = self.whims, self.some_build()
        changes = {"facts": whims.json_fields(FACTS), **whims.json_fields("yanked notes", 1)}
        self.send("PATCH", f"/api/v1/builds/{sha256}", json=changes)
        self.send("GET", f"/builds/{sha256}/")
        if whims.random() < 0.2:
            self.send("DELETE", f"/api/v1/builds/{sha256}", params=whims.fields("forget"))

    def change_advisories(self) -> None:
        whims = self.whims
        rule = whims.json_fields("versions cuda cudnn cc python platform label.torch target date")
        needed = {
            "level": whims.value("level"),
            "project": whims.value("project"),
            "text": "Beware",
        }
        path = f"/api/v1/advisories/{whims.randint(1, 9)}"
        self.send("POST", "/api/v1/advisories", json=needed | rule)
        self.send("PATCH", path, json=whims.json_fields("level cuda symptoms text target"))
        self.send("POST", f"{path}/patch", data=whims.fields("target"), files={"content": b"new"})
        self.send("DELETE", f"/api/v1/advisories/{whims.randint(4, 30)}")

    def change_bundles_and_projects(self) -> None:
        whims = self.whims
        archive = tar_bytes(whims.choice([{"libextra.so": self.library}, {"empty": b""}]))
        fields = {"name": "libs", **{key: whims.value(key) for key in ("version", "project")}}
        fields |= whims.fields("cuda cc dest", 1)
        path, project = f"/api/v1/bundles/{whims.randint(1, 6)}", self.some_project()
        self.send("POST", "/api/v1/bundles", data=fields, files={"content": archive})
        self.send(
            whims.word("GET PATCH PATCH DELETE"), path, json=whims.json_fields("project dest")
        )
        self.send("PATCH", f"/api/v1/projects/{project}", json=whims.json_fields("status reason"))

    def wander(self, steps: int, folder: Path) -> None:
        reading = [self.browse, self.ask, self.compare_view_with_list]
        changing = [self.change_build, self.change_advisories, self.change_bundles_and_projects]
        for _ in range(steps):
            self.whims.choice([*reading, self.upload] * 2 + changing)()
        for command in ("rescan",), ("gc",), ("check",), ("export", str(folder / "site")):
            result = self.server.command(*command)
            assert result.returncode == 0, (command, result.stderr)
