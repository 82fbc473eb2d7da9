"""The patterns and vocabulary that the redactor looks for.

Patterns are plain strings, compiled on first use with `re.ASCII`, so a Chinese character is a
word boundary. To keep time linear, a repeat is bounded unless a match consumes what it scanned.
"""

from enum import IntEnum
from typing import NamedTuple


class Look(IntEnum):
    """How much a value looks like a secret. The vaguer its context, the more is asked of it."""

    ANY = 0  # even a placeholder, a reference or an everyday word
    WORD = 1  # swordfish
    MIXED = 2  # hunter2
    RANDOM = 3  # the output of a key generator
    NEVER = 4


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
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,200}?[ \t]"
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
        "/webhooks/ /hook/",
        r"(?:discord(?:app)?\.com/api/webhooks/\d+|/open-apis/bot/v2/hook)/([\w-]{20,})",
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
        rf"\b(?:mysql|mariadb)[a-z]{{0,8}}{_SAME_COMMAND}-p(?!\d+:\d){_ARGUMENT}",
        Look.WORD,
    ),
    Rule(
        "password",
        "sshpass login mongo redis-cli sqlcmd",
        rf"\b(?:sshpass -p ?|(?:(?:docker|podman|az|oc|registry) login|mongo[a-z]{{0,7}})"
        rf"{_SAME_COMMAND}-p (?!\d+:\d)|redis-cli{_SAME_COMMAND}-a |sqlcmd{_SAME_COMMAND}-P ?)"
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
    Rule("password", "auth=( auth(", r"""uth=?\(["'][^"']+["'], ?["']([^"']+)""", Look.WORD),
    Rule("password", "pin", r"PIN(?: code|码)? ?(?:is|[:：是为]) ?(\d{4,8})\b"),
    Rule("password", "作为密码", r"(?<![!-~])([!-~]{6,128}) ?作为密码", Look.MIXED),
    Rule("secret_key", "sk: sk= sk： sk是", r"\b(?:SK|sk)[:=：是] ?([\w+/=]+)", Look.RANDOM),
    Rule(  # the value comes first: "use hunter2 as the password"
        "password",
        "password",
        r"""(?i)(?<![!-~])["'`]?([!#-&(-_a-~]{6,128})["'`]? (?:is|as) (?:the|my|our|your) """
        r"(?:[\w-]{1,20} ){0,2}password(?= for |[.,;]|$)",
        Look.MIXED,
    ),
)

PRIVATE_TAG = (
    r"""(?i)<[ \t]{0,4}(/?)[ \t]{0,4}private(?:\s{1,8}[\w-]{1,40}=[^<>]{0,200})?\s{0,8}>"""
)

