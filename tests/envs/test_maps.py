import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.files.maps import format_map
from rlcore.envs.files.reading import MAX_MAP_BYTES, parse_environment
from rlcore.storage.documents import from_document

ROWS = ("S.#.", ".XC.", "...G")


@pytest.mark.parametrize(
    "data",
    [
        b"S.#.\n.XC.\n...G",
        b"so#f\r\nohcf\r\nfffg\r\n",
        b"S.#.\r.XC.\r...G\r",
        b"\n\n  S . # .\n\n.\tX\tC\t.\n. . . G  \n\n",
        b"\xef\xbb\xbfS,.,#,.\n.;X;C;.\n,,,\n.,.,.,G,\n",
        b'"S",".","#","."\n".","X","C","."\n".",".",".","G"\n',
        "S\t.\t#\t.\r\n.\tX\tC\t.\r\n.\t.\t.\tG\r\n".encode("utf-16"),
        b"sep=;\nS;.;#;.\n.;X;C;.\n.;.;.;G",
        b",S,,.,#,.\n,.,,X,C,.\n,.,,.,.,G",
        b"My first maze\n\nS.#.\n.XC.\n...G",
        "# Labyrinthe d'été\nS.#.\n.XC.\n...G".encode("cp1252"),
        b'"SF#F", "FHCF", "FFFG"',
        b"desc = ['SF#F','FHCF','FFFG']",
        b'MAP = [\n    "SF#F", "FHCF",\n    "FFFG",\n]\n',
        b'[["S", ".", "#", "."], [".", "X", "C", "."], [".", ".", ".", "G"]]',
        b"[['S' 'F' '#' 'F']\n ['F' 'H' 'C' 'F']\n ['F' 'F' 'F' 'G']]",
        "“SF#F”, “FHCF”, “FFFG”".encode(),
        b"SF#F,FHCF,FFFG",
        b"S.#. .XC. ...G",
        b"|S.#.|\n|.XC.|\n|...G|",
        b"| S | . | # | . |\n|---|---|:-:|---|\n| . | X | C | . |\n| . | . | . | G |",
        b"S #.\n.XC.\n.  G",
        b"S. #.\n.X C.\n.. .G",
        b"# go\nS.#.\n.XC.\n...G",
        b'"3x4": ["SF#F", "FHCF", "FFFG"],',
        b'MAPS = {\n  "3x4": [\n    "SF#F",  # top\n    "FHCF", # 2nd of 3\n    "FFFG"\n  ],\n}',
    ],
)
def test_files_as_people_save_them(data):
    assert parse_environment(data).rows == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S...\n\n. ? . .\n...G", r"Line 3, column 3: '\?' is not a map letter"),
        ("..ab.\nS...\n...G", "Line 1, column 3: 'a'"),
        ("OTTOOO\nSOOOG\nOOOOO", "Line 1, column 2: 'T'"),
        ("S.G#S", r"cell \(0, 4\) could never finish"),
        ("Maze\nS...\n...G", "Line 1, column 1: 'M'"),
        ("S...\n...\n...G", "Line 2, column 4: this row has 3 cells, but the others have 4"),
        ("S.,.,.,.\n....\n...G", "Line 1, column 8: this row has 5 cells"),
        ("S,,,#\n,X,,G", "Line 1: cell 2 is empty"),
        ("S\t.\t.\nX\t\tG", "Line 2: cell 2 is empty"),
        ("S,,,,,G\n,,,,,\n#,,,,,#", "Line 1: cell 2 is empty"),
        ("S,G\n,\n#,#", "Line 2: cell 1 is empty"),
        (",S,.\n.,G,", "Line 1: cell 1 is empty"),
        ("S.|.G\n..|..\n....", r"Line 1, column 3: '\|' is not a map letter. A wall takes up a cell"),
        ("S . | . G\n. . . .", r"Line 1, column 5: '\|'"),
        ('"SFFF", "FFF", "FFFG"', "Line 1, column 13: this row has 3 cells"),
        ("SFF,FFF\nFFF,FFG", "Line 1: a cell holds 3 letters"),
        ("#####\n#S #\n# #G#\n#####", "Line 2, column 5: this row has 4 cells"),
        ("PK\x03\x04\x14\x00\x06\x00", "not a plain text file.*xlsx"),
        ("..\n.G", "no start"),
        ("S.\n..", "no goal"),
        ("S#G\nXC.", "No goal can be reached"),
        (" \n,,\n", "empty"),
        ("S" + "." * 99 + "G", "1×101; the limit is 100×100"),
        ("S\n" * 90_000, "far too large"),
        ("." * (MAX_MAP_BYTES + 1), "over 200 kB"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_environment(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "######\n#S # #\n#   G#\n######",
        "A little maze, by Ada\n\n  ######  \n  #S # #\n  #   G#\n  ######\n",
        "# # # # # #\n# S   #   #\n#       G #\n# # # # # #",
        '["######", "#S # #", "#   G#", "######"]',
    ],
)
def test_a_maze_drawn_with_spaces_has_them_as_open_cells(text):
    rows = ("######", "#S.#.#", "#...G#", "######")
    assert parse_environment(text.encode()).rows == rows
    document = {"world": "map", "grid": {"rows": text}, "arms": [{"algorithm": "sarsa"}]}
    assert from_document(document).grid.rows == rows


def test_an_empty_room_drawn_with_spaces():
    assert parse_environment(b"S   \n    \n   G").rows == ("S...", "....", "...G")


@pytest.mark.parametrize(("text", "rows"), [("SGX CCC", ("SGX", "CCC")), ("#S  G#", ("#S..G#",)), ("S . G", ("S.G",))])
def test_spaces_in_a_single_line(text, rows):
    assert parse_environment(text.encode()).rows == rows


def test_the_largest_map_trains_from_a_file(tmp_path):
    path = tmp_path / "large.txt"
    path.write_text("\n".join(["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"]))
    assert rlcore.solve(path, gamma=1).v[0] == pytest.approx(-198)
    assert rlcore.train("sarsa-lambda", str(path), episodes=3).q.shape == (1, 10_000, 4)


def test_the_default_budget_learns_a_large_map():
    rows = ["S" + "." * 39, *["." * 40] * 18, "#" * 30 + "." * 10, *["." * 40] * 19, "G" + "." * 39]
    assert (rlcore.train("q-learning", rlcore.Grid(rows=rows), seeds=3).evaluate(1) == -(39 + 2 * 30)).all()


def test_a_downloaded_cliff_is_the_cliff():
    assert parse_environment(format_map(ENVIRONMENTS["cliff"].grid).encode()) == ENVIRONMENTS["cliff"].grid


@given(st.binary(max_size=60) | st.text("SGXC#.ofh \n\r,;é", max_size=40).map(str.encode))
def test_any_bytes_give_a_map_that_round_trips_or_a_value_error(data):
    try:
        grid = parse_environment(data)
    except ValueError:
        return
    assert parse_environment(format_map(grid).encode()) == grid
