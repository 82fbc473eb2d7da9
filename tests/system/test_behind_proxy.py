"""A team's processes behind a real Caddy, with the Caddyfile that is shipped."""

import http.client
import http.cookiejar
import secrets
import socket
import ssl
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from django.conf import settings
from redis import Redis

from benchmarks.servers import Caller, Deployment, wait_for
from tests.system.conftest import deployment_in
from tests.system.own_services import free_port, program

pytestmark = pytest.mark.skipif(settings.TEAM, reason="it is always a team, so once is enough")

CADDYFILE = Path(__file__).parents[2] / "deploy/Caddyfile"
ON_LOOPBACK_ALONE = """{
    admin off
    local_certs
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
"""
SECRET_KEY, METRICS_TOKEN = secrets.token_hex(32), secrets.token_hex(32)


@contextmanager
def caddy(folder, public_url, upstreams):
    """Yields the file of its certificate authority."""
    configuration = folder / "Caddyfile"
    configuration.write_text(CADDYFILE.read_text().replace("{\n", ON_LOOPBACK_ALONE, 1))
    variables = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
    variables |= {"MEMSEA_PUBLIC_URL": public_url, "MEMSEA_UPSTREAMS": " ".join(upstreams)}
    log, command = folder / "caddy.log", [program("caddy"), "run", "--config", configuration]
    with log.open("wb") as output, subprocess.Popen(command, env=variables, stderr=output) as proxy:
        try:
            wait_for(lambda: "certificate obtained" in log.read_text(), 30)
            yield folder / "caddy/pki/authorities/local/root.crt"
        finally:
            proxy.kill()


def direct(url, path, source="127.0.0.1", **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, source_address=(source, 0))
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def status(browser, *request):
    try:
        return browser.open(*request).status
    except urllib.error.HTTPError as refusal:
        return refusal.status


@contextmanager
def team_in(folder):
    public_url = f"https://localhost:{free_port()}"
    variables = {
        "MEMSEA_MODEL": "off",
        "MEMSEA_PUBLIC_URL": public_url,
        "MEMSEA_SECRET_KEY": SECRET_KEY,
        "MEMSEA_METRICS_TOKEN": METRICS_TOKEN,
        "MEMSEA_TRUSTED_PROXIES": "127.0.0.1",
    }
    with deployment_in(folder, team=True, **variables) as team:
        try:
            team.webs = [team.start_server(), team.start_server()]
            upstreams = [urlsplit(url).netloc for url in team.webs]
            with caddy(folder, public_url, upstreams) as team.authority:
                team.url = public_url
                yield team
        finally:
            team.stop()


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with team_in(tmp_path_factory.mktemp("team")) as team:
        yield team


@pytest.fixture
def team_to_stop(tmp_path):
    with team_in(tmp_path) as team:
        yield team


def browser_for(team):
    https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=team.authority))
    cookies = urllib.request.HTTPCookieProcessor()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https, cookies)
    opener.cookies = cookies.cookiejar
    return opener


def test_the_deployment_check_is_clean(team):
    assert "no issues (0 silenced)" in team.run("manage", "check", "--deploy").stdout


def test_people_and_agents_work_over_https(team):
    browser = browser_for(team)
    assert "/login/" not in team.logs()
    page = browser.open(team.run("login-link", "--user", "admin").stdout.strip())
    assert page.url == f"{team.url}/n/default/p/personal/"
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert {cookie.secure for cookie in browser.cookies} == {True}

    client = {"MEMSEA_URL": team.url, "MEMSEA_CA_FILE": str(team.authority)}
    remote = Deployment(team.home / "client", MEMSEA_TOKEN=team.token("codex"), **client)
    assert "synced" in remote.run("add", "Cobalt", "--project", "personal", "--json").stdout
    for _ in team.webs:
        assert b"Cobalt" in browser.open(page.url).read()


