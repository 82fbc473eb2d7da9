"""Secrets known by their own shape, or by their place in a header, URL or command line."""

from functools import cache
from typing import NamedTuple

from memsea.core.redaction.looks import Look, look_of
from memsea.core.redaction.spans import Span, regex


class Rule(NamedTuple):
    kind: str
    triggers: str  # the pattern runs only if the lower-cased text holds one of these words
    pattern: str  # the secret is the last group that matched, or else the whole match
    needs: Look = Look.ANY


# A token may follow an escape that ends in a letter or digit, such as \n or %3D.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_SLUG_WORD = r"(?:[A-Za-z]?[a-z]{0,14}+\d{0,4}+)"
_NOT_SLUG = rf"(?!(?:{_SLUG_WORD}[-_]){{1,12}}{_SLUG_WORD}(?![\w-]))"
_ARGUMENT = r"""(?:"([^"\n]{1,256})"|'([^'\n]{1,256})'|(?![-"'])([!#-&(-_a-~]+(?<![.,;)])))"""
_BLANK = r"(?:[ \t]|\\\r?\n){1,40}+"
_OPERAND = r"""(?:"[^"\n]{0,256}"|'[^'\n]{0,256}'|[!#-%(-:<-\[\]-{}~]{1,256}+){1,4}+"""
_PLAIN_OPERAND = rf"(?:{_BLANK}(?!-){_OPERAND})"
# A command is options with a few operands between them. A longer run of words is prose.
_SAME_COMMAND = (
    rf"{_PLAIN_OPERAND}?+(?:{_BLANK}(?=-){_OPERAND}{_PLAIN_OPERAND}{{0,2}}+){{0,16}}?{_BLANK}"
)
_COMMAND_START = r"(?<!-name[ =])\b"
_USUAL_ACCOUNT = r"(?:root|[Aa]dmin(?:istrator)?|sa|ubuntu|postgres|elastic)"
_URL_CHARACTER = r"""(?:(?!://|\?\w{1,32}=|["'`][,:;)>}])[!-~\xa1-\u024f])"""
_CLEAR_HOST = r"(?:[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|localhost|[\w-]{1,63}(?=:\d))(?::\d{1,5})?[/,]"
_CREDENTIAL = r"(?:token=[^\w\s]?)?+((?>[\w.~+/:|$-]*[\w+/]=*))(?![({*]|\.\.\.)"

