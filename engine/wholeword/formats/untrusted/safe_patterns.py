"""This module recognises regular expressions that cannot backtrack badly: well-known ones, and our own."""

import re

from wholeword.corpus.counting.split_patterns import (
    CAPPED_WORD,
    MARK,
    MAX_WORD_LETTERS,
    REGEXES,
    phrase_regex,
)
from wholeword.formats.untrusted.known_patterns import MISTRAL, O200K, QWEN, QWEN_3_5

_LONGEST_TERM = 512
_KNOWN = {
    *REGEXES.values(),
    *(phrase_regex(name) for name in REGEXES if name.startswith("wholeword")),
    *(CAPPED_WORD, O200K, QWEN, QWEN_3_5, MISTRAL, " {2,}", r"\A  ", r"\s+", r"\A | \z"),
}
_LITERAL = r"(?:\\x\{[0-9A-F]{1,6}\}|[^\W_]| )"
_WORD_LENGTH = re.escape(f"{{1,{MAX_WORD_LETTERS}}}{MARK}*")
_BERT_SPLIT = re.compile(rf"\[\^\\s((?:{_LITERAL}-{_LITERAL})+)\](?:\+|{_WORD_LENGTH})\|\[\1\]")
_AFTER_SPECIAL_TOKEN = re.compile(rf"\(\?<=(?:{_LITERAL}|\|){{1,20000}}\) ")
_SYMBOLS = re.compile(r"(?:\\[^\w<>]|[^\\.^$*+?{}\[\]()]){1,20000}")
"""This is a plain choice of literal texts, such as a SentencePiece model's user-defined symbols."""
_TRIE_PART = re.compile(rf"\(\?=\[[^\]]*\]\)|\(\?:|\)\??|\||(?P<text>{_LITERAL}+)")
_ESCAPE = re.compile(r"\\x\{(\w+)\}")


def is_safe_pattern(pattern: str) -> bool:
    is_literal = bool(_AFTER_SPECIAL_TOKEN.fullmatch(pattern) or _SYMBOLS.fullmatch(pattern))
    return is_literal or _is_split(pattern) or _is_generated(pattern)


def _is_split(pattern: str) -> bool:
    return pattern in _KNOWN or bool(_BERT_SPLIT.fullmatch(pattern)) or _has_phrases(pattern)


def _has_phrases(pattern: str) -> bool:
    """Return whether this is a known split, with an extension's terms and phrases in front of it."""
    from wholeword.formats.phrase_pattern import GPT2_WITH_SINGLE_DIGITS, parse_phrase_pattern

    tries, rest = parse_phrase_pattern(pattern)
    return 0 < len(tries) <= 3 and rest in {*_KNOWN, GPT2_WITH_SINGLE_DIGITS} and all(map(_is_trie, tries))


def _is_generated(pattern: str) -> bool:
    """Return whether we wrote the pattern. A glossary's is ours if its terms give the same pattern again."""
    # These are imported late, because they load Numba.
    from wholeword.formats.space_marking import HARMLESS_SPLITS
    from wholeword.formats.term_pattern import escape, term_patterns

    if pattern in HARMLESS_SPLITS:
        return True
    in_text, alone = (each.split(escape("\0")) for each in term_patterns(["\0"]))
    terms, ending, rest = pattern.partition(f"{alone[1]}|")
    if ending and terms.startswith(alone[0]) and _is_split(rest):
        trie = terms.removeprefix(alone[0])
    elif pattern.startswith(in_text[0]) and pattern.endswith(in_text[1]):
        trie = pattern.removeprefix(in_text[0]).removesuffix(in_text[1])
    else:
        trie = pattern
    return _is_trie(trie)


def _is_trie(trie: str) -> bool:
    from wholeword.formats.term_pattern import any_of

    try:
        return any_of(_spellings(trie)) == trie
    except (ValueError, IndexError, RecursionError):
        return False


def _spellings(trie: str) -> list[str]:
    """Return the texts that a trie matches. Any other pattern gives a meaningless answer or an error."""
    spellings, open_groups, current = [], [], ""
    is_end = True
    for part in _TRIE_PART.finditer(trie):
        if part["text"]:
            current += _ESCAPE.sub(lambda code: chr(int(code[1], 16)), part["text"])
            if len(current) > _LONGEST_TERM:
                raise ValueError("longer than any term")
        elif part[0] == "(?:":
            open_groups.append(current)
        elif part[0][0] in "|)":
            spellings += [current] * is_end
            current = open_groups[-1] if part[0] == "|" else open_groups.pop()
            spellings += [current] * (part[0] == ")?")
        is_end = bool(part["text"])
    return spellings + [current] * is_end
