"""These servers on loopback stand in for a proxy, and for an S3 server that misbehaves."""

import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def _serving(handler, **state):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(state, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Relay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        with suppress(ConnectionError):
            self.answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def reply(self, status, body, headers):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def relay(self, path, body, **headers):
        with closing(HTTPConnection(self.server.upstream.removeprefix("http://"))) as connection:
            connection.request(self.command, path, body, {**self.headers, **headers})
            response = connection.getresponse()
            self.reply(response.status, response.read(), response.getheaders())


class _PrefixProxy(_Relay):
    def answer(self, body):
        prefix = self.server.prefix
        if self.path.startswith(f"{prefix}/"):
            self.relay(self.path.removeprefix(prefix), body, **{"X-Forwarded-Prefix": prefix})
        else:
            self.reply(404, b"", [])


def prefix_proxy(upstream, prefix):
    """Serve `upstream` under a path prefix, as Traefik does. Nothing outside the prefix is found."""
    return _serving(_PrefixProxy, upstream=upstream, prefix=prefix)


class _FaultyS3(_Relay):
    def answer(self, body):
        server = self.server
        server.regions.add(self.headers["Authorization"].split("/")[2])
        time.sleep(server.delay_seconds)
        if server.errors:
            status, code, details = server.errors.pop()
            error = f"<Error><Code>{code}</Code>{details}</Error>".encode()
            self.reply(status, error, [("Content-Length", len(error))])
        else:
            self.relay(self.path, body)


def faulty_s3(upstream):
    """Pass requests on to an S3 server, after `delay_seconds`, and note the `regions` they are signed for.

    While `errors` has any, each request gets one of them instead: a status, a code and more XML.
    """
    return _serving(_FaultyS3, upstream=upstream, errors=[], delay_seconds=0, regions=set())
