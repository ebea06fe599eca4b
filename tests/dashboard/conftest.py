import pytest

from support.browser import chromium, watched_page


# By module, since Playwright's event loop would be in the way of other folders' tests.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, service):
    with watched_page(browser, service.url) as page:
        yield page
