import pytest
from playwright.sync_api import expect

from tests.browser.conftest import check_access

CARDS = {
    "standup": ["Standup is at 09:15", "Standup is at 10:45"],
    "release": ["周五可以发布", "周五不可以发布"],
    "kiln": ["the <b>kiln</b> is hot", "The <b>kiln</b> is hot."],
}


@pytest.fixture
def review(caller, project):
    cards = [
        {"id": f"{name}-{month}", "text": text, "occurred_at": f"2020-0{month}-01"}
        for name, texts in CARDS.items()
        for month, text in enumerate(texts, 1)
    ]
    caller.call(project, "bulk", {"cards": cards})
    caller.wait_until_embedded(project)
    return f"/n/default/p/{project}/review/"


def test_pairs_are_reviewed_by_key_and_a_merge_is_undone(page, caller, project, review):
    def active():
        return {card["id"] for card in caller.call(project, "cards")["results"]}

    page.goto(review)
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator(".pair")).to_have_count(3, timeout=30_000)
    check_access(page)
    page.get_by_role("button", name="Consolidate now").click()
    page.get_by_role("link", name="Proposed for review").click()
    expect(page.get_by_role("link", name="Review 2")).to_be_visible()
    expect(page.locator(".pair", has_text="发布").locator("mark")).to_have_text(["不"])
    check_access(page)

    second = "standup" if "Standup" in page.locator(".pair").last.inner_text() else "release"
    page.keyboard.press("j")
    with page.expect_navigation():
        page.keyboard.press("o")
    expect(page.locator(".just-decided")).to_contain_text(CARDS[second][0])
    assert {f"{second}-1", f"{second}-2"} & active() == {f"{second}-1"}
    check_access(page)
    with page.expect_navigation():
        page.keyboard.press("u")
    expect(page.locator(".pair")).to_have_count(2)
    for key in "bn":
        with page.expect_navigation():
            page.keyboard.press(key)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert len(active()) == 4

    page.get_by_role("link", name="Decisions").click()
    check_access(page)
    page.get_by_role("link", name="the <b>kiln</b> is hot", exact=True).click()
    check_access(page)
    page.go_back()
    page.locator(".decisions > li", has_text="kiln").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("The card is back")).to_be_visible()
    assert {"kiln-1", "kiln-2"} <= active()

    page.get_by_role("link", name="Never recalled").click()
    page.get_by_label("Select all").check()
    check_access(page)
    page.locator(".bulk").get_by_role("button", name="Archive").click()
    expect(page.get_by_text("Archived 5 cards.")).to_be_visible()
    expect(page.get_by_text("No cards match")).to_be_visible()


def test_it_works_without_javascript(open_page, admin_cookies, review):
    page = open_page(java_script_enabled=False)
    page.context.add_cookies(admin_cookies)
    page.goto(review)
    page.get_by_role("button", name="Consolidate now").click()
    while page.locator("progress").count():
        page.reload()
    page.goto(review)
    page.locator(".pair", has_text="Standup").get_by_role("button", name="Merge").click()
    expect(page.locator(".just-decided")).to_contain_text("10:45")
