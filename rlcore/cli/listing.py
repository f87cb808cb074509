"""`rlcore list`."""

import argparse

from rlcore import algorithms, environments
from rlcore.core.algorithm import find_algorithm
from rlcore.storage.typed_values import flag


def add_list(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", help="'algorithms', 'environments' or an algorithm's name")
    parser.set_defaults(command=_list)


def _list(options: argparse.Namespace) -> None:
    sections = {"algorithms": algorithms(), "environments": environments()}
    if options.topic in sections:
        sections = {options.topic: sections[options.topic]}
    elif options.topic:
        fields = find_algorithm(options.topic).settings.model_fields
        sections = {options.topic: {flag(name): str(field.description) for name, field in fields.items()}}
    for heading, rows in sections.items():
        print(f"{heading}:", *(f"  {name:24} {text}" for name, text in rows.items()), sep="\n")
