"""Every secret here is made up, and assembled from parts so that scanners don't flag it."""

import base64
import json
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.core.redaction import redact

ALPHANUMERIC = string.ascii_letters + string.digits
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def generated(length, alphabet=ALPHANUMERIC):
    return "".join(random.Random(length).choices(alphabet, k=length))


def marker(edge, name):
    return f"-----{edge} {name}-----"


HEX = generated(32, "0123456789abcdef")
COMMIT = generated(40, "0123456789abcdef")
UUID = "3f2b8c1e-7a4d-4e9b-b6c0-5d1e8f7a2c93"
AWS_ID = "AK" + "IA" + generated(16, string.ascii_uppercase + "234567")
AWS_SECRET = "/" + generated(19) + "+" + generated(19)
KEY_LINES = f"{generated(64)}\n{generated(65)}\nq8Zx=="
TOKENS = [
    ("openai_key", "sk" + "-" + generated(48)),
    ("openai_key", "sk" + "-proj-" + generated(20) + "_-" + generated(70)),
    ("openai_key", "sk" + "-" + HEX),
    ("anthropic_key", "sk" + "-ant-api03-" + generated(93) + "AA"),
    ("github_token", "gh" + "p_" + generated(36)),
    ("github_token", "github" + "_pat_" + generated(22) + "_" + generated(59)),
    ("gitlab_token", "gl" + "pat-" + generated(20)),
    ("npm_token", "np" + "m_" + generated(36)),
    ("pypi_token", "py" + "pi-AgE" + generated(80)),
    ("huggingface_token", "h" + "f_" + generated(34, string.ascii_letters)),
    ("aws_key_id", AWS_ID),
    ("google_key", "AI" + "za" + generated(35)),
    ("google_token", "ya" + "29." + generated(60)),
    ("slack_token", "xo" + "xb-1234567890-987654321-" + generated(24)),
    ("stripe_key", "sk" + "_live_" + generated(24)),
    ("tencent_key_id", "AK" + "ID" + generated(32)),
    ("alibaba_key_id", "LT" + "AI" + generated(20)),
    ("memsea_token", "ms" + "ea_" + generated(41) + "_-"),
    ("jwt", "ey" + f"J{generated(30)}.ey" + f"J{generated(50)}.{generated(43)}"),
]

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
]

ORDINARY = [
    "",
    f"fixed in {COMMIT}, request {UUID}, md5 {HEX}",
    "disk-usage-alerting-thresholds",
    "sk-learn-pipeline-for-text-classification",
    "the password is stored in Vault",
    "The password is required.",
    "the password is wrong!",
    "the password is in 1Password",
    "the password is case-sensitive",
    "the password is SHA-256 hashed",
    "the password for the db is rotated every 90 days",
    "password: must be at least 12 characters",
    "password: 8-64 characters",
    "the token is valid for 3600 seconds",
    "the secret is patience",
    "the key is consistency",
    "密码是必填项",
    "密码存在1Password里",
    "密码是1Password里的那个",
    "密码为8位以上",
    "密码是 bcrypt 加密的",
    "密钥为 RSA-2048",
    "密钥是2048位",
    "密码：“不能为空”",
    "密码是admin设置的",
    "token = get_token()",
    "secret = base64.b64decode(raw)",
    "password: z.string().min(8)",
    '<input type="password" name="password" id="pw1">',
    "the password hasher is Pbkdf2PasswordEncoder",
    "send the password to ann@example.com",
    f"oci://nginx:latest@sha256:{HEX}",
    'password = os.environ["DB_PASSWORD"]',
    "password = request.form.password",
    "connect(user=user, password=db_password)",
    "def login(password: str, token: Optional[str] = None)",
    "if password == expected:",
    "password: ${DB_PASSWORD}",
    "password: {{ vault_password }}",
    "password: <%= ENV['DB_PASSWORD'] %>",
    "DB_PASSWORD=$DB_PASSWORD",
    "DB_PASSWORD=\nDB_USER=ann",
    "API_KEY=your-api-key-here",
    "password: <your password>",
    "password: ********",
    "OPENAI_API_KEY=sk-...",
    "the API key is OPENAI_API_KEY",
    '"password": "This field is required"',
    "the `password=` setter calls `save`",
    'print("password: " + value + "!")',
    "重置密码，Windows11下无效",
    'password = models.CharField(_("password"), max_length=128)',
    'fields = ["old_password", "new_password1"]',
    "token = parts[1].decode()",
    "max_tokens=4096",
    "password_min_length=12",
    "primary key: user_id",
    "cache key is user:42",
    f"idempotency key: {UUID}",
    f"cache_key={HEX}",
    f"next_page_token={generated(24)}",
    "private key: ~/.ssh/id_ed25519",
    "password: /run/secrets/db_password",
    "PWD=/home/ann/project",
    "bypass=level2, tests pass: 120",
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer YOUR_TOKEN",
    "send the Authorization: Bearer header",
    "https://example.com:8443/users/@ann",
    '{"url":"http://db:5432","owner":"ann@example.com"}',
    "ssh://git@example.com:22/repo.git",
    "postgres://user:password@host/db",
    "postgres://ann:${PASSWORD}@host/db",
    "mysql -u root -p app",
    "docker run --name mysql -p3306:3306 mysql",
    "docker login --password-stdin",
    "the --password option is deprecated",
    "git clone git@example.com:team/repo.git",
    "ssh-keygen -f <private key>",
    "wrap it in `<private>` to keep it out",
    f"the file starts with {marker('BEGIN', 'PRIVATE' + ' KEY')} and is long",
    f"{marker('BEGIN', 'PUBLIC KEY')}\n{KEY_LINES}\n{marker('END', 'PUBLIC KEY')}",
]


