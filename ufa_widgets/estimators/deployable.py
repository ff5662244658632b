"""What the two forms of model share as estimators: predicting, explaining, saving and exporting."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ufa_widgets.errors import StorageError
from ufa_widgets.learning.fit import Fit, warn_of
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.models.exports.formats import Export, format_of
from ufa_widgets.models.misfits import warn_of_misfits
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import damage_explained, read_model, write_model
from ufa_widgets.models.new_rows import Timing, new_sample
from ufa_widgets.tables.rows.counting import Counting
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .base import TableClassifier

M = TypeVar("M", bound=Model)


class Witness(Protocol):
    """A study hears what its model is used for, to keep its record true."""

    on_export: Callable[[str], None]
    on_look: Callable[[pd.DataFrame], None]

    @property
    def handed_over(self) -> Model:
        """The model with its held-out figures, which may take a cross-validation."""


class DeployableClassifier(TableClassifier, Generic[M]):
    _form: ClassVar[type[Model]]
    _study: Witness | None = None

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label. A `TableWarning` names any column that is unlike the training data."""
        return self._labels(self._model.flagged(self._table(X)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability: of a score's total, or the smoothed rate of the riskiest rule that fires.

        `predict` follows the model, so under a goal or a `miss_cost` it may flag a risk below half.
        """
        return self._probabilities(self._model.risk(self._table(X)))

    def tier(self, X: Any) -> np.ndarray:
        """The name of each row's tier. `predict` flags all but the lowest."""
        return np.array(self._model.decision.names, dtype=object)[self._model.tiers(self._table(X))]

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row: its `prediction`, the list of rules or items that `fired`, the `exemption` that
        overrules them or an empty text, and the list of those left `unchecked` because a value is missing.

        A score adds its `total` and `risk`. An unchecked item scores nothing.
        """
        table = self._table(X)
        explained = self._model.explain(table)
        explained.insert(0, "prediction", self._labels(self._model.flagged(table)))
        return explained

    def export(
        self,
        path: str | PathLike[str],
        rows: Any = None,
        *,
        table: str | None = None,
        dialect: str | None = None,
    ) -> list[Path]:
        """Write the model in the format that `path` ends in: .xlsx, .pmml, .R, .sql, .py or .json.

        Made-up check cases go beside it, in ``<name>-check-cases.csv``. Returns the paths of both.
        `rows` fill a workbook. `table` and `dialect` are as in `to_sql`, and the table is "cases" by default.
        """
        form = format_of(path)
        paths = Export(self._handed_over, None if rows is None else self._table(rows), table, dialect).write(
            path
        )
        self._on_export(form)
        return paths

    def to_sql(self, dialect: str | None = None, *, table: str | None = None) -> str:
        """A SELECT of `prediction`, the model's other outputs and all the columns of `table`.

        Without a table, it is one long expression for the predicted label, which is never NULL.
        `dialect` is "sqlite", "duckdb", "postgres" or another that sqlglot knows. Without one, the
        SQL runs on all of those three. It reads a cell alike whatever its column's type.
        """
        sql = self._model.to_sql(dialect, table)
        self._on_export("SQL")
        return sql

    def to_python(self) -> str:
        """The source of ``predict(row: dict)``, which needs nothing but Python."""
        source = self._model.to_python()
        self._on_export("Python")
        return source

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as versioned JSON."""
        write_model(self._handed_over, path)
        self._on_export("JSON")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a saved model. The file is data only: nothing in it is run."""
        model: Any = read_model(path)
        if not isinstance(model, cls._form):
            raise StorageError(f"{path} holds another form of model. Read it with load_model(path).")
        with damage_explained(path):
            return as_estimator(cls, model)

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not report to the study that the original came from."""
        return {name: value for name, value in super().__getstate__().items() if name != "_study"}

    def score(self, X: Any, y: Any, sample_weight: Any = None, time: Any = None) -> float:
        """The accuracy on the rows that have an outcome. With a horizon, `time` is as in `validate`."""
        frame, model = self._predict_input(X), self._model
        if model.outcome.follow_up is None:
            accuracy = super().score(X, y, sample_weight)
        else:
            counting = Counting.of(frame, sample_weight, groups=False)
            rows, _ = new_sample(model, model.read(frame), y, counting, Timing(time))
            accuracy = rows.mass(model.flagged(rows.table) == rows.positive) / rows.mass()
        note_look(self, frame)
        return accuracy

    def _on_export(self, form: str) -> None:
        if self._study is not None:
            self._study.on_export(form)

    def _learn(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, time: Any, lines: Any, cuts: Any = "auto"
    ) -> Self:
        given = self.get_params(deep=False)
        options = Options(**{name: given[name] for name in vars(Options()) if name in given})
        timing = {name: given[name] for name in ("horizon", "competing", "time_unit")}
        training = self._training_rows(X, y, sample_weight, given["weight_kind"], groups, time=time, **timing)
        form = FORMS[self._form.form]
        fit = self._search(form, training, form.spec_of(lines, training.table, options, cuts))
        warn_of(fit.cautions)
        return self._adopt(cast(M, fit.deployable(self._names, hasattr(self, "feature_names_in_"))))

    def _search(self, form: type[Fit], training: Sample, spec: FitSpec) -> Fit:
        return form.learn(training, spec)

    @property
    def _model(self) -> M:
        check_is_fitted(self)
        return self._fitted

    @property
    def _handed_over(self) -> Model:
        if self._study is None:
            return self._model
        return replace(self._model, baseline=self._study.handed_over.baseline)

    def _table(self, X: Any) -> Table:
        table = self._model.read(self._predict_input(X))
        warn_of_misfits(table, self._model.profiles)
        return table

    def _adopt(self, model: M) -> Self:
        assert model.record is not None
        self._fitted = model
        self.__dict__.pop("_study", None)
        self._remember_columns(model.record.features, model.record.named_features)
        self._remember_outcome(model.outcome)
        self.exemptions_ = model.exemptions
        self.origins_ = model.record.origins
        return self


E = TypeVar("E", bound=DeployableClassifier[Any])


def as_estimator(kind: type[E], model: Model, study: Witness | None = None) -> E:
    """A fitted estimator around a deployable model."""
    assert model.record is not None
    saved = model.record.settings
    options = Options(**{name: saved[name] for name in vars(Options()) if name in saved})
    settings = saved | vars(options) | ({"rules": tuple(saved["rules"])} if "rules" in saved else {})
    estimator = kind(**{name: settings[name] for name in kind().get_params() if name in settings})._adopt(
        model
    )
    if study is not None:
        estimator.__dict__["_study"] = study
    return estimator


def handed_over(estimator: DeployableClassifier[Any]) -> Model:
    return estimator._handed_over


def note_look(estimator: DeployableClassifier[Any], frame: pd.DataFrame) -> None:
    """Its answers for these rows have been compared with their outcomes."""
    if estimator._study is not None:
        estimator._study.on_look(frame)
