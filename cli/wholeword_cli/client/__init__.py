"""This is the typed client of the service's API. docs/python.md describes it."""

from wholeword_cli.client.client import Client
from wholeword_cli.client.connection import RemoteError

__all__ = ["Client", "RemoteError"]
