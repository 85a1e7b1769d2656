"""A small repository with something for every part of every page. All of it is generated."""

from dataclasses import dataclass
from functools import cache

from tests.support.binaries import elf, fatbin, macho, macos_tensorflow, members_of
from tests.support.bundles import add_bundle, post_patch
from tests.support.osx_builds import CAPABILITIES, CU90, CU92, ROWS, Row
from tests.support.server import ROOT, Server
from tests.support.wheels import Dist, make_sdist, make_wheel

NCCL_OPS = "tensorflow/contrib/nccl/python/ops/_nccl_ops.so"
LINUX = "cp312-cp312-manylinux_2_28_x86_64"
DESCRIPTION = """\
# Fused attention

A **generated stand-in**, with [a link](https://example.org/docs) and a table.

| Kernel | Types |
|---|---|
| forward | `fp16`, `bf16` |

```python
import fused_attn
```
"""


@dataclass(frozen=True)
class Showcase:
    stable: Dist
    unstable: Dist
    yanked: Dist
    extension: Dist
    bundle: int

    def paths(self) -> list[str]:
        """One of each kind of page."""
        builds = (self.stable, self.unstable, self.yanked, self.extension)
        return [
            "/",
            "/?cuda=9.2",
            "/?gpu=rtx-5090&toolkit=12.4",
            "/projects/",
            "/projects/?q=absent",
            "/projects/tensorflow/",
            "/projects/fused-attn/",
            "/projects/fused-attn/?by=cc",
            *(f"/builds/{build.sha256}/" for build in builds),
            "/bundles/",
            f"/bundles/{self.bundle}/",
            "/advisories/",
            "/find",
            "/find?gpu=GTX+970&project=tensorflow",
            "/find?gpu=Tesla+K80",
            "/upload",
        ]


@cache
def tensorflow(row: Row) -> Dist:
    plain = macos_tensorflow(row.version, row.tag, row.cuda, row.cudnn, CAPABILITIES.split(","))
    files = {path: data for path, data in members_of(plain).items() if "RECORD" not in path}
    return make_wheel("tensorflow", row.version, row.tag, files={**files, NCCL_OPS: b"broken"})


@cache
def extension(version: str, cuda: str, *targets: str) -> Dist:
    metadata = (
        f"Metadata-Version: 2.1\nName: fused-attn\nVersion: {version}\n"
        "Summary: A generated stand-in for a CUDA extension\nRequires-Dist: torch\n"
        f"Description-Content-Type: text/markdown\n\n{DESCRIPTION}"
    )
    needs = [f"libcudart.so.{cuda}", "libnuma.so.1"]
    files = {
        f"fused_attn-{version}.dist-info/METADATA": metadata.encode(),
        "fused_attn/_C.so": elf(needs=needs, data=fatbin(*targets)),
    }
    return make_wheel("fused-attn", version, LINUX, files=files)


def fill(server: Server) -> Showcase:
    published = {row: server.publish(tensorflow(row), built=row.built) for row in ROWS}
    gomp = macho("/usr/local/lib/libgomp.1.dylib")
    members: dict[str, bytes | str] = {"libgomp.1.dylib": gomp, "libgomp.dylib": "libgomp.1.dylib"}
    bundle = add_bundle(server, members, name="usr_local_lib", project="tensorflow")
    [nccl] = [one for one in server.api("GET", "advisories")["advisories"] if one["target"]]
    assert post_patch(server, nccl["id"], NCCL_OPS, b"patched").ok

    settings = (ROOT / "tests/data/configs/early.bazelrc").read_text()
    recipe = settings.replace('"9.1"', '"9.0"').replace("3.0,6.1", CAPABILITIES)
    notes = {"en": "Built with **Xcode 8.2**.", "zh": "使用 **Xcode 8.2** 构建。"}
    server.api("PATCH", f"builds/{published[CU90].sha256}", {"recipe": recipe, "notes": notes})

    yanked = server.publish(extension("2.0+cu118", "11.0", "7.5", "8.0"), label_torch="2.1")
    server.api("PATCH", f"builds/{yanked.sha256}", {"yanked": "It was built from the wrong commit"})
    server.publish(extension("2.1+cu118", "11.0", "7.5", "8.0"), label_torch="2.5")
    newest = extension("2.1+cu124", "12", "8.0", "8.6", "9.0", "compute_90")
    server.publish(newest, label_torch="2.7")
    server.publish(make_wheel("six", "1.16.0"))
    server.publish(make_sdist("six", "1.16.0"))
    return Showcase(published[CU90], published[CU92], yanked, newest, bundle["id"])


def fill_with_tensorflow(server: Server) -> None:
    for row in ROWS:
        server.publish(row.stand_in(), **row.declaration, label_demo="stand-in")
