import builtins
import io
import os
import re
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.commands import wholeword
from wholeword import cores
from wholeword.corpus.languages import detect_with_cld3

ROOT = Path(__file__).parents[2]
DEPENDENCIES = list(
    map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
)


@pytest.mark.parametrize(
    ("python", "machine", "detector"),
    [
        ("3.11", "x86_64", "pycld2"),
        ("3.13", "arm64", "pycld2"),
        ("3.11", "aarch64", "cld3-py"),
        ("3.14", "AMD64", "cld3-py"),
    ],
)
def test_each_platform_gets_one_language_detector(python, machine, detector):
    platform = {"python_version": python, "platform_machine": machine}
    assert [it.name for it in DEPENDENCIES if "cld" in it.name and it.marker.evaluate(platform)] == [detector]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The patient was discharged on Monday, and will return to the clinic in two weeks.", "en"),
        ("\0\x1b\uffffDer Patient wurde am Montag entlassen und kommt in zwei Wochen wieder.", "de"),
        ("CT 검사에서 이상이 없어 환자는 월요일에 퇴원했고 두 주 뒤에 다시 병원을 찾을 예정이다.", "ko"),
        ("החולה שוחרר ביום שני ויחזור למרפאה בעוד שבועיים לבדיקה נוספת.", "he"),
        *((unclear, "und") for unclear in ("", "12345 678", "BP 120/80 HR 72", "ACGTACGTTGCA" * 9)),
    ],
)
def test_the_second_detector_gives_our_codes_and_does_not_guess(text, language):
    assert detect_with_cld3(text) == language


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_a_worker_says_that_it_does_not_run_on_windows(command, tmp_path, monkeypatch):
    monkeypatch.setattr("wholeword_cli.commands.admin.servers.sys", type("sys", (), {"platform": "win32"}))
    assert "WSL" in wholeword(command, "--data-dir", tmp_path / "data").error
    assert not (tmp_path / "data").exists()


@pytest.fixture
def large_host(monkeypatch):
    """Pretend to be in a container with two and a half of 64 cores."""
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        builtins,
        "open",
        lambda path, *more, **options: (
            io.StringIO("250000 100000") if path == quota else real_open(path, *more, **options)
        ),
    )


@pytest.mark.parametrize(("setting", "threads"), [("", 3), ("2", 2), ("100", 3)])
def test_threads_keep_to_the_quota_and_the_setting(large_host, setting, threads):
    os.environ["WHOLEWORD_THREADS"] = setting
    cores.cap_library_threads()
    assert cores.usable_cores() == threads
    assert os.environ["RAYON_NUM_THREADS"] == os.environ["OMP_NUM_THREADS"] == str(threads)


def test_a_wrong_number_of_threads_is_refused():
    assert "WHOLEWORD_THREADS" in wholeword("list", "jobs", WHOLEWORD_THREADS="0").error


def installed(requirements, extras=("",)):
    for each in requirements:
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras):
            yield (found := distribution(each.name)).metadata
            yield from installed(map(Requirement, found.requires or ()), ("", *each.extras))


def test_the_docs_list_each_dependency_whose_licence_is_not_permissive():
    def licence(metadata):
        classifiers = [each for each in metadata.get_all("Classifier", []) if each.startswith("License")]
        return (
            metadata.get("License-Expression") or " ".join(classifiers) or metadata.get("License", "")[:200]
        )

    licences = {canonicalize_name(each["Name"]): licence(each) for each in installed(DEPENDENCIES)}
    others = {
        name
        for name, text in licences.items()
        if re.search("GPL|MPL|EPL|CC-BY|SSPL", text) or not re.search("MIT|BSD|Apache|PSF|Python|ISC", text)
    }
    table = re.findall(
        r"^\| (`.*?) \|", (ROOT / "docs/platforms.md").read_text().partition("## Licences")[2], re.M
    )
    assert others == set(re.findall("`(.*?)`", " ".join(table)))
