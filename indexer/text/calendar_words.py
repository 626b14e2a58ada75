"""The names of months and days, and the wording of dates, in lower case and without accents."""


def _numbered(*languages: str, start: int) -> dict[str, int]:
    """Each word with its place in its language's list. A slash parts two spellings of one word."""
    numbers: dict[str, int] = {}
    for language in languages:
        for number, spellings in enumerate(language.split(), start):
            numbers.update(dict.fromkeys(spellings.split("/"), number))
    return numbers


MONTHS = _numbered(
    "january february march april may june july august september october november december",
    "januar februar marz/maerz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    start=1,
)
SHORT_MONTHS = _numbered("jan feb mar apr may jun jul aug sep/sept oct nov dec", start=1)
WEEKDAYS = _numbered(
    "monday tuesday wednesday thursday friday saturday sunday",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miercoles jueves viernes sabado domingo",
    "lunedi martedi mercoledi giovedi venerdi sabato domenica",
    "segunda-feira terca-feira quarta-feira quinta-feira sexta-feira sabado domingo",
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    "一 二 三 四 五 六 日/天",
    start=0,
)
COUNTS = _numbered(
    "a/one two/couple three/few four five six seven eight nine ten eleven twelve",
    "einem/einer zwei drei vier funf sechs sieben acht neun zehn",
    "un/une deux trois quatre cinq six sept huit neuf dix",
    "un/una dos tres cuatro cinco seis siete ocho nueve diez",
    "un/una due tre quattro cinque sei sette otto nove dieci",
    "um/uma dois/duas tres quatro cinco seis sete oito nove dez",
    "een twee drie vier vijf zes zeven acht negen tien",
    "一 二/两 三/几 四 五 六 七 八 九",
    start=1,
)
VAGUE_COUNTS = ("couple", "few", "几")

DAY, WEEK, WEEKEND, MONTH, YEAR = "day", "week", "weekend", "month", "year"
UNITS = {
    name: unit
    for unit, names in {
        DAY: "day days tag tagen jour jours dia dias giorno giorni dag dagen 天",
        WEEK: "week weeks woche wochen semaine semaines semana semanas settimana settimane weken 周 星期 礼拜",
        WEEKEND: "weekend wochenende week-end 周末",
        MONTH: "month months monat monaten mois mes meses mese mesi maand maanden 月",
        YEAR: "year jahr annee ano anno jaar",
    }.items()
    for name in names.split()
}

# By how many days back.
NAMED_DAYS = {
    name: back
    for back, names in {
        -2: "day after tomorrow,后天",
        -1: "tomorrow,demain,domani,amanha,明天,明晚,明早",
        0: "today,this morning,this afternoon,this evening,tonight,heute,aujourd'hui,hoy,oggi,hoje,vandaag,"
        "今天,今日,今早,今晚",
        1: "yesterday,last night,gestern,hier,ayer,anoche,ieri,ontem,gisteren,昨天,昨日,昨晚",
        2: "day before yesterday,vorgestern,avant-hier,anteayer,l'altro ieri,anteontem,eergisteren,前天",
        3: "大前天",
    }.items()
    for name in names.split(",")
}
LAST_BEFORE = "last|letzte[nms]?|vorige[nms]?|vergangene[nms]?|afgelopen|scors[oa]|pasad[oa]"
LAST_AFTER = "dernier|derniere|passee?|pasad[oa]|scors[oa]|passad[oa]"
THIS = "this|diese[nms]?|cette|ce|est[ae]|nest[ae]|quest[oa]|deze|dit"
AGO_BEFORE, AGO_AFTER = "vor|il y a|hace|ha", "ago|fa|atras|geleden"
IN_A_MONTH = "in|during|last|early|late|mid|im|en|em|nel|a(?= [a-z]+(?:io|zo|le|no|to|bre))"
# A sentence with one of these tells of the past, or asks about it.
LOOKING_BACK = (
    r"\b(?:did|was|were|had|happened|done|said|told|so far|earlier|(?:have|has) (?:i|we|you)|[a-z]{2,}[a-df-z]ed"
    r"|war|waren|haben wir|habe ich|gemacht|fait|hice|hicimos|hecho|paso|fatto|fiz|fizemos|feito|gedaan)\b"
    r"|[做说聊谈改买论生定成][了过]"
)
