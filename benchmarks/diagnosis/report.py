"""The figures of one half, as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from benchmarks.diagnosis.contradictions import contradictions
from benchmarks.diagnosis.method import BROKEN_ARMS, IMPROVES
from benchmarks.diagnosis.questions import QUESTIONS, SEEDS
from benchmarks.diagnosis.recording import Moment, recorded
from benchmarks.diagnosis.runs import Run, lessons_of, runs_of
from rlcore.analysis.diagnosis import Finding

_ALL = "**all**"


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({100 * sum(outcomes) / len(outcomes):.1f} %)" if outcomes else "–"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows))


def improved(run: Run, found: Finding | None) -> bool:
    if not (found and (remedy := found.remedy)):
        return False
    advised = run.case.changed(remedy.settings, remedy.budget_factor)
    return run.scale.score(advised) - run.scale.score(run.case) >= IMPROVES


def planted(runs: Sequence[Run]) -> str:
    """By the cause that was planted, and then by the finding that came first."""
    by_cause, by_finding = defaultdict(list), defaultdict(list)
    for run in (run for run in runs if run.status == "harmed"):
        first = next(iter(recorded(run.case)[-1].findings), None)
        right = bool(first and first.topic == run.cause)
        outcome = right, right and first.kind == "problem", improved(run, first)
        by_cause[run.cause].append(outcome)
        by_cause[_ALL].append(outcome)
        by_finding[first.topic if first and first.remedy else "no advice"].append(outcome[::2])
    return "\n\n".join(
        table(headings, ([name, *map(share, zip(*groups[name], strict=True))] for name in sorted(groups, reverse=True)))
        for headings, groups in (
            (["Planted cause", "Comes first", "As a problem", "Advice improves"], by_cause),
            (["First finding", "Was the cause", "Advice improves"], by_finding),
        )
    )


def alarms(moments: Sequence[Moment], arm: int) -> tuple[bool, ...]:
    kinds = [{found.kind for found in moment.findings if found.arm == arm} for moment in moments]
    longer = any(found.topic == "budget too small" for found in moments[-1].findings if found.arm == arm)
    return "problem" in kinds[-1], "problem" in set().union(*kinds), "suspicion" in kinds[-1], longer


def measure(half: str, first_seed: int) -> str:
    runs, groups, faults, n_diagnoses = list(runs_of(half, first_seed)), defaultdict(list), Counter(), 0
    labels = {"healthy": "healthy presets", "unharmed": "planted, not harmed", "passive": "planners and predictors"}
    for run in runs:
        moments = recorded(run.case)
        faults.update(fault for moment in moments for fault in contradictions(moment))
        n_diagnoses += len(moments)
        if run.status in labels:
            groups[labels[run.status]].append(alarms(moments, 0))
    for part in lessons_of(half):
        moments = recorded(part.experiment(range(first_seed, first_seed + part.seeds)))
        faults.update(fault for moment in moments for fault in contradictions(moment, part))
        n_diagnoses += len(moments)
        for arm, name in enumerate(part.arm_names):
            if name not in BROKEN_ARMS.get(part.title, ()):
                groups["arms of lessons"].append(alarms(moments, arm))
    groups["**all healthy**"] = groups["healthy presets"] + groups["arms of lessons"]
    order = ["healthy presets", "arms of lessons", "**all healthy**", "planners and predictors", "planted, not harmed"]
    headings = ["Runs", "Problem", "Problem at any quarter", "Possible cause", "Told to run longer"]
    failing = defaultdict(dict)
    for run in (run for run in runs if run.status == "fails to learn"):
        failing[run.case.env][run.case.arm.algorithm] = None
    return "\n\n".join(
        [
            f"{len(runs):,} runs and {len(lessons_of(half))} experiments of lessons, from seed {first_seed}.",
            planted(runs),
            table(headings, ([name, *map(share, zip(*groups[name], strict=True))] for name in order if groups[name])),
            f"Contradictions in {n_diagnoses:,} diagnoses: {faults.total()}.",
            *(f"- {count} × {fault}" for fault, count in faults.items()),
            table(["Environment", "Presets that fail to learn"], ([env, ", ".join(of)] for env, of in failing.items())),
        ]
    )


def questions(first_seed: int) -> str:
    rows = []
    for question, (topic, experiment) in QUESTIONS.items():
        endings = [recorded(experiment(seed))[-1] for seed in range(first_seed, first_seed + SEEDS)]
        rows.append(
            [question, f"{sum(topic in {found.topic for found in each.findings} for each in endings)} of {SEEDS}"]
        )
    return table(["Question", "Runs in which it is answered"], rows)
