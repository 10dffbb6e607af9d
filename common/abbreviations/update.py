"""Writes languages.json from the installed spaCy: `python -m entitype.common.abbreviations.update`.

It takes each language's abbreviations from spaCy's tokenizer exceptions, and its function words
from spaCy's stop words. Nothing else needs spaCy for them, since it takes seconds to import.
"""

import json
import pkgutil
from importlib.metadata import distribution

import spacy.lang
from spacy.attrs import LIKE_NUM
from spacy.util import get_lang_class

from entitype.common.abbreviations.table import TABLE_FILE


def language_entry(code: str) -> dict[str, str]:
    """Only scripts with capitals are kept, since the rules ask whether a word has one."""
    defaults = get_lang_class(code).Defaults
    stems = {word[:-1] for word in defaults.tokenizer_exceptions or () if word.endswith(".")}
    # Numerals also start names, as in "U.S. First Army".
    is_numeral = defaults.lex_attr_getters.get(LIKE_NUM, str.isdecimal)
    lists = {
        "abbreviations": [word for word in stems if len(word) > 1 and word.lower() != word.upper()],
        "function_words": [w for w in defaults.stop_words if w.islower() and not is_numeral(w)],
    }
    return {name: " ".join(sorted(filter(str.isalpha, words))) for name, words in lists.items()}


def main() -> None:
    codes = [module.name for module in pkgutil.iter_modules(spacy.lang.__path__) if module.ispkg]
    entries = {code: language_entry(code) for code in sorted(codes)}
    package = distribution("spacy")
    table = {
        "source": f"spaCy {package.version}, https://github.com/explosion/spaCy. See LICENSE.",
        "languages": {code: entry for code, entry in entries.items() if any(entry.values())},
    }
    TABLE_FILE.write_text(json.dumps(table, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    licence = next(file for file in package.files or () if file.match("*.dist-info/*/LICENSE"))
    TABLE_FILE.with_name("LICENSE").write_text(licence.read_text(), encoding="utf-8")


if __name__ == "__main__":
    main()
