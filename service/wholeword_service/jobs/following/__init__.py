"""Callers follow a job, or the reading of a corpus, with `?wait=` or with a stream of events."""
