"""What does my own model look at?"""

from viz_attn.ui import widgets
from viz_attn.ui.model.tab import show_upload
from viz_attn.ui.model.view import ModelView
from viz_attn.ui.training.tab import show_training
from viz_attn.ui.view import view_of

PARTS = {"upload": "Upload a model", "train": "Train on a table"}

view = view_of(ModelView)
if widgets.choice(view, "part", "Your model", PARTS, label_visibility="collapsed") == "train":
    show_training()
else:
    show_upload(view)
