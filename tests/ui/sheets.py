"""Reading a heatmap that a tab with no browser was given."""

import base64

import numpy as np


def shown(tab, key):
    data = tab.data(key)
    values = np.frombuffer(base64.b64decode(data["values"]), "<f4")
    return values.reshape(len(data["rows"]["positions"]), -1)
