"""The card's calculator gives the answers of `predict`, and a cohort can be added on the page."""

import numpy as np
import pandas as pd
import pytest
from evaluation.known_truth import people
from playwright.sync_api import expect
from workbench_page import download, open_tab, open_workbench

import ufa_widgets as ufa

MARKUP = "</script><img src=x onerror=window.hacked=1>"
FILL = """(rows) => rows.map((row) => {
    for (const field of document.querySelectorAll("form [name]")) {
        const text = row[field.name];
        const option = [...(field.options ?? [])].find((one) => one.text === text);
        field.value = !field.options || !text ? text : option?.value ?? " other";
    }
    document.querySelector("form").dispatchEvent(new Event("input"));
    return document.getElementById("answer").dataset.prediction;
})"""


def table(seed, wards):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            MARKUP: random.choice([*range(40, 140, 5), 999], 400),
            "bp": random.integers(0, 30, 400) / 10,
            "ward": random.choice(wards, 400),
            "grade": random.choice(["low", "middle", "high"], 400),
            "smoker": random.integers(2, size=400),
        }
    )
    risk = (
        (frame[MARKUP] % 999 > 100)
        + 0.9 * (frame.ward == MARKUP)
        + 0.8 * frame.smoker
        + (frame.grade == "high")
    )
    return frame.mask(random.random(frame.shape) < 0.08).assign(
        y=np.where(risk + random.normal(0, 0.5, 400) > 1.6, MARKUP, "well")
    )


@pytest.mark.parametrize("options", [{}, {"describe": "negative"}, {"form": "points"}])
def test_the_card_answers_as_predict_does_and_text_stays_text(page, tmp_path, options):
    study = ufa.Study(table(0, [MARKUP, "A", "B"]), "y", positive=MARKUP, title=MARKUP)
    study.set_options(**options)
    study.set_missing(MARKUP, [999])
    study.set_column("grade", order=["low", "middle", "high"], label=MARKUP)
    study.set_wording(noun=MARKUP, audience=MARKUP)
    study.add_variable("shock", f"`{MARKUP}` / (bp - 1) + 2")
    study.add_rule("bp < 0.3 and ward != A [exempt]")
    for text in (
        "shock > 300 and grade >= middle",
        f"bp > 0.05 * `{MARKUP}`",
        "ward is missing and smoker = 1",
    ):
        study.add_item(text, points=1) if "form" in options else study.add_rule(text, required=True)
    study.card(tmp_path / "card.html")
    page.goto((tmp_path / "card.html").as_uri())
    new = table(1, [MARKUP, "A", "B", "unseen"]).drop(columns="y")
    typed = new.map(lambda cell: "" if pd.isna(cell) else cell if isinstance(cell, str) else f"{cell:g}")
    with pytest.warns(ufa.TableWarning, match="unseen"):
        expected = (study.solve_points() if "form" in options else study.solve()).model.predict(new).tolist()
    assert page.evaluate(FILL, typed.to_dict("records")) == expected and len(set(expected)) == 2
    page.locator("input[name=bp]").fill("1,234")
    expect(page.locator("#answer")).to_contain_text("No answer")
    study.report(tmp_path / "report.html", resamples=2)
    for name in ("card", "report"):
        page.goto((tmp_path / f"{name}.html").as_uri())
        expect(page.locator("h1")).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0 and page.evaluate("window.hacked") is None


@pytest.mark.parametrize("form", ["rules", "points"])
def test_a_card_prints_on_one_page(page, tmp_path, form):
    study = ufa.Study.from_dataset("sepsis")
    study.set_options(form=form)
    study.reveal_test()
    study.card(tmp_path / "card.html")
    page.goto((tmp_path / "card.html").as_uri())
    assert (
        page.pdf(format="A4").count(b"/Type /Page\n")
        == page.pdf(format="Letter").count(b"/Type /Page\n")
        == 1
    )


