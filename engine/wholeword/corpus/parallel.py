"""A parallel corpus as sentences that can be compared across languages."""

from collections import Counter
from collections.abc import Iterator

from xxhash import xxh3_64_intdigest

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document


def complete_sentences(parallel: Corpus, most_bytes: int) -> list[Document]:
    """The sentences that every language has, leaving out a language that has under half of the fullest's.

    A corpus of more than `most_bytes` is sampled down to about that.
    """
    rows = {(each.record_id, each.language): each for each in _sample(parallel, most_bytes)}
    per_language = Counter(language for _, language in rows)
    fullest = max(per_language.values(), default=0)
    languages = {language for language, count in per_language.items() if 2 * count >= fullest}
    per_sentence = Counter(record_id for record_id, language in rows if language in languages)
    kept = [row for row in rows.values() if row.language in languages]
    return [row for row in kept if per_sentence[row.record_id] == len(languages) > 1]


def _sample(corpus: Corpus, most_bytes: int) -> Iterator[Document]:
    """A sentence is chosen by its id, so in all its languages or in none."""
    ceiling = most_bytes / max(corpus.summary.bytes, 1) * 2**64
    for shard in corpus.shards():
        for index, record_id in enumerate(shard.record_ids or ()):
            if record_id is not None and xxh3_64_intdigest(record_id.encode()) < ceiling:
                yield shard.document(index)
