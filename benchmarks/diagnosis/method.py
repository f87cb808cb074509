"""Everything that decides the result, fixed before any rule was tuned. It is never changed because of a result."""

from dataclasses import dataclass, replace

from gymnasium.spaces import Discrete

from benchmarks.diagnosis.environments import OWN, environment
from rlcore.algorithms.pairing import fits, require_fit
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import open_environment, preset_name

FIRST_SEED = 2000  # presets were tuned on lower ones. The mild plants take this seed, and the strong ones the next
MOMENTS = (0.25, 0.5, 0.75, 1.0)  # shares of the budget at which a run is diagnosed. The targets are for the last

# On the scale of `scoring.py`, where 0 is a policy that has learned nothing and 1 is the best preset:
LEARNS = 0.5  # a preset below this fails to learn. It is not a healthy run, and nothing is planted in it
HARMS = 0.25  # a plant harmed a run that ends this far below the same seed's healthy run
IMPROVES = 0.1  # advice improved a run if following it, from the start with the same seed, ends this much higher

# Each half's environments, with the algorithms in which faults are planted. Near twins are in the same half.
HALVES = {
    "tuning": {
        "cliff": "q-learning sarsa dqn c51 ppo",
        "CliffWalking-v1": "",
        "dyna-maze": "dyna-q sarsa-lambda dqn a2c",
        "three-routes": "",
        "random-walk": "",
        "short-corridor": "",
        "maximisation-bias": "",
        "bandit": "q-learning",
        "FrozenLake-v1": "q-learning expected-sarsa dqn reinforce",
        "FrozenLake8x8-v1": "q-learning",
        "frozen-lake-firm": "",
        "frozen-lake-8x8-firm": "q-learning double-q-learning",
        "CartPole-v1": "sarsa-lambda linear-sarsa dqn c51 rainbow reinforce actor-critic a2c trpo ppo",
        "MountainCar-v0": "q-learning linear-sarsa dqn c51",
        "Pendulum-v1": "dqn c51 trpo ppo ddpg td3 sac",
        "own inventory": "q-learning sarsa ppo",
        "own steering": "dqn c51 a2c",
        "own heater": "actor-critic ppo td3 sac",
    },
    "held-out": {
        "maze": "q-learning sarsa monte-carlo dqn c51 ppo",
        "windy": "sarsa q-lambda dqn c51 a2c",
        "four-rooms": "q-learning n-step-sarsa double-dqn reinforce",
        "jump-grid": "q-learning expected-sarsa",
        "corner-grid": "",
        "Taxi-v4": "q-learning sarsa",
        "Blackjack-v1": "q-learning",
        "Acrobot-v1": "dqn c51 a2c trpo ppo",
        "LunarLander-v3": "",
        "catch": "dqn ppo",
        "puck": "dqn actor-critic trpo ppo ddpg td3 sac",
        "MountainCarContinuous-v0": "ddpg sac",
        "LunarLanderContinuous-v3": "",
        "own repair": "q-learning sarsa a2c",
        "own map": "q-learning dueling-dqn",
        "own docking": "linear-sarsa dqn c51 ppo",
        "own beam": "ppo td3 sac",
    },
}

# A lesson's experiment belongs to its environment's half, and one with a map of its own to the tuning half.
# These arms are broken on purpose. They may rightly get a problem, and count neither way.
BROKEN_ARMS = {
    "Ten levers": ["Greedy"],
    "Many revisits": ["Accumulating, α 0.25"],
    "A wrong model": ["n = 20"],
    "Tables run out": ["Coarse table", "Fine table"],
    "Replay and target": ["No replay", "No target network"],
    "Many similar pushes": ["DQN, 101 actions"],
    "Short corridor": ["ε-greedy values"],
    "Variance": ["Whole return", "Reward-to-go", "Less the mean", "Less a critic"],  # the actor is held still
    "Learning": ["Whole return"],
    "GAE's λ": ["λ = 0"],
    "TRPO": ["Rate 0.1", "Rate 10"],
    "PPO": ["No clip"],
    "Levels": ["2 levels", "101 levels"],
    "DPG to SAC": ["DPG"],
    "Two gradients": ["Score function"],
    "Q-learning": ["Ten steps"],
    "A stale critic": ["Replay"],
    "A stale actor": ["Replay"],
    "A2C": ["1 copy", "4 copies", "16 copies"],  # the actor is held still
}

# The environments for which each family's presets were tuned.
_BOTH = """cliff windy four-rooms CliffWalking-v1 FrozenLake-v1 Taxi-v4 CartPole-v1 Acrobot-v1 MountainCar-v0
    Pendulum-v1 LunarLander-v3 catch"""
_CONTINUOUS = "Pendulum-v1 puck MountainCarContinuous-v0 LunarLanderContinuous-v3"
_POLICY = f"""{_BOTH} {_CONTINUOUS} three-routes corner-grid random-walk maximisation-bias bandit jump-grid
    short-corridor FrozenLake8x8-v1 Blackjack-v1"""
