"""Which model Heads shows."""

from viz_attn.ui import link
from viz_attn.ui.heads.view import HeadsView
from viz_attn.ui.menu import unbundled
from viz_attn.ui.transformers import opened, transformer_picker
from viz_attn.ui.view import visitor


def model_picker(view: HeadsView) -> str:
    """The visitor's classifier if that has heads, until they choose another model here."""
    who = visitor()
    own = unbundled().get(who.classifier)
    has_heads = own.classifier.model.self_attention if own else who.classifier in opened()
    unchosen = who.transformer in (view.given, who.classifier)
    if has_heads and unchosen and "model" not in link.current().unread:
        who.transformer = view.given = who.classifier
    return transformer_picker(maps_will_do=True)
