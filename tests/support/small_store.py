"""An S3 store in memory that checks every signature, and has the habits that SeaweedFS lacks."""

import hashlib
import hmac
import itertools
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tests.support.seaweed import ACCESS_KEY, SECRET_KEY, Bucket

# Every upload ID and page token ends in this.
AWKWARD = "+/= ,&%2B~*'<é"
PAGE_SIZE = 2
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

# A status and a body. A body in pieces is sent as they come.
Answer = tuple[int, bytes | Iterable[bytes]]
# Gets what would do the request's work, and gives the answer. With None the store hangs up.
Fate = Callable[[Callable[[], Answer]], Answer | None]


def elements(**texts: object) -> str:
    return "".join(f"<{name}>{escape(str(text))}</{name}>" for name, text in texts.items())


def document(root: str, content: str) -> bytes:
    namespace = "http://s3.amazonaws.com/doc/2006-03-01/"
    return f'{DECLARATION}<{root} xmlns="{namespace}">{content}</{root}>'.encode()


def refusal(status: int, code: str) -> Answer:
    return status, document("Error", elements(Code=code))


def lose_answer(work: Callable[[], Answer]) -> None:
    work()


def after_spaces(count: int, pause: float) -> Fate:
    def pieces(work: Callable[[], Answer]) -> Iterator[bytes]:
        for _ in range(count):
            yield b" "
            time.sleep(pause)
        body = work()[1]
        yield from [body] if isinstance(body, bytes) else body

    return lambda work: (200, pieces(work))


def etag_of(data: bytes) -> str:
    return f'"{hashlib.md5(data).hexdigest()}"'


@dataclass
class Request:
    method: str
    key: str
    query: dict[str, str]
    body: bytes

    @property
    def action(self) -> str:
        if not self.key:
            return "list_uploads" if "uploads" in self.query else "list_objects"
        if "uploadId" in self.query:
            return {"PUT": "put_part", "POST": "join", "DELETE": "abort"}[self.method]
        return "start" if self.method == "POST" else self.method.lower()


