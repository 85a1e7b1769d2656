"""An extension fits the torches that export what it imports."""

import pytest

from tests.support.binaries import elf, fatbin, pe
from tests.support.verdicts import (
    NEW_ABI,
    OLD_ABI,
    assert_verdicts,
    facts,
    judged,
    module,
    torch_module,
    wheel_of,
)

# The first two are in the libraries for CUDA.
SINCE_2_8 = "_ZN3c104cuda9SetDeviceEab"
BEFORE_2_10 = "_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_ib"
CORE_BEFORE_2_10 = "_ZN3c1013MessageLoggerC1EPKcii"
STABLE_SINCE_2_10 = "torch_parallel_for"
INVENTED = "_ZN3c108inventedEv"
WINDOWS = "cp312-cp312-win_amd64"


def extension(server, *imports, cuda=12, **options):
    return server.publish(wheel_of({"_c.so": torch_module(*imports, cuda=cuda)}, **options))


def publish_torch(server, version, *exports, hash_style="gnu"):
    members = {
        "lib/libc10.so": elf("libc10.so", exports=[NEW_ABI, *exports], hash_style=hash_style),
        "lib/libtorch_cuda.so": torch_module(NEW_ABI, code=fatbin("8.0", "9.0")),
    }
    return server.publish(wheel_of(members, "torch", version))


def test_the_reason_names_the_missing_symbol(server):
    dist = extension(server, NEW_ABI, SINCE_2_8, BEFORE_2_10)
    for torch, symbol in (("2.7.1+cu128", SINCE_2_8), ("2.10.0+cu128", BEFORE_2_10)):
        reasons = judged(server, dist, f"torch={torch}")["reasons"]
        assert reasons == [f"it imports {symbol}, which torch {torch} lacks"]
    assert facts(server, dist)["warnings"] == []


def test_a_pin_does_not_make_up_for_a_symbol_nor_symbols_for_a_pin(server):
    dist = extension(server, NEW_ABI, SINCE_2_8, requires=["torch==2.7.1"])
    assert_verdicts(server, dist, {"torch=2.7.1+cu128": "no", "torch=2.8.0+cu128": "no"})


def test_what_the_shipped_exports_prove_of_other_builds(server):
    dist = extension(server, NEW_ABI, CORE_BEFORE_2_10, cuda=0)
    assert facts(server, dist)["torch_releases"] == ">=2.7,<2.10"
    assert_verdicts(server, dist, {
        "torch=2.8": "yes", "torch=2.8.0+cpu": "yes", "torch=2.8.0+cu126": "yes",
        "torch=2.10.0+cpu": "no", "torch=2.8.0+rocm6.4": "unknown", "torch=2.10.0+rocm7.0": "no",
        "torch=2.6.0+cu124": "no", "torch=2.6.0+cu126": "unknown",
        "torch=2.8.0+mine": "unknown", "torch=2.9.0.dev20250801+cu128": "unknown",
        "torch=2.99.4+cu128": "unknown",
    })  # fmt: skip


def test_a_torch_for_the_cpu_lacks_the_symbols_for_cuda(server):
    dist = extension(server, NEW_ABI, SINCE_2_8, cuda=0)
    assert_verdicts(server, dist, {"torch=2.8.0+cpu": "no", "torch=2.8.0+cu128": "yes"})


