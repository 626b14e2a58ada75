"""The markers of Chinese. The patterns are Simplified; entries keep the script that was typed."""

import re

from indexer.language.lexicon import lexicon
from indexer.language.markers import FACT, PREFERENCE, PROCEDURE, Markers, marker, pattern
from indexer.text.chinese import TRADITIONAL, simplify

_JOB = rf"(?:{'|'.join(job for job in lexicon().occupations if not job.isascii())}|CTO|CEO|PM|SRE|DBA)"
_WE = r"(?:我们|咱们)的?(?:团队|公司|组|部门|实验室|这边|工作室)?"
_HOW = (
    r"(?:现在|目前|平时|平常|一般|通常|主要|一直|已经|都|全都|也|还是|其实|个人|真的"
    r"|比较|更|最|很|特别|超级?|非常|统一|一律|只|早就)*"
)
_HABIT = r"(?:总是|一向|向来|习惯|通常|一般|一律|每次|都是(?=先)|都会|固定|从不|从来不|一定会?|每[天周月个])"
_PART = (
    r"(?:项目|专案|技术栈|前端|后端|数据库|资料库|服务器?|伺服器|系统|网站|官网|应用|产品|游戏|小程序|仓库|代码|程式|接口|后台|平台|引擎|框架"
    r"|队列|缓存|快取|测试|部署|模型|资料|数据|客户端|监控|编辑器|环境|架构|公司|团队|App|API|CI)"
)
_THING = r" ?(?:PRODUCT|(?-i:[A-Z][A-Za-z]))"
_POINTS_AT = r"(?!.{0,2}(?:[这那][个样种段篇首张次版条]?|你|刚才|刚刚|第[一二三]))"
# Only before these is 我 sure to be a word of its own. It is none in 我司 or 我方.
_OF_ONESELF = re.compile(
    r"(?:(我们|咱们)(?:的?团队)?|我|本人)"
    r"(?=[的是在叫住对不没更最很比喜讨偏习总一从每都只也就现目平主正负用使采有吃位 A-Za-z])"
)


def _third_person(text: str, script: str) -> str:
    """The text as it was typed, unless it is sure both who is meant and which script to name them in."""
    if script == TRADITIONAL:
        text = re.sub("^项目使用", "專案使用", text)
    subject = _OF_ONESELF.match(simplify(text))
    if not script or not subject or re.search("[我咱]", text[subject.end() :]):
        return text
    user, team = ("使用者", "團隊") if script == TRADITIONAL else ("用户", "团队")
    return (team if subject[1] else user) + text[subject.end() :]


def _with_subject(clause: str, earlier: str) -> str:
    """The clause with the subject of the one before it, which Chinese leaves out once it has been named."""
    subject = re.search("我[们們]?|本人", earlier)
    goes_on = re.match(rf"{_HOW}(?:是|在|住|负责|偏好|喜欢|不喜欢|讨厌|习惯|担任|使用|用的是)", simplify(clause))
    return f"{subject[0]}{clause}" if subject and goes_on else clause


