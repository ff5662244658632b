"""A changed table keeps the split, the work and the record."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa


def table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.normal(50, 15, rows).round(1) for name in ("age", "bp", "pulse")})
    return frame.assign(
        ward=random.choice([*"ABC"], rows),
        site=random.integers(30, size=rows) + 15 * seed,
        day=random.integers(100, size=rows) + 100 * seed,
        died=frame.age + random.normal(0, 10, rows) > 60,
    )


OLD = table(300, 0)


def parts(study):
    return study.session.journal.source.parts


@pytest.mark.parametrize(
    "split", [{}, {"split": "group", "split_by": "site"}, {"split": "date", "split_by": "day"}]
)
def test_old_rows_stay_in_their_part(split):
    study = ufa.Study(OLD, "died", validation=0.2, **split)
    new = pd.concat([OLD[10:], table(80, 1).set_axis(range(300, 380))]).sample(frac=1, random_state=0)
    new.loc[[20, 21], "bp"], new.loc[21, "pulse"] = 1.0, 2.0
    new["ward"] = new.ward.map({"A": 1, "B": 2, "C": 3})
    assert "290 rows as before (290 with changed cells), 80 new and 10 gone" in str(study.changes_in(new))
    assert "ward from text to numbers" in str(study.changes_in(new))
    after = pd.Series(parts(study.with_new_data(new)), new.index)
    assert after.sort_index().loc[10:299].tolist() == parts(study)[10:].tolist()
    if split.get("split") == "group":
        assert after.groupby(new.site).nunique().max() == 1
    else:
        assert set(after.sort_index().loc[300:]) == ({2} if split else {0, 1, 2})


def test_the_work_and_the_reveals_go_along_and_what_does_not_fit_stays_visible(tmp_path):
    study = ufa.Study(OLD, "died")
    study.add_variable("shock", "pulse / bp")
    study.set_threshold("bp", below=30)
    for text in ("bp is low and shock > 1", "ward = A", "age < 20 [exempt]"):
        study.add_rule(text)
    revealed = study.reveal_test()
    new = OLD.rename(columns={"bp": "mean BP"}).drop(columns="ward")
    assert study.changes_in(new).guesses == {"bp": "mean BP"}
    study.with_new_data(new, renamed={"bp": "mean BP"}, path=tmp_path / "new.ufa")
    opened = ufa.Study.open(tmp_path / "new.ufa")
    assert [(r.text, r.role) for r in opened.rules] == [
        ("`mean BP` is low and shock > 1", "flag"),
        ("age < 20", "exempt"),
    ]
    assert opened.thresholds("mean BP")[0].value == 30
    report = opened.report(resamples=2)
    assert (
        "never been revealed" not in report
        and f"<td>{revealed.caught}</td><td>{revealed.missed}</td>" in report
    )
    (pending,) = opened.state.pending
    assert "ward = A" in pending
    opened.set_options(budget=5)
    assert opened.state.pending
    opened.mark_dealt_with(pending)
    assert not opened.state.pending


def test_a_table_without_the_outcome_is_refused():
    with pytest.raises(ufa.UfaError, match="no column 'died', which is the outcome"):
        ufa.Study(OLD, "died").with_new_data(OLD.drop(columns="died"))


def test_reasons_and_what_did_not_fit_reach_the_new_report(tmp_path):
    study = ufa.Study(OLD, "died", author="Expert")
    study.reject_rule("ward = A", reason="Wards are closing")
    study.reject_item("bp > ?", reason="Cuffs differ")
    study.add_rule("pulse > 70", required=True)
    second = study.with_new_data(
        OLD.drop(columns="pulse").rename(columns={"bp": "sbp"}), renamed={"bp": "sbp"}
    )
    assert "<b>Not carried over:</b> <code>Rule pulse &gt; 70</code>" in second.report(resamples=2)
    second.with_new_data(OLD[5:].rename(columns={"bp": "sbp"}), path=tmp_path / "third.ufa")
    third = ufa.Study.open(tmp_path / "third.ufa")
    third.set_options(form="points")
    report = third.report(resamples=2)
    assert report.count("Expert: “Wards are closing”") == report.count("Expert: “Cuffs differ”") == 1
