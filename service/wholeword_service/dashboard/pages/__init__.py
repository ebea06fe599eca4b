"""These routes answer with a page, or with a fragment of one."""
