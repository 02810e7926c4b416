"""Every place where a visitor can drop a file, under the operator's limit and switch."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from viz_attn.settings import limit, switched_on


def drop_zone(label: str, **options: Any) -> Any:
    """As `st.file_uploader`. With uploads off, it says so and gives None."""
    if switched_on("uploads"):
        return st.file_uploader(label, max_upload_size=limit("upload_mb"), **options)
    st.caption("Uploads are switched off on this server.")
    return None


def forget(files: Sequence[UploadedFile]) -> None:
    """Streamlit would keep their bytes until the visitor leaves."""
    if context := get_script_run_ctx():
        manager: Any = context.uploaded_file_mgr  # its protocol leaves this method out
        for file in files:
            manager.remove_file(context.session_id, file.file_id)
