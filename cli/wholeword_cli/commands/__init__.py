"""One module for each group of commands. `main.COMMANDS` lists them, and imports only the one that runs."""
