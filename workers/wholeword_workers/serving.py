"""`wholeword serve` runs the API, the dashboard and the workers together."""

from collections.abc import Callable

from wholeword_service.logs import configure_logging
from wholeword_service.server import listen, serve_requests
from wholeword_service.settings import Settings
from wholeword_service.startup import open_backend
from wholeword_workers.demo import start_demo
from wholeword_workers.worker import running_lanes

_TERMINAL_DEFAULTS = {"log_level": "warning", "log_format": "text"}


def serve(settings: Settings, demo: bool = False, on_ready: Callable[[str], None] | None = None) -> None:
    """Run until SIGTERM or SIGINT.

    `on_ready` is called with the address. `demo` trains on the sample once.
    """
    quiet = {
        name: value for name, value in _TERMINAL_DEFAULTS.items() if name not in settings.model_fields_set
    }
    settings = settings.model_copy(update=quiet)
    configure_logging(settings)
    with (
        open_backend(settings, migrating=True) as backend,
        listen(backend) as listener,
        running_lanes(settings),
    ):
        if demo:
            start_demo(backend)
        serve_requests(backend, listener, on_ready)
