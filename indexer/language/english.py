"""The markers of English: patterns for the ways in which people say something lasting."""

from indexer.language.english_grammar import HOW, third_person, with_subject
from indexer.language.lexicon import lexicon
from indexer.language.markers import FACT, PREFERENCE, PROCEDURE, Markers, marker, pattern

_JOB = rf"(?:{'|'.join(job for job in lexicon().occupations if job.isascii())})"
_NAME = r"(?-i:[A-Z][\w'-]+(?: [A-Z][\w'-]+){0,2})"
_THING = r"(?:PRODUCT|(?-i:[A-Z][\w.+-]+))"
_OWN = r"(?:our|my|the|this)"
_PART = (
    r"(?:(?:tech )?stack|project|app|application|product|repo|repository|codebase|code|back-?end|front-?end|api|db"
    r"|database"
    r"|services?|site|website|platform|ci|infra\w*|pipelines?|tests|clusters?|servers?|game|firmware|engine|dashboard|team"
    r"|company|system|everything|models?|data|builds?|client|library|package|tool|cli|bot|editor|shell|laptop|machine|os)"
)
_STEP = (
    r"(?:merg|commit|push|deploy|releas|ship|publish|submit|tagg?|review|open|implement|cod|refactor|start|send)"
    r"(?:e|es|s|ing|ting|ping)?"
)
_NOT_AN_OBJECT = (
    r"(?!(?:it|this|that|these|those|you|your|how|what|the (?:way|idea|look|first|second|last|new)|where|option"
    r"|to (?:know|see|ask))\b)"
)
_MISHAP = (
    r"(?!(?:forget|get|mix|mess|seem|end up|have trouble|struggle|wonder|thought|knew|said|saw|heard|seen|had|mind"
    r"|understood|\w+ed)\b)"
)
_MANNER = r"(?:concise|brief|terse|direct|shorter|detailed|verbose|formal|casual|wordy)"

