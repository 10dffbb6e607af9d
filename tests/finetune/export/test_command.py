import json
import pickle
import shutil

import onnxruntime
import pytest

from entitype import runtime
from entitype.finetune import Sentence, Tagger
from entitype.finetune.export import cached, run
from entitype.runtime.exported.graphs import Graph
from tests.finetune import toy
from tests.finetune.commands.tiny_classifier import write_classifier
from tests.pretrain.runs import SAMPLES

TEXT = b"Ada Berg left Oslo.\n\nMira visited New Orla.\n"
FOUND = [[("Ada Berg", "PER"), ("Oslo", "LOC")], [], [("Mira", "PER"), ("New Orla", "LOC")]]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return toy.write_corpus(tmp_path_factory.mktemp("toy") / "train.conllu")


@pytest.fixture(scope="module")
def tagger(corpus):
    """Its word table and its last layer are large enough to be quantized."""
    sizes = "inputs.word_width=256", "network.units=256", "training.learning_rate=0.005"
    toy.train(corpus.with_name("tagger"), corpus, *sizes)
    return corpus.with_name("tagger")


@pytest.fixture(scope="module")
def exported(tagger):
    run.export_tagger(str(tagger), tagger.with_name("exported"), find={})
    return tagger.with_name("exported")


def pairs(output):
    records = map(json.loads, output.splitlines())
    return [[(one["text"], one["type"]) for one in record["entities"]] for record in records]


def test_it_works_wherever_a_tagger_does(entitype, exported, corpus, tmp_path):
    assert pairs(entitype("tag", exported, stdin=TEXT).out) == FOUND
    assert json.loads(entitype("evaluate", exported, corpus, "--json").out)["f1"] == 100
    assert runtime.Tagger.load(exported).types == ["LOC", "PER"]
    small = [f"--set={setting}" for setting in toy.SMALL]
    taught = entitype("distill", exported, "--text", corpus, "--out", tmp_path / "student", *small)
    assert taught.status == 0, taught.err
    assert Tagger.load(tmp_path / "student").types == ["LOC", "PER"]


def test_it_works_in_spacy_and_in_beam(exported, tmp_path):
    import apache_beam as beam
    import spacy
    from apache_beam.ml.inference.base import RunInference
    from apache_beam.testing.util import assert_that, equal_to

    from entitype.launch import TaggerHandler

    nlp = spacy.blank("en")
    nlp.add_pipe("entitype", config={"model": str(exported)})
    nlp.to_disk(tmp_path)
    assert [(s.text, s.label_) for s in spacy.load(tmp_path)("Ada Berg left Oslo.").ents] == FOUND[
        0
    ]
    with beam.Pipeline("FnApiRunner") as pipeline:
        results = (
            pipeline | beam.Create(["Ada Berg left Oslo."]) | RunInference(TaggerHandler(exported))
        )
        names = results | beam.FlatMap(lambda result: [one.text for one in result.inference])
        assert_that(names, equal_to(["Ada Berg", "Oslo"]))


def test_the_card_states_every_input_and_output(exported):
    card = (exported / "README.md").read_text()
    session = onnxruntime.InferenceSession(exported / "model.onnx")
    for value in (*session.get_inputs(), *session.get_outputs()):
        assert f"`{value.name}` | " in card
        assert f"({', '.join(map(str, value.shape))})" in card
    assert not any(
        str(exported.parent).encode() in path.read_bytes() for path in exported.iterdir()
    )


def test_int8_is_smaller_and_a_text_does_not_depend_on_its_batch(
    entitype, tagger, exported, tmp_path
):
    result = entitype("export", tagger, "--int8", "--out", tmp_path)
    assert "MB, agreement F1" in result.out, result.err
    assert (tmp_path / "model.onnx").stat().st_size < (exported / "model.onnx").stat().st_size
    assert pairs(entitype("tag", tmp_path, stdin=TEXT).out) == FOUND
    loaded, texts = Tagger.load(tmp_path), ["Zq left Wk", "Jon Lie painted Bergen."]
    [alone], [beside, _] = loaded.tag(texts[:1]), loaded.tag(texts)
    assert [one.score for one in alone.entities] == pytest.approx(
        [e.score for e in beside.entities]
    )


@pytest.mark.parametrize(
    ("flags", "status", "message"), [(["--int8"], 2, "lost too much"), ([], 1, "does not compute")]
)
def test_a_result_that_differs_is_refused_and_the_older_one_stays(
    entitype, tagger, exported, tmp_path, monkeypatch, flags, status, message
):
    def write_wrongly(original, folder):
        config = write_files(original, folder)
        return config | {"types": config["types"][::-1]}

    write_files, out = run.write_files, shutil.copytree(exported, tmp_path / "out")
    monkeypatch.setattr(run, "write_files", write_wrongly)
    result = entitype("export", tagger, *flags, "--out", out)
    assert (result.status, message in result.err) == (status, True)
    assert pairs(entitype("tag", out, stdin=TEXT).out) == FOUND


