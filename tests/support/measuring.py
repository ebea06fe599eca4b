"""This module has slow reference implementations of the report's rules, and small predictable tokenizers."""

import regex
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from support.corpora import corpus_of
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.glossary import Glossary, Term
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.facts import TrainingFacts
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.fresh import resolve
from wholeword.presets import fill_defaults
from wholeword.spec import Spec
from wholeword.training.vocabulary import Vocabulary

_ALPHANUMERIC = regex.compile(r"[\p{L}\p{M}\p{N}]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def term_places(text, terms):
    """Yield the start, end and index of each match, by trying every term at every position."""

    def is_edge(at):
        sides = text[max(at - 1, 0) : at + 1]
        return at in (0, len(text)) or not all(
            _ALPHANUMERIC.match(c) and not _UNSPACED.match(c) for c in sides
        )

    first = {}
    for index, term in enumerate(terms):
        first.setdefault(term.lower().replace("ς", "σ"), index)
    at, longest = 0, max(map(len, first), default=0)
    while at < len(text):
        for end in range(min(at + longest, len(text)), at, -1) if is_edge(at) else ():
            index = first.get(text[at:end].lower().replace("ς", "σ"))
            if index is not None and is_edge(end):
                yield at, end, index
                at = end - 1
                break
        at += 1


def segmentations_at(loaded, text, positions):
    """Yield each span's number of tokens, apart from a leading space, and whether it is whole."""
    encoding = loaded.tokenizer.encode(text, add_special_tokens=False)
    tokens = list(zip(encoding.ids, encoding.offsets, strict=True))
    for start, end in positions:
        ids = [each for each, (first, last) in tokens if last > start and first < end]
        ids = ids[1:] if ids[1:] and loaded.tokenizer.id_to_token(ids[0]) in ("▁", "Ġ") else ids
        yield len(ids), len(ids) == 1 and text[start:end].lower() in loaded.tokenizer.decode(ids).lower()


def wordpiece(*entries, name="wordpiece"):
    """Build a tokenizer that spells lowercase ASCII words letter by letter, except for `entries`."""
    listed = ["[UNK]", *LETTERS, *(f"##{letter}" for letter in LETTERS), ".", "-", *entries]
    tokenizer = Tokenizer(models.WordPiece({entry: at for at, entry in enumerate(listed)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    tokenizer.add_special_tokens(["[UNK]"])
    return LoadedTokenizer(name, tokenizer.to_str().encode())


WORDPIECE_ALPHABET = wordpiece().tokenizer.get_vocab_size()


def glossary_of(*terms):
    return Glossary(terms=[Term(text=term) if isinstance(term, str) else term for term in terms])


def facts_of(loaded, *, spec=None, threshold=0, counts=None, terms=(), term_reasons=None, **others):
    """Describe a tokenizer from `wordpiece` as if training had made it."""
    entries = sorted(loaded.layout.vocab, key=loaded.layout.vocab.get)
    vocabulary = Vocabulary(entries, WORDPIECE_ALPHABET, terms=list(terms), term_reasons=term_reasons or {})
    return TrainingFacts(
        resolve(fill_defaults(Spec(**spec or {}))),
        threshold,
        counts or WordCounts.of({}),
        vocabulary,
        **others,
    )


def report_of(subject, documents, baselines=(), glossary=None, **facts):
    training = facts_of(subject, **facts)
    return evaluate([subject], baselines, corpus_of(documents), glossary=glossary, training=training).report


def warns(report, text):
    return any(text in warning for warning in report.warnings)


def rows_of(evaluation, source="glossary"):
    return {row.term: row for row in evaluation.terms if row.source == source}
