"""Training loss, time and proved bound at each effort, on whole tables.

python benchmarks/loss.py --data FOLDER
"""

from __future__ import annotations

import common

import ufa_widgets as ufa

# A budget, and the Hamming loss that plain column generation on deciles reached with it in a long search.
REFERENCE = {
    "tictactoe": (24, 0),
    "wdbc": (12, 7),
    "heart": (12, 34),
    "pima": (10, 159),
    "support2_sepsis": (15, 988),
    "magic": (20, 2993),
    "adult": (20, 5343),
}
EFFORTS = ["quick", "normal", "thorough"]


def main() -> None:
    parser = common.command_line(__doc__, list(REFERENCE))
    parser.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    parser.add_argument("--cuts", choices=["auto", "thresholds"], default="auto")
    options = parser.parse_args()
    print("Hamming loss (CPU seconds). The rules describe the rarer class, or on tictactoe the wins.")
    common.print_head("Table", "Budget", "Reference", *options.efforts, "Proved")
    for name in options.tables:
        X, y = common.load(options.data, name)
        budget, reference = REFERENCE.get(name, (12, "-"))
        describe = "positive" if name == "tictactoe" or y.mean() < 0.5 else "negative"
        cells = []
        for effort in options.efforts:
            model = ufa.RuleSetClassifier(budget=budget, describe=describe, effort=effort, cuts=options.cuts)
            seconds = common.cpu_seconds(model.fit, X, y)
            cells.append(f"{model.objective_.total:,.0f} ({seconds:.2f})")
        bound = f"at least {model.lower_bound_:,.0f}" if model.lower_bound_ else "nothing"
        proved = "optimal" if model.proven_optimal_ else bound
        common.print_row(name, budget, reference if options.cuts == "auto" else "-", *cells, proved)


if __name__ == "__main__":
    main()
