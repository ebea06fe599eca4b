"""Selects the sentences of a parallel corpus that can be compared across languages."""

from collections import Counter
from collections.abc import Iterator

from xxhash import xxh3_64_intdigest

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document


def complete_sentences(parallel: Corpus, max_bytes: int) -> list[Document]:
    """Return the sentences that every language has, sampled down to about `max_bytes`.

    A language is left out if it has fewer than half as many sentences as the largest one.
    """
    rows = {(each.record_id, each.language): each for each in _sample(parallel, max_bytes)}
    per_language = Counter(language for _, language in rows)
    largest = max(per_language.values(), default=0)
    languages = {language for language, count in per_language.items() if 2 * count >= largest}
    per_sentence = Counter(record_id for record_id, language in rows if language in languages)
    kept = [row for row in rows.values() if row.language in languages]
    return [row for row in kept if per_sentence[row.record_id] == len(languages) > 1]


def _sample(corpus: Corpus, max_bytes: int) -> Iterator[Document]:
    """Sample sentences by their ids, so that each is chosen in all its languages or in none."""
    threshold = max_bytes / max(corpus.summary.bytes, 1) * 2**64
    for shard in corpus.shards():
        for index, record_id in enumerate(shard.record_ids or ()):
            if record_id is not None and xxh3_64_intdigest(record_id.encode()) < threshold:
                yield shard.document(index)
