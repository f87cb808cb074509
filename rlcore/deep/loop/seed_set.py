"""The `Learner` of every deep method, and the state with which its seeds are saved and restored."""

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.deep.loop.watched_seeds import WatchedSeeds


class SeedSet(WatchedSeeds):
    """`SteppedSeeds` trains, `WatchedSeeds` adds what is shown, and this class adds what is saved."""

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.declare_seeds(io)

    def declare_seeds(self, io: StateIO) -> None:
        """All but the clock."""
        io.format = io.number("format", io.format, below=io.format + 1) if not io.restoring or io.has("format") else 1
        io.keep("steps", self.clocks["steps"])
        io.keep("updates", self.clocks["updates"])
        self.history.declare_state(io / "history")
        notices = [list(self._stopped.get(seed, "").encode(errors="replace")) for seed in range(len(self.seeds))]
        stored = io.lists("stopped", notices, np.uint8)
        if io.restoring:
            self._unbind()
            self.clocks["episodes"], self._is_stopped[:] = self.history.episodes, [len(text) > 0 for text in stored]
            self._stopped = {
                seed: text.tobytes().decode(errors="replace") for seed, text in enumerate(stored) if len(text)
            }
        io.of_seeds(loop.declare_state for loop in self.loops)
        self.loops[0].envs.declare_shown(io)

    def resume_episodes(self) -> None:
        self.report_restarted_episodes(self.resume_or_restart_episodes())

    def resume_or_restart_episodes(self) -> int:
        """Returns the number of episodes that had to be restarted."""
        self._unbind()
        restarted = 0
        for loop in (loop for loop, is_stopped in zip(self.loops, self._is_stopped, strict=True) if not is_stopped):
            for index in range(len(loop.envs.played)):
                if not loop.envs.resume(index):
                    loop.envs.restart(index)
                    loop.truncate_episode(index)
                    restarted += 1
        return restarted