_TUNED = (
    dict.fromkeys(
        ("control", "prediction", "planning"), tuple(name for name, entry in ENVIRONMENTS.items() if entry.tabular)
    )
    | dict.fromkeys(("linear", "dqn"), f"{_BOTH} maze dyna-maze".split())
    | dict.fromkeys(("policy", "parallel"), _POLICY.split())
    | {"continuous": _CONTINUOUS.split()}
)
_IN_OWN_ENVIRONMENTS = "q-learning sarsa linear-sarsa dqn c51 rainbow reinforce actor-critic a2c trpo ppo ddpg td3 sac"


@dataclass(frozen=True)
class Case:
    """One run of one seed."""

    env: str
    arm: Arm
    budget: Budget
    seed: int
    reward_scale: float = 1.0

    @property
    def experiment(self) -> Experiment:
        source, grid = environment(self.env, self.reward_scale)
        return Experiment(env=source, grid=grid, arms=[self.arm], seeds=[self.seed], budget=self.budget)

    def changed(self, settings: dict, budget_factor: float = 1.0, reward_factor: float = 1.0) -> "Case":
        """With these settings and no others changed, as the sidebar would change them."""
        arm = self.arm.but(settings=self.arm.settings.but(**settings))
        budget = Budget(**{unit: total and max(round(total * budget_factor), 1) for unit, total in self.budget})
        return replace(self, arm=arm, budget=budget, reward_scale=float(f"{self.reward_scale * reward_factor:.6g}"))


def preset(env: str, algorithm: str, seed: int) -> Case:
    source, grid = environment(env)
    name = preset_name(source)
    arm = Arm(algorithm=algorithm, settings=preset_settings(algorithm, name))
    return Case(env, arm, preset_budget(algorithm, name, grid), seed)


def presets(env: str, planted_in: list[str], first_seed: int) -> list[Case]:
    """Every algorithm with a preset tuned for this environment, and both seeds of those in which faults are planted."""
    if env in OWN:
        names = [name for name in _IN_OWN_ENVIRONMENTS.split() if _can_run(preset(env, name, first_seed))]
    else:
        names = [name for name, each in ALGORITHMS.items() if env in _TUNED[each.family] and fits(name, env)]
        table = open_environment(*environment(env)).table
        if table and not table.fully_observed:  # planners refuse states that look alike
            names = [name for name in names if ALGORITHMS[name].family != "planning"]
    cases = [preset(env, name, first_seed) for name in dict.fromkeys([*names, *planted_in])]
    return cases + [preset(env, name, first_seed + 1) for name in planted_in]


def _can_run(case: Case) -> bool:
    try:
        require_fit(case.arm, open_environment(*environment(case.env)))
    except ValueError:
        return False
    return True


def plants(healthy: Case, strong: bool) -> dict[str, Case]:
    """By the cause, which is the topic of the finding that should come first."""
    settings, family = healthy.arm.settings, ALGORITHMS[healthy.arm.algorithm].family
    has, factor, networked = type(settings).model_fields, 300 if strong else 30, family not in ("control", "linear")
    if networked:
        rate = "max_kl" if "max_kl" in has else "learning_rate"
        high = {rate: min(getattr(settings, rate) * factor, 10)}
    else:
        rate, high = "alpha", {"alpha": 1.0 if strong else 0.9, "alpha_end": None}
    low = {name: value / factor for name, value in settings if name in (rate, f"{rate}_end") and value}
    stepped = {"sample_average": False} if "sample_average" in has else {}
    planted = {
        "rate too high": healthy.changed(high | stepped),
        "rate too low": healthy.changed(low | stepped),
        "too little exploration": healthy.changed(_without_exploration(healthy, strong)),
        "discount too short": healthy.changed({"gamma": 0.2 if strong else 0.6}),
        "budget too small": healthy.changed({}, budget_factor=1 / 20 if strong else 1 / 5),
    }
    if networked:  # a table learns the same at any scale, and so does an actor that scales its rewards
        unscaled = {"scale_rewards": False} if "scale_rewards" in has else {}
        planted["reward scale"] = healthy.changed(unscaled, reward_factor=1000 if strong else 0.001)
    if family in ("dqn", "continuous"):
        planted["no target network"] = healthy.changed({"target_network": False} if family == "dqn" else {"tau": 1.0})
    if getattr(settings, "categorical", False):
        reach = 1.0 if strong else 10.0  # Atari's range, and a tenth of it
        planted["value range"] = healthy.changed({"v_min": -reach, "v_max": reach, "fit_range": False})
    return planted


def _without_exploration(healthy: Case, strong: bool) -> dict:
    """Every source of random actions that the algorithm has is turned down."""
    little, settings = 0.0 if strong else 0.01, healthy.arm.settings
    down = {"epsilon": little, "epsilon_end": None, "random_hold": 1, "entropy_bonus": 0.0}
    down |= {"learning_starts": min(getattr(settings, "learning_starts", 0), 100)}
    down |= {"noise_scale": max(little, 0.001), "entropy_weight": max(little / 10, 1e-5), "learn_entropy_weight": False}
    down |= {"initial_std": max(little, 0.001)}
    if isinstance(open_environment(*environment(healthy.env)).action_space, Discrete):
        down |= {"initial_chance": 0.9999 if strong else 0.99}
    return {name: value for name, value in down.items() if name in type(settings).model_fields}
