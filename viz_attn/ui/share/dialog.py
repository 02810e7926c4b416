"""The Share dialog: a link, its QR code and its embed form, or first the question of storing."""

import ipaddress
from html import escape
from urllib.parse import urlencode, urlsplit

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.settings import setting
from viz_attn.sharing import address, packing, store
from viz_attn.sharing.address import Query
from viz_attn.ui import export, link
from viz_attn.ui.escaping import plain
from viz_attn.ui.share import storing, withdrawal
from viz_attn.ui.share.field import copy_field
from viz_attn.ui.share.storing import sharing

LONGEST_QR = 850  # characters: a denser code can't be scanned across a room
LONG = {"text": "The text", "other_text": "The second text", "other": "The second text"}
LONG |= {"edits": "The mask's edits", "struck": "The struck words"}
WHO = "Anyone with the link can open and download it, until you withdraw it."


@st.dialog("Share this view", on_dismiss=lambda: sharing().reset("open", "problem"))
def show(page: str) -> None:
    view = link.current()
    try:
        storing.forget_withdrawn(view)
    except InputError as error:
        st.error(plain(str(error)))
    query = view.query()
    needs = [packing.named(thing.kind, thing.title) for thing in storing.waiting(view)]
    needs += [
        f"{LONG.get(name, f'The value of {name[:40]}')}, of {len(query[name]):,} characters"
        for name in address.too_long(query)
    ]
    for thing in view.things.values():
        if thing.value is None:
            st.warning(plain(f"“{thing.title}” isn't ready yet, so a link leaves it out."))
    if view.stored and view.stored.query == query:
        show_link(url_of({"shared": view.stored.id}), page)
        offer_withdrawal([view.stored.id, *query.values()])
    elif needs:
        ask(needs, page)
    else:
        show_link(f"{base()}?{address.framed(query)}", page)
        offer_short_link(page)
    if problem := sharing().problem:
        st.error(plain(problem))
    if is_local(base()):
        with st.container(border=True):
            st.markdown(
                ":orange[:material/computer:] **Links from this server work only on this "
                "computer.** To open it to your network, start it with `viz-attn --room`."
            )
            with st.container(horizontal=True, vertical_alignment="center"):
                if export.html_button("share html"):
                    st.caption("Or send this file. It works offline.", width="content")
    withdrawal.show_list()


def ask(needs: list[str], page: str) -> None:
    items = "".join(f"\n- {plain(need)}" for need in needs)
    if not store.enabled():
        st.markdown(f"A link alone can't hold this, and this server stores nothing:\n{items}")
        return
    st.markdown(f"A link alone can't hold this, so it has to be stored on the server:\n{items}")
    kinds = {thing.kind for thing in storing.waiting(link.current())}
    notes = {
        "A model goes with its vocabulary.": "classifier" in kinds,
        "Of a table, only the chosen columns are stored.": "table" in kinds,
        f"Nothing is stored yet. {WHO}": True,
    }
    st.caption(" ".join(note for note, applies in notes.items() if applies))
    if st.button("Store it and make a link", type="primary"):
        store_view(page)


def offer_short_link(page: str) -> None:
    if store.enabled():
        with st.container(horizontal=True, vertical_alignment="center"):
            pressed = st.button("Make a short link")
            st.caption("This stores the view, with its text, on the server.", width="stretch")
        if pressed:
            store_view(page)


def store_view(page: str) -> None:
    sharing().problem = ""
    try:
        with st.spinner("Storing…"):
            storing.store_view(link.current(), page, sharing().keys)
    except InputError as error:
        sharing().problem = str(error)
    else:
        st.rerun()  # the whole page, whose address can now name what is stored


def show_link(url: str, page: str) -> None:
    copy_field("Link", url)
    code, embed = st.tabs(["QR code", "Embed"])
    with code.container(horizontal_alignment="center"):
        if len(url) <= LONGEST_QR:
            width = 240 if is_local(url) else 400  # for a projector, if a room can use it
            st.image(qr_code(url), width=width, alt="A QR code of the link")
        else:
            st.caption("This link is too long to scan. A short link gets a QR code.")
    with embed:
        copy_field(
            "Embed code",
            f'<iframe src="{escape(f"{url}&embed=true")}" title="{escape(page)} · viz-attn" '
            'width="100%" height="720" style="border: 0"></iframe>',
        )
        st.caption("For a course page: the same live view, without the navigation.")


def qr_code(url: str) -> str:
    """As SVG, black on white in either theme, since scanners expect that."""
    import segno

    svg = segno.make_qr(url, error="L").svg_inline(light="white", omitsize=True)
    return svg.replace("<svg ", '<svg shape-rendering="crispEdges" ', 1)


def offer_withdrawal(ids: list[str]) -> None:
    """To whoever stored it. No link to the view holds these keys."""
    own = sharing().keys
    if keys := [own[id][0] for id in dict.fromkeys(ids) if id in own]:
        copy_field("Your private link to withdraw it", url_of({"withdraw": ",".join(keys)}))


def url_of(query: Query) -> str:
    return f"{base()}?{urlencode(query)}"


def base() -> str:
    """This page's address as others reach it, which the operator may know better."""
    if root := setting("url"):
        return f"{root.rstrip('/')}/{link.current().page}"
    parts = urlsplit(st.context.url or "")
    return parts._replace(path=parts.path or "/").geturl()


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        found = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return found.is_loopback or found.is_unspecified
