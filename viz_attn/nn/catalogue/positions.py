"""Embeddings, and the positions that are added to them."""

from collections.abc import Iterator
from functools import partial

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.nn.forms import Call, Form


def learned(call: Call, x: Tensor) -> Tensor:
    if (x.shape[1] or 0) > call.w["P"].shape[0]:
        raise ValueError(f"it has only {call.w['P'].shape[0]} positions")
    return tf.broadcast_to(call.w["P"][: tf.shape(x)[1]], tf.shape(x))


def waves(layout: str, x: Tensor) -> Tensor:
    width = x.shape[-1]
    rates = 10_000 ** (-tf.range(0, width, 2, tf.float32) / width)
    angles = tf.cast(tf.range(tf.shape(x)[1]), tf.float32)[:, None] * rates
    both = [tf.sin(angles), tf.cos(angles)]
    if layout == "alternating":
        table = tf.reshape(tf.stack(both, -1), (-1, 2 * len(range(0, width, 2))))[:, :width]
    else:
        table = tf.concat(both[:: 1 if layout == "sines_first" else -1], -1)
    return tf.broadcast_to(table, tf.shape(x))


def looked_up(call: Call, scaled: bool) -> Tensor:
    return tf.gather(call.w["E"], call.x) * call.w["E"].shape[-1] ** (scaled / 2)


def positioned(call: Call, layout: str, scaled: bool) -> Tensor:
    x = tf.gather(call.w["E"], call.x) if "E" in call.w else call.x
    added = learned(call, x) if layout == "learned" else waves(layout, x)
    return tf.ensure_shape(x * x.shape[-1] ** (scaled / 2) + added, x.shape)


def positions() -> Iterator[tuple[str, Form]]:
    layouts = {
        "learned": "learned positions",
        "alternating": "alternating sines and cosines",
        "sines_first": "sines, then cosines",
        "cosines_first": "cosines, then sines",
    }
    for layout, words in layouts.items():
        table = " P=p,d" * (layout == "learned")
        for scaled in (False, True):
            name, times = layout + "_scaled" * scaled, " × √d" * scaled
            compute = partial(positioned, layout=layout, scaled=scaled)
            called = "" if scaled else "pos"
            title = f"Token embedding{times} + {words}"
            yield f"tokens_{name}", Form(title, f"E=w,d{table}", compute, called, "ids")
            yield f"plus_{name}", Form(f"x{times} + {words}", table, compute, called)
    for name, scaled in {"tokens": False, "tokens_scaled": True}.items():
        title, compute = "Token embedding" + " × √d" * scaled, partial(looked_up, scaled=scaled)
        yield name, Form(title, "E=w,d", compute, "^embedding$", "ids")
    alone = Form("Learned positions alone", "P=p,d", lambda c: learned(c, c.x), "pos")
    yield "learned_alone", alone
    yield "waves_alone", Form("Sines and cosines alone", "", lambda c: waves("alternating", c.x))
