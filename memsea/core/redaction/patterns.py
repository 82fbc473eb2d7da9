"""Patterns for what joins a label to its value, and for where the value ends.

Separators are matched on the lower-cased text, from the end of the label.
"""

# Example: «Forgot »
FEATURE_NAME = r"(?i)(?:forgot|reset|change|confirm|忘记|重置|修改|找回)[ _-]?$"
_LABEL_END = (
    r"(?:[_-]?(?:\d{1,2}|prod|dev|staging|value|confirmation)|_{1,2}|的值)?(?![a-z0-9_])"
    r"""(?P<closer>(?:\\{0,3}["'`”」*\]]){0,4})"""
    r"(?: ?[(（][^()（）\n]{1,40}[)）]\*{0,2})?"
)
_COLON = r"(?P<colon>[ \t\xa0]{0,4}(?::(?!:)|：))"
_ADVERBS = r"(?: (?:now|still|just|actually|currently|always|changed|reset|set|updated|to)\b){0,3}"
_VERB = (
    rf"(?P<verb>(?: (?:is|was|are|will be|should be|remains|becomes)\b{_ADVERBS}"
    r"|(?: has been)? (?:changed|reset|set|updated) to\b)"
    r"|[ \t]?(?:已经?|[就也都还仍被]|现在|目前|默认|统一|暂时|一般|应该|分别|依次){0,3}"
    r"(?:(?:设置?|[修更]?改|更?换|更新|重置|变)了?[为為成]了?|[是为為]"
    r"|用的是|如下|默认(?= ?[!-~]))[ \t]?)[:：]?"
)
_TRANSLATED_VERB = r"(?P<translated> (?:ist|lautet|es|est|é|è|adalah|là|это)(?= )| ?[はを는은])"
_GAP = (
    r"(?:\*\*(?=\s)|(?<=：)\*\*(?![!-~]{1,128}\*\*))?[ \t\u3000\xa0]{0,40}"
    r"(?P<next_line>(?<=[:：])(?:\s|```\w{0,10}\n){1,20}(?:[-*] )?|[|>]-?\r?\n\s{1,40})?"
)
# What joins a label to its value. The named group that matches is the separator's form.
# Example: «": »"hunter2"
DIRECT_SEPARATOR = (
    rf"{_LABEL_END}(?:(?P<assign>(?:: ?&?str(?:ing)?)?[ \t]{{0,40}}(?:=>|:=|\?=|=(?!=)|＝))"
    rf"""|{_COLON}|{_VERB}|{_TRANSLATED_VERB}|(?P<to> to |用|(?<!\)) -> | ?→)"""
    r"""|(?P<call>(?<=["']),(?= ?["'])|\((?=["']))"""
    r"""|(?P<markup>>(?=[^<>\n]{1,256}</)|,?\s{1,40}"?value"?[:=])|(?P<cell> {1,40}\|)"""
    rf"|(?P<space>(?=[ \t\u3000])|(?<![!-~]))){_GAP}"
)
# A separator that names what the secret is for.
# Example: « for the staging db is »hunter2
SUBJECT_SEPARATOR = (
    rf"{_LABEL_END}(?P<subject> (?:for|of|on|to|in|at|(?:was )?(?:changed )?from"
    r"|für|vom|del?|d[aou]|para|pour|voor|от|для)"
    r"(?: [^\s=：]{1,60}(?<![.,;:])){1,6}?)"
    rf"(?:{_COLON}(?![/\d]\S)|{_VERB}|{_TRANSLATED_VERB}|(?P<to> to )"
    rf"|(?P<assign> = | -> )){_GAP}"
)
# Any other wording within the clause: "the password we use here is x", "密码我改成了x".
_METADATA_SUFFIX = "id|name|path|file|hash|digest|ur[il]|type|env|header|field|prefix|arn|alg|encod"
_CHINESE = r"[^\x00-\x7f，。；：！？、（]"
# Only a relative clause, an adverb or a change may come between: in "the password page is x" and
# 密码页面是x, the subject is no longer the password.
_RELATIVE = r"(?:i|we|you|s?he|they|that|which|used|given|set|t?here|now|today|\w+ (?:gave|sent))"
_CHANGED = rf"{_CHINESE}{{0,8}}(?:[改换设置变]了?[成为]|[改换]了[，：])了?"
_CHINESE_FILLER = (
    r"[我你他她们这那边里的话其实就也都还仍然好像记得目前现在暂时临初始明文原来之统一]{0,8}"
)
# Example: « we use here is »hunter2
LOOSE_SEPARATOR = (
    rf"(?P<loose>(?:'s|,| [-–—]| ==|\r?\n| {_RELATIVE}(?: [a-z]{{1,12}}){{0,5}} (?:is|was)"
    r"|[,;] (?:it is|it's|which is)(?: now)?| (?:is|was) [a-z]{1,12} to| (?:\w{1,12} ){0,2}from"
    rf"|[_-](?!{_METADATA_SUFFIX})[a-z]{{1,12}}[\"']? ?[=:]) ?"
    rf"|[，（]|(?:{_CHANGED}|已?经?[从由]|{_CHINESE_FILLER}[是为：]{_CHINESE}{{0,3}}"
    rf"| ?{_CHINESE}{{1,8}}，(?:新的是|现在是|还是))[，：（]? ?)"
)
# After one value, what leads to another under the same label: a list, a change, or an ellipsis.
_NEXT_VALUE_WORDS = (
    r"(?:(?:and|but|the|for|on|in|new|old|current|previous|other|second|backup|prod|production"
    r"|staging|dev|test|one|now|it|it's|is|was|then|later|changed|reset|rotated|to)[:=]? ){1,7}"
    r"|[但而的新旧老原来现在目前已经后备用生产测试线上预发正式开环境"
    r"库机是为：改换更重置成了]{1,12} ?"
)
# Example: «, the new one is »hunter3
NEXT_VALUE_SEPARATOR = (
    r"""["'`”」]?(?: ?[(（][^()（）\n]{1,20}[)）])?"""
    rf"(?:(?: ?了)?[,;.，；。]? ?(?:{_NEXT_VALUE_WORDS}|（{_CHINESE}{{1,8}}）)"
    r"|(?P<list>[,，、]| ?(?:/|->|→|和|或者?|or\b)|\n[-*]) ?)"
)
# Chinese needs no separator: 密码abc123.
# Example: «»abc123
NO_SEPARATOR = r"(?<![!-~])(?P<space>)"
# Example: I «changed the root »
CHANGE_VERB = r"(?i)\b(?:(?:re)?set|changed?|updated?|rotated?) (?:[\w'-]+ ){0,3}$"
# Example: «user/password»
USER_AND_PASSWORD_LABEL = (
    r"(?i)(?:user(?:name)?|login|account|email|[账帐][号户]|用户名?) ?(?:[/&和与及、]|and)? ?"
    r"(?:pass\w*|pwd|密码|口令)$|cred(?:ential)?s$|凭[证据]$"
)
# Example: /map«s?access_»
QUERY_PARAMETER = r"[!-~][?&][\w-]*$"
# Example: tool «--db-»
FLAG = r"(?<![\w-])--[a-z-]*$"
# Example: user.«set»
SETTER = r"""(?i)(?:\bset\w*|\bwith_?|(?:define|env|setdefault|property|put)\( ?["'][\w.]*)$"""
# Example: «admin / »hunter2
USER_NAME = (
    r"""(?P<quote>["'`]?)(?P<name>[\w.@-]{1,40})(?P=quote)"""
    r"(?:(?P<slash> ?/ ?)| ?[和、，,] ?|:(?!/)| and | (?=[A-Za-z]{1,20}[@#]?\d{3}))(?=[!-~])"
)
# Example: It works«. »Next
SENTENCE_END = r"[。！？\n]|[.?] "
# Example: «log in» with it
LOGIN_WORDS = (
    r"pass(?:word|wd|phrase)|\b(?:pwd?|creds|credentials|root|admin(?:istrator)?|account)\b"
    r"|(?:log|sign)(?:ged|s)? ?in|user(?:name)?\b|\d{1,3}(?:\.\d{1,3}){3}"
    r"|密[码碼]|口令|[账帐][号户]|用户名|登[录陆]"
)

