"""What people do to the files, while the server is there."""

import os
import shutil
import sys

import pytest

from memsea.folder import links, service
from memsea.folder.disk import directory
from memsea.folder.sync import scan
from tests.memsea.client.test_writes import SECRET
from tests.memsea.folder.conftest import Folder, stored


def test_cards_become_files_and_follow_the_server(agent, folder, card):
    assert folder.read("pager.md").endswith("version: 1\n---\nThe pager rotates on Mondays\n")
    folder.change("pager.md", "version: 1\n", "version: 1\naliases:\n  - rota\n")
    agent.edit(card, text="The pager rotates on Fridays")
    agent.add("Reserved on Windows", id="con")
    assert folder.sync().summary == "2 files written."
    assert "version: 2\naliases:\n  - rota\n---\nThe pager rotates on F" in folder.read("pager.md")
    agent.ok("POST", "cards/con/archive/")
    assert folder.names() == ["_con.md", "pager.md"]
    folder.sync()
    assert folder.names() == ["pager.md"]


@pytest.mark.parametrize("settled", [0, directory.SETTLED_NANOSECONDS])
def test_an_edit_is_one_version_and_its_file_is_left_alone(
    agent, folder, card, settled, monkeypatch
):
    monkeypatch.setattr(directory, "SETTLED_NANOSECONDS", settled)
    for version, (old, new) in enumerate([("Mondays", "Sundays"), ("[ops]", "ops, 运维")], 2):
        folder.change("pager.md", old, new)
        before = folder.snapshot()
        for _ in range(5):
            folder.sync()
        assert (folder.snapshot(), stored(agent)["version"]) == (before, version)
    assert stored(agent)["tags"] == ["ops", "运维"]


def test_a_pin_can_be_ticked_and_unticked(agent, folder, card):
    for old, new in ("false", "true"), ("true", "false"):
        folder.change("pager.md", old, new)
        assert folder.sync().summary == "1 card updated."


def test_a_file_without_a_header_stays_so_through_an_editors_save_and_a_rename(agent, folder):
    folder.save("值班 (1).MD", "\ufeffCall Ana\r\n")
    before = folder.snapshot()
    folder.sync()
    assert folder.snapshot() == before
    (first,) = agent.ok("GET", "cards/")["results"]
    for name in ".pager.md.swp", ".#pager.md", "pager.md~", "~$pager.md", "pager.md.tmp":
        folder.save(name, "Call Bo")
    (folder.cards / "pager.md.tmp").replace(folder.cards / "值班 (1).MD")
    folder.sync()
    (folder.cards / "值班 (1).MD").rename(folder.cards / "pager.md")
    assert folder.sync().summary == "Nothing changed."
    assert agent.listed() == ["Call Bo"]
    assert (stored(agent, first["id"])["version"], folder.read("pager.md")) == (2, "Call Bo")


def test_line_ends_and_a_byte_order_mark_change_nothing(agent, folder, card):
    folder.save("pager.md", "\ufeff" + folder.read("pager.md").replace("\n", "\r\n"))
    before = folder.snapshot()
    assert folder.sync().summary == "Nothing changed."
    assert (folder.snapshot(), stored(agent)["version"]) == (before, 1)


def test_a_change_on_both_sides_keeps_both(agent, folder, card):
    folder.change("pager.md", "Mondays", "Tuesdays")
    agent.edit(card, text="Fridays")
    assert folder.sync().conflicts == 1
    assert folder.texts() == agent.listed() == ["Fridays"]
    assert folder.texts("conflicts") == ["The pager rotates on Tuesdays"]


@pytest.mark.parametrize("side", ["file", "server"])
def test_an_old_file_from_git_is_a_conflict(agent, folder, card, side):
    committed = folder.read("pager.md")
    if side == "file":
        folder.change("pager.md", card["text"], "Fridays")
    else:
        agent.edit(card, text="Fridays")
    folder.sync()
    folder.save("pager.md", committed)
    folder.sync()
    assert (folder.texts(), stored(agent)["version"]) == (["Fridays"], 2)
    assert folder.texts("conflicts") == [card["text"]]
    folder.change("pager.md", "Fridays", card["text"])
    assert folder.sync().updated == 1


