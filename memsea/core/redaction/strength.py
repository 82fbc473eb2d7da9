"""Rates how much a value looks like a secret, whatever stands around it."""

from enum import IntEnum

from memsea.core.redaction.spans import has_mask, regex

MAX_RATED_LENGTH = 160  # a value is judged by its start, so a refusal costs bounded time


class Strength(IntEnum):
    """How much a value looks like a secret. A vaguer label requires a higher strength."""

    NONE = 0  # even a placeholder, a reference or an everyday word
    WORD = 1  # swordfish
    NAME = 2  # redis-auth-v2
    MIXED = 3  # hunter2
    RANDOM = 4  # the output of a key generator
    UNREACHABLE = 5  # required where no value should be masked


# A change of case, or between letter and digit, that names have few of and random text many.
# Example: hunte«r»2
TRANSITION = r"[a-z](?=[A-Z](?![a-z]{2}))|[A-Z](?=[A-Z][a-z])|\d(?=[A-Za-z])|[A-Za-z](?=\d)"
# Example: «{40}==»
BASE64 = r"(?=.*[A-Z])[A-Za-z\d+/]{32,}=*"
_UUID = r"[\da-fA-F]{8}-[\da-fA-F-]{27}"
# Example: «a1b2c3d4e5f6a7b8»
UNBROKEN_TOKEN = rf"[A-Za-z]*+\d[A-Za-z\d]*|[a-z]+|{_UUID}"
# Letters and digits, and a capital or symbol besides; not a version like Python3.11.
# Example: «Qwer1234»
STRONG_PASSWORD = (
    r"(?![A-Za-z-]+\d\d?(?:\.\d+)*$)(?=.*\d)(?=.*[a-z])(?=.*[A-Z!@#$%^&*])[^()\[\]=/]{8,}"
)
# Example: «admin123»
WEAK_PASSWORD = r"[A-Za-z]{3,12}[@_]?\d{3,}|\d{6,}"
# Example: «0123456789abcdef0123456789abcdef»
HEX_KEY = r"[\da-f]{32}"  # not the length of a commit
# Example: Ops«@1»2345
SYMBOL_IN_WORD = r"[!@#$%^&*](?<=\w.)(?:\w|(?<=\d.))"  # a quick test before the next pattern
# Both cases, a digit and a symbol; not Repo#12, Class#method2, Vue@3, "Python3!" or a host.
# Example: log in with «Ops@12345»
COMPLEX_PASSWORD = (
    r"(?<![\w!@#$%^&*.=?\\-])(?<!ssh )(?=[A-Za-z\d])(?=[\w!@#$%^&*]{8,40}+(?![(/=-]|[.:]\S))"
    r"(?=\w{1,39}[!@#$%^&*])(?=[!-~]{0,39}\d)(?=[!-~]{0,39}[A-Z])(?=[!-~]{0,39}[a-z])"
    r"(?!(?:[A-Za-z]+#(?:L?\d+|[a-z]+_\w+|[a-z]+(?:[A-Z][a-z]+)*\d?)"
    r"|[A-Za-z]+@v?\d\d?|[A-Za-z]+\d\d?[!*]+"
    r"|\w+\$[A-Z\d]\w?|\w+(?:%[\dA-F]{2}\w*)+)(?![\w!@#$%^&*]))[\w!@#$%^&*]{8,40}+(?![\w!@#$%^&*])"
)
# After a plain "key", these name a record: a UUID, a commit, or a prefixed hash.
# Example: «user:42»
RECORD_KEY = rf".*{_UUID}.*|[\da-f]{{40}}|.*[:({{].*|(?:[A-Za-z][a-z\d]{{1,12}}[-_/.])+[\da-f]+"
# Example: ann«@example.c»om
CODE_OR_ADDRESS = r"""[()\[\]]|=["']|^[A-Za-z_]+=[^=]|@.*\.[a-z]"""
_CAMEL_CASE = r"(?:[a-z]++|[A-Z]{1,2}[a-z]{2,}+)(?:[A-Z][a-z]{2,}+)*+(?:[A-Z]{2,3}+)?"
_WORD = rf"(?:{_CAMEL_CASE}|[A-Z][a-z]|[A-Z]++)(?![A-Za-z])"
# Example: «openSesame»
WORDS = rf"(?:{_WORD}|[ _'/,:()-]|[^ -~])++[!?.]?|\d{{1,3}}"
# Words and versions, joined as in the name of a resource, a class or a standard.
_NAME_PART = (
    rf"(?:(?:{_CAMEL_CASE}|[A-Z]{{1,6}}+|m[A-Z]{{3}})(?:\d{{1,4}}+[a-z]?)?|\d{{1,8}}+[a-z]?)"
)
# Example: «redis-auth-v2»
NAME = (
    rf"(?!(?:\w{{4,5}}-){{3,}}\w{{4,5}}$|{_UUID})"  # licence keys come in even groups
    rf"(?=.*(?:[a-z]{{2}}|[A-Z]{{3}}))(?>{_NAME_PART})(?:[-_/.+,=](?>{_NAME_PART})){{1,12}}"
    r"|(?=(?:.*?[A-Z][a-z]{2}){2})(?:[A-Z]{0,5}[A-Z][a-z]{2,}+|[A-Z]{0,5}\d{1,3}+(?!\d)){2,12}"
    r"(?:(?<=[a-z])|\.[a-z]{1,5})"
)

