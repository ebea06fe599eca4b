"""These commands talk to a service through its HTTP API."""
