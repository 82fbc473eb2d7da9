"""What the features of one store share. A feature is a name and a way to take its times."""

from collections.abc import Callable
from typing import Any

from benchmarks.loading import card_id
from benchmarks.servers import MODEL_SECONDS
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.measuring import Action, timed, times
from benchmarks.speed.stores import PROJECT, Server, run_command

Feature = tuple[str, Callable[[], list[float]]]

REQUESTS = 30


class Visit:
    """One store's server, and the inputs to try on it."""

    def __init__(self, server: Server, corpus: Corpus, size: int):
        self.server, self.corpus, self.size = server, corpus, size
        self.caller, self.client = server.caller(), server.client()
        self.caller.connection.timeout = MODEL_SECONDS

    def call(self, route: str, body: Any = None) -> Any:
        return self.caller.call(PROJECT, route, body)

    def command(self, *arguments: object, **options: Any) -> str:
        self.caller.connection.close()  # The server would drop it during a long command.
        return run_command(self.client, *arguments, **options)

    def ids(self, count: int) -> list[str]:
        return [card_id(number * self.size // count) for number in range(count)]

    def prompts(self, count: int) -> list[str]:
        return self.corpus.answerable(count, self.size)

    def each(
        self, action: Action, inputs: Callable[[int], list[str]], count: int = REQUESTS
    ) -> Callable[[], list[float]]:
        """The first call warms up. Writes are embedded before the next feature is timed."""

        def take() -> list[float]:
            taken = times(action, inputs(count + 1))[1:]
            self.caller.wait_until_embedded(PROJECT)
            return taken

        return take

    def again(self, action: Callable[[], object], count: int = 10) -> Callable[[], list[float]]:
        return lambda: [timed(action) for _ in range(count + 1)][1:]


def once(action: Callable[..., object], *arguments: object) -> Callable[[], list[float]]:
    return lambda: [timed(action, *arguments)]
