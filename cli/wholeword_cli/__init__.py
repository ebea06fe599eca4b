"""The `wholeword` command and the Python client."""
