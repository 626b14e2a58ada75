"""Whether a result is well formed and believable: its schema, numbers, dates, error pages and outliers."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from statistics import median
from typing import Any

from indexer import clock
from indexer.errors import MemidxError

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
    """They name the place and the rule, and not the value, which may be a secret."""
    from jsonschema import SchemaError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        kind = validators.validator_for(schema)
        kind.check_schema(dict(schema))
        # With an empty registry, a $ref to a URL fails where it would otherwise be fetched.
        errors = list(kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER).iter_errors(value))
    except (SchemaError, Unresolvable, RecursionError, TypeError, AttributeError) as error:
        raise MemidxError(
            f"That is no usable JSON Schema: {str(error).splitlines()[0][:200]}. Mend it; a $ref must be local."
        ) from None
    said = (
        e.message
        if e.validator == "required"
        else f"{e.json_path} breaks `{e.validator}: {str(e.validator_value)[:60]}`"
        for e in errors
    )
    return [f"schema: {text}" for text in said][:_FAULTS_NAMED]


def _leaves(value: Any) -> Iterator[tuple[str, str, Any]]:
    """Each plain value with its path, and its own name in snake case."""
    pending = [("$", "", value)]
    while pending:
        path, name, item = pending.pop()
        if isinstance(item, dict):
            pending += [
                (f"{path}.{key}", re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", str(key)).lower(), inner)
                for key, inner in item.items()
            ]
        elif isinstance(item, list):
            pending += [(f"{path}[{place}]", name, inner) for place, inner in enumerate(item)]
        else:
            yield path, name, item


def is_error_page(value: Any) -> bool:
    if isinstance(value, dict):
        status = value.get("status") or value.get("status_code") or value.get("statusCode")
        failed = (isinstance(status, int) and 400 <= status < 600) or status == "error"
        failed |= value.get("code") in range(400, 600) and not {"msg", "message"}.isdisjoint(value)
        texts = (value.get(name) for name in ("body", "text", "html", "content", "message", "title"))
        return failed or bool(value.get("error")) or any(is_error_page(text) for text in texts if isinstance(text, str))
    return isinstance(value, str) and bool(_ERROR_PAGE.search(value[:20_000]))


def faults(value: Any, history: History | None = None) -> list[str]:
    if value is None or (isinstance(value, str) and not value.strip()):
        return ["sanity: the result is empty"]
    if is_error_page(value):
        return ["sanity: it is an error page"]
    found, numbers = [], {}
    for path, name, item in _leaves(value):
        is_number = isinstance(item, int | float) and not isinstance(item, bool)
        if isinstance(item, float) and not math.isfinite(item):
            found.append(f"{path} is not a finite number")
        elif is_number and item < 0 and _NEVER_NEGATIVE.search(name):
            found.append(f"{path} is negative")
        elif isinstance(item, str) and _A_TIME.search(name) and re.match(r"\d{4}[-/]\d\d?[-/]\d", item):
            if not (moment := clock.read_time(item[:35]) or clock.read_time(item[:10])):
                found.append(f"{path} is no real date")
            elif _LIES_BEHIND.search(name) and clock.seconds(moment) > clock.now() + _CLOCKS_MAY_DIFFER:
                found.append(f"{path} lies in the future")
        elif (
            is_number
            and "[" not in path
            and abs(item) < 1e300
            and not (_A_TIME.search(name) or _NO_MEASURE.search(name))
        ):
            numbers[path] = float(item)
    if numbers and history and not found:
        numbers = dict(sorted(numbers.items())[:_NUMBERS_FOLLOWED])
        found += _outliers(numbers, history(numbers))
    return [f"sanity: {fault}" for fault in found[:_FAULTS_NAMED]]


def _outliers(numbers: dict[str, float], samples: list[dict[str, float]]) -> Iterator[str]:
    for path, number in numbers.items():
        past = [sample[path] for sample in samples if path in sample]
        if len(past) >= _SAMPLES_NEEDED:
            middle = median(past)
            spread = median(abs(earlier - middle) for earlier in past)
            # A count or a change that hovers about zero has no scale to be measured by.
            is_steady = (
                min(past) > 0
                and middle > 4 * spread
                and not (middle < 10 and middle.is_integer() and abs(number) < 100)
            )
            if is_steady and abs(number - middle) > max(_DEVIATIONS * spread, _LEAST_JUMP * middle):
                yield f"{path} is an outlier against its last {len(past)} values"
