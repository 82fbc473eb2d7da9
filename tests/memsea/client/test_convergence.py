"""Three clients, with outages and lost replies, must end up agreeing with the server."""

import itertools

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from memory.models import Revision
from memsea.client.offline import OfflineReader
from memsea.core.errors import Conflict, Forgotten, NotFound, Unavailable

CLIENTS = st.integers(0, 2)
PICK = st.integers(0, 3)
FATES = st.lists(st.sampled_from([None, "lost request", "lost reply", 500, 429]), max_size=3)


def test_replicas_converge_and_nothing_is_lost_or_revived(network, agent):
    numbers = itertools.count()
    seen = set()

    class Team(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            network.mend()
            self.project = f"run{next(numbers)}"
            self.clients = [network.client() for _ in range(3)]
            self.ids = ["shared"]
            agent.add("start", id="shared", project=self.project)
            for memory in self.clients:
                memory.sync(projects=[self.project])
            self.accepted = {}  # text: (card id, client, whether the server acknowledged it)
            self.forgotten = set()

        def write(self, client, fates, action, text=None):
            network.fates[:] = fates
            try:
                reply = action(self.clients[client])
            except (Conflict, Forgotten, NotFound, Unavailable):
                return None
            seen.add(reply["sync_status"])
            if text:
                self.accepted[text] = reply["id"], client, reply["sync_status"] == "synced"
            return reply

        def known(self, client, pick):
            """A card as this client last saw it, which may be long out of date."""
            replica = self.clients[client].account.replica
            cards = filter(None, (replica.card(self.project, name) for name in self.ids))
            live = [card for card in cards if "text" in card]
            return live[pick % len(live)] if live else None

        @rule(client=CLIENTS, fates=FATES, supersede=st.none() | PICK)
        def add(self, client, fates, supersede):
            fields = {"text": f"text {next(numbers)}"}
            if supersede is not None and (old := self.known(client, supersede)):
                fields["supersedes"] = [{"id": old["id"], "version": old["version"]}]
            card = self.write(
                client, fates, lambda it: it.add(self.project, fields), fields["text"]
            )
            self.ids.append(card["id"])

        @rule(client=CLIENTS, fates=FATES, pick=PICK)
        def edit(self, client, fates, pick):
            if card := self.known(client, pick):
                fields = {"text": f"text {next(numbers)}", "expected_version": card["version"]}
                self.write(
                    client,
                    fates,
                    lambda it: it.edit(self.project, card["id"], fields),
                    fields["text"],
                )

        @rule(client=CLIENTS, fates=FATES, pick=PICK)
        def forget(self, client, fates, pick):
            if not (card := self.known(client, pick)):
                return
            name = card["id"]
            reply = self.write(
                client, fates, lambda it: it.forget(self.project, name, card["version"])
            )
            if reply and reply["sync_status"] == "synced":
                self.forgotten.add(name)
            if reply:  # forgetting gives up this client's unsent words
                unsent = (name, client, False)
                self.accepted = {text: by for text, by in self.accepted.items() if by != unsent}

        @rule(clients=st.permutations(range(3)), fates=FATES, pick=PICK, forgets=st.booleans())
        def race_for_one_card(self, clients, fates, pick, forgets):
            (self.forget if forgets else self.edit)(client=clients[0], fates=fates, pick=pick)
            self.edit(client=clients[1], fates=[], pick=pick)

        @rule(client=CLIENTS)
        def lose_or_regain_the_network(self, client):
            network.down ^= {self.clients[client].account.config.token}

        @rule(client=CLIENTS, fates=FATES)
        def sync(self, client, fates):
            network.fates[:] = fates
            self.clients[client].sync(projects=[self.project])

        def teardown(self):
            network.mend()
            for memory in self.clients * 3:
                memory.sync(projects=[self.project])
            feed = agent.ok("GET", "changes/", project=self.project)["results"]
            tombstones = {card["id"] for card in feed if card["state"] == "forgotten"}
            live = {card["id"]: card for card in feed if "text" in card}
            assert not self.forgotten & live.keys()

            written = Revision.objects.filter(card__store__project__name=self.project)
            history = list(written.exclude(action="supersede").values_list("text", flat=True))
            for text, (name, client, acknowledged) in self.accepted.items():
                outbox = self.clients[client].account.replica.outbox
                kept = [each for each in outbox.all() if each.fields.get("text") == text]
                if name in tombstones:
                    assert (history.count(text), kept) == (0, [])
                else:
                    assert history.count(text) + len(kept) == 1
                    assert not (acknowledged and kept)

            for memory in self.clients:
                replica = memory.account.replica
                assert not replica.outbox.ready(due_by=float("inf"), limit=1)
                for name in {each.card_id for each in replica.outbox.all()}:
                    memory.discard(self.project, name)
                shown = OfflineReader(replica, [self.project]).cards({"state": "any", "limit": 200})
                assert {card["id"]: card for card in shown["results"]} == live

    run_state_machine_as_test(
        Team,
        settings=settings(
            derandomize=True,
            database=None,
            deadline=None,
            max_examples=30,
            stateful_step_count=30,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert {"synced", "pending", "conflict", "rejected"} <= seen
