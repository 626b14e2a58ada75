"""Precision and recall of the secret screen.

python benchmarks/masking.py CASES.jsonl [--wrong]

A case has `text`, and the `secrets` in it. A secret is found if no four of its characters in a row are left. A mask is
right if it covers a part of a secret.
"""

import argparse
import json
import re
from pathlib import Path

from indexer.text.secrets import MASK, mask


def hidden_places(text: str) -> list[range]:
    """The stretches of a text that masking replaces."""
    shown = "(.+?)".join(map(re.escape, mask(text).split(MASK)))
    found = re.fullmatch(shown, text, re.DOTALL)
    if not found:  # A private key leaves its line breaks behind.
        return [range(text.index("-----BEGIN"), len(text))]
    return [range(*found.span(group)) for group in range(1, len(found.groups()) + 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--wrong", action="store_true", help="print the cases that go wrong")
    options = parser.parse_args()
    cases = [json.loads(line) for line in options.cases.read_text("utf-8").splitlines()]
    masks_are_right: list[bool] = []
    secrets_are_found: list[bool] = []
    for case in cases:
        text = case["text"]
        hidden = hidden_places(text)
        left = "".join("\0" if any(place in one for one in hidden) else char for place, char in enumerate(text))
        secrets = [found.span() for secret in case["secrets"] for found in re.finditer(re.escape(secret), text)]
        right = [any(start < one.stop and one.start < end for start, end in secrets) for one in hidden]
        found = ["\0" in left[start:end] and not re.search(r"\w{4}", left[start:end]) for start, end in secrets]
        masks_are_right += right
        secrets_are_found += found
        if options.wrong and not all(right + found):
            print("missed" if all(right) else "needless", repr(text), "->", repr(mask(text)))
    print(f"{len(cases)} cases, {len(secrets_are_found)} secrets, {len(masks_are_right)} masks")
    print(f"precision {100 * sum(masks_are_right) / len(masks_are_right):.1f}")
    print(f"recall {100 * sum(secrets_are_found) / len(secrets_are_found):.1f}")


if __name__ == "__main__":
    main()
