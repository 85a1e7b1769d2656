"""Requests written to a socket, for what an HTTP client would not do."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from urllib3 import encode_multipart_formdata

from tests.support.server import Server
from tests.support.wheels import Dist

PATIENCE_SECONDS = 60


def connect(server: Server, sent: bytes = b"", source: str = "127.0.0.1") -> socket.socket:
    address = ("127.0.0.1", urlsplit(server.url).port)
    connection = socket.create_connection(address, PATIENCE_SECONDS, (source, 0))
    connection.sendall(sent)
    return connection


def slow_reader(port: int, path: str, source: str = "127.0.0.1") -> socket.socket:
    """Asks, with buffers so small that a large answer stays in the server."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    connection.settimeout(PATIENCE_SECONDS)
    connection.bind((source, 0))
    connection.connect(("127.0.0.1", port))
    connection.sendall(get_request(path))
    return connection


def status_of(connection: socket.socket) -> int:
    """Waits for the answer to begin, and leaves it unread."""
    return int(connection.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL)[9:])


def read_all(connection: socket.socket) -> bytes:
    """Until the server closes it."""
    pieces = []
    with connection, suppress(ConnectionResetError):
        while piece := connection.recv(1 << 20):
            pieces.append(piece)
    return b"".join(pieces)


def get_request(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n".encode()


def post_request(path: str, body: str) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def start_upload(server: Server, dist: Dist) -> tuple[socket.socket, bytes]:
    """Sends half of it, and returns the rest."""
    body, content_type = encode_multipart_formdata({"content": (dist.filename, dist.data)})
    head = (
        f"POST /legacy/ HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.admin}\r\n"
        f"Connection: close\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    half = len(body) // 2
    return connect(server, head.encode() + body[:half]), body[half:]
