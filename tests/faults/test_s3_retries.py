"""SeaweedFS behind a proxy that fails every other request, in each way that S3's manual names."""

import http.client
import itertools
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import lowdim
import numpy as np

from tests.support.server import Server


def flaky_proxy(upstream, faults):
    errors = itertools.cycle([(503, "SlowDown"), (500, "InternalError"), (400, "RequestTimeout")])

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        failed = set()  # noqa: RUF012

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = (self.command, self.path)
            fails = request not in self.failed
            self.failed.symmetric_difference_update({request})
            is_completion = self.command == "POST" and "uploadId" in self.path
            is_download = self.command == "GET" and self.path.endswith((".model", ".records"))
            if fails and not is_download:
                status, code = (200, "InternalError") if is_completion else next(errors)
                faults.add(f"{status} {code}")
                return self.reply(status, f"\n <Error><Code>{code}</Code></Error>".encode())
            connection = http.client.HTTPConnection(upstream)
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            connection.request(self.command, self.path, body, headers)
            answer = connection.getresponse()
            self.reply(answer.status, answer.read(), answer.getheader("ETag", ""), cut=fails)

        def reply(self, status, body, etag="", cut=False):
            self.send_response(status)
            self.send_header("Content-Length", len(body))
            self.send_header("ETag", etag)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if cut else body)
            self.close_connection = cut
            faults.update(["cut"] * cut)

        def log_message(self, *arguments):
            pass

        do_GET = do_PUT = do_POST = do_DELETE = relay

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def test_each_passing_failure_is_tried_again_and_no_job_notices(shared, tmp_path, wait_until):
    rows, faults = np.random.default_rng(0).random((3000, 800), np.float32), set()
    with flaky_proxy(shared.s3.origin.removeprefix("http://"), faults) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        flags = [*shared.flags[:2], "--s3-bucket", f"http://127.0.0.1:{proxy.server_port}/models"]
        flags += ["--s3-prefix", shared.prefix]
        with Server(tmp_path, *flags) as server, lowdim.Client(server.address) as client:
            answer = client.fit("m", rows, method="pca").embed(rows[:9])
        with Server(tmp_path, *flags) as server, lowdim.Client(server.address) as client:
            assert (client.model("m").embed(rows[:9]) == answer).all()
            assert client.jobs()[0].attempts == 1
            client.delete_model("m")
            wait_until(lambda: len(shared.s3.keys(shared.prefix)) == 1)
        proxy.shutdown()
    assert len(faults) == 5
