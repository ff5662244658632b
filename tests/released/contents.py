"""All that a saved study or model says, as JSON data, through public names alone."""

import numpy as np
import pandas as pd

import ufa_widgets as ufa

NEW_ROWS = pd.DataFrame(
    {
        "age": [81, 45, 999, 72, 66, np.nan, 90, 30],
        "pulse": [130, 70, 125, 0, 140, 150, 60, 135],
        "pressure": [80, 125, 85, 90, 0, 70, 140, 90],
        "ward": ["Süd", "north", "refused", " NORTH ", "east", None, "süd", "east"],
        "grade": [3, 1, 2, 3, 1, 2, 3, 1],
    }
)


def counts(figures):
    return [figures.caught, figures.missed, figures.false_alarms, figures.cleared]


def of_model(model):
    return {
        "rules": list(map(str, model.rules_)),
        "origins": list(model.origins_),
        "classes": model.classes_.tolist(),
        "described": model.described_class_,
        "budget": model.budget_,
        "objective": model.objective_.total,
        "proven_optimal": model.proven_optimal_,
        "features": model.feature_names_in_.tolist(),
        "settings": {name: model.get_params()[name] for name in ("budget", "miss_cost", "cuts", "positive")},
        "predictions": model.predict(NEW_ROWS).tolist(),
        "fired": model.fired_rule(NEW_ROWS).tolist(),
    }


def of_study(study):
    state, result = study.state, study.solve()
    return {
        "history": [[s.number, s.kind, s.summary, s.author, s.time, s.reason] for s in study.history],
        "rules": [[r.key, r.text, r.weight, r.required, r.enabled, r.note, r.author] for r in study.rules],
        "outcome": str(state.outcome),
        "thresholds": {name: list(map(str, study.thresholds(name))) for name in ("age", "pulse", "shock")},
        "columns": [[c.name, c.kind, c.left_out, list(c.missing), c.label, c.unit] for c in state.columns],
        "options": [state.options.budget, state.options.miss_cost, list(state.options.forbidden), state.grid],
        "training": counts(result.training),
        "validation": counts(result.validation),
        "model": of_model(result.model),
        "snapshot": list(map(str, study.solve("first draft").rules)),
    }


def of_score(score):
    return {
        "items": score.items_.to_numpy().tolist(),
        "cutoff": score.cutoff_,
        "totals": score.total_points(NEW_ROWS).tolist(),
        "predictions": score.predict(NEW_ROWS).tolist(),
    } | of_profile(score)


def of_profile(model):
    """What format 2 adds to a model of either form."""
    check = ufa.validate(model, NEW_ROWS)
    return {
        "risks": model.predict_proba(NEW_ROWS)[:, 1].round(9).tolist(),
        "exempt": model.explain(NEW_ROWS)["exemption"].tolist(),
        "firing": check.by_rule.firing_then.round(9).tolist(),
        "has_profile": check.has_profile,
    }


def of_evidence(study):
    """What format 2 adds to a study."""
    state = study.state
    return {
        "reasons": [[r.author, r.text] for step in study.history for r in step.reasons],
        "words": [state.wording.title, state.wording.noun, state.wording.audience],
        "goal": [state.options.style, state.options.min_sensitivity],
        "steps": [[c.name, c.step, list(c.order)] for c in state.columns],
        "pending": list(state.pending),
        "items": [[item.text, item.points, item.rejected] for item in study.items],
        "score": of_score(study.solve_points("first draft").model),
        "benchmarks": [benchmark.name for benchmark in state.benchmarks],
        "cohorts": {cohort.name: counts(study.validate(cohort.name).figures) for cohort in state.cohorts},
    }


def of_solving(study):
    """The models of a study that stored none, so that both are searched for again."""
    rules, score = study.solve(), study.solve_points()
    return {
        "rules": list(map(str, rules.rules)),
        "objective": round(rules.objective.total, 6),
        "validation": counts(rules.validation),
        "items": score.model.items_.to_numpy().tolist(),
        "cutoff": score.cutoff,
        "score": counts(score.validation),
        "thresholds": list(map(str, study.thresholds("pulse"))),
    }


def of_format_3(study, rules, score):
    """A small table with a goal for new rows, which learns from every row since its reveal."""
    draft, state = study.solve("first draft"), study.state
    return {
        "kinds": [step.kind for step in study.history],
        "kept": [rule.was_learned for rule in study.rules],
        "goal": [state.options.min_sensitivity, state.options.confidence, state.all_rows],
        "draft": [list(map(str, draft.rules)), counts(draft.training), counts(draft.validation)],
        "now": [list(map(str, study.solve().rules)), counts(study.solve().training)],
        "rules": of_model(rules) | of_profile(rules) | {"confidence": rules.confidence},
        "points": of_score(score),
    }


def of_tiers(study, rules, score):
    """Tiers, bands, a published score and follow-up."""
    state, rows = study.state, study.session.journal.source.frame[:12]
    return {
        "kinds": [step.kind for step in study.history],
        "outcome": str(state.outcome),
        "options": [list(map(list, state.options.tiers)), list(state.options.learn_missing)],
        "benchmarks": [known.given for known in state.benchmarks],
        "bands": study.solve_points("draft").model.bands_.to_numpy().tolist(),
        "rules": list(map(str, study.solve("draft").rules)),
        "answers": [model.explain(rows)[["tier", "action"]].to_numpy().tolist() for model in (rules, score)],
        "totals": score.total_points(rows).tolist(),
        "horizon": [rules.horizon, score.horizon],
    }