@pytest.mark.parametrize(("variables", "fits"), [(12, True), (20, False)])
def test_a_long_card_fits_one_page_or_says_that_it_will_not(page, tmp_path, variables, fits):
    frame = ufa.load_dataset().frame
    study = ufa.Study(frame, "diagnosis", positive="malignant", validation=0.2)
    study.set_options(form="points", max_variables=variables)
    for name in frame.columns[:variables]:
        study.add_item(f"{name} is high", points=1 if fits else 5)
    study.set_wording(audience="Women with a lump. " * (1 if fits else 10))
    study.card(tmp_path / "card.html")
    page.goto((tmp_path / "card.html").as_uri())
    pages = max(page.pdf(format=size).count(b"/Type /Page\n") for size in ("A4", "Letter"))
    assert (pages == 1) == page.get_by_text("will not fit").is_hidden() and (pages == 1 or not fits)


def test_a_cohort_a_benchmark_and_subgroups_on_the_page(page, study_link, tmp_path):
    path, url = study_link
    old, new = (table(seed, [MARKUP, "A", "B"]) for seed in (0, 1))
    study = ufa.Study(old, "y", positive=MARKUP, path=path)
    study.add_rule("bp > 2.5", required=True)
    new = new[new.bp >= 1]
    new.rename(columns={"bp": "pressure"}).assign(y=np.where(new.y == "well", "N", "P")).to_csv(
        tmp_path / "B.csv", index=False
    )
    open_tab(open_workbench(page, url), "Evaluate")
    page.locator(".ufa-sections input[type=file]").set_input_files(tmp_path / "B.csv")
    page.get_by_label("label for a case").select_option("P")
    page.get_by_role("button", name="Check the model on it").click()
    expect(page.locator(".ufa-cohorts .ufa-error")).to_contain_text("'bp'")
    page.get_by_label("Cohort’s column for bp").select_option("pressure")
    page.get_by_role("button", name="Check the model on it").click()
    figures = ufa.validate(study.solve().model, new, new.y).figures
    expect(page.locator(".ufa-cohorts tbody tr").first.locator("td")).to_contain_text(
        [str(figures.rows), str(figures.caught)]
    )
    expect(page.locator(".ufa-cohorts")).to_contain_text("bp: 100% are")
    page.get_by_role("button", name="What is in use today").click()
    page.get_by_label("Its rule or column").fill("2 of (smoker = 1, grade = high, bp > 2)")
    page.keyboard.press("Enter")
    expect(page.locator(".ufa-plot figcaption")).to_contain_text("2 of (")
    page.get_by_role("button", name="Subgroups").click()
    page.get_by_label("Column to group by").select_option("smoker")
    expect(page.locator(".ufa-checks:visible")).to_contain_text("(missing)")
    assert [step.kind for step in study.history[2:]] == ["set_cohort", "look", "set_benchmark"]


def test_sites_matched_categories_and_new_risks_on_the_page(page, study_link, tmp_path):
    path, url = study_link
    here, there = (
        people(np.random.default_rng(seed), 1500)[["age", "smoker", "ward", "case"]] for seed in (0, 1)
    )
    study = ufa.Study(here, "case", path=path, validation=0.2)
    study.set_options(form="points")
    study.add_variable("index", "age * 2")
    study.add_benchmark("Index", "index")
    study.remove_variable("index")
    there.assign(smoker=there.smoker.map({"yes": "current", "no": "former"})).to_csv(
        tmp_path / "B.csv", index=False
    )
    open_tab(open_workbench(page, url), "Evaluate")
    page.get_by_role("button", name="Drop it").click()
    page.get_by_role("button", name="Sites").click()
    page.get_by_label("Column of sites").select_option("ward")
    expect(page.locator(".ufa-forest tbody th")).to_have_text(["A", "B", "C", "Pooled", "A new site"])
    assert not study.state.benchmarks
    page.locator(".ufa-sections input[type=file]").set_input_files(tmp_path / "B.csv")
    page.get_by_role("button", name="Check the model on it").click()
    page.get_by_label("smoker: current").select_option(label="yes")
    page.get_by_label("smoker: former").select_option(label="no")
    page.get_by_role("button", name="Check the model on it").click()
    caught = ufa.validate(study.solve_points().model, there, there.case).figures.caught
    expect(page.locator(".ufa-cohorts tbody tr").first.locator("td")).to_contain_text(["1,500", str(caught)])
    page.get_by_role("button", name="Use this cohort’s risks").click()
    expect(page.locator(".ufa-cohorts")).to_contain_text("Cases found per case predicted: 1.00")
    assert "At a site that it has not seen" in download(page, "Card").read_text(encoding="utf-8")
