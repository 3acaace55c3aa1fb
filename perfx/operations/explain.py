"""The `explain` operation: which parameters matter."""

from typing import Any

from perfx.analyses.effects.explanation import Effect, Explanation, explanation_of
from perfx.analyses.effects.shares import Share
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.operations.selection import Selection, heading
from perfx.render.document import Answer, Block, Grid, Paragraph, notes
from perfx.render.plots.kinds.effects import level_figure, level_text, metric_text, share_figure
from perfx.storage.store import Store
from perfx.tables.scope import scope_of

_PAIRS_SHOWN = 5
_EFFECTS_DRAWN = 4
_SMALLEST_NAMED = 0.01


def explain(
    store: Store, selection: Selection, metric: str = "", *, log: bool | None = None, limit: int = 15
) -> Answer:
    """Tell which parameters matter. `limit` is how many the document shows; the JSON has all."""
    if limit < 1:
        raise PerfxError(f"The limit is a number of parameters, so it cannot be {limit}.")
    scope = scope_of(selection.sheet(store), metric, selection.row)
    explanation = explanation_of(scope, log=log)
    name = scope.table.experiment.name
    remarks = [*explanation.notes, *_method(explanation)]
    subject = f"what matters for {metric_text(explanation)}"
    return Answer(
        heading(name, explanation.version, subject, counted(explanation.points, "point")),
        lambda: [*_blocks(explanation, limit), *notes(remarks)],
        {
            "experiment": name,
            "version": explanation.version,
            "metric": explanation.metric.name,
            "scale": "log" if explanation.log else "linear",
            "points": explanation.points,
            "method": "counted" if explanation.complete else "modelled",
            "noise": explanation.noise,
            "unexplained": explanation.unexplained,
            "effects": list(map(_effect_data, explanation.effects)),
            "pairs": [{"names": [a, b], **_share_data("share", share)} for a, b, share in explanation.pairs],
            "notes": remarks,
        },
    )


def _blocks(explanation: Explanation, limit: int) -> list[Block]:
    shown = explanation.effects[:limit]
    leaders = [e for e in explanation.effects if e.clear and e.total.value >= _SMALLEST_NAMED]
    blocks: list[Block] = [_headline(explanation, leaders), _effects_grid(shown)]
    if explanation.pairs:
        rows = [(f"{a} × {b}", _share_text(share)) for a, b, share in explanation.pairs[:_PAIRS_SHOWN]]
        blocks.append(Grid.of(("pair", "interaction"), rows))
    blocks.append(share_figure(explanation, limit))
    if leaders:
        blocks.append(level_figure(explanation, leaders[:_EFFECTS_DRAWN]))
    if hidden := len(explanation.effects) - len(shown):
        blocks += notes([f"Not shown: {counted(hidden, 'smaller effect')}."])
    return blocks


def _headline(explanation: Explanation, leaders: list[Effect]) -> Paragraph:
    if not leaders:
        advice = "more samples of each point" if explanation.complete else "more points"
        return Paragraph(f"No parameter stands out from chance. Measure {advice}.", "warning")
    if len(explanation.effects) == 1:
        return Paragraph(f"{leaders[0].name} is the only parameter that varies.")
    first, *rest = (f"{effect.name} ({effect.main.value:.0%})" for effect in leaders[:3])
    followed_by = f", then {' and '.join(rest)}" if rest else ""
    return Paragraph(f"{first} matters most{followed_by}.")


def _effects_grid(effects: list[Effect]) -> Grid:
    rows = [
        (effect.name, _share_text(effect.main), _share_text(effect.total), *_best(effect), _relations(effect))
        for effect in effects
    ]
    return Grid.of(("parameter", "main", "total", "best on average", "at best point", ""), rows)


def _best(effect: Effect) -> list[str]:
    if effect.best is not None and not effect.clear:
        return ["unclear", ""]
    return ["" if level is None else level_text(level) for level in (effect.best, effect.at_best_point)]


def _relations(effect: Effect) -> str:
    parts = []
    for relation, names in (("includes", effect.followers), ("tied to", effect.tied_to)):
        if names:
            parts.append(f"{relation} {', '.join(names if len(names) <= 3 else [*names[:3], '…'])}")
    return "; ".join(parts)


def _share_text(share: Share) -> str:
    interval = f" ({share.low * 100:.1f}–{share.high * 100:.1f})" if share.high - share.low >= 0.001 else ""
    return f"{share.value:5.1%}{interval}"


def _method(explanation: Explanation) -> list[str]:
    if explanation.complete:
        how = "Shares are counted from the points, taken as the whole space."
    else:
        how = (
            "The points are a sample of the space, so totals and pairs come from a fitted model, which "
            f"leaves {explanation.unexplained:.1%} of the variance unexplained."
        )
    if explanation.noise is None:
        noise = "The points have no repeats, so noise cannot be told from interactions."
    else:
        noise = f"Repeats put noise at {explanation.noise:.1%} of the variance."
    dependent = any(effect.tied_to or effect.followers for effect in explanation.effects)
    return [
        "main: the share of variance that a parameter predicts alone. total: the share left when all the "
        "others are fixed, interactions included. Brackets hold 95% intervals.",
        f"{how} {noise}",
        "Dependent parameters are taken as they occur. One that is tied to another borrows some of its main "
        "and pair shares, so these can exceed the total, which is the parameter's own. One that another "
        "decides is included in that other."
        if dependent
        else "No dependence between parameters was found.",
    ]


def _share_data(name: str, share: Share) -> dict[str, float]:
    return {name: share.value, f"{name}_low": share.low, f"{name}_high": share.high}


def _effect_data(effect: Effect) -> dict[str, Any]:
    return {
        "name": effect.name,
        **_share_data("main", effect.main),
        **_share_data("total", effect.total),
        "clear": effect.clear,
        "best": effect.best,
        "at_best_point": effect.at_best_point,
        "includes": effect.followers,
        "tied_to": effect.tied_to,
        "levels": [
            {"value": level, "typical": typical}
            for level, typical in zip(effect.levels, effect.typical.tolist(), strict=True)
        ],
    }
