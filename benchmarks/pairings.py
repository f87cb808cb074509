"""The algorithms and environments that the pages offer, started, drawn and reset in Chromium.

To check only some environments or one page: `python -m benchmarks.pairings cliff CartPole-v1 --page compare`.
"""

import argparse
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import permutations

from playwright.sync_api import BrowserContext, Error, expect, sync_playwright

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_ARMS
from rlcore.envs.catalogue import ENVIRONMENTS
from rlui.live.opening import PLAYGROUNDS, Playground, offered
from tests.browser.driving import Tab, launch, serve

RunSet = tuple[tuple[str, ...], str]  # the algorithm of each arm, and their environment


def pairings(playground: Playground, environments: Collection[str]) -> list[RunSet]:
    return [
        ((algorithm,), environment)
        for environment in playground.environments
        for algorithm in playground.algorithms
        if environment in environments and offered(algorithm, environment, ENVIRONMENTS[environment].grid)
    ]


def comparisons(environments: Collection[str]) -> list[RunSet]:
    """Compare offers millions of combinations. These few bring every family that fits to each environment.

    Families that have not yet stood side by side are preferred, and then the algorithms that were used least.
    """
    family = {name: algorithm.family for name, algorithm in ALGORITHMS.items()}
    met: set[tuple[str, ...]] = set()
    uses: Counter[str] = Counter()
    found = []
    for environment, entry in ENVIRONMENTS.items():
        fitting = [name for name in ALGORITHMS if offered(name, environment, entry.grid)]
        absent = {family[name] for name in fitting}
        while absent:
            arms: list[str] = []
            for _ in range(MAX_ARMS):
                ranked = [
                    (
                        family[name] not in absent,
                        sum((family[name], family[arm]) in met for arm in arms),
                        uses[name],
                        name,
                    )
                    for name in fitting
                    if name not in arms
                ]
                arms.append(min(ranked)[-1])
                absent.discard(family[arms[-1]])
            met.update(permutations((family[arm] for arm in arms), 2))
            uses.update(arms)
            found.append((tuple(arms), environment))
    return [(arms, environment) for arms, environment in found if environment in environments]


def check(tab: Tab, arms: tuple[str, ...], environment: str) -> None:
    """Choose the lineup in the sidebar, play until its pictures change, and reset it."""
    titles, cards = [ALGORITHMS[arm].title for arm in arms], tab.view.locator(".rl-arm h3")
    if cards.count() != len(arms):
        with tab.rerunning():
            tab.sidebar.get_by_role("radio", name=str(len(arms)), exact=True).click()
    tab.choose("Environment", ENVIRONMENTS[environment].title)
    for number, title in enumerate(titles, 1):
        tab.choose(f"Algorithm {number}" if len(arms) > 1 else "Algorithm", title)
    expect(tab.view).to_have_attribute("data-env", environment)
    expect(cards).to_have_text(titles)
    # A bandit arm's value is its mean reward, which a planner has before its first sweep.
    planners = [place for place, arm in enumerate(arms) if ALGORITHMS[arm].family == "planning"]
    tab.start_and_reset(unchanging=planners if environment == "bandit" else ())
    assert tab.errors == [], tab.errors
    assert not tab.page.locator("[data-testid=stException], [data-testid=stAlert]").count(), "The page shows an error."


def problems(profile: BrowserContext, url: str, chosen: list[RunSet]) -> Iterator[str | None]:
    """What went wrong with each lineup, if anything. A tab that had a problem is not used again."""
    tab = None
    for arms, environment in chosen:
        if not tab:
            tab = Tab(profile, url).until("paused")
            tab.full_speed()
        try:
            check(tab, arms, environment)
            yield None
        except (AssertionError, Error) as error:
            yield " ".join([*tab.view.locator(".rl-error").all_inner_texts(), str(error).partition("\n")[0]])
            tab.close()
            tab = None
    if tab:
        tab.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environments", nargs="*", metavar="ENVIRONMENT")
    parser.add_argument("--page", choices=[*(playground.page for playground in PLAYGROUNDS), "compare"])
    asked = parser.parse_args()
    environments = asked.environments or list(ENVIRONMENTS)
    if unknown := set(environments) - set(ENVIRONMENTS):
        parser.error(f"There is no environment {min(unknown)!r}. The environments are {', '.join(ENVIRONMENTS)}.")
    pages = {each.page: pairings(each, environments) for each in PLAYGROUNDS} | {"compare": comparisons(environments)}
    checked = failed = 0
    with serve() as server, sync_playwright() as playwright:
        profile = launch(playwright, "--disable-gpu").new_context()
        for page in [asked.page] if asked.page else pages:
            url, chosen = f"{server.url}/{page.replace('_', '-')}", pages[page]
            for (arms, environment), problem in zip(chosen, problems(profile, url, chosen), strict=True):
                print(f"{page:16}{environment:26}{', '.join(arms):23} {problem or 'ok'}", flush=True)
                checked, failed = checked + 1, failed + bool(problem)
        log = server.log.read_text()
    print(f"{checked - failed} of {checked} lineups start, draw and reset.")
    if failed or "Traceback" in log:
        raise SystemExit(log or 1)


if __name__ == "__main__":
    main()
