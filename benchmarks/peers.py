"""Runs one trainer from a text file to saved files, as its own documentation shows.

`speed.py` runs this module once for each measurement, in the environment that has the trainer.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
TEXTBOOK: dict[str, Any] = {"focus": 0, "holdout": 0, "balance": "none", "report": False}

_END = "<|endoftext|>"
_WARM_UP_ENTRIES = 2000
_stage_starts: dict[str, float] = {}


def _wholeword(**fields: Any) -> Callable[[str, str, int], object]:
    def note_stage(stage: str, _: float) -> None:
        _stage_starts.setdefault(stage, time.perf_counter())

    def train(text: str, out: str, size: int) -> object:
        import wholeword

        return wholeword.train(text, out, vocab_size=size, progress=note_stage, **fields)

    return train


def _gigabpe(text: str, out: str, size: int) -> None:
    import gigabpe  # type: ignore[import-not-found]

    output = f"{out}/tokenizer.json"
    gigabpe.train_tokenizer([text], size, output, pretokenizer="bytelevel", special_tokens=[_END])


def _rustbpe(text: str, out: str, size: int) -> None:
    """rustbpe has no file format, so nothing is saved."""
    import rustbpe  # type: ignore[import-not-found]

    with open(text, encoding="utf-8") as lines:
        rustbpe.Tokenizer().train_from_iterator(lines, size, pattern=GPT2)


def _ffbpe(text: str, out: str, size: int) -> None:
    """ffbpe splits by GPT-2's pattern by default."""
    import ffbpe  # type: ignore[import-not-found]

    with open(text, encoding="utf-8") as lines:
        ffbpe.train_bpe(lines, vocab_size=size, special_tokens=[_END]).save_pretrained(out)


def _tokenizers(text: str, out: str, size: int) -> None:
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train([text], size, min_frequency=0, show_progress=False, special_tokens=[_END])
    tokenizer.save(f"{out}/tokenizer.json")


def _tokenizers_wordpiece(text: str, out: str, size: int) -> None:
    """This trainer merges by frequency. It gets no normaliser, since ours trains on normalised text."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordPieceTrainer(vocab_size=size, special_tokens=["[UNK]"], show_progress=False)
    tokenizer.train([text], trainer)
    tokenizer.save(f"{out}/tokenizer.json")


def _sentencepiece(text: str, out: str, size: int) -> None:
    """SentencePiece takes no split pattern, and starts from characters."""
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=text,
        model_prefix=f"{out}/tokenizer",
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        max_sentence_length=1 << 30,
        num_threads=os.cpu_count(),
        minloglevel=2,
    )


def _read(text: str, out: str, size: int) -> None:
    block = bytearray(1 << 20)
    with open(text, "rb", buffering=0) as file:
        while file.readinto(block):
            pass


OURS = {
    "Wholeword": _wholeword(**TEXTBOOK, split_pattern="gpt2"),
    "Wholeword, own split": _wholeword(**TEXTBOOK),
    "Wholeword, copies kept": _wholeword(**TEXTBOOK, split_pattern="gpt2", deduplicate=False),
    "Wholeword WordPiece": _wholeword(**TEXTBOOK, algorithm="wordpiece", split_pattern="bert"),
    "reading the file": _read,
}
BPE_PEERS = {
    "gigabpe": _gigabpe,
    "rustbpe": _rustbpe,
    "ffbpe": _ffbpe,
    "tokenizers": _tokenizers,
    "SentencePiece": _sentencepiece,
}
TRAINERS = {**OURS, **BPE_PEERS, "tokenizers WordPiece": _tokenizers_wordpiece}


def main(name: str, text: str, out: str, size: str, warm_up_text: str | None = None) -> None:
    """Train once. Given a warm-up text, train on that first, and print the figures of the second run."""
    if not warm_up_text:
        TRAINERS[name](text, out, int(size))
        return
    from benchmarks.measuring import peak_bytes

    TRAINERS[name](warm_up_text, out, _WARM_UP_ENTRIES)
    if name in OURS:
        from wholeword.corpus.counting.word_table import WordTable

        # A text of one shard does not load the kernel that adds up the threads' counts.
        WordTable().absorb(WordTable())
    _stage_starts.clear()
    own_bytes, start = peak_bytes(), time.perf_counter()
    result = TRAINERS[name](text, out, int(size))
    end = time.perf_counter()
    del result
    ends = [*_stage_starts.values(), end][1:]
    stages = {stage: stop - began for (stage, began), stop in zip(_stage_starts.items(), ends, strict=True)}
    peak = peak_bytes()
    print(json.dumps({"seconds": end - start, "peak": peak, "growth": peak - own_bytes, **stages}))


if __name__ == "__main__":
    main(*sys.argv[1:])
