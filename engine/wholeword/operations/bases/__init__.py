"""This package has what `like` and `trim` share: counting a base's words, and giving it other entries."""
