import pytest
from django.core.management import call_command

from tests.membridge import Bridge


@pytest.fixture
def bridge(agent):
    return Bridge(agent.token)


@pytest.fixture
def run_import(db, fresh_process, monkeypatch, capsys):
    for name in "MYSQL_URL", "MEMBRIDGE_TOKENS_FILE":
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        call_command("import_membridge", *map(str, arguments))
        return capsys.readouterr().out

    return run
