# The other places that pip or uv would take packages from.
import ast
import base64
import netrc
import os
import re
import shlex
import sys
import tempfile

from .console import Failure, capture, first_group, native, normalized, output_of, read_text
from .indexes import default_index
from .request_lines import MAX_NESTING, NESTED, is_named, lines_of, place_beside, project_of
from .server import BASE, MIRRORED

if sys.version_info[0] >= 3:
    from urllib.parse import unquote, urljoin, urlsplit
    from urllib.request import Request, pathname2url, url2pathname, urlopen
else:
    from urllib import pathname2url, unquote, url2pathname

    from urllib2 import Request, urlopen
    from urlparse import urljoin, urlsplit

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Sequence  # noqa: F401

# pip takes the beginning of an option's name too.
SOURCE_OPTIONS = {
    "index-url": r"-i|--index(-u\w*)?(?![\w-])|--pypi-url",
    "extra-index-url": r"--extra-i[\w-]*",
    "find-links": r"-f|--find[\w-]*",
}
# uv obeys these only on its command line.
COMMAND_OPTIONS = re.compile(r"(--pre|--require-hashes|--trusted-host[\s=].*)$")


def is_true(word):
    # type: (str) -> bool
    return word.lower() in ("1", "true", "yes", "on")


def settings_of_pip(pip):
    # type: (List[str]) -> Dict[str, str]
    """For "pip install", whose section prevails over the global one, and variables over both."""
    listed = output_of(*pip + ["config", "list"])
    settings = {}
    for section in ("global", "install"):
        for key, value in re.findall(r"(?m)^%s\.([\w-]+)=(u?['\"].*)" % section, listed):
            settings[key] = ast.literal_eval(value.strip())
    for key, value in os.environ.items():
        if key.startswith("PIP_") and value:
            settings[normalized(key[len("PIP_") :])] = value
    if "index-url" not in settings and not MIRRORED:
        settings["default-index"] = default_index(pip)
    return settings


def settings_of_uv():
    # type: () -> Dict[str, str]
    """It asks its indexes by itself, after the guard's, and only up to the first with a name."""
    env = dict(os.environ)
    links = env.pop("UV_FIND_LINKS", "")
    status, shown = capture(["uv", "pip", "install", "--show-settings", "pip"], env=env)
    if status != 0:
        raise Failure("uv is missing" if status is None else "uv fails: " + shown.strip())
    if re.search(r"flat_index: \[\s*Index", shown):
        raise Failure(
            "uv's settings have find-links, where it would look for this server's names too. "
            "Move them to UV_FIND_LINKS, or set UV_NO_CONFIG=1"
        )
    if re.search(r"\bhttp_proxy: Some", shown) and '"127.0.0.1"' not in first_group(
        r"no_proxy: Some\(([^)]*)", shown
    ):
        raise Failure(
            "uv's settings have http-proxy, which would cut it off from this installer. "
            'Add no-proxy = ["127.0.0.1"] to them'
        )
    settings = {"find-links": links.replace(",", " "), "uv-indexes": "", "uv-default": ""}
    pattern = r'(?s)given: Some\(\s*"([^"]+)".*?explicit: (\w+),\s*default: (\w+)'
    for place, is_explicit, is_default in re.findall(pattern, shown):
        if is_default == "true":
            settings["uv-default"] = settings["uv-default"] or place
        elif is_explicit == "false":
            settings["uv-indexes"] += " " + place
    return settings


def without_login(url):
    # type: (str) -> str
    return re.sub("://[^/]*@", "://", url, count=1)


def is_mirrored(url):
    # type: (str) -> bool
    return without_login(url).rstrip("/") in MIRRORED


def saved_login(host):
    # type: (Optional[str]) -> Any
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).authenticators(host or "")
    except (EnvironmentError, netrc.NetrcParseError):
        return None
    return entry and (entry[0], entry[2])


def open_with_login(url, login, timeout=120):
    # type: (str, Any, int) -> Any
    request = Request(without_login(url))
    login = login or saved_login(urlsplit(url).hostname)
    if login:
        encoded = base64.b64encode(":".join(login).encode())
        request.add_unredirected_header("Authorization", "Basic " + native(encoded))
    return urlopen(request, timeout=timeout)


