import subprocess

import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import need
from vaultmind.web.redirect import redirect_page

pytestmark = pytest.mark.browser


def test_the_file_that_ui_gives_the_browser_leads_past_the_guard(project):
    project.cli("add", "fact", "The port is 80.")
    with subprocess.Popen(["git-vault", "ui", "--no-open"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip().replace("/?", "/api/nodes?")
            with sync_playwright() as playwright, redirect_page(url) as file:
                loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
                page = playwright.chromium.launch(executable_path=need("chromium"), args=[loopback_only]).new_page()
                page.goto(file.as_uri())
                page.wait_for_url(url)
                assert "The port is 80." in page.content()
        finally:
            server.kill()
