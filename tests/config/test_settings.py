import re
from pathlib import Path

import pytest
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.db import NotSupportedError

from config import environment
from memory import checks

TOP = Path(__file__).parents[2]
STRONG = "5f1c0b7a9e3d4c6b8a2f0e1d7c5b3a99"
READERS = {
    "MEMSEA_PUBLIC_URL": environment.public_url,
    "MEMSEA_REDIS_URL": environment.redis_url,
    "MEMSEA_TRUSTED_PROXIES": environment.trusted_proxies,
    "MEMSEA_DATABASE_URL": lambda: environment.database(Path()),
    "MEMSEA_HOME": environment.writable_home,
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("MEMSEA_PUBLIC_URL", f"https://{rest}") for rest in ("", "[::1", "a b", "a:99999")),
        *(("MEMSEA_PUBLIC_URL", url) for url in ("example.com", "https://me:hunter2@example.com")),
        *(("MEMSEA_REDIS_URL", f"redis://:hunter2{rest}") for rest in ("@a:b", "@a/one", "#@a")),
        *(("MEMSEA_TRUSTED_PROXIES", listed) for listed in ("*", "0.0.0.0/0", "caddy")),
        *(("MEMSEA_DATABASE_URL", f"mysql://me:hunter2@{rest}") for rest in ("db", "db:x/memsea")),
        ("MEMSEA_DATABASE_URL", "sqlite://:memory:"),
        ("MEMSEA_HOME", f"{__file__}/home"),
    ],
)
def test_a_broken_setting_is_named_without_its_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        READERS[name]()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "is_exposed"),
    [
        *((url, False) for url in ("", "http://localhost:8765", "http://[::1]:8765/")),
        *((url, True) for url in ("https://localhost", "http://10.0.0.5", "https://记忆.example")),
    ],
)
def test_which_servers_are_exposed(monkeypatch, url, is_exposed):
    monkeypatch.setenv("MEMSEA_PUBLIC_URL", url)
    assert environment.is_exposed(environment.public_url()) == is_exposed


def test_an_empty_key_file_is_not_used(tmp_path):
    (tmp_path / "secret-key").touch()
    with pytest.raises(ImproperlyConfigured, match="is empty"):
        environment.secret_key(tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [
        *(("SECRET_KEY", key, "E001") for key in ("test", "ab" * 40, f"change-me-{STRONG}")),
        ("MEMSEA_METRICS_TOKEN", "metrics", "E002"),
        ("MEMSEA_KEPT_IN_HOME", {"MEMSEA_SECRET_KEY"}, "E003"),
        ("MEMSEA_KEPT_IN_HOME", {"MEMSEA_DATABASE_URL"}, "E004"),
    ],
)
def test_only_an_exposed_server_refuses_an_unsafe_setting(settings, name, value, problem):
    def problems():
        return [each.id for each in run_checks(tags=[checks.TAG], include_deployment_checks=True)]

    settings.SECRET_KEY, settings.MEMSEA_KEPT_IN_HOME = STRONG, set()
    settings.MEMSEA_REDIS_URL, settings.MEMSEA_IS_EXPOSED = "redis://cache", True
    assert problems() == []
    setattr(settings, name, value)
    assert problems() == [f"memsea.{problem}"]
    settings.MEMSEA_IS_EXPOSED = False
    assert problems() == []


@pytest.mark.parametrize("version", ["5.7.44", "8.0.16", "10.11.6-MariaDB"])
def test_an_unsuitable_mysql_is_refused(version):
    pytest.importorskip("MySQLdb")
    from infra.db.mysql.base import DatabaseWrapper

    database = DatabaseWrapper({})
    database.mysql_server_info = version
    with pytest.raises(NotSupportedError, match=rf"8\.0\.17 or later.*{version}"):
        database.check_database_version_supported()


def test_every_variable_is_documented():
    sources = [
        path for top in ("memsea", "memory", "config") for path in TOP.glob(f"{top}/**/*.py")
    ]
    code = "".join(path.read_text(encoding="utf-8") for path in sources)
    read = set(re.findall(r'(?:environ\.get|whole_number|url)\(\s*"(MEMSEA_\w+)"', code))
    manual = (TOP / "docs/settings.md").read_text(encoding="utf-8")
    assert {"MEMSEA_HOME", "MEMSEA_RATE_LIMIT"} <= read <= set(re.findall(r"MEMSEA_\w+", manual))