# Values that stand for a secret, or describe one, without being it.
# Example: «${DB_PASSWORD}»
PLACEHOLDER = r"""(?x)
    \$\{.* | \$\(.* | \$[A-Z_][A-Z_\d]* | \$[a-z_]+(?:[A-Z][a-z]+)* | \$\d | \$env:.* | %\w+%
  | %(?:\(\w+\))?[sdvrq] | \{\d?\} | \{["'].* | \{\{.* | \#\{.* | <[^<>]*> | \#<.*
  | <[%A-Za-z][A-Za-z_=-]* | \{[^\d]*\d?\} | \[(?:[^\d]*\d?|["'].*|[\d, ]*)\]
  | \([\w#]*\)? | \[\#?(?:\d+|[a-z]+) | (?i:bearer|basic|token|bot)\ .*
  | [ -/:-@\[-`{-~]* | (?i:[x*.•…_-]+) | .{0,12}(?:\.\.\.|…|\*{3,}).{0,8} | --?[a-z][a-z-]*
  | (?:[\w-]{0,16}[_-]|[A-Z]{0,4})[xX]{4}[xX_-]*
  | (?i:(?:your|insert|replace|enter)[a-z_ -]* | [a-z_ -]+[_ -]here | [a-z-]+[_-]your[_-][a-z_-]+)
  | [A-Z]+\d?(?:_[A-Z]+\d?)+ | [a-z][a-z\d+]*://.* | arn:.* | (?:env|vault|file|ssm):.*
  | (?:~|\.\.?|\$\w+|/[\w.@-]+)(?:/[\w.@-]*)+(?::\d+){0,2}:? | /[a-z_.-]+\d?
  | [A-Za-z]:\\.* | \.[a-z][a-z._-]*
  | [a-z][a-z_.-]*(?:/[a-z][a-z_.-]*)+
  | [\w./-]+\.(?:pem|key|json|ya?ml|env|txt|toml|ini|conf|cfg|enc|crt|p12|md|py|rb|js|ts|sh|[ch])
  | (?i:(?:sha|md|aes|rsa|des|sm|hs|rs|es|ed|ecdsa|hmac|utf|base|argon|pbkdf|x?oauth|ntlmv?|tlsv?
        |x|pkcs|u?int|rfc|cve|http/?|ipv|uuidv?)-?[\d.]+(?:id)?(?:-[a-z\d]+){0,3})
  | (?i:1password|2fa|k8s|auth0|v?\d+(?:\.\d+){1,2}|\d{4}-\d\d-\d\d(?:t[\d:.z]+)?|\d+/\d+
        |id_[a-z]+\d*|\d{1,3}(?:-\d{1,3}|\+)
        |\d{1,5}-?(?:(?:bit|byte|char|character|digit|sec|second|min|minute|hr|hour|day|week
            |month|year)s?|ms|[smhdwyk%]))
  | \$(?:2[aby]|argon2\w*)\$.* | .*(?:不能|不正确|错误|必填|必须|请|密码|密钥|为空|过期|无效).*
  | (?i:(?:ctrl|cmd|alt|shift|win)(?:[+-]\w+)+) | /[/{][a-z]*
"""
# The start of a regular expression, as in a `grep` or `sed` command.
# Example: «\K».*
REGEX_START = (
    r"(?:[a-z]{2,8}[-_])?[\^(\\]{0,4}(?:\\K|\\[sSwWd][*+?{]|\.[*+]|\.\{\d|\(\?[:=!<P]"
    r"|\\\d(?!\w)|\[(?:\^|\[:|\\[sSwWd]|a-[zf]|A-[ZF]|0-9))"
)
# The name of a stored secret.
# Example: «postgres-15-creds»
RESOURCE_NAME = r"[a-z\d-]+-(?:creds|credentials|tls|certs?|auth|secrets)(?:-v?\d\d?)?"
# A ticket, a file, a path, an assignment or a password manager.
# Example: «SEC-4821»
REFERENCE = (
    r"[A-Z]{2,10}(?:-\d+)+|#\d+|.*\.[a-z]{2,4}|[a-z-]+(?:/[a-z\d-]+)+|\**[A-Za-z_]+=[^=].*"
    r"|(?i:(?:keepass|dashlane|keeper|passbolt|nordpass|vaultwarden|doppler|icloud)[a-z]{0,2})"
)
# Code that fetches a secret. In quotes the same text would be a literal.
_NAME = r"[@:$&*]?(?:(?:[a-z]|[A-Z][a-z]{2})[a-z]*+\d{0,5}+|[A-Z]{3,}+|[_.]|::|->)++"
# Example: «get_token()»
EXPRESSION = rf"""(?x)
    {_NAME}[(\[](?:["':].*|[A-Za-z_.,()\[\]]*|[a-z_.,()+\d-]*[)\]](?:\..*)?|[a-z_]{{3,}}[=:.].*)
  | (?=[^(\[]*(?:[._]|[a-z]{{3}}[A-Z])){_NAME}[(\[].* | [a-z_]{{3,}}\)[.,].* | [@:&*][a-z_]+
  | [@$]?[A-Za-z_]+(?:(?:\.|::|->|\?\.)[A-Za-z_]{{2,}})+[!?:]? | [a-z]{{3,}}\d\.[A-Z][a-z]+
  | (?:self|this|process|os|settings|config|env|var|secrets)\..* | [A-Za-z_]+: | await | lambda
  | [A-Z][a-z]{{2,}}<.* | [A-Z]\w+(?:Str|String|Field|PrivateKey|Encoder|Hasher)
  | (?:f["'])?\{{[a-z_]+\b.*
"""
# A variable that holds a secret, as code would spell it.
# Example: «db_password»
SECRET_VARIABLE = (
    r"(?:[a-z_.]*[_.])?(?:pass(?:word|wd)?|pwd?|key|token|secret)"
    r"|[a-z]+(?:[A-Z][a-z]+)*(?:Pass(?:word|wd)?|Pwd|Key|Token|Secret)"
)
# Example: This field is «required»
FORM_MESSAGE = (
    r"(?i)\b(?:required|must|invalid|incorrect|enter|cannot|can't|should|too|please|missing"
    r"|forgot|reset|confirm|your|(?:new|current) password|the \w+ (?:for|of|to|used))\b"
)
PLACEHOLDER_WORDS = """password passwd passphrase pass pwd pw token key apikey api_key api-key value
true false null none nil undefined yes no on off string str text redacted hidden filtered masked
todo tbd 0 1 placeholder example required optional bearer basic n/a"""

