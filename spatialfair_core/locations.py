"""Where the files that ship beside the code are, and where the user's work is kept."""

import os
from pathlib import Path

import platformdirs

WORKSPACE_VARIABLE = "SPATIALFAIR_WORKSPACE"

_PACKAGE = Path(__file__).parent
# The wheel holds app.py, pages/ and sample_data/ inside the package; a checkout holds them above.
APP_ROOT = _PACKAGE if (_PACKAGE / "app.py").exists() else _PACKAGE.parent


def workspace_root() -> Path:
    chosen = os.environ.get(WORKSPACE_VARIABLE)
    folder = Path(chosen) if chosen else platformdirs.user_data_path("spatialfair")
    return folder.expanduser().resolve()
