"""The site in Chromium. Every visit also fails on a console error or an outside request."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import showcase, stacks
from tests.support.binaries import elf
from tests.support.browser import DESKTOP, PHONE, chromium, visit
from tests.support.bundles import add_bundle, tar_bytes
from tests.support.clients import installed_mark
from tests.support.osx_builds import CU90, CU92
from tests.support.pages import BROWSER_ACCEPT
from tests.support.server import ROOT
from tests.support.wheels import make_wheel

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, server):
    with visit(browser, server.url) as opened:
        yield opened


def choose(page, filter, value):
    page.locator(f"#by-{filter}").get_by_role("link", name=value).click()
    expect(page.locator(f"#by-{filter} [aria-current]")).to_contain_text(value)


def copy(page, where):
    page.wait_for_load_state()
    button = page.locator(where).get_by_role("button")
    button.click()
    expect(button).not_to_have_text("Copy")
    return page.evaluate("navigator.clipboard.readText()")


def serious_violations(page):
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    return [
        (violation["id"], node["html"][:200], node["failureSummary"])
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:2]
    ]


def test_a_row_opens_to_its_file_and_steps(server, page):
    dist = server.publish(make_wheel("opened"), cuda="9.0")
    page.goto(f"{server.url}/?project=opened")
    steps = page.locator(".opened")
    expect(steps).to_be_hidden()
    page.locator(".opener summary").click()
    expect(steps.get_by_role("link", name=dist.filename)).to_be_visible()
    expect(steps).to_contain_text(f"pip install --index-url {server.url}/cu90/simple/ opened==1.0")


def test_filter_then_copy_a_command_that_installs_that_build(server, page, clients):
    server.publish(make_wheel("other"))
    for version in ("1.0", "2.0"):
        for cuda, cc in (("11.8", "5.2,8.6"), ("12.1", "5.2"), ("12.1", "8.6")):
            server.publish(
                make_wheel(version=version, mark=f"{version} {cuda} {cc}"), cuda=cuda, cc=cc
            )
    page.goto("/")
    choose(page, "project", "demo")
    choose(page, "cuda", "12.1")
    page.get_by_label("GPU").fill("rtx 3090")
    page.keyboard.press("Enter")
    expect(page.locator("#results h2")).to_have_text("2 builds")
    assert page.url == f"{server.url}/?gpu=rtx+3090&project=demo&cuda=12.1"
    assert copy(page, "#index-url") == f"{server.url}/gpu=rtx-3090/cu121/simple/"
    clients.run("sh", "-c", copy(page, "#command"), env={"PIP_TARGET": str(clients.folder / "got")})
    assert installed_mark(clients.folder / "got", "demo") == "2.0 12.1 8.6"


def test_copying_works_without_the_clipboard_api(server, page):
    page.goto("/upload")
    page.evaluate(
        "() => { window.board = navigator.clipboard; delete Navigator.prototype.clipboard }"
    )
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("board.readText()").startswith("twine upload")


def test_paste_and_match_then_switch_language_without_losing_the_paste(server, page):
    server.publish(make_wheel(mark="old"), cuda="9.0", cc="3.0")
    fitting = server.publish(make_wheel(mark="any"), cuda="10.0", cc="compute_30")
    page.goto("/")
    page.get_by_role("link", name="Paste your machine").click()
    paste = (ROOT / "tests/data/machines/nvidia-smi.txt").read_text()
    page.get_by_label("Machine output or error").fill(paste)
    page.get_by_role("button", name="Find builds").click()
    expect(page.locator(".best .reasons")).to_contain_text("must first compile its PTX")
    expect(page.locator(".listing")).to_contain_text("it has no code for compute capability")
    page.get_by_role("button", name="中文").click()
    expect(page.locator(".best .reasons")).to_contain_text("需要先编译它的 PTX")
    page.locator(".best h2 a").click()
    expect(page).to_have_url(f"{server.url}/builds/{fitting.sha256}/?lang=zh")


def drop(page, name, data):
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, list(data)],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})


def test_upload_wheels_and_a_bundle(server, page, tmp_path):
    wheel = showcase.tensorflow(CU92)
    page.goto("/upload")
    drop(page, wheel.filename, wheel.data)
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button", name="Upload", exact=True).click()
    item = page.locator("#uploads li").first
    expect(item.locator(".alert:visible")).to_contain_text("the token is unknown")

    page.get_by_label("Token").fill(f" {server.token('upload')}\u00a0")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(item.locator(".badge:visible")).to_have_text("Published")
    assert item.locator("progress").evaluate("bar => bar.value") == 1
    expect(item.locator("[data-fact=cuda] + dd")).to_have_text("9.2")
    expect(item.locator("[data-fact=sass] + dd")).to_have_text("3.0, 3.5, 5.2, 6.1")
    expect(item.locator(".notice:visible")).to_contain_text("libgomp.1.dylib")
    expect(item.locator(".alert:visible")).to_contain_text("unstable when built against CUDA 9.2")

    (tmp_path / "libs.tar.gz").write_bytes(tar_bytes({"liba.so": elf("liba.so")}))
    page.locator("#files").set_input_files([tmp_path / "libs.tar.gz", make_wheel().save(tmp_path)])
    for label, value in (("Bundle name", "libs"), ("Version", "1"), ("For projects", "demo")):
        page.get_by_label(label).fill(value)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#uploads .badge:visible")).to_have_text(["Published"] * 3)
    assert not serious_violations(page)
    assert server.listed("demo") == [make_wheel().sha256]
    page.get_by_role("link", name="libs-1.tar").click()
    expect(page.locator("h1")).to_have_text("libs 1")


def test_an_upload_can_name_its_torch_and_a_stage(server, page):
    wheel = make_wheel()
    page.goto("/upload")
    drop(page, wheel.filename, wheel.data)
    page.get_by_label("Token").fill(server.token("upload"))
    page.get_by_text("Declare facts").click()
    assert page.locator("[name='label.torch'], [name=stage]").count() == 2
    page.get_by_label("label.torch").fill("2.11.0+cu130")
    page.get_by_label("Stage").fill("rc1")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#uploads .badge:visible")).to_have_text("Staged")
    build = server.api("GET", f"builds/{wheel.sha256}")
    assert (build["stage"], build["labels"]["torch"]) == ("rc1", "2.11.0+cu130")
    assert not serious_violations(page)


def test_flag_and_yank_a_build_and_take_both_back(server, page):
    dist = server.publish(make_wheel())
    token = server.token("upload", "demo")

    def act(button, reason="", secret=token):
        page.wait_for_load_state()
        if not page.get_by_label("Token").is_visible():
            page.get_by_text("For publishers").click()
        page.get_by_label("Token").fill(secret)
        page.get_by_label("Reason").fill(reason)
        page.get_by_role("button", name=button).click()

    page.goto(f"/builds/{dist.sha256}/")
    act("Flag as unstable", "It corrupts gradients", "wrong")
    expect(page.get_by_role("alert")).to_contain_text("the token is unknown")
    assert not serious_violations(page)
    act("Flag as unstable", "It corrupts gradients")
    expect(page.locator(".alert.large")).to_contain_text("It corrupts gradients")
    assert server.listed("demo") == []
    act("Remove flag")
    expect(page.locator("h1 .badge")).to_have_text("Stable")
    act("Yank", "Wrong commit")
    expect(page.locator("h1 .badge")).to_have_text("Yanked")
    assert server.files("demo")[0]["yanked"] == "Wrong commit"
    act("Undo the yank")
    expect(page.locator("h1 .badge")).to_have_text("Stable")


def test_the_browsers_language_and_the_switch(browser, server):
    showcase.fill_with_tensorflow(server)
    with visit(browser, server.url, locale="zh-CN") as page:
        page.goto("/?cuda=9.2")
        expect(page.locator(".alert").first).to_contain_text("运行不稳定")
        page.get_by_role("link", name="English").click()
        expect(page.locator("#results h2")).to_have_text("2 builds")
        page.get_by_role("searchbox").fill("cp27")
        page.keyboard.press("Enter")
        expect(page.locator("#results h2")).to_have_text("1 build")
        page.locator("tbody .version a").click()
        expect(page.locator("h1 .badge")).to_have_text("Unstable")
        page.get_by_role("link", name="中文").click()
        expect(page.locator("h1 .badge")).to_have_text("不稳定")


def test_browse_without_javascript_and_by_keyboard(browser, server):
    showcase.fill_with_tensorflow(server)
    with visit(browser, server.url, java_script_enabled=False) as page:
        page.goto("/")
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
        choose(page, "python", "3.6")
        page.get_by_label("GPU").fill("GTX 970")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("#command")).to_contain_text("gpu=gtx-970")
        expect(page.locator("#results h2")).to_have_text("4 builds")
        expect(page.get_by_role("button", name="Copy")).to_have_count(0)
        page.get_by_role("link", name="Grid of tensorflow").click()
        page.locator("a.cell.unstable").press("Enter")
        page.locator("tbody .version a").first.click()
        page.get_by_role("link", name="stable twin").click()
        expect(page).to_have_url(f"{server.url}/builds/{CU90.stand_in().sha256}/")
        page.get_by_role("radio", name="pip", exact=True).press("ArrowRight")
        expect(page.locator("#steps-script")).to_be_visible()
        expect(page.locator("#steps-pip")).to_be_hidden()
        page.get_by_role("link", name="Find", exact=True).click()
        page.get_by_label("Or a GPU").fill("GTX 970")
        page.keyboard.press("Enter")
        expect(page.locator(".best h2")).to_contain_text("tensorflow 1.10.0")


# axe is slow, so the second look takes only every other page.
@pytest.mark.parametrize(
    "locale, theme, viewport, step", [("en-US", "light", DESKTOP, 1), ("zh-CN", "dark", PHONE, 2)]
)
def test_pages_pass_axe_and_fit_the_screen(browser, server, locale, theme, viewport, step):
    with visit(browser, server.url, locale=locale, color_scheme=theme, viewport=viewport) as page:

        def check():
            page.wait_for_load_state()
            assert not serious_violations(page), page.url
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

        page.goto("/")
        check()
        for path in [*showcase.fill(server).paths(), "/?gpu=voodoo", "/projects/six/?by=x"][::step]:
            page.goto(path)
            check()
        page.goto("/find")
        page.locator("[name=text]").fill("Library not loaded: /usr/local/lib/libgomp.1.dylib")
        page.locator("#finder button").click()
        expect(page.locator(".finding")).to_be_visible()
        check()


MARKUP = "\"'></textarea></title><img src=x onerror=alert(1)><script>alert(1)</script>"
SHORT = "\"'><img src=x onerror=alert(1)>"
MARKDOWN = f"""{MARKUP}

