"""Hyperparameter forms, built from each algorithm's declaration."""

import re
from collections.abc import Collection
from typing import Any

import streamlit as st

from rlcore.core.settings import Settings
from rlcore.live.edits import differences
from rlcore.plugins.reloading import carried_over
from rlui.forms.stepping import STOPS, number_options, slider_stops


class SettingsForm:
    """The widgets for one arm. `key` must change with the preset, so that a new preset shows its own values."""

    def __init__(self, preset: Settings, key: str, unused: Collection[str]) -> None:
        """`unused` settings have no effect in this environment, and are hidden."""
        self._preset, self._key, self._unused = preset, key, unused
        self._schema = type(preset).model_json_schema()["properties"]
        self._follow_reload()

    def _follow_reload(self) -> None:
        """A user's algorithm that has been reloaded may have other settings, or other defaults."""
        before, kind = st.session_state.get(key := f"{self._key}:preset", self._preset), type(self._preset)
        st.session_state[key] = self._preset
        if type(before) is not kind:
            shown = {name: st.session_state.get(self._state_key(name), value) for name, value in before}
            for name, value in carried_over(before.model_copy(update=shown), kind):
                st.session_state[self._state_key(name)] = value

    def follow(self, shown: Settings, in_force: Settings) -> None:
        """Call before drawing. Shows the settings that the run has changed, unless the user has just changed them."""
        for name, value in differences(shown, in_force).items():
            if self._value(name) == getattr(shown, name):
                st.session_state[self._state_key(name)] = value

    def show(self, *, main: bool) -> None:
        """Draw the main settings, or the others."""
        unchecked = self._preset.model_copy(update={name: self._value(name) for name in self._schema})
        for name, schema in self._schema.items():
            if unchecked.matters(name) and name not in self._unused and self._is_main(name) == main:
                self._widget(name, schema)

    def _is_main(self, name: str) -> bool:
        """A switch that the preset changes counts as main, because it explains why other settings are hidden."""
        schema = self._schema[name]
        is_switch = any(name in other["when"] for other in self._schema.values())
        return schema["main"] or (is_switch and not schema["when"] and getattr(self._preset, name) != schema["default"])

    def settings(self) -> Settings:
        values = {name: self._value(name) for name in self._schema}
        for name, schema in self._schema.items():
            if schema.get("type") == "array" and isinstance(values[name], str):
                values[name] = whole_numbers(values[name], schema["title"], example="64, 64")
        return self._preset.but(**values)

    def _state_key(self, name: str) -> str:
        return f"{self._key}.{name}"

    def _value(self, name: str) -> Any:
        return st.session_state.get(self._state_key(name), getattr(self._preset, name))

    def _widget(self, name: str, schema: dict[str, Any]) -> None:
        label, default = schema["title"], getattr(self._preset, name)
        kind = schema.get("anyOf", [schema])[0]
        restarts = "" if schema["live"] else " Changing it starts a new run."
        common: dict[str, Any] = {
            "key": self._state_key(name),
            "help": schema["description"] + restarts,
            "persist_state": "session",
        }
        if switch := self._preset.switches_off.get(name):
            common |= {"on_change": st.session_state.update, "args": ({self._state_key(switch): False},)}
        st.session_state.setdefault(common["key"], ", ".join(map(str, default)) if kind["type"] == "array" else default)
        if "enum" in kind:
            st.selectbox(label, kind["enum"], **common)
        elif kind["type"] == "boolean":
            st.toggle(label, **common)
        elif kind["type"] == "array":
            st.text_input(label, placeholder="none", **common)
        elif name in STOPS and kind["type"] == "number" and default is not None:
            if f"{name}_end" in self._schema and (end := self._value(f"{name}_end")) is not None:
                label += f", annealed to {end:g}"
            stops = slider_stops(name, kind, default, self._value(name))
            st.select_slider(label, stops, format_func="{:g}".format, **common)
        else:
            optional: dict[str, Any] = {"value": None, "placeholder": "none"} if "anyOf" in schema else {}
            st.number_input(label, **number_options(kind, self._usual_size(name)), **optional, **common)

    def _usual_size(self, name: str) -> float | None:
        """A schedule that ends at 0, or has no end, is sized by a tenth of its start."""
        start = getattr(self._preset, name.removesuffix("_end"), None)
        return getattr(self._preset, name) or self._schema[name].get("default") or (start and start / 10)


def whole_numbers(text: str, label: str, example: str) -> list[int]:
    """From a text box, with spaces, commas or semicolons between them."""
    words = re.findall(r"[^\s,;()\[\]]+", text.replace("−", "-"))
    if invalid := [word for word in words if not re.fullmatch(r"[+-]?\d{1,9}", word)]:
        raise ValueError(f"{label} takes whole numbers, such as {example}, and {invalid[0]!r:.40} is not one.")
    return list(map(int, words))
