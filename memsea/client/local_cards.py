"""Cards that wait for consent: saved with no server, an unaccepted token or another address."""

from memsea.client.account import Account, agent_pattern, file_of, unconfirmed_pattern
from memsea.client.store import database, projection
from memsea.client.store.handover import move_outbox
from memsea.client.store.replica import Replica
from memsea.core.types import Json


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
    if account.identity:
        at_any_host = database.folder().glob(agent_pattern(account.identity, "*"))
        paths += sorted(set(at_any_host) - {account.replica.database.path})
    return [account.replica_at(path) for path in paths if path.exists()]
