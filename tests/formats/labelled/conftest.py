import pytest

from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import SentenceStream


class Read:
    """A file's sentences, and what reading it found."""

    def __init__(self, path, **options):
        reading = SentenceStream(path, ReadOptions(**options))
        self.sentences = list(reading)
        self.layout = reading.layout
        self.findings = reading.findings
        self.tokens = [sentence.tokens for sentence in self.sentences]
        self.entities = [
            (" ".join(sentence.tokens[start:end]), kind)
            for sentence in self.sentences
            for start, end, kind in sentence.entities
        ]

    def places(self, kind):
        return [place.rpartition(", ")[2] for place, _ in self.findings.examples.get(kind, [])]


@pytest.fixture
def read(tmp_path):
    """Read a path, or a file with the given content, whose name says nothing."""

    def read(content, **options):
        if not isinstance(content, str | bytes):
            return Read(content, **options)
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Read(path, **options)

    return read
