"""Reads a card's earlier versions from the server."""

from collections.abc import Callable
from urllib.parse import parse_qsl, urlsplit

from memsea.client.account import Account
from memsea.client.transport.server import project_path
from memsea.core.types import Json


def read_history(
    account: Account,
    project: str,
    card_id: str,
    is_last: Callable[[Json], bool],
    *,
    deadline: float,
) -> list[Json]:
    """The versions from the newest back to the one that `is_last` accepts, or else all."""
    path, versions = project_path(project, "cards", card_id, "revisions"), []
    query: Json = {}
    while True:
        page = account.call("GET", path, query=query, expect="results", deadline=deadline)
        for version in page["results"]:
            versions.append(version)
            if is_last(version):
                return versions
        if not page["next"]:
            return versions
        query = dict(parse_qsl(urlsplit(page["next"]).query))
