"""Names, versions, specifiers, tags and markers, against the `packaging` library."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging import tags, utils
from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from tests.support.server import ROOT


@pytest.fixture(scope="module")
def probe():
    program = ROOT / "build/asan/unit/probe"
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as p:

        def call(*words):
            print(json.dumps(words), file=p.stdin, flush=True)
            return json.loads(p.stdout.readline())

        yield call
    assert p.returncode == 0


def joined(*parts):
    return st.tuples(*parts).map("".join)


def one_of(words):
    return st.sampled_from(words.split("|"))


def optional(part):
    return st.just("") | part


def dotted(part, most):
    return st.lists(part, min_size=1, max_size=most).map(".".join)


def sign(left, right):
    return (left > right) - (left < right)


def or_none(function, error):
    try:
        return function()
    except error:
        return None


number = one_of("0|1|2|9|10|01|99999999999999999999999")
separator = one_of("|.|-|_")


def suffix(words):
    return optional(joined(separator, one_of(words), separator, optional(number)))


spelled_version = joined(
    one_of("|v|V| "),
    optional(joined(number, st.just("!"))),
    dotted(number, 4),
    suffix("a|b|c|rc|alpha|BETA|pre|preview"),
    suffix("post|rev|r") | joined(st.just("-"), number),
    suffix("dev"),
    optional(joined(st.just("+"), dotted(one_of("cu90|cu100|cu|1|02|10|a-b|A_1"), 3))),
)
# From few parts, so that two of them are often nearly equal.
close_version = joined(
    one_of("1|1.0|1.0.0|1.1|1.0.1|1!1.0|2"),
    one_of("||a1|a2|rc1"),
    one_of("||.post0|.post1"),
    one_of("||.dev0|.dev1"),
    one_of("|||+cu90|+cu100|+1|+cu90.1"),
)
clause = joined(one_of("==|!=|<|<=|>|>=|~=|== "), close_version, one_of("|||.*"))


@given(st.text("aZ09._- !é", max_size=8))
def test_names(probe, text):
    expected = or_none(lambda: utils.canonicalize_name(text, validate=True), utils.InvalidName)
    assert probe("name", text) == expected


@given(spelled_version | st.text("01.-_+!abcdevpostr", max_size=9))
def test_version_spellings(probe, text):
    if len(text) <= 200:
        assert probe("version", text) == or_none(lambda: str(Version(text)), InvalidVersion)


@given(st.lists(close_version, min_size=2, max_size=6) | st.lists(spelled_version, min_size=2))
def test_version_order(probe, texts):
    for left, right in zip(texts, texts[1:], strict=False):
        if max(len(left), len(right)) <= 200:
            assert probe("compare", left, right) == sign(Version(left), Version(right))


@given(st.lists(clause, min_size=1, max_size=2).map(", ".join), st.lists(close_version, min_size=8))
def test_specifiers(probe, text, versions):
    specifier = or_none(lambda: SpecifierSet(text), InvalidSpecifier)
    for version in versions:
        expected = None if specifier is None else specifier.contains(version, prereleases=True)
        assert probe("admits", text, version) == expected, version


build_tag = one_of("|1|01|2|10|1a|1b|1_x")
python_tags = dotted(one_of("py2|py3|py36|py310|cp27|cp36|cp39|cp310|CP313"), 2)
platform_tags = dotted(
    one_of("any|win32|win_amd64|linux_x86_64|macosx_10_12_intel|macosx_10_9_x86_64")
    | one_of("macosx_10_13_x86_64|macosx_11_0_arm64|macosx_10_9_universal2|macosx_14_0_arm64"),
    2,
)


@given(
    one_of("demo|My.Pkg|a_b|A1"),
    close_version | one_of("x|1..0"),
    build_tag | one_of("x|1-2"),
    joined(python_tags, one_of("-none-|-abi3-|-cp36m.none-"), platform_tags),
)
def test_wheel_names(probe, name, version, build, tag):
    filename = "-".join(filter(None, [name, version, build, tag])) + ".whl"
    expected = or_none(lambda: utils.parse_wheel_filename(filename), utils.InvalidWheelFilename)
    ours = probe("filename", filename)
    assert (ours and (ours[0], ours[1], tags.parse_tag(ours[2]))) == (
        expected and (expected[0], str(expected[1]), expected[3])
    )


@given(build_tag, build_tag)
def test_build_tag_order(probe, left, right):
    def rank(tag):
        return utils.parse_wheel_filename(f"a-1-{tag}-py3-none-any.whl".replace("--", "-"))[2]

    assert probe("build_tags", left, right) == sign(rank(left), rank(right))


@given(
    one_of("py2.py3-none|py3-none|py36-none|py310-none|cp36-none|cp36-abi3|cp310-abi3")
    | one_of("cp27-cp27m|cp27-cp27mu|cp36-cp36m|cp310-cp310|cp313-cp313|cp313-cp313t"),
    one_of("cp27m|cp27mu|cp35m|cp36m|cp39|cp310|cp313|cp313t"),
)
def test_python_tags(probe, wheel, abi):
    digits = abi[2:].rstrip("mut")
    version = (int(digits[0]), int(digits[1:]))
    supported = {
        *tags.cpython_tags(version, [abi], ["win32"]),
        *tags.compatible_tags(version, f"cp{digits}", ["win32"]),
    }
    expected = bool(supported & tags.parse_tag(f"{wheel}-win32"))
    assert probe("fits", f"a-1-{wheel}-win32.whl", f"abi={abi}") == expected


@given(platform_tags, one_of("10_9_x86_64|10_12_x86_64|10_13_x86_64|11_0_arm64|14_0_arm64"))
def test_platform_tags(probe, wheel, machine):
    major, minor, arch = machine.split("_", 2)
    supported = {"any", *tags.mac_platforms((int(major), int(minor)), arch)}
    fits = probe("fits", f"a-1-py3-none-{wheel}.whl", f"platform=macosx_{machine}")
    assert fits == bool(supported & set(wheel.split(".")))


def comparison(variables, signs, values):
    def write(variable, sign, value, is_turned):
        return f"'{value}' {sign} {variable}" if is_turned else f'{variable} {sign} "{value}"'

    return st.builds(write, one_of(variables), one_of(signs), one_of(values), st.booleans())


EQUALITY, WITHIN = "==|!=", "|in|not in"
condition = st.one_of(
    comparison(
        "python_version|python_full_version",
        EQUALITY + "|<|<=|>|>=|~=" + WITHIN,
        "2.7|3.9|3.11|3.11.0|3.11.3|3.12",
    ),
    comparison("python_version", "in|not in", "2.6 2.7 3.9|3.10,3.11"),
    one_of("python_version == '3.*'|python_full_version != '3.11.*'|python_version >= '3'"),
    comparison(
        "os_name|os.name|sys_platform|sys.platform|platform_system|platform_machine"
        "|platform.machine|implementation_name|platform_python_implementation"
        "|platform.python_implementation|python_implementation",
        EQUALITY + WITHIN,
        "nt|posix|win|win32|linux|Linux|Darwin|x86_64|arm64 AMD64|CPython|PyPy|cpython",
    ),
    comparison("extra", EQUALITY, "Fast_GPU|slow"),
)
marker = st.recursive(
    condition,
    lambda inner: joined(inner, one_of(" and | or "), inner) | inner.map("({})".format),
    max_leaves=4,
)
SYSTEMS = {
    "linux_x86_64": ("posix", "linux", "Linux", "x86_64"),
    "win_amd64": ("nt", "win32", "Windows", "AMD64"),
    "macosx_11_0_arm64": ("posix", "darwin", "Darwin", "arm64"),
}


@given(
    marker, st.sampled_from(list(SYSTEMS)), one_of("3.11|3.11.3|3.9.1|pp3.11"), one_of("|fast-gpu")
)
def test_markers(probe, text, system, python, extra):
    """Without a patch of Python, the answer is the one that all patches give."""
    keys = ["os_name", "sys_platform", "platform_system", "platform_machine"]
    name, parts = "PyPy" if "pp" in python else "CPython", python.removeprefix("pp").split(".")
    world = dict(zip(keys, SYSTEMS[system], strict=True), extra=extra)
    world |= {"platform_python_implementation": name, "implementation_name": name.lower()}
    world["python_version"] = ".".join(parts[:2])
    answers = {
        Marker(text).evaluate(world | {"python_full_version": f"{world['python_version']}.{patch}"})
        for patch in parts[2:] or range(31)
    }
    ours = probe("marker", text, f"platform={system}/python={python}", extra)
    assert ours == (answers.pop() if len(answers) == 1 else "unknown")
