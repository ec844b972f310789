"""The HTTP server. It listens on the loopback address, answers only its own page, and maps no path to a file."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.loader.dump import to_data, to_yaml
from perceptron_spec.serve.exchange import Exchange, Frame
from perceptron_spec.serve.page import skeleton
from perceptron_spec.serve.session import Event

_ADDRESS = "127.0.0.1"
_MOST_EVENT_BYTES = 2**16
_HEARTBEAT_SECONDS = 15.0
"""Only a write shows that a tab has been closed."""
_HEADERS = {
    # The pictures have style attributes, and hold their regions as PNG data.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:;"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextmanager
def serving(path: str, port: int, exchange: Exchange) -> Iterator[str]:
    """Gives the page's address. Port 0 is any that is free."""
    try:
        server = _Server(path, port, exchange)
    except OSError as failure:
        problem = f"port {port} cannot be used ({failure.strerror})"
        raise Problem("bad-port", problem, "choose another, or leave out --port to take a free one") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://{_ADDRESS}:{server.server_address[1]}/"
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    """Not `HTTPServer`, which asks the DNS for its own name."""

    daemon_threads = True
    # On Windows this would let two servers share a port.
    allow_reuse_address = os.name != "nt"
    request_queue_size = 64

    def __init__(self, path: str, port: int, exchange: Exchange) -> None:
        super().__init__((_ADDRESS, port), _Handler)
        self.exchange, port = exchange, self.server_address[1]
        self.hosts = [name if port == 80 else f"{name}:{port}" for name in (_ADDRESS, "localhost")]
        self.pages = {"/": ("text/html", skeleton(path))}
        for name, kind in (("page.js", "text/javascript"), ("page.css", "text/css")):
            self.pages[f"/{name}"] = kind, Path(__file__).with_name(name).read_text(encoding="utf-8")

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True
    timeout = 60

    def log_message(self, format: str, *args: Any) -> None:
        """A drag is hundreds of requests."""

    def parse_request(self) -> bool:
        """Another site may give its own name this address, or have a browser send requests here."""
        if not super().parse_request():
            return False
        hosts = [host.lower() for host in self.headers.get_all("Host", [])]
        is_own_host = len(hosts) == 1 and hosts[0] in self.server.hosts
        is_own_origin = is_own_host and self.headers["Origin"] in (None, f"http://{hosts[0]}")
        # A link to the page may be followed from anywhere.
        is_link = self._route == "/" and self.headers["Sec-Fetch-Dest"] == "document"
        if is_own_origin and (is_link or self.headers["Sec-Fetch-Site"] in (None, "none", "same-origin")):
            return True
        self._refuse(HTTPStatus.FORBIDDEN, f"this answers only its own page, at http://{self.server.hosts[0]}/")
        return False

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0]

    def do_GET(self) -> None:
        if self._route in self.server.pages:
            self._reply(*self.server.pages[self._route])
        elif self._route == "/frames":
            self._stream_frames()
        elif self._route != "/spec.yaml":
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")
        elif definition := self.server.exchange.settled_frame().definition:
            self._reply("application/yaml", to_yaml(to_data(definition)))
        else:
            self._refuse(HTTPStatus.CONFLICT, "the spec has errors, so there is none to download")

    def do_POST(self) -> None:
        if self._route != "/event":
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")
        elif event := self._event():
            self._reply("application/json", str(self.server.exchange.post(event)))
        else:
            self._refuse(HTTPStatus.BAD_REQUEST, "an event is JSON with the strings action, target and value")

    def _event(self) -> Event | None:
        # No form on another site can send this type.
        if self.headers.get_content_type() != "application/json":
            return None
        try:
            length = int(self.headers.get("Content-Length", ""))
            event = Event(**json.loads(self.rfile.read(length))) if 0 < length <= _MOST_EVENT_BYTES else None
        except (ValueError, TypeError, RecursionError):
            return None
        return event if event and all(isinstance(field, str) for field in event) else None

    def _stream_frames(self) -> None:
        """Server-sent events, each with the parts that differ from those sent before."""
        self._begin(HTTPStatus.OK, "text/event-stream")
        sent = Frame({}, 0, None)
        while True:
            frame = self.server.exchange.frame_after(sent, _HEARTBEAT_SECONDS)
            parts = {name: html for name, html in frame.parts.items() if sent.parts.get(name) != html}
            self.wfile.write(f"data: {json.dumps({'handled': frame.handled, 'parts': parts})}\n\n".encode())
            sent = frame

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._reply("text/plain", f"{reason}\n", status)

    def _reply(self, kind: str, text: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        body = text.encode()
        self._begin(status, kind, {"Content-Length": str(len(body))})
        self.wfile.write(body)

    def _begin(self, status: HTTPStatus, kind: str, more: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Type": f"{kind}; charset=utf-8"} | _HEADERS | (more or {})).items():
            self.send_header(name, value)
        self.end_headers()
