"""Measure jargon kept whole and its cost in tokens, against Hugging Face's and SentencePiece's trainers.

    python -m benchmarks.jargon CORPUS.jsonl.gz [--terms GLOSSARY.txt] [--baselines TOKENIZER...]

Every tenth document is held out for scoring. A glossary term counts if the training text uses it five times.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

import wholeword
from benchmarks.measuring import corpus_name, print_table, read_texts, write_plain_text
from wholeword.corpus.shards import Document, Shard
from wholeword.corpus.term_matching import TermMatcher
from wholeword.presets import GPT2

MIN_OCCURRENCES = 5
RUNS: dict[str, dict[str, Any]] = {
    "bpe, plain": {"focus": 0},
    "bpe": {},
    "bpe, no reference": {"focus_reference": "none"},
    "bpe, word entries": {"word_entries": True},
    "bpe, focus 1": {"focus": 1},
    "bpe, phrases 0.2": {"phrases": 0.2},
    "bpe, glossary": {"glossary": True},
    "wordpiece, plain": {"algorithm": "wordpiece", "focus": 0},
    "wordpiece": {"algorithm": "wordpiece"},
    "wordpiece, glossary": {"algorithm": "wordpiece", "glossary": True},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--terms", type=Path, help="A file with one term on each line.")
    parser.add_argument("--baselines", nargs="+", default=[], help="General tokenizers beside GPT-2.")
    parser.add_argument("--vocab-size", type=int, default=32_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, size = Path(scratch), arguments.vocab_size
        train, test = split(arguments.corpus, folder)
        terms = frequent_terms(arguments.terms, train, folder / "terms.txt") if arguments.terms else None
        files = train_ours(train, terms, size, folder) | train_peers(train, size, folder)
        print(f"{corpus_name(arguments.corpus)}, {size:,} entries\n")
        print_scores(files | {name: name for name in arguments.baselines}, test, terms)


def split(corpus: Path, folder: Path) -> tuple[Path, Path]:
    paths = folder / "train.jsonl", folder / "test.jsonl"
    with paths[0].open("w") as train, paths[1].open("w") as test:
        for index, text in enumerate(read_texts(corpus)):
            print(json.dumps({"text": text}), file=train if index % 10 else test)
    return paths


def frequent_terms(glossary: Path, train: Path, target: Path) -> Path:
    terms = sorted({line.strip().lower() for line in glossary.read_text("utf-8").splitlines()} - {""})
    matches = TermMatcher(terms).find(Shard.of([Document(text) for text in read_texts(train)]))
    uses = Counter(matches.term.tolist())
    target.write_text(
        "".join(f"{term}\n" for at, term in enumerate(terms) if uses[at] >= MIN_OCCURRENCES), "utf-8"
    )
    return target


def train_ours(train: Path, terms: Path | None, size: int, folder: Path) -> dict[str, Path]:
    files = {}
    for index, (name, fields) in enumerate(RUNS.items()):
        if "glossary" in fields and not terms:
            continue
        files[name] = folder / str(index)
        glossary = {"glossary": terms} if "glossary" in fields else {}
        wholeword.train(train, files[name], vocab_size=size, holdout=0, report=False, **fields | glossary)
    return files


def train_peers(train: Path, size: int, folder: Path) -> dict[str, Path]:
    """Train each peer as its documentation shows, except for settings that would lose text."""
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    every_byte = pre_tokenizers.ByteLevel.alphabet()
    bpe.train_from_iterator(
        read_texts(train),
        trainers.BpeTrainer(vocab_size=size, initial_alphabet=every_byte, show_progress=False),
    )
    bpe.save(str(folder / "bpe.json"))

    wordpiece = Tokenizer(models.WordPiece())
    wordpiece.normalizer, wordpiece.pre_tokenizer = normalizers.NFC(), pre_tokenizers.BertPreTokenizer()
    wordpiece.decoder = decoders.WordPiece()
    wordpiece.train_from_iterator(
        read_texts(train),
        trainers.WordPieceTrainer(vocab_size=size, special_tokens=["[UNK]"], show_progress=False),
    )
    wordpiece.save(str(folder / "wordpiece.json"))

    sentencepiece.SentencePieceTrainer.train(
        input=write_plain_text([train], folder / "train.txt"),
        model_prefix=folder / "unigram",
        vocab_size=size,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        max_sentence_length=1 << 20,
        minloglevel=2,
    )
    return {
        "Hugging Face BPE": folder / "bpe.json",
        "Hugging Face WordPiece": folder / "wordpiece.json",
        "SentencePiece Unigram": folder / "unigram.model",
    }


def print_scores(files: dict[str, Path | str], test: Path, terms: Path | None) -> None:
    report = wholeword.compare(list(files.values()), test, terms, baselines=[GPT2]).report
    roles = [tokenizer.role for tokenizer in report.tokenizers]
    ordered = sorted(report.corpus.measurements, key=lambda each: roles[each.tokenizer] == "baseline")
    scores = dict(zip([*files, "GPT-2"], ordered, strict=True))
    rows = []
    for name, score in scores.items():
        plain = scores["wordpiece, plain" if "wordpiece" in name.lower() else "bpe, plain"]
        shares = [
            f"{it.whole:.3f}" if it and it.whole is not None else "" for it in (score.jargon, score.glossary)
        ]
        ratio = f"{score.tokens / plain.tokens:.4f}"
        rows.append([name, score.tokens, ratio, *shares, score.unknown_tokens, score.round_trip_failures])
    print_table(
        ["Run", "Tokens", "Of plain", "Jargon whole", "Terms whole", "Unknown", "Lossy documents"], rows
    )
    print(
        f"Scored on {report.corpus.documents:,} documents" + (", a sample." if report.corpus.sampled else ".")
    )


if __name__ == "__main__":
    main()
