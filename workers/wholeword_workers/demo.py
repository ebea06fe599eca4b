"""Train on the bundled sample at the first start, so that there is a comparison to look at.

The textbook algorithm runs first and becomes a baseline of the real run, which therefore has one even
offline.
"""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from wholeword import sample
from wholeword.errors import WholewordError
from wholeword.reading.source import Source
from wholeword.spec import Spec
from wholeword_service.backend import Backend, Scope
from wholeword_service.corpora.queries import list_corpora
from wholeword_service.jobs.kinds import training
from wholeword_service.jobs.queries import get_job
from wholeword_service.schemas import TrainingRequest
from wholeword_service.schemas.corpora import TrainingOptions
from wholeword_service.storage.scratch import scratch_folder

_NAME = "Sample clinical notes (model-written)"
_TEXTBOOK_NAME = "Textbook BPE on the sample (model-written)"


def start_demo(backend: Backend) -> None:
    """Start the demo once for each data folder, so that a deleted sample does not come back."""
    # The marker holds the first job's id until the second is queued, so that a restart carries on.
    scope, marker = Scope(backend), backend.settings.data_dir / "demo-started"
    if not marker.exists():
        marker.write_text("" if list_corpora(scope).data else _submit_textbook(scope))
    if marker.read_text():
        threading.Thread(target=_follow_up, args=(scope, marker), daemon=True).start()


def _submit_textbook(scope: Scope) -> str:
    request = TrainingRequest(
        name=_TEXTBOOK_NAME, vocab_size=sample.VOCAB_SIZE, holdout=sample.HOLDOUT, focus=0, glossary_share=0
    )
    with scratch_folder(scope.backend.settings) as folder:
        corpus = Source(sample.CORPUS.name, Path(shutil.copy(sample.CORPUS, folder)))
        terms = Source(sample.TERMS.name, sample.TERMS)
        options = TrainingOptions(name=_NAME, domain="medical")
        return training.submit_files(scope, [corpus], terms, request, options).id


def _follow_up(scope: Scope, marker: Path) -> None:
    # The user may cancel or delete any part of the demo meanwhile.
    with suppress(WholewordError):
        while not (textbook := get_job(scope, marker.read_text())).is_finished:
            time.sleep(0.2)
        if textbook.tokenizer_id and isinstance(spec := textbook.spec, Spec):
            shared = spec.model_dump(include={"corpora", "glossary", "vocab_size", "holdout"})
            baselines = [*(spec.baselines or []), textbook.tokenizer_id]
            training.submit(scope, TrainingRequest(name=_NAME, baselines=baselines, **shared))
    marker.write_text("")