CHINESE = Markers(
    remember=pattern(
        r"^(?:请|麻烦|另外|还有|对了|你|要|给我|帮我|帮忙|[，, ])*"
        r"(?:记住|记一下|记下来?|记着|记好|记录一下|记得(?=[:：，,]|我)|别忘了(?=[:：，,]|我)|备忘|牢记)"
        r"(?:一件事|这[个点件]事?|一下|了|喔|哦|啊)?[:：，, ]*(?P<what>(?!.*[吗么没][？?]?$).{4,})"
        r"|^(?P<earlier>(?:请|帮我)*记住(?:这个|这点)?)[了啊哦喔]?\W*$"
        r"|^(?P<before>.{4,}?)[，,](?:请|你|要|帮我|麻烦)*(?:记住|记一下|记下来|记着|别忘了)[了啊哦喔吧]?\W*$"
    ),
    stress=pattern(r"别忘|记得"),
    reminder=pattern(
        r"提醒我|待会|等一?[下会]|稍后|[今明后][天晚早]|[上下]午.{1,3}点|\d+ ?分钟后"
        r"|^我?(?:还?[要得]|需要)(?:去|先|给|买|打|把)"
        r"|这[次回里]|本次|暂时|先[别不]|[上下]面的?"
        r"|(?:这|当前)[个份段篇封张]? ?(?:函[数式]|文件|档案?|任务|脚本|测试|改动|分支|页面|PR|bug)"
    ),
    correction=pattern(
        r"^(?:(?:不+|不对|不是|错了?|[那这]不对|你?[记搞说弄]错了|更正一下|纠正一下|更正)[啦啊喔哦的]?"
        r"(?:[，,。！!：: ]+|$)|(?:其实|实际上)[，,]?)"
    ),
    from_now_on=pattern(
        r"(?:^|(?<=[，,请你外托有]))(?:我?[说讲]了(?:多少|好几|几)[遍次]了?|从?(?:今以后|今后|现在起|现在开始)|以后|往后|之后(?=都|一律))[，,]?(?!再说|再看|有|可能|会不会|要是|我们?[会想要再])"
    ),
    padding=pattern(
        r"^(?:(?:嗨|你好|您好|哈喽|对了|另外|还有|顺便说一下|顺带一提|补充一下|话说|说实话|老实说|不过|但是|而且|因为"
        r"|所以|然后|麻烦|请(?!问))[，, ]?)+"
        r"|(?:就行|就好|就可以|才对|谢谢|[啦啊呀哈哦喔嘛耶。！!，,； ～~])*$"
    ),
    clause_end=pattern(r"[，,；;](?! ?(?:而?不是|而非|再|然后|最后))|(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])"),
    question=pattern(
        r"[?？]$|[吗呢么]\W*$|怎[么样]|什么|为何|如何|哪[个里些种]|是不是|有没有|要不要|能不能|该不该|还是.*好|请问|多少|该用"
    ),
    passing=pattern(
        r"今天|今晚|明天|昨天|刚才|刚刚|这次|这回|暂时|临时|先别|先不|待会|等一?下|一下|这里|这个例子|这[段题行封]|这个(?:函数|文件|档案|问题|脚本)|报错|出错|失败|挂了|坏了|崩"
        r"|很慢|太慢|卡住|不动|不起来|不了|有问题|调试|除错|又|突然|打错|忘|搞混|记不住|帮我|试试|看看"
    ),
    choice=pattern(r"(?:用|选|选择|采用) ?$"),
    relative_time=pattern(r"[下这本]个?(?:月|周|季度?)|[明今][年天]|[月年]底"),
    of_sentences=[
        marker(
            r"^(?:你?能否|你?能不能|你?可以|可不可以|请)?[让把]?你?的?(?:回答|回复|回覆)(?:能不能|可以|能)?(?:得|写得)?((?:更|再)?(?:简洁|简短|精简|详细))(?:一?[些点])[吗]?\W*$",
            PREFERENCE,
            "style.tone",
            "偏好{1}的回答",
        ),
        marker(
            r"^(?:请|拜托|麻烦)?你?(?:停止|不要再|别再|别老是?|不要老是|不要总是|别总是?|不要每次都?)(?!问|说了|改了|跑|试|运行|执行)([^，,。！!？?]{2,}?)了?(?:[，,。！!？?]|$)",
            PREFERENCE,
            "style",
            "避免{1}",
        ),
        marker(
            rf"^(?:{_WE}|我的?).{{0,6}}(?:流程|工作流|惯例|规矩|规范|习惯)(?:是|[:：])(?!不是|什么|怎)[^？?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            rf"^(?!.*(?:报错|出错|失败|忘|崩|卡|搞|错))(?:{_WE}|我)?[^，,]{{0,8}}{_HABIT}[^？?]*(?:先.+(?:再|才|然后)|前.*[先要会]|都[要得]先)[^？?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^(?=.*(?:必须|只能|不能|不得|一定要))[^？?]*(?:硬性|规定|合同|合约|法规|没得商量)[^？?]*$",
            FACT,
            "project,constraints",
        ),
        marker(
            r"^在?(?:合并|提交|发布|发版|上线|部署|推送)(?:代码)?之?前[，,]?(?!帮|请|我想)(?:都|一定|必须|要|先|务必|运行|跑)[^？?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^先(?!别|不|帮|把|给|看|用|跑|试)(?!.*(?:一下|吧|这|那|我|你|再说))[^，,]{2,12}[，,]?(?:再|然后)[^，,？?]{2,12}$",
            PROCEDURE,
            "workflow.dev,process",
            explicit=False,
        ),
    ],
    of_clauses=[
        marker(
            rf"^(?:{_WE}|这套|整个){_PART}?(?:是|采用?|用的是).{{2,10}}架构$|^我们?的?公司叫.{{2,12}}$",
            FACT,
            "project,context",
        ),
        marker(
            r"^(?:必须|预计|计划)在?.{0,4}(?:[\d一二三四五六七八九十]+ ?月|年底|Q\d).{0,6}(?:上线|发布|交付|完成)$",
            FACT,
            "project,timeline",
        ),
        marker(
            r"^(?:我叫(?![你他她了外])|我的名字(?:是|叫)|(?:你?可以|大家都)?叫我(?!起|去|做)) ?([\w·]{1,5}"
            r"|[A-Za-z ]{2,30})$",
            FACT,
            "identity,personal",
            "我的名字是{1}",
        ),
        marker(
            r"^我是([王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩冯邓曹彭曾萧蔡潘田董袁余叶蒋杜苏魏程吕丁沈任姚卢钟姜崔谭廖范汪陆金石戴贾邱方侯邹江赖洪小阿老](?![手生师人板白的])[\u4e00-\u9fff]{1,2})(?<![的手生师人白])$",
            FACT,
            "identity,personal",
            "我的名字是{1}",
        ),
        marker(
            rf"^(?:我|本人){_HOW}(?:是|担任|当|做|在.{{1,20}}(?:担任|当|做|任))(?!不是|想|要|说).{{0,20}}{_JOB}$|^我是(?:做|搞).{{2,10}}的$",
            FACT,
            "identity,role",
        ),
        marker(rf"^(?:身为|作为|本人)(?:一[个名位])?([^，,的]{{0,8}}{_JOB})$", FACT, "identity,role", "我是{1}"),
        marker(r"^坐标 ?(.{2,6})$", FACT, "identity,location", "我在{1}"),
        marker(
            rf"^我{_HOW}(?:在(?!家).{{2,24}}(?:工作|上班|任职|实习|教书|读书|念书)(?:$|不是)|(?:任职|就职|就读)于|(?:开|经营)了?一?[家间])",
            FACT,
            "identity,work",
        ),
        marker(
            rf"^我{_HOW}(?:负责|正在|在)(?:开发|做|写|打造|搭建)(?:一[个款套]|个).{{2,}}|^{_WE}{_HOW}(?:正在|在)?(?:(?:开发|做|打造)(?:的是)?一?[个款套].{{2,}}|(?:开发|打造).*(?:App|系统|平台|游戏|应用|工具)$)",
            FACT,
            "project,context",
        ),
        marker(
            rf"^(?:{_WE}|我的?团队|我){_HOW}负责|^{_WE}(?:一共|总共)?有.{{1,4}}[个位名]?(?:人|工程师)|^我[是在].{{2,10}}(?:部|组|团队)的?$",
            FACT,
            "identity,team",
        ),
        marker(
            rf"^(?:我|{_WE})家?{_HOW}(?:住在?(?![院了])|位于|定居|常驻|搬到(?! ?PRODUCT)|来自).{{2,16}}$",
            FACT,
            "identity,location",
        ),
        marker(
            r"^我的?(?:时区|生日|母语|职位|职称|主管)是|^我.{0,2}对.{1,8}过敏|^我(?:吃素|是素食|是色盲|是左撇子)",
            FACT,
            "identity,personal",
        ),
        marker(
            rf"^(?:[^，,]{{0,12}}(?:的话|时|时候|一句)|比起.{{2,10}})?(?:我|{_WE})(?:从小就|一向|向来)?{_HOW}不?太?{_HOW}(?:喜欢|偏好|偏爱|倾向于?|讨厌|受不了|爱用|首选|(?<=不)[吃喝爱]){_POINTS_AT}(?:.{{2,}}|(?<=[吃喝])[^了啦的])",
            PREFERENCE,
            "style",
        ),
        marker(
            r"(?:我|我们)(?:一向|向来|总是|从不|从来不|一律|习惯|都)(?:都|只)?(?:要|首选|选|用|使用|坐|订)|^我希望你?的?(?:回答|回复|回覆|代码|程式码)",
            PREFERENCE,
            "style",
        ),
        marker(
            r"^(?:[^，,我他她它]{0,8})(?:始终|一律|永远|务必总是|每次都要?)(?:都|要|不要|别)?(?:使用|用|加|写|给|附|先|以|越)",
            PREFERENCE,
            "style",
        ),
        marker(rf"^(?:不要|别|禁止|避免)使?用{_POINTS_AT}(?!了|管|担心|客气).{{2,}}", PREFERENCE, "style"),
        marker(
            rf"^(?:我|{_WE})[^，,]{{0,6}}{_HABIT}(?!都?[觉想以很有是])(?!.*[了过]$).{{3,}}|^每[天周月个次].{{0,8}}我们?都?[会要].{{2,}}|^(?:我|{_WE}){_HOW}从.{{1,20}}分支.*开发|^{_WE}{_HOW}(?:采用|实行|遵循).*(?:开发|流程|分支|规范)",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^(?!把|请)(?=.*(?:PRODUCT|[A-Za-z]{3})).*从.{1,24}(?:迁移|迁|切换|搬|换|转)(?:到|成|至)|(?:我们|今年|半年).*把.*PRODUCT.*(?:迁移|迁|搬|换)(?:到|成)",
            FACT,
            "project,migration",
        ),
        marker(
            rf"^(?:{_WE}|我的|该|这个|本)?(?:项目|专案|产品|系统|仓库)是一[个款套](?!坑|烂)|^{_WE}.{{0,6}}是.{{0,4}}PRODUCT架构|^(?:{_WE}|整体|系统)的?架构是",
            FACT,
            "project,context",
        ),
        marker(
            rf"^(?:{_WE}|该|这个|本)?{_PART}?(?:需要|必须|要|得)(?:符合|遵守|兼容|相容|满足|通过.*认证)|^(?:{_WE}|该|这个|本)?{_PART}(?:必须|不能|不得)(?:支持|支援|离线|超过|出境|存|能在)",
            FACT,
            "project,constraints",
        ),
        marker(
            rf"(?:截止|期限|死线|deadline|上线|发布|交付|交稿|口试|答辩|验收).{{0,4}}[是在为].*(?:\d|[月底])|^(?:{_WE}|{_PART}).*月.*(?:必须|前).*(?:上线|交付|验收|完成)|^(?:{_WE}|{_PART}|该{_PART}|新版本?).{{0,6}}(?:计划|预计|要在|定在|必须在).*(?:[月年季]|Q\d).*(?:上线|发布|交付|推出|上架|验收)",
            FACT,
            "project,timeline",
        ),
        marker(
            rf"^(?:{_WE}|我的?|该|这个|本|公司的)?[^，,你他她别]{{0,6}}?"
            rf"(?:(?<=我们)|(?<=我的)|(?<=^我)|{_PART}) ?{_HOW}"
            rf"(?:是?(?:使用|采用|用|基于|走|靠|改用|换成)了?(?:的是|的)?|(?:部署|跑|运行|托管|放|存|架)在?){_THING}",
            FACT,
            "tools,project",
        ),
        marker(
            rf"^(?:{_WE}|我的|该|这个|本|公司的)?[^，,你他她别]{{0,6}}?{_PART} ?{_HOW}[是为]"
            rf"(?: ?PRODUCT|{_THING}[\w. ]*(?:写的|做的|开发的|的)?$)|^(?:平时|平常|一般).{{0,4}}都用{_THING}",
            FACT,
            "project",
        ),
        marker(
            rf"^{_WE}[^，,]{{0,6}}{_HOW}(?:是?用|是?放在|是?跑在|接){_THING}"
            rf"|^{_PART}(?:那边|这边)?{_HOW}是?用?{_THING}[\w. ]*(?:写的|做的|开发的)|^(?:平时|平常)主要写{_THING}",
            FACT,
            "tools,project",
        ),
        marker(
            r"我们?的 ?(PRODUCT(?: ?\d[\d.]*)?) ?(?:应用|项目|专案|服务|网站|后端|前端|仓库|App)",
            FACT,
            "project",
            "项目使用 {1}",
            explicit=False,
        ),
    ],
    with_subject=_with_subject,
    third_person=_third_person,
)