RULES = (
    Rule("private_key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    Rule("private_key", "private-lines:", r"Private-Lines: \d+\s+((?:\s?[A-Za-z0-9+/=]++(?!-))+)"),
    Rule(  # a PEM file in base64, as in a kubeconfig; "PRIVATE KEY" has three alignments
        "private_key",
        "ls0tls1crudjti",
        r"LS0tLS1CRUdJTi\w{0,16}(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[\w+/=]*",
    ),
    Rule("memsea_token", "msea_", rf"{_START}msea_[\w-]{{43,}}|msea_{_NOT_SLUG}[\w-]{{43,}}"),
    Rule("anthropic_key", "sk-ant-", rf"{_START}sk-ant-{_NOT_SLUG}[\w-]{{16,}}"),
    Rule("openai_key", "sk-", rf"{_START}sk-{_NOT_SLUG}[\w-]{{20,}}"),
    Rule("github_token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}"),
    Rule("github_token", "github_pat_", rf"github_pat_{_NOT_SLUG}\w{{20,}}"),
    Rule(
        "gitlab_token",
        "glpat- glrt- gldt- glptt-",
        rf"gl(?:pat|rt|dt|ptt)-{_NOT_SLUG}[\w-]{{20,}}(?:\.\w\w\.\w+)?",
    ),
    Rule("npm_token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    Rule("pypi_token", "pypi-", r"pypi-(?:AgE[\w-]{20,}|[A-Za-z0-9]{32}[\w-]*)"),
    Rule("huggingface_token", "hf_", rf"{_START}hf_[A-Za-z0-9]{{30,}}"),
    Rule("aws_key_id", "akia asia", rf"{_START}A[KS]IA[A-Z0-9]{{16,20}}(?![A-Z0-9])"),
    Rule(  # the secret half of a key pair has no prefix, but follows its id
        "secret_key",
        "akia asia akid ltai",
        r"(?:A[KS]IA[A-Z0-9]{16}|(?:AKID|LTAI)[A-Za-z0-9]{12,32})\b(?s:.){1,60}?(?<![\w+/])"
        r"(?![0-9a-f]{30})([A-Za-z0-9+/]{40}|[A-Za-z0-9]{30,32})(?![\w+/=])",
        Look.RANDOM,
    ),
    Rule("google_key", "aiza gocspx-", r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}"),
    Rule("google_token", "ya29. 1//0", rf"ya29\.(?:\w\.)?[\w-]{{20,}}|{_START}1//0[\w-]{{40,}}"),
    Rule("slack_token", "xox xapp-", r"(?:xoxe\.)?(?:xox[a-z]|xapp)-(?=\d|\w{16})[\w-]{10,}"),
    Rule(
        "slack_webhook",
        "hooks.slack.com",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(\w+/[\w/]{12,})",
    ),
    Rule(
        "webhook",
        "hook/ hooks/ hook?",
        r"(?:discord(?:app)?\.com/api/webhooks/\d+/|/open-apis/bot/v2/hook/"
        r"|hooks?(?:/[\w/-]{0,64})?\?(?:\w{1,32}=[\w-]{0,64}&){0,4}key=)([\w-]{20,})",
    ),
    Rule("stripe_key", "k_live_ k_test_", rf"{_START}[sr]k_(?:live|test)_[A-Za-z0-9]{{16,}}"),
    Rule("stripe_key", "whsec_", r"whsec_[A-Za-z0-9+/=]{20,}"),
    Rule("tencent_key_id", "akid", rf"{_START}AKID[A-Za-z0-9]{{13,}}"),
    Rule("alibaba_key_id", "ltai", rf"{_START}LTAI[A-Za-z0-9]{{12,}}"),
    Rule("sendgrid_key", "sg.", rf"{_START}SG\.[\w-]{{20,24}}\.[\w-]{{40,}}"),
    Rule("telegram_token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{32,}"),
    Rule(
        "api_key",
        "gsk_ xai- pplx- dop_v1_ shpat_ dckr_pat_ hvs.",
        rf"{_START}(?:gsk_|xai-|pplx-|dop_v1_|shpat_|dckr_pat_|hvs\.){_NOT_SLUG}[\w-]{{24,}}",
        Look.RANDOM,
    ),
    Rule("jwt", "eyj", r"eyJ(?:(?!eyJ)[\w-]){8,}+(?:\.[\w-]{2,}|\.(?=\.)){1,4}"),
    Rule(
        "authorization",
        "authorization",
        r"""(?i)authorization[\\"'`*\]]{0,4} ?(?:=>|[:=：,])[\s\\"'`*]{0,8}"""
        rf"(?:bearer|basic|token|api-?key|key|bot|negotiate|ntlm)[ \t]{{1,8}}{_CREDENTIAL}",
        Look.WORD,
    ),
    Rule(  # schemes made of parameters: AWS, Digest, OAuth 1
        "authorization",
        "signature= response=",
        r"""(?i)[ ,](?:(?:oauth_)?signature|response)=\\?["']?([\w%+/=]{16,})""",
        Look.RANDOM,
    ),
    Rule("authorization", "bearer", r"(?i)\bbearer[ \t]{1,8}([\w.~+/-]{11,}[\w+/]=*)", Look.MIXED),
    Rule("authorization", "basic", r"Basic ([A-Za-z\d+/]{14,}+=*)(?![\w-])", Look.RANDOM),
    Rule(  # the password ends at the @ before an evident host, or else at the last @
        "url_password",
        "://",
        r"""://[^\s:/?#"\[\]]{0,128}:(?!\d{1,5}(?:[/?,"'`]|@?\s))"""
        rf"({_URL_CHARACTER}{{1,2048}}?)@(?!sha256:)"
        rf"(?={_CLEAR_HOST}|(?!{_URL_CHARACTER}{{0,256}}?@))",
        Look.WORD,
    ),
    Rule(  # what would be a port and a path on the web is a password in a database's URL
        "url_password",
        "://",
        r"(?<!http)(?<!https)://(?!localhost)[\w-]{0,64}:(\d{1,5}/[\w/+=!-]{1,128})(?<!/)@\w",
    ),
    Rule("url_password", "://", r"://([\w-]{20,256})(?::|:x-oauth-basic)?@", Look.RANDOM),
    Rule("url_password", "@tcp(", r"\w:([!-9;-~]{1,128})@tcp\(", Look.WORD),
    Rule(
        "url_secret",
        "sig= signature= code=",
        r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-|q-)?signature|code)=([\w%+/=.~-]+(?<!\.))",
        Look.RANDOM,
    ),
    Rule(
        "cookie",
        "cookie",
        r"(?i)(?:session(?:_?id)?|\bsid)=([\w%+/=.:-]{11,}[\w=])",
        Look.MIXED,
    ),
    Rule(
        "password",
        "mysql mariadb",
        rf"{_COMMAND_START}(?:mysql|mariadb)[a-z-]{{0,8}}{_SAME_COMMAND}-p(?!\d+:\d){_ARGUMENT}",
        Look.WORD,
    ),
    Rule(
        "password",
        "sshpass login mongo redis-cli sqlcmd htpasswd ldap zip",
        rf"{_COMMAND_START}(?:sshpass -p ?|redis-cli{_SAME_COMMAND}-a |sqlcmd{_SAME_COMMAND}-P ?"
        rf"|ldap[a-z]{{3,8}}{_SAME_COMMAND}-w |(?:un)?zip{_SAME_COMMAND}-P "
        r"|(?:(?:docker|podman|az|oc|registry) login|mongo(?!db?\b)[a-z]{0,7})"
        rf"{_SAME_COMMAND}-p (?!\d+:\d)|htpasswd -\w{{0,3}}b\w{{0,3}}{_PLAIN_OPERAND}{{1,2}} )"
        rf"{_ARGUMENT}",
        Look.WORD,
    ),
    Rule(
        "password",
        "curl",
        rf"\bcurl{_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"
        r"""(?:"[^\s:"]{0,128}:([^"\n]{1,256})"|'[^\s:']{0,128}:([^'\n]{1,256})'"""
        rf"""|[^\s:"']{{0,128}}:{_ARGUMENT})""",
        Look.WORD,
    ),
    Rule(
        "password",
        "identified",
        r"""(?i)identified (?:with \w{1,40} )?by (?:'([^'\n]{1,256})'|"([^"\n]{1,256})")""",
        Look.WORD,
    ),
    Rule("password", "-stdin", rf"\becho (?:-n )?{_ARGUMENT} ?\|[^\n|]{{1,200}}-stdin", Look.WORD),
    Rule(
        "password", "chpasswd", r"""\w:([^\s:'"]{1,128})['"]? ?\| ?(?:sudo )?chpasswd""", Look.WORD
    ),
    Rule(  # root/Qwer1234! has no label, so it must be neither a path nor an image tag
        "password",
        "root/ root: admin/ admin: istrator/ sa/ ubuntu/ postgres/ elastic/",
        rf"(?<![\w/.~@-]){_USUAL_ACCOUNT}[/:](?![a-z]+_?20\d\d(?![!-~]))"
        r"(?=[!-~]{0,40}(?:\d{3}|[!@#$%^&*]))"
        r"(?=[!-~]{0,40}\d)((?>[\w!@#$%^&*]{6,40}))(?![/(:-]|\.\w)",
        Look.MIXED,
    ),
    Rule("password", "sqlplus jdbc:oracle", r"(?:sqlplus |thin:)\w{1,40}/([^\s@]+)", Look.WORD),
    Rule("password", "auth=( auth(", r"""uth=?\(["'][^"']+["'], ?["']([^"']+)""", Look.WORD),
    Rule("password", "pin", r"PIN(?: code|码)? ?(?:is|[:：是为]) ?(\d{4,8})\b"),
    Rule("password", "作为密码", r"(?<![!-~])([!-~]{6,128}) ?作为密码", Look.MIXED),
    Rule(
        "secret_key",
        "sk: sk= sk： sk是 ak: ak= ak： ak是",
        r"\b(?:[AS]K|[as]k)[:=：是] ?([\w+/=]+)",
        Look.RANDOM,
    ),
    Rule(  # the value comes first: "use hunter2 as the password"
        "password",
        "password",
        r"""(?i)(?<![!-~])["'`]?([!#-&(-_a-~]{6,128})["'`]? (?:is|as) (?:the|my|our|your) """
        r"(?:[\w-]{1,20} ){0,2}password(?= for |[.,;]|$)",
        Look.MIXED,
    ),
)


def known_shapes(text: str, lowered: str) -> list[Span]:
    triggered = {
        rule: None
        for sign, triggers in _triggers_by_sign()
        if sign in lowered
        for word, rule in triggers
        if word in lowered
    }
    spans = []
    for rule in sorted(triggered, key=RULES.index):
        for match in regex(rule.pattern).finditer(text):
            group = match.lastindex or 0
            if rule.needs is Look.ANY or look_of(match[group], literal=True) >= rule.needs:
                spans.append(Span(*match.span(group), rule.kind))
    return spans


@cache
def _triggers_by_sign() -> list[tuple[str, list[tuple[str, Rule]]]]:
    """Triggers grouped by their last punctuation mark, so that one test skips a whole group."""
    groups: dict[str, list[tuple[str, Rule]]] = {}
    for rule in RULES:
        for word in rule.triggers.split():
            sign = next((character for character in word[::-1] if not character.isalnum()), "")
            groups.setdefault(sign, []).append((word, rule))
    return list(groups.items())
