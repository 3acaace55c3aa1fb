"""How the cursor's series scales."""

from typing import Any

from perfx.explorer.app import Explorer
from perfx.explorer.handlers.explaining import cursor_row
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.prompt import Form
from perfx.operations.scale import scale_answer
from perfx.render.document import Answer

_MOST_SERIES = 40
_AXES, _METRIC, _PREDICT = "Against (up to three, with commas)", "Metric", "Predict at"


async def scale(app: Explorer) -> None:
    sheet, row = app.opened.sheet, cursor_row(app.opened)
    asked: dict[str, Any] = {"weak": False}

    def answered(limit: int = _MOST_SERIES, **changes: Any) -> Answer:
        answer = scale_answer(sheet, row=row, limit=limit, **asked | changes)
        asked.update(changes)
        return answer

    def accept(texts: dict[str, str]) -> Answer:
        axes = [name for name in texts[_AXES].split(",") if name.strip()]
        return answered(
            1, axes=axes, metric=texts[_METRIC], predict=[texts[_PREDICT]] if texts[_PREDICT] else []
        )

    while True:
        answer = await app.in_thread(answered)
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
