"""What the card and the report's summary say beside the figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import TableError
from ufa_widgets.evaluation.cohorts.check import Check
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.resampling.held_out import CROSS_VALIDATION
from ufa_widgets.evaluation.resampling.sites import BySite
from ufa_widgets.messages import Message, code_of
from ufa_widgets.study.edits.set_aside import SET_ASIDE
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.solving.result import CHOSEN, Result
from ufa_widgets.study.state import Cohort
from ufa_widgets.study.views.differences import differences_now
from ufa_widgets.study.views.digest import about_test, earlier_test, goals_borne_out, revealed_figures
from ufa_widgets.study.views.open_rows import check_of, open_rows
from ufa_widgets.templating import counted

# These belong with the figures that they speak of, unless they are bad news.
_BAD_NEWS = ("goal_missed", "looked_before")
_FOR_REVIEWERS = (SET_ASIDE, "like_follow_up")


@dataclass(frozen=True)
class Findings:
    """`checks` has None for a cohort that the model has not been checked on: writing a report is no way to
    look at one off the record. `differences` are by the column and the rows in which one was seen.
    """

    journal: Journal
    result: Result
    checks: dict[Cohort, Check | None]
    differences: dict[tuple[str, str], list[str]]
    sites: BySite | None

    @classmethod
    def of(
        cls, journal: Journal, result: Result, n_jobs: int | None = None, checkpoint: Checkpoint = carry_on
    ) -> Findings:
        result.held_out(checkpoint)
        state, sites = result.plan.state, None
        if state.site is not None:
            with suppress(TableError):  # without any one site, the others give no model
                sites = result.by_site(n_jobs, checkpoint)
        checks = {cohort: check_of(journal, result, cohort) for cohort in state.cohorts}
        return cls(journal, result, checks, differences_now(journal, result), sites)

    @property
    def cautions(self) -> list[str]:
        """Those that bear on using the model."""
        result = self.result
        said = [caution for caution in result.cautions if code_of(caution) not in _FOR_REVIEWERS]
        said += (sentence for sentence in self._about_unseen_rows if code_of(sentence) in _BAD_NEWS)
        said += self.sites.findings(result.plan.state.options.goals) if self.sites else ()
        places = open_rows(self.journal, result)
        for (_, on), sentences in self.differences.items():
            said += about_differences(places.get(on, f"the cohort {on}"), sentences)
        return list(dict.fromkeys(said))

    @property
    def about_figures(self) -> list[str]:
        timeline, result = self.journal.timeline, self.result
        unseen = [*filter(None, [revealed_figures(timeline, result)]), *self._cohort_figures.values()]
        said = [*goals_borne_out(result, unseen)]
        said += (sentence for sentence in self._about_unseen_rows if code_of(sentence) not in _BAD_NEWS)
        if result.held_out().folds:
            said.append(CHOSEN if result.fit.is_adopted else CROSS_VALIDATION)
        said += self.sites.outlook() if self.sites else ()
        if earlier_test(timeline):
            state, columns = result.plan.state, self.journal.source.columns
            tested = replace(timeline.reveals[-1].state, all_rows=True)
            is_same = tested.problem(columns, tested.form) == state.problem(columns, result.form)
            edited = "" if is_same else " It has been edited since, so that test says little of this one."
            said.append(
                Message(
                    "all_rows", "After its test, the model was learned again from all the {rows}." + edited
                )
            )
        if new := result.fit.recalibration:
            template = "The cohort {name} gave the score its risks, so it is no independent check."
            said.append(Message("recalibrated", template, name=new.cohort))
        for cohort, check in self.checks.items():
            notes = check.notes if check and check.figures else []
            said += (
                Message("in_cohort", "{name}: {note}", name=cohort.name, note=note)
                for note in notes
                if code_of(note) in ("no_weights", "no_groups")
            )
        return said

    @property
    def for_the_record(self) -> Iterator[str]:
        """What a reviewer should know besides, and a user of the model need not."""
        timeline, result = self.journal.timeline, self.result
        yield from (caution for caution in result.cautions if code_of(caution) in _FOR_REVIEWERS)
        if pending := result.plan.state.pending:
            yield f"{counted(len(pending), 'setting')} of an earlier study could not be carried over."
        if reveals := len(timeline.reveals) + len(timeline.earlier_reveals):
            yield Message(
                "reveals",
                "The test {rows} were revealed {times}.",
                times=f"{reveals} times" if reveals > 1 else "once",
            )
        for step in timeline.glimpses:
            yield f"Step {step.number}, by {step.author}: {step.summary}."
        for name, looks in Counter(look.cohort for _, look in timeline.looks).items():
            if looks > 1:
                yield f"The cohort {name} was looked at {looks} times, so later choices may be fitted to it."
        for seen in timeline.differences_seen:
            for sentence in seen.findings:
                if sentence not in self.differences.get((seen.by, seen.on), ()):
                    yield f"Seen with an earlier model or other rows ({seen.on}): {sentence}"

    @property
    def _cohort_figures(self) -> dict[str, Figures]:
        return {c.name: check.figures for c, check in self.checks.items() if check and check.figures}

    @cached_property
    def _about_unseen_rows(self) -> list[str]:
        goals, said = (
            self.result.plan.state.options.all_goals,
            [*about_test(self.journal.timeline, self.result)],
        )
        for name, figures in self._cohort_figures.items():
            said += goals.about_missed(figures, f"in the cohort {name}")
        return list(said)


def about_differences(rows: str, sentences: Sequence[str]) -> list[str]:
    """One caution, or none, for the differences by one column."""
    return [f"In {rows}, {text[0].lower()}{text[1:]}"] if (text := " ".join(sentences)) else []