def test_the_stable_interface_holds_for_torches_that_are_not_known(server):
    dist = extension(server, STABLE_SINCE_2_10, cuda=0)
    assert_verdicts(server, dist, {
        "torch=2.9.1": "no", "torch=2.99.4": "yes", "torch=2.11.0+rocm7.1": "yes",
        "torch=2.11.0.dev20260101": "yes", "torch=2.10.0.dev20251001": "unknown",
    })  # fmt: skip
    later = extension(server, "torch_invented", cuda=0, version="2.0")
    assert_verdicts(server, later, {"torch=2.16.0": "no", "torch=2.99.4": "unknown"})


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_a_hosted_torch_is_read_and_prevails(server, hash_style):
    dist = extension(server, NEW_ABI, INVENTED)
    asks = ["torch=2.99.4+cu128", "torch=2.8.0+cu128", "torch=2.99.4+cu128 gpu=h100", "gpu=h100"]
    assert_verdicts(
        server, dist, dict(zip(asks, ["unknown", "no", "unknown", "unknown"], strict=True))
    )

    more = [f"_ZN2at5op{number:03}Ev" for number in range(300)]
    for version in ("2.99.4+cu128", "2.8.0+cu128"):
        publish_torch(server, version, INVENTED, *more, hash_style=hash_style)
    publish_torch(server, "2.99.5+cu128", *more)
    every = extension(server, *more, version="2.0")
    server.stop()
    server.start()
    assert_verdicts(server, dist, dict.fromkeys(asks, "yes"))
    assert_verdicts(server, every, dict.fromkeys(asks, "yes"))
    assert_verdicts(server, dist, {"torch=2.99.5+cu128": "no", "torch=2.99": "unknown"})
    assert INVENTED in judged(server, dist, "torch=2.99.5+cu128")["reasons"][0]
    assert server.listed("demo", "/torch=2.99.5+cu128") == [every.sha256]


def test_a_nightly_or_an_own_build_speaks_only_for_itself(server):
    dist = extension(server, NEW_ABI, INVENTED)
    publish_torch(server, "2.16.0.dev20260901+cu128", INVENTED)
    publish_torch(server, "2.16.0+cu128.mine", INVENTED)
    assert_verdicts(server, dist, {
        "torch=2.16.0.dev20260901+cu128": "yes", "torch=2.16.0.dev20260902+cu128": "unknown",
        "torch=2.16.0+cu128.mine": "yes", "torch=2.16.0+cu128": "no",
    })  # fmt: skip


def test_windows_is_linked_too(server):
    dist = server.publish(wheel_of({"_c.pyd": pe(["c10.dll"], prefix="torch_f")}, tag=WINDOWS))
    for version, exports in (("2.98.0", ["torch_g"]), ("2.99.0", ["torch_f0", "torch_g"])):
        members = {"lib/c10.dll": pe(exports=exports), "lib/torch.dll": pe(["c10.dll"])}
        server.publish(wheel_of(members, "torch", version, tag=WINDOWS))
    assert_verdicts(
        server, dist, {"torch=2.16.0": "no", "torch=2.98.0": "no", "torch=2.99.0": "yes"}
    )


def test_weak_imports_and_its_own_symbols_do_not_count(server):
    weak = "_ZTHN3c104impl26raw_local_dispatch_key_setE"
    members = {
        "_c.so": module(
            needs=["libc10.so", "libown.so"], imports=[NEW_ABI, INVENTED], weak_imports=[weak]
        ),
        "libown.so": elf("libown.so", ["libc10.so"], imports=[NEW_ABI], exports=[INVENTED]),
    }
    assert_verdicts(server, server.publish(wheel_of(members)), {"torch=2.8.0": "yes"})


def test_of_members_for_several_torches_it_loads_its_torchs_or_none(server):
    members = {
        "liba_torch27-cpu.so": torch_module(NEW_ABI, INVENTED, cuda=0),
        "liba_torch29-cpu.so": torch_module(NEW_ABI, CORE_BEFORE_2_10, cuda=0),
        "liba_torch210-cpu.so": torch_module(NEW_ABI, STABLE_SINCE_2_10, cuda=0),
        "liba_torch210-cuda.so": torch_module(NEW_ABI, SINCE_2_8, cuda=0),
    }
    assert_verdicts(server, server.publish(wheel_of(members)), {
        "torch=2.7.1": "no", "torch=2.9.1": "yes", "torch=2.10.0+cpu": "yes", "torch=2.11.0": "yes",
        "torch=2.99.0": "yes",
    })  # fmt: skip
    kernels = {f"_c_torch{release}.so": torch_module(NEW_ABI) for release in (28, 29)}
    dist = server.publish(wheel_of(kernels, version="2.0"))
    assert_verdicts(server, dist, {"torch=2.9.1": "yes", "torch=2.10.0": "unknown"})


