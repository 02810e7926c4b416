"""The transformers that a server holds in memory, for all its visitors."""

import gc
import threading
from pathlib import Path

from cachetools import LRUCache

from viz_attn.hub.foreign import megabytes_of, read_config
from viz_attn.hub.loading import read_transformer
from viz_attn.models.transformer import Transformer
from viz_attn.settings import limit


class HeldModels:
    """Those unused for longest make room before the next one is read."""

    def __init__(self) -> None:
        self.models: LRUCache[str, Transformer] = LRUCache(
            limit("transformers_mb"), lambda model: model.forward.megabytes
        )
        self.looking, self.loading = threading.Lock(), threading.Lock()

    def get(self, name: str) -> Transformer | None:
        with self.looking:
            return self.models.get(name)

    def load(self, name: str, folder: Path) -> Transformer:
        with self.loading:
            if loaded := self.get(name):
                return loaded
            self._make_room(megabytes_of(read_config(folder)))
            model = read_transformer(folder, name)
            model.attend("a b")  # traces its functions, so that no keystroke waits for that
            with self.looking:
                self.models[name] = model
            return model

    def _make_room(self, megabytes: float) -> None:
        while self.models and self.models.currsize + megabytes > self.models.maxsize:
            with self.looking:
                self.models.popitem()
            gc.collect()  # Keras layers refer to one another
