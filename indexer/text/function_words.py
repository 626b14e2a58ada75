"""Words that hold a sentence together and say nothing of its subject."""

ENGLISH = frozenset(
    """
    a an the this that these those some any each every either neither both all such another other others
    i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her hers herself
    it its itself they them their theirs themselves one ones someone something anyone anything everyone everything
    what which who whom whose when where why how whether whatever
    am is are was were be been being do does did doing done have has had having
    can could will would shall should may might must ought cannot
    don't doesn't didn't isn't aren't wasn't weren't haven't hasn't hadn't can't couldn't won't wouldn't shouldn't
    dont doesnt didnt isnt cant wont im ive i'm i've i'd i'll we're we've we'll we'd you're you've you'll you'd
    they're they've they'll m ve d ll re s t whats thats hows
    and or but nor so yet if then else than because although though while unless until since as
    of in on at to from by for with within without about into onto over under up down out off through
    between among during upon per via
    not no yes too very just also only even still quite really rather again ever there here now please
    """.split()
)

# Of German, French, Spanish, Portuguese, Italian and Dutch, unaccented. A line or two in one of them is too little to
# tell the language by, and then these look like rare English words.
OF_OTHER_LANGUAGES = frozenset(
    """
    der das den dem des ein eine einen einem einer und oder aber mit von fur auf aus bei nach uber zum zur vom ist sind
    wird werden nicht auch noch nur sich ich wir sie wenn dass wie ohne
    les une aux avec sans dans sur sous chez pour par est sont pas que qui mais cette ces ses leur nous vous elle ils
    los las una del con sin por para como pero esta este estos mas sus uma dos nao sao pelo pela
    gli della delle degli nel nella che non sono anche het een van voor niet zijn naar ook
    """.split()
)

# Simplified, since text is folded first.
CHINESE = frozenset(
    """
    什么 怎么 怎样 怎么样 为什么 为何 如何 哪里 哪儿 哪个 哪些 哪一 多少 是否 是不是 有没有 能不能 可不可以
    我们 你们 他们 她们 它们 咱们 自己 这个 那个 这些 那些 这样 那样 这么 那么 这里 那里 这儿 那儿
    一个 一下 一些 可以 能够 应该 已经 还是 还有 或者 但是 可是 不过 因为 所以 如果 然后 而且 以及 就是
    请问 请 帮我 告诉我 知道 的 了 吗 呢 吧 啊 呀 嘛 啦 哦 喔 嗯 哈 么 是 我 你 您 他 她 它 这 那 哪 谁 啥
    """.split()
)
