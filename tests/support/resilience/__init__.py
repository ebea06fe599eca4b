"""These modules break a running deployment, and audit what became of its jobs."""
