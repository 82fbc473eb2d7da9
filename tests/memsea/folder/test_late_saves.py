"""Saves that arrive while Memsea replaces or removes a file, or afterwards through a descriptor."""

import errno
import os
import sys
import time
from contextlib import suppress

import pytest

from memsea.core.errors import Conflict
from memsea.folder import service
from memsea.folder.disk import syscalls
from memsea.folder.export import export_folder
from tests.memsea.folder.conftest import stored
from tests.memsea.folder.test_servers import Crash

pytestmark = pytest.mark.skipif(os.name == "nt", reason="an open file cannot be renamed there")


@pytest.fixture(params=["native", "plain"])
def system(request, monkeypatch):
    """A plain file system cannot exchange names, link, or tell whether a file is open."""

    def unsupported(*arguments, **options):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "plain":
        monkeypatch.setattr(syscalls, "exchange", lambda *paths: False)
        monkeypatch.setattr(os, "link", unsupported)
        monkeypatch.setattr("fcntl.fcntl", unsupported)


@pytest.fixture(params=["folder", "export"])
def update(request, agent, folder, card):
    if request.param == "folder":
        return folder.sync
    service.unlink(folder.root)
    return lambda: export_folder(folder.memory, "kiln", folder.root)


@pytest.fixture(params=["edit", "archive"])
def expected(request, agent, card, update):
    """The texts that the files should have after an agent's change."""
    if request.param == "edit":
        agent.edit(card, text="Fridays")
    else:
        agent.ok("POST", "cards/pager/archive/")
    return agent.listed()


def everything_in(folder):
    return "".join(path.read_text() for path in folder.root.rglob("*") if path.is_file())


def at_step(patch, step, action):
    """Run `action` just before one of the calls that change a name in the file system."""
    countdown = iter(range(step, -1000, -1))

    def preceded(original):
        def wrapped(*arguments, **options):
            if "notes" in str(arguments[0]) and next(countdown) == 0:
                action()
            return original(*arguments, **options)

        return wrapped

    for owner, name in (os, "rename"), (os, "link"), (os, "unlink"), (syscalls, "exchange"):
        patch.setattr(owner, name, preceded(getattr(owner, name)))


@pytest.mark.parametrize("mode", ["a", "r+"])
def test_what_is_written_through_an_open_file_is_kept(
    agent, folder, system, update, expected, mode
):
    with (folder.cards / "pager.md").open(mode) as stream:
        update()
        update()
        assert (folder.texts(), folder.texts("conflicts")) == (expected, [])
        if mode == "r+":
            stream.truncate()
            update()
        for line in "Ask Ana\n", "Or Bo\n":
            stream.write(line)
            stream.flush()
            update()
    (kept,) = folder.texts("conflicts")
    assert kept.endswith("Ask Ana\nOr Bo")
    assert folder.texts() == agent.listed() == expected


@pytest.mark.parametrize("style", ["in place", "rename"])
def test_a_save_just_before_the_file_is_moved_is_kept(
    agent, folder, system, update, expected, style, monkeypatch
):
    path, saves = folder.cards / "pager.md", [folder.read("pager.md") + "Ask Ana\n"]

    def preceded(original):
        def wrapped(*paths):
            if path in paths and saves:
                folder.save(name := "pager.md" if style == "in place" else "new.tmp", saves.pop())
                (folder.cards / name).replace(path)
            return original(*paths)

        return wrapped

    for owner, name in (os, "rename"), (syscalls, "exchange"):
        monkeypatch.setattr(owner, name, preceded(getattr(owner, name)))
    with suppress(Conflict):  # an export says that the file was just changed
        update()
    update()
    assert folder.texts("conflicts") == ["The pager rotates on Mondays\nAsk Ana"]
    assert folder.texts() == agent.listed() == expected


def test_a_file_that_appears_just_before_a_new_one_is_not_overwritten(agent, folder, monkeypatch):
    agent.add("Theirs", id="pager")
    with monkeypatch.context() as patch:
        at_step(patch, 0, lambda: folder.save("pager.md", "Mine"))
        folder.sync()
    folder.sync()
    assert folder.texts() == sorted(agent.listed()) == ["Mine", "Theirs"]


@pytest.mark.parametrize("step", range(7))
def test_a_crash_midway_loses_neither_the_file_nor_a_late_save(
    agent, folder, card, system, step, monkeypatch
):
    def crash():
        patch.setattr(os, "unlink", lambda *_: None)  # a killed process cleans nothing up
        raise Crash

    folder.change("pager.md", "version: 1\n", "version: 1\nowner: Ana\n")
    (folder.cards / "pager.md").rename(folder.cards / "rota.md")
    folder.sync()
    agent.edit(card, text="Fridays")
    with (folder.cards / "rota.md").open("a") as stream:
        with monkeypatch.context() as patch, suppress(Crash):
            at_step(patch, step, crash)
            folder.sync()
        stream.write("Ask Bo\n")
    assert folder.sync().problems == []
    assert folder.read("rota.md").endswith("owner: Ana\n---\nFridays\n")
    assert folder.texts("conflicts") == ["The pager rotates on Mondays\nAsk Bo"]
    agent.forget(stored(agent))
    folder.sync()
    assert "days" not in everything_in(folder)


@pytest.mark.parametrize("is_replaced_first", [False, True])
def test_forgotten_text_is_erased_though_its_file_is_open(
    agent, folder, card, system, update, is_replaced_first
):
    with (folder.cards / "pager.md").open("a") as stream:
        if is_replaced_first:
            agent.edit(card, text="Fridays")
            update()
        agent.forget(stored(agent))
        update()
        assert everything_in(folder) == ""
        stream.write("Ask Ana\n")
    update()
    assert everything_in(folder) == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open")
def test_a_replaced_file_is_deleted_once_it_is_closed(agent, folder, card):
    agent.edit(card, text="Fridays")
    with (folder.cards / "pager.md").open("a"):
        folder.sync()
    folder.sync()
    assert sorted(path.name for path in folder.root.rglob("*")) == ["cards", "pager.md"]


@pytest.mark.parametrize("system", ["plain"], indirect=True)
@pytest.mark.parametrize("end", ["a week", "unlink"])
def test_a_replaced_file_that_may_be_open_is_deleted_eventually(
    agent, folder, card, system, end, monkeypatch
):
    agent.edit(card, text="Fridays")
    folder.sync()
    assert "Mondays" in everything_in(folder)
    if end == "unlink":
        service.unlink(folder.root)
    else:
        monkeypatch.setattr(time, "time_ns", lambda: int((time.time() + 8 * 86400) * 1e9))
        folder.sync()
    assert everything_in(folder) == folder.read("pager.md")


def test_an_edited_copy_in_conflicts_is_not_overwritten(agent, folder, card):
    old = folder.read("pager.md")
    agent.edit(card, text="Fridays")
    folder.sync()
    folder.save("pager.md", old)
    folder.sync()
    (copy,) = folder.root.glob("conflicts/*")
    copy.write_text("Half merged")
    folder.save("pager.md", old)
    folder.sync()
    assert folder.texts("conflicts") == ["Half merged", card["text"]]
