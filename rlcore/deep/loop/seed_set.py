"""The `Learner` of every deep method, and the state with which its seeds are saved and restored."""

from itertools import compress

import numpy as np

from rlcore.core.state_io import FORMAT, StateIO
from rlcore.deep.loop.watched_seeds import WatchedSeeds


class SeedSet(WatchedSeeds):
    """`SteppedSeeds` trains, `WatchedSeeds` adds what is shown, and this class adds what is saved."""

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.declare_seeds(io)

    def declare_seeds(self, io: StateIO) -> None:
        """All but the clock."""
        is_numbered = not io.restoring or io.has("format")
        io.format = io.number("format", FORMAT, below=FORMAT + 1, least=2) if is_numbered else 1
        if self.interface.origin is not None:
            io.keep("origin", self.interface.origin)
        io.keep("steps", self.clocks["steps"])
        io.keep("updates", self.clocks["updates"])
        self.history.declare_state(io / "history")
        notices = [list(self._stopped.get(seed, "").encode(errors="replace")) for seed in range(len(self.seeds))]
        stored = [each.tobytes().decode(errors="replace") for each in io.lists("stopped", notices, np.uint8)]
        if io.restoring:
            self._unbind()
            self.clocks["episodes"] = self.history.episodes
            self._is_stopped[:] = [bool(text) for text in stored]
            self._stopped = {seed: text for seed, text in enumerate(stored) if text}
        io.of_seeds(loop.declare_state for loop in self.loops)
        self.loops[0].envs.declare_shown(io)

    def resume_episodes(self) -> None:
        self.report_restarted_episodes(self.resume_or_restart_episodes())

    def resume_or_restart_episodes(self) -> int:
        """Returns the number of episodes that had to be restarted."""
        self._unbind()
        restarted = 0
        for loop in compress(self.loops, ~self._is_stopped):
            for index in range(len(loop.envs.played)):
                if not loop.envs.resume(index):
                    loop.envs.restart(index)
                    loop.truncate_episode(index)
                    restarted += 1
        return restarted