[one](javascript:alert(1)) [two](JaVaScRiPt&#58;alert(1)) <javascript:alert(1)> [three][ref]
[four](data:text/html,x) ![five](https://example.org/x.png) [six](//example.org)
[seven](https://example.org "\\"><img src=x>") ![<b>"eight"</b>](x)

[ref]: <java&#9;script:alert(1)>

```"><img src=x>
code
```
"""


def fill_with_markup(server):
    """Returns the pages that show it."""
    headers = [f"Summary: {MARKUP}", f"Requires-Dist: x ; {MARKUP}", f"Requires-Python: {SHORT}"]
    headers += ["Description-Content-Type: text/markdown", "", MARKDOWN]
    files = {f"demo/{SHORT}.so": elf(needs=[f"lib{SHORT}.so", "libcudart.so.9.0"])}
    tag = "py3-none-linux_x86_64"
    dist = server.publish(make_wheel(tag=tag, headers=headers, files=files), label_note=SHORT)
    server.publish(make_wheel(tag=tag, headers=headers), label_note="twin")
    recipe = f'export TF_NEED_CUDA=1\nexport TF_NCCL_VERSION="{SHORT[2:]}"'
    changes = {"yanked": MARKUP, "notes": MARKDOWN, "recipe": recipe}
    server.api("PATCH", f"builds/{dist.sha256}", changes)
    advisory = {"text": MARKDOWN, "symptoms": [MARKUP], "target": SHORT, "label.note": SHORT}
    for level in ("unstable", "note"):
        server.api("POST", "advisories", {"level": level, "project": "demo", **advisory})
    server.api("PATCH", "projects/demo", {"status": "deprecated", "reason": MARKUP})
    members = {f"{SHORT}.so": elf("liba.so"), "link.so": f"{SHORT}.so"}
    bundle = add_bundle(server, members, **{"label.note": SHORT})
    asked = [f"/?{key}={SHORT}" for key in ("q", "gpu", "label.note", "project", "version")]
    asked += [f"/find?{key}={SHORT}" for key in ("gpu", "text", "gpu=a100&project")]
    return [
        *("/", "/projects/demo/", f"/builds/{dist.sha256}/", f"/bundles/{bundle['id']}/"),
        *("/advisories/", f"/find?text={MARKUP}", "/find?gpu=a100", f"/?{SHORT}=1", *asked),
    ]


def test_markup_and_script_links_stay_text(server, page):
    inspect = """() => ({
        images: [...document.images].filter((image) => !image.closest(".brand")).length,
        scripts: [...document.scripts].filter((script) => !script.src).length,
        handlers: document.querySelectorAll("[onerror]").length,
        links: [...document.links].map((link) => link.href)
            .filter((href) => !href.startsWith(location.origin) && href != "https://example.org/"),
    })"""
    harmless = {"images": 0, "scripts": 0, "handlers": 0, "links": []}
    for path in fill_with_markup(server):
        assert "&lt;img src=x" in server.get(path, headers={"Accept": BROWSER_ACCEPT}).text, path
        page.goto(path)
        assert page.evaluate(inspect) == harmless, path

    page.goto("/upload")
    drop(page, f"{SHORT}.whl", b"junk")
    needy = make_wheel("needy", tag="py3-none-linux_x86_64", files={"a.so": elf(needs=[SHORT])})
    drop(page, needy.filename, needy.data)
    page.get_by_label("Token").fill(server.admin)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#uploads .badge:visible")).to_have_text(["Not published", "Published"])
    expect(page.locator("#uploads .notice:visible")).to_contain_text(SHORT)
    assert page.evaluate(inspect) == harmless


def test_the_finder_resolves_a_conflict_and_gives_a_stack(server, clients, page):
    stacks.fill(server)
    page.goto("/find")
    page.get_by_label("Machine output or error").fill(stacks.HOPPER + " torch=2.8.0+cu128")
    page.get_by_label("Packages").fill("vision")
    page.get_by_text("Or paste a requirements file").click()
    page.get_by_label("requirements.txt").fill("# ours\nattn>=2\n")
    page.get_by_role("button", name="Find builds").click()
    expect(page.locator("#conflict")).to_contain_text("attn>=2 and torch==2.8.0+cu128 cannot")
    assert not serious_violations(page)

    page.get_by_label("The installed torch may be replaced").check()
    page.get_by_role("button", name="Find builds").click()
    expect(page.locator("#stack h2")).to_contain_text("torch 2.6.0+cu124")
    assert not serious_violations(page)
    page.get_by_text("uv pip", exact=True).click()
    clients.run("uv", "venv", "-q", "env")
    clients.run("sh", "-ec", copy(page, "#steps-uv"), env={"UV_PYTHON": "env"})
    marks = {installed_mark(clients.folder / "env", name) for name in ("torch", "vision", "attn")}
    assert marks == {"2.6.0"}
