"""Wheel variants: uv chooses among them, and pip keeps the plain wheel."""

import pytest

from tests.support.clients import installed_mark
from tests.support.server import run_program
from tests.support.wheels import make_variant, make_wheel, variant_document

OLD = variant_document("cu118", cuda_version_lower_bound=["11.8"], sm_arch=["60_real", "70_real"])
NEW = variant_document(
    "cu128", cuda_version_lower_bound=["12.8"], sm_arch=["80_real", "90_virtual"]
)


def machine(cuda, capability):
    return {
        "UV_PREVIEW_FEATURES": "wheel-variants",
        "NV_VARIANT_PROVIDER_FORCE_CUDA_DRIVER_VERSION": cuda,
        "NV_VARIANT_PROVIDER_FORCE_SM_ARCH": capability,
    }


def install(clients, tool, index, env=None):
    target = clients.new_folder()
    env = {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index, **(env or {})}
    clients.run(*tool.split(), "install", "--no-cache", "--target", target, "demo", env=env)
    return installed_mark(target, "demo")


@pytest.fixture
def wheels(server, clients):
    wheels = [make_wheel(mark="plain"), make_variant("cu118", OLD), make_variant("cu128", NEW)]
    paths = [wheel.save(clients.folder) for wheel in wheels]
    assert clients.twine(f"{server.url}/legacy/", server.admin, *paths).returncode == 0
    return wheels


def test_uv_takes_the_variant_for_its_gpu_and_pip_the_plain_wheel(server, clients, wheels):
    for view in ("", "/gpu=rtx-3090"):
        index = f"{server.url}{view}/simple/"
        assert install(clients, "uv pip", index, machine("12.8", "8.6")) == "cu128"
        assert install(clients, "pip", index) == install(clients, "uv pip", index) == "plain"
    index = f"{server.url}/simple/"
    assert install(clients, "uv pip", index, machine("12.8", "6.1")) == "cu118"
    assert install(clients, "uv pip", index, machine("12.4", "8.6")) == "plain"
    answer = server.request("POST", "/api/v1/match?project=demo", data="RTX 3090").json()
    assert [match["build"]["sha256"] for match in answer["matches"]] == [wheels[0].sha256]


def test_its_document_gives_facts_that_views_judge(server, clients, wheels):
    build = server.api("GET", f"builds/{wheels[2].sha256}")
    assert [build[key] for key in ("variant", "accelerator", "sass", "ptx")] == [
        "cu128",
        "cuda",
        ["8.0"],
        ["9.0"],
    ]
    assert build["cuda"] is None, "the bound is the driver's, not the toolkit's"

    def labels(view):
        return {file["filename"].removeprefix("demo-1.0-") for file in server.files("demo", view)}

    plain, tags = "py3-none-any.whl", "py3-none-any-"
    assert labels("/gpu=gtx-1080") == {plain, f"{tags}cu118.whl", "variants.json"}
    assert labels("/gpu=a100/driver_cuda=12.4") == {plain}
    [command] = build["install"]
    clients.run("uv", "venv")
    clients.run("sh", "-c", command, env={**machine("12.8", "8.0"), "UV_PYTHON": ".venv"})
    assert installed_mark(clients.folder / ".venv", "demo") == "cu128"
    assert "wheel-variants" in server.get(f"/builds/{wheels[2].sha256}/").text


def test_the_file_follows_stages_deletions_and_exports(server, clients, wheels, tmp_path):
    def labels(view=""):
        [file] = [f for f in server.files("demo", view) if f["filename"].endswith(".json")]
        return set(server.get(file["url"]).json()["variants"])

    server.publish(make_variant("null", variant_document("null"), build="1"), stage="run")
    assert labels() == {"cu118", "cu128"} and labels("/stage=run") == {"cu118", "cu128", "null"}
    staged = f"{server.url}/stage=run/simple/"
    assert install(clients, "uv pip", staged, machine("12.4", "8.6")) == "null"
    server.api("DELETE", f"builds/{wheels[1].sha256}")
    assert labels() == {"cu128"}
    assert server.command("export", tmp_path / "site").returncode == 0
    exported = (tmp_path / "site/simple").as_uri()
    assert install(clients, "uv pip", exported, machine("12.8", "8.6")) == "cu128"


PROVIDER = NEW["providers"]["nvidia"]
BOTH = {"nvidia": PROVIDER, "amd": {"requires": ["amd-variant-provider"]}}


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"$schema": "https://variants-schema.wheelnext.dev/v0.0.3.json"}, 400),
        ({"static-properties": {}}, 400),
        ({"default-priorities": {"namespace": []}}, 400),
        ({"providers": {"nvidia": {**PROVIDER, "colour": "green"}}}, 400),
        ({"providers": {"nvidia": {**PROVIDER, "requires": ["!"]}}}, 400),
        ({"variants": OLD["variants"]}, 400),
        ({"variants": {"cu128": {}}}, 400),
        ({"variants": {"cu128": {"amd": {"gfx_arch": ["gfx90a"]}}}}, 400),
        ({"variants": {"cu128": {"nvidia": {"sm_arch": "80_real"}}}}, 400),
        ({"variants": {"cu128": {"nvidia": {"sm_arch": ["75_real"]}}}}, 409),
        ({"default-priorities": {"namespace": ["nvidia", "amd"]}}, 400),
        ({"default-priorities": {"namespace": ["amd", "nvidia"]}, "providers": BOTH}, 409),
        ({"providers": {"nvidia": {"requires": ["other"]}}}, 409),
        ({"default-priorities": {"namespace": ["nvidia", "amd"]}, "providers": BOTH}, 200),
    ],
)
def test_what_would_break_the_version_for_uv_is_refused(server, clients, changes, status):
    server.publish(make_variant("cu128", NEW))
    response = server.post(make_variant("cu128", {**NEW, **changes}, build="1"))
    assert response.status_code == status, response.text
    assert status == 200 or "variant.json" in response.json()["detail"]
    assert install(clients, "uv pip", f"{server.url}/simple/", machine("12.8", "8.6")) == "cu128"


def test_a_renamed_wheel_is_no_variant(server, tmp_path):
    renamed = make_wheel(tag="cp312-cp312-linux_x86_64").named(
        "demo-1.0-cp312-cp312-linux_x86_64-cu124.whl"
    )
    assert "rename it to demo-1.0-cp312-cp312-linux_x86_64.whl" in server.post(renamed).text
    path = make_variant("cu128", NEW).save(tmp_path)
    sent = run_program(
        server.program,
        "upload",
        "--url",
        server.url,
        "--build-tag",
        "2",
        path,
        env={"WHEELYARD_TOKEN": server.admin},
    )
    assert "demo-1.0-2-py3-none-any-cu128.whl" in sent.stdout, sent.stderr
