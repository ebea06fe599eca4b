"""This package has what `extend`, `like` and `trim` share: finding a base's words, and rewriting its file."""
