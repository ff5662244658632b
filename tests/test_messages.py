"""One message, worded for Python, a command and the page."""

import pickle

import pandas as pd
import pytest

from ufa_widgets import RuleSetClassifier, Study, UfaError
from ufa_widgets.messages import COMMAND, PAGE, PYTHON, Audience, ByAudience, Message, Setting

ROWS = pd.DataFrame({"age": range(40), "died": [0, 1] * 20})


def test_each_audience_reads_its_own_name_for_a_setting():
    with pytest.raises(UfaError) as refusal:
        RuleSetClassifier(max_flagged=15).fit(ROWS[["age"]], ROWS.died)
    openings = [audience.reads(refusal.value).split(" must")[0] for audience in (PYTHON, COMMAND, PAGE)]
    assert openings == ["max_flagged", "--max-flagged", "The largest share in the riskiest group"]


def test_a_users_text_is_never_reworded():
    typed = "rows {row} miss_cost=3 (--decimal ,)"
    message = Message("trial", "No {row} has {value}; set {how}.", value=typed, how=Setting("decimal", ","))
    assert message == f"No row has {typed}; set decimal=','."
    assert Audience("page", "patient", "patients").reads(message) == (
        f"No patient has {typed}; set the decimal “,” under “How the file is read”."
    )


def test_a_message_keeps_its_audiences_inside_another_and_between_processes():
    inner = Message("inner", "Stop{how}.", how=ByAudience(" in Python", " at the prompt"))
    outer = pickle.loads(pickle.dumps(Message.joined("outer", ["First {this}.", "", inner])))
    assert [audience.reads(outer) for audience in (PYTHON, COMMAND, PAGE)] == [
        "First {this}. Stop in Python.",
        "First {this}. Stop at the prompt.",
        "First {this}. Stop.",
    ]


def test_the_page_is_spared_the_place_of_a_mistake_in_a_rule():
    with pytest.raises(UfaError, match="at character 1 of") as refusal:
        Study(ROWS, "died").add_rule("miss_cost > 1")
    assert PAGE.reads(refusal.value) == "There is no variable 'miss_cost'. Choose from 'age'."