def test_a_removed_file_archives_its_card_until_it_returns(agent, folder, card):
    text = folder.read("pager.md")
    (folder.cards / "pager.md").unlink()
    folder.sync()
    assert (stored(agent)["state"], folder.names()) == ("archived", [])
    folder.save("pager.md", text.replace("Mondays", "Fridays"))
    assert folder.sync().summary == "1 card updated, 1 card restored."
    assert agent.listed() == ["The pager rotates on Fridays"]


def test_a_removal_does_not_archive_what_its_author_has_not_seen(agent, folder, card):
    (folder.cards / "pager.md").unlink()
    agent.edit(card, text="Fridays")
    folder.sync()
    assert folder.texts() == agent.listed() == ["Fridays"]


def test_an_old_file_does_not_undo_an_archive_by_someone_else(agent, folder, card):
    text = folder.read("pager.md")
    agent.ok("POST", "cards/pager/archive/")
    folder.sync()
    folder.save("pager.md", text)
    folder.sync()
    assert (agent.listed(), folder.names(), folder.texts("conflicts")) == ([], [], [card["text"]])


@pytest.mark.parametrize(
    "remove", [shutil.rmtree, lambda cards: [*map(os.remove, cards.iterdir())]]
)
@pytest.mark.parametrize(("answer", "left"), [("archive", 0), ("restore", 4)])
def test_a_missing_folder_or_a_mass_removal_waits_for_an_answer(
    agent, folder, remove, answer, left
):
    for number in range(4):
        agent.add(f"Card {number}")
    folder.sync()
    remove(folder.cards)
    assert (folder.sync().missing, len(agent.listed())) == (4, 4)
    assert "--missing archive" in links.all_links()[0].report.stopped
    assert not folder.sync(missing=answer).stopped
    assert len(agent.listed()) == len(folder.names()) == left


@pytest.mark.parametrize(
    ("removed", "tracked", "stops"),
    [(1, 1, False), (2, 2, True), (2, 3, False), (6, 12, False), (7, 12, True), (10, 999, True)],
)
def test_what_counts_as_a_mass_removal(removed, tracked, stops):
    assert scan.is_mass_removal(removed, tracked) == stops


@pytest.mark.parametrize("own", ["aliases: [rota]", "# ask Ana"])
def test_a_files_own_lines_return_with_its_card(agent, folder, card, own):
    folder.change("pager.md", "version: 1\n", f"version: 1\n{own}\n")
    (folder.cards / "pager.md").chmod(0o600)
    mode = (folder.cards / "pager.md").stat().st_mode
    agent.ok("POST", "cards/pager/archive/")
    folder.sync()
    assert [copy.stat().st_mode for copy in folder.root.glob("conflicts/*")] == [mode]
    agent.ok("POST", "cards/pager/restore/")
    assert folder.sync().summary == "1 file written."
    assert f"version: 3\n{own}\n---" in folder.read("pager.md")


def test_files_in_a_subfolder_are_reported(folder):
    for name in "ops", "archive", ".trash":
        (folder.cards / name).mkdir()
        folder.save(f"{name}/note.md", "Note")
    (note,) = folder.sync().notes
    assert note.startswith("ops/ is not synced")


def test_notes_from_the_background_wait_for_a_person(agent, folder, home):
    for name in "kept", "Quokka":
        folder.save(f"{name}.md", f"{name} {SECRET}")
    folder.sync(is_interactive=False, is_shown=False)
    agent.forget(next(c for c in agent.ok("GET", "cards/")["results"] if "Quokka" in c["text"]))
    folder.sync(is_interactive=False, is_shown=False)
    assert b"Quokka" not in b"".join(path.read_bytes() for path in home.glob("folders/*"))
    (note,) = folder.sync().notes
    assert (note.startswith("kept.md: a secret was masked"), folder.sync().notes) == (True, [])


