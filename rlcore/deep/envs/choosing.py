"""Which kind of `Envs` steps an environment."""

from rlcore.deep.envs.base import Envs
from rlcore.deep.envs.python import PythonEnvs
from rlcore.deep.envs.table import TableEnvs
from rlcore.deep.envs.twin import TwinEnvs
from rlcore.envs.builtin.twins import twin_of
from rlcore.envs.environment import Environment


def envs_for(environment: Environment) -> type[Envs]:
    if environment.table:
        return TableEnvs
    return PythonEnvs if twin_of(environment) is None else TwinEnvs