def test_only_the_proxys_word_on_the_scheme_counts(team):
    web, secure = team.webs[0], {"X-Forwarded-Proto": "https"}
    plain = direct(web, "/sign-in/")
    assert (plain.status, plain.getheader("Strict-Transport-Security")) == (200, None)
    assert direct(web, "/sign-in/", **secure).getheader("Strict-Transport-Security")
    assert not direct(web, "/sign-in/", "127.0.0.2", **secure).getheader(
        "Strict-Transport-Security"
    )
    redirect = direct(web, "/sign-in/", **{"X-Forwarded-Proto": "http"})
    assert redirect.getheader("Location") == f"{team.url}/sign-in/"


def test_guesses_are_counted_by_an_address_that_cannot_be_forged(team):
    def guess(connection, **headers):
        csrf = "a" * 32
        form = urlencode({"username": "nobody", "password": "x", "csrfmiddlewaretoken": csrf})
        headers |= {"Cookie": f"memsea_csrf={csrf}", "Origin": team.url}
        headers |= {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST", "/sign-in/", form, headers | {"X-Forwarded-For": "192.0.2.1"})
        assert connection.getresponse().status == 200

    context = ssl.create_default_context(cafile=team.authority)
    public, web = urlsplit(team.url).netloc, urlsplit(team.webs[0]).netloc
    guess(http.client.HTTPSConnection(public, source_address=("127.0.0.3", 0), context=context))
    guess(http.client.HTTPConnection(web, source_address=("127.0.0.4", 0)))
    counted = Redis.from_url(team.environment["MEMSEA_REDIS_URL"]).keys("memsea:guesses:address:*")
    assert sorted(key.rpartition(b":")[2] for key in counted) == [b"127.0.0.3", b"127.0.0.4"]


def test_metrics_are_scraped_from_each_process(team):
    assert status(browser_for(team), f"{team.url}/metrics") == 404
    for web in team.webs:
        reply = direct(web, "/metrics", Authorization=f"Bearer {METRICS_TOKEN}", Host="web")
        assert b"memsea_redis_up 1.0" in reply.read()


def test_a_stopping_process_warns_the_proxy_and_finishes_its_requests(team_to_stop):
    team, browser = team_to_stop, browser_for(team_to_stop)
    web, process, body = team.webs[0], team.processes[0], b'{"text": "in flight"}'
    slow = Caller(web, team.token("slow"))
    length = {"Content-Length": str(len(body))}
    slow.connection.request("POST", "/api/v1/projects/kiln/cards/", body[:5], slow.headers | length)
    process.terminate()
    wait_for(lambda: direct(web, "/readyz").status == 503, 10, pause=0.01)

    def has_stopped_listening():
        assert status(browser, f"{team.url}/healthz") == 200
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", urlsplit(web).port))

    wait_for(has_stopped_listening, 30)
    slow.connection.send(body[5:])
    assert slow.connection.getresponse().status == 201
    assert process.wait(30) == 0

    team.stop()
    assert status(browser, f"{team.url}/login/a-live-link/") == 502
    logs = wait_for(lambda: '"status":502' in team.logs() and team.logs(), 10)
    for private in "a-live-link", "in flight", SECRET_KEY, slow.headers["Authorization"][7:]:
        assert private not in logs


@pytest.mark.parametrize(
    ("command", "variables", "fix"),
    [
        ("serve", {"MEMSEA_SECRET_KEY": "test"}, "openssl rand"),
        ("worker", {"MEMSEA_REDIS_URL": "redis://127.0.0.1:{port}"}, "MEMSEA_DATABASE_URL"),
        ("beat", {}, "needs MEMSEA_REDIS_URL"),
        ("serve", {"MEMSEA_DATABASE_URL": "mysql://me:hunter2@127.0.0.1:{port}/db"}, "MySQL"),
    ],
)
def test_start_up_stops_with_the_fix(tmp_path, command, variables, fix):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        given = {name: text.format(port=deaf.getsockname()[1]) for name, text in variables.items()}
        done = Deployment(tmp_path, MEMSEA_PUBLIC_URL="https://localhost", **given).run(command)
    assert done.returncode == 1 and fix in done.stderr
    assert "Traceback" not in done.stderr and "hunter2" not in done.stderr
