"""One English classifier for many tests: each new one takes seconds to compile."""

from functools import cache

import viz_attn

english = cache(viz_attn.load_classifier)
