"""This package has the operations, which are the ways to make a tokenizer from a spec and corpora.

To add one, give `Spec` the field that asks for it, write an `Operation`, and list it in `OPERATIONS`.
"""

from wholeword.errors import SpecError
from wholeword.operations.extend import Extend
from wholeword.operations.fresh import Fresh
from wholeword.operations.like import Like
from wholeword.operations.operation import Operation
from wholeword.operations.trim import Trim
from wholeword.spec import Spec

FRESH = Fresh()
OPERATIONS: list[Operation] = [
    FRESH,
    Extend(),
    Like(),
    Trim(),
]


def operation_for(spec: Spec) -> Operation:
    """Return the operation whose base the spec names. A spec that names no base trains a new vocabulary."""
    named = [operation for operation in OPERATIONS if operation.base_of(spec)]
    if len(named) > 1:
        raise SpecError(
            f"{' and '.join(f'`{each.base_field}`' for each in named)} cannot be set together.",
            "Run one of them, and then give its result to the other.",
        )
    return named[0] if named else FRESH


def tokenizer_fields() -> list[str]:
    """Return the fields of a spec that name tokenizers. `baselines` is a list of them."""
    return [*filter(None, (each.base_field for each in OPERATIONS)), "focus_reference", "baselines"]
