"""Drive Chromium. A console error, a policy violation or a request to another origin fails the test."""

from contextlib import contextmanager

import pytest

from support.servers import find_program

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

# The first job of an installation compiles the kernels.
JOB_MILLISECONDS = 600_000
_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`Policy violation: ${event.violatedDirective}`))"""
# This list replaces Playwright's, so it first repeats those that keep the browser off the network.
_UNUSED_FEATURES = (
    "AimEnabled,HttpsUpgrades,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,LensOverlay,PaintHolding,"
    "InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument,SpareRendererForSitePerProcess"
)
# An emulated GPU and the processes behind the browser's own window only cost CPU time.
_LAUNCH_FLAGS = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-smooth-scrolling",
    f"--disable-features={_UNUSED_FEATURES}",
]
_CUT_NETWORK = "ERR_INTERNET_DISCONNECTED"
_SMALL_DESKTOP = {"width": 1000, "height": 520}
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}


@contextmanager
def chromium():
    program = find_program("chromium")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=_LAUNCH_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def watched_page(browser, origin, refusals=(), **options):
    """Yield a page whose `urls` attribute lists every request that it makes.

    `refusals` are the error statuses that the test provokes, in order. Chromium logs each as an error.
    """
    errors = []
    with browser.new_context(base_url=origin, **{"viewport": _SMALL_DESKTOP, **options}) as context:
        context.add_init_script(_REPORT_VIOLATIONS)
        # On a busy machine, laying out a long report takes many seconds.
        context.set_default_navigation_timeout(120_000)
        page = context.new_page()
        page.urls = []
        page.on("console", lambda it: it.type in ("error", "warning") and errors.append(it.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("dialog", lambda dialog: (errors.append(f"A script ran: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: page.urls.append(request.url))
        yield page
    errors += [f"Off origin: {url}" for url in page.urls if not url.removeprefix("blob:").startswith(origin)]
    errors = [message for message in errors if _CUT_NETWORK not in message]
    assert len(errors) == len(refusals), errors
    for message, status in zip(errors, refusals, strict=True):
        assert f"status of {status}" in message


@contextmanager
def without_network(page):
    page.context.set_offline(True)
    yield
    page.context.set_offline(False)


def file_of(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def downloaded(page, name, role="link"):
    """Click a link or a button, and return the path of the downloaded file."""
    with page.expect_download() as waiting:
        click(page, name, role)
    return waiting.value.path()
