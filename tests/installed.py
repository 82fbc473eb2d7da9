"""Checks an installed copy of Memsea. `.ci/package` runs it with that copy's Python."""

import importlib.metadata
import re
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.servers import Deployment

PACKAGES = ("memsea", "infra", "accounts", "memory", "api", "console", "config")
ASSETS = ("templates", "static")
PAGES = [f"/n/default/p/shop/{page}" for page in ("", "preview/", "review/", "sea/", "files/")]
PAGES += ["/n/default/agents/", "/n/default/api/", "/admin/"]


def check_files():
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *PACKAGES, *ASSETS]
    names = subprocess.check_output(listing, encoding="utf-8").splitlines()
    wanted = {f"config/{name}" if name.startswith(ASSETS) else name for name in names}
    files = importlib.metadata.files("memsea")
    found = {str(file) for file in files if not re.match(r"\.\./|memsea-.*\.dist-info/", str(file))}
    assert found == wanted, f"Missing: {wanted - found}. Extra: {found - wanted}."


def check_use(server):
    saved = server.run("add", "每晚用rsync备份订单库", "--project", "shop")
    assert saved.returncode == 0, saved.stderr
    assert "rsync" in server.run("search", "订单库", "--project", "shop").stdout

    browser = build_opener(HTTPCookieProcessor, ProxyHandler({}))
    browser.addheaders = [("Accept-Language", "zh-CN")]
    browser.open(server.run("login-link").stdout.strip()).close()
    pages = [browser.open(server.url + path).read().decode() for path in PAGES]
    assert "备份订单库" in pages[0]
    assert "卡片" in pages[0]
    assets = set(re.findall(r'"(/static/[^"#]+)', "".join(pages)))
    assert {Path(asset).suffix for asset in assets} >= {".css", ".js", ".svg"}
    for asset in assets:
        assert browser.open(server.url + asset).read(), asset


def main(folder):
    check_files()
    # A user's own modules, in the working directory, must not be taken for Memsea's.
    for name in PACKAGES:
        (folder / f"{name}.py").write_text(f"raise SystemExit('This is not our {name}.')")
    with chdir(folder), Deployment(folder) as server:
        check_use(server)
    print("The installed copy works.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
