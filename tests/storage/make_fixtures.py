"""Write the saved runs that every later release must open: `python -m tests.storage.make_fixtures`.

It adds those that the present format lacks, and never replaces one.
"""

import json
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from rlcore.api.train import Run
from rlcore.core.state_io import FORMAT
from rlcore.storage import saved_run
from rlcore.storage.about import Label
from rlcore.storage.documents import from_document
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from tests.storage.cases import arm, small

FIXTURES = Path(__file__).parents[1] / "fixtures" / "runs"
SAVED_AT, BUDGET = 67, 100


def kinds():
    """By name, an experiment and whether it is watched. Together they hold every kind of array."""
    changes = [{"step": 9, "label": "γ", "arms": [{"gamma": 0.9}]}, {"step": 80, "arms": [{"gamma": 0.8}]}]
    options = {"steps": BUDGET, "seeds": (3,), "changes": changes}
    for algorithm, env, settings in [
        ("double-q-learning", None, {}),
        ("monte-carlo", "CartPole-v1", {}),
        ("td-prediction", None, {"lam": 0.8}),
        ("prioritized-sweeping", "cliff", {}),
        ("linear-sarsa", None, {}),
        ("rainbow", None, {"priority": "rank"}),
        ("reinforce", None, {"baseline": "mean"}),
        ("actor-critic", None, {"lam": 0.8}),
        ("ppo-kl", "Pendulum-v1", {"normalise_observations": True}),
        ("genetic", None, {}),
        ("ddpg", None, {"noise": "parameter"}),
        ("td3", None, {"noise": "ornstein-uhlenbeck"}),
        ("sac", None, {}),
        ("a3c", None, {"workers": 1}),
        ("dppo", None, {}),
        ("trpo", "Taxi-v4", {}),
        ("dqn", "catch", {}),
    ]:
        yield algorithm, small(algorithm, env, **options, **settings), algorithm in ("monte-carlo", "rainbow")
    arms = [arm("sarsa-lambda"), arm("policy-iteration"), arm("dqn"), arm("a2c")]
    painted = [{"step": 5, "move": 1}, {"step": 30, "label": "map", "grid": {"rows": ["S.#", "..G"]}}]
    grid = {"rows": ["S..", "..G"], "slip": 0.2}
    yield (
        "four-arms",
        from_document({"world": "map", "grid": grid, "seeds": 2, "steps": BUDGET, "arms": arms, "changes": painted}),
        True,
    )
    yield "by-episodes", from_document({"world": "cliff", "episodes": 4, "arms": [arm("n-step-sarsa")]}), True


def facts(run, environment):
    """What a run shows of itself, as plain numbers."""
    with environment.make() as env:
        observation, _ = env.reset(seed=0)
    agent, readings = run.agent(0), {}
    for name in ("q_values", "value", "probabilities", "act"):
        with suppress(ValueError):  # it has no such thing
            readings[name] = np.ravel(getattr(agent, name)(observation)).tolist()
    return {"episodes": run.episodes.to_numpy().tolist(), "readings": readings}


def all_facts(lockstep):
    return [facts(Run.of(lockstep, arm), lockstep.environment) for arm in range(len(lockstep.learners))]


def main():
    (folder := FIXTURES / f"format-{FORMAT}").mkdir(parents=True, exist_ok=True)
    for name, experiment, watched in kinds():
        if (path := folder / f"{name}.rlrun").exists():
            continue
        with closing((LiveRun if watched else Lockstep)(experiment)) as run:
            run.advance(SAVED_AT)
            saved_run.save(run, path, Label(name=name, note="A fixture."))
            saved = all_facts(run)
            run.advance(BUDGET - SAVED_AT)
            path.with_suffix(".json").write_text(json.dumps({"saved": saved, "continued": all_facts(run)}) + "\n")


if __name__ == "__main__":
    main()
