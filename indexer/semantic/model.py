"""The embedding model, and the cutting of blocks into pieces that it can read whole."""

import os
import re
from collections.abc import Iterator
from typing import Any

from indexer.errors import MemidxError

_SENTENCE = re.compile(r"[^\n。！？]*?(?:[.!?] +|[。！？]|\n|$)")
_PIECE_TOKENS = 64  # A longer piece blurs into an average of its sentences.
_HEADING_CHARACTERS = 60


class Model:
    def __init__(self, name: str, may_download: bool) -> None:
        # The library prefers a folder of that name, and the current folder may be a stranger's workspace.
        if not os.path.isabs(name) and any(map(os.path.lexists, (name, f"sentence-transformers/{name}"))):
            raise MemidxError(
                f"{name}: is also a folder here. To use that, give its whole path as semantic_model; else rename it."
            )
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        if not may_download:
            logging.disable_progress_bar()
        try:
            self._model = SentenceTransformer(name, device="cpu", local_files_only=not may_download)
        except (OSError, ValueError) as error:
            fix = "Check its name and the network." if may_download else "Run `memidx semantic enable` to download it."
            raise MemidxError(f"{name}: this model cannot be loaded ({type(error).__name__}). {fix}") from error
        self._limit = int(self._model.max_seq_length or 2 * _PIECE_TOKENS) - 2

    def embed(self, texts: list[str]) -> Any:
        """A vector of length 1 for each text, as the rows of a matrix."""
        return self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)

    def pieces(self, heading: str, text: str) -> list[str]:
        """A block in pieces, each with the heading. The model would silently drop all past its input length."""
        heading = " ".join(heading.split())[:_HEADING_CHARACTERS]
        room = max(8, self._limit - self._tokens(heading) - 1)
        pieces, size = [""], 0
        for sentence in filter(str.strip, _SENTENCE.findall(text)):
            for part, tokens in self._fitting(sentence, room):
                if size and size + tokens > min(room, _PIECE_TOKENS):
                    pieces.append("")
                    size = 0
                pieces[-1] += part
                size += tokens
        return [f"{heading}: {' '.join(piece.split())}" for piece in pieces]

    def ending(self, text: str) -> str:
        """As much of a text's end as the model reads."""
        while self._tokens(text) > self._limit:
            text = text[len(text) // 8 + 1 :]
        return text

    def _fitting(self, text: str, room: int) -> Iterator[tuple[str, int]]:
        """A text in parts of at most `room` tokens, each with its size."""
        if (tokens := self._tokens(text)) <= room or len(text) < 2:
            yield text, tokens
        else:
            middle = text.rfind(" ", len(text) // 4, len(text) // 2) + 1 or len(text) // 2
            yield from (*self._fitting(text[:middle], room), *self._fitting(text[middle:], room))

    def _tokens(self, text: str) -> int:
        return len(self._model.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])
