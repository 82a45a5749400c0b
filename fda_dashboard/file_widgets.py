"""Widgets for bringing in a file and overriding the reader's guesses."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from fda_core import Study
from fda_core.data import Table
from fda_core.data.wording import listed

from .glossary import tip
from .shelf import KEPT_SECONDS
from .text import in_dashboard_terms, plain
from .uploads import Attempt, File, Parse, discard_attempt, receive

_MOST_COLUMNS_LISTED = 600
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar"}
_DECIMALS = {".": "Point", ",": "Comma", ".,": "Either"}
_ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "mac_roman": "Old Macintosh",
    "shift_jis": "Japanese",
    "gb18030": "Chinese",
    "euc_kr": "Korean",
}
_IMAGE_SIDES = (16, 32, 48, 64, 100, 128, 200, 256)
_FORMATS = (
    "A table (CSV, Excel, Parquet, SPSS, Stata, SAS, R, MATLAB and more), a zip with a folder of images or "
    ".txt files for each class, or a saved .fisher study. It stays on this server, in memory."
)


def file_picker(label: str, slot: str, on_file: Callable[[File], None] = receive, **options: Any) -> None:
    """A widget cannot be emptied, so once it has handed over its file, a new one takes its place."""
    taken = st.session_state.setdefault("files_taken", {})
    options.setdefault("help", _FORMATS)
    picked = st.file_uploader(label, key=f"{slot}_{taken.get(slot, 0)}", **options)
    if not picked:
        return
    if isinstance(picked, list):
        on_file(File.of_folder({member.name: member.getvalue() for member in picked}))
    else:
        on_file(File(picked.name, picked.getvalue()))
    taken[slot] = taken.get(slot, 0) + 1
    st.rerun()


def folder_picker(slot: str, help: str, on_file: Callable[[File], None] = receive) -> None:
    with st.popover("Or a folder", icon=":material/folder:"):
        file_picker("Upload a folder", slot, on_file, accept_multiple_files="directory", help=help)


def upload_prompt() -> None:
    """Every way to bring in data, for the main area."""
    with st.container(horizontal=True, vertical_alignment="bottom", key="upload_prompt"):
        file_picker("Upload a table with a row for each sample and a column of classes", "data_file")
        folder_picker("data_folder", "With a subfolder of images or .txt files for each class.")
        with st.popover("Or paste", icon=":material/content_paste:"):
            paste_box()


def ask_for_upload(latest: Attempt | None) -> None:
    """In place of a page, until the visitor's file has come and can be read."""
    st.subheader("Your file", anchor=False)
    if latest and latest.error:
        unread_file(latest)
        return
    st.info(
        "Upload your file to go on. A link holds the settings, but not the data: an upload is kept only for "
        f"the browser that sent it, until {KEPT_SECONDS // 60} minutes after its last tab closes."
    )
    upload_prompt()


def unread_file(latest: Attempt) -> None:
    upload_problem(latest)
    if latest.is_waiting:
        column, second_file = st.columns(2)
        with column:
            label_picker(latest, "page")
        with second_file:
            if not latest.label_file:
                help = "Matched by sample id, or else by order."
                file_picker(
                    "Or a second file with the labels", "label_file", latest.set_label_file, help=help
                )
    if latest.table is not None:
        st.dataframe(latest.table.preview(8), hide_index=True)
    reading_options(latest)


def paste_box() -> None:
    with st.form("paste", border=False):
        hint = "Cells copied from a spreadsheet"
        text = st.text_area("Paste a table", key="pasted", height=140, width=320, placeholder=hint)
        if st.form_submit_button("Read it"):
            receive(File("pasted.csv", text.encode()))
            st.rerun()


def file_problem(error: Exception, file: File, label_file: File | None = None) -> str:
    """Headed by the file's name, unless the message says which file it is about."""
    is_named = any(about and about.name in str(error) for about in (file, label_file))
    text = plain(in_dashboard_terms(error))
    return text if is_named else f"**{plain(file.name)}**: {text}"


