"""Each example loses its secrets, all made up, and nothing else."""

import pytest

from memsea.core.redaction import redact
from tests.memsea.core.redaction.made_up import (
    AWS_ID,
    AWS_SECRET,
    COMMIT,
    HEX,
    TOKENS,
    UUID,
    generated,
    short,
)

# The span to mask stands between « and ».
SECRETS = [
    # Settings and code
    "password: «hunter2»",
    "password: «swordfish»",
    "DB_PASSWORD=«postgres» ./start.sh",
    "DB_PASSWORD=«my-secret-pw»",
    "PGPASSWORD=«a.b» psql",
    "export DB_PASS='«blue horse»'",
    "ENV DB_PASSWORD «hunter2»",
    "password = «hunter2»",
    'password: str = "«hunter»"',
    '{"apiKey": "«q9»", "user": "ann"}',
    '{"password":"«a\\"b c»"}',
    '{\\"password\\": \\"«hunter2»\\"}',
    "['password' => '«hunter»']",
    "define('DB_PASSWORD', '«hunter»');",
    'user.setPassword("«hunter»")',
    'os.environ["API_KEY"] = "«abcdef»"',
    "<password>«hunter»</password>",
    "- name: DB_PASSWORD\n  value: «hunter2»",
    "Server=db;Password=«p@ss;w0rd»;Database=app",
    '["DB_PASSWORD=«hunter2»","MODE=dev"]',
    "spring.datasource.password=«Pa(ss)1»",
    "PASSWORD_ADMIN=«Zq9hunter»",
    "password: |\n  «hunter2»",
    'get(url, auth=("ann", "«hunter»"))',
    "requirepass «hunter22»",
    "CREATE USER ann IDENTIFIED BY '«hunter»';",
    "ALTER ROLE ann WITH PASSWORD '«hunter2»';",
    f"aws_secret_access_key = «{AWS_SECRET}»",
    f"«{AWS_ID}»,«{AWS_SECRET}»",
    f"DATADOG_KEY=«{HEX}»",
    f"token: «{COMMIT}»",
    f"client_secret=«{generated(3000)}» next",
    'password: "«hunter2»',
    # English
    "the staging password is «Tr0ub4dor&3».",
    "the wifi password is «swordfish», tell the guests",
    "password for the db is «hunter2»",
    "The password for admin@example.com on staging is now «hunter2» until Friday",
    "I changed the root password to «hunter2» today",
    "log in with password «hunter2» first",
    "the passphrase is «correct horse battery staple»",
    'the password is "«open sesame 42»"',
    "use «hunter2» as the password",
    f"our API key is «{UUID}»",
    f"the Datadog key is «{HEX}»",
    "user/password: admin / «hunter2»",
    "password (staging): «hunter2»",
    "(password: «hunter2»)",
    "Password:\n«hunter2»",
    "password: «pässwörd1»",
    "The password we use for staging is «Zq9hunter»",
    "the admin password - «Zq9hunter»",
    'passphrase: "«this is my long phrase»"',
    "password changed from «Zq9hunter» to «Zq8hunter»",
    "My PIN is «492817»",
    "creds are admin / «hunter2»",
    "İİ password: «hunter2»",
    # Markdown
    "**Password:** «hunter2»",
    "**Password**: `«hunter2»`",
    "password: **«hunter2»**",
    "run `DB_PASSWORD=«hunter2»` first",
    "| password | «hunter2» |",
    # Chinese
    "数据库密码是«Abc@1234»，不要外传",
    "密码：«123456»",
    "密码是«swordfish»。",
    "密钥为 «a1b2c3d4»",
    "口令 «Qwer1234»",
    "密码«abc12345»请保存",
    "密码已经改成«N3w!pass»了",
    "密码是“«芝麻 开门»”",
    "密码＝«hunter2»；端口＝22",
    "**密码：**«hunter2»",
    "数据库的password是«hunter2»哦",
    "账号密码：admin / «hunter2»",
    f"高德的key是«{HEX}»",
    "密码我改成了«Zq9hunter»",
    "密码是«swordfish»别告诉别人",
    "密码：«Ｚｑ９ｈｕｎ»",
    "用«hunter2»作为密码",
    "資料庫密碼為«hunter2»",
    # Headers
    "Authorization: Bearer «abc123»",
    "curl -H 'Authorization: Basic «YW5uOmh1bnRlcg==»' https://example.com",
    f'{{"Authorization": "token «{COMMIT}»"}}',
    'Authorization: Token token="«abcdef»"',
    f"Authorization: «{HEX}»",
    'curl -H "x-api-key: «abc123def»" https://example.com',
    f"send Bearer «{generated(24)}».",
    f"Cookie: theme=dark; sessionid=«{HEX}»; lang=en",
    # URLs
    "postgres://ann:«hunter»@db:5432/app",
    "redis://:«hunter2»@cache/0",
    "mysql://root:«p@ss/w#rd:1»@db.example.com/app",
    "https://ann@example.com:«hunter2»@example.com/@scope/name",
    "redis://:«one1»@a/0,redis://:«two2»@b/0",
    'postgres://ann:«a"b`c»@db/app',
    "amqp://ann:«123456»@queue",
    f"https://«{COMMIT}»@example.com/repo.git",
    "root:«hunter2»@tcp(db:3306)/app",
    "https://example.com/?page=2&access_token=«abc123»&lang=en",
    f"https://example.com/?key=«{HEX}»#top",
    f"https://example.com/file?sv=1&sig=«{generated(40)}%3D»",
    "https://hooks.slack" + f".com/services/«T0123/B0456/{generated(24)}»",
    # Command lines
    "tool --password «hunter» --verbose",
    "tool --db-password=«hunter» run",
    '["tool", "--password", "«hunter»"]',
    "tool --token «abc123xyz»",
    "mysql -u root -p«hunter» app",
    "mysqldump -h db \\\n  -p'«two words»' app",
    "curl -s -u ann:«hunter» https://example.com",
    'curl --user "ann:«two words»" https://example.com',
    "sshpass -p «hunter2» ssh host",
    "redis-cli -h cache -a «hunter2» ping",
    "echo «hunter2» | docker login --password-stdin",
    "docker login -u ann -p «hunter2»",
    # A user and a password
    "账号密码是 admin 和 «Qwer1234»",
    "The username and password are admin and «Qwer1234»",
    "用户名和密码分别是 admin、«Qwer1234»",
    "Jenkins 的账号和密码分别为 ci 和 «Ci!build9»",
    "Nexus 默认账号密码 admin «admin123»",
    "账号密码是 «Qwer1234»，别外传",
    "Staging DB login: admin / «Tr0ub4dor&3»",
    "测试机 root/«Qwer1234!» 登录后先 su",
    "sqlplus scott/«Tiger123»@orcl",
    "htpasswd -b .htpasswd bob «Tiger123»",
    "echo 'bob:«tiger»' | chpasswd",
    "ldapsearch -x -D cn=admin,dc=acme -w «Ld4pAdm1n» -b dc=acme",
    "unzip -P «arch1ve22» backup.zip",
    # Several values under one label
    "密码从 «Tiger123» 改成 «Lion456x» 了",
    "Old password was «Tiger123», new one is «Lion456!»",
    "旧密码 «Tiger123»，新的是 «Lion456x»",
    "密码重置成 «Root#2025new» 了，旧的 «Root#2024old» 作废。",
    "Staging password is «stg4471a», prod is «prd9920b».",
    "数据库密码（测试）«Test_db_01»，（生产）«Prod_db_02»",
    "API keys: «Zq81mXv02LpRt7Yw», «Hk27nBc94QsUe3Ja»",
    "the password is «hunter2», the host is Db01Prod",
    # Stated outright, though they look like words, variables or placeholders
    "password: «butterfly»",
    "password: «starling»",
    "password: «topsecret»",
    "password: «mysecret»",
    "password: «Admin_Pass»",
    "密码：«testing»",
    "password=«/x9Kp2mQ»",
    "password: «{Xk29!aa}»",
    "password: «Abc123xxxx»",
    "postgres://app:«2024/abc»@db/app",
    "JWT signing secret is «dev-signing-secret-2025» for now.",
    "The license key is «AB12-CD34-EF56-GH78».",
    f"AccessKeySecret：«{generated(30)}»",
    f"百度地图 AK：«{generated(32)}»",
    # Signed requests and webhooks
    f"Authorization: AWS4-HMAC-SHA256 Credential=«{AWS_ID}/2024/s3», Signature=«{HEX}»",
    f'Authorization: Digest username="ann", response="«{HEX}»"',
    f"https://example.com/cgi-bin/webhook/send?key=«{UUID}»",
    # Far from the label, or without one
    f"API Key 换了，新的是 «{HEX}»",
    f"the API token for DNS edits -> «{generated(32)}»",
    "The admin password got rotated this morning to «bU7#kkq2Lm».",
    "Use «Pa55word!x» to log in to the router.",
    "跳板机 192.168.1.20 ops/«Ops@12345»",
    "Redis requires AUTH «r3d1sPa55w0rd» before any command.",
    "密码我记得是 «tplink8899»",
    "密码默认 «Harbor12345»",
]


def unmarked(example):
    return example.replace("«", "").replace("»", "")


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=short)
@pytest.mark.parametrize("frame", ["{}", "use {}.", "用{}登录", '"a\\n{}"', "API_KEY={} run"])
def test_provider_token_is_masked_and_named(kind, token, frame):
    assert redact(frame.format(token)) == (frame.format("[redacted]"), [kind])


@pytest.mark.parametrize("example", SECRETS, ids=short)
def test_only_the_secret_is_masked(example):
    kept = [part.rpartition("»")[2] for part in example.split("«")]
    result = redact(unmarked(example))
    assert result.text == "[redacted]".join(kept)
    assert len(result.kinds) == example.count("«")
    assert redact(result.text) == (result.text, [])
