"""What all operations share: their table, their interface and the resolved spec."""

import json
import subprocess
import sys
from dataclasses import replace
from types import NoneType
from typing import get_args

import pytest
from pydantic import ValidationError

from support.bases import small
from support.corpora import clinical_notes, corpus_of
from wholeword import operations
from wholeword.inputs.opener import Inputs
from wholeword.inputs.references import named_tokenizers
from wholeword.operations.fresh import Fresh
from wholeword.pipeline import run_training
from wholeword.spec import ResolvedSpec, Spec, with_defaults


class SameSizeSpec(Spec):
    same_size_as: str | None = None


class SameSize(Fresh):
    """This toy operation trains a vocabulary as large as its base."""

    base_field = "same_size_as"
    participle = "sized"

    def run(self, spec, inputs, progress):
        size = inputs.base.tokenizer.get_vocab_size()
        return super().run(spec.model_copy(update={"vocab_size": size}), replace(inputs, base=None), progress)


def test_a_new_operation_needs_only_its_field_and_its_line(monkeypatch):
    monkeypatch.setattr(operations, "OPERATIONS", [*operations.OPERATIONS, SameSize()])
    base, spec = small("bpe"), SameSizeSpec(same_size_as="/private/models/base")
    result = run_training(spec, Inputs([corpus_of(clinical_notes())], lambda _: base))
    assert len(result.vocabulary.entries) == base.tokenizer.get_vocab_size()
    assert [each.sha256 for each in result.baselines] == [base.sha256]
    assert json.loads(result.files["manifest.json"])["inputs"]["same_size_as"] == base.sha256
    assert b"sized from base with Wholeword" in result.files["README.md"]
    assert not any(b"private" in content for content in result.files.values())
    assert named_tokenizers(spec) == [spec.same_size_as]
    assert "same_size_as" in operations.tokenizer_fields()


def test_a_resolved_spec_has_no_optional_field_and_no_default_of_its_own():
    fields = ResolvedSpec.model_fields
    assert fields.keys() - {"case_rules", "excluded"} <= Spec.model_fields.keys()
    assert all(
        field.is_required() and NoneType not in get_args(field.annotation) for field in fields.values()
    )
    with pytest.raises(ValidationError, match="vocab_size"):
        ResolvedSpec.of(with_defaults(Spec(), algorithm="bpe"))


def test_specs_are_checked_without_loading_numba():
    code = """
import sys
from wholeword import Spec
from wholeword.inputs.references import named_tokenizers
from wholeword.operations import operation_for
from wholeword.presets import fill_defaults
print([operation_for(spec).label(fill_defaults(spec)) for spec in (Spec(), Spec(extend="base"))])
print("numba" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["['bpe 32k', '+5000']", "False"]
