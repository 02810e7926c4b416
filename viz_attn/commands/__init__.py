"""The commands of `viz-attn`. Each has `add_arguments(parser)` and `run(options)`."""
