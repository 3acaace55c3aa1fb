"""How the cursor's series scales."""

from typing import Any

from perfx.core.text import split_names
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.explaining import selection_of
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.prompt import Form
from perfx.operations import scale as operation
from perfx.operations.views import several
from perfx.render.document import Answer

_MOST_SERIES = 40
_AXES, _METRIC, _PREDICT = "Against (up to three, with commas)", "Metric", "Predict at"


async def scale(app: Explorer) -> None:
    selection = selection_of(app.opened)
    asked: dict[str, Any] = {"weak": False}

    def accept(texts: dict[str, str]) -> Answer:
        """Try the form's values on one series, so that a mistake is shown in the form."""
        changes: dict[str, Any] = {
            "axes": split_names(texts[_AXES]),
            "metric": texts[_METRIC],
            "predict": several(texts[_PREDICT]),
        }
        answer = operation.scale(app.store, selection, limit=1, **asked | changes)
        asked.update(changes)
        return answer

    while True:
        answer = await app.with_store(
            lambda store: operation.scale(store, selection, limit=_MOST_SERIES, **asked)
        )
        keys = [("x", "predict, or change axes"), ("w", "strong" if asked["weak"] else "weak")]
        key = await app.ask(AnswerReader(answer, keys))
        if key == "w":
            asked["weak"] = not asked["weak"]
        elif key == "x":
            fields = {
                _PREDICT: "".join(asked.get("predict", ())),
                _AXES: ",".join(answer.data["axes"]),
                _METRIC: answer.data["metric"],
            }
            await app.ask(Form("Scaling", fields, accept))
        else:
            return
