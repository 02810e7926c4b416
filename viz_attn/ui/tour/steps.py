"""The tour's links and captions. tests/ui/test_tour.py holds each claim to its view."""

from typing import Any, NamedTuple

REVIEW = "We stayed for two nights, and the breakfast was wonderful."
STORY = "The old man sold his car. Why had the old man sold his"


class Step(NamedTuple):
    page: str  # its path
    link: dict[str, Any]
    title: str
    caption: str
    attempt: str  # the one thing to try
    hides: str = ""  # a CSS selector, of what would only be in the way


STEPS = (
    Step(
        "",
        {"model": "english", "text": REVIEW, "more": []},
        "Which words did it?",
        "A model is a program that has learned from examples, and this one judges whether a review"
        " is positive or negative. The colour is its *attention*, how much weight it gives each"
        " word: here, “wonderful” gets the most.",
        "In the Text box, change “wonderful” to “awful”.",
    ),
    Step(
        "",
        {"model": "english", "text": "The breakfast was wonderful.", "more": ["inside"]},
        "Inside the model.",
        "The diagram below follows each word from left to right: it becomes numbers, is read in"
        " context, and earns a share of attention. The words are blended in those shares, and the"
        " answer comes from that blend alone.",
        "Point at or tap “breakfast” in the diagram to light its path, and see its small share.",
        "body:has(.st-key-part_inside) :is(.st-key-heatmap, .st-key-verdict,"
        " :has(> .stHorizontalBlock > * > .st-key-headline))",
    ),
    Step(
        "",
        {"model": "english", "text": REVIEW, "more": [], "struck": [[48, 57]]},
        "Did it need that word?",
        "Looking at a word doesn't prove that it mattered, so test it by taking the word away. With"
        " “wonderful” struck out, the model is much less sure that the review is positive.",
        "Click “wonderful” to bring it back, then click “two”: the answer hardly moves.",
    ),
    Step(
        "",
        {"model": "english-raffel", "text": REVIEW.replace("wonderful", "awful"), "more": []},
        "Can you trust attention?",
        "Not always: here an older model rightly says negative, yet it colours every word about the"
        " same. Taking words away shows that “awful” matters most, and its attention gives no hint"
        " of that.",
        "Press “Leave-one-out”, to colour the words by how much the answer needs them.",
        ".st-key-notes > :not(:has(.st-key-verdict))",
    ),
    Step(
        "heads",
        {"model": "tiny", "text": STORY, "layer": 1, "head": 2},
        "Words look at words.",
        "A *language model* guesses the next word, and to do so each word looks at others, in"
        " several ways at once: its *heads*. In the large picture below, a row shows where one word"
        " looks, and in this head each looks at the word just before it.",
        "Click another of the small pictures: each is a head with a habit of its own.",
    ),
    Step(
        "heads",
        {"model": "tiny", "text": STORY, "layer": 2, "head": 0, "pin": [14, 6]},
        "A head that remembers.",
        "In this head the last “his” looks back at “car” (the outlined cell below), the word that"
        " followed “his” the first time. That helps the model to guess that “car” comes next.",
        "Change “car” to “house”, and watch the next word.",
    ),
    Step(
        "masks",
        {"model": "tiny", "text": "The film was not as good as the book", "mask": "causal"},
        "No peeking.",
        "A model that learns to guess the next word must not see it, so a *mask* hides every later"
        " word: the striped cells below. They get no attention at all, and the words that are left"
        " share the whole of it.",
        "In the first picture, click the top row's first striped cell. In “After”, about a third"
        " of that row's attention moves to “The”.",
    ),
    Step(
        "positions",
        {"model": "tiny", "text": "Dog bites man", "encodings": ["bag_of_words"]},
        "Word order gets lost.",
        "Attention blends words, and a blend forgets their order. If every place in the text is"
        " marked alike, as on this flat surface, “dog bites man” and “man bites dog” come out"
        " identical.",
        "Press “Memory network”, which marks each place differently.",
    ),
    Step(
        "positions",
        {"model": "tiny", "text": "Dog bites man", "encodings": ["sinusoidal"]},
        "Order, put back.",
        "So a model marks each word with a pattern for its place, here made of fast and slow waves."
        " No two places get the same pattern, and now the two texts come out different.",
        "Drag the surface to turn it. Then press Finish, and try a text of your own.",
    ),
)
