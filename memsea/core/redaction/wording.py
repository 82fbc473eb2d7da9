"""The words that label a secret, and the wording that links a label to its value."""

# Labels and what surrounds them are matched on the lower-cased text.
LABEL_TRIGGERS = (
    "pass pw key secret token cred auth 密 login account 口令 令牌 私钥 金鑰 凭 授权码 账 登录"
)
LABEL = (
    r"pass(?:words?|wd|phrase|code)?|pwd?|(?:key(?:[_-]base)?|secret|token)(?:s\b)?"
    r"|cred(?:entials?|s)"
    r"|auth(?:orization)?|密[码碼钥鑰匙]|口令|秘[钥密]|私钥|金鑰|令牌|凭[证据]|授权码"
    r"|(?:login|account|账[号户]|登录(?:信息)?)(?=[^/\n密]{1,60}/)"
)
ACCOUNT_LABELS = "login account 账号 账户 登录 登录信息"
PASSWORD_LABELS = "password passwords passwd passphrase passcode pwd pw pass 密码 密碼 口令"
# Unless the word before them says more, these often introduce something else.
VAGUE_LABELS = {
    "token": "token authorization credential credentials creds",
    "key": "key keys tokens secrets",
    "word": "auth pass",
}
SECRET_QUALIFIER = (
    r"(?:api|access|secret|private|auth|app|client|master|encryption|signing|licen[sc]e|account"
    r"|shared|subscription|consumer|bearer|refresh|bot|admin|deploy|security|jwt|webhook|session)$"
)
PUBLIC_QUALIFIER = (
    r"(?:cache|primary|foreign|sort|partition|shard|routing|row|object|s3|redis|idempotency|public"
    r"|pub|publishable|host|gpg|pgp|lookup|unique|index|map|dedupe?|lock|issue|project|message|page"
    r"|next|continuation|sync|pad|eos|bos|unk|design|color|max|total|缓存|幂等|分区|分页)$"
)
RESOURCE_QUALIFIER = r"(?:existing|pull|tls)$"  # these name a Kubernetes Secret
PASS_QUALIFIER = (
    r"(?:db|user|admin|root|smtp|mail|ftp|mysql|redis|pg|ssh|require|store|key|wifi|vpn"
    r"|(?:user(?:name)?|login)(?:[ :=]{1,3}\S{1,30})? ?[,;/&]?)[_. -]?$"
)
FEATURE = r"(?i)(?:forgot|reset|change|confirm|忘记|重置|修改|找回)[ _-]?$"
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
    r"|[ \t]?(?:已经?|[就也都还仍被]|现在|目前|默认|统一|暂时|一般|应该|分别|依次){0,3}"
    r"(?:(?:设置?|[修更]?改|更?换|更新|重置|变)了?[为為成]了?|[是为為]"
    r"|用的是|如下|默认(?= ?[!-~]))[ \t]?)[:：]?"
)
_GAP = (
    r"(?:\*\*(?=\s)|(?<=：)\*\*(?![!-~]{1,128}\*\*))?[ \t\u3000\xa0]{0,40}"
    r"(?P<next_line>(?<=[:：])(?:\s|```\w{0,10}\n){1,20}(?:[-*] )?|[|>]-?\r?\n\s{1,40})?"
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
    rf"(?:{_COLON}(?![/\d]\S)|{_VERB}|(?P<to> to )|(?P<assign> = | -> )){_GAP}"
)
# Any other wording within the clause: "the password we use here is x", "密码我改成了x".
_NOT_ITS_VALUE = "id|name|path|file|hash|digest|ur[il]|type|env|header|field|prefix|arn|alg|encod"
_CHINESE = r"[^\x00-\x7f，。；：！？、（]"
# Only a relative clause, an adverb or a change may come between: in "the password page is x" and
# 密码页面是x, the subject is no longer the password.
_RELATIVE = r"(?:i|we|you|s?he|they|that|which|used|given|set|t?here|now|today|\w+ (?:gave|sent))"
_CHANGED = rf"{_CHINESE}{{0,8}}(?:[改换设置变]了?[成为]|[改换]了[，：])了?"
_STILL_IS = r"[我你他她们这那边里的话其实就也都还仍然好像记得目前现在暂时临初始明文原来之统一]{0,8}"
LOOSE_LINK = (
    rf"(?P<loose>(?:'s|,| [-–—]| ==|\r?\n| {_RELATIVE}(?: [a-z]{{1,12}}){{0,5}} (?:is|was)"
    r"|[,;] (?:it is|it's|which is)(?: now)?| (?:is|was) [a-z]{1,12} to| (?:\w{1,12} ){0,2}from"
    rf"|[_-](?!{_NOT_ITS_VALUE})[a-z]{{1,12}}[\"']? ?[=:]) ?"
    rf"|[，（]|(?:{_CHANGED}|已?经?[从由]|{_STILL_IS}[是为：]{_CHINESE}{{0,3}}"
    rf"| ?{_CHINESE}{{1,8}}，(?:新的是|现在是|还是))[，：（]? ?)"
)
# After one value, what leads to another under the same label: a list, a change, or an ellipsis.
_OTHER_ONE = (
    r"(?:(?:and|but|the|for|on|in|new|old|current|previous|other|second|backup|prod|production"
    r"|staging|dev|test|one|now|it|it's|is|was|then|later|changed|reset|rotated|to)[:=]? ){1,7}"
    r"|[但而的新旧老原来现在目前已经后备用生产测试线上预发正式开环境"
    r"库机是为：改换更重置成了]{1,12} ?"
)
NEXT_VALUE_LINK = (
    r"""["'`”」]?(?: ?[(（][^()（）\n]{1,20}[)）])?"""
    rf"(?:(?: ?了)?[,;.，；。]? ?(?:{_OTHER_ONE}|（{_CHINESE}{{1,8}}）)"
    r"|(?P<list>[,，、]| ?(?:/|->|→|和|或者?|or\b)|\n[-*]) ?)"
)
# 密码abc123
NO_LINK = r"(?<![!-~])(?P<space>)"
CHANGE_VERB = r"(?i)\b(?:(?:re)?set|changed?|updated?|rotated?) (?:[\w'-]+ ){0,3}$"
# "user/password: admin / hunter2"
NAMES_A_PAIR = (
    r"(?i)(?:user(?:name)?|login|account|email|[账帐][号户]|用户名?) ?(?:[/&和与及、]|and)? ?"
    r"(?:pass\w*|pwd|密码|口令)$|cred(?:ential)?s$|凭[证据]$"
)
QUERY_PARAMETER = r"[!-~][?&][\w-]*$"
FLAG = r"(?<![\w-])--[a-z-]*$"
SETTER = r"""(?i)(?:\bset\w*|\bwith_?|(?:define|env|setdefault|property|put)\( ?["'][\w.]*)$"""
USER_OF_PAIR = (
    r"""(?P<quote>["'`]?)(?P<name>[\w.@-]{1,40})(?P=quote)"""
    r"(?:(?P<slash> ?/ ?)| ?[和、，,] ?|:(?!/)| and | (?=[A-Za-z]{1,20}[@#]?\d{3}))(?=[!-~])"
)
SENTENCE_END = r"[。！？\n]|[.?] "
ABOUT_ACCESS = (
    r"pass(?:word|wd|phrase)|\b(?:pwd?|creds|credentials|root|admin(?:istrator)?|account)\b"
    r"|(?:log|sign)(?:ged|s)? ?in|user(?:name)?\b|\d{1,3}(?:\.\d{1,3}){3}"
    r"|密[码碼]|口令|[账帐][号户]|用户名|登[录陆]"
)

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
    r" ?(?:[位个天次里中]|字[节符]|小时|分钟|加密|哈希|编码|格式|算法|类型|生成|开头"
    r"|[管托存]|保管|负责)"
)
