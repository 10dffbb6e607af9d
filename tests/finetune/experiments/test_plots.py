from entitype.finetune.experiments.page.plots import size_plots


def corpus(train, sentences, **f1):
    systems = {
        name: {"settings": {"sentences": sentences}, "scores": mean and {"test": {"mean": mean}}}
        for name, mean in f1.items()
    }
    return {"files": {"train": train, "test": "test.conll"}, "systems": systems}


def test_samples_of_one_file_make_a_curve_with_gaps_for_unfinished_runs():
    corpora = {
        "all": corpus("news", None, plain=80, encoder=None),
        "other": corpus("web", 300, plain=10),
        "some": corpus("news", 1000, plain=60, encoder=70),
        "few": corpus("news", 100, plain=30, encoder=50),
    }
    [plot] = size_plots({"corpora": corpora})
    assert plot.labels == ["100", "1,000", "all"]
    assert plot.values == {"plain": [30, 60, 80], "encoder": [50, 70, None]}