def unmarked(example):
    return example.replace("«", "").replace("»", "")


def short(value):
    return value[:50]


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


@pytest.mark.parametrize("text", ORDINARY, ids=short)
def test_ordinary_text_is_untouched(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize("name", ["{}", "RSA {}", "ENCRYPTED {}", "OPENSSH {}", "PGP {} BLOCK"])
@pytest.mark.parametrize(
    "layout",
    [
        "{begin}\n{lines}\n{end}",
        "{begin}\nVersion: 2\n\n{lines}\n{end}",
        "{begin}\n{lines}",
        "{begin}\nProc-Type: 4,ENCRYPTED\n\n{lines}",
    ],
)
@pytest.mark.parametrize("encode", [str, json.dumps])
def test_private_key_is_masked_whole_or_truncated(name, layout, encode):
    name = name.format("PRIVATE" + " KEY")
    key = layout.format(begin=marker("BEGIN", name), lines=KEY_LINES, end=marker("END", name))
    assert redact(encode(f"Saved:\n{key}\nUse it for deploys")) == (
        encode("Saved:\n[redacted]\nUse it for deploys"),
        ["private_key"],
    )


def test_private_key_without_its_start_is_masked():
    text = f"{KEY_LINES}\n{marker('END', 'PRIVATE' + ' KEY')} done"
    assert redact(text) == ("[redacted] done", ["private_key"])


@pytest.mark.parametrize("prefix", ["", "RSA ", "EC ", "OPENSSH "])
def test_private_key_in_base64_is_masked(prefix):
    key = f"{marker('BEGIN', prefix + 'PRIVATE' + ' KEY')}\n{KEY_LINES}"
    assert redact(f"data: {base64.b64encode(key.encode()).decode()}").text == "data: [redacted]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c", "a # c"),
        ("a <PRIVATE >b\nb</Private> c <private>d</private>", "a # c #"),
        ("a <private>b <private>c</private> d</private> e", "a # e"),
        ("a <private>b <private>c</private> d", "a #"),
        ('a <private reason="hr">b\nc', "a #"),
        ("a `<private>`b`</private>` c", "a `#` c"),
        ("`<private>` hides <private>b</private> c", "`<private>` hides # c"),
        ("a </private> b", "a </private> b"),
        ("password: <private>hunter2</private>", "password: #"),
    ],
)
def test_private_blocks_are_omitted(text, expected):
    assert redact(text) == (
        expected.replace("#", "[private_omitted]"),
        ["private_block"] * expected.count("#"),
    )


def test_kinds_follow_the_order_of_the_text():
    text = f"password: hunter2 <private>{AWS_ID}</private> {AWS_ID}"
    assert redact(text).kinds == ["password", "private_block", "aws_key_id"]


FRAGMENTS = st.sampled_from(
    [unmarked(example)[:80] for example in SECRETS]
    + [token for _, token in TOKENS]
    + ["<private>", "</private>", "[redacted]", "password", "密码", "://", "\x00", "\ud800"]
    + list(" \n:=@`'\"\\İ是")
)


@quick
@given(st.lists(FRAGMENTS | st.text(max_size=3), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once.text) == (once.text, [])
    assert bool(once.kinds) == (once.text != text)


@quick
@given(
    st.sampled_from(TOKENS), st.text(max_size=20), st.text(max_size=20), st.sampled_from(" \n中")
)
def test_token_is_masked_whatever_surrounds_it(example, before, after, separator):
    _, token = example
    assert token[-12:] not in redact(separator.join([before, token, after])).text


@quick
@given(
    st.sampled_from(["password: {}", "DB_PASSWORD={}", "the password is {} now", "密码是{}，谢谢"]),
    st.text(ALPHANUMERIC + "!@#%^+-_", min_size=2, max_size=20),
)
def test_labelled_password_is_masked_whatever_it_holds(frame, middle):
    assert redact(frame.format(f"q7{middle}Z")).text == frame.format("[redacted]")


@quick
@given(st.uuids(), st.binary(min_size=4, max_size=32))
def test_hashes_and_uuids_are_untouched(uuid, digest):
    text = f"commit {digest.hex()} fixes the token refresh for job {uuid}"
    assert redact(text) == (text, [])
