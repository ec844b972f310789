"""What the server answers, and what it refuses."""

import json
import signal
import socket
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import perceptron_spec as ps
from tests.command import pspec

MOVE = json.dumps({"action": "weight", "target": "y 2", "value": "7"})
JSON = {"Content-Type": "application/json"}


def ask(server, path, headers=None, body=None):
    connection = HTTPConnection(urlsplit(server.address).netloc, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode(), reply.headers


def test_other_hosts_and_origins_are_refused(serve):
    server = serve("std/and")
    port = urlsplit(server.address).port
    for headers in (
        {"Host": f"rebound.example:{port}"},
        {"Host": f"localhost.example:{port}"},
        {"Host": f"rebound.example:{port}", "Origin": f"http://rebound.example:{port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        for path in ("/", "/page.js", "/frames", "/spec.yaml"):
            assert ask(server, path, headers)[0] == 403
        assert ask(server, "/event", headers | JSON, MOVE)[0] == 403
    assert "bias: -0.7" in ask(server, "/spec.yaml")[1]
    assert ask(server, "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})[0] == 200
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert ask(server, "/event", own | JSON, MOVE)[0] == 200
    assert "bias: 7" in ask(server, "/spec.yaml")[1]


def test_it_serves_no_file_and_takes_only_events(serve, tmp_path):
    (tmp_path / "gate.yaml").write_text("inputs: [a")
    (tmp_path / "marks.csv").write_text("secret")
    server = serve("gate.yaml")
    for path in ("/gate.yaml", "/marks.csv", "/../marks.csv", "/server.py", "/page.js/../server.py", str(tmp_path)):
        assert ask(server, path)[0] == 404
    assert ask(server, "/spec.yaml")[0] == 409
    for body in ("", "[", "[]", '{"verb": "x"}', '{"action": 1}', "[" * 5000):
        assert ask(server, "/event", JSON, body)[0] == 400
    assert ask(server, "/event", {"Content-Type": "text/plain"}, MOVE)[0] == 400
    policy = ask(server, "/")[2]["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "frame-ancestors 'none'" in policy


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_listens_on_the_loopback_address_alone(serve):
    port = urlsplit(serve("std/and").address).port
    sockets = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    listening = [fields[1] for fields in sockets if fields[3] == "0A" and fields[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]


def test_a_busy_port_is_refused_and_a_free_one_is_used(serve):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        outcome = pspec("serve", "std/and", "--no-browser", "--port", port)
        assert outcome.exit_code == 2
        assert f"error[bad-port]: port {port} cannot be used" in outcome.stderr
        assert ask(serve("std/and"), "/")[0] == 200
    assert serve("std/and", "--port", port).address == f"http://127.0.0.1:{port}/"


@pytest.mark.parametrize("path", ["no-such.yaml", "std/no_such", "."])
def test_a_wrong_path_starts_no_server(path):
    outcome = pspec("serve", path, "--no-browser")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert "error[" in outcome.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_it_with_a_tab_open(serve):
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    server = serve("std/and")
    signal.signal(signal.SIGINT, before)
    connection = HTTPConnection(urlsplit(server.address).netloc, timeout=60)
    connection.request("GET", "/frames")
    with connection.getresponse() as frames:
        assert any(b"verified" in line for line in frames)
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130


def test_the_options_that_errors_name_work_here_too(serve, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "rows.csv").write_bytes("é,y\n0,0\n1,1\n".encode("cp1252"))
    spec = (
        "{params: {w: 1}, inputs: [é], units: {y: {weights: {é: w}}}, outputs: [y], truth_table: {file: ../rows.csv}}"
    )
    (tmp_path / "sub/gate.yaml").write_text(spec, encoding="utf-8")
    assert ask(serve("sub/gate.yaml"), "/spec.yaml")[0] == 409
    text = ask(serve("sub/gate.yaml", "--root", ".", "--encoding", "cp1252", "--param", "w=3"), "/spec.yaml")[1]
    assert ps.loads(text).params == {"w": 3} and ps.loads(text).verify()
