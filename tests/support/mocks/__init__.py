"""These servers on loopback stand in for remote ones."""
