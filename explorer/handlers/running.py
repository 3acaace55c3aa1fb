"""Starting jobs: reruns, variants, recipes and benches."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from perfx.core.columns import as_text
from perfx.core.commands import placeholders
from perfx.core.errors import PerfxError
from perfx.core.files import write_whole
from perfx.core.text import counted
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.moving import go_to
from perfx.explorer.screens.editor import Editor
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import Form
from perfx.explorer.screens.reader import Reader
from perfx.explorer.widgets.plot_pane import POINT
from perfx.measuring import plan as plans
from perfx.measuring.consent import give_consent, needs_consent
from perfx.measuring.hosts import host_choices
from perfx.measuring.session import Result
from perfx.operations import recipes
from perfx.storage.address import Address

_MANY_POINTS = 100


async def rerun(app: Explorer, ask_where: bool = False) -> None:
    uids = app.opened.chosen()
    if len(uids) > _MANY_POINTS:
        question = f"{counted(len(uids), 'point')} are selected. Each will be built and measured."
        if not await app.ask(Reader("Rerun them all?", question, [("y", "rerun")])):
            return
    await rerun_points(app, [Address(app.opened.name, id_text(uid)) for uid in uids], ask_where=ask_where)


async def rerun_points(app: Explorer, addresses: Sequence[Address], *, ask_where: bool) -> None:
    if not await _has_recipe(app, addresses[0]):
        return
    options = plans.Options()
    if ask_where:
        choices = [Choice(name, name) for name in host_choices(app.store)]
        hint = "Type user@host, an SSH alias or slurm:PARTITION, or pick one"
        picker = Picker("Rerun on", choices, app.memory.host, other="connect to this", placeholder=hint)
        if not (host := await app.ask(picker)):
            return
        app.memory.host, options = host, plans.Options(on=(host,))
    await start(app, await app.with_store(lambda store: plans.plan_rerun(store, addresses, options)))


async def start(app: Explorer, plan: plans.Plan, then: Callable[[Result], None] | None = None) -> None:
    if await agreed(app, plan):
        app.jobs.add(plan, then or partial(_report, app, plan))


async def agreed(app: Explorer, plan: plans.Plan) -> bool:
    """Asks if anything in the plan came from an import and is new to the user."""
    if needs_consent(app.store, plan):
        text = (
            f"These commands came from an import. They would run as you, on {', '.join(plan.options.on)}.\n\n"
        )
        if not await app.ask(Reader("Run these commands?", text + plan.describe(), [("y", "trust and run")])):
            return False
        give_consent(app.store, plan)
    return True


def _report(app: Explorer, plan: plans.Plan, result: Result) -> None:
    """Bring the result into view, unless the user has moved on to something else."""
    first, workspace = plan.points[0], app.workspace
    for note in result.notes:
        app.tell(note)
    if not result.runs or result.cancelled:
        return
    if workspace and workspace.name == first.experiment:
        uids = {point.uid for point in plan.points}
        if workspace.place.uid in uids and not plan.new:
            workspace.show_plot(POINT)
            app.sync()
    else:
        app.tell(f"{plan.title} has ended. Press o to open {first.experiment}.")


async def _has_recipe(app: Explorer, address: Address) -> bool:
    """Where there is none, the user is offered a starter recipe to finish."""
    if app.store.recipe(address.experiment):
        return True
    stem = re.sub(r"[^\w.-]+", "-", address.experiment).strip(".-")[:80] or "recipe"
    names = (Path(f"{stem}{f'-{number}' if number > 1 else ''}.toml") for number in range(1, 10_000))
    path = next(name for name in names if not name.exists())

    def save(text: str) -> None:
        write_whole(path, text.encode())
        recipes.attach(app.store, address.experiment, path)

    advice = (
        f"{address.experiment} has no recipe yet. Here is a starter with this point's parameters: say how to "
        f"run your program, and it is saved as {path} and attached. `perfx attach` binds one that you have."
    )
    starter = recipes.starter_recipe(app.store, address)
    return bool(await app.ask(Editor("Starter recipe", advice, starter, save, "save, attach and run")))


async def run_variant(app: Explorer) -> None:
    address, names = app.opened.address, app.opened.experiment.parameter_names
    if not await _has_recipe(app, address):
        return
    packed, old = app.store.recipe(address.experiment), {name: app.opened.value(name) for name in names}
    used = [name for name in names if packed and name in placeholders(packed.recipe)]
    if not used:
        raise PerfxError("The recipe uses none of this point's parameters, so there is nothing to vary.")

    def accept(texts: dict[str, str]) -> plans.Plan:
        edited = {name: plans.typed(text) for name, text in texts.items() if text != as_text(old[name])}
        if not edited:
            return plans.plan_rerun(app.store, [address])
        return plans.plan_variant(app.store, address.experiment, old | edited)

    if plan := await app.ask(Form("Run a variant", {name: as_text(old[name]) for name in used}, accept)):
        # What the user has just typed needs no consent, if the rest of the point has it.
        if not needs_consent(app.store, plans.plan_rerun(app.store, [address])):
            give_consent(app.store, plan)
        await start(app, plan, partial(_go_to_first, app))


async def run_recipe(app: Explorer) -> None:
    if path := await app.ask(FilePicker("Run a recipe")):
        plan = await app.with_store(lambda store: plans.plan_sweep(store, Path(path)))
        await start(app, plan, partial(_go_to_first, app))


async def bench(app: Explorer) -> None:
    from perfx.measuring.bench import Bench, plan_bench

    def accept(texts: dict[str, str]) -> plans.Plan:
        if not (commands := [text for text in texts.values() if text]):
            raise PerfxError("Type a command.")
        return plan_bench(app.store, Bench(commands))

    fields = {"Command": "", "Another, to compare (optional)": "", "A third (optional)": ""}
    if plan := await app.ask(Form("Bench", fields, accept)):
        await start(app, plan, partial(_go_to_first, app))


def _go_to_first(app: Explorer, result: Result) -> None:
    if result.runs and not app.dialogs:
        address = Address(next(iter(result.run_ids)), result.runs[0].uid)
        app.run_worker(app.guarded(lambda: go_to(app, address)))


async def attach_recipe(app: Explorer) -> None:
    name = app.opened.name
    if path := await app.ask(FilePicker(f"Attach a recipe to {name}")):
        kinds = [
            Choice("own", "The program that was measured", "reruns are shown as a change"),
            Choice("stand-in", "Another program, as a stand-in", "its runs are labelled and never ranked"),
        ]
        if kind := await app.ask(Picker("What does the recipe run?", kinds)):
            packed = recipes.attach(app.store, name, Path(path), kind == "stand-in")
            app.tell(f"Attached {packed.recipe.name}. Press r to rerun a point.")
            await app.watcher.look()
