"""A model as PMML 4.4: a `Scorecard` if it adds up points, and otherwise a `RuleSetModel`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lxml import etree

from ufa_widgets import __version__
from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.column import Column

from . import stored
from .pmml_cells import (
    CATEGORY,
    Element,
    call,
    constant,
    data_type,
    element,
    field,
    number_reader,
    readers,
    typed,
)
from .walking import distinct, in_order, unused

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_OPERATORS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_REASONS, _MOST_NESTED = 3, 16

Cells = Mapping[str, Sequence[Any]]


def pmml_document(program: tree.Program, predicts: str, cases: Cells, answers: Cells) -> str:
    """An engine that verifies the document must give these `answers` to the `cases`."""
    about = [
        f"Predicts {predicts}.",
        "Inputs are strings, so that text such as <0.01 or 2,5 is read as the model reads it.",
        *stored.about_units(program),
    ]
    header = element(
        "Header", element("Application", name="ufa-widgets", version=__version__), description=" ".join(about)
    )
    parts = _Printer(program).parts(cases, answers)
    document = element("PMML", header, *parts, xmlns=_NAMESPACE, version="4.4")
    return etree.tostring(document, encoding="UTF-8", xml_declaration=True, pretty_print=True).decode()


class _Printer:
    def __init__(self, program: tree.Program) -> None:
        self._program, self._columns = program, program.columns
        self._inputs = [name for name, column in program.columns.items() if not column.formula]
        # All of a document's fields share one set of names, in which the inputs must keep theirs.
        self._taken = {name.lower() for name in self._inputs}
        self._outputs = {name: self._named(name) for name in in_order(program)}
        self._values = {name: self._named(f"value of {name}") for name in program.columns}
        self._rules = {
            rule: self._named(f"rule {place}") for place, rule in enumerate(distinct(program, tree.AllOf), 1)
        }
        self._derived: list[Element] = []
        for column in program.columns.values():
            self._derive_value(column)
        for rule, name in self._rules.items():
            holds = _joined("and", list(map(self._printed, rule.tests)))
            self._derive(name, "boolean", holds, displayName=rule.text)
        sums = (name for name, output in program.outputs.items() if isinstance(output, tree.Sum))
        self._predicted = next(sums, "prediction")

    def parts(self, cases: Cells, answers: Cells) -> Iterator[Element]:
        predicted, target = self._program.outputs[self._predicted], self._named("target")
        if isinstance(predicted, tree.Sum):
            labels, model = [], self._scorecard(predicted)
        else:
            assert isinstance(predicted, tree.First)
            labels, model = list(dict.fromkeys(self._possible(predicted))), self._rule_set(predicted)
        fields = [element("DataField", name=name, **typed("string")) for name in self._inputs]
        kind = typed(self._type(predicted)) | ({"optype": "categorical"} if labels else {})
        values = (element("Value", value=label) for label in labels)
        yield element("DataDictionary", *fields, element("DataField", *values, name=target, **kind))
        yield element("TransformationDictionary", *readers(self._columns.values()), *self._derived)
        used = [element("MiningField", name=name) for name in self._inputs]
        schema = element("MiningSchema", *used, element("MiningField", name=target, usageType="target"))
        model[:0] = [schema, element("Output", *self._output_fields())]
        model.append(self._verification(cases, answers))
        yield model

    def _rule_set(self, prediction: tree.First) -> Element:
        rules = [
            element("SimpleRule", self._predicate(test), score=label, id=getattr(test, "text", place))
            for place, (test, label) in enumerate(prediction.branches, 1)
        ] or [element("SimpleRule", element("True"), score=prediction.otherwise)]
        method = element("RuleSelectionMethod", criterion="firstHit")
        rule_set = element("RuleSet", method, *rules, defaultScore=prediction.otherwise, defaultConfidence=1)
        return element("RuleSetModel", rule_set, functionName="classification")

    def _scorecard(self, total: tree.Sum) -> Element:
        def attribute(predicate: Element, points: int, reason: str) -> Element:
            return element("Attribute", predicate, partialScore=points, reasonCode=reason)

        items = [
            element(
                "Characteristic",
                attribute(self._predicate(item), points, item.text),
                attribute(element("True"), 0, "none"),
                name=item.text,
            )
            for item, points in total.terms
        ] or [element("Characteristic", attribute(element("True"), 0, "none"))]
        return element(
            "Scorecard",
            element("Characteristics", *items),
            functionName="regression",
            useReasonCodes=True,
            reasonCodeAlgorithm="pointsAbove",
            baselineScore=0,
        )

    def _output_fields(self) -> Iterator[Element]:
        for name, own in self._outputs.items():
            output = self._program.outputs[name]
            kind = typed(self._type(output))
            if name == self._predicted:
                yield element("OutputField", name=own, feature="predictedValue", **kind)
            else:
                yield element(
                    "OutputField", self._printed(output), name=own, feature="transformedValue", **kind
                )
        for rank in range(1, _REASONS + 1) if self._predicted != "prediction" else ():
            name = self._named(f"reason_{rank}")
            yield element("OutputField", name=name, feature="reasonCode", rank=rank, **typed("string"))

    def _verification(self, cases: Cells, answers: Cells) -> Element:
        columns = {**cases, **{self._outputs[name]: cells for name, cells in answers.items()}}
        numbers = range(1, len(answers["prediction"]) + 1)  # a row must have two cells, even with gaps
        fields = (
            element("VerificationField", field=name, column=f"c{place}") for place, name in enumerate(columns)
        )
        return element(
            "ModelVerification", element("VerificationFields", *fields), _table([*columns.values(), numbers])
        )

    def _named(self, name: str) -> str:
        return unused(name, self._taken)

    def _derive(self, name: str, kind: str, expression: Element, **more: str) -> str:
        self._derived.append(element("DerivedField", expression, name=name, **typed(kind), **more))
        return name

    def _derive_value(self, column: Column) -> None:
        if column.formula:
            value = self._printed(self._program.formulas[column.name])
        else:
            value = call(number_reader(column) if column.numeric else CATEGORY, field(column.name))
        kind = "double" if column.numeric else "string"
        gaps = stored.missing_codes(column) if column.numeric else stored.spellings(column, column.gap_keys)
        if gaps:
            read = field(self._derive(self._named(f"cell of {column.name}"), kind, value))
            codes = [gap for gap in gaps if gap != ""]
            tests = [call("isNotIn", read, *codes)] if codes else []
            tests += [] if column.numeric else [call("matches", read, "(?s).")]
            value = call("if", call("if", call("isMissing", read), False, _joined("and", tests)), read)
        self._derive(self._values[column.name], kind, value)

    def _predicate(self, test: tree.Node) -> Element:
        """One that meets a missing value is unknown, and so does not fire."""

        def simple(name: str, operator: str, **value: Any) -> Element:
            return element("SimplePredicate", field=self._values[name], operator=operator, **value)

        def compound(operator: str, parts: list[Element]) -> Element:
            return element("CompoundPredicate", *parts, booleanOperator=operator) if parts[1:] else parts[0]

        match test:
            case tree.AllOf(tests):
                return compound("and", list(map(self._predicate, tests)))
            case tree.Compare(tree.Variable(name), sign, float(number)):
                return simple(name, _OPERATORS[sign], value=stored.bound(self._columns[name], sign, number))
            case tree.Missing(name, negated):
                return simple(name, "isNotMissing" if negated else "isMissing")
            case tree.Among(name, values, negated) if values:
                operator, joint = ("notEqual", "and") if negated else ("equal", "or")
                parts = [simple(name, operator, value=value) for value in self._listed(name, values)]
                return compound(joint, [simple(name, "isNotMissing")] * negated + parts)
        name = self._derive(self._named("test"), "boolean", self._printed(test))
        return element("SimplePredicate", field=name, operator="equal", value=True)

    def _listed(self, name: str, values: Sequence[float | str]) -> Sequence[float | str]:
        column = self._columns[name]
        return (stored.numbers if column.numeric else stored.spellings)(column, values)

    def _printed(self, node: tree.Expression) -> Element:
        """A test is true or false, and never missing."""
        printed = self._printed
        match node:
            case tree.Variable(name):
                return field(self._values[name])
            case tree.Output(name):
                return field(self._outputs[name])
            case tree.Arithmetic(left, "/", right):
                return call("/", printed(left), call("nonzero", printed(right)))
            case tree.Arithmetic(left, sign, right):
                return call(sign, printed(left), printed(right))
            case tree.Compare(left, sign, tree.Node() as right):
                gap = call("or", call("isMissing", printed(left)), call("isMissing", printed(right)))
                return call("if", gap, False, call(_OPERATORS[sign], printed(left), printed(right)))
            case tree.Compare(left, sign, int(number) | float(number)):
                if isinstance(left, tree.Variable):
                    number = stored.bound(self._columns[left.name], sign, number)
                test = call(_OPERATORS[sign], printed(left), float(number))
                return call("if", call("isMissing", printed(left)), False, test)
            case tree.Among(name, (), negated):
                return printed(tree.Missing(name, True)) if negated else constant(False)
            case tree.Among(name, values, negated):
                test = call(
                    "isNotIn" if negated else "isIn", field(self._values[name]), *self._listed(name, values)
                )
                return call("if", printed(tree.Missing(name, False)), False, test)
            case tree.Missing(name, negated):
                return call("isNotMissing" if negated else "isMissing", field(self._values[name]))
            case tree.AllOf():
                return field(self._rules[node])
            case tree.First():
                return self._first(node)
            case tree.Sum(terms):
                return call("sum", 0.0, *(call("if", printed(test), float(n), 0.0) for test, n in terms))
            case tree.Lookup(tree.Output(name), table):
                key = element("FieldColumnPair", field=self._outputs[name], column="c0")
                rows = _table([[f"{total:.1f}" for total in table], list(table.values())])
                return element("MapValues", key, rows, outputColumn="c1", dataType="double")
        assert not isinstance(node, tree.Node)
        return constant(node)

    def _first(self, node: tree.First) -> Element:
        branches, half = node.branches, len(node.branches) // 2
        if len(branches) > _MOST_NESTED:  # parsers limit the depth of a document
            early, late = (tree.First(part, node.otherwise) for part in (branches[:half], branches[half:]))
            is_early = call("or", *(self._printed(test) for test, _ in early.branches))
            return call("if", is_early, self._first(early), self._first(late))
        rest = [] if node.otherwise is None and branches else [self._printed(node.otherwise)]
        for test, value in reversed(branches):
            rest = [call("if", self._printed(test), self._printed(value), *rest)]
        return rest[0]

    def _possible(self, node: tree.Expression) -> list[Any]:
        """The constants that it may give, with a float for any number that is worked out."""
        match node:
            case tree.First(branches, otherwise):
                values = (*(value for _, value in branches), otherwise)
                return [one for value in values for one in self._possible(value)]
            case tree.Output(name):
                return self._possible(self._program.outputs[name])
        return [] if node is None else [0.0 if isinstance(node, tree.Node) else node]

    def _type(self, node: tree.Expression) -> str:
        kinds = set(map(data_type, self._possible(node)))
        return kinds.pop() if len(kinds) == 1 else "double" if kinds == {"integer", "double"} else "string"


def _joined(function: str, parts: list[Element]) -> Element:
    return call(function, *parts) if parts[1:] else parts[0]


def _table(columns: Sequence[Sequence[Any]]) -> Element:
    def cells(row: Sequence[Any]) -> Iterator[Element]:
        return (element(f"c{place}", text=cell) for place, cell in enumerate(row) if cell is not None)

    return element("InlineTable", *(element("row", *cells(row)) for row in zip(*columns, strict=True)))
