"""Recognises labels: words such as "password" or "API key" that introduce a secret."""

import re
from typing import NamedTuple

from memsea.core.redaction.spans import holds_any, regex

# "Password" in other languages.
TRANSLATED_LABELS = (
    "passwort|kennwort|mot de passe|contraseña|contrasena|senha|palavra-passe|wachtwoord|hasło"
    "|haslo|heslo|lösenord|passord|adgangskode|salasana|jelszó|şifresi|şifre|parolă|kata sandi"
    "|kata laluan|mật khẩu|пароль|парола|パスワード|暗証番号|비밀번호|패스워드|รหัสผ่าน|पासवर्ड"
    "|كلمة المرور|كلمة السر|رمز عبور|סיסמה"
)
_ENGLISH_LABEL = (
    r"pass(?:words?|wd|phrase|code)?|pwd?|(?:key(?:[_-]base)?|secret|token)(?:s\b)?"
    r"|cred(?:entials?|s)|auth(?:orization)?|clave|parola|(?:login|account)(?=[^/\n密]{1,60}/)"
)
# Example: db_«password»
LABEL = (
    rf"{TRANSLATED_LABELS}|{_ENGLISH_LABEL}|密[码碼钥鑰匙]|口令|秘[钥密]|私钥|金鑰|令牌|凭[证据]"
    r"|授权码|キー|トークン|(?:账[号户]|登录(?:信息)?)(?=[^/\n密]{1,60}/)"
)
# The same for an ASCII text. It compiles and runs faster.
_ASCII_LABEL = "|".join([*filter(str.isascii, TRANSLATED_LABELS.split("|")), _ENGLISH_LABEL])
# The next patterns match the end of the text before a label.
# Example: stripe «api»
SECRET_QUALIFIER = (
    r"(?:api|access|secret|private|auth|app|client|master|encryption|signing|licen[sc]e|account"
    r"|shared|subscription|consumer|bearer|refresh|bot|admin|deploy|security|jwt|webhook|session)$"
)
# Example: the «cache»
PUBLIC_QUALIFIER = (
    r"(?:cache|primary|foreign|sort|partition|shard|routing|row|object|s3|redis|idempotency|public"
    r"|pub|publishable|host|gpg|pgp|lookup|unique|index|map|dedupe?|lock|issue|project|message|page"
    r"|next|continuation|sync|pad|eos|bos|unk|design|color|max|total|缓存|幂等|分区|分页)$"
)
# Before "secret", these name a Kubernetes resource.
# Example: image«pull»
RESOURCE_QUALIFIER = r"(?:existing|pull|tls)$"
# Before "pass", these make it a password.
# Example: «smtp_»
PASS_QUALIFIER = (
    r"(?:db|user|admin|root|smtp|mail|ftp|mysql|redis|pg|ssh|require|store|key|wifi|vpn"
    r"|(?:user(?:name)?|login)(?:[ :=]{1,3}\S{1,30})? ?[,;/&]?)[_. -]?$"
)

_TRANSLATED = frozenset(TRANSLATED_LABELS.split("|"))
_PASSWORD_NAMES = "password passwords passwd passphrase passcode pwd pw 密码 密碼 口令"
_ACCOUNT_NAMES = "login account 账号 账户 登录 登录信息"
# Unless the word before them says more, these often introduce something else.
_AMBIGUOUS_NAMES = {
    "token": "token authorization credential credentials creds トークン",
    "key": "key keys tokens secrets キー",
    "word": "auth clave parola",
}
_PASSWORDS = frozenset(_PASSWORD_NAMES.split()) | _TRANSLATED
_ACCOUNTS = frozenset(_ACCOUNT_NAMES.split())
_AMBIGUOUS = {name: kind for kind, names in _AMBIGUOUS_NAMES.items() for name in names.split()}
# Every label holds one of these, and testing for them is much faster than `LABEL`.
_TRIGGER_WORDS = (
    "pass pw key secret token cred auth clave parola login account "
    "密 口令 令牌 私钥 金鑰 凭 授权码 账 登录 キー トークン"
)
_TRIGGERS = _TRIGGER_WORDS.split() + sorted(name for name in _TRANSLATED if "pass" not in name)
_ASCII_TRIGGERS = [word for word in _TRIGGERS if word.isascii()]


class Label(NamedTuple):
    kind: str  # from surest to vaguest: password, secret_key, token, account, word, key
    name: str
    start: int
    end: int
    before: str  # the text just before it
    is_setting: bool  # written like DB_PASSWORD

    @property
    def is_translated(self) -> bool:
        return self.name in _TRANSLATED

    @property
    def is_qualified(self) -> bool:
        """Whether a word such as "API" or "signing" stands before it."""
        return bool(regex(SECRET_QUALIFIER).search(self.before.lower().rstrip("_- ")))

    @property
    def reported_kind(self) -> str:
        return {"account": "password", "word": "token"}.get(self.kind, self.kind)


def find_labels(text: str, lowered: str) -> list[Label]:
    """Return the labels in a text, in order."""
    triggers, pattern = (_ASCII_TRIGGERS, _ASCII_LABEL) if lowered.isascii() else (_TRIGGERS, LABEL)
    if not holds_any(lowered, triggers):
        return []
    matches = regex(pattern).finditer(lowered)
    return [label for match in matches if (label := _parse_label(text, match))]


def _parse_label(text: str, word: re.Match[str]) -> Label | None:
    """Classify a label by its spelling and the word before it. None if it labels no secret."""
    before = text[max(0, word.start() - 40) : word.start()]
    written = text[word.start() : word.end()]
    qualifier = before.lower().rstrip("_-. ")[-16:]
    is_setting = written.isupper() and (before.endswith("_") or before[-1:].isupper())
    is_compound = before[-1:].isalpha() and before[-1].isascii()
    name = word[0]

    if (before[-3:] + written).endswith(("OLDPWD", ".pgpass", "desenha")):
        return None
    if name in ("pass", "pw") and not regex(PASS_QUALIFIER).search(before.lower()):
        if is_compound and not written.istitle():
            return None  # bypass, compass
        kind = "password" if is_setting or name == "pw" else "word"
    elif name in _PASSWORDS or name == "pass":
        kind = "password"
    elif name in _ACCOUNTS:
        kind = "account"
    elif name == "secret" and regex(RESOURCE_QUALIFIER).search(qualifier):
        return None
    elif name not in _AMBIGUOUS or regex(SECRET_QUALIFIER).search(qualifier):
        kind = "secret_key"
    elif regex(PUBLIC_QUALIFIER).search(qualifier) or (is_compound and written.islower()):
        return None  # cache key, monkey
    elif is_setting:
        kind = "secret_key" if name == "token" else "token"
    else:
        kind = _AMBIGUOUS[name]
    return Label(kind, name, *word.span(), before, is_setting)
