"""The text of db/reference/torch_exports.txt; server/compat/torch_exports.c has its format."""

import hashlib
import string
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from packaging.version import Version

DIGITS = f"-{string.digits}{string.ascii_uppercase}_{string.ascii_lowercase}"
# Up to 2.16, these are the patches whose interface differs from that of their minor's last.
EARLIER_PATCHES = [
    f"torch-{version}-cp311-cp311-manylinux1_x86_64.whl"
    for version in ("1.13.0", "2.0.0", "2.3.0", "2.4.0")
]


def notes_of(exports: str) -> dict[str, str]:
    """For each hash, "g" if only the libraries for GPUs have it, and else "c"."""
    return {
        line[:2] + line[at : at + 4]: line[at + 4]
        for line in exports.split("\n")
        for at in range(2, len(line), 5)
    }


def platform_of(build: Any) -> str:
    tag: str = build["platform"][0]
    if tag.startswith("win"):
        return tag
    return "linux_aarch64" if tag.endswith("aarch64") else "linux_x86_64"


def text_of(builds: Iterable[Any]) -> str:
    """Takes what `wheelyard inspect --json --exports` says of each wheel."""
    torches: list[str] = []
    masks: dict[str, int] = defaultdict(int)
    for build in sorted(builds, key=lambda build: (Version(build["version"]), platform_of(build))):
        notes = notes_of(build["exports"])
        digest = hashlib.sha256(build["exports"].encode()).hexdigest()[:32]
        channels = {"cpu": ("c", digest)}
        if "g" in notes.values():
            channels = {"cpu": ("c", "-"), "cu" + build["cuda"].replace(".", ""): ("cg", digest)}
        for channel, (wanted, own_digest) in channels.items():
            for symbol, note in notes.items():
                if note in wanted:
                    masks[symbol] |= 1 << len(torches)
            abi = build["labels"].get("cxx11abi", "-")
            torches.append(f"{platform_of(build)} {build['version']}+{channel} {abi} {own_digest}")

    classes = {mask: number for number, mask in enumerate(sorted(set(masks.values())))}
    assert len(classes) <= 64 * 64, "a class's number needs a third digit"
    bits = [
        "".join(DIGITS[mask >> at & 63] for at in range(0, len(torches), 6)) for mask in classes
    ]
    lines: dict[str, str] = {}
    for symbol, mask in sorted(masks.items()):
        key, (high, low) = symbol[:2], divmod(classes[mask], 64)
        lines[key] = lines.get(key, key) + symbol[2:] + DIGITS[high] + DIGITS[low]
    return "\n\n".join(map("\n".join, (torches, bits, lines.values()))) + "\n"