def upload_problem(latest: Attempt) -> None:
    if latest.error is None:
        return
    alert = st.info if latest.is_waiting else st.error
    alert(file_problem(latest.error, latest.file, latest.label_file))
    st.button("Dismiss", on_click=discard_attempt, icon=":material/close:", type="tertiary")


def label_picker(latest: Attempt, place: str) -> None:
    if table := latest.label_table or latest.table:
        current = latest.data.label_column if latest.data else latest.roles.get("label")
        likely = [*(latest.error.candidates if latest.error else []), *filter(None, [current])]
        _override(
            "Label column",
            "label",
            f"{place} {latest.identity}",
            _columns(table, likely),
            current,
            latest.set_role,
            help="The column that says which class each sample belongs to.",
        )


def group_picker(latest: Attempt) -> None:
    beside = _columns(latest.label_table, []) if latest.label_table else []
    _optional_column("Group column", "group", latest, beside, help=tip("group"))


def reading_options(latest: Attempt) -> None:
    with st.expander("How the file is read", expanded=not latest.is_waiting):
        if latest.table and latest.table.format == "images":
            _image_options(latest)
            return
        parsing_options(latest, "data")
        _role_options(latest)
        if latest.label_file:
            label = f"Stop taking the labels from {plain(latest.label_file.name)}"
            st.button(label, on_click=latest.set_label_file, args=(None,), icon=":material/close:")
        elif not latest.is_waiting:
            with st.popover("Labels are in a second file"):
                file_picker("Matched by sample id, or else by order", "label_file", latest.set_label_file)


def saved_reading(study: Study) -> None:
    """A saved study holds the table as it was read, and not the file, so its reading cannot change."""
    data = study.data
    roles = {"Label": data.label_column, "Sample id": data.id_column, "Group": data.group_column}
    parts = ["A saved study." if study.has_data else "A saved study, without its data."]
    parts += [f"{role} column: {plain(listed([name]))}." for role, name in roles.items() if name]
    st.caption(" ".join([*parts, "To read the table another way, upload its own file."]))


def parsing_options(parse: Parse, place: str) -> None:
    """Without a table, the file could not be parsed, and every option that may apply is offered."""
    table = parse.table
    if table and table.format in ("images", "texts"):
        return
    options: dict[str, tuple[str, dict[Any, str]]] = {
        "sheet": ("Sheet", {name: name for name in parse.sheets}),
        "orientation": ("Samples are in", {"rows": "Rows", "columns": "Columns"}),
        "header": ("Header", {False: "None"} | {row: f"Row {row}" for row in range(1, 201)}),
        "separator": ("Separator", {} if parse.sheets else _SEPARATORS),
        "decimal": ("Decimal mark", _DECIMALS),
        "encoding": ("Encoding", {} if parse.sheets else _ENCODINGS),
    }
    with st.container(horizontal=True):
        for name, (label, titles) in options.items():
            current = getattr(table, name) if table else parse.parsing.get(name)
            current = table.header_row if table and name == "header" and current else current
            if titles and (table is None or current is not None):
                state = f"{place} {parse.identity}"
                look: dict[str, Any] = {"width": 175, "placeholder": "Automatic"}
                _override(label, name, state, list(titles), current, parse.set_parsing, titles, **look)


def _image_options(latest: Attempt) -> None:
    sides = {"auto": "Automatic"} | {side: f"{side} pixels" for side in _IMAGE_SIDES}
    size, is_colour = latest.parsing.get("image_size") or "auto", bool(latest.parsing.get("colour"))

    def resize(name: str, side: object) -> None:
        latest.set_parsing(name, None if side == "auto" else side)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "All images are brought to one size, with this many pixels along the longer side."
        _override("Image size", "image_size", latest.identity, list(sides), size, resize, sides, help=help)
        st.checkbox(
            "Colour",
            is_colour,
            key=f"colour {latest.identity}",
            on_change=lambda: latest.set_parsing("colour", not is_colour),
        )


