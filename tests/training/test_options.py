from dataclasses import fields

import pytest

import viz_attn
from tests.training.made_up import SMALL, table
from viz_attn.architecture import Architecture
from viz_attn.training.options import Options, rules


def test_every_option_of_the_network_can_be_given():
    names = {f.name for kind in (Architecture, Options) for f in fields(kind)}
    assert set(rules()) == names - {"network"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, "no option 'epoch'. Choose from .*epochs"),
        ({"epochs": 0}, "epochs must be a whole number"),
        ({"units": True}, "units must be"),
        ({"units": []}, "units must be"),
        ({"dense_size": 64}, "list of widths"),
        ({"learning_rate": float("nan")}, "learning_rate must be"),
        ({"cell": ["gru", "lstm"]}, "2 values for 1 layer"),
        ({"cell": "rnn"}, "cell must be one of"),
        ({"dense_size": [4], "dense_activation": "exponential"}, "must be one of relu, tanh"),
        ({"classes": 5}, "the labels have 3"),
        ({"pooling_options": {"width": 3}}, "don't make a model"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(viz_attn.InputError, match=message):
        viz_attn.train(*table(), **SMALL | options)
