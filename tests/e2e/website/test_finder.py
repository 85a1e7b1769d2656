"""The finder asks for what decides its answer, and for nothing that the paste implies."""

from tests.support.cold import cuda_wheel
from tests.support.failures import diagnose
from tests.support.pages import find, get_page
from tests.support.server import ROOT
from tests.support.verdicts import match
from tests.support.wheels import make_sdist, make_wheel

SMI = (ROOT / "tests/data/machines/nvidia-smi.txt").read_text()
SYSTEMS = ("win_amd64", "linux_aarch64", "linux_x86_64")


def fill(server, name="demo"):
    for system in SYSTEMS:
        for python in ("cp311", "cp312"):
            server.publish(
                make_wheel(name, "1.0", f"{python}-{python}-{system}"),
                cuda="12.8",
                cc="8.0,9.0,12.0",
            )


def asked(answer):
    fields = answer.all("#question", "input") + answer.all("#question", "select")
    return sorted(field.attributes["name"] for field in fields)


def command(answer):
    assert not asked(answer) and answer.texts(".best", ".badge") == ["Runs"]
    return answer.texts(".best", "pre")[0]


def test_it_asks_and_gives_no_file_meanwhile(server):
    fill(server)
    fill(server, "other")
    for text, questions in [
        ("H100", ["platform", "python"]),
        ("H100\nDriver Version: 551.88\nPython 3.11.2", ["platform"]),
        ("H100\nplatform=windows", ["python"]),
        ("platform=windows python=3.11", ["gpu"]),
        ("", ["gpu"]),
    ]:
        for project in ("demo", "demo other"):
            answer = find(server, text, project=project)
            assert asked(answer) == questions, text
            assert "Runs" not in answer.texts(".badge") and ".whl" not in answer.raw(), text


def test_the_answers_choose_the_file_and_stay_in_the_form(server):
    fill(server)
    page = get_page(server, "/find?gpu=h100&platform=linux-x86_64&python=3.11&project=demo")
    assert "cp311-cp311-linux_x86_64" in command(page)
    assert "Windows" not in page.all("#answer")[0].raw()
    [chosen] = [one for one in page.all("#finder", "option") if "selected" in one.attributes]
    assert chosen.attributes["value"] == "linux-x86_64"
    assert "three" in find(server, "H100", python="three").texts(".alert")[0]


def test_what_a_paste_implies_is_not_asked(server):
    fill(server)
    for text, tag in [
        (f"{SMI}\n/usr/lib/x86_64-linux-gnu/a\n/env/lib/python3.11/a.py", "cp311-linux_x86_64"),
        ("|   0  NVIDIA H100 NVL   WDDM  | 0 |\nC:\\Python312\\python.exe", "cp312-win_amd64"),
        ("NVIDIA GB10, 12.1, 580.95.05\nPython 3.12.1", "cp312-linux_aarch64"),
    ]:
        assert tag in command(find(server, text, project="demo")), text
    assert "platform" not in asked(find(server, SMI, project="demo", platform="linux-x86_64"))
    two = "H100\nplatform=windows\n/a/lib/python3.11/x\n/b/lib/python3.12/x"
    assert asked(find(server, two, project="demo")) == ["python"]


def test_a_pure_wheel_needs_only_the_gpu(server):
    server.publish(make_wheel())
    assert command(find(server, "", gpu="none", project="demo"))
    assert asked(find(server, "GPU: Voodoo 5", project="demo")) == ["gpu"]
    assert command(find(server, "GPU: Voodoo 5", gpu="A100", project="demo"))


def test_a_warning_is_a_sentence(server):
    server.publish(make_wheel())
    for language in ("en", "zh"):
        answer = find(server, "A100", language, requirements="--pre\n--frobnicate\ndemo").raw()
        assert "warning." not in answer and "\x01" not in answer and "--frobnicate" in answer


def test_a_newer_sdist_beats_an_old_wheel(cache, index):
    index.add(make_wheel("speed", "0.3.dev5"))
    index.add(make_wheel("speed", "0.20", "py3-none-win_amd64"))
    index.add(make_sdist("speed", "0.20"))
    linux = "gpu=a100 platform=linux"
    for versions in ("", ">=0.14"):
        answer = match(cache, linux, "speed", **({"versions": versions} if versions else {}))
        assert (answer["matches"], answer["sdist"]["version"]) == ([], "0.20")
    assert match(cache, linux, "speed", versions="<0.4")["matches"]
    assert match(cache, "gpu=a100 platform=windows", "speed")["sdist"] is None
    assert find(cache, linux, project="speed").texts("#sdist", "pre")[0].endswith(" speed==0.20")


def test_a_diagnosis_offers_nothing_of_other_systems_or_that_was_merely_cached(cache, index):
    index.add(cuda_wheel("cached", "1.0", "12.2", "9.0"))
    assert match(cache, "H100", "cached")["matches"]
    fill(cache)
    text = "H100\nC:\\Python312\\a.py\nCUDA error: no kernel image is available"
    [finding] = diagnose(cache, text)
    assert [b["filename"] for b in finding["builds"]] == ["demo-1.0-cp312-cp312-win_amd64.whl"]
    [finding] = diagnose(cache, "H100\nCUDA error: no kernel image is available")
    assert {build["project"] for build in finding["builds"]} == {"demo"}


def test_of_an_upstream_a_diagnosis_offers_the_usual_system(cache, index):
    for system in ("manylinux2014_aarch64", "manylinux2014_x86_64"):
        index.add(make_wheel("torch", "2.8.0+cu128", f"cp312-cp312-{system}"))
    assert match(cache, "H100", "torch")["matches"]
    [finding] = diagnose(cache, "Torch not compiled with CUDA enabled")
    assert [build["filename"][-10:] for build in finding["builds"]] == ["x86_64.whl"]
