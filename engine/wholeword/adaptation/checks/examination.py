"""This module tests one model on the same material twice: as it was loaded, and after its rows changed."""

from collections.abc import Mapping
from functools import partial

import torch

from wholeword.adaptation.checks.bits import loss_warnings
from wholeword.adaptation.checks.comparing import compare
from wholeword.adaptation.checks.encoders import own_pooling
from wholeword.adaptation.checks.figures import Checks
from wholeword.adaptation.checks.material import choose_material
from wholeword.adaptation.checks.probing import Behaviour, probe, runs_on_text, shared_ids
from wholeword.adaptation.checks.running import is_causal
from wholeword.adaptation.fitting.summary import AdaptProgress
from wholeword.adaptation.model.loading import Source
from wholeword.adaptation.model.placement import placed
from wholeword.adaptation.texts import Passages
from wholeword.errors import SpecError
from wholeword.formats.loaded import LoadedTokenizer


class Examination:
    def __init__(
        self,
        source: Source,
        new: LoadedTokenizer,
        mapped: Mapping[int, list[int]],
        texts: Passages,
        device: str | None,
        progress: AdaptProgress,
    ) -> None:
        self._network, self._old, self._new = source.network, source.tokenizer, new
        self._texts, self._device, self._progress = texts, device, progress
        self._old_ids, self._new_ids = shared_ids(new, mapped)
        self._pooling = own_pooling(source.companions)
        self.material = choose_material(texts, new, self._old, mapped)
        self.warnings: list[str] = []

    def probe_original(self) -> Behaviour | None:
        """Return None if there is no text, or if the model cannot run on text alone."""
        network, material, name = self._network, self.material, type(self._network).__name__
        if not material.passages and not material.general:
            return None
        with placed(network, self._device), torch.no_grad():
            if not runs_on_text(network, self._old):
                message = f"A {name} does not run on text alone, so it cannot be fitted or measured."
                if self._texts.training:
                    raise SpecError(message, "Leave out `train_on`, and train the adapted model yourself.")
                self.warnings.append(message)
                return None
            if is_causal(network):
                self.warnings += loss_warnings([self._old, self._new], material.passages + material.general)
            elif material.general:
                self.warnings.append(
                    f"Bits per byte need a causal language model, which {name} is not, "
                    "so `general` was not used."
                )
            progress = partial(self._progress, "measuring the original model")
            return probe(network, self._old, material, self._old_ids, self._pooling, progress)

    def compare_with(self, before: Behaviour) -> Checks:
        network, material = self._network, self.material
        with placed(network, self._device), torch.no_grad():
            progress = partial(self._progress, "measuring the adapted model")
            after = probe(network, self._new, material, self._new_ids, self._pooling, progress)
        return compare(network, self._old, material, self._pooling, before, after, self._texts.measured_on)
