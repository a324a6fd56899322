"""Where the files that ship beside the code are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# The wheel holds app.py, pages/ and sample_data/ inside the package; a checkout holds them above.
APP_ROOT = _PACKAGE if (_PACKAGE / "app.py").exists() else _PACKAGE.parent