# Words that follow "the password is" without being the password.
# Example: «expired»
STATUS_ENDING = r"[a-z]{2,}(?:ed|[ai]ble|less)|[a-z]+'[a-z]{1,2}(?<!'s)|(?:s?he|it|that)'s"
# Example: «rotating»
COMMON_ENDING = (
    rf"{STATUS_ENDING}"
    r"|[a-z]{2,}(?:ing|ly|[ts]ions?|ive|ous|ful|ment|ity|[ae]nce|ory|[dtv]ant|ical|[rt]ic)"
)
COMMON_WORDS = """a about above absent add after again all allow already also always an and any
anything argument as ascii at auth authentication available avoid bad bcrypt be because been before
being below better big binary bitwarden blank bool boolean both broken built but by bytes call
callback can case change char check chosen clear cleartext common complex constant correct could
current cut data default different do does done down drawn dynamic each easy either else elsewhere
empty enough env error even ever expires false faulty few field file fine first fix flag for
forgotten format found free from garbage get given gone good handle hard has hash have he header
held help her here hex his how i identical if in incorrect input insecure inside instead int integer
into invalid is it its just jwt keep keepass kept keychain known large lastpass later leaky left
length like line local long lost lowercase made make manual may me mine more most much must my name
need never new next nonempty normal not nothing now number numeric obsolete of ok okay old once one
only option or other our out over overwritten parameter part per plain plaintext please present
private prompt public put random read ready real remove reset return rewritten right rubbish safe
salt same scheme scrypt secure see seen sent set shall she short should shown simple since size
small so some something spelt split stale static still stolen strong such support sure taken
temporary than that the their them then there these they this those through to told too two type
under unique unknown unsafe unset until up update uppercase use user username valid varchar variable
vault very via was we weak were what whatever when where whether which while who why will with
withheld within without work works would written wrong yet you
mandatory missing pending sensitive confidential daily weekly monthly quarterly yearly
alphanumeric tbc passwort kennwort contraseña senha wachtwoord"""
# Verbs that start an instruction: "Password: ask the office".
INSTRUCTION_VERBS = """ask call check choose click contact copy create email execute follow
generate go look open paste ping press request run see select try type use visit"""
# Status words of other languages, by their endings: erforderlich, obligatoire, requerida.
# Example: «erforderlich»
TRANSLATED_STATUS = (
    r"(?i)\S*(?:lich|[dlt]ig|bekannt|ändert|laufen|gessen|oire|[oó]ri[oa]|[aiá]d[oa]|ée?|plicht"
    r"|rect[aoe]?|an[ey])|requis|leer|keine?s?|falsch|vide|aucun|inconnu"
    r"|ninguna|nenhuma|vac[ií][oa]"
)