def test_another_result_is_set_aside_and_other_files_stay(entitype, tagger, exported, tmp_path):
    out = shutil.copytree(exported, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    assert entitype("export", tagger, "--int8", "--out", out).status == 0
    assert (out / "notes.txt").exists()
    assert pairs(entitype("tag", tmp_path / "out.1", stdin=TEXT).out) == FOUND
    assert entitype("export", tagger, "--out", tagger).status == 2


@pytest.mark.parametrize(("feature", "name"), [("elmo", "ELMo"), ("flair", "Flair"), ("ls", "LS")])
def test_a_feature_that_cannot_be_exported_is_named(entitype, corpus, tmp_path, feature, name):
    toy.train(
        tmp_path / "tagger", corpus, f"features={feature}:{SAMPLES / f'{feature}-v1'}", "epochs=1"
    )
    result = entitype("export", tmp_path / "tagger", "--out", tmp_path / "out")
    assert (result.status, f"the {name} feature" in result.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_tagger_without_a_parser_is_checked_on_a_file_with_trees(entitype, corpus, tmp_path):
    toy.train(tagger := tmp_path / "tagger", corpus, "model=syn-lstm-crf", "parser=none")
    assert "Give --check" in entitype("export", tagger, "--out", tmp_path / "out").err
    assert (
        "F1 100.00" in entitype("export", tagger, "--check", corpus, "--out", tmp_path / "out").out
    )
    config = json.loads((tagger / "config.json").read_text())
    config["settings"]["parser"] = "spacy:en_core_web_sm"
    (tagger / "config.json").write_text(json.dumps(config))
    assert "a spaCy parser" in entitype("export", tagger, "--out", tmp_path / "other").err


def test_what_it_cannot_do_is_refused(entitype, exported, corpus, tmp_path):
    out = "--out", tmp_path / "out"
    assert "exported already" in entitype("export", exported, *out).err
    assert (
        "cannot learn" in entitype("train", "--start-from", exported, "--train", corpus, *out).err
    )
    assert "runs on the CPU" in entitype("tag", exported, "--device", "cuda", stdin=TEXT).err
    assert "cannot take --find" in entitype("tag", exported, "--find", "person", stdin=TEXT).err
    damaged = shutil.copytree(exported, tmp_path / "damaged")
    (damaged / "model.onnx").write_bytes((exported / "model.onnx").read_bytes()[:-9])
    assert "model.onnx is missing, or does not match" in entitype("tag", damaged, stdin=TEXT).err


def test_a_folder_of_format_version_1_gives_the_answers_that_it_gave_then(entitype):
    expected = (SAMPLES / "exported-tagger-v1.jsonl").read_text().splitlines()
    texts = [json.loads(line)["text"] for line in expected]
    for tagged, line in zip(
        Tagger.load(SAMPLES / "exported-tagger-v1").tag(texts), expected, strict=True
    ):
        wanted = [pytest.approx(one, abs=1e-3) for one in json.loads(line)["entities"]]
        assert [one._asdict() for one in tagged.entities] == wanted


@pytest.mark.slow
def test_a_large_classifier_runs_from_a_cached_export_unless_that_differs(
    entitype, tmp_path, monkeypatch
):
    monkeypatch.setattr(cached, "LEAST_BYTES", 0)
    folder = write_classifier(
        tmp_path / "agrees", table={"Ada": "B-PER", "and": "B-LOC", "the": "B-LOC"}
    )
    first, second = (entitype("tag", folder, stdin=b"Ada left.") for _ in "12")
    assert ("Preparing" in first.err, second.err) == (True, "")
    assert pairs(first.out) == pairs(second.out) == [[("Ada", "PER")]]
    monkeypatch.setattr("entitype.finetune.tagger.torch_models.TokenClassifier", None)
    assert entitype("tag", folder, stdin=b"Ada left.").out == first.out
    with pytest.raises(TypeError):  # a named device is torch's
        entitype("tag", folder, "--device", "cpu", stdin=b"Ada left.")
    monkeypatch.undo()

    monkeypatch.setattr(cached, "LEAST_BYTES", 0)
    folder = write_classifier(tmp_path / "finds-little", table={"Ada": "B-PER"})
    result = entitype("tag", folder, stdin=b"Ada left.")
    assert ("too few entities" in result.err, result.out) == (True, first.out)


def test_a_pruned_link_table_travels_with_it(entitype, tagger, tmp_path):
    shutil.copytree(SAMPLES / "link-table-v1", tmp_path / "corpus/link-table")
    out, options = tmp_path / "out", ("--link", tmp_path / "corpus", "--link-megabytes", 0.001)
    assert "--link-megabytes sets" in entitype("export", tagger, "--out", out, *options).err
    shutil.rmtree(tmp_path / "corpus")
    [tagged] = runtime.Tagger.load(out).tag(["Ada Berg left Oslo."])
    assert [one.wikidata_id for one in tagged.entities] == [None, "Q585"]  # the most linked stay
    assert '"title":"Oslo"' in entitype("tag", out, stdin=TEXT).out
    entitype("export", tagger, "--out", out)
    assert "title" not in entitype("tag", out, stdin=TEXT).out


def test_a_long_sentence_does_not_pad_the_short_ones(exported, monkeypatch):
    sizes, call = [], Graph.__call__

    def counting(self, arrays):
        sizes.append(len(arrays["lengths"]) * arrays["lengths"].max())
        return call(self, arrays)

    monkeypatch.setattr(Graph, "__call__", counting)
    Tagger.load(exported).predict([Sentence(["Oslo"])] * 500 + [Sentence(["left"] * 500)])
    assert sum(sizes) < 3000


def test_a_trained_tagger_goes_to_another_process(tagger):
    copy = pickle.loads(pickle.dumps(Tagger.load(tagger)))
    assert [(one.text, one.type) for one in copy.tag(["Ada Berg left Oslo."])[0].entities] == FOUND[
        0
    ]