class SmallStore(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.env = Bucket(f"http://127.0.0.1:{self.server_port}", "bucket").env
        self.objects: dict[str, bytes] = {}
        self.uploads: dict[tuple[str, str], dict[str, bytes]] = {}
        self.numbers = itertools.count(1000)
        # By action, for its next requests.
        self.fates: dict[str, list[Fate]] = {}
        self.seen: list[str] = []
        # In listing uploads: "ignores_folders" as MinIO, or "needs_prefix" as a narrow policy.
        self.habit = "usual"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """wheelyard hangs up on what it has given up."""

    def begin_upload(self, key: str) -> str:
        upload_id = f"{next(self.numbers)}{AWKWARD}"
        self.uploads[key, upload_id] = {}
        return upload_id

    def perform(self, request: Request) -> Answer:
        upload = (request.key, request.query.get("uploadId"))
        if "uploadId" in request.query and upload not in self.uploads:
            return refusal(404, "NoSuchUpload")
        work: Callable[[Request], Answer] = getattr(self, request.action)
        return work(request)

    def get(self, request: Request) -> Answer:
        found = request.key in self.objects
        return (200, self.objects[request.key]) if found else refusal(404, "NoSuchKey")

    head = get

    def put(self, request: Request) -> Answer:
        self.objects[request.key] = request.body
        return 200, b""

    def delete(self, request: Request) -> Answer:
        self.objects.pop(request.key, None)
        return 204, b""

    def start(self, request: Request) -> Answer:
        upload_id = self.begin_upload(request.key)
        return 200, document("InitiateMultipartUploadResult", elements(UploadId=upload_id))

    def put_part(self, request: Request) -> Answer:
        self.uploads[request.key, request.query["uploadId"]][etag_of(request.body)] = request.body
        return 200, b""

    def join(self, request: Request) -> Answer:
        parts = self.uploads.pop((request.key, request.query["uploadId"]))
        etags = ElementTree.fromstring(request.body).iterfind("{*}Part/{*}ETag")
        self.objects[request.key] = b"".join(parts[etag.text or ""] for etag in etags)
        return 200, document("CompleteMultipartUploadResult", elements(ETag='"joined"'))

    def abort(self, request: Request) -> Answer:
        del self.uploads[request.key, request.query["uploadId"]]
        return 204, b""

    def list_objects(self, request: Request) -> Answer:
        after = request.query.get("continuation-token", "").removesuffix(AWKWARD)
        prefix = request.query.get("prefix", "")
        keys = sorted(key for key in self.objects if key.startswith(prefix) and key > after)
        content = "".join(
            f"<Contents>{elements(Key=key, Size=len(self.objects[key]))}</Contents>"
            for key in keys[:PAGE_SIZE]
        )
        if len(keys) > PAGE_SIZE:
            token = keys[PAGE_SIZE - 1] + AWKWARD
            content += elements(IsTruncated="true", NextContinuationToken=token)
        return 200, document("ListBucketResult", content)

    def list_uploads(self, request: Request) -> Answer:
        prefix = request.query.get("prefix", "")
        if self.habit == "needs_prefix" and not prefix:
            return refusal(403, "AccessDenied")
        after = (request.query.get("key-marker", ""), request.query.get("upload-id-marker", "~"))
        found = sorted(
            upload
            for upload in self.uploads
            if upload > after and upload[0].startswith(prefix)
            if self.habit != "ignores_folders" or prefix in ("", upload[0])
        )
        content = "".join(
            f"<Upload>{elements(Key=key, UploadId=upload_id)}</Upload>"
            for key, upload_id in found[:PAGE_SIZE]
        )
        if len(found) > PAGE_SIZE:
            key, upload_id = found[PAGE_SIZE - 1]
            content += elements(IsTruncated="true", NextKeyMarker=key, NextUploadIdMarker=upload_id)
        return 200, document("ListMultipartUploadsResult", content)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: SmallStore

    def claims(self, query: dict[str, str]) -> dict[str, str]:
        """What the request says about its signature, in its URL or in its headers."""
        if "X-Amz-Signature" in query:
            return {name.removeprefix("X-Amz-"): value for name, value in query.items()}
        stated = re.findall(r"(\w+)=([^,]+)", self.headers.get("Authorization", ""))
        return dict(stated, Date=self.headers.get("x-amz-date", ""))

    def is_signed(self, path: str, query: dict[str, str]) -> bool:
        """From the decoded query, as a real store does it: the spelling on the wire is not used."""
        claims = self.claims(query)
        scope = [claims["Date"][:8], "us-east-1", "s3", "aws4_request"]
        names = claims.get("SignedHeaders", "").split(";")
        needed = {name for name in map(str.lower, self.headers) if re.match("host|x-amz-", name)}
        if claims.get("Credential") != "/".join([ACCESS_KEY, *scope]) or not needed <= set(names):
            return False
        pairs = sorted((quote(name, ""), quote(value, "")) for name, value in query.items())
        lines = [self.command, path]
        lines += ["&".join("=".join(pair) for pair in pairs if pair[0] != "X-Amz-Signature")]
        lines += [f"{name}:{self.headers[name]}" for name in sorted(names)]
        lines += ["", ";".join(sorted(names)), "UNSIGNED-PAYLOAD"]
        digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        summary = "\n".join(["AWS4-HMAC-SHA256", claims["Date"], "/".join(scope), digest])
        key = f"AWS4{SECRET_KEY}".encode()
        for text in [*scope, summary]:
            key = hmac.digest(key, text.encode(), "sha256")
        return claims.get("Signature") == key.hex()

    def answer(self, request: Request, status: int, body: bytes | Iterable[bytes]) -> None:
        self.send_response_only(status)
        if request.method == "PUT":
            self.send_header("ETag", etag_of(request.body))
        if isinstance(body, bytes):
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if request.method == "HEAD" else body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in itertools.chain(body, [b""]):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def serve(self) -> None:
        path, _, raw_query = self.path.partition("?")
        query = dict(parse_qsl(raw_query, keep_blank_values=True))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, path.removeprefix("/bucket/"), query, body)
        self.server.seen.append(request.action)
        if not self.is_signed(path, query):
            answer: Answer | None = refusal(403, "SignatureDoesNotMatch")
        elif fates := self.server.fates.get(request.action):
            answer = fates.pop(0)(lambda: self.server.perform(request))
        else:
            answer = self.server.perform(request)
        if answer:
            self.answer(request, *answer)
        else:
            self.close_connection = True

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, format: str, *arguments: object) -> None:
        pass
