"""Cards that no server has: saved with none configured, or with a token that it never accepted."""

from memsea.client import database, projection
from memsea.client.account import Account, file_of, unconfirmed_pattern
from memsea.client.http import Json
from memsea.client.replica import Replica
from memsea.client.sender import move_outbox


def listed(account: Account) -> list[Json]:
    cards: dict[tuple[str, str], Json] = {}
    for replica in _holders(account):
        for operation in replica.outbox.all():
            for touch in replica.outbox.touches_of(operation):
                name = operation.project, touch.card_id
                cards[name] = projection.apply(operation, touch, cards.get(name), replica.author)
    return [card for card in cards.values() if card.get("text")]


def upload(account: Account) -> None:
    if account.connection:
        for replica in _holders(account):
            move_outbox(replica, account.replica)


def _holders(account: Account) -> list[Replica]:
    paths = [file_of(None, None)]
    if account.connection:
        others = database.folder().glob(unconfirmed_pattern(account.connection.url, "*"))
        paths += sorted(set(others) - {file_of(account.connection, None)})
    return [account.replica_at(path) for path in paths if path.exists()]
