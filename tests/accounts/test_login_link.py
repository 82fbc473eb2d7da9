from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from accounts.models import LoginLink


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSEA_HOME", str(tmp_path))


def login_link(*arguments):
    """The link, and what was said beside it."""
    link, said = StringIO(), StringIO()
    call_command("login_link", *arguments, stdout=link, stderr=said)
    return link.getvalue().removesuffix("\n"), said.getvalue()


def signed_in_by(link, client):
    return client.get(link, follow=True).context["user"].username


def test_the_only_user_needs_no_naming(teammate, client):
    User.objects.filter(username="second").update(is_active=False)
    link, said = login_link()
    assert (signed_in_by(link, client), "admin, a superuser" in said) == ("admin", True)


def test_one_of_several_users_must_be_named(teammate, client):
    with pytest.raises(CommandError, match=r"--user.*admin, second"):
        login_link()
    assert not LoginLink.objects.exists()
    link, said = login_link("--user", "second")
    assert (signed_in_by(link, client), "signs in as second." in said) == ("second", True)


@pytest.mark.parametrize("page", ["/sign-in/", "/login/spent/"])
def test_pages_give_the_command_that_names_a_user(db, client, page):
    assert "memsea login-link --user NAME" in client.get(page).text
