"""The product's settings in a scratch home, so that no test can touch a real installation."""

import atexit
import os
import shutil
import tempfile

from tests.services import own_redis_url

for name in list(os.environ):
    if name.startswith("MEMSEA_") and not name.startswith("MEMSEA_TEST_"):
        del os.environ[name]

os.environ["MEMSEA_HOME"] = tempfile.mkdtemp(prefix="memsea-test-")
atexit.register(shutil.rmtree, os.environ["MEMSEA_HOME"], ignore_errors=True)

TEAM = os.environ.get("MEMSEA_TEST_DEPLOYMENT") == "team"
if TEAM:
    os.environ["MEMSEA_DATABASE_URL"] = (
        f"{os.environ['MEMSEA_TEST_MYSQL_URL']}/memsea_{os.getpid()}"
    )
    os.environ["MEMSEA_REDIS_URL"] = own_redis_url()

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, MEMSEA_HOME  # noqa: E402

if not TEAM:
    # On disk, since locking, durability and erasure are about the real files.
    DATABASES["default"]["TEST"] = {"NAME": str(MEMSEA_HOME / "test.sqlite3")}
TIME_ZONE = "UTC"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