def test_renaming_every_file_is_no_removal(agent, folder, card):
    folder.save("plain.md", "No header")
    folder.sync()
    for name in folder.names():
        (folder.cards / name).rename(folder.cards / f"new {name}")
    assert folder.sync().summary == "Nothing changed."
    agent.edit(card, text="Fridays")
    folder.sync()
    assert folder.names() == ["new pager.md", "new plain.md"]
    assert folder.read("new pager.md").endswith("Fridays\n")


def test_a_copied_file_becomes_a_card_of_its_own_once_it_is_edited(agent, folder, card):
    folder.save("a copy.md", folder.read("pager.md"))
    assert (len(folder.sync().notes), folder.sync().notes, len(agent.listed())) == (1, [], 1)
    for old, new in ("Mondays", "Tuesdays"), ("Tuesdays", "Sundays"):
        folder.change("a copy.md", old, new)
        folder.sync()
    (folder.cards / "a copy.md").rename(folder.cards / "weekend.md")
    assert folder.sync().summary == "Nothing changed."
    assert sorted(agent.listed()) == [card["text"], "The pager rotates on Sundays"]
    assert stored(agent)["version"] == 1


def test_a_forgotten_card_leaves_and_no_old_copy_brings_it_back(agent, folder, card, home):
    copies = {"pager.md": folder.read("pager.md"), "one.md": "Quokka one", "two.md": "Quokka two"}
    for text in "Quokka one", "Quokka two":
        folder.save("note.md", text)
        folder.sync()
    folder.change("pager.md", "Mondays", "Quokka days")
    agent.edit(card, text="Quokka")
    assert folder.sync().conflicts == 1
    assert b"Quokka" not in b"".join(path.read_bytes() for path in home.glob("folders/*"))
    for each in agent.ok("GET", "cards/")["results"]:
        agent.forget(each)
    folder.sync()
    assert [*folder.root.rglob("*.md")] == []
    for name, text in copies.items():
        folder.save(name, text)
    folder.save("note.md", "Another note under the same name")
    folder.sync()
    assert folder.texts() == agent.listed() == ["Another note under the same name"]
    assert folder.texts("conflicts") == []


@pytest.mark.parametrize("header", ["", "---\nid: note\n---\n"])
def test_an_old_copy_is_known_after_its_card_was_archived_and_then_forgotten(agent, folder, header):
    for text in "Quokka one", "Quokka two":
        folder.save("note.md", header + text)
        folder.sync()
    (card,) = agent.ok("GET", "cards/")["results"]
    archived = agent.ok("POST", f"cards/{card['id']}/archive/")
    for step in lambda: None, lambda: agent.forget(archived):
        step()
        folder.sync()
        folder.save("note.md", header + "Quokka two")
        assert (folder.sync().problems, agent.listed(), folder.names()) == ([], [], [])
    assert folder.texts("conflicts") == []


def test_a_forget_reaches_conflicts_while_the_cards_are_missing(agent, folder, card):
    folder.change("pager.md", "Mondays", "Tuesdays")
    edited = agent.edit(card, text="Fridays")
    assert folder.sync().conflicts == 1
    shutil.rmtree(folder.cards)
    agent.forget(edited)
    assert folder.sync(is_interactive=False).stopped
    assert folder.texts("conflicts") == []


def test_new_text_under_a_forgotten_id_is_not_erased(agent, folder, card):
    agent.forget(card)
    folder.sync()
    folder.save("pager.md", "---\nid: pager\n---\nNew words")
    assert "another id" in folder.sync().problems[0]
    assert (folder.texts(), agent.listed()) == (["New words"], [])


def test_an_old_copy_beside_its_renamed_file_is_no_new_card(agent, folder, card):
    folder.save("plain.md", "Plain on Mondays")
    folder.sync()
    for name in folder.names():
        committed = folder.read(name)
        folder.change(name, "Mondays", "Fridays")
        folder.sync()
        (folder.cards / name).rename(folder.cards / f"new {name}")
        folder.sync()
        folder.save(name, committed)
        assert folder.sync().summary == "Nothing changed."


