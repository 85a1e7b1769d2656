# Gives each name one source. While pip or uv runs, its indexes are those of a small server on
# loopback. For a name that belongs to wheelyard, only wheelyard's view answers; for any other, the
# user's own sources do. So no other index hears of such a name, whoever requires it.
import binascii
import os
import re
import sys
import threading

from .console import native, normalized, say, succeeds
from .server import HOST, TOKEN, Refusal, ask, open_url, with_token
from .sources import Source, Sources  # noqa: F401

if sys.version_info[0] >= 3:
    from http.server import BaseHTTPRequestHandler
    from socketserver import ThreadingTCPServer
    from urllib.parse import urljoin
else:
    from BaseHTTPServer import BaseHTTPRequestHandler
    from SocketServer import ThreadingTCPServer
    from urlparse import urljoin

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Tuple  # noqa: F401

NO_FILES = "<!DOCTYPE html>"


def with_links(page, change):
    # type: (str, Callable[[str], str]) -> str
    return re.sub('href="([^"]*)', lambda link: 'href="' + change(link.group(1)), page)


class GuardHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        # type: (Any) -> None
        pass

    def do_GET(self):
        # type: () -> None
        status, text = self.server.guard.answer(self.path)  # type: ignore[attr-defined]
        self.send_response(status)
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Type", "text/html; charset=utf-8")
        if status == 302:
            self.send_header("Location", text)
        self.end_headers()
        if status == 200:
            self.wfile.write(text if isinstance(text, bytes) else text.encode("utf-8"))


class Guard(object):
    def __init__(self, view, sources, is_uv, ignores_netrc):
        # type: (str, Sources, bool, bool) -> None
        self.view, self.sources = view, sources
        self.is_uv, self.ignores_netrc = is_uv, ignores_netrc
        # Other users of this machine can reach it, and its answers may hold passwords.
        self.secret = native(binascii.hexlify(os.urandom(16)))
        self.pages = {}  # type: Dict[str, Optional[str]]
        self.lacking = {}  # type: Dict[str, str]

    def read_page(self, name):
        # type: (str) -> Optional[str]
        """The view's page, or None if the name is free. In doubt, it is not."""
        try:
            page = native(open_url("%s%s/" % (self.view, name)).read())
            if "<a " in page:
                return page
            self.lacking[name] = "the server has no build of it that may be installed here"
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            if ask("names/" + name)["free"]:
                return None
            self.lacking[name] = (
                "the server keeps this name, but shows no such project. If it is private, set "
                "WHEELYARD_TOKEN to a token that may read it; if staged, select its stage"
            )
        return NO_FILES

    def from_server(self, name, page):
        # type: (str, str) -> Tuple[int, str]
        url = "%s%s/" % (self.view, name)
        if page == NO_FILES:
            return 200, page
        if TOKEN and self.ignores_netrc:
            return 200, with_links(page, lambda link: with_token(urljoin(url, link)))
        return 302, url

    def from_source(self, name, source):
        # type: (str, Source) -> Tuple[int, str]
        """uv looks no further than the first page that it gets, even one without that project."""
        if source.is_local:
            links = source.local_links(name)
            anchors = ['<a href="%s">%s</a>' % (link, link.split("/")[-1]) for link in links]
            return 200 if links else 404, NO_FILES + "".join(anchors)
        url = source.page_of(name)
        if self.is_uv and not source.is_index:
            return (302, url) if name + "-" in normalized(source.read_page(name)) else (404, "")
        if self.is_uv or not source.login:
            return 302, url
        # After a redirect pip has only the netrc, with one login for a host.
        if self.ignores_netrc or (TOKEN and source.host == HOST):
            return 200, with_links(source.read_page(name), lambda link: urljoin(url, link))
        return 302, source.page_without_login(name)

    def answer(self, path):
        # type: (str) -> Tuple[int, str]
        """Index 0 is the server's view, and the others are the user's sources."""
        asked = re.match(r"/%s/(\d+)/([\w.-]+)/$" % self.secret, path)
        if not asked:
            return 404, ""
        number, name = int(asked.group(1)), normalized(asked.group(2))
        try:
            if name not in self.pages:
                self.pages[name] = self.read_page(name)
            page = self.pages[name]
            if page is not None:
                return (404, "") if number else self.from_server(name, page)
        except Exception as failure:  # Whatever went wrong, the name is not known to be free.
            self.lacking[name] = str(failure)
            self.pages[name] = NO_FILES
            return 200, NO_FILES
        try:
            return self.from_source(name, self.sources.all[number - 1]) if number else (404, "")
        except EnvironmentError as error:
            return getattr(error, "code", 502), ""

    def variables(self, port):
        # type: (int) -> Dict[str, str]
        """They prevail over the tool's files of settings, except where they are empty."""
        urls = [
            "http://127.0.0.1:%d/%s/%d/" % (port, self.secret, number)
            for number in range(len(self.sources.all) + 1)
        ]
        if not self.is_uv:
            return {
                "PIP_INDEX_URL": urls[0],
                "PIP_EXTRA_INDEX_URL": " ".join(urls[1:] or urls),
                "PIP_FIND_LINKS": " ",
                "PIP_NO_INDEX": "0",
                "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            }
        variables = {
            "UV_INDEX": " ".join(urls + os.environ.get("UV_INDEX", "").split()),
            "UV_INDEX_STRATEGY": "first-index",
        }
        if self.sources.replace_default:
            variables["UV_DEFAULT_INDEX"] = urls[0] + "none/"
        return variables

    def run(self, command, env):
        # type: (List[str], Dict[str, str]) -> bool
        listener = ThreadingTCPServer(("127.0.0.1", 0), GuardHandler, False)  # type: Any
        listener.guard, listener.daemon_threads, listener.request_queue_size = self, True, 128
        listener.server_bind()
        listener.server_activate()
        threading.Thread(target=listener.serve_forever, args=(0.05,)).start()
        try:
            env = dict(env, **self.variables(listener.server_address[1]))
            env.pop("UV_FIND_LINKS", None)
            direct = env.get("no_proxy") or env.get("NO_PROXY", "")
            if direct != "*" and any(key.lower() in ("http_proxy", "all_proxy") for key in env):
                env["no_proxy"] = env["NO_PROXY"] = "127.0.0.1," + direct
            is_done = succeeds(command + self.sources.rest, env)
        finally:
            listener.shutdown()
            listener.server_close()
        for name, reason in [] if is_done else sorted(self.lacking.items()):
            say("%s was looked for on no other index: %s" % (name, reason))
        return is_done
