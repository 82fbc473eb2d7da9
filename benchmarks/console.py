"""Times the console's card pages on a small and a large project, with no model.

python -m benchmarks.console DATA [--database URL]
"""

import argparse
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

from benchmarks import datasets
from benchmarks.loading import Project, card_id, load_projects
from benchmarks.servers import Caller, Deployment
from benchmarks.timing import Timings

SIZES = (10, 100_000)
RUNS = 30
RARE = {"kind": "decision", "tag": "rare", "thread": "rare", "author": "rare", "pinned": "true"}
FILTERS = [
    *(f"{name}={value}" for name, value in RARE.items()),
    *("state=archived", "state=expired", "state=any", "tag=absent", "author=benchmark"),
    "kind=fact&author=benchmark&tag=rare",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the `scale` set")
    parser.add_argument("--database", default="", help="the URL of an empty MySQL database")
    arguments = parser.parse_args()
    cards = datasets.load(arguments.data, "scale").cards
    settings = {"MEMSEA_DATABASE_URL": arguments.database} if arguments.database else {}
    timings = Timings()

    with (
        tempfile.TemporaryDirectory() as home,
        Deployment(Path(home), MEMSEA_MODEL="off", **settings) as server,
    ):
        caller = Caller(server.url, server.token("benchmark"))
        rare_caller = Caller(server.url, server.token("rare"))
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.open(server.run("login-link", "--user", "admin").stdout.strip())
        for size in SIZES:
            load_projects(caller, [Project("scale", f"p{size}", cards[:size], [])], Timings())
            # The oldest card, which a scan from the newest reaches last.
            oldest = {"text": "Rare", "occurred_at": "1990-01-01", "pinned": True, "tags": ["rare"]}
            rare_caller.call(f"p{size}", "cards", oldest | {"kind": "decision", "thread": "rare"})
            for run in range(RUNS):
                card = run * 997 % size
                words = urllib.parse.urlencode({"q": " ".join(cards[card]["text"].split()[:4])})
                pages = {
                    "list": "",
                    "list, a later page": f"?after={card_id(card)}",
                    **{f"list, {each}": f"?{each}" for each in FILTERS},
                    "search": f"?{words}",
                    "search, for letters that no card has": "?q=zqxj",
                    "one card": f"cards/{card_id(card)}/",
                }
                for name, route in pages.items():
                    with timings.measure(f"{size:,} cards: {name}"):
                        browser.open(f"{server.url}/n/default/p/p{size}/{route}").read()
    print(timings.table())


if __name__ == "__main__":
    main()
