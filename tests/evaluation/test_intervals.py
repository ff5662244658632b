"""Do the intervals cover, and does noise stay noise? benchmarks/intervals.py makes many more draws."""

import numpy as np
import pandas as pd
import pytest
from evaluation.known_truth import DESIGNS, one_check, one_fit, people, shares, the_score

import ufa_widgets as ufa
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.resampling.sites import Site, _pooled


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_each_interval_covers_and_like_subgroups_do_not_differ(design):
    found = shares(one_check, design, 500)
    assert found.pop("subgroup difference") <= 0.07
    assert found.between(0.92, 0.98).all(), found


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_noise_gives_no_shift_flag_or_item(design):
    assert (shares(one_fit, design, 100) <= 0.07).all()


@pytest.mark.parametrize("spread", [0, 0.06])
def test_the_pooled_figure_covers_the_mean_of_sites_and_a_new_one(spread):
    rng, covers = np.random.default_rng(0), []
    for _ in range(1000):
        true = np.clip(rng.normal(0.8, spread, 13), 0, 1)
        cases = rng.integers(20, 200, 12)
        sites = [
            Site("", None, {"sensitivity": Share(rng.binomial(n, p), n)}, {"sensitivity": n})
            for n, p in zip(cases, true, strict=False)
        ]
        mean, new_site = _pooled("sensitivity", sites)
        covers.append((mean.interval[0] <= 0.8 <= mean.interval[1], new_site[0] <= true[-1] <= new_site[1]))
    of_mean, of_new_site = np.mean(covers, axis=0)
    assert 0.92 <= of_mean <= 0.98 and of_new_site >= 0.92


def test_three_cases_that_outscore_everyone_give_a_wide_interval():
    frame = people(np.random.default_rng(0), 2000)
    risks = the_score().predict_proba(frame)[:, 1]
    rows = pd.concat([frame[risks > 0.6][:3].assign(case=1), frame[risks < 0.1][:50].assign(case=0)])
    auroc = ufa.validate(the_score(), rows, rows.case).auroc
    assert auroc == 1 and auroc.interval[0] < 0.75
