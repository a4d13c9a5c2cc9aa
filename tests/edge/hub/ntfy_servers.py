"""The real ntfy server on a free loopback port, and a mock for the answers that the real one never gives."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from edge.config.hub import NtfyConfig
from tests.broker import TIMEOUT_SECONDS, free_port, wait_until
from tests.edge.hub.helpers import HubClient


class RealNtfy:
    """An ntfy that runs during a `with` block, and lets anyone use the topic `farm` but no other.

    `stop` and `start` simulate an outage, and keep the port and the messages.
    """

    def __init__(self, folder):
        self.port = free_port()
        self._folder = folder
        self._program = shutil.which("ntfy", path=os.pathsep.join([f"{sys.prefix}/ntfy/bin", os.environ["PATH"]]))
        if not self._program:
            pytest.skip("ntfy is not installed; `make test` installs it where conda-forge or apt has it")
        settings = {
            "listen-http": f"127.0.0.1:{self.port}",
            "cache-file": f"{folder}/ntfy-cache.db",
            "auth-file": f"{folder}/ntfy-users.db",
            "auth-default-access": "deny-all",
        }
        (folder / "ntfy.yml").write_text(json.dumps(settings))
        (folder / "ntfy-users.db").touch()
        self._run("access", "--config", folder / "ntfy.yml", "everyone", "farm", "read-write").wait(TIMEOUT_SECONDS)

    def config(self, path="", topic="farm"):
        return NtfyConfig(server=f"http://127.0.0.1:{self.port}{path}", topic=topic)

    def start(self):
        def is_up():
            assert self._process.poll() is None, (self._folder / "ntfy.log").read_text()
            with suppress(ConnectionError):
                return self._get("/v1/health").status == 200

        self._process = self._run("serve", "--config", self._folder / "ntfy.yml")
        wait_until(is_up, "ntfy")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def messages(self):
        """Return what a phone that subscribes to `farm` gets."""
        return [json.loads(line) for line in self._get("/farm/json?poll=1").body.splitlines()]

    def _get(self, path):
        return HubClient(f"http://127.0.0.1:{self.port}/").get(path)

    def _run(self, *arguments):
        with (self._folder / "ntfy.log").open("a") as log:
            return subprocess.Popen([self._program, *arguments], stdout=log, stderr=log)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class MockNtfy(ThreadingHTTPServer):
    """Answers with `status`, and with `page` in place of ntfy's JSON if that is set."""

    status = 200
    page = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _MockNtfyHandler)
        self.requests = []
        self.delivered = []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def config(self, **more):
        return NtfyConfig(server=f"http://127.0.0.1:{self.server_port}", topic="farm", **more)

    def wait_for_messages(self, count):
        wait_until(lambda: len(self.delivered) >= count, f"{count} notifications")
        return [notification["message"] for notification in self.delivered]


class _MockNtfyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.server.status, self.server.page, {"healthy": True})

    def do_POST(self):
        notification = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, page = self.server.status, self.server.page
        self.server.requests.append((self.path, self.headers["Authorization"]))
        if status == 200 and not page:
            self.server.delivered.append(notification)
        self.server.may_answer.wait(TIMEOUT_SECONDS)
        self._answer(status, page, notification | {"event": "message"})

    def _answer(self, status, page, content):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(page or json.dumps(content if status == 200 else {"code": 1, "http": status}).encode())

    def log_message(self, *_):
        """Keep the tests' output quiet."""


@contextmanager
def running_mock_ntfy():
    with MockNtfy() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
