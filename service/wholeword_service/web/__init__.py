"""Every route shares this handling of errors, uploads, limits and dependencies."""
