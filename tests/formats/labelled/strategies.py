from itertools import pairwise

from hypothesis import strategies as st

from entitype.formats.sentences import Sentence, Span

AWKWARD = ["#", "#x", '"', "'", ",", ";", "_", "-", "O", "B-X", "1", "2-3", "=1+1", "'=", "|", "["]
WORDS = st.sampled_from(AWKWARD) | st.text("abcÅø北😀\u200b<&", min_size=1, max_size=6)
TYPES = st.sampled_from(["PER", "creative-work", "/person/artist"])


@st.composite
def spans(draw, length):
    cuts = sorted(draw(st.sets(st.integers(0, length))))
    pairs = pairwise(cuts)
    return [Span(start, end, draw(TYPES)) for start, end in pairs if draw(st.booleans())]


@st.composite
def corpora(draw):
    """Sentences after an ordinary one, from which a reader can tell the layout."""
    with_documents, with_pos, with_trees = (draw(st.booleans()) for _ in range(3))
    first = ["Ada", "left", "the", "old", "town", "today"]
    sentences, document = [], 0
    for tokens in [first, *draw(st.lists(st.lists(WORDS, min_size=1, max_size=5), max_size=4))]:
        size = len(tokens)

        def each(values, size=size):
            return draw(st.lists(values, min_size=size, max_size=size))

        sentences.append(
            Sentence(
                tokens,
                [Span(0, 1, "PER")] if tokens is first else draw(spans(size)),
                document if with_documents else None,
                each(st.sampled_from(["NOUN", "VERB", "ncms"])) if with_pos else None,
                each(st.integers(0, size)) if with_trees else None,
                each(st.sampled_from(["root", "nmod:poss"])) if with_trees else None,
            )
        )
        document += draw(st.booleans())
    return sentences
