"""Which kind of `Envs` steps an environment."""

from rlcore.deep.envs.base import Envs
from rlcore.deep.envs.python import PythonEnvs
from rlcore.deep.envs.table import TableEnvs
from rlcore.deep.envs.twin import TwinEnvs
from rlcore.deep.interface import Interface


def envs_for(interface: Interface) -> type[Envs]:
    if interface.environment.table:
        return TableEnvs
    return PythonEnvs if interface.twin is None else TwinEnvs