ENGLISH = Markers(
    remember=pattern(
        r"^(?:(?:please|pls|also|and|oh|ok|btw|just|can you|could you|i (?:want|need) you to),? )*"
        r"(?:remember(?! (?:when|how|what|the time|me\b|to (?!always|never)))(?: this)?|(?:don'?t|do not) forget(?! to)"
        r"|keep in mind|bear in mind"
        r"|make a note|note(?: for later| to self| this| down|(?= that))|for (?:future reference|the record|next time)"
        r"|(?:save|store) this(?: to memory| for \w+(?: \w+)?)?(?=:)|add to (?:your )?memory)(?: that\b|[:,]| -)? "
        r"(?P<what>\S+ \S+ .+)"
        r"|^(?P<earlier>(?:please )?remember (?:that|this))\W*$"
        r"|^(?P<before>\S+ \S+ .+?)[,;-] ?(?:so |please )*(?:remember (?:that|this)|keep that in mind"
        r"|don'?t forget(?: that)?)\W*$"
    ),
    stress=pattern(r"\bforget\b|\bin mind\b|\bnote that\b|\bremember,"),
    reminder=pattern(
        r"\b(?:remind me|today|tonight|tomorrow|later(?! than)|in (?:\d+|an?) (?:min|hour)\w*|for now|for this"
        r"|right now|(?:above|below)$|this (?:time|once|one|morning|afternoon|evening|function|file|method|test|line"
        r"|task|pr|change|branch|script|ticket|bug|fix|draft|email|page|run|step|session|conversation|answer))\b"
        r"|^(?:I|we) (?:still )?(?:need|have|ought|got) to (?!be\b|support|comply|stay)"
        r"|^(?:I|we)(?:'re|'m| are| am) (?:still|only|just) \w+ing"
    ),
    correction=pattern(
        r"^(?:(?:no+(?: no)*|nope|wrong|not quite|correction|incorrect)[,.:!]+|no(?= (?:we|i|it's|our|the)\b)"
        r"|actually,?"
        r"|(?:that(?:'s| is)|you're|you got (?:it|that)) (?:wrong|not (?:right|correct|true)|incorrect|outdated"
        r"|out of date)[,.:!]*)(?: |$)"
    ),
    from_now_on=pattern(
        r"\b(?:from now on|from here on(?: out)?|going forward|in (?:the )?future|henceforth|by default(?=,| please)"
        r"|as a (?:general )?rule|for all future \w+|how many times do I have to (?:say|tell you)(?: this)?)\b,? ?"
        r"|,? (?:please,? )?always\W*$"
    ),
    padding=pattern(
        r"^(?:(?:hi|hey|hello|thanks|ok|okay|oh|ugh|so|well|also|and|but|plus|btw|fyi|fwiw|by the way|for context"
        r"|context|just so you know"
        r"|honestly|personally|please|pls|in general|generally|note|heads up|yeah|yes|anyway|because|since|as you know"
        r"|some background|background)\b[,:!]? ?)+"
        r"|(?:,? (?:btw|tbh|fyi|lol|though|please|thanks|if (?:that|it) (?:matters|helps)|by the way"
        r"|for context))*[\s.!,;]*$"
    ),
    clause_end=pattern(
        r"(?:[,;:]| [-–—]|,? (?:and|but|so|because|since))+ "
        r"(?=(?:i|i'm|im|we|we're|my|our|it's|its|it|the \w+ (?:is|are|runs)|this|that's|can|could"
        r"|please|what|how|why|any|should|would|is there|do you|help|need|give|write|make|keep|show|tell|just|always"
        r"|never|don't|\w+ is|\w+'s"
        r"|prefer|hate|love|live|work|based|as an?)\b)|; |,? (?=working on an? )"
        rf"|(?<=\w), (?=an? (?:[\w-]+ ){{0,3}}{_JOB}\b)|, (?:so|but) | so "
    ),
    question=pattern(
        r"\?$|^(?:what|why|how|which|who|where|should|shall|can|could|would|will|is|are|does|did|do (?:you|we|i)"
        r"|have you)\b"
    ),
    passing=pattern(
        r"\b(?:right now|in this (?:example|snippet|test|branch)|today|tonight|tomorrow|yesterday|this "
        r"(?:time|once|one|morning|afternoon|week|file|function|case|task|pr|script|part|bit|answer|reply)"
        r"|for (?:now|this|a (?:sec|moment|bit|minute))|at the moment|yet|temporar\w+|here(?! at)|just now|again"
        r"|suddenly|all day|atm"
        r"|fail\w*|broke\w*|crash\w*|down|errors?(?! handling| messages)|slow|stuck|flaky|hang(?:s|ing)(?! off)"
        r"|throw\w*|acting up"
        r"|timing out|leak\w*|red|debugging"
        r"|not working|returning|giving|complaining|keeps?(?= \w+ing)|line \d+|wrong|weird|mess)\b"
    ),
    choice=pattern(r"\b(?:use|using|with|in|go with|pick|choose|take) $"),
    relative_time=pattern(
        r"\b(?:next|this|end of(?: the)?) (?:week|month|quarter|year)\b|\bin \w+ (?:days|weeks|months)\b"
        r"|\b(?:today|tonight|tomorrow|yesterday)\b"
    ),
    of_sentences=[
        marker(
            r"^(?:(?:can|could|would) you |please )*(?:be|(?:make|keep) (?:your |the )?(?:answers|replies|responses))"
            rf"(?: a (?:bit|little))? ((?:more |less ){_MANNER}|(?<=s ){_MANNER}|(?<=s )short)\W*(?:please\W*)?$",
            PREFERENCE,
            "style.tone",
            "Prefers {1} answers",
        ),
        marker(
            r"^(?:(?:can|could|would) you |please |pls )*(?:stop"
            r"|quit) ((?!being|running|working|trying|doing (?:that|this)"
            r"|\w+ing (?:it|this|that|the)\b)\w+ing\b[^,?!.]*)",
            PREFERENCE,
            "style",
            "Avoid {1}",
        ),
        marker(
            r"^(?:our|my) (?:\w+ ){0,2}(?:process|workflow|flow|routine|convention|policy|rule)(?: is\b|:)"
            r"(?! (?:so|too|really|kind|a mess|broken|slow|fail))[^?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^(?:whenever|every time|each time|(?:before|after) (?:each|every|any)"
            r"|every (?:\w+day|morning|week|month|sprint)\b)(?! (?:I|we) (?:try|run|click|open|start|call))[^?]*\b"
            r"(?:I|we) (?!get|see|have to)\w+[^?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^(?:please )?(?:don'?t|do not|never) (?:\w+ ){1,3}(?:every|each|all (?:your|of your)|any of your) "
            r"(?:repl|answer|response|message)[^?]*$",
            PREFERENCE,
            "style.tone",
        ),
        marker(
            r"^[^?]{12,}(?:that'?s (?:our|the|my) (?:routine|process|policy|rule|convention|workflow)"
            r"|, every (?:single )?time|no exceptions|around here)$|^\w+ go(?:es)? like this:[^?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^[^?]{12,}\b(?:hard (?:limit|requirement|constraint|rule)|non-negotiable|contractual"
            r"|by (?:law|contract|design)|legal (?:won'?t|requires))[^?]*$"
            r"|^(?:all )?(?:\w+ )?data (?:must|can'?t|cannot|has to) [^?]*$",
            FACT,
            "project,constraints",
        ),
        marker(
            rf"^before (?:you |we |I )?{_STEP}(?: to \w+| an? \w+| anything)?,? (?:always |we |I |please )*"
            r"(?:run|check|update|make sure|get|write)\b[^?]*$",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^(?:(?:I|we) (?:like to |tend to |always |usually )?(?!\w+ed\b)\w+|prototype|design|plan"
            r"|write tests)\b[^?]{0,40}\bfirst,? (?:and )?then\b[^?]*$",
            PROCEDURE,
            "workflow.dev,process",
        ),
    ],
    of_clauses=[
        marker(
            rf"^(?!PRODUCT|Right|Same|Over|In|Look|Nothing|Problem|Bug)({_NAME}) here$",
            FACT,
            "identity,personal",
            "User's name is {1}",
        ),
        marker(
            r"^keep (?:all )?your (?:answers|replies|responses) \w+|\bdrives? me (?:nuts|crazy|mad)$|\bis my default$"
            r"|^use (?:british|american) (?:spelling|english)|^(?:I've )?been an? PRODUCT user",
            PREFERENCE,
            "style",
        ),
        marker(
            r"^(?:we|our (?:company|startup)) (?:makes?|sells?|builds?) (?!sure|it\b|this|that)[\w -]+ for \w+"
            r"|^(?:our|the) (?:app|system|product|platform) is "
            r"(?:multi-tenant|event-driven|offline-first|self-hosted|open-source)",
            FACT,
            "project,context",
        ),
        marker(
            rf"^(?:my name(?: is|'s)|name's|(?:you can |just |everyone )?calls? me|I go by) ({_NAME}"
            r"|(?!when|back|if|later|at|crazy|old)[a-z]+$)",
            FACT,
            "identity,personal",
            "User's name is {1}",
        ),
        marker(
            rf"^(?:I(?:'?m| am)|this is(?= \w+ from)) (?!PRODUCT)({_NAME})(?=$|,| from| here)",
            FACT,
            "identity,personal",
            "User's name is {1}",
        ),
        marker(
            r"^I(?:'?m| am) (?:now |currently |actually |also )?(?:an? |the )"
            rf"(?!bit|little|huge|big|terrible|bad|\w+ fan)(?:[\w/.+#\ue000\ue001-]+ ){{0,4}}{_JOB}\b",
            FACT,
            "identity,role",
        ),
        marker(
            rf"^as (an? (?:[\w/.+#\ue000\ue001-]+ ){{0,3}}{_JOB}(?: (?:at|in) {_NAME})?)\b",
            FACT,
            "identity,role",
            "User is {1}",
        ),
        marker(
            r"^I(?:'?m| am) (?:the )?(?:head|vp|cto|ceo|director) (?:of|at)\b"
            rf"|^I {HOW}(?:work as|teach|study|do [\w ]{{3,30}} at {_NAME}"
            r"|(?:lead|manage|head|run|own) (?:an? |the )(?:[\w-]+ ){0,3}"
            r"(?:team|group|lab|studio|shop|business|company|agency|bakery|cafe|restaurant|startup|clinic|store))\b",
            FACT,
            "identity,role",
        ),
        marker(
            rf"^I(?:'?m| am)? {HOW}(?:work(?:ing)? (?:at|for)|joined|employed (?:at|by)) (?:{_THING}|an? )"
            rf"|^I {HOW}work (?:in|remotely|from home)",
            FACT,
            "identity,work",
        ),
        marker(
            r"^(?:our|my) team (?:handles|owns|builds|maintains|works on|is responsible|looks after"
            r"|has \w+ (?:people|engineers|devs)|is \w+ (?:people|engineers))"
            r"|^I(?:'?m| am| work) (?:on|in|part of) the [\w -]{2,30} team"
            r"|^we(?:'re| are) an? (?:[\w-]+ ){0,3}(?:team|startup|agency|company|nonprofit|studio|lab)\b",
            FACT,
            "identity,team",
        ),
        marker(
            rf"^(?:I|we)(?:'?m| am|'re| are|'ve| have)? {HOW}(?:(?:live|living|based|located) (?:in|out of|near) "
            rf"(?!fear|the terminal|hope)|(?:moved|relocated) to (?!PRODUCT){_NAME}|from {_NAME}$)",
            FACT,
            "identity,location",
        ),
        marker(
            r"^my (?:time ?zone|birthday|pronouns|native language|first language|role|title|job|manager|boss"
            r"|(?:wife|husband|partner|son|daughter|dog|cat)'s name|github (?:handle|username)) (?:is|are) "
            r"(?!so\b|really|being|killing|going|on\b|out\b|\w+ing\b)"
            r"|^I(?:'?m| am|'ve been) (?:a )?(?:vegetarian|vegan|allergic|colou?r-?blind|left-handed|dyslexic|diabetic"
            r"|lactose)",
            FACT,
            "identity,personal",
        ),
        marker(
            rf"^(?:I|we)(?:'d| would)? {HOW}(?:prefer|favou?r) {_NOT_AN_OBJECT}"
            r"|^my (?:favou?rite|preferred|go-to) \w+(?: \w+)? is|^my preference is"
            r"|^I'd (?:take|pick|choose) .+ over .+ any day|^I(?:'d| would) (?:always |much )*rather you\b"
            rf"|\bis my (?:go-to|favou?rite \w+)$|^I (?:learn|work|think) best\b|^I {HOW}(?:like|prefer|want) it when",
            PREFERENCE,
            "style",
        ),
        marker(
            rf"^(?:(?:in|for|with) [\w\ue000\ue001]+,? )?(?:I|we) {HOW}(?:like|love|hate|dislike|despise|can'?t stand"
            rf"|(?:don'?t|do not) {HOW}(?:like|eat|drink)|avoid) {_NOT_AN_OBJECT}"
            r"(?!mondays|when|my (?:life|job)|being|to say)|^(?:I'?m )?(?:not )?a "
            rf"(?:big |huge )?fan of {_NOT_AN_OBJECT}",
            PREFERENCE,
            "style",
        ),
        marker(
            r"^(?:I|we) (?:always|never|only) (?:use|want|pick|choose|book|go with|fly)\b"
            r"|^I (?:want|like|need) (?:all |my |your )+(?:answers|replies|responses|code|comments|commits)\b",
            PREFERENCE,
            "style",
        ),
        marker(
            rf"^(?:always|never|don'?t ever) {_MISHAP}(?:\w+ ){{1,8}}(?:before|after|first)\b",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            r"^(?:always|never|don'?t ever) (?:use|write|add|put|give|include|answer|reply|respond|explain|show|keep"
            r"|prefer|ask|run|commit|push|call|make|format|start|end|suggest|recommend|cite|name|sort|wrap|check|touch"
            r"|delete|edit|modify|mention|assume) (?!(?:those|that|it|them)\b)",
            PREFERENCE,
            "style",
        ),
        marker(
            rf"^(?:don'?t|do not|avoid) us(?:e|ing) {_NOT_AN_OBJECT}(?!the\b)"
            r"|^no more (?:emoji|semicolon|bullet|comment|apolog)"
            r"|^(?:don'?t|do not) (?:add|put|include) (?:emoji|semicolon)",
            PREFERENCE,
            "style",
        ),
        marker(
            rf"^(?:I|we) (?:always|usually|normally|typically|generally|never|tend to) {_MISHAP}\w+ .",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            rf"^(?:I|we) {HOW}(?:(?:squash|rebase|branch (?:off|from)|follow|practi[sc]e"
            r"|do (?:tdd|code reviews?|trunk)|work in (?:\w+-week )?sprints|require)\b"
            r"|(?!\w+ed\b|need|have|want|should|will|can|had)\w+ .*\b"
            r"(?:every|each|before (?:every|\w+ing)|on \w+days|weekly|daily|nightly)\b)"
            r"|^(?:all|every) (?:prs?|pull requests?|commits?|changes?|releases?) "
            r"(?:needs?|must|requires?|go(?:es)? through|ha(?:ve|s) to)\b",
            PROCEDURE,
            "workflow,process",
        ),
        marker(
            rf"^(?:we(?:'re| are)|I(?:'?m| am)|{_OWN} \w+ (?:is|are))? ?{HOW}"
            r"(?:in the (?:middle|process) of |halfway through |slowly |gradually |planning to |going to )?"
            r"(?:migrating|(?<=to )migrate|moving|switching|porting) (?:[\w\ue000\ue001-]+ ){0,4}"
            r"(?:from .+ to |to PRODUCT|off PRODUCT)",
            FACT,
            "project,migration",
        ),
        marker(
            rf"^(?:I|we|(?:our|my) team)(?:'?m| am|'re| are| is|'ve been) {HOW}"
            r"(?:building|developing|making|working on|creating|writing) an? "
            r"(?!bug|fix|quick|small (?:fix|script)|test|pr\b|function|list|email|mess|ticket|issue|comment|reply|note"
            r"|change|typo|cup|sandwich)",
            FACT,
            "project,context",
        ),
        marker(
            r"^(?:our|my|the|this) (?:\w+ )?(?:project|app|product|game|startup|repo|codebase|thesis) is an? "
            r"(?!mess|disaster|bit|little|nightmare|pain|joke)|^it'?s an? (?:[\w-]+ ){0,2}(?:saas|PRODUCT)",
            FACT,
            "project,context",
        ),
        marker(
            rf"^(?:we|{_OWN} (?:\w+ )?{_PART}|all (?:\w+ )?data) (?:(?:ha(?:ve|s)|needs?) to|must|can(?:'t|not)) "
            r"(?:be \w+[ -]compliant|comply|support|work (?:offline|on|without)|run (?:on|offline|under|air-gapped)"
            r"|stay|remain"
            r"|meet|exceed|leave|use (?:any|third))|^we(?:'re| are| need to be) \w+[ -]compliant",
            FACT,
            "project,constraints",
        ),
        marker(
            rf"^(?:(?:{_OWN} )?(?:[\w-]+ ){{0,3}}(?:deadline|launch|release date|go-live)(?: date)?"
            rf"(?: for [\w ]{{1,30}})? is|(?:we|{_OWN} \w+)(?:'re| are| is)? "
            r"(?:plan(?:s|ning)? to |need to |have to |aiming to |scheduled to |due to )?"
            r"(?:launch|ship|go live|releas)\w*(?: \w+){0,2}? (?=in|on|by|next)|(?:\w+ ){1,4}(?:is|are) due).*"
            r"(?:\d|next (?:month|quarter|year)|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b)",
            FACT,
            "project,timeline",
        ),
        marker(
            rf"^(?:we|I|{_OWN} (?:team|company|lab))(?:'re| are|'?m| am| is|'ve| have)? {HOW}"
            r"(?:uses?|using|(?:don'?t|do not|no longer) use|standardi[sz]ed on|settled on|went with"
            r"|(?:switched|moved|migrated|upgraded) (?:from \S+ )?to"
            r"|(?:run|deploy|host|store|build|write|code|manage|track|train|keep)s? (?:\w+ ){0,3}?(?:on|to|in|with)"
            rf"|run|running) (?:an? |the |only )?{_THING}|^(?:we(?:'re| are)|I'?m) {HOW}"
            r"(?:on PRODUCT|an? PRODUCT shop)",
            FACT,
            "tools,project",
        ),
        marker(
            rf"^(?:{_OWN} (?:[\w-]+ ){{0,2}}?|(?:[\w-]+ )?(?={_PART}\b)|it\b)"
            rf"(?:{_PART}(?:'s|:)?|(?<=it)'?s?|(?<= )\w+) ?(?:is |are )?{HOW}"
            r"(?:(?:written|built|made|hosted|deployed|stored|running|runs?|lives?|based|managed|done) "
            r"(?:in|with|on|to|using) |uses? |targets? (?:the )?|runs |on |in |(?<=is )|(?<=are )|(?<='s )"
            r"|(?<=: ))PRODUCT(?! (?:error|bug|issue|syntax|docs))",
            FACT,
            "project",
        ),
        marker(
            rf"^{_OWN} (?:\w+ )?{_PART} (?:(?:is|are) (?:written|built|hosted|deployed) (?:in|with|on)|uses|runs on"
            rf"|targets(?: the)?) {_THING}|^(?:our|the) (?:default|main) branch is \w+$",
            FACT,
            "project",
        ),
        marker(
            r"^(?!(?:you|they|he|she|their|his|her|that|those|these|most|some|many|people|everyone)\b)"
            rf"(?:[\w'-]+ ){{1,5}}(?:(?:is|are|gets?) {HOW}(?:handled|managed|deployed|stored|hosted|tracked|done"
            r"|built|provisioned|served) (?:by|with|in|on|through|via)|(?:lives?|runs?) (?:in|on)"
            r"|(?:talks?|communicates?) (?:to each other )?(?:through|over|via)) PRODUCT",
            FACT,
            "project",
        ),
        marker(
            r"^(?!.*\b(?:need|want|should|will|would|could|try|tried|let's|was|were|had|got|just|\w+ing)\b)"
            rf"(?:we {HOW}(?!\w+ed\b)\w+ |(?:all )?our \w+ (?:\w+ )?(?:is|are|uses?|go(?:es)? to) ).{{0,30}}PRODUCT",
            FACT,
            "project",
        ),
        marker(
            r"\b(?:in|for|of|to|on|from) (?:our|my) (PRODUCT(?: \d[\d.]*)?) "
            r"(?:app|application|project|codebase|repo|backend|frontend|service|site|monorepo|cluster|database)",
            FACT,
            "project",
            "Project uses {1}",
            explicit=False,
        ),
    ],
    with_subject=with_subject,
    third_person=third_person,
)
