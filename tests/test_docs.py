"""Every example in the README and the docs runs, and every link leads somewhere.

A fence may name a file after its language, as in "```toml experiment.toml". That file is written and read back.
"""

import argparse
import re
import shlex
import shutil
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

import rlcore
from docs import reference
from rlcore import cli
from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.files.reading import read_environment
from rlcore.lessons.course import parse_lesson
from rlcore.storage import store
from rlcore.storage.sharing import read_toml
from tests.plugins.conftest import catalogues_as_they_were  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RESULTS = sorted(ROOT.glob("benchmarks/results/*.md"))
WALK_THROUGHS = [ROOT / "docs/extending.md", ROOT / "docs/architecture.md"]  # tests/test_extending.py runs these
FENCE = re.compile(r"^```(\S*) ?(\S*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
NETWORK_STEPS = 100


class Block(NamedTuple):
    language: str
    file: str
    text: str


def blocks(page):
    return [Block(*parts) for parts in FENCE.findall(page.read_text(encoding="utf-8"))]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def test_the_reference_page_is_current():
    assert reference.PATH.read_text(encoding="utf-8") == reference.render(), "run `make docs`"


def test_the_readme_leads_to_every_page():
    linked = {ROOT / name for name in re.findall(r"\((docs/[\w-]+\.md)", prose(PAGES[0]))}
    assert set(PAGES[1:]) <= linked


def test_the_benchmarks_page_leads_to_every_table_of_results():
    linked = re.findall(r"\(\.\./(benchmarks/results/\w+\.md)", prose(ROOT / "docs/benchmarks.md"))
    assert set(RESULTS) == {ROOT / name for name in linked}


@each_of(PAGES + RESULTS)
def test_links_and_paths_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], name
    typed_in = [block.file for block in blocks(page)]
    for path in re.findall(r"`((?:rlcore|rlui|assets|tests|examples|benchmarks|docs)/[\w/.*-]*)`", prose(page)):
        assert path in typed_in or any(ROOT.glob(path)), path


@each_of(PAGES + RESULTS)
def test_commands_in_the_text_exist(page):
    for command in re.findall(r"`((?:make|python -m|pip install|streamlit run|rl-playground) [^`]*)`", prose(page)):
        parse(shlex.split(re.sub(r"\bN\b", "1", command)))


@pytest.mark.filterwarnings("ignore:The run ended before its first update")
@each_of([page for page in PAGES if blocks(page) and page not in WALK_THROUGHS])
def test_examples_run(page, tmp_path, monkeypatch, empty_store):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports its use to its makers
    monkeypatch.setattr(rlcore, "train", briefly(rlcore.train), raising=False)
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for block in blocks(page):
        if block.file:
            read_back(block)
        elif block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
        elif block.language == "sh":
            for line in block.text.splitlines():
                run(line)
        else:
            assert block.language == "text", "name its file, so that it is read"


def briefly(train):
    """Networks would take minutes in all, so they train for a few steps."""

    def cut(algorithm, env, **given):
        if algorithm in ALGORITHMS and not (ALGORITHMS[algorithm].tabular or ALGORITHMS[algorithm].plugin):
            given |= {"steps": NETWORK_STEPS}
        return train(algorithm, env, **given)

    return cut


def read_back(block):
    (path := Path(block.file)).parent.mkdir(exist_ok=True)
    path.write_text(block.text, encoding="utf-8")
    if "[[parts]]" in block.text:
        parse_lesson(path.stem, path.read_bytes())
    else:
        (read_toml if block.language == "toml" else read_environment)(path)


def run(line):
    """A command of the engine runs, unless its comment says that it takes minutes. Any other is only parsed."""
    words = shlex.split(line, comments=True)
    if words[:1] == ["rlcore"] and "takes minutes" not in line:
        assert cli.main([store.entries()[0].id if word == "ID" else word for word in words[1:]]) == 0, line
    elif words:
        parse(words)


class Parsed(Exception):
    pass


def parse(words):
    match words:
        case ["rlcore", *arguments]:
            options = cli._parse(arguments)
            for algorithm in filter(None, getattr(options, "algorithms", "").split(",")):
                preset_settings(algorithm, options.env)
        case ["rl-playground", *arguments]:
            parse_launcher(arguments)
        case ["make", target, *_]:
            assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE), words
        case ["python", "-m", module, *_]:
            assert find_spec(module), words
        case ["pip", "install", *_, wanted]:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
            assert wanted in [f".[{extra}]" for extra in extras] or (ROOT / wanted).exists(), words
        case ["streamlit", "run", script, *_]:
            assert (ROOT / script).exists(), words
        case ["torchrun", *arguments]:
            from torch.distributed.run import get_args_parser

            get_args_parser().parse_args(arguments)
        case _:
            pytest.fail(f"Nothing here checks {shlex.join(words)}")


def parse_launcher(arguments):
    """With its own parser, and without starting a server."""
    from rlui import launcher

    parse_args = argparse.ArgumentParser.parse_args

    def stop_after(parser, *_):
        raise Parsed(parse_args(parser, arguments))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(argparse.ArgumentParser, "parse_args", stop_after)
        with pytest.raises(Parsed):
            launcher.main()
