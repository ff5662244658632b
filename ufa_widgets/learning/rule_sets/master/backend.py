"""All that depends on the versions and habits of PuLP and HiGHS."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import highspy
import numpy as np
import pulp

from ufa_widgets.errors import OptionError

# The search has a good model before HiGHS starts, so HiGHS's own heuristics would only cost time.
_MIP_OPTIONS: dict[str, Any] = {
    "presolve": "off",
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_detect_symmetry": False,
    "mip_allow_restart": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_pool_soft_limit": 1,
}


def configure(highs: highspy.Highs, **options: Any) -> None:
    """HiGHS only reports that it refused an option, and would go on without it."""
    for name, value in options.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise RuntimeError(f"HiGHS {highs.version()} refuses {name}={value!r}. Upgrade highspy.")


def run_highs(highs: highspy.Highs) -> None:
    configure(highs, threads=1)
    if highs.run() == highspy.HighsStatus.kError:
        # HiGHS refuses to change the thread count that other code has set up for this thread.
        configure(highs, threads=0)
        highs.run()


class WarmHighs(pulp.HiGHS):
    """HiGHS with a starting solution, a limit on work rather than on time, and a way to cancel.

    After a solve, `bound` is the lower bound that HiGHS proved, without the objective's constant.
    """

    def __init__(
        self, start: Sequence[tuple[Any, float]], most_nodes: int, checkpoint: Callable[[], None]
    ) -> None:
        super().__init__(msg=False)
        self.start, self.most_nodes, self.checkpoint = start, most_nodes, checkpoint
        self.bound = -math.inf

    def callSolver(self, lp: pulp.LpProblem, **_: Any) -> None:
        highs = lp.solverModel
        configure(highs, **_MIP_OPTIONS, mip_max_nodes=self.most_nodes)
        columns = {variable.name: index for index, variable in enumerate(lp.variables())}
        known = [
            (columns[variable.name], value) for variable, value in self.start if variable.name in columns
        ]
        if known:
            indices, values = zip(*known, strict=True)
            highs.setSolution(
                len(known), np.array(indices, dtype=np.int32), np.array(values, dtype=np.float64)
            )
        highs.cbMipInterrupt.subscribe(self._interrupt_if_cancelled)
        try:
            run_highs(highs)
        finally:
            highs.cbMipInterrupt.clear()
        self.checkpoint()
        status = highspy.HighsModelStatus
        if highs.getModelStatus() in (status.kOptimal, status.kSolutionLimit):
            self.bound = highs.getInfo().mip_dual_bound - highs.getObjectiveOffset()[1]

    def findSolutionValues(self, lp: pulp.LpProblem, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().findSolutionValues(lp, *args, **kwargs)
        except KeyError:
            # PuLP 3 has stored the values by now, but has no status for "stopped at the node limit".
            return pulp.LpStatusNotSolved, pulp.LpSolutionIntegerFeasible

    def _interrupt_if_cancelled(self, event: Any) -> None:
        try:
            self.checkpoint()
        except Exception:  # raised again once HiGHS has returned
            event.interrupt()


def solve_with(program: pulp.LpProblem, solver: Any) -> None:
    """Solve with a solver that the user chose."""
    if not hasattr(solver, "actualSolve"):
        raise OptionError(f"solver must be a PuLP solver, such as pulp.HiGHS(msg=False), not {solver!r}.")
    highspy.Highs.resetGlobalScheduler(True)  # or a HiGHS with another thread count would solve nothing
    try:
        program.solve(solver)
    except KeyError as failure:
        # PuLP 3 has stored the values by now, but has no status for some of HiGHS's, such as a node limit.
        if not isinstance(failure.args[0], highspy.HighsModelStatus):
            raise
    except (pulp.PulpSolverError, OSError) as failure:
        name = type(solver).__name__
        raise OptionError(
            f"The solver {name} could not run ({failure}). Use solver=None for HiGHS."
        ) from failure
