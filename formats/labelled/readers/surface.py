"""Where a sentence's tokens stand in its text."""

from collections.abc import Sequence

from entitype.formats.sentences import Surface


def surface_of(tokens: Sequence[str], text: str | None = None) -> Surface:
    """Find the tokens in `text`. Where there is none, or they are not in it, spaces join them."""
    offsets, end = list[tuple[int, int]](), 0
    for token in tokens:
        start = end + bool(offsets) if text is None else text.find(token, end)
        if text is not None and (start < 0 or text[end:start].strip()):
            return surface_of(tokens)
        offsets.append((start, end := start + len(token)))
    return Surface(" ".join(tokens) if text is None else text, offsets)
