"""What does my own model look at?"""

from viz_attn.ui.model.tab import show_upload

show_upload()
