import pytest

from memsea.core.formats.card_file import read_card_file
from memsea.folder import links, service
from memsea.folder.sync import runner
from tests.memsea.client.conftest import home, network  # noqa: F401


class Folder:
    """A linked folder, and a person who works in it."""

    def __init__(self, memory, root, project="kiln"):
        memory.via = links.VIA
        self.memory, self.root, self.cards = memory, root, root / "cards"
        service.link(memory, project, root)

    def sync(self, **options):
        return service.sync(self.memory, self.root, **options).report

    def save(self, name, text):
        (self.cards / name).write_bytes(text.encode())

    def read(self, name):
        return (self.cards / name).read_bytes().decode()

    def change(self, name, old, new):
        assert old in self.read(name)
        self.save(name, self.read(name).replace(old, new))

    def files(self):
        return [path for path in self.cards.iterdir() if path.name != ".memsea"]

    def names(self):
        return sorted(path.name for path in self.files())

    def texts(self, folder="cards"):
        files = (self.root / folder).glob("*.md")
        return sorted(read_card_file(f.read_text("utf-8"), "").fields["text"] for f in files)

    def snapshot(self):
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.files()}


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(runner, "SAVE_SECONDS", 0)


@pytest.fixture
def folder(network, tmp_path):  # noqa: F811
    return Folder(network.client(), tmp_path / "notes")


@pytest.fixture
def card(agent, folder):
    """In step with pager.md."""
    card = agent.add("The pager rotates on Mondays", id="pager", tags=["ops"])
    folder.sync()
    return card


def stored(agent, card_id="pager"):
    return agent.ok("GET", f"cards/{card_id}/")
