from rlcore.core.algorithm import ALGORITHMS

SWITCHES = {name: algorithm.switches for name, algorithm in ALGORITHMS.items()}
