"""This module defines how the names in a spec or a comparison become what the engine works on."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.spec import Spec

UNUSED_TERM_OPTIONS = "No glossary was read, so `term_field` and `term_encoding` had no effect."


def training_digests(manifest: bytes, tokenizer: LoadedTokenizer) -> list[str]:
    """Return the digests of the corpora that a manifest lists, if it describes this very tokenizer."""
    try:
        parsed = json.loads(manifest)
        is_its_own = parsed["files"]["tokenizer.json"]["sha256"] == tokenizer.sha256
        return [str(corpus["digest"]) for corpus in parsed["corpora"] if is_its_own]
    except (ValueError, KeyError, TypeError):
        return []


@dataclass(frozen=True)
class Inputs:
    """These are the inputs of a training run. Which tokenizers it needs depends on its corpora."""

    corpora: Sequence[Corpus]
    open_tokenizer: Callable[[str], LoadedTokenizer]
    glossary: Glossary | None = None
    parallel: Corpus | None = None
    evaluate_on: Sequence[Corpus] = ()
    warnings: Sequence[str] = ()
    """The report repeats these warnings, which came from reading the inputs."""
    exclude: Glossary | None = None


class Opener(ABC):
    """An opener opens inputs by name, and gathers the warnings of reading them.

    A subclass says where the inputs are: in the library a name is a path, and in the service it is an id.
    """

    def __init__(self) -> None:
        self.warnings: list[str] = []

    @abstractmethod
    def load_corpus(self, name: str, is_main: bool) -> Corpus:
        """Return the corpus. The user's options for reading files describe only the main one."""

    @abstractmethod
    def load_glossary(self, name: str) -> Glossary: ...

    def load_exclusions(self, name: str) -> Glossary:
        """Return the list that `exclude` names. The user's options for the glossary do not describe it."""
        return self.load_glossary(name)

    @abstractmethod
    def load_tokenizer(self, name: str) -> LoadedTokenizer: ...

    @abstractmethod
    def was_trained_on(self, name: str, tokenizer: LoadedTokenizer, corpus: Corpus) -> bool:
        """Say whether the tokenizer is known to have learned from this text, under any name."""

    def learned_merges(self, name: str) -> list[tuple[str, str]]:
        """Return the merges that made a tokenizer, if they were kept apart from its files."""
        return []

    def corpus(self, name: str, is_main: bool = False) -> Corpus:
        corpus = self.load_corpus(name, is_main)
        self._warn(corpus.summary.warnings)
        return corpus

    def glossary(self, name: str) -> Glossary:
        glossary = self.load_glossary(name)
        self._warn(glossary.warnings)
        return glossary

    def exclusions(self, name: str) -> Glossary:
        exclusions = self.load_exclusions(name)
        self._warn(exclusions.warnings)
        return exclusions

    def tokenizer(self, name: str) -> LoadedTokenizer:
        tokenizer = self.load_tokenizer(name)
        self._warn(tokenizer.warnings)
        return tokenizer

    def tokenizers(self, names: Sequence[str]) -> list[LoadedTokenizer]:
        """Open tokenizers that will stand side by side in a report."""
        return [self.tokenizer(name) for name in names]

    def training_inputs(self, spec: Spec, report: bool = True) -> Inputs:
        # The glossary comes first, so that a fault in it shows before a large corpus is read.
        return Inputs(
            glossary=self.glossary(spec.glossary) if spec.glossary else None,
            exclude=self.exclusions(spec.exclude) if spec.exclude else None,
            corpora=[self.corpus(corpus.id, is_main=index == 0) for index, corpus in enumerate(spec.corpora)],
            parallel=self.corpus(spec.parallel) if spec.parallel else None,
            evaluate_on=[self.corpus(name) for name in spec.evaluate_on if report],
            open_tokenizer=self.tokenizer,
            warnings=self.warnings,
        )

    def _warn(self, warnings: Sequence[str]) -> None:
        self.warnings += [warning for warning in warnings if warning not in self.warnings]
