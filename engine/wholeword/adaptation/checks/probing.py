"""This module records how a model behaves. Only one model is in memory, so it runs before and after."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wholeword.adaptation.checks import causal, encoders
from wholeword.adaptation.checks.bits import bits_per_byte
from wholeword.adaptation.checks.material import Material
from wholeword.adaptation.checks.running import Runner, is_causal
from wholeword.formats.loaded import LoadedTokenizer

_PASSAGE_COST = 15
"""A passage takes about as long as this many prompts or sentences."""


@dataclass
class Behaviour:
    bits: float | None = None
    general_bits: float | None = None
    meanings: Any = None
    """This has a unit vector for each prompt and term. An encoder has one prompt: the term alone."""
    repeats: list[float] = field(default_factory=list)
    answers: list[tuple[str, str]] = field(default_factory=list)
    sentences: Any = None
    labels: encoders.Labelled = field(default_factory=dict)


def writes_text(network: Any, pooling: list[str]) -> bool:
    """Return whether the model is used to write. Some embedding models are saved as causal ones."""
    return is_causal(network) and not pooling


def runs_on_text(network: Any, tokenizer: LoadedTokenizer) -> bool:
    """Return whether ids alone give hidden states. A model for speech or images needs other inputs."""
    runner = Runner(network, tokenizer, lambda count: None)
    [(_, inputs)] = runner.batches([tokenizer.tokenizer.encode("a b").ids or [0]])
    try:
        return bool((network if is_causal(network) else runner.body)(**inputs)[0].ndim == 3)
    except (AttributeError, TypeError, ValueError):
        return False


def shared_ids(new: LoadedTokenizer, mapped: Mapping[int, list[int]]) -> tuple[list[int], list[int]]:
    """Return the old and the new ids of the tokens that both tokenizers have, in the same order."""
    spelled = {token: mapped.get(token, [token]) for token in sorted(new.layout.all_ids.values())}
    shared = {token: pieces[0] for token, pieces in spelled.items() if len(pieces) == 1}
    return list(shared.values()), list(shared)


def probe(
    network: Any,
    tokenizer: LoadedTokenizer,
    material: Material,
    shared: list[int],
    pooling: list[str],
    progress: Callable[[float], None],
) -> Behaviour:
    terms, asked, writes = material.terms, material.terms[: causal.ANSWERS], writes_text(network, pooling)
    prompts = (
        len(terms) * (len(causal.MEANING_PROMPTS) + causal.REPEATS_PER_TERM) + len(asked) * _PASSAGE_COST
    )
    passages = len(material.passages) + len(material.general) if is_causal(network) else 0
    total = passages * _PASSAGE_COST + (prompts if writes else len(terms) + len(material.sentences))
    done = 0

    def runner(cost: int) -> Runner:
        def advance(count: int) -> None:
            nonlocal done
            done += count * cost
            progress(done / total)

        return Runner(network, tokenizer, advance)

    progress(0)
    found = Behaviour()
    if is_causal(network):
        found.bits, found.general_bits = (
            bits_per_byte(runner(_PASSAGE_COST), each) if each else None
            for each in (material.passages, material.general)
        )
    if writes and terms:
        found.meanings = causal.predictions(runner(1), terms, shared)
        found.repeats = causal.repeats(runner(1), terms)
        found.answers = causal.answers(runner(_PASSAGE_COST), asked)
    if not writes and terms:
        found.meanings = encoders.embed(runner(1), [term.strip() for term in terms], pooling or ["mean"])[0][
            None
        ]
    if not writes and material.sentences:
        found.sentences, found.labels = encoders.embed(runner(1), material.sentences, pooling or ["mean"])
    return found
