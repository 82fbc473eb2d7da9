"""The words that deny a claim, announce a change or name a value."""

from memsea.core.text.word_lists import word_set


def _to_first(groups: str) -> dict[str, str]:
    return {word: group.split(":")[0] for group in groups.split() for word in group.split(":")}


NEGATIONS = word_set("""
    no not never none nobody nothing nowhere neither nor cannot without dont doesnt cant wont
    avoid forbidden prohibited banned disallowed disabled disable
    nicht kein keine keinen keiner nie niemals pas jamais aucun aucune nunca nadie nao не нет
    不 没 没有 无 无法 未 别 勿 禁止 严禁 禁用 避免 ない ません 않 없 못
""")

# Each says that something was otherwise before.
CHANGES = word_set("""
    moved switched migrated changed replaced replaces renamed relocated rescheduled postponed
    upgraded downgraded bumped raised lowered increased decreased reduced extended shortened
    became instead
    改为 改成 改用 改到 改在 改由 换成 换为 换到 换用 迁移 迁到 迁至 搬到 搬去 搬至 切换 变成
    变为 变更 更名 改名 调整 调到 升级 降到 降为 提高 推迟 提前 延长 缩短 转到 转为
""")
HINTS_OF_CHANGE = word_set("now anymore 现在")
ENDINGS = word_set("dropped stopped quit 不再 停止 停用") | {"no longer"}
# A claim with one of these says where or what something is, and a change can overtake that.
SETTLING_WORDS = word_set(
    "is are on in at by with through via to use uses using 是 在 用 使用 采用 由"
)

# These hold a negation or a numeral, and mean neither.
CHINESE_FALSE_FRIENDS = word_set("""
    不同 不断 不过 不仅 不但 不少 不久 不错 不管 不论 不然 不得不 差不多 无论 无线 无数 无锡 未来
    别人 别的 别名 分别 特别 识别 级别 类别 区别 性别 告别 淹没 一个 一种 一些 一部 一位 一名 一座
    一家 一条
    一起 一直 一般 一定 一样 一致 一律 一下 统一 唯一 之一 同一 上午 下午 十分 千万 第三方
""")

# Words that vary freely between wordings of one claim.
FILLERS = word_set("""
    always still currently already only one someone somebody note remember reminder fyi
    decision decided fact todo important
    的 了 吗 呢 吧 啊 呀 是 在 和 与 及 就 也 都 还 把 被 请 这 那 该 此 其 于 为 着 地 得 已 会 要
    并 而 且 将 所 之 由 个 们 我 一 再 注意 备注 、
    能 能够 可以 允许 有 对 很 做 嘛
    der das dem ein eine und ist von zu le la les de du des une et est el los las del en una
    の は が を に で と
""")

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"

VALUES = {
    **{word: str(number) for number, word in enumerate(_NUMBERS.split()) if word != "one"},
    **{word: str(number) for number, word in enumerate("零一二三四五六七八九十") if number != 1},
    "两": "2",
    "twice": "2",
    "twenty": "20",
    "thirty": "30",
    "sixty": "60",
    "ninety": "90",
    **{day + plural: day for day in _WEEKDAYS.split() for plural in ("", "s")},
    **{month: month for month in _MONTHS.split() if month != "may"},
    **{
        week + numeral: day
        for week in ("周", "星期", "礼拜")
        for numeral, day in zip("一二三四五六日天", [*_WEEKDAYS.split(), "sunday"], strict=True)
    },
}

UNITS = _to_first("""
        ms:millisecond:milliseconds:毫秒 second:seconds:sec:secs:s:秒 minute:minutes:min:mins:分钟
        hour:hours:h:hr:hrs:小时 day:days:d:天 week:weeks:周 month:months:个月 year:years
        kb:kib:kilobytes mb:mib:megabytes gb:gib:gigabytes tb:tib:terabytes %:percent am pm
    """)

# Verbs and nouns that notes exchange without changing their sense.
SYNONYMS = _to_first("""
    like:prefer:love:enjoy:favor:favour need:require store:keep:save:retain:retention:persist
    start:begin:launch end:finish big:large small:little quick:fast short:brief:concise:terse
    answer:reply:response buy:purchase remove:delete limit:cap:maximum:max pick:choose:select
    happen:occur live:reside:based doc:documentation repo:repository config:configuration
    database:db app:application prod:production dev:development postgres:postgresql
    kubernetes:k8s picture:photo:image allow:permit get:fetch:retrieve show:display fix:repair
    own:maintain kid:child call:invoke
    喜欢:偏好:喜爱:偏爱 用:使用:采用 存:存储:保存:存放:储存 回答:回复 写:编写:撰写 改:修改
    发布:上线:发版 执行:运行 开始:启动 简洁:简短 错误:报错 需要:必须
""")

OPPOSITES = [
    pair.split(":")
    for pair in sorted(
        word_set("""
        on:off up:down in:out inside:outside before:after above:below over:under with:without
        to:from and:or all:some always:sometimes must:may he:she his:her more:less min:max
        minimum:maximum first:last true:false required:optional public:private allow:deny
        allowed:denied allowed:blocked open:closed full:empty add:remove include:exclude
        sync:async likes:dislikes likes:hates loves:hates passes:fails manual:automatic
        manually:automatically indoors:outdoors sitting:standing day:night
        wet:dry near:far hot:cold old:new enable:disable start:stop
        前:后 上午:下午 开:关 内:外 大:小 多:少 高:低 左:右 和:或 他:她
        """)
    )
]
NEGATING_PREFIXES = ("un", "dis", "non", "non-", "in")

PASSIVE_MARKS = word_set("by 被 由")
# What stands on their two sides may trade places freely.
SYMMETRIC_JOINERS = word_set("and or is are was the of , . 和 与 及 或 是 的 。 、 und et y")
