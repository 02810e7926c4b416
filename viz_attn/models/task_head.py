"""What a transformer answers with: a label, the next word, or the word for a mask."""

from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.blueprint import Outline
from viz_attn.errors import InputError
from viz_attn.models.output import OUTPUTS
from viz_attn.runs import Inputs, Question
from viz_attn.text.tokens import TransformerSubwords, checked
from viz_attn.text.wording import listed


@dataclass(frozen=True)
class Guess:
    id: int
    token: str  # a label, or a token as it would go on: with a space in front if it starts a word
    probability: float


@dataclass(eq=False, repr=False)
class TaskHead:
    """The part of a `Transformer` that knows its answers, and runs nothing."""

    name: str
    blueprint: Outline
    tokenizer: TransformerSubwords

    @property
    def task(self) -> str | None:
        """What it answers with: "label", "next word", or the word for a "mask"."""
        if self.blueprint.labels:
            return "label"
        if self.guesses_next_word:
            return "next word"
        return "mask" if self.blueprint.fills_masks and self.mask_token else None

    @property
    def guesses_next_word(self) -> bool:
        return self.blueprint.next_word is not None and self.blueprint.causal

    @property
    def unused_head(self) -> str:
        does = self.blueprint.unused_head
        return does and f"{self.name} has a head that {does}, which viz-attn doesn't use."

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """One sigmoid stands for two classes: it is a softmax over 0 and its logit."""
        labels = self.blueprint.labels
        alone = len(labels) == 1 and self.blueprint.last_activation == "sigmoid"
        return (f"not {labels[0]}", *labels) if alone else labels

    @property
    def has_rivals(self) -> bool:
        """Whether its answers compete, unlike independent labels and scores."""
        b = self.blueprint
        return b.last_activation == "softmax" or self.class_names != b.labels

    @property
    def mask_token(self) -> str | None:
        known = self.tokenizer.roles.get("mask")
        return None if known is None else self.tokenizer.backend.id_to_token(known)

    def spell(self, token_id: int) -> str:
        """A token as it reads in mid-text. Some decoders drop the space before a first token."""
        once, twice = (self.tokenizer.backend.decode([token_id] * n, False) for n in (1, 2))
        start = len(commonprefix([once, twice]))  # noqa: RUF071 (before a closing mark, such as @@)
        return twice[start:][: len(twice) - len(once)]

    def answer_id(self, name: str | int) -> int:
        """Of a class or a token."""
        names, words = self.class_names, self.blueprint.vocab_size
        if isinstance(name, int | np.integer) and name in range(len(names) or words):
            return int(name)
        if names and name not in names:
            raise InputError(f"There is no label {name!r}. Choose from {listed(names, 'or')}.")
        if names:
            return names.index(name)
        ids = self.tokenizer.backend.encode(checked(name), add_special_tokens=False).ids
        if len(ids) != 1 or ids[0] >= words:
            pieces = f": {listed([self.spell(i) for i in ids])}" * bool(ids)
            raise InputError(
                f"To {self.name}, {str(name)[:40]!r} is {len(ids)} tokens{pieces}. Give one."
            )
        return ids[0]

    def question(self, inputs: Inputs) -> Question:
        """With the position that the head reads."""
        ids, b = inputs.ids, self.blueprint
        if self.task is None:
            raise InputError(self.unused_head or f"{self.name} has no head that gives an answer.")
        if self.task == "mask":
            if not (masked := ids == self.tokenizer.roles["mask"]).any():
                raise InputError(
                    f"Type {self.mask_token} in the place of a word, and it is guessed."
                )
            return Question(inputs, int(masked.argmax()))
        last = np.flatnonzero(ids != b.trailing_id).max(initial=0)
        reads: dict[str, int | slice] = {"first": 0, "last": int(last), "every": slice(None)}
        return Question(inputs, reads[b.reads])

    def _probabilities(self, logits: FloatArray) -> FloatArray:
        return OUTPUTS[self.blueprint.last_activation](self.class_names).probabilities(logits)

    def _guesses(self, probabilities: FloatArray, count: int) -> list[Guess]:
        name = self.class_names.__getitem__ if self.task == "label" else self.spell
        best = np.argsort(-probabilities, kind="stable")[:count].tolist()
        return [Guess(i, name(i), float(probabilities[i])) for i in best]

    def _direction(
        self, logits: FloatArray, answer: str | int | None, rival: str | int | None
    ) -> FloatArray:
        """Along which the logits give the answer's less the rival's."""
        chosen = [None if name is None else self.answer_id(name) for name in (answer, rival)]
        by_class = np.pad(logits, (len(self.class_names) - len(self.blueprint.labels), 0))
        likeliest = (i for i in np.argsort(-by_class, kind="stable").tolist() if i not in chosen)
        first = next(likeliest) if chosen[0] is None else chosen[0]
        second = next(likeliest) if chosen[1] is None and self.has_rivals else chosen[1]
        if first == second:
            raise InputError("The answer and its rival are the same. Choose another rival.")
        ids = np.arange(len(by_class))
        return ((ids == first).astype(np.float32) - (ids == second))[-len(logits) :]
