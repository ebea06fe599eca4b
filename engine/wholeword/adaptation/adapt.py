"""This module takes a pretrained model and a tokenizer, and writes a folder that `transformers` loads."""

from pathlib import Path

from wholeword.adaptation.checks.examination import Examination
from wholeword.adaptation.checks.verdict import judge, judge_trimmed
from wholeword.adaptation.fitting.fit import OriginalRows, fit_rows
from wholeword.adaptation.fitting.summary import AdaptProgress, Fitting
from wholeword.adaptation.model import rows
from wholeword.adaptation.model.conventions import adopt_conventions
from wholeword.adaptation.model.loading import load_model
from wholeword.adaptation.model.placement import choose_device, placed
from wholeword.adaptation.model.saving import save_model
from wholeword.adaptation.model.special_ids import renumber_special_tokens
from wholeword.adaptation.options import AdaptOptions
from wholeword.adaptation.result import ADAPTATION_FILE, Adaptation
from wholeword.adaptation.texts import Passages
from wholeword.formats.id_map import is_trimmed, keeps_ids, map_ids
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.staging import staged_folder

_NOT_FITTED = (
    "The model will not understand or write its new tokens, because their rows are only the mean of their "
    "old pieces. It needs `train_on` or further training."
)
_FITTED = "The new rows were fitted to your text. Try the model on your own task before you rely on it."


def adapt_model(
    model: str,
    tokenizer: LoadedTokenizer,
    out: Path,
    texts: Passages | None = None,
    options: AdaptOptions | None = None,
    progress: AdaptProgress = lambda stage, done: None,
) -> Adaptation:
    """`model` is a folder or a repository's name. `out` appears only when it is complete."""
    options = options or AdaptOptions()
    choose_device(options.device)
    with staged_folder(out) as folder:
        adaptation = _adapt(model, tokenizer, folder, texts or Passages(), options, progress)
        (folder / ADAPTATION_FILE).write_text(adaptation.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return adaptation


def _adapt(
    model: str,
    tokenizer: LoadedTokenizer,
    folder: Path,
    texts: Passages,
    options: AdaptOptions,
    progress: AdaptProgress,
) -> Adaptation:
    progress("loading the model", 0)
    source = load_model(model, options.offline)
    network, old = source.network, source.tokenizer
    new, warnings = adopt_conventions(tokenizer, old)
    mapped, extends = map_ids(new, old), keeps_ids(new, old)
    trims = is_trimmed(new, old)
    rows_before, parameters_before = rows.count_rows(network), network.num_parameters()
    new_tokens = sum(len(pieces) != 1 for pieces in mapped.values())

    # 1. Only one model is in memory, so the original is measured before its rows change.
    examination = Examination(source, new, mapped, texts, options.device, progress)
    before = examination.probe_original()

    # 2. Give each new token the mean of its old pieces' rows, and fit them from there.
    original = OriginalRows.of(network) if texts.training else None
    rows.move_rows(network, mapped, _count_ids(old), _count_ids(new), keeps_rows=extends)
    warnings += renumber_special_tokens(network, new, old)
    fitting: Fitting | None = None
    if original:
        with placed(network, options.device):
            fitting = fit_rows(
                network,
                original,
                new,
                old,
                mapped,
                texts.training,
                seed=options.seed,
                seconds=options.minutes and options.minutes * 60,
                light_training=options.light_training,
                progress=lambda stage, done: progress(f"fitting: {stage}", done),
            )
        warnings += fitting.warnings
        del original

    # 3. The rows are back in their stored precision, so the figures are those of the saved model.
    checks = examination.compare_with(before) if before else None
    progress("saving the model", 0)
    warnings += examination.warnings + save_model(source, new, folder)
    bits = checks.bits_per_byte if checks else None
    return Adaptation(
        extends=extends,
        trims=trims,
        rows_before=rows_before,
        rows_after=rows.count_rows(network),
        rows_initialized=0 if trims else len(mapped),
        tied=rows.is_tied(network),
        bits_per_byte_before=bits.before if bits else None,
        bits_per_byte_after=bits.after if bits else None,
        measured_bytes=sum(len(passage.encode()) for passage in examination.material.passages) if bits else 0,
        warnings=texts.warnings + warnings,
        notice=_FITTED if fitting else _NOT_FITTED if new_tokens else "Every token keeps its old row.",
        parameters_before=parameters_before,
        parameters_after=network.num_parameters(),
        fitting=fitting,
        checks=checks,
        verdict=judge_trimmed(checks) if trims else judge(checks, fitting, new_tokens, parameters_before),
    )


def _count_ids(tokenizer: LoadedTokenizer) -> int:
    return max(tokenizer.tokenizer.get_vocab().values()) + 1