def _role_options(latest: Attempt) -> None:
    if latest.table is None:
        return
    label, identifier, group = st.columns(3)
    if not latest.is_waiting:
        with label:
            label_picker(latest, "page")
    with identifier:
        _optional_column("Sample id column", "id", latest)
    with group:
        group_picker(latest)
    _feature_options(latest, latest.table)
    merges = latest.roles.get("merge_labels", True)
    st.checkbox(
        "Merge a rare slip in a label, such as a capital or a full stop, into its class",
        merges,
        key=f"merge {latest.identity}",
        on_change=lambda: latest.set_role("merge_labels", not merges),
    )


def _feature_options(latest: Attempt, table: Table) -> None:
    """Short lists of the exceptions, instead of one that may hold 50,000 names."""
    data, roles = latest.data, latest.roles
    reserved = {data.label_column, data.id_column, data.group_column} if data else {roles.get("label")}
    kinds = {
        name: kind for name, kind in zip(table.columns, table.kinds, strict=True) if name not in reserved
    }
    numeric = [name for name in kinds if kinds[name] == "number"]
    if data:
        used = set(data.columns)
    else:
        used = {*numeric, *roles.get("add_features", ())} - {*roles.get("exclude_features", ())}
    left_out = [name for name in kinds if name not in used]
    keys = f"left out {latest.identity}", f"categories {latest.identity}"

    def leave_out() -> None:
        before, after = set(left_out), set(st.session_state[keys[0]])
        latest.use_features(before - after, after - before)

    left, right = st.columns(2)
    left.multiselect(
        "Columns left out",
        list(dict.fromkeys([*left_out, *list(kinds)[:100_000]])),
        left_out,
        key=keys[0],
        on_change=leave_out,
        placeholder="None",
        help="Take a column off this list to use it, also one of free text.",
    )
    declared = roles.get("categories", [])
    right.multiselect(
        "Numbers that are codes for categories",
        list(dict.fromkeys([*declared, *numeric[:_MOST_COLUMNS_LISTED]])),
        declared,
        key=keys[1],
        on_change=lambda: latest.set_role("categories", st.session_state[keys[1]]),
        placeholder="None",
        help=tip("category"),
    )


def _optional_column(
    label: str, role: str, latest: Attempt, first: Sequence[str] = (), **options: Any
) -> None:
    if latest.table is not None:
        # Until the file can be read the guess is not known, and "(none)" must be left to choose.
        current = (getattr(latest.data, f"{role}_column") or False) if latest.data else latest.roles.get(role)
        label_column = latest.data.label_column if latest.data else latest.roles.get("label")
        columns = [False, *(name for name in _columns(latest.table, first) if name != label_column)]
        _override(
            label,
            role,
            latest.identity,
            columns,
            current,
            latest.set_role,
            {False: "(none)"},
            placeholder="Automatic",
            **options,
        )


def _columns(table: Table, first: Sequence[str]) -> list[str]:
    """Of a very wide table, the text columns and those near either end."""
    half = _MOST_COLUMNS_LISTED // 2
    text = [name for name, kind in zip(table.columns, table.kinds, strict=True) if kind == "text"]
    return list(dict.fromkeys([*first, *table.columns[:half], *text[:half], *table.columns[-half:]]))


def _override(
    label: str,
    name: str,
    state: str,
    options: Sequence[Any],
    current: Any,
    apply: Callable[[str, Any], None],
    titles: dict[Any, str] | None = None,
    **more: Any,
) -> None:
    """Shows what the reader used. One override can change other guesses, so each state has new widgets."""
    key = f"{name} {state}"
    options = list(options) if current is None or current in options else [current, *options]
    st.selectbox(
        label,
        options,
        None if current is None else options.index(current),
        format_func=lambda option: (titles or {}).get(option, str(option)),
        key=key,
        on_change=lambda: apply(name, st.session_state[key]),
        **more,
    )
