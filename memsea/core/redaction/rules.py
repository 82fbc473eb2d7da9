"""Lists the secrets that one pattern can match: by shape, or by place in a URL or command.

In an example, `{20}` stands for that many random characters and `{20A}` for capitals.
"""

from typing import NamedTuple

from memsea.core.redaction.strength import Strength


class Rule(NamedTuple):
    kind: str
    triggers: str  # the pattern runs only if the lower-cased text holds one of these words
    pattern: str  # the secret is the last group that matched, or else the whole match
    min_strength: Strength = Strength.NONE
    also: tuple[str, ...] = ("",)  # the text must hold one of these too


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
_HOST = r"(?:[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|localhost|[\w-]{1,63}(?=:\d))(?::\d{1,5})?[/,]"
_CREDENTIAL = r"(?:token=[^\w\s]?)?+((?>[\w.~+/:|$-]*[\w+/]=*))(?![({*]|\.\.\.)"
_VALUE_FIRST = r"""(?<![!-~])["'`]?(?=[!-~]{0,127}[\d!@#%^&*])([!#-&(-_a-~]{6,128})(?<!\))["'`]?"""
_NOT_ADVICE = r"(?<!n't use )(?<!not use )(?<!never use )"
_OWNER = r"(?:(?:the|my|y?our) (?:[\w-]{1,20} ){0,3}|(?!an? )[\w-]{1,20} )?"
# In "the password manager" the label is not the end of its phrase.
_PHRASE_END = (
    r"(?= (?:for|when|[io]n|to|and|if|at|of|until|from|with|t?here|now)\b|[.,;!)\r\n]| \(|$)"
)
_AS_CHINESE = r"(?:[作做][为為]?|当[作做成]?|设置?[为成])"
_CHINESE_LABEL = (
    r"[^，。；：！？、,.;\n没不无需要]{0,16}?(?:密[码碼钥]|口令|令牌)"
    r"(?=$|[\s，。；！）,.;)]|即可|就[行好可]|[吧了啊哦来去]|登[录陆]|连接|使用|进行)"
)

