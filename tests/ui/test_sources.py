"""Rules that hold for every page, checked in their source."""

import ast

from spatialfair_core.locations import APP_ROOT

PAGES = [*APP_ROOT.glob("pages/*.py"), *APP_ROOT.glob("spatialfair_core/ui/**/*.py")]
INPUTS = {"multiselect", "slider", "select_slider", "number_input", "text_input", "text_area"}
INPUTS |= {
    "selectbox",
    "toggle",
    "checkbox",
    "radio",
    "pills",
    "segmented_control",
    "file_uploader",
}


def calls(paths):
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call):
                yield path, node


def test_only_the_shared_parts_draw_an_input_that_is_no_stored_choice():
    unbound = {
        path.name
        for path, call in calls(PAGES)
        if isinstance(call.func, ast.Attribute)
        and call.func.attr in INPUTS
        and ast.unparse(call.func.value) != "controls"
    }
    # Each of these stores what it is given in its own way.
    assert unbound == {
        "shell.py",
        "saved.py",
        "widgets.py",
        "file_inputs.py",
        "run_shelf.py",
        "board_step.py",
    }


def test_every_message_with_a_flag_has_another_for_the_page():
    library = APP_ROOT / "spatialfair_core"
    # These are raised only where an output folder is named, which pages never ask for.
    only_by_command = {"output_files.py", "pending.py"}
    sources = (p for p in library.rglob("*.py") if "cli" not in p.parts)
    flagged = [
        (path.name, len(call.args))
        for path, call in calls(p for p in sources if p.name not in only_by_command)
        if ast.unparse(call.func) in ("InputError", "super().__init__")
        and call.args
        and "--" in ast.unparse(call.args[0])
    ]
    assert len(flagged) >= 4
    assert [name for name, messages in flagged if messages < 2] == []


def test_every_control_has_help():
    kinds = INPUTS | {"select", "number", "text"}
    controls = {
        f"{path.name}:{call.lineno}": {keyword.arg for keyword in call.keywords}
        for path, call in calls(PAGES)
        if getattr(call.func, "attr", None) in kinds and ast.unparse(call.func) != "st.text"
    }
    assert len(controls) > 50
    assert [place for place, keywords in controls.items() if "help" not in keywords] == []
