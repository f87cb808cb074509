"""Where the app's files are: at the root of a checkout, or inside this package once installed."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
APP_ROOT = _PACKAGE if (_PACKAGE / "app.py").exists() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
ASSETS_URL = "/rl/assets"
SOCKET_URL = "/rl/live"
