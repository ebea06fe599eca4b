"""The service is Wholeword's HTTP API and its dashboard."""
