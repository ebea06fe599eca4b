"""The dashboard's pages are rendered on the server. Their scripts change data only through the public API."""

from wholeword_service.dashboard.pages.routing import install

__all__ = ["install"]
