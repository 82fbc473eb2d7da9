"""An editor saves what it read before Memsea replaced or removed the file."""

from contextlib import suppress

import pytest

from memsea.folder.state import StateFile
from tests.memsea.folder.conftest import stored
from tests.memsea.folder.test_servers import Crash

HEADERS = [
    "",
    "---\ntags: [ops]\n---\n",
    "---\nid: port\n---\n",
    "---\nid: port\nversion: 2\n---\n",
]


def written(agent, folder, text, header=""):
    """The card of a hand-written port.md."""
    folder.save("port.md", header + text)
    folder.sync()
    return agent.ok("GET", "cards/")["results"][0]


def changed(agent, folder, card, **fields):
    card = agent.edit(card, **fields)
    folder.sync()
    return card


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    ("first", "theirs", "mine"),
    [
        ("8080", "9090", "8080\nAsk Ana"),
        ("8080", "9090", "7070"),
        ("The port is 8080", "The port is 9090", "The port is 8080\nThe admin port is 9090"),
        ("Port 8080.", "Port 8080.\nThe owner is Ana.", "Port 8080.\nThe owner is Bo."),
        ("Port 8080\nNo TLS", "Port 8080", "Port 8080\nNo TLS\nAsk Ana"),
        ("Build\nTest\nShip", "Test\nBuild\nShip", "Build\nTest\nShip\nRest"),
        ("端口是八千", "端口是九千", "端口是八千，问小王"),
    ],
    ids=["line", "same word", "their word", "addition", "deletion", "order", "chinese"],
)
def test_a_stale_save_is_a_conflict_each_time(agent, folder, header, first, theirs, mine):
    changed(agent, folder, written(agent, folder, first, header), text=theirs)
    for _ in range(2):
        folder.save("port.md", header + mine)
        assert folder.sync().conflicts == 1
        assert (agent.listed(), folder.texts()) == ([theirs], [theirs])
    assert folder.texts("conflicts") == [mine]
    folder.change("port.md", theirs, mine)
    assert (folder.sync().updated, agent.listed()) == (1, [mine])


@pytest.mark.parametrize("header", HEADERS[:3])
@pytest.mark.parametrize("mine", ["Port 9090\nOwner Ana\nNo TLS", "Port 9090\nOwner Bo"])
def test_a_save_that_has_the_change_needs_no_header(agent, folder, header, mine):
    changed(agent, folder, written(agent, folder, "Port 8080", header), text="Port 9090\nOwner Ana")
    for text in mine, "Port 7070", "Use the socket":
        folder.save("port.md", header + text)
        assert (folder.sync().summary, agent.listed()) == ("1 card updated.", [text])


def test_a_conflict_can_be_merged_in_the_editor(agent, folder):
    agent.edit(written(agent, folder, "Port 8080"), text="Port 9090")
    for text, expected in [
        ("Port 8080\nAsk Ana", "Port 9090"),
        ("Port 8080\nAsk Ana first", "Port 9090"),
        ("Port 9090\nAsk Ana first", "Port 9090\nAsk Ana first"),
    ]:
        folder.save("port.md", text)
        folder.sync()
        assert agent.listed() == [expected]


@pytest.mark.parametrize(
    ("mine", "is_stale"),
    [
        ("The pager rotates on Mondays\nAsk Ana", True),
        ("The pager rotates on Fridays\nAsk Ana", False),
        ("The pager rotates on Sundays", False),
        ("Nobody is on call", False),
    ],
)
def test_a_header_that_memsea_wrote_can_be_stripped(agent, folder, card, mine, is_stale):
    theirs = changed(agent, folder, card, text="The pager rotates on Fridays")["text"]
    folder.save("pager.md", mine)
    assert folder.sync().conflicts == is_stale
    assert agent.listed() == [theirs if is_stale else mine]


def test_a_save_without_a_header_leaves_a_new_pin_alone(agent, folder):
    card = changed(agent, folder, written(agent, folder, "8080"), pinned=True)
    for text in "8080\nAsk Ana", "8080":
        folder.save("port.md", text)
        assert folder.sync().summary == "1 card updated."
    assert stored(agent, card["id"])["pinned"]


