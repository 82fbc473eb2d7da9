from playwright.sync_api import expect

from tests.browser.conftest import check_access

HOSTILE = '<img src="/missing" onerror="alert(1)">'


def test_it_shows_changes_charts_and_the_model(page, caller, project):
    cards = [{"text": f"Firing {number}"} for number in range(30)]
    caller.call(project, "bulk", {"cards": [*cards, {"text": HOSTILE, "kind": "pitfall"}]})
    page.goto(f"/n/default/p/{project}/activity/")
    expect(page.locator(".feed > li").first).to_contain_text(HOSTILE)
    expect(page.get_by_role("region", name="By agent").locator("li")).to_have_text("codex 31")
    expect(page.get_by_text("No card is waiting")).to_be_visible(timeout=30_000)
    page.get_by_text("Show as a table").click()
    expect(page.locator("tbody td")).to_have_text(["31", "30", "1"])
    check_access(page)

    page.get_by_role("link", name="Older changes").click()
    expect(page.locator(".feed > li")).to_have_count(6)
    page.get_by_role("link", name="Latest changes").click()
    page.get_by_role("link", name="Pitfall").click()
    expect(page.locator("main")).to_contain_text("onerror")
    expect(page.locator("main")).not_to_contain_text("Firing")
