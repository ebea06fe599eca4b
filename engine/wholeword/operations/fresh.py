"""This operation trains a new vocabulary from nothing but the corpora. `training/` does the work."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.errors import SpecError
from wholeword.formats.templates import missing_template, with_template_tokens
from wholeword.operations.operation import Operation, OperationInputs, Trained, short_size
from wholeword.progress import Progress
from wholeword.spec import SENTENCEPIECE_ALGORITHMS, ResolvedSpec, Spec, SplitPattern, with_defaults
from wholeword.training.special_tokens import complete_special_tokens, missing_roles

if TYPE_CHECKING:
    from wholeword.corpus.counting.count import CountPlan

DEFAULT_VOCAB_SIZE = 32_000

_MAX_PHRASES = 0.9
_DROPS_SPACES = ("wordpiece", "char-bpe")


class Fresh(Operation):
    participle = "trained"

    def fill_defaults(self, spec: Spec, split_pattern: SplitPattern) -> Spec:
        algorithm = spec.algorithm or "bpe"
        has_fallback = algorithm in SENTENCEPIECE_ALGORITHMS and spec.byte_fallback is not False
        has_default_tokens = spec.special_tokens is None
        tokens = complete_special_tokens(algorithm, spec.special_tokens)
        filled = with_defaults(
            spec,
            algorithm=algorithm,
            merge_rule={"wordpiece": "likelihood", "unigram": None}.get(algorithm, "frequency"),
            vocab_size=DEFAULT_VOCAB_SIZE,
            normalization="nfc" if algorithm == "wordpiece" else "none",
            split_pattern="wholeword-bert" if algorithm in _DROPS_SPACES else split_pattern,
            # With the user's own tokens it stays unset, so that `run` can warn of those that need one.
            template="bert" if algorithm == "wordpiece" else "none" if has_default_tokens else None,
            byte_fallback=has_fallback,
            word_entries=_can_look_words_up(spec) and bool(spec.glossary and spec.glossary_share),
            character_coverage=0.9995 if has_fallback else 1.0,
        ).model_copy(
            update={"special_tokens": with_template_tokens(spec.template, tokens, has_default_tokens)}
        )
        resolved = resolve(filled)
        _check_algorithm(spec, resolved)
        check_size(resolved)
        return filled

    def label(self, spec: Spec) -> str:
        return f"{spec.algorithm} {short_size(resolve(spec).vocab_size)}"

    def count_plan(self, spec: Spec) -> "CountPlan":
        from wholeword.corpus.counting.count import CountPlan

        resolved = resolve(spec)
        return CountPlan(
            split_pattern=resolved.split_pattern,
            normalization=resolved.normalization,
            lowercase=resolved.lowercase,
            special_tokens=tuple(resolved.special_tokens),
            max_distinct_words=resolved.max_distinct_words,
            max_memory_bytes=resolved.max_memory_bytes,
            leading_space=resolved.add_prefix_space or resolved.algorithm in SENTENCEPIECE_ALGORITHMS,
        )

    def run(self, spec: Spec, inputs: OperationInputs, progress: Progress) -> Trained:
        from wholeword.corpus.case_rules import choose_case_rules
        from wholeword.formats.exports.tokenizer_json import build_tokenizer
        from wholeword.operations.counting import count_corpora
        from wholeword.training.glossary.surface_forms import find_term_forms
        from wholeword.training.train import Method, train_vocabulary

        rules, case_warnings = choose_case_rules(inputs.corpora) if spec.lowercase else ((), [])
        resolved = inputs.restrict(resolve(spec)).model_copy(update={"case_rules": rules})
        plan, reference = replace(self.count_plan(spec), case_rules=rules), inputs.focus_reference
        # Parsing a large tokenizer takes as long as counting a corpus, and counting does not hold the GIL.
        with ThreadPoolExecutor(1) as pool:
            parsed = pool.submit(lambda: reference.tokenizer if reference else None)
            texts = count_corpora(spec, inputs, plan, progress)
        vocabulary = train_vocabulary(
            resolved,
            texts,
            find_term_forms(inputs.glossary, texts, resolved, progress),
            parsed.result(),
            inputs.parallel,
            progress,
            Method(build=lambda draft: build_tokenizer(draft, resolved).tokenizer),
        )
        for token in set(resolved.special_tokens).difference(
            vocabulary.entries[: len(resolved.special_tokens)]
        ):
            raise SpecError(
                f"The special token {token} is also an ordinary entry.", "Use a name such as <|note|>."
            )
        return Trained(
            spec,
            resolved,
            build_tokenizer(vocabulary, resolved),
            vocabulary,
            texts,
            smaller=lambda size: build_tokenizer(vocabulary.truncated_to(size), resolved),
            warnings=[
                *missing_roles(resolved.algorithm, resolved.special_tokens),
                *missing_template(spec.template, resolved.special_tokens),
                *case_warnings,
            ],
        )


def resolve(filled: Spec) -> ResolvedSpec:
    # Unigram records no merge rule, but it takes its first pieces from ordinary BPE.
    return ResolvedSpec.of(filled, merge_rule="frequency", new_tokens=0)


def _can_look_words_up(spec: Spec) -> bool:
    # A phrase can only take in a word that merges lead to.
    return spec.algorithm in (None, "bpe") and spec.focus > 0 and not spec.phrases


def _check_algorithm(given: Spec, spec: ResolvedSpec) -> None:
    algorithm, pattern = spec.algorithm, spec.split_pattern
    if spec.new_tokens:
        raise SpecError(
            "`new_tokens` needs a tokenizer to add them to.", "Set `extend`, or use `vocab_size`."
        )
    if keeps_spaces(pattern) == (algorithm in _DROPS_SPACES):
        fitting = "wholeword-bert or bert" if algorithm in _DROPS_SPACES else "wholeword, gpt2 or gpt4"
        raise SpecError(f"{algorithm} cannot use the `split_pattern` {pattern}.", f"Use {fitting}.")
    if algorithm == "unigram" and given.merge_rule:
        raise SpecError("unigram makes no merges.", "Leave out `merge_rule`.")
    if spec.byte_fallback and algorithm not in SENTENCEPIECE_ALGORITHMS:
        fix = "Leave it out: bpe spells any text, and sentencepiece-bpe and unigram fall back on bytes."
        raise SpecError(f"{algorithm} has no `byte_fallback`.", fix)
    if spec.add_prefix_space and algorithm != "bpe":
        raise SpecError(
            f"{algorithm} treats a text's first word like any other.", "Leave out `add_prefix_space`."
        )
    if algorithm == "bpe" and spec.character_coverage != 1:
        raise SpecError("bpe covers every character with its bytes.", "Leave out `character_coverage`.")
    if spec.word_entries and not _can_look_words_up(given):
        raise SpecError("`word_entries` needs bpe, a `focus` above 0 and no `phrases`.", "Leave it out.")
    if spec.phrases > _MAX_PHRASES:
        raise SpecError(
            f"`phrases` is {spec.phrases:g}, and a new vocabulary needs some entries for the words in them.",
            f"Set it to {_MAX_PHRASES} or less.",
        )
    if spec.phrases and (algorithm != "bpe" or not pattern.startswith("wholeword")):
        raise SpecError(
            f"`phrases` cannot be learned by {algorithm} with the `split_pattern` {pattern}.",
            "Use bpe with one of the wholeword patterns, or leave out `phrases`.",
        )


def check_size(spec: ResolvedSpec) -> None:
    special = len(spec.special_tokens)
    alphabet = 256 if spec.algorithm == "bpe" else 257 if spec.byte_fallback else 1
    if spec.vocab_size < special + alphabet:
        raise SpecError(
            f"A `vocab_size` of {spec.vocab_size} cannot hold {special} special tokens and the alphabet "
            f"of {spec.algorithm}.",
            f"The smallest size that works is {special + alphabet}.",
        )
