"""A pretrained model and a tokenizer in, a folder that `transformers` loads out."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel, Field

from wholeword.errors import SpecError
from wholeword.formats.id_map import keeps_ids, map_ids
from wholeword.formats.loaded import LoadedTokenizer

NOTICE = "The new rows are only a starting point: the model needs further training on your text."


class Adaptation(BaseModel):
    extends: bool = Field(description="Whether every id of the model's own tokenizer kept its meaning.")
    rows_before: int
    rows_after: int = Field(description="More than the tokenizer's entries if the table was padded.")
    rows_initialized: int = Field(description="Rows that start as the mean of their old pieces.")
    tied: bool | None = Field(
        description="Whether the output layer is the embedding table; null without one."
    )
    bits_per_byte_before: float | None = None
    bits_per_byte_after: float | None = None
    measured_bytes: int = 0
    warnings: list[str] = []
    notice: str = NOTICE


def adapt_model(
    model: str, tokenizer: LoadedTokenizer, out: Path, *, texts: Iterable[str] = ()
) -> Adaptation:
    """`model` is a folder or repository name. A causal model is measured on a sample of `texts`."""
    _check(out)
    from wholeword.adaptation import measuring
    from wholeword.adaptation.model import conventions, loading, rows, saving, special_ids

    source = loading.load_model(model)
    network, old = source.network, source.tokenizer
    tokenizer, warnings = conventions.adopt_conventions(tokenizer, old)
    mapped, extends = map_ids(tokenizer, old), keeps_ids(tokenizer, old)
    passages = measuring.passages_of(texts)
    is_measured = bool(passages) and measuring.is_causal(network)
    before = measuring.bits_per_byte(network, old, passages) if is_measured else None

    rows_before = rows.count_rows(network)
    rows.move_rows(network, mapped, _count_ids(old), _count_ids(tokenizer), keeps_rows=extends)
    warnings += special_ids.renumber_special_tokens(network, tokenizer, old)
    if passages:
        warnings += measuring.caveats(network, [old, tokenizer], passages)
    after = measuring.bits_per_byte(network, tokenizer, passages) if is_measured else None
    with saving.staged_folder(out) as folder:
        warnings += saving.save_model(source, tokenizer, folder)
    return Adaptation(
        extends=extends,
        rows_before=rows_before,
        rows_after=rows.count_rows(network),
        rows_initialized=len(mapped),
        tied=rows.is_tied(network),
        bits_per_byte_before=before,
        bits_per_byte_after=after,
        measured_bytes=sum(len(passage.encode()) for passage in passages) if is_measured else 0,
        warnings=warnings,
    )


def _check(out: Path) -> None:
    if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
        raise SpecError(
            f"Adapting a model needs {' and '.join(missing)}.", "Run: pip install 'wholeword[adapt]'"
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SpecError(f"{out} is not an empty folder.", "Name a new one, so that nothing is overwritten.")


def _count_ids(tokenizer: LoadedTokenizer) -> int:
    return max(tokenizer.tokenizer.get_vocab().values()) + 1