# These run only on a text with a run of 14 or more letters, digits and `_+/=%-`.
TOKEN_RULES = (
    # Example: «AGE-SECRET-KEY-1{58A}»
    Rule("private_key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    # Example: Private-Lines: 1\n«{64}»
    Rule("private_key", "private-lines:", r"Private-Lines: \d+\s+((?:\s?[A-Za-z0-9+/=]++(?!-))+)"),
    # Example: «LS0tLS1CRUdJTiBQUklWQVRFIEtFW{40}»
    Rule(  # a PEM file in base64, as in a kubeconfig; "PRIVATE KEY" has three alignments
        "private_key",
        "ls0tls1crudjti",
        r"LS0tLS1CRUdJTi\w{0,16}(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[\w+/=]*",
    ),
    # Example: «msea_{43}»
    Rule("memsea_token", "msea_", rf"{_START}msea_[\w-]{{43,}}|msea_{_NOT_SLUG}[\w-]{{43,}}"),
    # Example: «sk-ant-api03-{40}»
    Rule("anthropic_key", "sk-ant-", rf"{_START}sk-ant-{_NOT_SLUG}[\w-]{{16,}}"),
    # Example: «sk-proj-{40}»
    Rule("openai_key", "sk-", rf"{_START}sk-{_NOT_SLUG}[\w-]{{20,}}"),
    # Example: «ghp_{36}»
    Rule("github_token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}"),
    # Example: «github_pat_{22}_{59}»
    Rule("github_token", "github_pat_", rf"github_pat_{_NOT_SLUG}\w{{20,}}"),
    # Example: «glpat-{20}»
    Rule(
        "gitlab_token",
        "glpat- glrt- gldt- glptt-",
        rf"gl(?:pat|rt|dt|ptt)-{_NOT_SLUG}[\w-]{{20,}}(?:\.\w\w\.\w+)?",
    ),
    # Example: «npm_{36}»
    Rule("npm_token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    # Example: «pypi-AgE{60}»
    Rule("pypi_token", "pypi-", r"pypi-(?:AgE[\w-]{20,}|[A-Za-z0-9]{32}[\w-]*)"),
    # Example: «hf_{34}»
    Rule("huggingface_token", "hf_", rf"{_START}hf_[A-Za-z0-9]{{30,}}"),
    # Example: «AKIA{16A}»
    Rule("aws_key_id", "akia asia", rf"{_START}A[KS]IA[A-Z0-9]{{16,20}}(?![A-Z0-9])"),
    # Example: AKIA{16A},«{40}»
    Rule(  # the secret half of a key pair has no prefix, but follows its id
        "secret_key",
        "akia asia akid ltai",
        r"(?:A[KS]IA[A-Z0-9]{16}|(?:AKID|LTAI)[A-Za-z0-9]{12,32})\b(?s:.){1,60}?(?<![\w+/])"
        r"(?![0-9a-f]{30})([A-Za-z0-9+/]{40}|[A-Za-z0-9]{30,32})(?![\w+/=])",
        Strength.RANDOM,
    ),
    # Example: «AIza{35}»
    Rule("google_key", "aiza gocspx-", r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}"),
    # Example: «ya29.{60}»
    Rule("google_token", "ya29. 1//0", rf"ya29\.(?:\w\.)?[\w-]{{20,}}|{_START}1//0[\w-]{{40,}}"),
    # Example: «xoxb-1234-{24}»
    Rule("slack_token", "xox xapp-", r"(?:xoxe\.)?(?:xox[a-z]|xapp)-(?=\d|\w{16})[\w-]{10,}"),
    # Example: hooks.slack.com/services/«T01/B02/{24}»
    Rule(
        "slack_webhook",
        "hooks.slack.com",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(\w+/[\w/]{12,})",
    ),
    # Example: discord.com/api/webhooks/123/«{40}»
    Rule(
        "webhook",
        "hook/ hooks/ hook?",
        r"(?:discord(?:app)?\.com/api/webhooks/\d+/|/open-apis/bot/v2/hook/"
        r"|hooks?(?:/[\w/-]{0,64})?\?(?:\w{1,32}=[\w-]{0,64}&){0,4}key=)([\w-]{20,})",
    ),
    # Example: «sk_live_{24}»
    Rule("stripe_key", "k_live_ k_test_", rf"{_START}[sr]k_(?:live|test)_[A-Za-z0-9]{{16,}}"),
    # Example: «whsec_{32}»
    Rule("stripe_key", "whsec_", r"whsec_[A-Za-z0-9+/=]{20,}"),
    # Example: «AKID{32}»
    Rule("tencent_key_id", "akid", rf"{_START}AKID[A-Za-z0-9]{{13,}}"),
    # Example: «LTAI{20}»
    Rule("alibaba_key_id", "ltai", rf"{_START}LTAI[A-Za-z0-9]{{12,}}"),
    # Example: «SG.{22}.{43}»
    Rule("sendgrid_key", "sg.", rf"{_START}SG\.[\w-]{{20,24}}\.[\w-]{{40,}}"),
    # Example: «123456789:AA{33}»
    Rule("telegram_token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{32,}"),
    # Example: «gsk_{40}»
    Rule(
        "api_key",
        "gsk_ xai- pplx- dop_v1_ shpat_ dckr_pat_ hvs.",
        rf"{_START}(?:gsk_|xai-|pplx-|dop_v1_|shpat_|dckr_pat_|hvs\.){_NOT_SLUG}[\w-]{{24,}}",
        Strength.RANDOM,
    ),
    # Example: «eyJ{30}.eyJ{50}.{43}»
    Rule("jwt", "eyj", r"eyJ(?:(?!eyJ)[\w-]){8,}+(?:\.[\w-]{2,}|\.(?=\.)){1,4}"),
    # Example: Digest username="ann", response="«{32}»"
    Rule(  # schemes made of parameters: AWS, Digest, OAuth 1
        "authorization",
        "signature= response=",
        r"""(?i)[ ,](?:(?:oauth_)?signature|response)=\\?["']?([\w%+/=]{16,})""",
        Strength.RANDOM,
    ),
    # Example: Basic «{28}»
    Rule("authorization", "basic", r"Basic ([A-Za-z\d+/]{14,}+=*)(?![\w-])", Strength.RANDOM),
    # Example: https://example.com/file?sig=«{40}»
    Rule(
        "url_secret",
        "sig= signature= code=",
        r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-|q-)?signature|code)=([\w%+/=.~-]+(?<!\.))",
        Strength.RANDOM,
    ),
    # Example: Cookie: sessionid=«{32}»
    Rule(
        "cookie",
        "cookie",
        r"(?i)(?:session(?:_?id)?|\bsid)=([\w%+/=.:-]{11,}[\w=])",
        Strength.MIXED,
    ),
    # Example: SK: «{32}»
    Rule(
        "secret_key",
        "sk: sk= sk： sk是 ak: ak= ak： ak是",
        r"\b(?:[AS]K|[as]k)[:=：是] ?([\w+/=]+)",
        Strength.RANDOM,
    ),
    # Example: use «{32}» as the API key
    Rule(
        "secret_key",
        "api token secret",
        rf"(?i){_VALUE_FIRST} as {_OWNER}(?:api key|token|secret){_PHRASE_END}",
        Strength.RANDOM,
        also=(" as ",),
    ),
)
# These run only on a text that has an option, such as -p.
OPTION_RULES = (
    # Example: mysql -u root -p«hunter2» app
    Rule(
        "password",
        "mysql mariadb",
        rf"{_COMMAND_START}(?:mysql|mariadb)[a-z-]{{0,8}}{_SAME_COMMAND}-p(?!\d+:\d){_ARGUMENT}",
        Strength.WORD,
    ),
    # Example: redis-cli -h cache -a «hunter2» ping
    Rule(
        "password",
        "sshpass login mongo redis-cli sqlcmd htpasswd ldap zip",
        rf"{_COMMAND_START}(?:sshpass -p ?|redis-cli{_SAME_COMMAND}-a |sqlcmd{_SAME_COMMAND}-P ?"
        rf"|ldap[a-z]{{3,8}}{_SAME_COMMAND}-w |(?:un)?zip{_SAME_COMMAND}-P "
        r"|(?:(?:docker|podman|az|oc|registry) login|mongo(?!db?\b)[a-z]{0,7})"
        rf"{_SAME_COMMAND}-p (?!\d+:\d)|htpasswd -\w{{0,3}}b\w{{0,3}}{_PLAIN_OPERAND}{{1,2}} )"
        rf"{_ARGUMENT}",
        Strength.WORD,
    ),
    # Example: curl -u ann:«hunter2» example.com
    Rule(
        "password",
        "curl",
        rf"\bcurl{_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"
        r"""(?:"[^\s:"]{0,128}:([^"\n]{1,256})"|'[^\s:']{0,128}:([^'\n]{1,256})'"""
        rf"""|[^\s:"']{{0,128}}:{_ARGUMENT})""",
        Strength.WORD,
    ),
    # Example: echo «hunter2» | docker login --password-stdin
    Rule(
        "password", "-stdin", rf"\becho (?:-n )?{_ARGUMENT} ?\|[^\n|]{{1,200}}-stdin", Strength.WORD
    ),
    # Example: smbclient //nas/share -U ann%«hunter2»
    Rule(
        "password",
        "smb rpcclient",
        rf"""(?:-U ?|--user[ =])["']?[\w.@\\/-]{{1,64}}%{_ARGUMENT}""",
        Strength.WORD,
    ),
    # Example: cqlsh db -u ann -p «hunter2»
    Rule(  # any program that is given both a user and a password
        "password",
        "-u --user",
        rf" (?:-[uU]|--user(?:name)?) [\w.@-]{{1,64}} -[pP] "
        rf"(?![\d:.]+(?:/\w+)?(?![!-~])){_ARGUMENT}",
        Strength.MIXED,
        also=(" -p ",),
    ),
    # Example: http -a ann:«hunter2» example.com
    Rule(
        "password",
        "-a --auth",
        rf"\b(?:https?|xh){_SAME_COMMAND}(?:-a |--auth[ =])[\w.@-]{{1,64}}:{_ARGUMENT}",
        Strength.WORD,
        also=("http ", "https ", "xh "),
    ),
)
OTHER_RULES = (
    # Example: Authorization: Token «abc123»
    Rule(
        "authorization",
        "authorization",
        r"""(?i)authorization[\\"'`*\]]{0,4} ?(?:=>|[:=：,])[\s\\"'`*]{0,8}"""
        rf"(?:bearer|basic|token|api-?key|key|bot|negotiate|ntlm)[ \t]{{1,8}}{_CREDENTIAL}",
        Strength.WORD,
    ),
    # Example: send Bearer «{24}»
    Rule(
        "authorization", "bearer", r"(?i)\bbearer[ \t]{1,8}([\w.~+/-]{11,}[\w+/]=*)", Strength.MIXED
    ),
    # Example: postgres://ann:«hunter2»@db/app
    Rule(  # the password ends at the @ before an evident host, or else at the last @
        "url_password",
        "://",
        r"""://[^\s:/?#"\[\]]{0,128}:(?!\d{1,5}(?:[/?,"'`]|@?\s))"""
        rf"({_URL_CHARACTER}{{1,2048}}?)@(?!sha256:)"
        rf"(?={_HOST}|(?!{_URL_CHARACTER}{{0,256}}?@))",
        Strength.WORD,
    ),
    # Example: postgres://ann:«2024/abc»@db/app
    Rule(  # what would be a port and a path on the web is a password in a database's URL
        "url_password",
        "://",
        r"(?<!http)(?<!https)://(?!localhost)[\w-]{0,64}:(\d{1,5}/[\w/+=!-]{1,128})(?<!/)@\w",
    ),
    # Example: https://«{40}»@example.com/repo.git
    Rule("url_password", "://", r"://([\w-]{20,256})(?::|:x-oauth-basic)?@", Strength.RANDOM),
    # Example: ann:«hunter2»@tcp(db:3306)/app
    Rule("url_password", "@tcp(", r"\w:([!-9;-~]{1,128})@tcp\(", Strength.WORD),
    # Example: CREATE USER ann IDENTIFIED BY '«hunter2»'
    Rule(
        "password",
        "identified",
        r"""(?i)identified (?:with \w{1,40} )?by (?:'([^'\n]{1,256})'|"([^"\n]{1,256})")""",
        Strength.WORD,
    ),
    # Example: echo 'ann:«hunter2»' | chpasswd
    Rule(
        "password",
        "chpasswd",
        r"""\w:([^\s:'"]{1,128})['"]? ?\| ?(?:sudo )?chpasswd""",
        Strength.WORD,
    ),
    # Example: root/«Qwer1234!»
    Rule(  # root/Qwer1234! has no label, so it must be neither a path nor an image tag
        "password",
        "root/ root: admin/ admin: istrator/ sa/ ubuntu/ postgres/ elastic/",
        rf"(?<![\w/.~@-]){_USUAL_ACCOUNT}[/:](?![a-z]+_?20\d\d(?![!-~]))"
        r"(?=[!-~]{0,40}(?:\d{3}|[!@#$%^&*]))"
        r"(?=[!-~]{0,40}\d)((?>[\w!@#$%^&*]{6,40}))(?![/(:-]|\.\w)",
        Strength.MIXED,
    ),
    # Example: sqlplus ann/«hunter2»@orcl
    Rule("password", "sqlplus jdbc:oracle", r"(?:sqlplus |thin:)\w{1,40}/([^\s@]+)", Strength.WORD),
    # Example: get(url, auth=("ann", "«hunter2»"))
    Rule("password", "auth=( auth(", r"""uth=?\(["'][^"']+["'], ?["']([^"']+)""", Strength.WORD),
    # Example: My PIN is «4928»
    Rule("password", "pin", r"PIN(?: code| ?码)?\*{0,2} ?(?:is|[:：是为\r\n])\s{0,4}(\d{4,8})\b"),
    # Example: CVV: «123»
    Rule("card_code", "cvv cvc 安全码", r"(?i)(?:\bcv[vc]2?|安全码)\W{0,4}(?:is )?(\d{3,4})\b"),
    # Example: db.example.com:5432:app:ann:«hunter2»
    Rule(  # a line of a .pgpass file
        "password",
        ":543 :643 :1543 :6543: :25060: :26257: :*: pgpass",
        r"(?<![\w:.*-])(?:[\w./*-]{1,253}:\d{4,5}|(?:\*|localhost|[\w-]{1,63}\.[\w.-]{1,190}):\*)"
        r"(?::(?:\*|[A-Za-z_][\w.@-]{0,62})){2}:"
        r"""((?:\\[:\\]|["'](?=\w)|[!#-&(-9;-\[\]-_a-~]){1,256}+)(?!:)""",
        Strength.WORD,
    ),
    # Example: rabbitmqctl add_user ann «hunter2»
    Rule(
        "password",
        "7z lftp rabbitmqctl freerdp /user: -securestring pass: psk=",
        rf"\b(?:7z[ar]?{_PLAIN_OPERAND}?{_SAME_COMMAND}-p|lftp{_SAME_COMMAND}-u [\w.@-]{{1,64}},"
        r"|rabbitmqctl (?:add_user|change_password) \S{1,64} |xfreerdp3?(?: \S{1,64}){0,6}? /p:"
        r"|net use(?: \S{1,128}){1,2} /user:\S{1,64} (?!/)|ConvertTo-SecureString (?:-String )?"
        rf"|pass(?:in|out|word)? pass:|psk=){_ARGUMENT}",
        Strength.WORD,
    ),
    # Example: «hunter2» is the wifi password
    Rule(
        "password",
        "password passphrase",
        rf"(?i){_NOT_ADVICE}{_VALUE_FIRST} (?:as|is(?= (?:the|my|y?our) )|for(?= the password)) "
        rf"{_OWNER}pass(?:word|phrase){_PHRASE_END}",
        Strength.NAME,
        also=(" as ", " is the ", " is my ", "our ", " for the password"),
    ),
    # Example: use «swordfish» as the password
    Rule(  # after "use", a word with no article is the value itself
        "password",
        "password passphrase",
        rf"(?i)\b(?:use|enter|type) {_NOT_ADVICE}"
        r"""(?:"([^"\n]{1,128})"|'([^'\n]{1,128})'|`?([a-z]{6,40})`?) as """
        rf"{_OWNER}pass(?:word|phrase){_PHRASE_END}",
        Strength.WORD,
        also=(" as ",),
    ),
    # Example: 用 «hunter2» 作为数据库密码
    Rule(
        "password",
        "密码 密碼 口令 密钥 令牌",
        r"(?<!不要用 )(?<!不要用)(?<!别用 )(?<!别用)"
        rf"{_VALUE_FIRST}[”」]? ?{_AS_CHINESE}{_CHINESE_LABEL}",
        Strength.NAME,
        also=tuple("作做当设"),
    ),
    # Example: «Xk29!pq» 是数据库密码
    Rule(
        "password",
        "密码 密碼 口令",
        rf"(?<![!-~])(?=[!-~]{{0,40}}(?:\d{{3}}|[!@#%^&*])){_VALUE_FIRST} ?就?是{_CHINESE_LABEL}",
        Strength.NAME,
        also=("是",),
    ),
    # Example: 用“«swordfish»”作为密码
    Rule(
        "password",
        "密码 密碼 口令",
        rf"(?<![要别])用 ?(?:[“「]([^”」\n]{{1,128}})[”」]|`?([a-z]{{6,40}})`?) ?{_AS_CHINESE}"
        rf"{_CHINESE_LABEL}",
        Strength.WORD,
        also=tuple("作做当"),
    ),
)
