from tests.analyses.making import keep
from tests.analyses.test_model import DIMENSIONS, board


async def test_what_matters_is_one_key_and_can_stay_as_the_plot(explore, samples):
    async with explore("compress") as user:
        await user.press("w")
        await user.until("matters most")
        await user.press("p")
        await user.until("solid: alone")
        assert user.opened.view.plot == "effects"


async def test_scaling_predicts_and_keeps_a_bad_value_in_the_form(explore, samples):
    async with explore("ftla-mira") as user:
        await user.press("W")
        await user.until("Amdahl's law")
        await user.type("xmany")
        await user.until("Cannot read")
        await user.press("backspace " * 4)
        await user.type("32768")
        await user.until("At processors 32768")


async def test_a_suite_is_scored_and_other_data_is_told_why_not(explore, samples):
    async with explore("spec-k20m") as user:
        await user.press("B")
        await user.until("peak 1.89")
        await user.type("ccompress")
        await user.until(lambda: "no reference times" in user.messages)


async def test_ticked_rows_become_a_training_set_whose_model_is_asked_saved_and_applied(explore, store):
    keep(store, board(8), dimensions=DIMENSIONS)
    async with explore("demo") as user:
        await user.type("aMpower")
        await user.until("24 selected points")
        await user.type("mine")
        await user.until("Error on unseen values of app")
        await user.type("wmisses=-20%")
        await user.until("With misses=-20%")
        await user.type("sfirst")
        await user.until(lambda: "Saved the model" in user.messages)
        await user.press("escape")
        await user.type(":apply a saved")
        await user.until("demo:first")
        await user.press("enter")
        await user.until("Error on 24 points")
    assert {note.tags for note in store.experiment("demo").annotations.values()} == {("mine",)}
