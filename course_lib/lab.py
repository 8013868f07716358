"""A Jupyter server extension, so that a saved explorer reopens as its picture.

A live explorer's output holds a widget and a still picture. The widget dies with the kernel, and
JupyterLab would then show "model not found" in place of the picture, so it is left out on saving.
"""

from typing import Any

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"


def keep_stills(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") != "notebook":
        return
    for cell in (model.get("content") or {}).get("cells", []):
        for output in cell.get("outputs", []):
            if output.get("metadata", {}).get("explorer"):
                output["data"].pop(WIDGET_TYPE, None)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(keep_stills)
