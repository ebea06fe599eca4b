"""The dashboard: pages drawn on the server, whose scripts change things only through the public API."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI


def install(app: "FastAPI") -> None:
    # Imported here, so that `html_report` loads without the web and database libraries.
    from wholeword_service.dashboard.pages.routing import add_pages

    add_pages(app)
