import pytest

from memsea.folder.links import all_links


@pytest.fixture
def answer(home, monkeypatch):
    """Says yes at a terminal, to the questions that have these words."""
    monkeypatch.setenv("MEMSEA_PROJECT", "kiln")
    monkeypatch.setattr("memsea.cli.prompts.can_ask", lambda: True)
    return lambda words: monkeypatch.setattr(
        "builtins.input", lambda question: "y" if words in question else ""
    )


def test_connect_offers_a_folder_and_links_the_one_that_is_named(memsea, home, answer):
    answer("nothing")
    memsea("connect", "codex")
    memsea("connect", "codex", "--folder", str(home / "notes"), "--dry-run")
    assert all_links() == []
    answer("Markdown")
    memsea("connect", "gemini")
    memsea("connect", "codex", "--folder", str(home / "notes"))
    assert [link.path for link in all_links()] == [home / "Memsea/kiln", home / "notes"]


def test_a_terminal_is_asked_about_missing_files(memsea, home, answer):
    memsea("add", "Local", "--id", "a")
    memsea("folder", str(home / "notes"))
    (home / "notes").rename(home / "moved")
    answer("nothing")
    assert "Stopped" in memsea("folder", str(home / "notes"), ok=False)
    answer("Archive")
    assert "1 card archived" in memsea("folder", str(home / "notes"))
