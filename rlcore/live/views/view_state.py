"""What a page shows of its run: the present or an earlier step, a person's play, or an update with a hidden result."""

from contextlib import closing
from time import perf_counter, thread_time

from rlcore.analysis.diagnosis import Finding, Shown, diagnose, diagnose_error
from rlcore.core.update import VALUES, Update
from rlcore.live.session import Session
from rlcore.live.views.card_figures import CardFigures
from rlcore.live.views.cell_history import CellHistory
from rlcore.live.views.human_play import HumanPlay, start_human_play
from rlcore.live.views.rewind import Replica
from rlcore.training.inspector import describe_update
from rlcore.training.scene import Part, SceneBuilder

CURVE_SECONDS = 1 / 10
DIAGNOSIS_SECONDS = 1.0
_DIAGNOSIS_SHARE = 0.02  # of the time, for all the runs that train, even if findings then come less often
_MEASURING_SECONDS = 0.003, 0.01  # that a frame waits for its figures: while playing, and otherwise


class ViewState:
    """Of one run. Looking changes none of its numbers."""

    def __init__(self, session: Session) -> None:
        self._session, self.run, self._rewind = session, session.run, session.rewind
        self.past: Replica | None = None
        self.game: HumanPlay | None = None
        self._settled = False  # the timeline has been let go
        self._revealed: int | None = None
        self._cell: CellHistory | None = None
        self._then: tuple[SceneBuilder, Part, Part] | None = (
            None  # the earlier step's builder, the run's scene, and the earlier scene
        )
        self._slow: Part = {"curves": None, "cell": None, "findings": None}  # the parts that are renewed less often
        self._scene: Part | None = None
        self.card_figures, self._renewals = CardFigures(self.run), -1
        self._curves: list[Part] = [{"x": ()}] * len(self.run.learners)
        self._curves_due = self._findings_due = 0.0
        self._findings: list[Finding] = []
        self._findings_lack_figures = False  # they were made before the figures were final
        self._diagnosed: object = None
        self._diagnosed_under = self.run.current  # a change of the map or the settings renews them at once

    @property
    def moment(self) -> int:
        return (self.past or self.run).clock

    def seek(self, clock: int, settled: bool = True) -> None:
        self.end_human_play()
        left, self._settled = self.past, settled
        self.past = self._rewind.at(clock, left) if clock < self.run.clock else None
        if left and left is not self.past:
            left.close()
        if self.past and self.past.clock == self.run.clock:
            self.past = None

    def nudge(self, forwards: bool) -> None:
        self.seek(self._rewind.beside(self.moment, forwards))

    def to_present(self) -> None:
        """This ends a game too."""
        self.seek(self.run.clock)

    def close(self) -> None:
        self.to_present()
        self.card_figures.close()

    def reveal(self, revealed: bool = True) -> None:
        self._revealed = self.moment if revealed else None

    def pick(self, state: int | None) -> None:
        self._cell = None if state is None else CellHistory(self.run, self._rewind, state)
        self._slow["cell"], self._curves_due = None, 0.0

    def begin_human_play(self) -> None:
        self.to_present()
        self.game = start_human_play(self._session)

    def end_human_play(self) -> None:
        if self.game:
            self.game.close()
        self.game = None

    def parts(self, playing: bool, inspecting: bool, guessing: bool) -> Part:
        """Every part of a snapshot but its status."""
        run, shown, game = self.run, self.past or self.run, self.game
        if game and not game.teaches and game.environment is not run.environment:  # the map was painted
            self.begin_human_play()
            game = self.game
        updates = [learner.last_update() if inspecting else None for learner in shown.learners]
        held_back = guessing and not playing and self._revealed != shown.clock
        hidden = [held_back and update is not None and update.age == 0 for update in updates]
        looks = [learner.look() for learner in shown.learners]
        looks = [look | self._before(arm, updates[arm]) if hidden[arm] else look for arm, look in enumerate(looks)]
        scene_builder, scene = self._stage()
        run.agent_views.refresh(shown, playing, whole_episode=self._settled if self.past else run.finished)
        self.card_figures.follow(shown, playing or bool(game and game.teaches and not run.environment.table))
        self.card_figures.work(_MEASURING_SECONDS[not playing])
        self._renew_slow_parts(playing, hidden)
        curves = self._slow["curves"]
        if self.past:
            cursors = run.cursors([look["counters"] for look in looks])
            curves = [arm | {"cursor": cursor} for arm, cursor in zip(curves, cursors, strict=True)]
        return self._slow | {
            "scene": scene,
            "views": scene_builder.views(list(map(game.shown, looks)) if game else looks),
            "previous_curves": self._session.previous_curves,
            "baselines": self.card_figures.baselines.described,
            "clips": game.clips() if game else run.agent_views.clips,
            "map": run.agent_views.map,
            "parts": run.agent_views.parts,
            "updates": [
                each and describe_update(each, run.environment, hide)
                for each, hide in zip(updates, hidden, strict=True)
            ],
            "game": game and game.describe(),
            "curves": curves,
        }

    def parts_after_failure(self) -> Part:
        """The curves, their figures and the findings, up to where the run stopped. No user's code is called."""
        run, curves = self.run, self.run.curves()
        self.card_figures.settle_after_failure()
        arms = list(map(Shown, run.learners, (each["bands"] for each in curves), self.card_figures.training))
        findings = diagnose_error(run.environment, run.experiment, run.clock, arms)
        return {
            "curves": self._with_figures(curves, [False] * len(curves)),
            "findings": [_describe(found, rewound=False) for found in findings],
        }

    def _before(self, arm: int, update: Update | None) -> Part:
        """An arm's values from before its update. For a network, that is the checkpoint before."""
        if update and update.before:
            return dict(update.before)
        with closing(self._rewind.at(self._rewind.beside(self.moment, forwards=False))) as earlier:
            return {name: part for name, part in earlier.learners[arm].look().items() if name in VALUES}

    def _stage(self) -> tuple[SceneBuilder, Part]:
        run, past = self.run, self.past
        if past is None or past.current == run.current:
            return run.scene_builder, run.scene
        if not self._then or self._then[0].experiment != past.current or self._then[1] is not run.scene:
            scene_builder = SceneBuilder(past, run.agent_views.state_axes)
            self._then = scene_builder, run.scene, scene_builder.with_solutions(run.scene)
        return self._then[0], self._then[2]

    def _renew_slow_parts(self, playing: bool, hidden: list[bool]) -> None:
        """A hidden result would show in the newest point of a curve, so that point waits for it."""
        run, now, slow = self.run, perf_counter(), self._slow
        if not playing or now >= self._curves_due or run.scene is not self._scene:
            curves = run.curves()
            for at, arm in enumerate(curves):
                if hidden[at] and not self.past:
                    curves[at] = _first_points(arm, max(len(arm["x"]) - 1, len(self._curves[at]["x"])))
            self._curves, self._renewals = curves, -1
            if self._cell:
                slow["cell"] = self._cell.until(max(self.moment - 1, 0) if any(hidden) else run.clock)
            self._curves_due, self._scene = now + CURVE_SECONDS, run.scene
        if self._renewals != self.card_figures.renewals:
            slow["curves"], self._renewals = self._with_figures(self._curves, hidden), self.card_figures.renewals
        self._renew_findings(moving=playing or self.game is not None)

    def _with_figures(self, curves: list[Part], hidden: list[bool]) -> list[Part]:
        return [arm | {"figures": self.card_figures.described(at, hidden[at])} for at, arm in enumerate(curves)]

    def _renew_findings(self, moving: bool) -> None:
        """Findings are always about the present step, and quote the figures on its cards."""
        run, card_figures, now = self.run, self.card_figures, perf_counter()
        stale = (run.clock, run.applied) != self._diagnosed
        stale |= self._findings_lack_figures and not (self.past or card_figures.measuring)
        if stale and not (moving and now < self._findings_due and run.current is self._diagnosed_under):
            figures = (
                [()] * len(run.learners) if self.past else zip(card_figures.training, card_figures.greedy, strict=True)
            )
            arms = [
                Shown(learner, curves["bands"], *pair)
                for learner, curves, pair in zip(run.learners, run.curves(), figures, strict=True)
            ]
            used = thread_time()
            self._findings = diagnose(run.environment, run.experiment, run.clock, arms, self._session.earlier_arms)
            cost = thread_time() - used
            self._diagnosed, self._diagnosed_under = (run.clock, run.applied), run.current
            self._findings_lack_figures = moving or card_figures.measuring or self.past is not None
            self._findings_due = now + max(DIAGNOSIS_SECONDS, cost * self._session.crowd / _DIAGNOSIS_SHARE)
        described = [_describe(found, rewound=self.past is not None) for found in self._findings]
        if described != self._slow["findings"]:  # a part that is the same object is not sent again
            self._slow["findings"] = described


def _first_points(curves: Part, count: int) -> Part:
    bands = {name: band[:, :count] for name, band in curves["bands"].items()}
    return curves | {"x": curves["x"][:count], "bands": bands}


def _describe(found: Finding, rewound: bool) -> Part:
    described = {name: part for name, part in vars(found).items() if name != "remedy"}
    return described | {"headline": f"The whole run, not this moment: {found.headline}"} if rewound else described