def test_a_forget_does_not_take_another_note_that_has_the_same_name(agent, folder):
    folder.save("todo.md", "Old")
    folder.sync()
    agent.forget(agent.ok("GET", "cards/")["results"][0])
    folder.save("todo.md", "New")
    assert "rename it" in folder.sync().problems[0]
    (folder.cards / "todo.md").rename(folder.cards / "later.md")
    folder.sync()
    assert agent.listed() == ["New"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "pager.md: it has no text"),
        ("\n值班".encode("gbk"), "pager.md:2: it is not UTF-8"),
        (b"<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", "pager.md:1: a merge conflict"),
        (b"x" * 40_000, "pager.md: text: expected str of length <= 32000"),
        (b"x" * 2_000_000, "pager.md: it is over 1 MB"),
    ],
    ids=["empty", "gbk", "markers", "long", "huge"],
)
def test_an_unreadable_file_is_named_and_left_alone(agent, folder, card, content, cause):
    (folder.cards / "pager.md").write_bytes(content)
    folder.save("other.md", "Other")
    agent.edit(card, text="Fridays")
    (problem,) = folder.sync().problems
    assert problem.startswith(cause)
    assert (folder.cards / "pager.md").read_bytes() == content
    assert sorted(agent.listed()) == ["Fridays", "Other"]


def test_a_named_encoding_is_for_the_files_that_are_not_utf_8(agent, folder):
    (folder.cards / "old.md").write_bytes("旧的".encode("gbk"))
    folder.save("new.md", "新的")
    service.link(folder.memory, "kiln", folder.root, encoding="gbk")
    folder.sync()
    assert sorted(agent.listed()) == ["新的", "旧的"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are not Unicode")
def test_links_are_not_followed_and_any_name_will_do(agent, folder, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text("Outside")
    (folder.cards / "pager.md").symlink_to(outside)
    folder.save(os.fsdecode(b"\xff\n.md"), "Odd")
    folder.save(os.fsdecode(b"\xfe.md"), "")
    agent.add("Pager", id="pager")
    assert len(folder.sync().problems) == 2
    assert (outside.read_text(), sorted(agent.listed())) == ("Outside", ["Odd", "Pager"])


def test_a_secret_stays_in_its_file(agent, folder, card, home):
    folder.change("pager.md", "Mondays", f"{SECRET} <private>my words</private>")
    assert "masked" in folder.sync().notes[0]
    assert agent.listed() == ["The pager rotates on [redacted] [private_omitted]"]
    assert SECRET.encode() not in b"".join(path.read_bytes() for path in home.glob("folders/*"))
    agent.edit(stored(agent), pinned=True)
    folder.sync()
    assert "my words" in folder.texts("conflicts")[0]


def test_a_save_during_a_sync_is_not_overwritten(agent, folder, card, monkeypatch):
    agent.edit(card, text="Fridays")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copymode", lambda *_: folder.change("pager.md", "Mon", "Sun"))
        folder.sync()
    assert folder.names() == ["pager.md"]
    folder.sync()
    assert folder.texts("conflicts") == ["The pager rotates on Sundays"]


def test_a_clone_adopts_what_matches_and_keeps_what_is_stale(agent, folder, card, network):
    stale = agent.add("Stale", id="stale")
    folder.save("plain.md", "First words")
    folder.sync()
    folder.save("plain.md", "Second words")
    folder.sync()
    shutil.copytree(folder.root, root := folder.root.with_name("clone"))
    agent.edit(stale, text="Fresh")
    clone = Folder(network.client(), root)
    clone.change("pager.md", "Mondays", "Fridays")
    clone.sync()
    folder.sync()
    assert clone.names() == ["pager.md", "plain.md", "stale.md"]
    expected = ["Fresh", "Second words", "The pager rotates on Fridays"]
    assert clone.texts() == folder.texts() == sorted(agent.listed()) == expected
    assert clone.texts("conflicts") == ["Stale"]
