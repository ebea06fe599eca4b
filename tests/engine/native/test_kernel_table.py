"""Checks the table of kernels in `docs/kernels.md` against the source and the tests."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
ENGINE = ROOT / "engine/wholeword"


def table_rows():
    """Return each row's source file, kernels and test file."""
    page = (ROOT / "docs/kernels.md").read_text()
    rows = re.findall(r"^\| `(\S+\.py)` \| (.+) \| .+ \| `(\S+\.py)` \|$", page, re.MULTILINE)
    return [(Path(source), re.findall(r"`(\w+)`", kernels), test) for source, kernels, test in rows]


def test_the_table_lists_exactly_the_kernels_of_the_engine():
    defined = {
        (source.relative_to(ENGINE), node.name)
        for source in ENGINE.rglob("*.py")
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.FunctionDef)
        if any(ast.unparse(decorator).split(".")[-1] == "kernel" for decorator in node.decorator_list)
    }
    assert {(source, name) for source, kernels, _ in table_rows() for name in kernels} == defined != set()


def test_every_test_file_in_the_table_runs_with_bounds_checks():
    files = [ROOT / "tests/engine" / source.parent / test for source, _, test in table_rows()]
    assert files
    assert [file for file in files if "\npytestmark = pytest.mark.kernel\n" not in file.read_text()] == []
