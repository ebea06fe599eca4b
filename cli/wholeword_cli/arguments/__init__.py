"""These modules declare the options that commands share, and format their help."""
