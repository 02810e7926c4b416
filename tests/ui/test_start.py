"""Which limits a server starts from, by the Streamlit configuration that each recipe makes."""

import os
import re
from unittest.mock import patch

import pytest
from streamlit import config
from streamlit.testing.v1.util import patch_config_options

from benchmarks.harness import ROOT
from viz_attn.commands.app import room
from viz_attn.hub.offered import offered
from viz_attn.settings import limit, switched_on
from viz_attn.ui.start import settle_limits


def options(environment):
    return {
        "server.address": environment["STREAMLIT_SERVER_ADDRESS"],
        "server.allowedHosts": environment["STREAMLIT_SERVER_ALLOWED_HOSTS"].split(),
    }


DEPLOYED = dict(re.findall(r"(?m)^(\w+)=(.*)", (ROOT / "deploy/viz-attn.env").read_text()))
PUBLIC = {
    "room": options(room("10.0.0.5", "80")),
    "behind nginx": options(DEPLOYED),
    "Community Cloud": {"server.address": None, "server.allowedHosts": []},
    "any name": {"server.allowedHosts": []},
    "any interface": {"server.address": "0.0.0.0"},
}


@pytest.fixture(autouse=True)
def nothing_lasts():
    with patch.dict(os.environ):
        yield
    config.get_config_options(force_reparse=True)


def test_a_server_for_this_computer_trusts_its_user():
    settle_limits()
    assert limit("upload_mb") == config.get_option("server.maxUploadSize") == 500
    assert switched_on("training") and "distilbert/distilgpt2" in offered()


@pytest.mark.parametrize("recipe", PUBLIC)
def test_any_other_starts_from_the_public_limits(recipe):
    with patch_config_options(PUBLIC[recipe]):
        settle_limits()
    assert limit("upload_mb") == config.get_option("server.maxUploadSize") == 50
    assert not switched_on("training") and offered() == ["tiny"]


def test_the_operator_may_raise_them_and_offer_what_is_preloaded():
    os.environ["VIZ_ATTN_PRELOAD"] = "english, tiny, distilbert/distilgpt2"
    os.environ.update(VIZ_ATTN_TRAINING="on", VIZ_ATTN_MAX_UPLOAD_MB="900")
    with patch_config_options(PUBLIC["room"]):
        settle_limits()
    assert limit("upload_mb") == config.get_option("server.maxUploadSize") == 900
    assert limit("table_rows") == 20_000 and switched_on("training")
    assert offered() == ["tiny", "distilbert/distilgpt2"]
