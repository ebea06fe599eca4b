"""This package has the operations, which are the ways to make a tokenizer from a spec and corpora.

To add one, give `Spec` the field that asks for it, write an `Operation`, and list it in `OPERATIONS`.
"""

from wholeword.operations.extend import Extend
from wholeword.operations.fresh import Fresh
from wholeword.operations.operation import Operation
from wholeword.spec import Spec

FRESH = Fresh()
OPERATIONS: list[Operation] = [
    FRESH,
    Extend(),
]


def operation_for(spec: Spec) -> Operation:
    """Return the operation whose base the spec names. A spec that names no base trains a new vocabulary."""
    return next((operation for operation in OPERATIONS if operation.base_of(spec)), FRESH)


def tokenizer_fields() -> list[str]:
    """Return the fields of a spec that name tokenizers. `baselines` is a list of them."""
    return [*filter(None, (each.base_field for each in OPERATIONS)), "focus_reference", "baselines"]
