from rlcore.live.commands import Paint
from rlcore.live.controls import Controls
from rlcore.live.resources.quotas import Allocation
from rlcore.live.session import Session
from rlcore.plugins.baselines import add_baseline
from rlcore.storage.documents import from_document
from tests.exports.test_baselines import RULE
from tests.plugins.conftest import catalogues_as_they_were, write  # noqa: F401


def levels(controls):
    view = controls.view_state
    view.parts(False, False, False)
    while view.card_figures.measuring:
        view.card_figures.work(1)
    return view.parts(False, False, False)["baselines"]


def test_a_baseline_joins_a_run_under_way_and_follows_its_map(write):  # noqa: F811
    experiment = from_document({"world": "cliff", "arms": [{"algorithm": "sarsa"}]})
    controls = Controls(Session(experiment, Allocation()))
    controls.session.run.advance(100)
    assert levels(controls) == []

    names = add_baseline(write("rule.py", text=RULE)), "absent.py"
    assert not controls.configure(experiment.but(baselines=names))
    run = controls.session.run
    assert (run.clock, run.experiment.changes, run.experiment.baselines) == (100, (), names)
    rule, absent = levels(controls)
    assert rule == {"label": "rule.py: −13", "level": -13}
    assert "has not been loaded" in absent["problem"]

    controls.obey(Paint(cells={(2, 5)}, letter="#"))
    assert levels(controls)[0] == {"label": "rule.py: does not arrive", "level": None}
    controls.session.reset()
    assert controls.session.run.experiment.baselines == names
    controls.close()
