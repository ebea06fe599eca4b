"""Run the API's HTTP server."""

import errno
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn

from wholeword_service.access.guard import is_loopback
from wholeword_service.access.keys import has_keys
from wholeword_service.app import create_app
from wholeword_service.backend import Backend
from wholeword_service.errors import SetupError
from wholeword_service.logs import configure_logging, log
from wholeword_service.settings import Settings
from wholeword_service.startup import open_backend
from wholeword_service.storage.scratch import remove_abandoned_scratch
from wholeword_service.web.connections import allow_many_connections, protocol_with_timeout

_GRACE_SECONDS = 10


def run_api(settings: Settings, on_ready: Callable[[str], None] | None = None) -> None:
    """Serve until SIGTERM or SIGINT. `on_ready` is called with the address once the port is open."""
    configure_logging(settings)
    with open_backend(settings) as backend, listen(backend) as listener:
        serve_requests(backend, listener, on_ready)


@contextmanager
def listen(backend: Backend) -> Iterator[socket.socket]:
    host, port = backend.settings.host, backend.settings.port
    if not is_loopback(host) and not has_keys(backend):
        raise SetupError(
            f"With no API key, anyone who can reach {host} could read every corpus.",
            "Make a key first with `wholeword keys create`, or listen on 127.0.0.1.",
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise SetupError(
            f"Cannot listen on {host}:{port}: {cause}.", "Choose another --host or --port."
        ) from None
    with listener:
        # Connections inherit this option. asyncio sets it only on sockets that it made itself, and without it
        # a small answer waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


def serve_requests(backend: Backend, listener: socket.socket, on_ready: Callable[[str], None] | None) -> None:
    remove_abandoned_scratch(backend.settings)
    allow_many_connections()
    app = create_app(backend)
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            log("listening", url=url)
            if on_ready:
                on_ready(url)

        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # Unlike uvicorn's own handler, this one does not raise the signal again, so the caller can clean
            # up.
            self.force_exit, self.should_exit = self.should_exit, True
            app.state.watcher.is_stopping = True

    config = uvicorn.Config(
        app,
        http=protocol_with_timeout(backend.settings.request_timeout_seconds),
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    Server(config).run([listener])
