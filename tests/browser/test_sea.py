import math
import re

import pytest
from playwright.sync_api import expect

from benchmarks.servers import Caller
from tests.browser.conftest import check_access

HOSTILE = '<img src="/missing" onerror="alert(1)"> porcelain'
TEXTS = [
    HOSTILE,
    "The kiln fires stoneware glazes at cone ten.",
    "Let the kiln cool overnight, or the glazes craze.",
    "Celadon glazes need a reducing kiln.",
    "数据库每晚备份一次。",
    "恢复数据库之前先检查备份。",
    "数据库的备份保留三十天。",
    "Deploys go out on Tuesdays.",
    "Roll back a deploy with make rollback.",
]


@pytest.fixture(scope="module")
def charted(server, admin_token):
    caller = Caller(server.url, admin_token)
    cards = [{"id": f"c{number}", "text": text} for number, text in enumerate(TEXTS)]
    cards[0] |= {"tags": ["<b>bold</b>"], "kind": "pitfall"}
    caller.call("charted", "bulk", {"cards": cards})
    caller.wait_until_embedded("charted")


@pytest.fixture
def sea(page, charted):
    page.emulate_media(reduced_motion="reduce")
    page.goto("/n/default/p/charted/sea/")
    page.locator(".sea[data-state=ready]").wait_for(timeout=60_000)
    return page


def centre_first_card(page):
    """Returns where it is. The keyboard brings a card to the middle of the canvas."""
    page.locator("canvas").press("n")
    expect(page.locator(".sea-tip")).not_to_be_empty()
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def tip_place(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    box = page.locator(".sea-tip").bounding_box()
    return box["x"], box["y"]


def test_regions_are_listed_and_the_slider_sets_the_links(sea):
    expect(sea.locator(".sea-regions")).to_contain_text("数据库")
    links = []
    for key in "Home", "End":
        sea.get_by_label("Link similarity").press(key)
        links.append(int(sea.locator(".sea-counts").inner_text().split()[-1]))
    assert links[0] > links[1] >= 1
    sea.locator("summary", has_text="数据库").press("Enter")
    expect(sea.get_by_role("link", name=TEXTS[4])).to_be_visible()
    check_access(sea)


def test_search_lights_matches_that_the_keyboard_opens(sea):
    sea.get_by_role("searchbox").fill("porcelain")
    expect(sea.locator(".sea-matches a").first).to_have_text(HOSTILE)
    sea.reload()
    expect(sea.locator(".sea-matches a").first).to_have_text(HOSTILE)
    centre_first_card(sea)
    expect(sea.locator(".sea-tip p")).to_have_text(HOSTILE)
    expect(sea.locator(".sea img, .sea-index b")).to_have_count(0)
    sea.keyboard.press("Enter")
    expect(sea).to_have_url(re.compile("/cards/c0/$"))


def test_a_card_can_be_hovered_dragged_and_clicked(sea):
    sea.get_by_role("button", name="Pitfall").click()
    x, y = centre_first_card(sea)
    sea.keyboard.press("Escape")
    expect(sea.locator(".sea-tip")).to_be_empty()
    sea.mouse.move(x, y)
    expect(sea.locator(".sea-tip")).to_contain_text("porcelain")
    before = tip_place(sea)
    sea.mouse.down()
    sea.mouse.move(x + 60, y + 40, steps=3)
    sea.mouse.up()
    assert tip_place(sea) == pytest.approx((before[0] + 60, before[1] + 40), abs=2)
    sea.mouse.click(x + 60, y + 40)
    expect(sea).to_have_url(re.compile("/cards/c0/$"))


def test_the_mouse_pans_and_zooms(sea):
    x, y = centre_first_card(sea)
    corner = sea.locator("canvas").bounding_box()
    sea.mouse.move(corner["x"] + 10, corner["y"] + 10)
    sea.mouse.down()
    sea.mouse.move(corner["x"] + 90, corner["y"] + 10, steps=3)
    sea.mouse.up()
    sea.mouse.move(x + 80, y)
    expect(sea.locator(".sea-tip")).not_to_be_empty()
    before = sea.locator("canvas").screenshot()
    sea.mouse.wheel(0, 200)
    tip_place(sea)
    assert sea.locator("canvas").screenshot() != before


def test_two_fingers_zoom(sea):
    x, y = centre_first_card(sea)
    before = tip_place(sea)
    devtools = sea.context.new_cdp_session(sea)
    for phase, half_gap in ("touchStart", 60), ("touchMove", 45), ("touchMove", 30):
        fingers = [{"x": x + 160 + side * half_gap, "y": y} for side in (-1, 1)]
        devtools.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": fingers})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    # At half the scale, the card is half as far from the point between the fingers.
    assert math.dist(tip_place(sea), before) == pytest.approx(80, abs=5)


def test_an_empty_sea_says_so(page, project):
    page.goto(f"/n/default/p/{project}/sea/")
    expect(page.get_by_role("heading", name="The sea is still empty")).to_be_visible()
