"""Writes the manifest from the tasks' records, and moves their files into the corpus."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from entitype.common.errors import EntitypeError
from entitype.common.files import fingerprint
from entitype.common.hub import public_name
from entitype.common.links.format import LINK_TABLE_FILES, LINK_TABLE_FOLDER
from entitype.common.names.table import TABLE_FILES
from entitype.common.pieces import TOKENIZER_FILE
from entitype.common.shards import CORPUS, NAME_TABLE_FOLDER, NAMES_FILE, OPEN_LABELS_FILE, SUBSETS
from entitype.pipeline import storage
from entitype.pipeline.job.card import CARD_FILE, corpus_card
from entitype.pipeline.job.plan import FINAL_PRODUCTS, CorpusPlan
from entitype.pipeline.job.provenance import source_of
from entitype.pipeline.job.tasks.catalog import CATALOG_FILES
from entitype.pipeline.job.tasks.skips import MAX_NAMED_PAGES
from entitype.pipeline.job.workspace import (
    CATALOG_FOLDER,
    PLAN_FILE,
    REFUSAL_FILE,
    SHARDS,
    STAMP,
    TOP_N,
    WIKIDATA_TABLE,
    WORK,
    Record,
    Workspace,
    task_file,
    tokenizer_file,
)
from entitype.pipeline.settings import RUNNING_SETTINGS, CorpusSettings
from entitype.pipeline.shards.tally import join_digests
from entitype.pipeline.types.families import corpus_labels

SHARD_FILES = f"*-{STAMP}.parquet"

_STAGING = f"{WORK}/finish"


def finish(plan: CorpusPlan, workspace: Workspace) -> dict[str, Any]:
    records = {
        product: list(map(workspace.record, tasks))
        for product, tasks in plan.tasks.items()
        if product not in FINAL_PRODUCTS
    }
    shards = {
        subset: [done["shards"][subset] for done in records["shards"] if subset in done["shards"]]
        for subset in SUBSETS
    }
    counts = _counts(records, [shard for subset in SUBSETS for shard in shards[subset]])
    if not shards["train"]:
        raise EntitypeError(f"No article gave a training row. Skipped: {counts['skipped']}.")
    settings = plan.settings
    labels = corpus_labels(records["catalog"][0]["labels"])
    tokenizer = fingerprint(storage.read_bytes(workspace.name(tokenizer_file(plan))).decode())
    digests = [
        *(join_digests(shards[subset]) for subset in SUBSETS),
        records["titles"][0]["digest"],
    ]
    masking = settings.masking.model_dump()
    places = {file: place for done in records["shards"] for file, place in done["places"].items()}
    sizes = {
        place: done["files"][file]
        for done in records["shards"]
        for file, place in done["places"].items()
    }
    checksums = {
        places[file]: checksum
        for done in records["shards"]
        for file, checksum in done.get("checksums", {}).items()
    }
    manifest = CORPUS.stamp(
        {
            "fingerprint": fingerprint(digests, labels, tokenizer, masking, settings.seed),
            "stamp": plan.stamp,
            "language": plan.wiki().language,
            "source": source_of(plan),
            "max_pieces": settings.max_pieces,
            "masking": masking,
            "settings": _without_paths(settings),
            "inputs": _inputs(plan, records, tokenizer),
            "counts": counts,
            "labels": labels,
            "shards": {
                subset: [
                    {
                        "file": shard["file"],
                        "rows": shard["counts"]["rows"],
                        "pieces": shard["counts"]["pieces"],
                        "bytes": sizes[shard["file"]],
                        "checksum": checksums.get(shard["file"]),
                    }
                    for shard in shards[subset]
                ]
                for subset in SUBSETS
            },
        }
    )

    content = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
    texts = {CARD_FILE: corpus_card(manifest), CORPUS.file_name: content}
    _publish(plan, workspace, places, texts)
    clean_up(plan, workspace)
    return manifest


def clean_up(plan: CorpusPlan, workspace: Workspace) -> None:
    """Delete other plans' files, intermediate products, and the plan, which names local paths."""
    workspace.prune(SHARDS, SHARD_FILES, plan.tasks["shards"])
    for product, tasks in plan.tasks.items():
        kept = [] if product in FINAL_PRODUCTS else tasks
        for pattern in (f"{STAMP}.*/*", f"{STAMP}.*"):  # an object store lists no folders
            workspace.prune(f"{WORK}/{product}", pattern, kept)
    workspace.prune(_STAGING, f"{STAMP}.*", [])
    for file in (REFUSAL_FILE, PLAN_FILE):
        storage.delete(workspace.name(file))


