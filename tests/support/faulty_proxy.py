"""Stands between wheelyard and the test's own store, and misbehaves as told."""

import http.client
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.seaweed import Bucket

# From a request's method and path to what becomes of it: "pass", "error", "drop", "garble", "cut",
# "hold" (until `released`), "late-error" (inside a 200) or "page" (a 200 from some other server).
Rule = Callable[[str, str], str]


class FaultyProxy(ThreadingHTTPServer):
    def __init__(self, bucket: Bucket) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.store = bucket.endpoint.removeprefix("http://")
        self.env = {
            **bucket.env,
            "WHEELYARD_S3_URL": f"http://127.0.0.1:{self.server_port}/{bucket.name}",
            "WHEELYARD_S3_PUBLIC_URL": bucket.url,
        }
        self.rule: Rule = lambda method, path: "pass"
        self.seen: list[tuple[str, str]] = []
        self.holding, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, method: str, part: str, *fates: str) -> None:
        """For the next requests of that method whose path has that part."""
        left = list(fates)
        self.rule = lambda m, path: left.pop(0) if left and m == method and part in path else "pass"

    def count(self, method: str) -> int:
        return sum(seen == method for seen, _ in self.seen)

    def close(self) -> None:
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """wheelyard hangs up on what it has given up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyProxy

    def answer(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response_only(status)
        for name, value in (headers or {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def forward(self, body: bytes, cut: bool) -> None:
        store = http.client.HTTPConnection(self.server.store, timeout=120)
        store.request(self.command, self.path, body or None, dict(self.headers))
        response = store.getresponse()
        data = response.read()
        store.close()
        headers = {
            name: response.headers[name]
            for name in ("ETag", "Content-Length")
            if name in response.headers
        }
        self.answer(
            response.status,
            data[: len(data) // 2] if cut else data,
            {"Content-Length": str(len(data)), **headers},
        )
        self.close_connection = cut

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path))
        fate = self.server.rule(self.command, self.path)
        if fate == "hold":
            self.server.holding.set()
            self.server.released.wait()
        if fate == "drop":
            self.close_connection = True
        elif fate in ("error", "late-error"):
            self.answer(
                500 if fate == "error" else 200, b"<Error><Code>InternalError</Code></Error>"
            )
        elif fate == "page":
            self.answer(200, b"It works!")
        else:
            self.forward(body[::-1] if fate == "garble" else body, fate == "cut")

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, format: str, *arguments: object) -> None:
        pass
