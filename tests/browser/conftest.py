"""Chromium on a real server. A console error or a request to another origin fails the test."""

import os
import shutil
import uuid

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from benchmarks.servers import Caller
from tests.services import missing
from tests.system.conftest import deployment_in


@pytest.fixture(scope="package")
def server(tmp_path_factory, default_model):
    with deployment_in(tmp_path_factory.mktemp("home")) as deployment, deployment:
        yield deployment


@pytest.fixture(scope="package")
def chromium():
    path = os.environ.get("MEMSEA_TEST_CHROMIUM") or shutil.which("chromium")
    if not path:
        missing("needs Chromium: put it on PATH, or set MEMSEA_TEST_CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def admin_token(server):
    return server.token("codex")


@pytest.fixture(scope="package")
def admin_cookies(server, chromium):
    with chromium.new_context() as context:
        context.new_page().goto(server.run("login-link", "--user", "admin").stdout.strip())
        return context.cookies()


@pytest.fixture
def caller(server, admin_token):
    return Caller(server.url, admin_token)


@pytest.fixture
def project():
    return f"p{uuid.uuid4().hex[:8]}"


@pytest.fixture
def open_page(server, chromium):
    """Each call is another visitor, not signed in."""
    contexts, faults = [], []

    def note_message(message):
        # Chromium logs every 4xx page as an error; a test that gets one asserts on what it says.
        if message.type == "error" and "status of 4" not in message.text:
            faults.append(message.text)

    def note_response(response):
        if response.status >= 400 and response.request.resource_type != "document":
            faults.append(f"{response.status} from {response.url}")

    def open_page(**options):
        context = chromium.new_context(base_url=server.url, **options)
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.on("console", note_message)
        context.on("response", note_response)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on(
            "request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url)
        )
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(open_page, admin_cookies):
    """Signed in as the owner of the `default` namespace."""
    page = open_page()
    page.context.add_cookies(admin_cookies)
    return page


def check_access(page):
    """No serious axe violation in either theme, and nothing wider than a phone."""
    for scheme, width in ("light", 1280), ("dark", 375):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        violations = Axe().run(page).response["violations"]
        assert [
            (each["id"], [node["html"][:150] for node in each["nodes"]][:3])
            for each in violations
            if each["impact"] in ("serious", "critical")
        ] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 800})
