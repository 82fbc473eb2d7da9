"""The client's types have the fields of the replies that they stand for."""

import subprocess
import sys

import pytest

from api.rest import schemas
from memsea.client import types
from memsea.core import cards


@pytest.mark.parametrize(
    ("own", "servers"),
    [
        (types.Card, cards.Card),
        (types.Tombstone, cards.Tombstone),
        (types.Revision, schemas.Revision),
        (types.Identity, schemas.Identity),
        (types.Changes, schemas.Changes),
        (types.Block, schemas.Context),
    ],
)
def test_the_fields_are_the_servers(own, servers):
    assert set(own.__annotations__) == set(servers.__struct_fields__)


def test_the_hook_starts_without_slow_imports():
    code = "import sys, memsea.hooks.respond; print({'msgspec', 'dateutil'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
