"""This module turns the behaviour of the original and the adapted model into figures."""

from statistics import fmean, mode
from typing import Any

from wholeword.adaptation.checks.encoders import label_unit
from wholeword.adaptation.checks.figures import Answer, Change, Checks, Labels, MeasuredOn, TermCheck, Vectors
from wholeword.adaptation.checks.material import Material, term_ids
from wholeword.adaptation.checks.probing import Behaviour, writes_text
from wholeword.adaptation.checks.verdict import FEWEST_TERMS, must_rebuild_index
from wholeword.formats.loaded import LoadedTokenizer

WORST_TERMS = 10
_NEIGHBOURS = 10
_FEWEST_SENTENCES = 50
"""Among fewer sentences, many neighbours would stay by chance."""


def compare(
    network: Any,
    old: LoadedTokenizer,
    material: Material,
    pooling: list[str],
    before: Behaviour,
    after: Behaviour,
    measured_on: MeasuredOn | None,
) -> Checks:
    writes, terms = writes_text(network, pooling), _term_checks(old, material.terms, before, after)
    failed = sorted((term for term in terms if _loss(term) > 0), key=lambda it: (-_loss(it), it.similarity))
    return Checks(
        kind="causal" if writes else "encoder",
        measured_on=measured_on,
        tokens=material.tokens,
        bits_per_byte=_change(before.bits, after.bits),
        general_bits_per_byte=_change(before.general_bits, after.general_bits),
        terms=len(terms),
        terms_in_text=material.terms_in_text,
        recognised=fmean(term.recognised for term in terms) if len(terms) >= FEWEST_TERMS else None,
        repeated=_change(fmean(before.repeats), fmean(after.repeats)) if before.repeats else None,
        vectors=None if writes else _vectors(material, pooling, before, after),
        labels=_labels(network, before, after),
        worst_terms=(failed if writes else sorted(terms, key=lambda it: it.similarity))[:WORST_TERMS],
        answers=[
            Answer(prompt=prompt, before=old_answer, after=new_answer)
            for (prompt, old_answer), (_, new_answer) in zip(before.answers, after.answers, strict=True)
        ],
        unchecked=[] if writes else _unchecked(network),
    )


def _change(before: float | None, after: float | None) -> Change | None:
    return None if before is None or after is None else Change(before=before, after=after)


def _term_checks(
    old: LoadedTokenizer, terms: list[str], before: Behaviour, after: Behaviour
) -> list[TermCheck]:
    if not terms:
        return []
    # The axes are the prompt, the term that the adapted model read, and the term that the original read.
    cosines = (after.meanings @ before.meanings.mT).nan_to_num(-1)
    checks = []
    for at, (term, pieces) in enumerate(zip(terms, term_ids(old, terms), strict=True)):
        nearest = cosines[:, at].argmax(1).tolist()
        others = [terms[index].strip() for index in nearest if index != at]
        checks.append(
            TermCheck(
                term=term.strip(),
                old_pieces=[old.tokenizer.decode([piece]).strip() for piece in pieces],
                similarity=float(cosines[:, at, at].mean()),
                recognised=1 - len(others) / len(nearest),
                taken_for=mode(others) if others else None,
                repeated=_change(before.repeats[at], after.repeats[at]) if before.repeats else None,
            )
        )
    return checks


def _loss(term: TermCheck) -> float:
    return 1 - term.recognised + (max(0, term.repeated.before - term.repeated.after) if term.repeated else 0)


def _vectors(material: Material, pooling: list[str], before: Behaviour, after: Behaviour) -> Vectors:
    sentences = _mean_cosine(before.sentences, after.sentences) if material.sentences else None
    neighbours = None
    if material.terms and len(material.sentences) >= _FEWEST_SENTENCES:
        old, new = ((it.meanings[0] @ before.sentences.T).topk(_NEIGHBOURS).indices for it in (before, after))
        neighbours = float((old[:, :, None] == new[:, None]).any(2).float().mean())
    return Vectors(
        pooling=" and ".join(pooling or ["mean"]),
        sentences=len(material.sentences),
        cosine_terms=_mean_cosine(before.meanings, after.meanings) if material.terms else None,
        cosine_sentences=sentences,
        neighbours_kept=neighbours,
        rebuild_index=must_rebuild_index(sentences, neighbours),
    )


def _mean_cosine(before: Any, after: Any) -> float:
    return float((before * after).sum(-1).mean())


def _labels(network: Any, before: Behaviour, after: Behaviour) -> Labels | None:
    if (unit := label_unit(network)) is None:
        return None
    same = [before.labels.get(key) == after.labels.get(key) for key in before.labels | after.labels]
    return Labels(unit=unit, compared=len(same), kept=fmean(same) if same else None)


def _unchecked(network: Any) -> list[str]:
    if label_unit(network):
        return []
    if network.config.is_encoder_decoder:
        return ["what the decoder writes"]
    has_head = network.base_model is not network and not type(network).__name__.endswith("EncoderModel")
    return ["what the model's head predicts"] if has_head else []
