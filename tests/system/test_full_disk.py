"""A filesystem that is really full, under the server, under MySQL and under a client."""

import json
from itertools import count

import pytest

from benchmarks.servers import Caller, Deployment, wait_for
from tests.system.own_services import OwnMySQL, SmallDisk

CARDS = "/api/v1/projects/kiln/cards/"


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "disk", megabytes=16) as small:
        yield small


def errors_of_doctor(client):
    checks = json.loads(client.run("doctor", "--json").stdout)["checks"]
    return {check["code"] for check in checks if check["status"] == "error"}


def check_server_on(disk, server, client_home):
    token = server.token("codex")
    caller = Caller(server.url, token)
    client = Deployment(client_home, MEMSEA_URL=server.url, MEMSEA_TOKEN=token)
    acknowledged = {caller.call("kiln", "cards", {"text": "The kiln fires on Tuesdays"})["id"]}
    with disk.full():
        for number in count():  # the database's files may have room left in them
            card = {"id": f"c{number}", "text": f"{number} " + "釉" * 7000}
            if (reply := caller.send("POST", CARDS, card)).status != 201:
                break
            acknowledged.add(card["id"])
        for refusal in reply, caller.send("GET", "/readyz"):
            assert refusal.status == 503
            assert "disk is full" in refusal.body["error"]["message"]
        assert caller.send("GET", "/healthz").status == 200
        assert caller.call("kiln", "search", {"query": "Tuesdays"})["results"]
        queued = client.run("add", "釉" * 7000, "--id", "queued", "--project", "kiln")
        assert queued.returncode == 0 and "disk is full" in queued.stdout
        assert errors_of_doctor(client) == {"server_disk_full"}
    wait_for(lambda: caller.send("GET", "/readyz").status == 200, 60)
    assert client.run("sync", "--project", "kiln").returncode == 0
    stored = caller.call("kiln", "records")["results"]
    assert {line["id"] for line in stored if "id" in line} == acknowledged | {"queued"}
    assert not errors_of_doctor(client)


def test_sqlite_on_a_full_disk_is_not_ready_and_loses_nothing(disk, tmp_path):
    url = f"sqlite:///{disk.folder}/memsea.sqlite3"
    with Deployment(tmp_path / "home", MEMSEA_DATABASE_URL=url, MEMSEA_MODEL="off") as server:
        with disk.full():  # before any write has failed
            assert Caller(server.url).send("GET", "/readyz").status == 503
        check_server_on(disk, server, tmp_path / "client")


def test_mysql_on_a_full_disk_is_not_ready_and_loses_nothing(tmp_path):
    pytest.importorskip("MySQLdb")
    with (
        SmallDisk(tmp_path / "disk", megabytes=300) as disk,
        OwnMySQL(disk.folder) as mysql,
        Deployment(tmp_path / "home", MEMSEA_DATABASE_URL=mysql.url, MEMSEA_MODEL="off") as server,
    ):
        check_server_on(disk, server, tmp_path / "client")


def test_a_client_on_a_full_disk_says_so_and_keeps_its_queue(disk):
    client = Deployment(disk.folder / "home", MEMSEA_PROJECT="kiln")
    assert client.run("add", "The first firing").returncode == 0
    with disk.full():
        refused = client.run("add", "The second firing")
        assert refused.returncode == 1 and "disk is full" in refused.stderr
        assert errors_of_doctor(client) == {"disk_full"}
    assert client.run("add", "The third firing").returncode == 0
    found = json.loads(client.run("search", "firing", "--json").stdout)["results"]
    assert {card["text"] for card in found} == {"The first firing", "The third firing"}


def test_a_backup_leaves_a_full_disk_and_one_onto_it_spoils_nothing(disk, tmp_path):
    home, earlier = Deployment(disk.folder / "home", MEMSEA_MODEL="off"), disk.folder / "memsea.zip"
    with home:
        assert home.run("backup", str(earlier)).returncode == 0
        whole = earlier.read_bytes()
        with disk.full():
            assert "No backup was written" in home.run("backup", str(earlier)).stderr
            assert home.run("backup", str(tmp_path / "rescued.zip")).returncode == 0
    assert earlier.read_bytes() == whole
    assert not list(tmp_path.rglob(".memsea-scratch-*"))
