"""The dashboard and the API reference work under a path prefix. The proxy finds nothing outside it."""

from support.browser import click, downloaded, expect, file_of, watched_page
from support.mocks.stand_ins import prefix_proxy
from support.service import Service, general_tokenizer
from wholeword_service.access.keys import create_key


def test_signing_in_uploading_downloading_and_the_reference(browser, tmp_path):
    with Service(tmp_path).api_only() as service, prefix_proxy(service.url, "/tools/ww") as proxy:
        root = f"{proxy.url}/tools/ww"
        key = create_key(service.backend).secret
        with watched_page(browser, root) as page:
            page.goto(f"{root}/import")
            page.locator("[name=key]").fill(key)
            click(page, "Sign in")
            page.locator("[data-upload=tokenizers] [type=file]").first.set_input_files(
                file_of("tokenizer.json", general_tokenizer())
            )
            page.wait_for_url(f"{root}/tokenizers/tok_*")
            assert downloaded(page, "Download").read_bytes().startswith(b"PK")
            with page.expect_response(f"{root}/playground/encode") as encoded:
                page.get_by_role("navigation", name="Main").get_by_role("link", name="Playground").click()
            assert encoded.value.ok
            page.goto(f"{root}/docs")
            expect(page.locator(".servers select")).to_have_value("/tools/ww", timeout=120_000)
            page.goto(root + "/")
            click(page, "Sign out")
            expect(page).to_have_url(f"{root}/sign-in")
            assert page.context.cookies() == []
