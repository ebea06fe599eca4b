"""This module runs the stages of fitting in order."""

import time
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from wholeword.adaptation.fitting.alignment import Aligner
from wholeword.adaptation.fitting.contexts import find_contexts
from wholeword.adaptation.fitting.input_rows import fit_input_rows, refine_input_rows
from wholeword.adaptation.fitting.light_training import train_lightly
from wholeword.adaptation.fitting.network import Network, OriginalRows
from wholeword.adaptation.fitting.output_rows import fit_output_rows
from wholeword.adaptation.fitting.predictions import record_predictions
from wholeword.adaptation.fitting.schedule import Schedule
from wholeword.adaptation.fitting.summary import AdaptProgress, Fitting
from wholeword.adaptation.model.chat import chat_frame
from wholeword.adaptation.model.rows import is_tied, untie
from wholeword.errors import SpecError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import special_token_roles

__all__ = ["OriginalRows", "fit_rows"]

_FINDING = "finding the new tokens in the text"
_INPUT_ROWS = "teaching the model to read them"
_REFINING = "teaching it what they mean"
_PREDICTIONS = "recording its predictions"
_OUTPUT_ROWS = "teaching it to write them"
_LIGHT_TRAINING = "training the network lightly"
_STILL_TIED = (
    "This architecture cannot be untied, so its output layer uses the rows that were fitted for reading. "
    "It may write new tokens where they do not belong. Check its output, or train it further."
)


def fit_rows(
    model: Any,
    original: OriginalRows,
    new: LoadedTokenizer,
    old: LoadedTokenizer,
    mapped: Mapping[int, list[int]],
    passages: Sequence[str],
    *,
    seed: int,
    seconds: float | None,
    light_training: bool,
    progress: AdaptProgress,
) -> Fitting:
    """Learn the rows of the tokens that the old tokenizer spells in several pieces. The rest are copies."""
    pieces = {token: spelled for token, spelled in mapped.items() if len(spelled) > 1}
    if not pieces:
        raise SpecError(
            "The tokenizer has no token that the model's own tokenizer splits, so there is nothing to fit.",
            "Leave out `train_on`, or give the tokenizer that was extended for this model.",
        )
    started, rng, parameters = time.monotonic(), Random(seed), model.num_parameters()

    # 1. A row that is fitted for reading gives wild logits, so the output layer needs rows of its own.
    was_tied = bool(is_tied(model))
    untied = was_tied and untie(model)
    network = Network(model, original)
    warnings = [_STILL_TIED] * (was_tied and not untied)
    mask_token = special_token_roles(new).get("mask_token") if network.task == "masked" else None
    mask_id = new.tokenizer.token_to_id(mask_token) if mask_token else None
    writes = (network.task == "causal" or mask_id is not None) and untied == was_tied
    costs = {_FINDING: 1, _INPUT_ROWS: 7} | ({_REFINING: 8} if network.task == "causal" else {})
    costs |= {_LIGHT_TRAINING: 30} if light_training else {}
    costs |= {_PREDICTIONS: 7, _OUTPUT_ROWS: 1} if writes else {}
    schedule = Schedule(costs, seconds, progress)

    # 2. Fit the input rows. Where they are not enough, let the network itself adjust.
    aligner = Aligner(new.tokenizer, old.tokenizer)
    contexts = find_contexts(aligner, pieces, passages, chat_frame(old), schedule.start(_FINDING))
    fit_input_rows(network, contexts, rng, schedule.start(_INPUT_ROWS))
    if _REFINING in costs:
        refine_input_rows(network, contexts, rng, schedule.start(_REFINING))
    if light_training:
        train_lightly(network, contexts, new, old, rng, schedule.start(_LIGHT_TRAINING))

    # 3. The states are final now, so the output rows can be fitted on them.
    if writes:
        predictions = record_predictions(network, contexts, mask_id, rng, schedule.start(_PREDICTIONS))
        fit_output_rows(network, contexts, predictions, rng, schedule.start(_OUTPUT_ROWS))
    return Fitting(
        rows_fitted=len(pieces),
        tokens_not_in_text=sum(not mentions for mentions in contexts.found.values()),
        output_rows_fitted=writes,
        untied=untied,
        parameters_added=model.num_parameters() - parameters,
        light_training=light_training,
        cut_short=bool(schedule.cut_short),
        device=str(network.device),
        precision=str(network.table.dtype).removeprefix("torch."),
        seconds=time.monotonic() - started,
        warnings=warnings,
    )
