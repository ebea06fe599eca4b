"""This module runs `consumer.py` under the library versions that `.ci/consumers` installs."""

import json
import subprocess
from pathlib import Path

import pytest

from support.consumers import consumer

ENVIRONMENTS = Path(__file__).parents[3] / ".venvs"
CONSUMERS = {
    "tokenizers 0.23": None,
    "tokenizers 1.0": ENVIRONMENTS / "tokenizers-1/bin/python",
    "transformers 4": ENVIRONMENTS / "transformers-4/bin/python",
    "transformers 5": None,
}
"""This gives the Python that has each version. Those with none are this environment's own."""


def installed(path):
    if not path.exists():
        pytest.skip(f"{path.name} is not installed in {path.parent}: run .ci/consumers")
    return path


def run_consumer(name, task, root):
    """Return the task's outcome for each folder in `root`."""
    library, version = name.split()
    if python := CONSUMERS[name]:
        command = [installed(python), "-P", consumer.__file__, library, task, root]
        answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    else:
        answer = json.loads(consumer.consume(library, task, root))
    assert answer["version"].startswith(f"{version}.")
    return answer["results"]


def run_in_javascript(version, root):
    """Return the ids that this version of transformers.js gives for each folder in `root`."""
    package = installed(ENVIRONMENTS / f"node/node_modules/transformers-{version}")
    command = [ENVIRONMENTS / "node/bin/node", Path(consumer.__file__).with_suffix(".mjs"), package, root]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
