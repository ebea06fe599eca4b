"""Measure each language's token cost, Unigram against SentencePiece's, and scaling on text without spaces.

    python -m benchmarks.languages parity CORPUS.jsonl.gz PARALLEL.jsonl.gz [--algorithm bpe ...]
    python -m benchmarks.languages unigram CORPUS.jsonl.gz ...
    python -m benchmarks.languages unspaced CORPUS.jsonl.gz [--language ja]

Every tenth document is held out. The parallel sentences with the lower half of the ids are used to calibrate,
and the others to score.
"""

import argparse
import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.measuring import (
    MEGABYTE,
    ProcessCost,
    corpus_name,
    hardware,
    print_table,
    read_texts,
    run_process,
    write_plain_text,
)

Row = dict[str, Any]

ALGORITHMS = ["bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"]
_TRAIN_WHOLEWORD = "import json, sys, wholeword; wholeword.train(*sys.argv[1:3], **json.loads(sys.argv[3]))"
_TRAIN_PEER = "import json, sys, sentencepiece as s; s.SentencePieceTrainer.Train(**json.loads(sys.argv[1]))"
_PEER_SETTINGS = {
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "max_sentence_length": 1 << 20,
    "hard_vocab_limit": False,
    "pad_id": 3,
    "minloglevel": 2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["parity", "unigram", "unspaced"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--algorithm", nargs="+", choices=ALGORITHMS, default=ALGORITHMS)
    parser.add_argument("--language", default="ja")
    parser.add_argument("--vocab-size", type=int, default=32_000)
    arguments = parser.parse_args()
    files, algorithms, size = arguments.files, arguments.algorithm, arguments.vocab_size
    if arguments.table == "parity" and len(files) != 2:
        parser.error("parity takes a corpus and a parallel corpus")
    print(f"{size:,} entries; {hardware()}\n")
    with TemporaryDirectory() as scratch:
        if arguments.table == "parity":
            print_parity(files[0], files[1], algorithms, size, Path(scratch))
        elif arguments.table == "unigram":
            print_unigram(files, size, Path(scratch))
        else:
            print_scaling(files[0], arguments.language, algorithms, size, Path(scratch))


def print_parity(corpus: Path, parallel: Path, algorithms: list[str], size: int, folder: Path) -> None:
    from tokenizers import Tokenizer

    from wholeword.presets import XLM_ROBERTA

    train, _ = split(corpus, folder)
    sentences = list(read_rows(parallel))
    ids = sorted({row["id"] for row in sentences})
    middle = ids[len(ids) // 2]
    calibration = write_rows((row for row in sentences if row["id"] < middle), folder / "calibration.jsonl")
    scored = [row for row in sentences if row["id"] >= middle]
    rows = [["XLM-R, 250k", *language_costs(Tokenizer.from_pretrained(XLM_ROBERTA), scored), ""]]
    for algorithm in algorithms:
        for balance in ("none", "equal", "parity"):
            fields = {"algorithm": algorithm, "balance": balance, "vocab_size": size}
            cost = train_ours(
                train, folder, parallel=str(calibration) if balance == "parity" else None, **fields
            )
            tokenizer = Tokenizer.from_file(str(folder / "out" / "tokenizer.json"))
            rows.append([f"{algorithm}, {balance}", *language_costs(tokenizer, scored), cost.seconds])
    print_table(
        ["Run", "Gini", "Most expensive / cheapest", "Mean tokens", "Unknown", "Lossy", "Seconds"], rows
    )


def language_costs(tokenizer: Any, sentences: list[Row]) -> list[object]:
    import numpy as np

    from wholeword.evaluation.metrics.languages import gini

    texts = [row["text"] for row in sentences]
    ids = [each.ids for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
    _, language = np.unique([row["lang"] for row in sentences], return_inverse=True)
    costs = np.bincount(language, list(map(len, ids))) / np.bincount(language)
    unknown = {tokenizer.token_to_id(name) for name in ("<unk>", "[UNK]")}
    decoded = tokenizer.decode_batch(ids, skip_special_tokens=False)
    return [
        f"{gini(costs):.3f}",
        float(costs.max() / costs.min()),
        f"{costs.mean():.1f}",
        sum(token in unknown for sentence in ids for token in sentence),
        sum(text != back for text, back in zip(texts, decoded, strict=True)),
    ]


def print_unigram(corpora: list[Path], size: int, folder: Path) -> None:
    from sentencepiece import SentencePieceProcessor

    rows = []
    for corpus in corpora:
        train, test = split(corpus, folder)
        lines = write_plain_text([train], folder / "train.txt")
        settings = {
            **_PEER_SETTINGS,
            "input": str(lines),
            "model_prefix": str(folder / "own"),
            "vocab_size": size,
        }
        theirs = run_process([sys.executable, "-c", _TRAIN_PEER, json.dumps(settings)])
        ours = train_ours(train, folder, algorithm="unigram", focus=0, balance="none", vocab_size=size)
        their_tokens, our_tokens = (
            sum(map(len, SentencePieceProcessor(str(folder / model)).encode(list(read_texts(test)))))
            for model in ("own.model", "out/tokenizer.model")
        )
        ratio = f"{our_tokens / their_tokens:.3f}"
        rows.append(
            [corpus_name(corpus), their_tokens, our_tokens, ratio, theirs.cpu_seconds, ours.cpu_seconds]
        )
    print_table(
        ["Corpus", "Tokens: SentencePiece", "Wholeword", "Ratio", "CPU seconds: SentencePiece", "Wholeword"],
        rows,
    )


def print_scaling(corpus: Path, language: str, algorithms: list[str], size: int, folder: Path) -> None:
    """Train on an eighth, a quarter, half and all of the language's text, as one line without whitespace."""
    text = "".join("".join(row["text"].split()) for row in read_rows(corpus) if row.get("lang") == language)
    parts = [text[: len(text) // share] for share in (8, 4, 2, 1)]
    files = [write_rows([{"text": part}], folder / f"{index}.jsonl") for index, part in enumerate(parts)]
    rows = []
    for algorithm in algorithms:
        fields = {"algorithm": algorithm, "vocab_size": size, "focus_reference": "none"}
        costs = [train_ours(file, folder, **fields) for file in files]
        rows.append(
            [algorithm, *(f"{it.cpu_seconds:.1f} s, {it.peak_bytes / MEGABYTE:.0f} MB" for it in costs)]
        )
    print_table(
        ["CPU time, peak memory", *(f"{len(part.encode()) / MEGABYTE:.1f} MB" for part in parts)], rows
    )


def train_ours(corpus: Path, folder: Path, **fields: object) -> ProcessCost:
    """Measure a whole process that reads the corpus, trains, and writes the exports to `out`."""
    settings = json.dumps({"holdout": 0, "report": False, **fields})
    return run_process([sys.executable, "-c", _TRAIN_WHOLEWORD, corpus, folder / "out", settings])


def split(corpus: Path, folder: Path) -> tuple[Path, Path]:
    train = write_rows((row for at, row in enumerate(read_rows(corpus)) if at % 10), folder / "train.jsonl")
    test = write_rows((row for at, row in enumerate(read_rows(corpus)) if not at % 10), folder / "test.jsonl")
    return train, test


def read_rows(path: Path) -> Iterator[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def write_rows(rows: Iterable[Row], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    return path


if __name__ == "__main__":
    main()
