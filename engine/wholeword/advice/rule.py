"""This module has the rule that picks one option. It says the rule and its outcome in words as well.

Each change has a hurdle, which stands for the work and the risk of teaching it to the model. The hurdles are
a judgement and not a measurement, so they are shown with every piece of advice.
"""

from collections.abc import Sequence

from wholeword.advice.result import Option

WORDS, PHRASES, NEW_VOCABULARY = 0.04, 0.15, 0.30
PER_THOUSAND_ENTRIES = 0.004
ANOTHER_MODEL = 0.05
MAX_UNKNOWN, MAX_GENERAL_COST = 0.01, 0.05
MIN_TRIMMED_ENTRIES, MAX_TRIMMING_COST = 150_000, 0.01

RULE = [
    "A change must save more tokens than its hurdle, which stands for the training that it needs: "
    f"{WORDS:.0%} for added words, {PHRASES:.0%} with phrases, and {NEW_VOCABULARY:.0%} for a new "
    "vocabulary.",
    f"Every 1,000 added entries raise the hurdle by {PER_THOUSAND_ENTRIES:.1%}. Leaving the first model that "
    f"you named raises it by {ANOTHER_MODEL:.0%}.",
    "The option with the fewest tokens wins, once its hurdle is added to them.",
    f"An option is passed over if more than {MAX_UNKNOWN:.0%} of its tokens are unknown, or if the general "
    f"text needs over {MAX_GENERAL_COST:.0%} more tokens.",
    f"A model that would be kept is trimmed instead, if that removes {MIN_TRIMMED_ENTRIES:,} entries for at "
    f"most {MAX_TRIMMING_COST:.0%} more tokens.",
]


def hurdle(option: Option) -> float:
    """Return the share of its model's tokens that an option must save."""
    if option.action == "extend":
        return (PHRASES if option.phrases else WORDS) + PER_THOUSAND_ENTRIES * option.entries_added / 1000
    return NEW_VOCABULARY if option.action == "like" else 0.0


def recommend(options: Sequence[Option], current: str | None) -> tuple[int, str]:
    """Return the index of the best option, and the reason in words. `current` is the model in use, if any."""
    kept = {each.model: each for each in options if each.action == "keep"}

    def cost(option: Option) -> float:
        switching = 0.0 if current in (None, option.model) else ANOTHER_MODEL
        return option.tokens + kept[option.model].tokens * (hurdle(option) + switching)

    fit = [each for each in options if not _loses_text(each) and (each.general_cost or 0) <= MAX_GENERAL_COST]
    best = min((each for each in fit if each.action != "trim"), key=cost, default=None)
    if best is None:
        return 0, f"No option suits this text, so try a model for its language. {_losses(options[0])}"
    own, used = [each for each in fit if each.model == best.model], kept[current or best.model]
    if best.action == "keep":
        best = next(filter(_is_worth_trimming, own), best)
    sentences = _keeping(best, own, used) if best.action == "keep" else _changing(best)
    if _loses_text(used):
        sentences.append(_losses(used))
    elif used.model != best.model:
        sentences.append(
            f"That is {1 - best.tokens / used.tokens:.1%} fewer tokens than {used.model_name} needs now, but "
            "check that the model is as good at your task."
        )
    return options.index(best), " ".join(sentences)


def _loses_text(option: Option) -> bool:
    return option.unknown_tokens > MAX_UNKNOWN * option.tokens


def _losses(kept: Option) -> str:
    share = kept.unknown_tokens / kept.tokens
    return f"As it is, {kept.model_name} loses some of your text: {share:.1%} of its tokens are unknown."


def _is_worth_trimming(option: Option) -> bool:
    is_large = -option.entries_added >= MIN_TRIMMED_ENTRIES
    return option.action == "trim" and is_large and -option.saving <= MAX_TRIMMING_COST


def _keeping(best: Option, own: Sequence[Option], used: Option) -> list[str]:
    sentences = [f"{'Keep what you have: use' if best is used else 'Use'} {best.model_name} as it is."]
    changes = [each for each in own if each.action in ("extend", "like") and each.saving > 0]
    if nearest := max(changes, key=lambda each: each.saving - hurdle(each), default=None):
        sentences.append(
            f"No change to it is worth its training. The nearest is to {nearest.label.lower()}, which saves "
            f"{nearest.saving:.1%} of tokens against a hurdle of {hurdle(nearest):.1%}."
        )
    return sentences


def _changing(best: Option) -> list[str]:
    if best.action == "trim":
        return [
            f"Trim {best.model_name} to {best.vocab_size:,} entries.",
            f"That removes {-best.entries_added:,} and needs no training.",
            f"Your text then needs {max(0.0, -best.saving):.1%} more tokens.",
        ]
    sentences = [
        f"Train a new vocabulary of {best.vocab_size:,} entries like that of {best.model_name}."
        if best.action == "like"
        else f"Extend {best.model_name}: {best.label.lower()}."
    ]
    if best.saving > 0:
        sentences.append(f"It saves {best.saving:.1%} of tokens against a hurdle of {hurdle(best):.1%}.")
        sentences += [f"That is {best.monthly_saving:,.2f} a month."] if best.monthly_saving else []
    return [*sentences, f"Further training: {best.further_training}."]
