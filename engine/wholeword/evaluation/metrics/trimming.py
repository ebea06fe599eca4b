"""This module measures what trimming saves in parameters, and what it costs on other text."""

import json
from collections.abc import Iterator

from wholeword import sample
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.report import TextCost, TrimReport
from wholeword.evaluation.text.encoding import encode_ids


def trim_report(base: MeasuredTokenizer, trimmed: MeasuredTokenizer, hidden_size: int) -> TrimReport:
    return TrimReport(
        base=base.name,
        entries_removed=base.size - trimmed.size,
        hidden_size=hidden_size,
        parameters_saved=(base.size - trimmed.size) * hidden_size,
        other_text=list(_other_text(base, trimmed)),
    )


def _other_text(base: MeasuredTokenizer, trimmed: MeasuredTokenizer) -> Iterator[TextCost]:
    """Measure the passages that come with the library, since a user may have no text of another kind."""
    for name, text in json.loads(sample.OTHER_TEXT.read_bytes()).items():
        [before], [after] = (encode_ids(each.loaded, [text]) for each in (base, trimmed))
        yield TextCost(
            name=name,
            tokens_before=len(before),
            tokens_after=len(after),
            unknown_before=sum(index == base.layout.unknown_id for index in before),
            unknown_after=sum(index == trimmed.layout.unknown_id for index in after),
        )
