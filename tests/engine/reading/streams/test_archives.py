import bz2
import gzip
import lzma
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from support.inputs import files
from support.inputs.files import NOTES, read, tar_of, zip_of
from wholeword.errors import ReadError
from wholeword.limits import Limits
from wholeword.reading import local
from wholeword.reading.options import ReadOptions
from wholeword.reading.read import check_source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LINES = files.jsonl(files.records_of(NOTES)).encode()
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstd.compress,
    "zip": lambda content: zip_of({"notes.jsonl": content}),
    "tar.gz": lambda content: gzip.compress(tar_of({"notes.jsonl": content})),
    "zip in zip": lambda content: zip_of({"inner.zip": zip_of({"notes.jsonl.gz": gzip.compress(content)})}),
}
IGNORED_FILES = {
    "__MACOSX/._a.txt": b"\0\5",
    "notes/.DS_Store": b"\0",
    "Thumbs.db": b"\0",
    "~$lease.docx": b"\0",
}


def texts_of(paths, **options):
    with local.open_corpus(paths, ReadOptions(**options), Limits()) as corpus:
        return [document.text for shard in corpus.shards() for document in shard], corpus.summary


@pytest.mark.parametrize("packer", PACKERS)
def test_packing_is_told_by_content(packer):
    assert read("upload", PACKERS[packer](LINES)).texts == NOTES


@pytest.mark.parametrize("packer", PACKERS)
def test_a_file_cut_short_is_refused_rather_than_read_in_part(packer):
    with pytest.raises(ReadError, match="damaged or cut short"):
        read("upload", PACKERS[packer](LINES)[:-6])


def test_a_tar_cut_between_members_is_refused():
    with pytest.raises(ReadError, match="damaged or cut short"):
        read("notes.tar", tar_of({"a.txt": NOTES[0], "b.txt": NOTES[1]})[:1024])


@pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])
def test_compressed_files_joined_end_to_end(codec):
    assert read("notes.jsonl.z", codec.compress(LINES[:100]) + codec.compress(LINES[100:])).texts == NOTES


def test_zstd_with_a_long_window():
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    assert read("notes.jsonl.zst", compressor.compress(LINES) + compressor.flush()).texts == NOTES


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_an_archive_of_many_formats_accounts_for_every_file(pack):
    members = {
        "a.docx": files.docx(NOTES[:1]),
        "b.pdf": files.pdf(NOTES[1:2]),
        "c.pdf": files.pdf([None]),
        "d.parquet": files.parquet(files.records_of(NOTES[2:4])),
        "e.xlsx": files.xlsx(files.rows_of(NOTES[3:])),
        "f.png": b"\x89PNG\r\n",
    }
    result = read("case", pack(members | IGNORED_FILES))
    summary = result.summary
    assert result.texts == NOTES
    assert (summary.files_read, summary.files_skipped, summary.litter) == (4, 2, 4)
    assert [(file.name, file.documents, file.duplicates, bool(file.skipped)) for file in summary.files] == [
        ("case/a.docx", 1, 0, False),
        ("case/b.pdf", 1, 0, False),
        ("case/c.pdf", 0, 0, True),
        ("case/d.parquet", 2, 0, False),
        ("case/e.xlsx", 1, 1, False),
        ("case/f.png", 0, 0, True),
    ]
    with pytest.raises(ReadError, match=r"case/c\.pdf"):
        read("case", pack(members), strict=True)


def test_an_archive_without_text_names_the_first_cause():
    with pytest.raises(ReadError, match=r"a\.png is an image\. The 1 other"):
        read("scans.zip", zip_of({"a.png": b"\x89PNG", "b.png": b"\x89PNG"}))


def test_a_zip_method_without_a_bound_on_memory_is_refused():
    with pytest.raises(ReadError, match="Deflate"):
        read("notes.zip", zip_of({"a.txt": NOTES[0]}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_members_are_never_written_under_their_names(pack, tmp_path, monkeypatch):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    monkeypatch.setattr(tempfile, "tempdir", str(inner))
    result = read("notes", pack({"../../up.txt": NOTES[0], str(tmp_path / "absolute.txt"): NOTES[1]}))
    assert sorted(result.texts) == sorted(NOTES[:2])
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_link_in_an_archive_is_not_followed(tmp_path):
    (tmp_path / "private.txt").write_text(NOTES[1])
    result = read("notes.tar", tar_of({"a.txt": NOTES[0], "b.txt": tmp_path / "private.txt"}))
    assert result.texts == NOTES[:1]
    assert "b.txt is a link" in result.summary.warnings[0]


def test_a_folder_reads_as_its_zip_does(tmp_path):
    members = {
        "b.txt": NOTES[2],
        "a/z.md": NOTES[1],
        "a/y.txt": NOTES[0],
        ".git/HEAD": "ref",
        "c.bin": "\1" * 9,
    }
    for name, text in members.items():
        Path(tmp_path, name).parent.mkdir(exist_ok=True)
        Path(tmp_path, name).write_text(text)
    os.mkfifo(tmp_path / "pipe")
    texts, summary = texts_of([tmp_path], detect_languages=False)
    assert texts == NOTES[:3]
    assert (summary.files_skipped, summary.litter) == (1, 1)
    assert summary.digest == read("notes.zip", zip_of(members)).summary.digest


def test_a_named_file_is_never_skipped(tmp_path):
    (tmp_path / "a.txt").write_text(NOTES[0])
    with pytest.raises(ReadError, match=r"b\.txt does not exist"):
        texts_of([tmp_path / "a.txt", tmp_path / "b.txt"])
    (tmp_path / "b.txt").write_text("")
    with pytest.raises(ReadError, match=r"b\.txt is empty"):
        texts_of([tmp_path / "a.txt", tmp_path / "b.txt"])


def test_shards_that_do_not_fit_in_memory_come_back_from_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "IN_MEMORY_BYTES", 5 << 20)
    texts = [f"{number} " + NOTES[0] * 1000 for number in range(200)]
    (tmp_path / "notes.jsonl").write_text(files.jsonl(files.records_of(texts)))
    found, summary = texts_of([tmp_path / "notes.jsonl"])
    assert (found == texts, summary.shards) == (True, 4)


def test_the_check_of_a_source_refuses_what_can_be_known_and_reads_no_further(tmp_path):
    with pytest.raises(ReadError, match="no field `body`"):
        check_source(files.source_of(tmp_path, "a.jsonl", LINES), ReadOptions(text_field="body"), Limits())
    damaged_at_the_end = gzip.compress(LINES * 10_000)[:-6]
    check_source(files.source_of(tmp_path, "a.jsonl.gz", damaged_at_the_end), ReadOptions(), Limits())
