"""`wholeword serve`: the API, the dashboard and the workers, from one command."""

import shutil
from collections.abc import Callable
from pathlib import Path

from wholeword.corpus.reading.source import Source
from wholeword_service.backend import Backend, Scope
from wholeword_service.corpora.queries import list_corpora
from wholeword_service.jobs.submitting import submit_files
from wholeword_service.logs import configure_logging
from wholeword_service.schemas import CorpusOptions, TrainingRequest
from wholeword_service.server import listen, serve_requests
from wholeword_service.settings import Settings
from wholeword_service.startup import open_backend
from wholeword_service.storage.scratch import scratch_folder
from wholeword_workers.worker import running_lanes

_FOR_A_TERMINAL = {"log_level": "warning", "log_format": "text"}
_DEMO_MARK = "demo-started"
_DEMO_NAME = "Sample clinical notes (model-written)"


def serve(settings: Settings, demo: bool = False, on_ready: Callable[[str], None] | None = None) -> None:
    """Run until SIGTERM or SIGINT. `on_ready` gets the address; `demo` trains on the sample, once."""
    quiet = {name: value for name, value in _FOR_A_TERMINAL.items() if name not in settings.model_fields_set}
    settings = settings.model_copy(update=quiet)
    configure_logging(settings)
    with (
        open_backend(settings, migrating=True) as backend,
        listen(backend) as listener,
        running_lanes(settings),
    ):
        if demo:
            _start_demo(backend)
        serve_requests(backend, listener, on_ready)


def _start_demo(backend: Backend) -> None:
    """Once for a data folder, so that a sample which was deleted stays away."""
    from wholeword import sample

    scope, mark = Scope(backend), backend.settings.data_dir / _DEMO_MARK
    if not mark.exists() and not list_corpora(scope).data:
        with scratch_folder(backend.settings) as folder:
            corpus = Source(sample.CORPUS.name, Path(shutil.copy(sample.CORPUS, folder)))
            request = TrainingRequest(name=_DEMO_NAME, vocab_size=sample.VOCAB_SIZE, holdout=sample.HOLDOUT)
            options = CorpusOptions(name=_DEMO_NAME, domain="medical")
            submit_files(scope, [corpus], Source(sample.TERMS.name, sample.TERMS), request, options)
    mark.touch()
