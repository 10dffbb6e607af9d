"""A corpus's README.md, in the form of a Hugging Face data set card.

`datasets.load_dataset` reads the splits from its YAML header. `layouts.CORPUS` recognises the file
by its wording.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

CARD_FILE = "README.md"

_CARD = """\
---
{language}{licence}annotations_creators:
- machine-generated
task_categories:
- token-classification
task_ids:
- named-entity-recognition
configs:
- config_name: default
  data_files:
{splits}---

# An entitype corpus

{rows:,} rows of {kind} text, with {mentions:,} entity mentions labelled by rules.
`manifest.json` has the inputs, settings and counts.

## Labels

The column `labels`, and a mention's `label`, hold these numbers. -100 means no label.

{labels}
## Licence

{terms}
"""
_ISO_639_CODE = re.compile(r"[a-z]{2,3}(?=-|$)")  # the hub takes no other, as in `zh-min-nan`


def corpus_card(manifest: Mapping[str, Any]) -> str:
    counts, licence = manifest["counts"], manifest["source"]["licence"]
    is_wiki = manifest["source"]["kind"] != "documents"
    code = _ISO_639_CODE.match(manifest["language"])
    return _CARD.format(
        language=f'language:\n- "{code[0]}"\n' if code else "",  # YAML reads a bare `no` as false
        licence=f"license: {licence.lower().replace(' ', '-')}\n" if licence else "",
        splits="".join(
            f"  - split: {name}\n    path: data/{name}-*.parquet\n"
            for name, shards in manifest["shards"].items()
            if shards
        ),
        rows=counts["rows"],
        mentions=counts["mentions"],
        kind="wiki" if is_wiki else "plain",
        labels="".join(  # indented as code, so that a user's label is never markup
            f"    {number} {json.dumps(label, ensure_ascii=False)}\n"
            for number, label in enumerate(manifest["labels"])
        ),
        terms=f"The text is by the editors of a Wikimedia wiki, under {licence}. "
        "Each row's `title` names its article."
        if licence
        else f"The text keeps the licence of its {'wiki' if is_wiki else 'documents'}, "
        "which entitype does not know.",
    )
