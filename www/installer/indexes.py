# The user's index and the way to it, as pip or else uv has them.
import os
import re
import sys

from .console import Failure, capture, first_group, normalized, output_of, read_text

if sys.version_info[0] >= 3:
    from configparser import Error as ConfigError
    from configparser import RawConfigParser
    from urllib.parse import unquote
else:
    from ConfigParser import Error as ConfigError
    from ConfigParser import RawConfigParser
    from urlparse import unquote

MYPY = False
if MYPY:
    from typing import Any, Dict, List  # noqa: F401


def pip_folder():
    # type: () -> str
    """Empty without a pip."""
    folders = [os.path.join(path, "pip") for path in sys.path]
    return next((folder for folder in folders if os.path.isfile(folder + "/__main__.py")), "")


def pip_files():
    # type: () -> List[str]
    """In the order that pip's manual gives: later ones prevail."""
    given = os.environ.get("PIP_CONFIG_FILE", "")
    if given == os.devnull:
        return []
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    files = [folder + "/pip/pip.conf" for folder in shared] + ["/etc/pip.conf"]
    if not os.path.exists(given):
        own = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        files += map(os.path.expanduser, ["~/.pip/pip.conf", own + "/pip/pip.conf"])
    return files + [sys.prefix + "/pip.conf", given]


def configured_for_pip():
    # type: () -> Dict[str, str]
    """Starting pip to ask would take longer than all the rest, and there may be none."""
    parser = RawConfigParser()
    try:
        parser.read(pip_files())
    except (ConfigError, ValueError) as error:
        raise Failure("pip's configuration cannot be read: %s" % " ".join(str(error).split()))
    pairs = [
        p for name in ("global", "install") if name in parser.sections() for p in parser.items(name)
    ]
    pairs += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {normalized(key).lstrip("-"): value for key, value in pairs if value}


def default_index(tool):
    # type: (List[str]) -> str
    words = re.sub(r"(-?)\s*\n\s*", r"\1", output_of(*tool + ["install", "--help"]))
    return first_group(r"default:?\s*<?(https://[^\s)>]+)", words)


def configured_for_uv():
    # type: () -> Dict[str, str]
    """In pip's words. Its other indexes come first for their names, so they stay with uv."""
    command = ["uv", "pip", "compile", "--offline", "--python", sys.executable, "-"]
    status, printed = capture(command + ["--no-header", "--emit-index-url"])
    if status is None:
        return {}
    if status:
        raise Failure("uv cannot tell its index: " + printed.strip())
    url, shown = (
        first_group(r"^--index-url (\S+)", printed),
        output_of(*command + ["--show-settings"]),
    )
    hosts = re.findall(r'Host {\s*scheme: [^{]*?host: "(.+)",\s*port: (?:Some\(\s*(\d+))?', shown)
    settings = {
        "index-url": url,
        "trusted-host": " ".join(host + (port and ":" + port) for host, port in hosts),
        "client-cert": os.environ.get("SSL_CLIENT_CERT", ""),
        "cert": os.environ.get("SSL_CERT_FILE", ""),
        "proxy": first_group(r'\b%s_proxy: Some\([^"]*"([^"]+)' % url.split(":")[0], shown),
    }
    for index in [part for part in shown.split(" Index {") if "default: true" in part][:1]:
        name = re.sub(r"\W", "_", first_group(r'IndexName\(\s*"(.+)"', index)).upper()
        login = [
            os.environ.get("UV_INDEX_%s_%s" % (name, part), "") for part in ("USERNAME", "PASSWORD")
        ]
        settings["login"] = ":".join(login) if any(login) else ""
    return {key: value for key, value in settings.items() if value}


def index_settings(given):
    # type: (str) -> Dict[str, str]
    """Those of the environment's own tool, unless only the other one was told of an index."""
    pip = configured_for_pip()
    if given:
        own = pip if pip_folder() else dict(pip, **configured_for_uv())
        return dict(own, **{"index-url": given, "login": ""})
    if pip_folder() and "index-url" in pip:
        return pip
    uv = configured_for_uv()
    if not uv:
        return dict({"index-url": default_index([sys.executable, "-m", "pip"])}, **pip)
    if uv.get("index-url") == default_index(["uv", "pip"]):
        return dict(uv, **pip)
    pip.pop("extra-index-url", None)
    return dict(pip, **uv)


def proxies_of(settings):
    # type: (Dict[str, str]) -> Dict[str, str]
    """As libcurl takes them, which passes over HTTP_PROXY in capitals."""
    if "proxy" in settings:
        return {"http_proxy": settings["proxy"], "https_proxy": settings["proxy"], "no_proxy": ","}
    if "HTTP_PROXY" in os.environ and "http_proxy" not in os.environ:
        return {"http_proxy": os.environ["HTTP_PROXY"]}
    return {}


def describe_access(given):
    # type: (str) -> Dict[str, Any]
    """For the run's own server. An index in a folder is left to pip or uv."""
    settings = index_settings(given)
    places = [settings.get("index-url", "")] + settings.get("extra-index-url", "").split()
    if not given and settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        places = []
    urls, logins = [], {}  # type: List[str], Dict[str, str]
    for place in places:
        parts = re.match(r"(?i)(https?://)(?:([^/:]*):?([^/]*)@)?(.+?)/*$", place.strip())
        if not parts:
            continue
        url = parts.group(1) + parts.group(4)
        if parts.group(2) is not None:
            logins[url] = "%s:%s" % (unquote(parts.group(2)), unquote(parts.group(3)))
        elif settings.get("login") and not urls:
            logins[url] = settings["login"]
        if url not in urls:
            urls.append(url)
    bundles = [os.environ.get(name) for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")]
    authorities = os.path.expanduser(settings.get("cert") or bundles[0] or bundles[1] or "")
    netrc = os.path.expanduser(os.environ.get("NETRC") or "~/.netrc")
    return {
        "urls": urls,
        "logins": logins,
        "netrc": netrc if read_text(netrc) else None,
        "trusted_hosts": settings.get("trusted-host", "").lower().split(),
        "authorities_folder" if os.path.isdir(authorities) else "authorities": authorities or None,
        "certificate": os.path.expanduser(settings.get("client-cert", "")) or None,
        "proxies": proxies_of(settings),
    }
