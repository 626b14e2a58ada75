"""Whether a result is well formed and believable: its schema, numbers, dates, error pages and outliers."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from statistics import median
from typing import Any

from indexer import clock
from indexer.errors import MemidxError

# Takes a result's numbers by their paths, and gives those of the earlier results in its series.
History = Callable[[dict[str, float]], list[dict[str, float]]]

_FAULTS_NAMED = 5
_NUMBERS_FOLLOWED = 50
_SAMPLES_NEEDED = 3
_DEVIATIONS, _LEAST_JUMP = 10, 0.5  # An outlier is off by both: median absolute deviations, and a share of the median.
_CLOCKS_MAY_DIFFER = 86400
_NEVER_NEGATIVE = re.compile(r"(?:^|_)(?:price|volume|count|quantity|qty|age|size)$|价格|價格|成交量|数量|數量")
_A_TIME = re.compile(r"(?:^|_)(?:date|time|timestamp|ts|at|as_of)$|日期|时间|時間")
_LIES_BEHIND = re.compile(r"(?:^|_)(?:fetched|published|updated|created|observed|as_of|timestamp|ts)(?:_|$)")
_NO_MEASURE = re.compile(r"(?:^|_)(?:id|code|status|version|year|page|seq)$")
_ERROR = (
    r"(?:(?:http/\S+ |error:? )?[45]\d\d\W{1,3})?(?:(?:page )?not found|forbidden|unauthorized|bad (?:gateway|request)"
    r"|service (?:temporarily )?unavailable|internal server error|gateway time-?out|too many requests|access denied"
    r"|rate limit(?:ed| exceeded)|just a moment|attention required|are you a robot"
    r"|(?:please )?verify (?:that )?you are (?:a )?human"
    r"|captcha|please enable (?:javascript|cookies)|moved permanently|redirecting|error [45]\d\d"
    r"|[页頁]面不存在|找不到[页頁网網][面页頁]|[访訪][问問]被拒[绝絕]|[请請]求[过過][于於]?[频頻]繁|[请請][输輸]入[验驗][证證][码碼])"
)
# Only where it is the page's whole point: a note may well speak of a 404.
_ERROR_PAGE = re.compile(
    rf"\A\W{{0,5}}{_ERROR}(?:\W*\Z|\W*(?:[\n.:!|。]| - ))|<(?:title|h1)[^<>]{{0,200}}>\W{{0,20}}{_ERROR}", re.IGNORECASE
)


def schema_faults(value: Any, schema: Mapping[str, Any]) -> list[str]:
    """How a value breaks a JSON Schema. Each fault names the place and the rule, as the value may be a secret."""
    from jsonschema import SchemaError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        dialect = validators.validator_for(schema)
        dialect.check_schema(dict(schema))
        # With an empty registry, a $ref to a URL fails where it would otherwise be fetched.
        errors = list(dialect(schema, registry=Registry(), format_checker=dialect.FORMAT_CHECKER).iter_errors(value))
    except (SchemaError, Unresolvable, RecursionError, TypeError, AttributeError) as error:
        raise MemidxError(
            f"That is no usable JSON Schema: {str(error).splitlines()[0][:200]}. Mend it; a $ref must be local."
        ) from None
    found = []
    for fault in errors[:_FAULTS_NAMED]:
        if fault.validator == "required":
            found.append(f"schema: {fault.message}")
        else:
            found.append(f"schema: {fault.json_path} breaks `{fault.validator}: {str(fault.validator_value)[:60]}`")
    return found


def _leaves(value: Any) -> Iterator[tuple[str, str, Any]]:
    """The path, name and value of each plain value inside some JSON data. The name is in snake case."""
    pending = [("$", "", value)]
    while pending:
        path, name, item = pending.pop()
        if isinstance(item, dict):
            pending += [(f"{path}.{key}", _snake_case(str(key)), inner) for key, inner in item.items()]
        elif isinstance(item, list):
            pending += [(f"{path}[{place}]", name, inner) for place, inner in enumerate(item)]
        else:
            yield path, name, item


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()


def is_error_page(value: Any) -> bool:
    """Whether a page, or an API's answer, only reports a failure."""
    if not isinstance(value, dict):
        return isinstance(value, str) and bool(_ERROR_PAGE.search(value[:20_000]))
    status = value.get("status") or value.get("status_code") or value.get("statusCode")
    if value.get("error") or status == "error" or (isinstance(status, int) and 400 <= status < 600):
        return True
    if value.get("code") in range(400, 600) and ("msg" in value or "message" in value):
        return True
    texts = (value.get(name) for name in ("body", "text", "html", "content", "message", "title"))
    return any(is_error_page(text) for text in texts if isinstance(text, str))


def faults(value: Any, history: History | None = None) -> list[str]:
    """Why a result is not believable. With a history, its numbers are also compared with earlier ones."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return ["sanity: the result is empty"]
    if is_error_page(value):
        return ["sanity: it is an error page"]
    found = []
    numbers = {}
    for path, name, item in _leaves(value):
        if fault := _leaf_fault(name, item):
            found.append(f"{path} {fault}")
        elif _is_measure(path, name, item):
            numbers[path] = float(item)
    if numbers and history and not found:
        numbers = dict(sorted(numbers.items())[:_NUMBERS_FOLLOWED])
        found += _outliers(numbers, history(numbers))
    return [f"sanity: {fault}" for fault in found[:_FAULTS_NAMED]]


def _is_number(item: Any) -> bool:
    return isinstance(item, int | float) and not isinstance(item, bool)


def _leaf_fault(name: str, item: Any) -> str:
    if isinstance(item, float) and not math.isfinite(item):
        return "is not a finite number"
    if _is_number(item) and item < 0 and _NEVER_NEGATIVE.search(name):
        return "is negative"
    if isinstance(item, str) and _A_TIME.search(name) and re.match(r"\d{4}[-/]\d\d?[-/]\d", item):
        moment = clock.read_time(item[:35]) or clock.read_time(item[:10])
        if not moment:
            return "is no real date"
        if _LIES_BEHIND.search(name) and clock.seconds(moment) > clock.now() + _CLOCKS_MAY_DIFFER:
            return "lies in the future"
    return ""


def _is_measure(path: str, name: str, item: Any) -> bool:
    """Whether a value is a number to follow from one result to the next: no time, no id, and none in a list."""
    if not _is_number(item) or "[" in path or abs(item) >= 1e300:
        return False
    return not (_A_TIME.search(name) or _NO_MEASURE.search(name))


def _outliers(numbers: dict[str, float], samples: list[dict[str, float]]) -> Iterator[str]:
    for path, number in numbers.items():
        past = [sample[path] for sample in samples if path in sample]
        if len(past) >= _SAMPLES_NEEDED and _is_outlier(number, past):
            yield f"{path} is an outlier against its last {len(past)} values"


def _is_outlier(number: float, past: list[float]) -> bool:
    middle = median(past)
    spread = median(abs(earlier - middle) for earlier in past)
    # A small count, or a change that hovers about zero, has no scale to be measured by.
    is_small_count = middle < 10 and middle.is_integer() and abs(number) < 100
    is_steady = min(past) > 0 and middle > 4 * spread and not is_small_count
    return is_steady and abs(number - middle) > max(_DEVIATIONS * spread, _LEAST_JUMP * middle)
