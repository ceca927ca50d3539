"""HTTP passes the same gate as gRPC, and no page, body or stalled client gets the better of it."""

import contextlib
import json
import re
import signal
import ssl

import httpx
import pytest

from tests.support.certificates import Certificates
from tests.support.server import Server, administer
from tests.support.web import HTTP, answer, details, raw_connection, read_to_end, web_client

TOKENS = {name: name + "-" * 16 for name in ("admin", "reader", "shop")}
DOCUMENT = {"records": [{"id": "a", "text": "apples"}]}
SEARCH = b"POST /v1/models/m:search HTTP/1.1\r\nHost: localhost\r\n"


def bearer(name):
    return {"Authorization": f"Bearer {TOKENS[name]}"}


def test_tokens_guard_every_route(tmp_path):
    lines = "admin read-write {admin}\nreader read-only {reader}\nshop read-write {shop} shop/\n"
    (file := tmp_path / "tokens").write_text(lines.format(**TOKENS))
    with Server(tmp_path, *HTTP, "--token-file", file) as server, web_client(server) as web:
        answer(web.post("models/m:create", headers=bearer("admin")))
        answer(web.post("models/m:upsert", json=DOCUMENT, headers=bearer("admin")))
        job = answer(web.post("models/m:refit", headers=bearer("admin")))["job"]["id"]
        paths = answer(web.get(f"{server.url}/openapi.json"))["paths"]
        routes = [(method, path) for path, methods in paths.items() for method in methods]
        assert len(routes) >= 26
        readable = r"embed|classify|search|reconstruct|plot|documents:(get|list)"
        for method, pattern in routes:
            url = server.url + pattern.format(model_id="m", job_id=job, version=1)
            stranger = web.request(method, url)
            assert (stranger.status_code, stranger.headers["WWW-Authenticate"]) == (401, "Bearer")
            reads = method == "get" or re.search(readable, pattern) is not None
            assert (web.request(method, url, headers=bearer("reader")).status_code != 403) == reads
            expected = 403 if "model_id" in pattern else 404 if "job_id" in pattern else 200
            for media_type in ["application/json", "text/csv", "application/x-ndjson"]:
                headers = bearer("shop") | {"Content-Type": media_type}
                assert web.request(method, url, headers=headers).status_code == expected, url
        assert answer(web.get("models", headers=bearer("shop")))["models"] == []
        answer(web.post("models/shop%2Fm:create", headers=bearer("shop")))
        other = web.post("models/shop%2Fm:plot", json={"jobId": job}, headers=bearer("shop"))
        assert other.status_code == 404


def test_an_open_address_needs_a_guard(tmp_path):
    place = ["--data-dir", tmp_path, "--listen", "127.0.0.1:0"]
    assert "--http-listen" in administer(*place, "--http-listen=0.0.0.0:0", status=1).stderr
    for origin in ["*", "https://app.example/", "app.example", "null"]:
        done = administer(*place, *HTTP, "--http-allow-origin", origin, status=1)
        assert "as a browser sends it" in done.stderr


@pytest.mark.parametrize("mutual", [False, True])
def test_tls_and_client_certificates_apply(tmp_path, mutual):
    ours, theirs = Certificates(tmp_path / "ours"), Certificates(tmp_path / "theirs")

    def status(holder):
        context = ssl.create_default_context(cafile=ours.ca)
        if holder:
            context.load_cert_chain(holder.client, holder.client_key)
        with web_client(server, verify=context) as web, contextlib.suppress(httpx.TransportError):
            return web.post("models/m:search", json={"documentIds": ["x" * 999] * 999}).status_code
        return None

    with Server(tmp_path, *HTTP, *ours.server_flags(mutual=mutual)) as server:
        assert status(ours) == 404
        assert status(None) == status(theirs) == (None if mutual else 404)
        with raw_connection(server, b"GET /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n") as plain:
            assert b"HTTP" not in read_to_end(plain)


