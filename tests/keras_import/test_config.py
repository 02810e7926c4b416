"""A config is data: whatever it says, nothing runs, and nothing huge or endless is built."""

import copy
import os
import random
import time
from dataclasses import replace

import numpy as np
import pytest

from tests.graph_cases import GRAPHS, contents, layer_in
from viz_attn import InputError
from viz_attn.loading import open_contents

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "8"))  # for each model
FUZZED = ("k3_causal_operators", "k2_dense_repeat_lambda", "k2_operators", "k3_nested_and_shared")
FUZZED += ("k3_bahdanau", "k2_kaggle_pools", "k2_masked_merges")
ODD = [None, True, False, 0, 1, -1, 2, 3, 99_999, 10**12, 1e30, float("nan"), "", "os.system"]
ODD += [[], {}, [[]], [-1, -1], [99_999, 99_999], "Lambda", "RepeatVector", "Dense", "softmax"]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        if not str(key).endswith(("izer", "constraint", "dtype", "_config")):  # never read
            yield value, key
            yield from places(value[key])


def mutated(config, chance):
    config = copy.deepcopy(config)
    for _ in range(chance.choice([1, 1, 2, 4])):
        (holder, key), (other, its) = chance.choices(list(places(config)), k=2)
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice([other[its], *chance.sample(ODD, 2)]))
    return config


@pytest.mark.parametrize("name", FUZZED)
def test_a_damaged_config_is_refused_or_gives_probabilities(name):
    found = contents(name)
    for seed in range(ROUNDS):
        start = time.process_time()
        try:
            config = mutated(found.config, random.Random(f"{name} {seed}"))
            imported = open_contents(replace(found, config=config))
            given = GRAPHS[name]["settings"]
            first = {key: next(iter(imported.choices(key))) for key in imported.missing(given)}
            if seed % 4 == 0:  # tracing is what takes time
                answer = imported.build(given | first).predict(["the room was good"])
                assert np.all((answer >= 0) & (answer <= 1)), seed
        except InputError:
            pass
        assert time.process_time() - start < 20, seed


def refused(name, edit):
    found = contents(name)
    edit(found.config)
    with pytest.raises(InputError) as caught:
        open_contents(found)
    return str(caught.value)


def test_a_layer_that_feeds_itself_is_refused():
    def edit(config):
        layer_in(config, "Flatten")["inbound_nodes"][0][0][0] = "activation"

    assert "waits for its own result" in refused("k2_dense_repeat_lambda", edit)


def test_a_few_numbers_cannot_ask_for_gigabytes():
    def edit(config):
        layers = config["config"]["layers"]
        for n in range(2):
            repeat = {"class_name": "RepeatVector", "config": {"name": f"r{n}", "n": 99_999}}
            layers[-1:-1] = [repeat, {"class_name": "Flatten", "config": {"name": f"f{n}"}}]

    assert "would take gigabytes" in refused("k2_additive_pairs", edit)


def test_models_that_each_call_the_next_many_times_are_refused():
    def edit(config):
        inner = {"class_name": "Dropout", "config": {"name": "x"}}
        for _ in range(7):
            inner = {"class_name": "Sequential", "config": {"name": "s", "layers": [inner] * 50}}
        config["config"]["layers"].insert(2, inner)

    assert "over 1,000 layers" in refused("k2_additive_pairs", edit)


@pytest.mark.parametrize("kind", ["TFSMLayer", "TorchModuleWrapper", "saving.load_model"])
def test_no_class_is_looked_up_by_its_name(kind):
    def edit(config):
        layer_in(config, "Flatten")["class_name"] = kind

    assert "not among the layers of Keras" in refused("k3_dense_dot_max", edit)


def test_a_lambda_with_its_own_mask_is_refused():
    def edit(config):
        own = layer_in(config, "Lambda")["config"]
        own["mask"] = own["function"]

    assert "makes its mask with code of its own" in refused("k2_lambdas", edit)


def test_a_lone_rnn_that_is_recorded_as_backwards_is_not_run_forwards():
    found = contents("k3_one_way_raffel")
    saved = {"class_name": "LSTM", "config": {"go_backwards": True}}
    layers = [replace(x, config=saved) if x.path.endswith("cell") else x for x in found.layers]
    with pytest.raises(InputError, match="reads backwards"):
        open_contents(replace(found, layers=layers))


def test_no_function_is_looked_up_by_its_name():
    def edit(config):
        layer_in(config, "TFOpLambda")["config"]["function"] = "io.read_file"

    assert "not among the functions" in refused("k2_operators", edit)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("LSTM", {"time_major": True}, "time_major=True"),
        ("LSTM", {"stateful": True}, "stateful=True"),
        ("LSTM", {"units": 10**9}, "doesn't fit"),
        ("InputLayer", {"batch_input_shape": [None, 5, 16]}, "takes sentences or vectors"),
        ("InputLayer", {"batch_input_shape": [None, 10**9]}, "between 1 and 2,000"),
    ],
)
def test_an_option_that_is_not_followed_is_named(kind, change, message):
    def edit(config):
        layer_in(config, kind)["config"].update(change)

    assert message in refused("k2_dense_repeat_lambda", edit)
