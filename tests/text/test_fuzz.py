import codecs
import re

from helpers.fuzzing import fuzz, markdown, text_of
from hypothesis import assume, given
from hypothesis import strategies as st

from indexer.text.encoding import decode
from indexer.text.secrets import MASK, mask
from indexer.text.spans import COMMENT, FENCED, STRUCK, without_spans


@fuzz
@given(markdown)
def test_removing_spans_agrees_with_a_non_greedy_regular_expression(text):
    expected = re.sub(r"```.*?```|~~.*?~~|<!--.*?-->", "_", text, flags=re.DOTALL)
    assert without_spans(text, FENCED, STRUCK, COMMENT, filler="_") == expected
    assume(expected != text)


ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "gb18030", "cp950", "cp1252"]
MARKS = [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE]
encoded = st.builds(str.encode, text_of("檢查¦检查¦café", 8), st.sampled_from(ENCODINGS), st.just("replace"))


@fuzz
@given(st.sampled_from(MARKS), st.lists(encoded | st.binary(max_size=20), max_size=3).map(b"".join))
def test_any_bytes_decode_and_a_certain_encoding_round_trips(mark, body):
    decoded = decode(mark + body)
    assert decoded.text.encode().decode() == decoded.text
    assume(not decoded.doubt)
    assert decoded.encode(decoded.text) == mark + body


@fuzz
@given(
    text_of(
        "password¦token¦密碼¦login: ¦pin¦ is ¦:¦=¦/¦@¦://¦|¦\n|---|\n¦hunter22¦sk-¦AbC1dE2fG3hI4jK5¦4111 ¦1111¦A1"
        "¦ｐ¦.¦*¦`¦-----BEGIN PRIVATE KEY-----¦-----END PRIVATE KEY-----¦curl -u ¦mysql -p¦bearer "
    )
)
def test_masking_keeps_the_lines_and_finds_a_key_after_any_text(text):
    key = "ghp_" + "a1B2" * 9
    masked = mask(f"{text} {key}")
    assert masked.count("\n") == text.count("\n")
    assert key not in masked and MASK in masked
