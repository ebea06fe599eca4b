"""Each module defines a command or a few related ones. `main.COMMANDS` lists them all.

A command's docstring is its help text, and follows the summary from `main.COMMANDS`.
"""