class Source(object):
    """An index, or else one page or folder of links for all projects."""

    def __init__(self, place, is_index):
        # type: (str, bool) -> None
        self.place, self.is_index = place, is_index
        self.is_local = not re.match("https?://", place)
        url = urlsplit("" if self.is_local else place)
        self.host = url.hostname
        self.login = (unquote(url.username), unquote(url.password or "")) if url.username else None

    def page_of(self, name):
        # type: (str) -> str
        return "%s/%s/" % (self.place.rstrip("/"), name) if self.is_index else self.place

    def is_the_servers(self):
        # type: () -> bool
        is_view = self.is_index and without_login(self.place).startswith(BASE + "/")
        return is_view or is_mirrored(self.place)

    def read_page(self, name, timeout=120):
        # type: (str, int) -> str
        if self.is_local:
            links = self.local_links(name)
            return "".join('<a href="%s">%s</a>' % (link, link.split("/")[-1]) for link in links)
        return native(open_with_login(self.page_of(name), self.login, timeout).read())

    def local_links(self, name):
        # type: (str) -> List[str]
        path = os.path.expanduser(self.page_of(name))
        if path.startswith("file:"):
            path = url2pathname(re.sub("^file:(//(localhost)?)?", "", path))
        files = [path]
        if os.path.isdir(path):
            files = [os.path.join(path, file) for file in sorted(os.listdir(path))]
        links = []
        for file in filter(os.path.isfile, files):
            url = "file:///" + pathname2url(os.path.abspath(file)).lstrip("/")
            if file.endswith((".html", ".htm")):
                found = re.findall(r"""href=["']([^"']+)""", read_text(file))
                links += [urljoin(url, link) for link in found]
            else:
                links.append(url)
        return [link for link in links if normalized(link.split("/")[-1]).startswith(name + "-")]


class Sources(object):
    """Those of the settings, the arguments and their files. `rest` are the arguments without them,
    and with the projects of `swaps` in the place of their relatives."""

    def __init__(self, settings, arguments, work, swaps):
        # type: (Dict[str, str], Sequence[str], str, Dict[str, str]) -> None
        self.places = {key: [] for key in SOURCE_OPTIONS}  # type: Dict[str, List[str]]
        self.has_no_index = is_true(settings.get("no-index", ""))
        self.work, self.swaps = work, swaps
        self.options = []  # type: List[str]
        self.rest = self.take(arguments) + self.options

        def listed(key, is_index=True):
            # type: (str, bool) -> List[Source]
            places = settings.get(key, "").split() + self.places.get(key, [])
            return [Source(one, is_index) for one in places if not (is_index and self.has_no_index)]

        self.replace_default = self.has_no_index or bool(self.places["index-url"])
        self.extras = listed("find-links", False) + listed("extra-index-url")
        main = (listed("default-index") + listed("index-url"))[-1:]
        self.all = [one for one in self.extras + main if not is_mirrored(one.place)]
        # These can have a project of their own under a name that a public index has too.
        self.further = self.extras + listed("uv-indexes")
        self.usual = (listed("uv-default") + listed("index-url"))[-1:]

    def login_for(self, url):
        # type: (str) -> Any
        origin = urlsplit(without_login(url)).netloc
        for source in [Source(url, False)] + self.all + self.further + self.usual:
            if source.login and urlsplit(without_login(source.place)).netloc == origin:
                return source.login
        return None

    def swapped(self, text):
        # type: (str) -> str
        if is_named(text) and project_of(text) in self.swaps:
            return re.sub(r"^[\w.-]+", self.swaps[project_of(text)], text)
        return text

    def take(self, arguments, path="", depth=0):
        # type: (Sequence[str], str, int) -> List[str]
        rest = []
        words = iter(arguments)
        for word in words:
            keys = [key for key, pattern in SOURCE_OPTIONS.items() if re.match(pattern, word)]
            if keys:
                place = re.sub("^(%s)=?" % SOURCE_OPTIONS[keys[0]], "", word) or next(words, "")
                beside = place_beside(path, place)
                self.places[keys[0]].append(beside if os.path.exists(beside) else place)
            elif word == "--no-index":
                self.has_no_index = True
            elif NESTED.match(word + " "):
                other = re.sub(r"^(-[rc]|--\w+)=?", "", word) or next(words, "")
                option = "-c" if word.lstrip("-").startswith("c") else "-r"
                rest += [option, self.copy_without(place_beside(path, other), depth)]
            else:
                rest.append(word if path else self.swapped(word))
        return rest

    def copy_line(self, line, path, depth):
        # type: (str, str, int) -> str
        if not line.startswith("-") or re.match("-e|--editable", line):
            return self.swapped(line)
        try:
            words = shlex.split(os.path.expandvars(line).replace("\\", "\\\\"))
        except ValueError:
            raise Failure("%s: a quote is not closed in '%s'" % (path, line))
        if COMMAND_OPTIONS.match(line):
            self.options += words
            return ""
        words = [word.replace("\\", "/") for word in self.take(words, path, depth + 1)]
        return " ".join('"%s"' % word if " " in word else word for word in words)

    def copy_without(self, path, depth):
        # type: (str, int) -> str
        """pip would obey a file's sources, even in one of constraints."""
        if depth == MAX_NESTING:
            raise Failure("%s is included in a circle" % path)
        lines = [self.copy_line(line, path, depth) for line in lines_of(path)]
        return write_lines(self.work, lines, "-" + re.sub(r"\W+", "-", os.path.basename(path)))


def write_lines(work, lines, ending=""):
    # type: (str, Sequence[str], str) -> str
    with tempfile.NamedTemporaryFile(suffix=ending + ".txt", dir=work, delete=False) as copy:
        text = "\n".join(lines)
        copy.write(text if isinstance(text, bytes) else text.encode("utf-8"))
    return copy.name
