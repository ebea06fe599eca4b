import pytest

from support.browser import chromium, watched_page


# The browser lasts for one module, since Playwright's event loop would disturb the tests in other folders.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, service):
    with watched_page(browser, service.url) as page:
        yield page
