import pytest
from django.contrib.auth.models import User
from django.test import Client

from accounts.models import Member

KILN = "/n/default/p/kiln/"


def signed_in_as(username):
    client = Client()
    client.force_login(User.objects.get(username=username))
    return client


@pytest.fixture
def owner(agent):
    return signed_in_as("admin")


@pytest.fixture
def editor(teammate):
    return signed_in_as("second")


@pytest.fixture
def viewer(editor):
    Member.objects.filter(user__username="second").update(role="viewer")
    return editor


@pytest.fixture
def stranger(outsider):
    return signed_in_as("third")
