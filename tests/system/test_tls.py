"""Encrypted connections to real MySQL and Redis servers."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest
import trustme
from redis import Redis

from benchmarks.servers import Caller, Deployment, wait_for
from tests.system.own_services import NEWEST, PASSWORD, OwnMySQL, OwnRedis

# It leads to 127.0.0.1, but Memsea cannot tell that from the name, as with Compose's `mysql`.
REMOTE = "127.1"
CIPHER = (
    "from django.db import connection; cursor = connection.cursor()\n"
    "cursor.execute('SHOW STATUS LIKE \"Ssl_cipher\"'); print(cursor.fetchone()[1])"
)
SEND_NIGHTLY_WORK = "from memory.tasks import do_nightly_work; do_nightly_work.delay()"


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pems"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    for name, host in ("right", "127.0.0.1"), ("wrong", "db.example"):
        pem = authority.issue_cert(host).private_key_and_cert_chain_pem
        pem.write_to_path(folder / f"{name}.pem")
    return folder


@pytest.fixture(scope="module")
def mysql(tmp_path_factory):
    pytest.importorskip("MySQLdb")
    with OwnMySQL(tmp_path_factory.mktemp("mysql"), prefix=NEWEST) as server:
        yield server


def offer(mysql, pem=None, versions="TLSv1.2,TLSv1.3"):
    """Without a file, the certificate that MySQL made for itself."""
    mysql.execute(
        f"SET GLOBAL ssl_cert='{pem or 'server-cert.pem'}', ssl_key='{pem or 'server-key.pem'}'",
        f"SET GLOBAL tls_version='{versions}'",
        "ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR",
    )


def using(mysql, home, host, options="", **variables):
    url = f"{mysql.url.replace('127.0.0.1', host)}?{options}"
    return Deployment(home, MEMSEA_DATABASE_URL=url, MEMSEA_MODEL="off", **variables)


def cipher(deployment):
    done = deployment.run("manage", "shell", "-v0", "-c", CIPHER)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def refusal(deployment):
    done = deployment.run("token", "list")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr and PASSWORD not in done.stderr
    return done.stderr


@contextmanager
def recording(port):
    """A relay to that port. Yields its own, and what its clients send."""
    sent = bytearray()

    def relay(client, *_):
        with socket.create_connection(("127.0.0.1", port)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                if source is client:
                    sent.extend(data)
                (server if source is client else client).sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), relay) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield listener.server_address[1], sent
        listener.shutdown()


def test_the_newest_mysql_as_it_comes_is_served_from_over_tls(mysql, tmp_path):
    offer(mysql)
    with using(mysql, tmp_path, REMOTE) as server:
        caller = Caller(server.url, server.token("codex"))
        assert caller.call("kiln", "cards", {"text": "每晚备份 🦀"})["text"] == "每晚备份 🦀"
        assert cipher(server)
        with mysql.frozen():
            assert caller.send("GET", "/api/v1/me/").status == 503
        wait_for(lambda: caller.send("GET", "/api/v1/me/").status == 200, 60)


@pytest.mark.parametrize("options", ["ssl-mode=REQUIRED", "sslmode=require"])
def test_a_managed_hosts_url_is_encrypted(mysql, tmp_path, options):
    offer(mysql)
    assert cipher(using(mysql, tmp_path, "127.0.0.1", options))


def test_a_mysql_without_tls_is_refused_unless_the_url_allows_it(mysql, tmp_path):
    offer(mysql)
    assert cipher(using(mysql, tmp_path, REMOTE))  # MySQL's library needs TLS for a first sign-in
    offer(mysql, versions="")
    for host, options in (REMOTE, "ssl-mode=DISABLED"), ("127.0.0.1", ""):
        assert not cipher(using(mysql, tmp_path, host, options))
    mysql.execute("FLUSH PRIVILEGES")  # as after a restart, MySQL now asks for the whole password
    for host, options in (REMOTE, ""), ("127.0.0.1", "ssl-mode=REQUIRED"):
        assert "ssl-mode=DISABLED" in refusal(using(mysql, tmp_path, host, options))
    with recording(mysql.port) as (port, sent):
        url = mysql.url.replace(f"127.0.0.1:{mysql.port}", f"{REMOTE}:{port}")
        assert "ssl-mode=DISABLED" in refusal(Deployment(tmp_path, MEMSEA_DATABASE_URL=url))
    assert PASSWORD.encode() not in sent


def test_mysql_is_verified_when_an_authority_is_given(mysql, pems, tmp_path):
    trusted, other = (f"ssl-ca={pems / name}.pem" for name in ("ca", "other-ca"))
    offer(mysql, pems / "right.pem")
    assert cipher(using(mysql, tmp_path, "127.0.0.1", trusted))
    assert "SSL" in refusal(using(mysql, tmp_path, "127.0.0.1", f"ssl-mode=REQUIRED&{other}"))
    offer(mysql, pems / "wrong.pem")
    assert "SSL" in refusal(using(mysql, tmp_path, REMOTE, trusted))


def test_verifying_mysql_without_an_authority_uses_the_systems(mysql, pems, tmp_path):
    offer(mysql, pems / "right.pem")
    arguments = mysql, tmp_path, "127.0.0.1", "ssl-mode=VERIFY_IDENTITY"
    assert cipher(using(*arguments, SSL_CERT_FILE=str(pems / "ca.pem")))
    assert "SSL" in refusal(using(*arguments))


def tls_redis(folder, pem):
    """The server, and a URL for its TLS port."""
    redis = OwnRedis(folder)
    port = redis.add_tls(pem)
    return redis, f"rediss://memsea:{PASSWORD}@127.0.0.1:{port}/0"


def calls(redis, command):
    return Redis.from_url(redis.url).info("commandstats").get(f"cmdstat_{command}", {}).get("calls")


@pytest.mark.parametrize("options", ["", "?ssl_ca_certs={pems}/ca.pem"])
def test_no_process_talks_to_a_redis_with_the_wrong_certificate(pems, tmp_path, options):
    redis, url = tls_redis(tmp_path, pems / "wrong.pem")
    home = Deployment(
        tmp_path / "home", MEMSEA_REDIS_URL=url + options.format(pems=pems), MEMSEA_MODEL="off"
    )
    with redis, home:
        caller = Caller(home.url, home.token("codex"))
        caller.call("kiln", "cards", {"text": "The kiln fires on Tuesdays"})
        assert caller.call("kiln", "context", {"prompt": "kiln", "session": "s"})["relevant"]
        sent = home.run("manage", "shell", "-c", SEND_NIGHTLY_WORK)  # as beat does at night
        assert "CERTIFICATE_VERIFY_FAILED" in sent.stderr
        logs = list(home.home.glob("*.log"))
        wait_for(lambda: all("CERTIFICATE_VERIFY_FAILED" in log.read_text() for log in logs), 60)
        clients = Redis.from_url(redis.url).client_list()
        assert "memsea" not in {client["user"] for client in clients}
        assert not Redis.from_url(redis.url).keys()


@pytest.mark.parametrize(
    ("pem", "options"), [("right", "ssl_ca_certs=ca.pem"), ("wrong", "ssl_cert_reqs=CERT_NONE")]
)
def test_jobs_and_counters_reach_a_trusted_redis(pems, tmp_path, monkeypatch, pem, options):
    redis, url = tls_redis(tmp_path, pems / f"{pem}.pem")
    monkeypatch.chdir(pems)
    home = Deployment(
        tmp_path / "home",
        MEMSEA_REDIS_URL=f"{url}?{options}",
        MEMSEA_MODEL="off",
        MEMSEA_RATE_LIMIT="1000",
        CELERY_BROKER_URL="memory://",  # another project's, in the user's shell
    )
    token = Deployment(home.home).token("codex")
    with redis, home:
        caller = Caller(home.url, token)
        caller.call("kiln", "cards", {"text": "The kiln fires on Tuesdays"})
        job = caller.call("kiln", "consolidate", {})["job"]
        wait_for(lambda: caller.send("GET", job).body["state"] == "done", 60)
        assert calls(redis, "lpush") and calls(redis, "incrby")
