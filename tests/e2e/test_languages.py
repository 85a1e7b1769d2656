"""English and Chinese: nothing is missing, nothing is stale, and the visitor gets the right one."""

import json
import re

import pytest

from tests.e2e.test_failures import EXPLANATIONS
from tests.support import showcase
from tests.support.pages import find, get_page
from tests.support.server import ROOT

TEMPLATES = "".join(path.read_text() for path in (ROOT / "www/templates").iterdir())
CONVERSIONS = r"(?:%[.\dlz]*[sdu])+"
# Every sentence that these word can be part of the finder's answer, or of a build's page.
WORDERS = [
    "compat/fit_system",
    "compat/fit_gpu",
    "compat/gpu",
    "registry/finder/diagnose",
    "registry/finder/finding",
    "registry/finder/finding_library",
    "registry/finder/suggestions",
]
# The endings that C gives to a key with a star. Fact keys and selectors are held by the pages.
ENDINGS = {
    "status": "stable unstable yanked quarantined",
    "level": "unstable note",
    "verdict": "yes jit partly unknown no",
    "cell": "yes jit partly unknown mixed unstable yanked quarantined gap",
    "standing": "deprecated archived quarantined",
    "error": "missing denied refused failed",
    "caution": "unstable yanked listed withheld",
    "hint": "project dependencies extras",
    "term": "none cpu cuda cudnn cuda-cudnn rocm",
    "tool": "pip script uv uv-project poetry requirements",
    "step": "bundle install patch script pyproject.toml requirements.txt",
    "key": "project version versions file accelerator cuda cudnn toolkit driver driver_cuda brings "
    "cc gpu sass ptx python abi platform arch glibc macos simd built size status imports needs "
    "sha256 fit unstable",
}


def strings(name):
    return json.loads((ROOT / f"www/strings/{name}.json").read_text())


def literals(path):
    """The C strings of a file, with neighbours joined as the compiler joins them."""
    source = re.sub(r"/\*.*?\*/|'\\?.'(?=[,;) ])", "", path.read_text(), flags=re.S)
    runs = re.findall(r'(?:"(?:\\.|[^"\\\n])*"\s*)+', source)
    return ["".join(re.findall(r'"((?:\\.|[^"\\\n])*)"', run)) for run in runs]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_language_has_every_string_and_no_other(language):
    used = set(re.findall(r"\{\{:([\w.-]+)\}\}", TEMPLATES))
    for prefix in re.findall(r"\{\{:(\w+)\.\*", TEMPLATES):
        used |= {f"{prefix}.{ending}" for ending in ENDINGS[prefix].split()}
    have = strings(language)
    assert {key.removesuffix(".one") for key in have} == used
    assert used <= set(have) and all(have.values())


def test_chinese_strings_are_chinese_and_show_the_same_values():
    english = strings("en")
    for key, text in strings("zh").items():
        assert set(re.findall("{{.*?}}", text)) == set(re.findall("{{.*?}}", english[key])), key
        is_name = key.startswith(("key.", "term.", "tool.")) and text == english[key]
        assert is_name or re.search("[\u4e00-\u9fff]", text), key


def test_templates_have_no_words_of_their_own():
    names = "wheelyard CPU ROCm CUDA cuDNN Python PTX GPU SHA HTTP CSV Markdown JSON METADATA"
    names += " OpenAPI install sh Linux macOS Windows"
    for path in (ROOT / "www/templates").glob("*.html"):
        text = re.sub(r"<pre>.*?</pre>|<[^>]*>|{{.*?}}", " ", path.read_text(), flags=re.S)
        words = set(re.findall("[A-Za-z]{2,}", text)) - set(names.split())
        assert not words or path.name.startswith("simple-"), f"{path.name}: {words}"


def test_every_reason_finding_and_remedy_has_a_phrase():
    book = strings("phrases.zh")
    sentences = {
        sentence.removeprefix("%s ") if sentence.startswith("%s It") else sentence
        for name in WORDERS
        for literal in literals(ROOT / f"server/{name}.c")
        for sentence in re.split(r"(?<=\.) (?=[A-Z])", re.sub(r"\.%s$", ".", literal.strip()))
        if len(re.findall("[a-z]{2,}(?: |$)", sentence)) > 1
        and " " in sentence
        and sentence[0] != "{"
    }
    key_lists = {"python abi", "driver driver_cuda", "toolkit cuda", "label.torch label.cxx11abi"}
    known = {re.sub(CONVERSIONS, "%s", phrase) for phrase in book} | key_lists
    assert len(sentences) > 60
    assert {one for one in sentences if re.sub(CONVERSIONS, "%s", one) not in known} == set()


def test_every_phrase_is_still_said_and_keeps_its_arguments():
    said = "\n".join(text for path in ROOT.glob("server/**/*.[ch]") for text in literals(path))
    said += said.replace("fatbin%s", "fatbin") + said.replace("fatbin%s", "fatbins")
    stale = []
    for phrase, translation in strings("phrases.zh").items():
        pieces = re.split(CONVERSIONS, phrase)
        assert set(re.findall(r"\{(\d)\}", translation)) == {str(n) for n in range(1, len(pieces))}
        stale += [phrase for piece in pieces if piece.strip() not in said]
    assert stale == []


def english_in(texts):
    """Three small words in a row are no name, path or command."""
    unquoted = (re.sub("“.*?”|nvidia-smi .*", "", text) for text in texts)
    return [text for text in unquoted if re.search(r"\b[a-z]{2,} [a-z]{1,} [a-z]{2,}\b", text)]


def test_answers_and_sources_come_out_in_chinese(server):
    things = showcase.fill(server)
    pastes = [case[0] for case in EXPLANATIONS]
    pastes += ["hello", "GTX 970\npython=3.7\ntoolkit=8.0\ncudnn=6", "RTX 5090\ndriver=470.10"]
    pastes += ["Tesla V100", "name, driver_version\nVoodoo, 470.10"]
    for paste in pastes:
        for project in ("tensorflow", "fused-attn"):
            answer = find(server, paste, "zh", project=project)
            for quoted in answer.all("code") + answer.all("pre") + answer.all(".remark", "td"):
                quoted.children = [c for c in quoted.children if not isinstance(c, str)]
            assert not english_in(answer.raw().splitlines()), paste
    page = get_page(server, f"/builds/{things.stable.sha256}/?lang=zh")
    sources = page.texts(".sourced", "td")
    assert "_pywrap_tensorflow_internal.so 链接的 libcudart.9.0.dylib" in sources
    assert not english_in(sources + page.texts(".notice") + page.texts(".written"))
    assert page.texts(".prose") == ["使用 Xcode 8.2 构建。"]


@pytest.mark.parametrize(
    "header, query, tag",
    [
        ("", "", "en"),
        ("zh-CN,zh;q=0.9,en;q=0.8", "", "zh-Hans"),
        ("en-GB, zh;q=0.9", "", "en"),
        ("de, en;q=0.3, ZH-tw; q=0.5", "", "zh-Hans"),
        ("zh;q=0, fr", "", "en"),
        ("zhuang;;,,q=", "", "en"),
        ("zh", "?lang=en", "en"),
        ("en", "?lang=zh", "zh-Hans"),
        ("zh", "?lang=klingon", "zh-Hans"),
    ],
)
def test_the_language_follows_the_switch_and_then_the_browser(server, header, query, tag):
    server.get("/" + query, headers={"Accept-Language": "en" if tag != "en" else "zh"})
    response = server.get("/" + query, headers={"Accept-Language": header})
    assert f'<html lang="{tag}">' in response.text
    assert "Accept-Language" in response.headers["Vary"]
