"""The Jupyter widget: the page's own renderer, with the kernel as its only link to the server."""

from collections.abc import Sequence
from pathlib import Path

from .._errors import missing_extra
from .._link import Link, Message
from .bridge import Bridge
from .kernel import Kernel
from .modules import linked_modules

try:
    import anywidget
    import traitlets
except ImportError as error:
    raise missing_extra("widget", error) from error

_HERE = Path(__file__).parent


class Widget(anywidget.AnyWidget):
    _esm = (_HERE / "loader.js").read_text(encoding="utf-8")
    _css = (_HERE / "view.css").read_text(encoding="utf-8")
    _modules = traitlets.List(traitlets.Unicode()).tag(sync=True)
    height = traitlets.Int(min=100).tag(sync=True)

    def __init__(self, owner: object, link: Link, height: int, fps: float) -> None:
        # The simulation lasts for as long as its widget does.
        self._owner = owner
        self._bridge = Bridge(link, fps, self.send)
        self._kernel: Kernel | None = None
        super().__init__(_modules=linked_modules(_HERE / "view.js"), height=height)
        self.on_msg(self._on_message)
        self._kernel = Kernel(self.model_id, self._bridge.from_browser, self._bridge.set_deaf)

    def close(self) -> None:
        if self._kernel:
            self._kernel.close()
        self._bridge.close()
        self._owner = self._kernel = None
        super().close()

    def _on_message(self, _: object, content: Message, buffers: Sequence[memoryview]) -> None:
        self._bridge.from_browser(content, buffers)
