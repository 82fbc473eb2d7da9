from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.test import Client

from accounts.links import login_links
from accounts.throttling import login_throttle
from infra import counters
from infra.runtime import runtime
from memsea.core.errors import RateLimited
from tests.console.conftest import signed_in_as

PASSWORD = "tide-pool-lantern"
ACCOUNT = "/n/default/account/"


def twice(password, prefix="new_"):
    return {f"{prefix}password1": password, f"{prefix}password2": password}


def is_signed_in(client):
    return client.get(ACCOUNT).status_code == 200


def sign_in(password, username="admin", address="192.0.2.1", **more):
    form = {"username": username, "password": password, **more}
    return Client().post("/sign-in/", form, REMOTE_ADDR=address)


@pytest.fixture
def admin(agent):
    user = User.objects.get(username="admin")
    user.set_password(PASSWORD)
    user.save()
    return user


def test_signing_in_and_out(admin):
    assert "is wrong" in sign_in("other").text
    client = sign_in(PASSWORD).client
    assert client.get("/sign-out/").status_code == 405
    assert is_signed_in(client)
    client.post("/sign-out/")
    assert not is_signed_in(client)


@pytest.mark.parametrize(
    ("asked", "given"),
    [(ACCOUNT, ACCOUNT), ("https://example.com/", "/"), ("//example.com", "/"), ("", "/")],
)
def test_next_stays_on_this_server(admin, asked, given):
    assert sign_in(PASSWORD, next=asked).url == given


@pytest.mark.parametrize("username", ["admin", "nobody"])
def test_a_name_is_throttled_from_every_address_whether_or_not_it_exists(admin, username):
    for attempt in range(login_throttle.FAILURES_PER_NAME):
        assert sign_in("guess", username, f"192.0.2.{attempt}").status_code == 200
    refused = sign_in(PASSWORD, f" {username} ", "198.51.100.1")
    assert (refused.status_code, "15 minutes" in refused.text) == (429, True)
    assert 0 < int(refused["Retry-After"]) <= login_throttle.WINDOW_SECONDS
    assert not is_signed_in(refused.client)


@pytest.mark.parametrize("address", ["192.0.2.7", "2001:db8::{}"])
def test_an_address_is_throttled_across_names(admin, monkeypatch, address):
    monkeypatch.setattr(login_throttle, "FAILURES_PER_ADDRESS", 3)
    for attempt in range(3):
        assert sign_in(PASSWORD, address=address.format(attempt)).status_code == 302
        sign_in("guess", f"user{attempt}", address.format(attempt))
    assert sign_in(PASSWORD, address=address.format(9)).status_code == 429
    assert sign_in(PASSWORD, address="2001:db8:1::1").status_code == 302


def test_a_throttled_name_does_not_use_up_its_address(admin, monkeypatch):
    monkeypatch.setattr(login_throttle, "FAILURES_PER_NAME", 1)
    monkeypatch.setattr(login_throttle, "FAILURES_PER_ADDRESS", 2)
    assert [sign_in("guess", "other").status_code for _ in range(3)] == [200, 429, 429]
    assert sign_in(PASSWORD).status_code == 302


def test_parallel_guesses_cannot_pass_the_limit(fresh_process):
    def is_checked(_):
        with (
            pytest.raises((RateLimited, ValueError)) as raised,
            login_throttle.limited("admin", "::1"),
        ):
            raise ValueError("wrong password")
        return raised.type is ValueError

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(is_checked, range(40))) == login_throttle.FAILURES_PER_NAME


def test_ended_windows_are_dropped(fresh_process, settings):
    settings.MEMSEA_REDIS_URL = ""
    counters.add("kept", window_seconds=60)
    for number in range(2 * counters.SWEEP_AT):
        counters.add(str(number), window_seconds=0)
    assert len(runtime[counters.InMemoryCounters]) <= counters.SWEEP_AT
    assert counters.add("kept", window_seconds=60).total == 2


def test_a_login_link_rescues_a_throttled_user_who_forgot_the_password(admin, client, monkeypatch):
    monkeypatch.setattr(login_throttle, "FAILURES_PER_NAME", 1)
    assert [sign_in("guess").status_code for _ in range(2)] == [200, 429]
    client.get(login_links.create(admin, ""))
    client.post(ACCOUNT, twice("another-long-one"))
    assert sign_in("another-long-one").status_code == 302
    monkeypatch.setattr(login_links, "LIFETIME", login_links.LIFETIME * 0)
    assert "old_password" in client.get(ACCOUNT).context["form"].fields


def test_the_admin_site_has_no_sign_in_of_its_own(admin, client):
    client.post("/admin/login/", {"username": "admin", "password": PASSWORD})
    assert not is_signed_in(client)
    assert client.get("/admin/auth/", follow=True).context["next"] == "/admin/auth/"


def test_a_member_who_is_not_staff_is_not_sent_round_in_circles(editor):
    assert "may need another account" in editor.get("/admin/", follow=True).text


def test_a_user_without_a_password_sets_one(editor):
    assert "too common" in editor.post(ACCOUNT, twice("password123")).text
    editor.post(ACCOUNT, twice(PASSWORD))
    assert is_signed_in(editor)
    assert sign_in(PASSWORD, "second").status_code == 302


def test_a_change_needs_the_old_password_and_signs_other_browsers_out(admin):
    here, elsewhere = signed_in_as("admin"), signed_in_as("admin")
    here.post(ACCOUNT, twice("another-long-one"))
    assert is_signed_in(elsewhere)
    here.post(ACCOUNT, twice("another-long-one") | {"old_password": PASSWORD})
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)


def test_the_old_password_cannot_be_guessed_freely(admin, monkeypatch):
    monkeypatch.setattr(login_throttle, "FAILURES_PER_NAME", 1)
    client, form = signed_in_as("admin"), twice("another-long-one") | {"old_password": "guess"}
    assert [client.post(ACCOUNT, form).status_code for _ in range(2)] == [200, 429]


def test_dead_ends_explain_themselves(admin):
    client = Client(enforce_csrf_checks=True)
    missing, forged = client.get("/no/such/page/"), client.post("/sign-in/")
    assert (missing.status_code, "No page has this address" in missing.text) == (404, True)
    assert (forged.status_code, "Nothing was changed" in forged.text) == (403, True)
