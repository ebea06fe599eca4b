"""Measure how many long German nouns focus keeps whole, and how many people's names it learns.

    apt-get download manpages-de debian-reference-de libreoffice-help-de gimp-help-de
    for package in *.deb; do dpkg-deb -x "$package" german; done
    python -m benchmarks.german german

It takes a folder of HTML and manual pages, or a JSON Lines file. Every tenth document is held out.
A long noun is a capitalised word that follows a lower-case word, so the measure owes nothing to the
recogniser that focus uses. The names are generated, and planted in the training text of further runs.
"""

import argparse
import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from faker import Faker

import wholeword
from benchmarks.jargon import split
from benchmarks.measuring import MEGABYTE, print_table, read_texts
from wholeword.corpus.languages import detect_language
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.limits import Limits
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions

LONG_NOUN = re.compile(r"\b[a-zäöüß]+ ([A-ZÄÖÜ][a-zäöüß]{11,})\b")
RUNS = {"`focus` 0": {"focus": 0}, "Default": {}, "`drop_identifiers`": {"drop_identifiers": True}}
PEOPLE, MOST_MENTIONS = 300, 6
# These sentences are model-written. Each person gets two, so some people never have a title or a given name.
SENTENCES = (
    "Frau {surname} hat den Antrag gestellt.",
    "Laut {surname} ist das nicht nötig.",
    "Das hat {given} {surname} gestern bestätigt.",
    "Der Kläger {surname} widersprach.",
    "Wir haben mit {given} {surname} gesprochen, und {surname} stimmt zu.",
    "Die Akte von {surname} liegt vor.",
)
_ROFF_REQUEST = re.compile(r"""^[.'](?:\\".*|\S*) *""", re.MULTILINE)
_ROFF_ESCAPE = re.compile(r"\\(?:[f*]?(?:\(..|\[.*?\])|[f*].|s[-+]?\d|[^- ]|(?=[- ]))")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--spec", type=json.loads, default={}, help="Further fields for every run, as JSON.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        corpus = arguments.corpus
        if corpus.is_dir():
            corpus = Path(scratch, "german.jsonl")
            corpus.write_text(
                "".join(json.dumps({"text": it}) + "\n" for it in german_pages(arguments.corpus))
            )
        train, test = (list(read_texts(path)) for path in split(corpus, Path(scratch)))
    spec = {"holdout": 0, "report": False, **arguments.spec}
    print_nouns(train, test, spec)
    print_names(train, spec)


def german_pages(folder: Path) -> Iterator[str]:
    """Yield the distinct pages that were translated."""
    pages = sorted(path for path in folder.rglob("*.html") if not path.is_symlink())
    with open_corpus(pages, ReadOptions(), Limits()) as corpus:
        texts = [document.text for shard in corpus.shards() for document in shard]
    for path in sorted(folder.glob("**/man/de/man*/*.gz")):
        if not path.is_symlink():
            source = gzip.decompress(path.read_bytes()).decode()
            texts.append(_ROFF_ESCAPE.sub("", _ROFF_REQUEST.sub("\n", source)))
    paragraphs = (filter(None, (" ".join(it.split()) for it in text.split("\n\n"))) for text in texts)
    return (it for it in dict.fromkeys(map("\n".join, paragraphs)) if detect_language(it.encode()) == "de")


def print_nouns(train: Sequence[str], test: Sequence[str], spec: dict[str, object]) -> None:
    nouns = Counter(noun for text in test for noun in LONG_NOUN.findall(text))
    known = {word for text in train for word in re.findall(r"\w{12,}", text)}
    print(
        f"{sum(len(text.encode()) for text in [*train, *test]) / MEGABYTE:.1f} MB. The held-out text has "
        f"{nouns.total():,} long nouns, {share(nouns, known):.1%} of which occur in the training text.\n"
    )
    rows = []
    for name, fields in RUNS.items():
        tokenizer = wholeword.train(wholeword.Texts(train), **spec | fields).tokenizer
        tokens = sum(map(len, tokenizer.tokenizer.encode_batch_fast(test, add_special_tokens=False)))
        whole = whole_words(tokenizer, list(nouns))
        change = tokens / rows[0][1] - 1 if rows else 0
        rows.append(
            [name, tokens, f"{change:+.2%}", f"{share(nouns, whole):.1%}", f"{len(whole) / len(nouns):.1%}"]
        )
    print_table(["Run", "Tokens", "Change", "Long nouns whole", "Distinct long nouns whole"], rows)


def print_names(train: Sequence[str], spec: dict[str, object]) -> None:
    Faker.seed(0)
    rng, faker, texts = random.Random(0), Faker(["de_DE", "de_AT", "de_CH"]), list(train)
    written = {word for text in train for word in re.findall(r"\w+", text)}
    surnames: list[str] = []
    while len(surnames) < PEOPLE:
        given, surname = faker.first_name(), faker.last_name()
        if surname.isalpha() and surname not in written and surname not in surnames:
            surnames.append(surname)
            for sentence in rng.choices(rng.sample(SENTENCES, 2), k=rng.randint(1, MOST_MENTIONS)):
                texts[rng.randrange(len(texts))] += "\n" + sentence.format(given=given, surname=surname)
    rows = [
        [name, len(whole_words(wholeword.train(wholeword.Texts(texts), **spec | fields).tokenizer, surnames))]
        for name, fields in RUNS.items()
    ]
    print_table(["Run", f"Surnames whole, of {PEOPLE}"], rows)


def whole_words(tokenizer: LoadedTokenizer, words: Sequence[str]) -> set[str]:
    encodings = tokenizer.tokenizer.encode_batch_fast([f" {it}" for it in words], add_special_tokens=False)
    return {word for word, encoding in zip(words, encodings, strict=True) if len(encoding) == 1}


def share(counts: Counter[str], chosen: set[str]) -> float:
    return sum(count for word, count in counts.items() if word in chosen) / counts.total()


if __name__ == "__main__":
    main()