_PLACEHOLDER_WORDS = frozenset(PLACEHOLDER_WORDS.split())
_COMMON_WORDS = frozenset(f"{COMMON_WORDS} {INSTRUCTION_VERBS}".split()) | _PLACEHOLDER_WORDS


def strength_of(value: str, *, literal: bool, stated: bool = False) -> Strength:
    """Rate a value.

    `literal` says that it is quoted, so neither code nor prose. `stated` says that it stands alone
    after `password:`, where only a word for a status, such as "expired", is not a password.
    """
    if not value or has_mask(value):
        return Strength.NONE
    value = value[:MAX_RATED_LENGTH]
    transitions = len(regex(TRANSITION).findall(value))
    if transitions >= 8 and regex(BASE64).fullmatch(value):  # may start like a path
        return Strength.RANDOM
    if value.lower() in _COMMON_WORDS or regex(PLACEHOLDER).fullmatch(value):
        return Strength.NONE
    if regex(REGEX_START).match(value):
        return Strength.NONE
    if not literal and (is_common_word(value, stated=stated) or regex(EXPRESSION).fullmatch(value)):
        return Strength.NONE
    if transitions <= 5 and regex(NAME).fullmatch(value):
        return Strength.NAME
    if len(value) >= 16 and (transitions >= 5 or regex(UNBROKEN_TOKEN).fullmatch(value)):
        return Strength.RANDOM
    return Strength.WORD if regex(WORDS).fullmatch(value) else Strength.MIXED


def is_common_word(value: str, *, stated: bool = False) -> bool:
    """Return whether a value is an everyday English word, by a list and by its ending."""
    word = value.lower().strip("!?:*_()")
    if word.count("-") == 1 and word.replace("-", "").isalpha():  # case-sensitive, read-only
        return any(map(is_common_word, word.split("-")))
    ending = STATUS_ENDING if stated else COMMON_ENDING
    return word in _COMMON_WORDS or bool(regex(ending).fullmatch(word))