KEY_MARKER = r"(?i)-{3,5} ?(BEGIN|END) (?:[A-Z0-9]{1,12} ){0,3}PRIVATE KEY(?: BLOCK)? ?-{3,5}"
_LINE_BREAK = r"""(?:[\s>#"',+]|\\{1,4}[nr])"""
# What is left of a key without its END line: armour headers, long lines, and a short last one.
KEY_BODY = (
    rf"(?:{_LINE_BREAK}{{0,40}}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}){{0,4}}"
    rf"(?:{_LINE_BREAK}{{0,40}}+(?:(?:[A-Za-z0-9+/=]|\\/){{16,}}+|MI[A-Za-z0-9+/]+))+"
    r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,15}(?![^\r\n\\\".…]))?"
)
# Likewise without its BEGIN line, matched on the reversed text.
KEY_BODY_REVERSED = (
    r"(?:(?:\s|n\\){1,40}+[A-Za-z0-9+/=]{1,39}+)?(?:(?:\s|n\\){1,40}+[A-Za-z0-9+/=]{40,})+"
)

# Labels and what surrounds them are matched on the lower-cased text.
LABEL_TRIGGERS = "pass pw key secret token cred auth 密 口令 令牌 私钥 金鑰 凭 授权码"
LABEL = (
    r"pass(?:words?|wd|phrase|code)?|pwd?|key(?:[_-]base)?|secret|token|cred(?:entials?|s)"
    r"|auth(?:orization)?|密[码碼钥鑰匙]|口令|秘[钥密]|私钥|金鑰|令牌|凭[证据]|授权码"
)
PASSWORD_LABELS = "password passwords passwd passphrase passcode pwd pw pass 密码 密碼 口令"
VAGUE_LABELS = "key token auth authorization credential credentials creds"
SECRET_QUALIFIER = (
    r"(?:api|access|secret|private|auth|app|client|master|encryption|signing|licen[sc]e|account"
    r"|shared|subscription|consumer|bearer|refresh|bot|admin|deploy|security|jwt|webhook)$"
)
PUBLIC_QUALIFIER = (
    r"(?:cache|primary|foreign|sort|partition|shard|routing|row|object|s3|redis|idempotency|public"
    r"|pub|publishable|host|gpg|pgp|lookup|unique|index|map|dedupe?|lock|issue|project|message|page"
    r"|next|continuation|sync|pad|eos|bos|unk|design|color|max|total|缓存|幂等|分区|分页)$"
)
PASS_QUALIFIER = r"(?:db|user|admin|root|smtp|mail|ftp|mysql|redis|pg|ssh|require|store|key|wifi)$"
_LABEL_END = (
    r"(?:[_-]?(?:\d{1,2}|prod|dev|staging|value|confirmation)|_{1,2}|的值)?(?![a-z0-9_])"
    r"""(?P<closer>(?:\\{0,3}["'`”」*\]]){0,4})"""
    r"(?: ?[(（][^()（）\n]{1,40}[)）]\*{0,2})?"
)
_COLON = r"(?P<colon>[ \t]{0,4}(?::(?!:)|：))"
_ADVERBS = r"(?: (?:now|still|just|actually|currently|always|changed|reset|set|updated|to)\b){0,3}"
_VERB = (
    rf"(?P<verb>(?: (?:is|was|are|will be|should be|remains|becomes)\b{_ADVERBS}"
    r"|(?: has been)? (?:changed|reset|set|updated) to\b)"
    r"|[ \t]?(?:已经?|[就也都还仍被]|现在|目前|默认|统一|暂时|一般|应该){0,3}"
    r"(?:(?:设置?|[修更]?改|更?换|更新|重置|变)了?[为為成]了?|[是为為]|用的是|如下)[ \t]?)[:：]?"
)
_GAP = (
    r"(?:\*\*(?=\s)|(?<=：)\*\*(?![!-~]{1,128}\*\*))?[ \t\u3000\xa0]{0,40}"
    r"(?P<next_line>(?<=[:：])(?:\s|```\w{0,10}\n){1,20}|[|>]-?\r?\n\s{1,40})?"
)
# What joins a label to its value. The named group that matches is the link's form.
DIRECT_LINK = (
    rf"{_LABEL_END}(?:(?P<assign>(?:: ?&?str(?:ing)?)?[ \t]{{0,40}}(?:=>|:=|\?=|=(?!=)|＝))"
    rf"""|{_COLON}|{_VERB}|(?P<to> to |用|(?<!\)) -> | ?→)"""
    r"""|(?P<call>(?<=["']),(?= ?["'])|\((?=["']))"""
    r"""|(?P<markup>>(?=[^<>\n]{1,256}</)|,?\s{1,40}"?value"?[:=])|(?P<cell> {1,40}\|)"""
    rf"|(?P<space>(?=[ \t\u3000])|(?<![!-~]))){_GAP}"
)
# "password for the staging db is x"
SUBJECT_LINK = (
    rf"{_LABEL_END}(?P<subject> (?:for|of|on|to|in|at|(?:was )?(?:changed )?from)"
    r"(?: [^\s=：]{1,60}(?<![.,;:])){1,6}?)"
    rf"(?:{_COLON}(?![/\d]\S)|{_VERB}|(?P<to> to )|(?P<assign> = )){_GAP}"
)
# Any other wording within the clause: "the password we use here is x", "密码我改成了x".
_NOT_ITS_VALUE = "id|name|path|file|hash|digest|ur[il]|type|env|header|field|prefix|arn|alg|encod"
_CHINESE = r"[^\x00-\x7f，。；：！？、（]"
LOOSE_LINK = (
    r"(?P<loose>(?:'s|,| [-–—]| ==|(?: [a-z]{1,12}){0,5} (?:is|was)(?: [a-z]{1,12} to)?"
    rf"| (?:\w{{1,12}} )?from|[_-](?!{_NOT_ITS_VALUE})[a-z]{{1,12}}[\"']? ?[=:]) ?"
    rf"|[，（]|(?:从[!-~]{{1,64}})?{_CHINESE}{{0,8}}[是为成：]{_CHINESE}{{0,3}}[，：（]? ?)"
)
# 密码abc123
NO_LINK = r"(?<![!-~])(?P<space>)"
CHANGE_VERB = r"(?i)\b(?:(?:re)?set|changed?|updated?|rotated?) (?:[\w'-]+ ){0,3}$"
# "user/password: admin / hunter2"
NAMES_A_PAIR = (
    r"(?i)(?:user(?:name)?|login|账[号户]|用户名) ?[/和]? ?(?:pass\w*|pwd|密码)$|cred\w*$"
)
QUERY_PARAMETER = r"[!-~][?&][\w-]*$"
FLAG = r"(?<![\w-])--[a-z-]*$"
SETTER = r"""(?i)(?:\bset\w*|\bwith_?|(?:define|env|setdefault|property|put)\( ?["'][\w.]*)$"""
USER_OF_PAIR = r"[\w.@-]{1,40} ?/ ?"

# In `input("Password: ")` the quote ends a string rather than starting one.
CLOSING_QUOTE = r"""\\?["'`](?:\s|[),;]+(?:\s|$)|$)"""
QUOTED_VALUE = (
    r'''\\+"((?:(?!\\+").){0,512})\\+"|"""(.{1,512}?)"""|"((?:[^"\\\n]|\\.){0,512})"'''
    r"|'((?:[^'\\\n]|\\.){0,512})'|\*{0,2}`([^`\n]{1,512})`|\*\*([^\s*].{0,256}?)\*\*"
    r"|[“‘「『【]([^“‘「『【”’」』】\n]{1,512})[”’」』】]"
)
# A bare value ends at a space, at Chinese, or where the syntax around it resumes.
_BARE_CHARACTER = (
    r"(?![;&,][A-Za-z][\w-]{2,32}=|,[a-z_]{2,32}:|</[a-z]|\]\(|\[private_om)"
    r"[!-~\xa1-\u024f\u0400-\u04ff€０-９Ａ-Ｚａ-ｚ]"
)
BARE_VALUE = rf"(?:{_BARE_CHARACTER})+"
BARE_VALUE_IN_QUERY = rf"""(?:(?![&#"'`]){_BARE_CHARACTER})+"""
BARE_VALUE_IN_QUOTES = rf"""(?:(?!`|\\?["'](?:[,;)\]}}>]|/>)|\\[nr]){_BARE_CHARACTER})+"""
CLAUSE_END = (
    r"""[ \t]{0,8}(?:$|[\r\n,;)}|#"'`<&，。；、！）]|[.!](?!\w)|\\n"""
    rf"|\b(?:and|for|on|now|until)\b|(?!{_CHINESE}{{0,4}}[的时]){_CHINESE})"
)
PASSPHRASE = r"[a-z]{3,12}(?: [a-z]{3,12}){3,7}(?=[ \t]{0,8}(?:$|[\r\n.,;]))"
# 密码是12位, 密钥是Vault里的: the value is part of a description.
DESCRIPTION_GOES_ON = (
    r" ?(?:[位个天次里中]|字[节符]|小时|分钟|加密|哈希|编码|格式|算法|类型|生成|开头|[管托存])"
)

# A change of case, or between letter and digit, that names have few of and random text many.
JUMP = r"[a-z](?=[A-Z](?![a-z]{2}))|[A-Z](?=[A-Z][a-z])|\d(?=[A-Za-z])|[A-Za-z](?=\d)"
BASE64 = r"(?=.*[A-Z])[A-Za-z\d+/]{32,}=*"
_UUID = r"[\da-fA-F]{8}-[\da-fA-F-]{27}"
OPAQUE = rf"[A-Za-z]*+\d[A-Za-z\d]*|[a-z]+|{_UUID}"
# Letters and digits, and a capital or symbol besides; not a name like Pbkdf2Encoder or Python3.11.
STRONG_PASSWORD = (
    r"(?!.*\d(?:[A-Z][a-z]{2,}){2,}$|[A-Za-z-]+\d\d?(?:\.\d+)*$)"
    r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z!@#$%^&*])[^()\[\]=/]{8,}"
)
# After a plain "key", these name a record: a UUID, a commit, or a prefixed hash.
RECORD_KEY = rf".*{_UUID}.*|[\da-f]{{40}}|.*[:({{].*|(?:[A-Za-z][a-z\d]{{1,12}}[-_/.])+[\da-f]+"
CODE_OR_ADDRESS = r"""[()\[\]]|=["']|@.*\.[a-z]"""
_CAMEL_CASE = r"(?:[a-z]++|[A-Z]{1,2}[a-z]{2,}+)(?:[A-Z][a-z]{2,}+)*+(?:[A-Z]{2,3}+)?"
_WORD = rf"(?:{_CAMEL_CASE}|[A-Z][a-z]|[A-Z]++)(?![A-Za-z])"
WORDS = rf"(?:{_WORD}|[ _'/,:()-]|[^ -~])++[!?.]?|\d{{1,3}}"

# Values that stand for a secret, or describe one, without being it.
STAND_IN = r"""(?x)
    \$\{.* | \$\(.* | \$[A-Z_][A-Z_\d]* | \$[a-z_]+(?:[A-Z][a-z]+)* | \$\d | \$env:.* | %\w+%
  | %(?:\(\w+\))?[sdvrq] | \#?\{.*\} | \{\{.* | \#\{.* | <[^<>]*> | \#<.*
  | <[%A-Za-z][A-Za-z_=-]* | \[.*\]
  | \([\w#]*\)? | \[\#?(?:\d+|[a-z]+) | (?i:bearer|basic|token|bot)\ .*
  | [ -/:-@\[-`{-~]* | (?i:[x*.•…_-]+) | .{0,12}(?:\.\.\.|…|\*{3,}|[xX]{4,}).{0,6} | --?[a-z][a-z-]*
  | (?i:(?:your|insert|replace|enter)[a-z_ -]* | [a-z_ -]+[_ -]here | [a-z-]+[_-]your[_-][a-z_-]+)
  | [A-Z]+\d?(?:_[A-Z]+\d?)+ | [a-z][a-z\d+]*://.* | arn:.* | (?:env|vault|file|ssm):.*
  | (?:~|\.\.?|\$\w+)?/[\w.@-]+(?:/[\w.@-]*)*(?::\d+){0,2}:? | [A-Za-z]:\\.* | \.[a-z][a-z._-]*
  | [a-z][a-z_.-]*(?:/[a-z][a-z_.-]*)+
  | [\w./-]+\.(?:pem|key|json|ya?ml|env|txt|toml|ini|conf|cfg|enc|crt|p12|md|py|rb|js|ts|sh|[ch])
  | (?i:(?:sha|md|aes|rsa|des|sm|hs|rs|es|ed|ecdsa|hmac|utf|base|argon|pbkdf|x?oauth|ntlmv?|tlsv?
        |x|pkcs|u?int|rfc|cve|http/?|ipv|uuidv?)-?[\d.]+(?:id)?(?:-[a-z\d]+){0,3})
  | (?i:1password|2fa|k8s|auth0|v?\d+(?:\.\d+){1,2}|\d{4}-\d\d-\d\d(?:t[\d:.z]+)?|\d+/\d+
        |id_[a-z]+\d*|\d{1,3}(?:-\d{1,3}|\+)
        |\d{1,4}-?(?:bits?|bytes?|char(?:acter)?s?|digits?|days?|ms|[smhdk%]))
  | \$(?:2[aby]|argon2\w*)\$.* | .*(?:不能|不正确|错误|必填|必须|请|密码|密钥|为空|过期|无效).*
"""
# Code that fetches a secret. In quotes the same text would be a literal.
_NAME = r"[@:$&*]?(?:(?:[a-z]|[A-Z][a-z]{2})[a-z]*+\d{0,5}+|[A-Z]{3,}+|[_.]|::|->)++"
EXPRESSION = rf"""(?x)
    {_NAME}[(\[](?:["':].*|[A-Za-z_.,()\[\]]*|[a-z_.,()+\d-]*[)\]](?:\..*)?|[a-z_]{{3,}}[=:.].*)
  | (?=[^(\[]*(?:[._]|[a-z]{{3}}[A-Z])){_NAME}[(\[].* | [a-z_]{{3,}}\)[.,].* | [@:&*][a-z_]+
  | [@$]?[A-Za-z_]+(?:(?:\.|::|->|\?\.)[A-Za-z_]{{2,}})+[!?:]? | [a-z]{{3,}}\d\.[A-Z][a-z]+
  | (?:self|this|process|os|settings|config|env|var|secrets)\..* | [A-Za-z_]+: | await | lambda
  | [A-Z][a-z]{{2,}}<.* | [A-Z]\w+(?:Str|String|Field|PrivateKey) | (?:f["'])?\{{[a-z_]+\b.*
"""
NAME_OF_SECRET = r"(?i)(?!.*(?:super|secret.?p))[a-z_.-]*(?:pass(?:word|wd)?|pwd?|key|token|secret)"
FORM_MESSAGE = (
    r"(?i)\b(?:required|must|invalid|incorrect|enter|cannot|can't|should|too|please|missing"
    r"|forgot|reset|confirm|your|(?:new|current) password|the \w+ (?:for|of|to|used))\b"
)
PLACEHOLDERS = """password passwd passphrase pass pwd pw token key apikey api_key api-key value true
false null none nil undefined yes no on off string str text redacted hidden filtered masked todo tbd
0 1 placeholder example required optional bearer basic n/a"""

# Words that follow "the password is" without being the password.
EVERYDAY_ENDING = (
    r"[a-z]{2,}(?:ed|ing|ly|[ai]ble|[ts]ions?|ive|ous|less|ful|ment|ity|[ae]nce|ory|[dtv]ant|ical)"
)
EVERYDAY_WORDS = """a about above absent add after again all allow already also always an and any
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
withheld within without work works would written wrong yet you"""
