"""Administrators get health checks, metrics, backups and the API reference from here."""