def test_an_optional_member_gives_no_wrong_no(server):
    def needing(library, symbol):
        return module(needs=["libc10.so", library], imports=[NEW_ABI, symbol])

    members = {
        "_c.so": torch_module(NEW_ABI, cuda=0),
        "core4.so": needing("libavcodec.so.58", CORE_BEFORE_2_10),
    }
    dist = server.publish(wheel_of(members))
    assert_verdicts(server, dist, {"torch=2.9.1": "yes", "torch=2.10.0": "unknown"})
    members["core4.so"] = needing("libgomp.so.1", CORE_BEFORE_2_10)
    assert_verdicts(server, server.publish(wheel_of(members, version="4")), {"torch=2.10.0": "no"})
    # The other library may define a symbol that no torch has, but not one that some do.
    for version, symbol, verdict in (("2", INVENTED, "unknown"), ("3", CORE_BEFORE_2_10, "no")):
        dist = server.publish(wheel_of({"_c.so": needing("libother.so", symbol)}, version=version))
        assert_verdicts(server, dist, {"torch=2.10.0": verdict})


def test_too_many_imports_are_not_kept(server):
    dist = extension(server, *(f"torch_f{number}" for number in range(4001)))
    assert_verdicts(server, dist, {"torch=2.16.0+cu126": "unknown"})


def test_it_runs_only_where_a_torch_that_it_links_with_runs(server):
    code = fatbin("6.0", "12.0")
    members = {"_c.so": torch_module(OLD_ABI, "_ZN3c105ErrorC1ESsSsPKv", cuda=11, code=code)}
    assert_verdicts(server, server.publish(wheel_of(members)), {"cc=6.1": "yes", "cc=12.0": "no"})


def test_a_torch_without_a_row_is_no_fit(server):
    members = {"_c.so": torch_module(NEW_ABI, code=fatbin("6.0", "9.0"))}
    dist = server.publish(wheel_of(members, requires=["torch==2.7.1"]))
    assert_verdicts(server, dist, {
        "gpu=gtx-1080 torch=2.7.1+cu126": "yes", "gpu=gtx-1080 torch=2.7.1+cu128": "no",
        "gpu=gtx-1080 torch=2.7.1+cu129": "unknown",
    })  # fmt: skip
    later = server.publish(wheel_of(members, version="2.0", requires=["torch==2.99.4"]))
    assert_verdicts(server, later, {"gpu=gtx-1080": "unknown", "torch=2.99": "yes"})


@pytest.mark.parametrize("is_hosted", [False, True])
def test_a_stack_takes_a_torch_that_it_links_with(server, is_hosted):
    extension(server, NEW_ABI, BEFORE_2_10, requires=["torch"])
    if is_hosted:
        publish_torch(server, "2.9.1+cu128", BEFORE_2_10)
        publish_torch(server, "2.10.0+cu128")
    answer = server.request("POST", "/api/v1/stack?require=demo", data=b"H100\ndriver=580.95")
    assert answer.json()["torch"].startswith("2.9")


def test_an_optional_member_fails_with_the_library_that_it_links(server):
    needs = ["libc10.so", "libavcodec.so.58"]
    members = {
        "libcore4.so": module(needs=needs, imports=[CORE_BEFORE_2_10]),
        "ops4.so": module(needs=[*needs, "libcore4.so"], imports=[NEW_ABI]),
    }
    dist = server.publish(wheel_of(members))
    assert_verdicts(server, dist, {"torch=2.9.1": "yes", "torch=2.10.0": "no"})
