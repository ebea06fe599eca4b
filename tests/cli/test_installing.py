"""Installed outside the checkout, Wholeword does its main job.

Each installation is a new virtual environment that borrows this one's dependencies, so nothing is downloaded.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest
from tokenizers import Tokenizer

from support.commands import NO_DOWNLOADS, clean_environment, run_process
from support.consumers.environments import ENVIRONMENTS, installed
from support.servers import Process, find_program, wait_for
from wholeword.native.kernel_cache import cache_folders

CHECKOUT = Path(__file__).parents[2]
FOLDERS = ("engine", "reports", "service", "workers", "migrations", "cli")
PACKAGES = (
    "wholeword",
    "wholeword_reports",
    "wholeword_service",
    "wholeword_workers",
    "wholeword_migrations",
    "wholeword_cli",
)


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Copy the working tree, so that changes are tested before they are committed."""
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for path in CHECKOUT.iterdir():
        if path.name in ("pyproject.toml", "README.md", ".gitignore", "LICENSE"):
            shutil.copy(path, copy)
    return copy


def wheel(source, folder):
    """Build the wheel from the source distribution, which must therefore hold everything too."""
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", source)
    return next((folder / "dist").glob("*.whl"))


def git_url(source, folder):
    git = (find_program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "--message", "Source"]):
        succeed(*git, *step)
    return f"git+{source.as_uri()}"


def install(requirement, folder):
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    # A folder named in a .pth file has its own .pth files ignored, and with them the editable installation.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, alone = folder / "bin" / "python", ("--no-deps", "--no-index", "--no-build-isolation")
    succeed(python, "-m", "pip", "install", *alone, "--ignore-installed", "--no-cache-dir", requirement)
    found = succeed(python, "-c", f"for name in {PACKAGES}: print(__import__(name).__file__)")
    assert [Path(line).parents[1] for line in found.splitlines()] == [packages] * len(PACKAGES)
    return folder / "bin" / "wholeword"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_serve_and_train_do_the_main_job(requirement, source, workdir):
    do_the_main_job(install(requirement(source, workdir), workdir / "environment"), workdir)


def test_the_newest_python_does_the_main_job(workdir):
    do_the_main_job(installed(ENVIRONMENTS / "newest-python/bin/wholeword"), workdir)


def do_the_main_job(command, workdir):
    environment = clean_environment(
        NUMBA_CACHE_DIR=str(cache_folders()[0]),
        WHOLEWORD_OFFLINE="1",
        WHOLEWORD_WARM_UP="0",
        HF_HUB_CACHE=str(workdir / "none"),
    )
    train = [command, "train", "notes.jsonl", "--terms", "terms.txt", "--vocab-size", "900", *NO_DOWNLOADS]
    assert "thrombocytopenia" in run_process([*train, "--out", "here"], env=environment).output

    serve = Process(
        [command, "serve", "--port", 0, "--data-dir", "data"], "serve.log", env=environment
    ).start()
    try:
        wait_for(lambda: "running at" in serve.log.read_text() or not serve.is_running)
        (url,) = re.findall(r"running at (\S+)", serve.log.read_text())
        made = run_process([*train, "--out", "there", "--url", url, "--json"], env=environment).json
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
            page = http.get(f"/tokenizers/{made['tokenizer_id']}").raise_for_status().text
            assets = re.findall(r'"(/static/[^"]+)"', page)
            assert assets and all(http.get(path).is_success for path in [*assets, "/docs"])
        assert serve.stop() == 0
    finally:
        serve.kill()
    assert (workdir / "here" / "tokenizer.json").read_bytes() == (
        workdir / "there" / "tokenizer.json"
    ).read_bytes()
    assert Tokenizer.from_file("there/tokenizer.json").encode(" naloxone").tokens == ["Ġnaloxone"]
