# The other places that pip or uv would take packages from.
import ast
import base64
import os
import re
import shlex
import sys
import tempfile

from .console import Failure, capture, first_group, native, normalized, output_of, read_text
from .request_lines import MAX_NESTING, NESTED, lines_of

if sys.version_info[0] >= 3:
    from urllib.parse import unquote, urljoin, urlsplit
    from urllib.request import Request, pathname2url, url2pathname, urlopen
else:
    from urllib import pathname2url, unquote, url2pathname

    from urllib2 import Request, urlopen
    from urlparse import urljoin, urlsplit

MYPY = False
if MYPY:
    from typing import Dict, List, Sequence  # noqa: F401

# pip takes the beginning of an option's name too.
SOURCE_OPTIONS = {
    "index-url": r"-i|--index(-u\w*)?(?![\w-])|--pypi-url",
    "extra-index-url": r"--extra-i[\w-]*",
    "find-links": r"-f|--find[\w-]*",
}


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
    if "index-url" not in settings:
        words = re.sub(r"(-?)\s*\n\s*", r"\1", output_of(*pip + ["install", "--help"]))
        settings["index-url"] = first_group(r"\(default:?\s*(\w+://[^\s)]+)\)", words)
    return settings


def settings_of_uv():
    # type: () -> Dict[str, str]
    """Its indexes need not be known, since it asks the first one that has a name, and no other."""
    env = dict(os.environ)
    links = env.pop("UV_FIND_LINKS", "")
    shown = capture(["uv", "pip", "install", "--show-settings", "pip"], env=env)[1]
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
    return {"find-links": links.replace(",", " ")}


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

    def page_without_login(self, name):
        # type: (str) -> str
        return re.sub("://[^/]*@", "://", self.page_of(name), count=1)

    def read_page(self, name):
        # type: (str) -> str
        request = Request(self.page_without_login(name))
        if self.login:
            login = base64.b64encode(":".join(self.login).encode())
            request.add_unredirected_header("Authorization", "Basic " + native(login))
        return native(urlopen(request, timeout=120).read())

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
    """Those of the settings, the arguments and their files. `rest` are the arguments without."""

    def __init__(self, settings, arguments, work):
        # type: (Dict[str, str], Sequence[str], str) -> None
        self.places = {key: settings.get(key, "").split() for key in SOURCE_OPTIONS}
        self.has_no_index, self.work = is_true(settings.get("no-index", "")), work
        self.rest = self.take(arguments)
        indexes = self.places["extra-index-url"] + self.places["index-url"][-1:]
        self.replace_default = self.has_no_index or bool(self.places["index-url"])
        self.all = [Source(place, False) for place in self.places["find-links"]]
        self.all += [Source(place, True) for place in indexes if not self.has_no_index]

    def take(self, arguments, folder="", depth=0):
        # type: (Sequence[str], str, int) -> List[str]
        rest = []
        words = iter(arguments)
        for word in words:
            keys = [key for key, pattern in SOURCE_OPTIONS.items() if re.match(pattern, word)]
            if keys:
                place = re.sub("^(%s)=?" % SOURCE_OPTIONS[keys[0]], "", word) or next(words, "")
                beside = os.path.join(folder, place)
                self.places[keys[0]].append(beside if os.path.exists(beside) else place)
            elif word == "--no-index":
                self.has_no_index = True
            elif NESTED.match(word + " "):
                path = re.sub(r"^(-[rc]|--\w+)=?", "", word) or next(words, "")
                option = "-c" if word.lstrip("-").startswith("c") else "-r"
                rest += [option, self.copy_without(os.path.join(folder, path), depth)]
            else:
                rest.append(word)
        return rest

    def copy_without(self, path, depth):
        # type: (str, int) -> str
        """pip would obey a file's sources, even in one of constraints."""
        if depth == MAX_NESTING:
            raise Failure("%s is included in a circle" % path)
        lines = lines_of(path)
        for number, line in enumerate(lines):
            if line.startswith("-") and not re.match("-e|--editable", line):
                words = shlex.split(os.path.expandvars(line).replace("\\", "\\\\"))
                words = self.take(words, os.path.dirname(path), depth + 1)
                lines[number] = " ".join(
                    word if word.startswith("-") else '"%s"' % word.replace("\\", "/")
                    for word in words
                )
        with tempfile.NamedTemporaryFile(suffix=".txt", dir=self.work, delete=False) as copy:
            text = "\n".join(lines)
            copy.write(text if isinstance(text, bytes) else text.encode("utf-8"))
        return copy.name
