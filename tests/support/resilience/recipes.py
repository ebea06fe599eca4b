"""These are the jobs that a `Ledger` can submit. Each runs on the same notes."""

from dataclasses import dataclass

BASE = "BASE"
"""This stands for the id of a tokenizer that the ledger has trained, and keeps."""

# Such a low cap makes each shard a part of its own.
_TRAINING = {"holdout": 0.2, "max_distinct_words": 100_000, "baselines": [], "focus_reference": "none"}
_TRAINING_STEPS = ("counting", "training", "exporting", "evaluating")


@dataclass(frozen=True)
class Recipe:
    request: dict
    kind: str = "train"
    route: str = "jobs"
    results: str = "tokenizers"
    steps: tuple = _TRAINING_STEPS
    """The job is sure to pass these, and then `finishing` and `committing`."""

    @property
    def gates(self):
        own = [f"{self.kind} {step}" for step in (*self.steps, "finishing", "committing")]
        return ["read reading", "read finishing", *own]


RECIPES = {
    **{
        algorithm: Recipe({**_TRAINING, "vocab_size": 450, "algorithm": algorithm})
        for algorithm in ("bpe", "wordpiece", "char-bpe")
    },
    "like": Recipe({**_TRAINING, "like": BASE, "vocab_size": 420}),
    "trim": Recipe({**_TRAINING, "trim": BASE, "vocab_size": 400}),
    "phrase extension": Recipe({**_TRAINING, "extend": BASE, "new_tokens": 80, "phrases": 1, "focus": 0}),
    "check": Recipe({"tokenizer": BASE}, "check", "checks", "comparisons", ("evaluating",)),
    "advice": Recipe(
        {"models": [BASE], "new_tokens": [40], "focus_reference": "none"},
        "advise",
        "advice",
        "advice",
        ("training",),
    ),
}
