"""Secrets that only their surroundings give away, and the harmless texts that resemble them."""

import pytest

from memsea.core.redaction import redact
from tests.memsea.core.redaction.made_up import HEX, generated, short
from tests.memsea.core.redaction.test_secrets import unmarked

KEY = generated(24)
SEED = "ripple lunar cactus oven tribe manual fossil giant hover puzzle scatter width"

# The span to mask stands between « and ».
TITLED = [
    ("Staging DB password", "«Tr0ub4dor&3»"),
    ("Staging DB password", "«hunter2»\nRotated every quarter."),
    ("Staging DB password", "«Zq9$hunter» for the app user"),
    ("Home › Wifi password", "«pineapplejuice»"),
    ("Password for the NAS", "It is «Blue#Otter77»"),
    ("VPN passphrase", "«purple monkey dishwasher lantern»"),
    ("Jenkins credentials", "admin / «J3nk1ns!ci»"),
    ("Mailgun API key", f"`«{HEX}»`"),
    ("Laptop PIN", "«482916»"),
    ("数据库密码（生产）", "«admin8899»，别告诉别人"),
    ("WLAN-Passwort", "«Sommer2026!»"),
    ("GitHub recovery codes", "«a1b2c-3d4e5»\n«f6a7b-8c9d0»"),
    ("Company Visa", "«4539148803436467»"),
    ("password: hunter2", "password: «hunter3»"),
    ("Staging DB password", "Stored in Vault under secret/staging/db"),
    ("Staging DB password", "staging/db/main-2"),
    ("Staging DB password", "KeePassXC"),
    ("Staging DB password", "${DB_PASSWORD}"),
    ("Staging DB password", "Unchanged."),
    ("Password policy", "NIST800"),
    ("Forgot password", "ForgotPwd2.vue"),
    ("Who knows the root password", "Marek"),
    ("Expired password", "E4012"),
    ("Cache key", HEX),
    ("Kubernetes secret", "postgres-15-creds"),
    ("WiFi 密码", "问前台"),
]
EXAMPLES = [
    # Headings and tables
    "## Wifi password\n\n«sunflower42»\n\n## Bins\n\nTuesday2",
    "**Wifi password**\r\n«sunflower42»\r\n",
    "Wifi password\n-------------\n«swordfish»",
    "Wifi password\n«maple-syrup-19»",
    "### DB password\n\n```\n«pg_St4ging»\n```",
    "## Passwords\n\n- wifi: «Gu3st!net»\n- router: «admin8899»\n- owner: Team4200",
    "### 生产数据库密码\n«88886666»\n\n### 端口\n3306",
    "| host | password |\n|---|---|\n| db1 | «Xk29!pq» |\n| db2 | in Vault |\n| db3 | «hunter2» |",
    "user,password,role\nann,«hunter22»,admin2",
    "环境\t密码\n测试\t«Test@123»",
    "## Password rules\n\nNIST800",
    "Do not log the password\n\nCVE-2024-1234",
    "Fields:\nusername\npassword\nemail",
    "| model | tokens |\n|---|---|\n| small | 128000 |",
    'sign(\n    secret=secret,\n    algorithm="sha256",\n)',
    'class AccessToken(Model):\n    """Made by `verify2()`."""',
    # Other languages
    "Passwort: «schwertfisch»",
    "Das WLAN-Passwort lautet «geheim123».",
    "パスワード: «sakura2026»",
    "パスワードは«Tokyo#123»です",
    "비밀번호는 «seoul1234» 입니다",
    "la contraseña del servidor es «gato1234»",
    "Mot de passe : «baguette42»",
    "пароль от сервера: «qwerty789»",
    "كلمة المرور: «Cairo2026»",
    "Passwort: erforderlich",
    "Das Passwort ist sicher.",
    "La password è obbligatoria.",
    "パスワード: 8文字以上",
    "Пароль: обязателен",
    '"password": "Passwort"',
    # The value before its label
    "用 «Xk29!pq» 作为数据库密码",
    "把 «pg_Test99» 设为 Redis 的密码即可",
    "«tplink8899» 就是路由器密码",
    "Use «hunter22» as the database password when you connect.",
    'use "«open sesame»" as the passphrase',
    f"use «{KEY}» as the API key",
    "用 Argon2i 作为密码的加密方式",
    "不要用 123456 作为密码",
    "Use KeePass2 as the password manager.",
    "use GITHUB_TOKEN as the password",
    # .pgpass
    "*:*:*:replicator:«swordfish»",
    "Add to ~/.pgpass: 10.0.0.5:3307:orders:report:«a\\:b9Xk2»",
    'echo "db:5432:shop:app:«Zx81kq»" >> file',
    "host:5432:db:user:password",
    "cache:*:user:profile:settings",
    "ssh -L 127.0.0.1:5432:db.internal:5432 bastion",
    # Recovery codes
    "Backup codes for Google are: «4821 9930», «1177 2054» and «6603 8412»",
    "2FA backup codes\n\n1. «48219930»\n2. «11772054»\n\nPrinted 20260115",
    "My recovery code is «ABCD-EFGH-IJKL».",
    "恢复码：«a1b2c-3d4e5»、«f6a7b-8c9d0»",
    "Recovery codes: printed 2026-01-15",
    "Recovery codes: JIRA-4821",
    "Emergency code freeze is 20260301",
    # Seed phrases
    f"«{SEED}»",
    f"Found on paper: «{SEED}» was underlined",
    f"My wallet's recovery phrase is «{SEED.replace('oven', 'walrus')}».",
    f"钱包助记词是 «{SEED.replace(' ', ', ')}»，别截图",
    "Seed phrase: never share this with anyone and keep the paper copy inside the safe",
    "Seed data: users orders products invoices payments refunds coupons carts reviews tags a b",
    "Stop words: about above after again against because before being below between during more",
    # Payment cards
    "Company card: «4539 1488 0343 6467», cvv «123»",
    "«3714-496353-98431» is for travel",
    "The order was paid with card «4539148803436467»",
    "信用卡号«4539148803436467»",
    "Order 4539148803436467 was paid by card",
    "Tracking number 4539 1488 0343 6467",
    "card_id=4539148803436467, card-4539148803436467",
    "the graphics card failed at 20260102163529",
    "«4539148803436467»",
    "card 4539148803436467abcdef, card 3.4539148803436467, card 4539 1488 0343 6468",
    "Use the test card 4242 4242 4242 4242",
    # Commands that take a password
    "7z a -p«Arch1ve» out.7z dir",
    "ipmitool -H host -U ADMIN -P «Xk29pq» power status",
    "lftp -u ann,«hunter22» ftp.example.com",
    "openssl pkcs12 -export -passout pass:«hunter22»",
    "net use Z: \\\\host\\share /user:ann «hunter22»",
    "docker run -u 1000 -p 8080:80 app",
    "psql -U ann -p 5433 app",
    # A command, an instruction or a pattern after a label
    "Save API key: `shopctl auth set-key`",
    "Save API key: shopctl auth set-key",
    "Change password: run `passwd`",
    "Set password: `passwd`",
    "Rotate password: `rotate-db-password`",
    "DB password: `pass show staging/db`",
    "Password: `acme user unlock --all`",
    "Password: contact helpdesk before noon",
    "Password: Settings → Security",
    "Show password: Ctrl+Shift+P",
    "export DB_PASSWORD=`cat /run/secrets/db`",
    "修改密码：`shopctl user passwd`",
    r"grep -oP 'DB_PASSWORD=\K.*'",
    "grep -E '^API_KEY=[A-Za-z0-9]{32}$' .env",
    r're.compile(r"password=(\S+)")',
    "sed -n 's/^API_KEY=//p' .env",
    "secret: db-credentials",
    "deploy key: ci-runner-01",
    f"Save API key: `shopctl auth set-key «{KEY}»`",
    "Set password: `«swordfish»`",
    "password: `«correct horse battery staple»`",
    "password: «a.*B9[x]q»",
    "```yaml ROOT_PASSWORD: «root» ```",
]


@pytest.mark.parametrize(("title", "example"), TITLED + [("", x) for x in EXAMPLES], ids=short)
def test_only_what_is_marked_is_masked(title, example):
    kept = [part.rpartition("»")[2] for part in example.split("«")]
    result = redact(unmarked(example), title=title)
    assert result.text == "[redacted]".join(kept)
    assert len(result.kinds) == example.count("«")
    assert redact(result.text, title=title) == redact(result.text) == (result.text, [])
