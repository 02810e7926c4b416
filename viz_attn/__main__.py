"""`python -m viz_attn` is the `viz-attn` command."""

from viz_attn.commands.main import main

main()
