"""Reading a heatmap that a tab with no browser was given."""

import base64
import json

import numpy as np


def surfaces(tab):
    """Each surface's heights by its key, with every band's columns back in their own places."""

    def heights(traces):
        bands = [np.frombuffer(base64.b64decode(trace["z"]["bdata"]), "<f4") for trace in traces]
        columns = np.concatenate([trace["x"] for trace in traces]).astype(int)
        rows = len(traces[0]["y"])
        return np.hstack([band.reshape(rows, -1) for band in bands])[:, np.argsort(columns)]

    charts = [each.proto for each in tab.app.get("plotly_chart")]
    return {chart.id.split("-", 2)[2]: heights(json.loads(chart.spec)["data"]) for chart in charts}


def shown(tab, key):
    data = tab.data(key)
    values = np.frombuffer(base64.b64decode(data["values"]), "<f4")
    return values.reshape(len(data["rows"]["positions"]), -1)
