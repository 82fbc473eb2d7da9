import re
import uuid

import pytest
from playwright.sync_api import expect

from benchmarks.servers import Caller
from tests.browser.conftest import check_access

PASSWORD = "tide-pool-lantern"


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    page.wait_for_load_state()


def choose_password(page, password):
    for field in page.locator("[autocomplete=new-password]").all():
        field.fill(password)


def shown_secret(page):
    return page.locator(
        "[data-shown-once] code", has_text=re.compile("msea_|/join/|/reset/")
    ).inner_text()


@pytest.fixture
def name():
    return f"u{uuid.uuid4().hex[:8]}"


def test_a_member_is_invited_reset_and_removed(page, open_page, name):
    page.goto("/n/default/members/")
    press(page, "Create an invitation link")
    guest = open_page()
    guest.goto(shown_secret(page))
    check_access(guest)
    guest.get_by_label("Username").fill(name)
    choose_password(guest, "first-long-password")
    press(guest, "Create an account and join")
    guest.get_by_role("link", name=name).click()
    check_access(guest)

    page.reload()
    check_access(page)
    page.get_by_role("link", name=f"Manage {name}").click()
    check_access(page)
    press(page, "Create a reset link")
    guest.goto(shown_secret(page))
    choose_password(guest, PASSWORD)
    check_access(guest)
    press(guest, "Save and sign in")
    expect(guest.get_by_role("heading", name="Your personal project is closed")).to_be_in_viewport()
    check_access(guest)
    press(guest, "Sign out")

    guest.goto("/n/default/account/")
    guest.get_by_label("Username").fill(name)
    guest.get_by_label("Password").fill(PASSWORD)
    check_access(guest)
    press(guest, "Sign in")
    expect(guest.get_by_text("Issued by admin")).to_be_visible()

    page.reload()
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Remove member")
    expect(page.get_by_text(f"{name} is removed.")).to_be_visible()
    assert guest.reload().status == 404


def test_a_token_is_made_used_narrowed_and_revoked(page, server, name, tmp_path):
    page.goto("/n/default/agents/")
    page.get_by_label("Agent name").fill(name)
    press(page, "Create token")
    secret = shown_secret(page)
    check_access(page)
    _, *arguments = page.locator(".command code").first.inner_text().split()
    laptop = {"MEMSEA_HOME": str(tmp_path), "HOME": str(tmp_path)}
    assert name in server.run(*arguments, input=secret, env=laptop).stdout

    page.reload()
    assert secret not in page.content()
    page.get_by_role("link", name=f"Edit scope {name}").click()
    page.get_by_label("Only these").check()
    page.get_by_label("personal").check()
    press(page, "Save scope")
    expect(page.get_by_role("listitem").filter(has_text=name)).to_contain_text("Last used")
    check_access(page)
    caller = Caller(server.url, secret)
    assert caller.send("GET", "/api/v1/me/").body["projects"] == ["personal"]

    page.on("dialog", lambda dialog: dialog.accept())
    press(page, f"Revoke {name}")
    expect(page.get_by_text(f"The token of {name} is revoked.")).to_be_visible()
    assert caller.send("GET", "/api/v1/me/").status == 401


def test_the_reference_shows_a_routes_fields_and_calls_it(page, admin_token):
    page.goto("/n/default/api/")
    create = page.locator("[id$=-create_card]")
    create.locator(".opblock-summary-control").click()
    expect(create.get_by_text("supersedes").first).to_be_visible()
    expect(create.get_by_text("Idempotency-Key")).to_be_visible()

    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(admin_token)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()
    identity = page.locator("[id$=-get_identity]")
    identity.locator(".opblock-summary-control").click()
    identity.get_by_role("button", name="Try it out").click()
    identity.get_by_role("button", name="Execute").click()
    expect(identity.locator(".live-responses-table")).to_contain_text('"agent": "codex"')


def test_the_admin_site_works_under_the_content_security_policy(page, caller, project, name):
    caller.call(project, "cards", {"text": f"<b>{name}</b>"})
    for path in "", "auth/user/1/change/", "auth/user/add/", "accounts/namespace/1/change/":
        assert page.goto(f"/admin/{path}").ok
    page.goto("/admin/accounts/token/add/")
    page.get_by_text("Today").first.click()
    expect(page.locator("#id_expires_at_0")).not_to_have_value("")

    page.goto(f"/admin/memory/card/?q={name}")
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("archive")
    press(page, "Go")
    expect(page.locator(".messagelist")).to_be_visible()
    assert caller.call(project, "cards")["results"] == []