# In `input("Password: ")` the quote ends a string. Indented `"""` starts a docstring.
# Example: «")»
CLOSING_QUOTE = r"""\\?["'`](?:\s|[),;]+(?:\s|$)|$)|(?<=\s\s)"{3}"""
# Example: "«open sesame»"
QUOTED_VALUE = (
    r'''\\+"((?:(?!\\+").){0,512})\\+"|"""(.{1,512}?)"""|"((?:[^"\\\n]|\\.){0,512})"'''
    r"|'((?:[^'\\\n]|\\.){0,512})'|\*{0,2}`([^`\n]{1,512})`|\*\*([^\s*].{0,256}?)\*\*"
    r"|[“‘「『【]([^“‘「『【”’」』】\n]{1,512})[”’」』】]"
)
# A bare value ends at a space, at Chinese, or where the syntax around it resumes.
_UNQUOTED_CHARACTER = (
    r"(?![;&,][A-Za-z][\w-]{2,32}=|,[a-z_]{2,32}:|</[a-z]|\]\(|\[private_om)"
    r"[!-~\xa1-\u024f\u0400-\u04ff€０-９Ａ-Ｚａ-ｚ]"
)
# Example: «p@ss;w0rd»;Database=app
UNQUOTED_VALUE = rf"(?:{_UNQUOTED_CHARACTER})+"
# Example: «abc123»&lang=en
UNQUOTED_VALUE_IN_QUERY = rf"""(?:(?![&#"'`]){_UNQUOTED_CHARACTER})+"""
# Example: «hunter2»","MODE=dev"
UNQUOTED_VALUE_IN_QUOTES = rf"""(?:(?!`|\\?["'](?:[,;)\]}}>]|/>)|\\[nr]){_UNQUOTED_CHARACTER})+"""
# Example: swordfish«,» tell the guests
CLAUSE_END = (
    r"""["'`]|[ \t]{0,8}(?![→›])(?:$|["'`](?![\w./$])|[\r\n,;)}|#<&，。；、！）]|[.!](?!\w)|\\n"""
    rf"|\b(?:and|for|on|now|until)\b|(?!{_CHINESE}{{0,4}}[的时]){_CHINESE})"
)
# Example: «correct horse battery staple».
PASSPHRASE = r"[a-z]{3,12}(?: [a-z]{3,12}){3,7}(?=[ \t]{0,8}(?:$|[\r\n.,;]))"
# 密码是12位, 密钥是Vault里的: the value is part of a description.
# Example: 12«位»
DESCRIPTION_SUFFIX = (
    r" ?(?:[位个天次里中]|字[节符]|小时|分钟|加密|哈希|编码|格式|算法|类型|生成|开头"
    r"|[管托存]|保管|负责|文字|[にをの]|で(?!す)|[자에])"
)
