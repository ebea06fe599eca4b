"""Runs SentencePiece's trainer as a script: settings and weighted words in, pieces and scores out.

The trainer cannot be interrupted and aborts its process on a failed check, so it gets a process of its own.
This file imports nothing of Wholeword, to start quickly.
"""

import io
import json
import sys


def main() -> None:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    settings, model = json.loads(sys.argv[1]), io.BytesIO()
    lines = (line.rstrip(b"\n") for line in sys.stdin.buffer)
    SentencePieceTrainer.Train(sentence_iterator=lines, model_writer=model, **settings)
    trained = SentencePieceProcessor(model_proto=model.getvalue())
    ids = [index for index in range(len(trained)) if not trained.is_unknown(index)]
    json.dump([(trained.id_to_piece(index), trained.get_score(index)) for index in ids], sys.stdout)


if __name__ == "__main__":
    main()
