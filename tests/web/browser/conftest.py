import subprocess

import pytest

from tests.support.programs import need
from vaultmind.web import is_page_built

PATIENCE_MS = 30_000


@pytest.fixture
def open_page(project):
    """Opens `git vault ui` in Chromium. Any request elsewhere, script error or breach of the policy fails the test."""
    from playwright.sync_api import expect, sync_playwright

    chromium = need("chromium")
    assert is_page_built(), "Run `make page` first."
    expect.set_options(timeout=PATIENCE_MS)
    complaints = []
    with subprocess.Popen(["git-vault", "ui", "--no-open"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            origin = url.partition("?")[0]
            with sync_playwright() as playwright:
                loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
                browser = playwright.chromium.launch(executable_path=chromium, args=[loopback_only])

                def opened(view="memory", **options):
                    page = browser.new_context(viewport={"width": 1440, "height": 900}, **options).new_page()
                    page.set_default_timeout(PATIENCE_MS)
                    page.server = server
                    page.on("request", lambda sent: sent.url.startswith(origin) or complaints.append(sent.url))
                    page.on("pageerror", lambda error: complaints.append(str(error)))
                    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
                    page.on("console", lambda said: _is_fault(said) and complaints.append(said.text))
                    page.goto(f"{url}#view={view}")
                    expect(page.get_by_role("navigation")).to_be_visible()
                    return page

                opened.complaints = complaints
                yield opened
                browser.close()
        finally:
            server.kill()
    assert complaints == []


def _is_fault(message):
    # The API's refusals are logged as failed loads, and the tests ask for some.
    return message.type == "error" and not message.text.startswith("Failed to load resource")
