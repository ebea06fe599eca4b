"""This module takes out the terms and phrases that an earlier run wrote into a base's split pattern."""

from wholeword.formats import json_parts
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.phrase_pattern import parse_phrase_pattern
from wholeword.formats.term_pattern import ONLY_A_TERM, finds_terms


def without_listed_text(base: LoadedTokenizer) -> LoadedTokenizer:
    """Return the base with the split that it had before. One that lists nothing is returned as it is."""
    steps, has_terms = [], False
    for step in base.layout.pre_tokenizers:
        pattern = step.get("pattern", {}).get("Regex")
        if pattern is None:
            steps.append(step)
        elif finds_terms(pattern):
            has_terms = True
        else:
            _, rest = parse_phrase_pattern(ONLY_A_TERM.sub("", pattern, count=1) if has_terms else pattern)
            steps.append(step | {"pattern": {"Regex": rest}})
    if steps == base.layout.pre_tokenizers:
        return base
    return base.with_parts(pre_tokenizer=json_parts.chain("pretokenizers", steps))
