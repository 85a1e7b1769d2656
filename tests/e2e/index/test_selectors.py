"""Each row of the selector table, as the OpenAPI document lists them, does its work everywhere."""

from tests.support.binaries import elf
from tests.support.wheels import make_wheel

LINUX = "cp312-cp312-manylinux_2_28_x86_64"
FACTS = {"cuda": "12.4", "cudnn": "9.1", "cc": "8.0,compute_80", "simd": "avx512", "label_a": "1"}
# For each, a value that the wheel fits and one that it does not.
CASES = {
    "cuda": ("12.4", "11.8"),
    "toolkit": ("12.6", "11.8"),
    "cudnn": ("9.2", "8.9"),
    "cc": ("8.6", "7.5"),
    "gpu": ("a100", "gtx-970"),
    "driver": ("550.54", "470.10"),
    "driver_cuda": ("12.4", "11.8"),
    "accelerator": ("cuda", "rocm"),
    "python": ("3.12", "3.11"),
    "abi": ("cp312", "cp311"),
    "platform": ("linux", "windows"),
    "arch": ("x86_64", "aarch64"),
    "glibc": ("2.28", "2.17"),
    "macos": ("14.0", "12.0"),
    "simd": ("avx512", "sse4"),
    "label.a": ("1", "2"),
    "fit": ("jit", "yes"),
    "glibcxx": ("3.4.30", "3.4.29"),
    "rocm": ("6.3", "7.0"),
    "gfx": ("gfx90a", "gfx1100"),
    "torch": ("2.6.0+cpu", "2.7"),
    "torch_cc": ("8.0", "9.0"),
    "view": ("new", "old"),
}


def shown_by(server, selectors, sha256):
    view = "".join(f"/{key}={value}" for key, value in selectors.items())
    machine = "".join(f"{key}={value}\n" for key, value in selectors.items())
    matches = server.request("POST", "/api/v1/match?project=demo", data=machine).json()["matches"]
    return {
        "view": sha256 in server.listed("demo", view),
        "table": f"/builds/{sha256}/" in server.get("/", params=selectors).text,
        "match": sha256 in [match["build"]["sha256"] for match in matches],
    }


def test_each_selector_excludes_a_build_from_a_view_the_table_and_a_match(server):
    files = {"demo/a.so": elf(glibcxx=["3.4.30"])}
    linux = server.publish(make_wheel(tag=LINUX, files=files), **FACTS)
    others = {
        "rocm": server.publish(make_wheel(version="2"), rocm="6.2"),
        "gfx": server.publish(make_wheel(version="3"), gfx="gfx90a"),
        "torch": server.publish(make_wheel(version="4"), label_torch="2.6"),
        "torch_cc": server.publish(make_wheel(version="5"), label_torch="2.6", cc="8.0"),
    }
    others["macos"] = server.publish(make_wheel(tag="cp312-cp312-macosx_13_0_arm64"), **FACTS)
    server.api("PUT", "views/new", {"selectors": "gpu=a100/cu124"})
    server.api("PUT", "views/old", {"selectors": "gpu=gtx-970"})
    parameters = server.api("GET", "openapi.json")["paths"]["/api/v1/builds"]["get"]["parameters"]
    keys = {parameter.get("name") for parameter in parameters} - {
        None,
        "limit",
        "after",
        "unstable",
        "stage",
    }
    assert keys | {"label.a"} == set(CASES)
    for key, values in CASES.items():
        wheel = others.get(key, linux)
        beside = {"fit": {"cc": "9.0"}, "torch_cc": {"cc": "8.0"}}.get(key, {})
        for value, fits in zip(values, (True, False), strict=True):
            shown = shown_by(server, {**beside, key: value}, wheel.sha256)
            assert shown == dict.fromkeys(shown, fits), (key, value)
