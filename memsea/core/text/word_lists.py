"""The closed word classes that tokenising and ranking need, in English and Chinese."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOP_WORDS = word_set("""
    a an the this that these those some any each every either neither both all another other such
    i me my mine myself we us our ours ourselves you your yours yourself he him his himself
    she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how whether
    am is are was were be been being do does did doing done have has had having
    can could will would shall should may might must cannot
    can't won't don't doesn't didn't isn't aren't wasn't weren't hasn't haven't hadn't
    couldn't wouldn't shouldn't
    and or but nor so if then than because as while though although
    of in on at to for from by with about into onto over under through during between among
    up out there here not no too very just also really quite ever again please
    many much kind kinds something anything
""")

CHINESE_STOP_CHARACTERS = frozenset(
    "的了吗呢吧啊呀嘛哦是我你您他她它们这那哪谁什么怎啥在和与或就也都还把被请"
)

IRREGULAR_FORMS = dict(
    pair.split(":")
    for pair in word_set("""
        ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break
        brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose
        dealt:deal drank:drink drawn:draw drew:draw driven:drive drove:drive fallen:fall fed:feed
        fell:fall felt:feel feet:foot flew:fly flown:fly forgot:forget forgotten:forget
        fought:fight found:find froze:freeze frozen:freeze gave:give given:give goes:go gone:go
        got:get gotten:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang
        indices:index kept:keep knew:know known:know learnt:learn led:lead lent:lend lost:lose
        made:make meant:mean men:man met:meet mice:mouse paid:pay ran:run rebuilt:rebuild
        rewritten:rewrite rewrote:rewrite ridden:ride rode:ride said:say sang:sing sat:sit saw:see
        seen:see sent:send shot:shoot shown:show slept:sleep sold:sell sought:seek spent:spend
        spoke:speak spoken:speak stole:steal stolen:steal stood:stand sung:sing swam:swim
        taken:take taught:teach thought:think threw:throw thrown:throw told:tell took:take
        understood:understand went:go woke:wake women:woman won:win wore:wear worn:wear
        written:write wrote:write
    """)
)

# A prompt made only of these acknowledges or steers; it names nothing to look up.
ENGLISH_SMALL_TALK = word_set("""
    ok okay k kk yes yeah yep yup y no nope nah n sure right alright fine good great nice cool
    perfect awesome excellent thanks thank thx ty cheers please pls plz sorry hi hello hey bye
    goodbye morning afternoon evening night go ahead on continue proceed carry keep going next
    do it that this that's it's thats sounds looks look lgtm done got understood agreed agree
    correct exactly indeed you me to a lot so very much well and then now again try retry stop
    wait hmm hm oh ah wow lol haha let's lets makes sense works worked work all for of course
    is i see never mind nevermind not yet just with worries
""")

CHINESE_SMALL_TALK = word_set("""
    好 好的 行 可以 嗯 哦 噢 啊 呀 吧 了 的 啦 呢 哈 嘞 滴 对 是 不 不是 不用 不要 没错 没问题
    没事 继续 接着 请 谢 谢谢 多谢 感谢 非常 很 太 真 棒 赞 不错 辛苦 收到 明白 知道 了解 懂 同意
    确认 确定 你好 您好 嗨 早 早上好 晚安 再见 拜拜 开始 下一步 就这样 就这么 这样 做 办 干 来 再
    试 一次 一下 重试 停 等 稍等 算 你 您 那 就 我 往下 麻烦 在吗
""")

# Words so general that sharing one says little. A small store cannot learn this from its own cards.
ENGLISH_GENERAL_WORDS = word_set("""
    add make use get set put give take go come keep let need want like try help show tell say ask
    see look find know think mean mention describe explain write read run work start stop change
    fix create remove update check turn call move happen seem become bring
    thing way time day part case point type sort example lot bit one two first last next new old
    good bad better best big small long short same different more most less few several own
    now still already always never often only even back well right sure ok okay instead
    before after since until without within around off down away
    code file function line name value problem issue error project user
""")

CHINESE_GENERAL_WORDS = word_set("""
    一个 一下 一些 一次 一点 这个 那个 这里 这样 这段 哪个 哪里 哪些 多少 多久 时候 为什 怎样 如何
    是否 可以 能不 不能 需要 应该 没有 不是 不要 还有 已经 现在 然后 但是 因为 所以 如果 或者 以及
    帮我 给我 告诉 知道 觉得 看看 解释 意思 问题 东西 事情 情况 方法 使用 进行 加上 改成 代码 文件
    函数 项目 用户 一 个 下 上 不 有 要 用 给 帮 写 做 加 改 看 能 会 可 以 为 到 里 时 多 少 来
    去 说 想 对 得 地 着 过 中 好
""")

TIME_WORDS = word_set("""
    yesterday today tonight tomorrow ago last next recently lately since week weekend month year
    monday tuesday wednesday thursday friday saturday sunday january february march april june july
    august september october november december hour minute daily weekly monthly nightly
    年 月 日 号 周 天 昨 星期 小时 分钟 最近
""")

NUMBER_WORDS = word_set("""
    two three four five six seven eight nine ten eleven twelve twenty thirty hundred thousand
    once twice 两 三 四 五 六 七 八 九 十 百 千 万
""")

# With a date and nothing else, these ask for whatever happened then.
RECAP_WORDS = word_set("""
    finish complete decide discuss talk learn save remember summarise summarize recap progress
    past previous note 完 成 事 情 干 修 决 定 讨 论 聊 记 录 总 结 进 展 工 作 发 生 些 问 题
    今 前 最 近 星 期 本
""")