@pytest.mark.parametrize("fields", [{"pinned": True}, {"tags": ["ops", "web"]}, {"title": "Port"}])
def test_a_stale_header_undoes_no_field(agent, folder, fields):
    card = changed(agent, folder, written(agent, folder, "8080", HEADERS[1]), **fields)
    folder.save("port.md", HEADERS[1] + "8080\nAsk Ana")
    assert (folder.sync().conflicts, stored(agent, card["id"])["version"]) == (1, 2)


def test_a_save_is_stale_however_much_has_happened_since(agent, folder, network):
    card = changed(agent, folder, written(agent, folder, "8080"), pinned=True)
    for port in range(9090, 9099):
        card = changed(agent, folder, card, text=str(port))
    folder.change("port.md", "\n9098", "\n9098\nNo TLS")
    folder.sync()
    network.cut(folder.memory)
    folder.save("port.md", "8080\nAsk Ana")
    folder.sync()
    network.mend()
    assert (folder.sync().conflicts, agent.listed()) == (1, ["9098\nNo TLS"])


def test_a_stale_save_of_a_copied_file_leaves_its_card_alone(agent, folder, card):
    buffer = folder.read("pager.md").replace("Mondays", "Sundays")
    folder.save("copy.md", buffer)
    folder.sync()
    (copy,) = (each for each in agent.ok("GET", "cards/")["results"] if each["id"] != "pager")
    changed(agent, folder, copy, text="Fridays")
    folder.save("copy.md", buffer + "Ask Ana")
    assert (folder.sync().conflicts, sorted(agent.listed())) == (1, ["Fridays", card["text"]])


@pytest.mark.parametrize("header", HEADERS[:3])
@pytest.mark.parametrize("last", ["9090", "9191"])
def test_a_stale_save_is_detected_after_a_crash(agent, folder, header, last, monkeypatch):
    def crash(self):
        raise Crash

    card = agent.edit(written(agent, folder, "8080", header), text="9090")
    with monkeypatch.context() as patch, suppress(Crash):
        patch.setattr(StateFile, "save", crash)
        folder.sync()
    folder.sync()
    changed(agent, folder, card, text=last)
    folder.save("port.md", header + "8080\nAsk Ana")
    assert (folder.sync().conflicts, agent.listed()) == (1, [last])


@pytest.mark.parametrize("header", HEADERS)
def test_a_stale_save_does_not_bring_back_a_superseded_card(agent, folder, header):
    card = written(agent, folder, "8080", header)
    agent.add("9090", supersedes=[{"id": card["id"], "version": 1}])
    folder.sync()
    folder.save("port.md", header + "8080\nAsk Ana")
    folder.sync()
    assert (agent.listed(), folder.texts("conflicts")) == (["9090"], ["8080\nAsk Ana"])
    folder.save("port.md", "The ferry leaves at noon")
    assert folder.sync().created == 1


def test_a_stale_save_is_no_second_card_once_its_card_has_another_file(agent, folder):
    card = written(agent, folder, "8080")
    for action in "archive", "restore":
        card = agent.ok("POST", f"cards/{card['id']}/{action}/")
        folder.sync()
    changed(agent, folder, card, text="9090")
    folder.save("port.md", "8080\nAsk Ana")
    folder.sync()
    assert (agent.listed(), folder.texts("conflicts")) == (["9090"], ["8080\nAsk Ana"])


@pytest.mark.parametrize("mine", ["Quokka\n\nAsk Ana", "Ask Ana\nQuokka"])
def test_a_stale_save_does_not_bring_back_a_forgotten_card(agent, folder, mine):
    agent.forget(written(agent, folder, "Quokka"))
    folder.sync()
    folder.save("port.md", mine)
    assert "forgotten" in folder.sync().problems[0]
    assert (agent.listed(), folder.texts()) == ([], [mine])
    folder.save("port.md", "Ask Ana")
    assert folder.sync().summary == "1 card created."


def test_a_file_without_an_id_can_be_renamed_and_edited_at_once(agent, folder):
    card = written(agent, folder, "The staging port is 8080")
    (folder.cards / "port.md").unlink()
    folder.save("ferry.md", "The ferry leaves at noon")
    folder.save("staging.md", "The staging port is 9090")
    assert folder.sync().summary == "1 card created, 1 card updated."
    assert stored(agent, card["id"])["text"] == "The staging port is 9090"
    (folder.cards / "ferry.md").unlink()
    folder.save("kiln.md", "The kiln is fired at noon")
    assert folder.sync().summary == "1 card created, 1 card archived."
