"""Times the console's card pages on a small and a large project, with no model.

python -m benchmarks.console DATA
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the `scale` set")
    cards = datasets.load(parser.parse_args().data, "scale").cards
    timings = Timings()

    with (
        tempfile.TemporaryDirectory() as home,
        Deployment(Path(home), MEMSEA_MODEL="off") as server,
    ):
        caller = Caller(server.url, server.token("benchmark"))
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.open(server.run("login-link").stdout.strip())
        for size in SIZES:
            load_projects(caller, [Project("scale", f"p{size}", cards[:size], [])], Timings())
            for run in range(RUNS):
                card = run * 997 % size
                words = urllib.parse.urlencode({"q": " ".join(cards[card]["text"].split()[:4])})
                pages = {
                    "list": "",
                    "list, a later page": f"?after={card_id(card)}",
                    "list, by a tag that no card has": "?tag=absent",
                    "search": f"?{words}",
                    "one card": f"cards/{card_id(card)}/",
                }
                for name, route in pages.items():
                    with timings.measure(f"{size:,} cards: {name}"):
                        browser.open(f"{server.url}/n/default/p/p{size}/{route}").read()
    print(timings.table())


if __name__ == "__main__":
    main()