def _copies(plan: CorpusPlan) -> dict[str, str]:
    """Map each corpus file that is a copy of a task's file to the original."""
    [catalog], [titles], [names], [links], typing = (
        plan.tasks[product]
        for product in ("catalog", "titles", "name-table", "link-table", "wikidata")
    )
    folders = (
        (catalog, CATALOG_FOLDER, CATALOG_FILES),
        (names, NAME_TABLE_FOLDER, TABLE_FILES),
        (links, LINK_TABLE_FOLDER, LINK_TABLE_FILES),
    )
    return {
        TOKENIZER_FILE: tokenizer_file(plan),
        NAMES_FILE: task_file(titles, "titles"),
        OPEN_LABELS_FILE: task_file(plan.tasks["open-labels"][0], "labels"),
        **({WIKIDATA_TABLE: task_file(typing[0], "table")} if typing else {}),
        **{
            f"{folder}/{file}": f"{task_file(task, folder)}/{file}"
            for task, folder, files in folders
            for file in files
        },
    }


def _publish(
    plan: CorpusPlan, workspace: Workspace, shards: Mapping[str, str], texts: Mapping[str, str]
) -> None:
    """Replace any older corpus. All files are written first, so the switch is only renames."""
    name, copies = workspace.name, _copies(plan)
    staged = {
        file: name(f"{_STAGING}/{plan.stamp}.{number}")
        for number, file in enumerate([*copies, *texts])
    }
    for file, original in copies.items():
        storage.copy(name(original), staged[file])
    for file, text in texts.items():
        storage.write_bytes(staged[file], text.encode())
    for file, place in shards.items():
        if storage.exists(name(file)):
            storage.move(name(file), name(place))
    storage.delete(name(CORPUS.file_name))
    for file, draft in staged.items():
        storage.move(draft, name(file))


def _without_paths(settings: CorpusSettings) -> dict[str, Any]:
    """Return the settings for the manifest, without local paths."""
    return settings.model_dump(mode="json", exclude=RUNNING_SETTINGS) | {
        "dumps": list(map(_base_name, settings.dumps)),
        "types": list(map(_base_name, settings.types)),
        "wikidata": settings.wikidata and _base_name(settings.wikidata),
        "tokenizer": public_name(settings.tokenizer),
    }


def _counts(records: dict[str, list[Record]], shards: list[Record]) -> dict[str, Any]:
    (catalog,), reading = records["catalog"], records["pages"] + records["shards"]
    templates = _commonest(records["pages"], "dropped_templates")
    return {
        **_total(done["counts"] for done in records["pages"]),
        **_total(shard["counts"] for shard in shards),
        **catalog["counts"],
        "overlong_mentions": sum(done["overlong_mentions"] for done in records["shards"]),
        "listed_names": records["titles"][0]["count"],
        "table_names": records["name-table"][0]["names"],
        **{name: records["terms"][0][name] for name in ("terms", "by_term")},
        **{name: records["open-labels"][0][name] for name in ("open_labels", "by_open_label")},
        "by_type": _commonest(shards, "by_type"),
        "by_source": _commonest(shards, "by_source"),
        "untyped_targets": catalog["untyped_targets"],
        "dropped_templates": dict(list(templates.items())[:TOP_N]),
        "skipped": _commonest(reading, "skipped"),
        "skipped_pages": [page for done in reading for page in done["skipped_pages"]][
            :MAX_NAMED_PAGES
        ],
    }


def _inputs(plan: CorpusPlan, records: dict[str, list[Record]], tokenizer: str) -> dict[str, Any]:
    cut_short = {dump for done in records["pages"] for dump in done["cut_short"]}
    return {
        "dumps": [
            {
                "file": _base_name(one.name),
                "fingerprint": one.identity,
                "cut_short": one.identity in cut_short,
            }
            for one in (dump.source for dump in plan.dumps)
        ],
        "documents": {
            "files": len(plan.documents),
            "fingerprint": fingerprint([one.identity for one in plan.documents]),
        }
        if plan.documents
        else None,
        "types": [
            {"file": _base_name(name), "fingerprint": identity, "titles": done["titles"]}
            for (name, identity), done in zip(plan.tables, records["tables"], strict=True)
        ],
        "wikidata": {
            "files": [
                {"file": _base_name(one.name), "fingerprint": one.identity} for one in plan.wikidata
            ],
            **_total(done["counts"] for done in records["items"] + records["wikidata"]),
        }
        if plan.wikidata
        else None,
        "tokenizer": tokenizer,
        "catalog": records["catalog"][0]["fingerprint"],
    }


def _base_name(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2]


def _total(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for some in counts:
        total.update(some)
    return total


def _commonest(records: list[Record], name: str) -> dict[str, int]:
    total = _total(record[name] for record in records)
    return dict(sorted(total.items(), key=lambda item: (-item[1], item[0])))
