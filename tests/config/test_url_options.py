"""The options of the database's and Redis's URLs, as the driver receives them."""

from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from config import environment

pytest.importorskip("MySQLdb")


@pytest.fixture
def options_of(monkeypatch):
    def options_of(rest):
        monkeypatch.setenv("MEMSEA_DATABASE_URL", f"mysql://me:hunter2@{rest}")
        return environment.database(Path())["OPTIONS"]

    return options_of


@pytest.mark.parametrize(
    ("mode", "rest"),
    [
        *((None, f"{host}/m") for host in ("localhost", "127.0.0.1", "[::1]", "%2Frun%2Fmy.sock")),
        *(("REQUIRED", f"{host}/m") for host in ("mysql", "10.0.0.5:25060")),
        ("REQUIRED", "db/m?ssl-mode=PREFERRED"),
        ("REQUIRED", "db/m?reconnect=true"),
        *(("REQUIRED", f"localhost/m?{each}") for each in ("ssl_mode=required", "ssl=true")),
        ("REQUIRED", "localhost/m?useSSL=true&requireSSL=false"),
        ("REQUIRED", "localhost/m?tls=skip-verify"),
        *(("DISABLED", f"db/m?{each}") for each in ("sslmode=disable", "useSSL=false", "ssl=0")),
        ("VERIFY_CA", f"db/m?sslmode=verify-ca&sslrootcert={__file__}"),
        ("VERIFY_IDENTITY", f"db/m?ssl_ca={__file__}"),
        ("VERIFY_IDENTITY", f"db/m?ssl-mode=REQUIRED&ssl-ca={__file__}"),
        ("VERIFY_IDENTITY", "db/m?ssl_verify_cert=true&ssl_verify_identity=true"),
        ("VERIFY_IDENTITY", 'db/m?ssl={"rejectUnauthorized":true}'),
        *(("VERIFY_IDENTITY", f"db/m?{each}") for each in ("sslaccept=strict", "tls=true")),
        ("VERIFY_IDENTITY", "db/m?sslMode=VERIFY_IDENTITY"),
        ("VERIFY_IDENTITY", "db/m?sslmode=verify-full"),
    ],
)
def test_how_a_mysql_connection_is_protected(options_of, mode, rest):
    assert options_of(rest).get("ssl_mode") == mode


def test_other_options_reach_the_driver_but_no_narrower_character_set(options_of):
    options = options_of("localhost/m?connect_timeout=9&unix_socket=/run/my.sock&charset=utf8")
    expected = {"connect_timeout": 9, "unix_socket": "/run/my.sock", "charset": "utf8mb4"}
    assert options.items() >= expected.items()


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("pool=5", "unknown option 'pool'"),
        ("password=hunter2", "unknown option 'password'"),
        *((f"ssl-mode={value}", "value for ssl-mode") for value in ("", "REQUIRD")),
        *((f"ssl-ca={value}", "for ssl-ca") for value in ("", "/missing.pem", "%00", "~nobody-")),
        (f"sslcert={__file__}", "ssl-key"),
        (f"ssl-mode=DISABLED&ssl-ca={__file__}", "turns TLS off"),
        ("ssl=false&sslmode=require", "turns TLS off"),
        ("connect_timeout=soon", "seconds for connect_timeout"),
    ],
)
def test_a_bad_mysql_option_is_named(options_of, query, named):
    with pytest.raises(ImproperlyConfigured, match=f"MEMSEA_DATABASE_URL.*{named}") as refusal:
        options_of(f"db/m?{query}")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("scheme", "query", "named"),
    [
        ("rediss", "ssl_ca=ca.pem", "unknown option 'ssl_ca'"),
        ("rediss", "ssl_cert_reqs=requird", "for ssl_cert_reqs"),
        ("rediss", "ssl_ca_certs=/missing.pem", "for ssl_ca_certs"),
        ("redis", f"ssl_ca_certs={__file__}", "rediss://"),
    ],
)
def test_a_bad_redis_option_is_named(monkeypatch, scheme, query, named):
    monkeypatch.setenv("MEMSEA_REDIS_URL", f"{scheme}://:hunter2@cache/0?{query}")
    with pytest.raises(ImproperlyConfigured, match=f"MEMSEA_REDIS_URL.*{named}") as refusal:
        environment.redis_url()
    assert "hunter2" not in str(refusal.value)