def test_a_page_from_another_site_cannot_call(tmp_path):
    allowed = "https://app.example"
    with (
        Server(tmp_path, *HTTP, "--http-allow-origin", allowed) as server,
        web_client(server) as web,
    ):
        port = server.url.rsplit(":")[-1]
        for headers in [
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": f"{allowed}.other.example"},
            {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
            {"Host": f"other.example:{port}"},
            {"Host": f"127.0.0.1.other.example:{port}"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
        ]:
            for method, path in [
                ("POST", "models/m:create"),
                ("GET", "models"),
                ("OPTIONS", "jobs"),
            ]:
                reply = web.request(method, path, headers=headers)
                assert reply.status_code == 403, headers
                assert "Access-Control-Allow-Origin" not in reply.headers
        for headers in [
            {"Origin": server.url, "Sec-Fetch-Site": "same-origin"},
            {"Host": f"LOCALHOST:{port}", "Origin": f"http://localhost:{port}"},
            {"Host": f"[::1]:{port}"},
            {"Host": "app.example", "Origin": allowed},
            {"Origin": allowed, "Sec-Fetch-Site": "cross-site"},
        ]:
            assert answer(web.get("models", headers=headers))["models"] == []
        preflight = web.options("models/m:fit", headers={"Origin": allowed}).headers
        assert preflight["Access-Control-Allow-Origin"] == allowed
        assert "Authorization" in preflight["Access-Control-Allow-Headers"]
        linked = web.get(server.url, headers={"Sec-Fetch-Site": "cross-site"})
        assert "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]


def test_calls_are_counted_logged_and_named(tmp_path):
    flags = [*HTTP, "--metrics-listen=127.0.0.1:0", "--log-format=json"]
    with Server(tmp_path, *flags) as server, web_client(server) as web:
        reply = web.get("models/none", headers={"X-Request-Id": "mine"})
        assert reply.headers["X-Request-Id"] == "mine"
        entries = list(map(json.loads, server.log.read_text().splitlines()))
        assert [
            (one["method"], one["model"]) for one in entries if one.get("request_id") == "mine"
        ] == [("GetModel", "none")]
        page = web.get(re.findall(r'metrics at ([^"]+)', server.log.read_text())[0]).text
        assert re.search(r'\{code="NOT_FOUND",method="GetModel"\} 1\n', page)


def test_a_body_past_a_limit_is_refused_in_little_memory(tmp_path):
    megabyte = 1 << 20
    nested = b'{"filter":' + b'{"allOf":{"filters":[' * megabyte
    with Server(tmp_path, *HTTP, "--memory-limit=400MiB") as server, web_client(server) as web:
        idle = server.peak_memory()
        # The refusal comes though no byte of the body does.
        with raw_connection(server, SEARCH + b"Content-Length: 99999999999\r\n\r\n") as connection:
            assert re.match(rb"HTTP/1.1 413 .*--max-message-bytes", read_to_end(connection), re.S)
        for content, status, words in [
            ((b" " * megabyte for _ in range(64)), 413, "--max-message-bytes"),
            (nested, 400, "nested too deeply"),
            (b'{"records":[{"row":{"a":' + b"[" * 30 * megabyte, 400, "nested too deeply"),
            (b'{"records":[' + b"{}," * 2 * megabyte + b"{}]}", 413, "--max-message-parts"),
        ]:
            reply = web.post("models/m:search", content=content)
            assert (reply.status_code, words in reply.json()["message"]) == (status, True)
        for media_type, piece, words in [
            ("application/x-ndjson", b"x", "--max-message-bytes"),
            ("text/csv", b",", "--memory-limit"),
        ]:
            endless = (piece * megabyte for _ in range(64))
            reply = web.post("models/m:fit", content=endless, headers={"Content-Type": media_type})
            assert (reply.status_code, words in reply.json()["message"]) == (413, True)
        # Each row would repeat the long name.
        wide = "x,y," + "m" * 200_000 + "\n" + "1,2,\n" * 5461 + "1,2,a\n" * 4096
        csv = {"headers": {"Content-Type": "text/csv"}, "content": wide}
        assert web.post("models/m:fit?metadataColumns=3", **csv).status_code == 400
        with raw_connection(server, SEARCH + b"X: " + b"x" * megabyte) as connection:
            assert read_to_end(connection).startswith(b"HTTP/1.1 413")
        if not server.is_sanitized():
            assert server.peak_memory() - idle < 400 * megabyte


def test_requests_are_framed_strictly(http_server):
    health = b"GET /v1/models HTTP/1.1\r\nHost: localhost\r\n"
    last = health + b"Connection: close\r\n\r\n"

    def statuses(sent):
        with raw_connection(http_server, sent) as connection:
            return list(map(int, re.findall(rb"^HTTP/1.1 (\d+)", read_to_end(connection), re.M)))

    assert statuses(health + b"\r\n" + SEARCH + b"Content-Length: 2\r\n\r\n{}" + last) == [
        200,
        404,
        200,
    ]
    assert statuses(SEARCH + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n{}" + last) == [
        100,
        404,
        200,
    ]
    assert statuses(b"GET /v1/models HTTP/1.0\r\nHost: localhost\r\n\r\n") == [200]
    for start in [
        SEARCH + b"Transfer-Encoding: gzip\r\n\r\n",
        SEARCH + b"Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n",
        SEARCH + b"Content-Length: 0\r\nContent-Length: 50\r\n\r\n",
        SEARCH + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    ]:
        assert statuses(start + last) == [400], start
    # A body that was never read is not taken for the next request.
    unread = b"POST /none HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(last)
    assert statuses(unread + last) == [404]


def test_an_upload_that_breaks_stores_nothing(http_server, web, wait_until):
    rows = b"".join(b'{"vector": [%d, 1]}\n' % row for row in range(100_000))
    head = (
        b"POST /v1/models/m:fit HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/jsonl\r\n"
    )
    for rest in [
        b"Content-Length: %d\r\n\r\n%s" % (len(rows) + 1, rows),
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(rows), rows),
    ]:
        with raw_connection(http_server, head + rest):
            pass
    wait_until(lambda: http_server.log.read_text().count("CANCELLED") == 2)
    assert answer(web.get("jobs"))["jobs"] == []


STALLS = [
    b"",
    SEARCH,
    SEARCH + b"Content-Length: 9\r\n\r\n{",
    SEARCH.replace(b"search", b"fit") + b"Content-Type: text/csv\r\nContent-Length: 9\r\n\r\n1",
]


def test_stalled_connections_hold_no_place_and_make_way(tmp_path):
    limits = ["--max-calls=1", "--max-streams=1", "--max-http-connections=8"]
    patience = ["--max-reply-idle-seconds=1000", "--max-upload-idle-seconds=1000"]
    with Server(tmp_path, *HTTP, *limits, *patience) as server, contextlib.ExitStack() as stack:
        stalled = []
        for turn in range(40):
            stalled.append(stack.enter_context(raw_connection(server, STALLS[turn % len(STALLS)])))
            with web_client(server) as web:
                answer(web.get("models"))
                assert web.get("models/none:export").status_code == 404
        assert all(read_to_end(connection) == b"" for connection in stalled[:24])
        server.stop()  # It does not wait for them.


def test_stalled_bodies_leave_memory_for_other_calls(tmp_path, wait_until):
    start = SEARCH + b"Content-Length: 9000000\r\n\r\n" + b" " * 2_000_000
    flags = [*HTTP, "--memory-limit=200MiB", "--max-reply-idle-seconds=1000"]
    with (
        Server(tmp_path, *flags) as server,
        web_client(server) as web,
        contextlib.ExitStack() as stack,
    ):
        answer(web.post("models/m:create"))
        for _ in range(100):
            with contextlib.suppress(ConnectionError):
                stack.enter_context(raw_connection(server, start))
            answer(web.post("models/m:search", json=DOCUMENT))
        large = json.dumps(DOCUMENT) + " " * 8_000_000
        wait_until(lambda: web.post("models/m:search", content=large).status_code == 200)


def test_stalled_connections_are_shed_in_time(tmp_path):
    patience = ["--max-reply-idle-seconds=1", "--max-upload-idle-seconds=1"]
    with Server(tmp_path, *HTTP, *patience) as server, contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(raw_connection(server, start)) for start in STALLS]
        replies = [read_to_end(connection)[:12] for connection in stalled]
    assert replies == [b"", b"", b"HTTP/1.1 408", b"HTTP/1.1 408"]


def test_a_wait_ends_with_its_caller_or_with_the_server(tmp_path, wait_until):
    slow = {"epochs": 10_000, "patience": 10_000, "batchSize": 1, "layers": {"values": [256]}}
    body = {"spec": {"method": "autoencoder", "autoencoder": slow}, "wait": False}
    body["records"] = [{"vector": [row, row % 7, row % 3]} for row in range(500)]
    with Server(tmp_path, *HTTP, "--max-streams=1") as server, web_client(server) as web:
        watch = f"jobs/{answer(web.post('models/m:fit', json=body))['job']['id']}:watch"
        with web.stream("GET", watch):
            busy = web.get("models/none:export")
        assert (busy.status_code, busy.headers["Retry-After"]) == (429, "1")
        assert details(busy)["ErrorInfo"]["reason"] == "OVERLOADED"
        assert details(busy)["RetryInfo"]["retryDelay"] == "0.010s"
        wait_until(lambda: web.get("models/none:export").status_code == 404)
        with web.stream("GET", watch) as stream:
            server.process.send_signal(signal.SIGTERM)
            assert json.loads(list(stream.iter_lines())[-1])["error"]["code"] == 14
        assert server.process.wait() == 0
