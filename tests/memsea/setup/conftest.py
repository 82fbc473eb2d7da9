import os
import sys

import pytest

from memsea.cli.main import main
from tests.memsea.setup.homes import KEPT_VARIABLES


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user's home folder, with no variable that leads out of it."""
    for name in os.environ.keys() - KEPT_VARIABLES:
        monkeypatch.delenv(name)
    folder = tmp_path / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture
def memsea(home, monkeypatch, capsys):
    """Runs a command in this process, and returns what it printed."""

    def run(*arguments, ok=True, program="pytest"):
        monkeypatch.setattr(sys, "argv", [str(program), *arguments])
        try:
            main()
            failure = None
        except SystemExit as stop:
            failure = stop.code
        assert (not failure) == ok, failure
        return capsys.readouterr().out + (failure if isinstance(failure, str) else "")

    return run
