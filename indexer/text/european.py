"""Function words of the main European languages, and which of them a message is in."""

import re
from functools import cache

from indexer.text import function_words
from indexer.text.frequency import zipf
from indexer.text.terms import fold

_FUNCTION_WORDS = {
    "de": """der die das den dem des ein eine einen einem einer eines kein keine keinen dieser diese dieses diesen
        diesem ich du er sie es wir ihr mich mir dich dir uns euch ihn ihm ihnen sich man mein meine meinen meinem
        meiner dein deine sein seine seinen ihre ihren unser unsere unseren unserem unserer alle alles etwas nichts
        was wer wen wem wo wann warum wieso wie welche welcher welches welchen welchem wohin woher
        bin bist ist sind seid war waren habe hab hast hat haben hatte hatten werde wird werden wurde wurden
        kann kannst können könnte muss müssen soll sollen sollte will wollen darf gibt
        und oder aber denn dass weil wenn ob als also dann doch in im ins an am auf aus bei beim mit nach von vom zu
        zum zur für über unter vor um durch gegen ohne bis seit zwischen
        nicht ja nein auch noch schon nur sehr so da hier dort jetzt mal bitte""",
    "es": """el la los las un una unos unas lo al del este esta estos estas ese esa esos esas esto eso
        yo tú él ella nosotros ellos ellas usted me te se nos le les mi mis tu tus su sus nuestro nuestra nuestros
        nuestras todo toda todos todas algo nada qué quién cuál cuáles cuándo dónde cómo cuánto cuánta cuántos cuántas
        soy eres es somos son era fue ser estoy estás está estamos están estaba estar he has ha hemos han hay había
        tengo tienes tiene tenemos tienen puedo puedes puede podemos y e o u pero porque si ni pues
        a de en con por para sin sobre entre desde hasta hacia no sí muy más ya también aquí allí ahora""",
    "fr": """le la les l un une des du de d au aux ce cet cette ces c ça cela ceci
        je j tu il elle on nous vous ils elles me m te t se s moi toi lui leur leurs y en mon ma mes ton ta tes son sa
        ses notre nos votre vos tout toute tous toutes rien que qu qui quoi quel quelle quels quelles où quand comment
        pourquoi combien dont suis es est sommes êtes sont était être ai as a avons avez ont avait avoir
        peux peut pouvez dois doit faut et ou mais donc si comme parce à dans sur sous avec sans pour par chez vers
        entre depuis ne n pas plus oui non très aussi déjà encore ici là alors""",
    "it": """il lo la i gli le l un uno una questo questa questi queste quello quella
        io tu lui lei noi voi loro mi ti si ci vi ne c me te mio mia miei mie tuo tua suo sua nostro nostra nostri
        nostre tutto tutti niente che chi cosa cos quale quali qual quando dove dov come com perché quanto quanta
        quanti quante sono sei è siamo siete era essere sta ho hai ha abbiamo avete hanno avere posso puoi può devo deve
        e ed o ma se però di d a ad da in con su per tra fra del dello della dei degli delle dell al allo alla ai agli
        alle all dal dalla dai dall nel nello nella nei negli nelle nell sul sulla sui sull
        non sì no molto più già anche ancora qui lì adesso""",
    "nl": """de het een deze dit die dat geen ik je jij u hij zij ze we wij jullie me mij hem haar ons onze hen hun
        mijn jouw uw zich alle alles iets niets wat wie waar wanneer waarom hoe hoeveel welk welke
        ben bent is zijn was waren heb hebt heeft hebben had hadden word wordt worden werd kan kun kunt kunnen moet
        moeten zal zullen zou wil mag en of maar want omdat als dan dus toch
        in op aan van voor met bij naar uit om over onder door tot te tegen zonder tussen sinds
        niet ja nee ook nog al wel heel erg zeer zo er hier daar nu even alsjeblieft""",
    "pt": """o a os as um uma uns umas este esta estes estas esse essa isto isso aquele aquela
        eu tu você vocês ele ela nós eles elas me te se lhe meu minha meus minhas seu sua seus suas nosso nossa nossos
        nossas tudo todo toda todos todas algo nada que quem qual quais quando onde como porque quanto quanta quantos
        quantas sou é somos são era foi ser estou está estamos estão estava estar tenho tem temos ter há posso pode
        e ou mas nem pois de do da dos das em no na nos nas num numa ao aos à às com por pelo pela para pra sem sobre
        entre desde até não sim muito mais já também ainda aqui ali agora""",
    "ru": """я ты он она оно мы вы они меня мне тебя тебе его ее ему ей нас нам вас вам их им мой моя мои наш наша наши
        это этот эта эти то тот все что кто где когда как почему зачем какой какая какие сколько куда
        есть был была было были будет быть можно нужно надо и а но или если чтобы ли же бы
        в во на с со к по из за от до у о об для при про без не нет да очень уже еще тоже так тут здесь там""",
    "sv": """en ett den det de denna detta dessa jag du han hon vi ni mig dig sig oss dem min mitt mina din ditt vår
        vårt våra alla allt något vad vem var när hur varför vilken vilket vilka som är vara har hade ha blir kan ska
        skulle vill måste finns och eller men att om så i på av till från med för vid under över utan efter
        inte ja nej också mycket bara redan här där nu""",
}
_APOSTROPHE_OR_HYPHEN = re.compile("['’-]")
_LEAST_SHARE = 0.15  # Of a message's words. In real sentences, about half are function words.
_EVERYDAY_ENGLISH = 4.2
_WORDS_READ = 200
_LANGUAGES_TRIED = 3


@cache
def function_words_of(language: str) -> frozenset[str]:
    """A language's folded function words, with the English ones, since messages in every language quote English."""
    return function_words.ENGLISH | _own_words(language)


@cache
def _own_words(language: str) -> frozenset[str]:
    return frozenset(fold(_FUNCTION_WORDS.get(language, "")).split())


def language_of_message(words: list[str]) -> str:
    """A message's language: English, unless both its function words and its other words point elsewhere."""
    spelled = [
        piece.casefold()
        for word in words[:_WORDS_READ]
        for piece in _APOSTROPHE_OR_HYPHEN.split(word)
        if piece.isalpha() and not (len(piece) > 1 and piece.isupper())
    ]
    folded = list(map(fold, spelled))
    english = sum(word in function_words.ENGLISH for word in folded)
    if 3 * english > 2 * len(folded) or not folded:
        return "en"
    votes = {language: sum(word in _own_words(language) for word in folded) for language in _FUNCTION_WORDS}
    most = max(votes.values())
    if most <= english or most < _LEAST_SHARE * len(folded):
        return "en"
    # "Van door" is two Dutch function words, but no word of it is unusual in English.
    unusual = [word for word in spelled if zipf(word, "en") < _EVERYDAY_ENGLISH]
    leading = [language for language, count in votes.items() if count == most][:_LANGUAGES_TRIED]
    likely = [language for language in leading if any(zipf(word, language) > zipf(word, "en") + 1 for word in unusual)]
    return max(["en", *likely], key=lambda language: sum(zipf(word, language) for word in spelled))
