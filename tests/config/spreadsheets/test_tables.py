"""Tables of teachers and payoffs: separators, headers, names and encodings."""

import gzip
import re

import numpy as np
import pytest
from helpers import L_RI, capture_input_error, make_config, write_file
from hypothesis import given, settings
from hypothesis import strategies as st
from spreadsheet_helpers import (
    GAME,
    LOG_KEYS,
    NAMED,
    NAMES,
    ROWS,
    TRACE,
    get_error,
    load_section,
    read_table,
)

from lacli import InputError


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0.27,0.65,1\n0.35,0,0.29", []),
        ("27/100,13/20,TRUE\n7/20,false,0.29", []),
        ("# a b c\n0.27 0.65 1\n0.35 0 0.29", ["a", "b", "c"]),
        ("# rows: 2\n# columns: 3\n 0.27 0.65 1\n 0.35 0 0.29", []),
        (gzip.compress(NAMED.encode(), mtime=0), NAMES),
        ("0.27, 0.65, 1,\r\n\r\n0.35, 0, 0.29,\r\n,,,\r\n", []),
        ("0.27\t0.65\t1\r0.35\t0\t0.29\r", []),
        ("0,27;0,65;1\n0,35;0;0,29\n", []),
        ("sep=;\n0,27;0,65;1\n0,35;0;0,29\n", []),
        ('"0,27","0,65",1\n"0,35",0,"0,29"\n', []),
        ("27%;65,0 %;100%\n35%;0%;29\xa0%\n", []),
        ("1,2,3\n0.27,0.65,1\n0.35,0,0.29\n", []),
        ("0,1,2\n0.27,0.65,1\n0.35,0,0.29\n", []),
        (",0,1,2\n0,0.27,0.65,1\n1,0.35,0,0.29\n", []),
        ("Teacher,1,2,3\n1,0.27,0.65,1\n2,0.35,0,0.29\n", []),
        ("Teacher 1,0.27,0.65,1\nTeacher 2,0.35,0,0.29\n", []),
        ("Table 1, penalties\n\n0.27,0.65,1\n0.35,0,0.29\n", []),
        (",,,\n,Penalties of 1999,,\n,0.27,0.65,1\n,0.35,0,0.29\n", []),
        ("1.0,2.0,3.0\n0.27,0.65,1\n0.35,0,0.29\n", []),
        (NAMED.replace("Ann", "씸몸욉 쟤맘"), NAMES),
        ("# 1,0.27,0.65,1\nBo,0.35,0,0.29\n# a remark\n", []),
        (NAMED, NAMES),
        ('"a" "b" "c"\n"1" 0.27 0.65 1\n"2" 0.35 0 0.29\n', ["a", "b", "c"]),
        ("Two teachers\n0.27 0.65 1\n0.35 0 0.29\n", []),
        (NAMED.replace("Ann", ",p,p,p\nAnn"), NAMES),
        (NAMED.encode("utf-8-sig"), NAMES),
        (NAMED.encode("cp1252"), NAMES),
        (
            "Teacher\tÖl\tb, c\td\r\nAnn\t0,27\t0,65\t1\r\nBo\t0,35\t0\t0,29\r\n".encode("utf-16"),
            NAMES,
        ),
        ("Table I,,,\n,,,\n" + NAMED.replace("Teacher", ""), NAMES),
        (NAMED.replace("Teacher,", ""), NAMES),
        (
            "Action 1,Action 2,Action 3\n0.27,0.65,1\n0.35,0,0.29\n",
            ["Action 1", "Action 2", "Action 3"],
        ),
        ("Teacher,10,20,40\nAnn,0.27,0.65,1\nBo,0.35,0,0.29\n", ["10", "20", "40"]),
        ("Teacher,0.1,0.2,0.4\nAnn,0.27,0.65,1\nBo,0.35,0,0.29\n", ["0.1", "0.2", "0.4"]),
        ("Name,0.1,0.2,0.4\n7,0.27,0.65,1\n3,0.35,0,0.29\n", ["0.1", "0.2", "0.4"]),
        ("0.27,0.65,1,Ann\n0.35,0,0.29,Bo\n", []),
        ("a,b,c,Teacher\n0.27,0.65,1,1\n0.35,0,0.29,2\n", ["a", "b", "c"]),
        ("who,a,b,c,why\nAnn,0.27,0.65,1\nBo,0.35,0,0.29,new; 3\n", ["a", "b", "c"]),
        ("a,b,Notes,c\n0.27,0.65,was 0.3,1\n0.35,0,,0.29\n", ["a", "b", "c"]),
        ("Action,1,2,3\nAnn,0.27,0.65,1\nBo,0.35,0,0.29\n", []),
        ("Teacher,mean,min,max\nAnn,0.27,0.65,1\nBo,0.35,0,0.29\n", ["mean", "min", "max"]),
        ("2.7e-01 6.5e-01 1\n0.35  0 0.29\n", []),
        ("seed,1\n" + NAMED + "\nSource: our survey\n", NAMES),
    ],
)
def test_tables_exported_by_spreadsheets(content, names):
    assert read_table(content)[:2] == (ROWS, names)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,0,0\n0,1,1\n", [[1, 0, 0], [0, 1, 1]]),
        ("1,1\n0.5,0.2\n", [[1, 1], [0.5, 0.2]]),
        ("1,2\n0.5,0.2\n", [[0.5, 0.2]]),
        ("0.0,1.0\n0.5,0.2\n", [[0, 1], [0.5, 0.2]]),
        ("Teacher,a,b\n1,0.5,0.2\n", [[0.5, 0.2]]),
        ("Ann,0,0.5,0.2\nBo,1,0.1,0.3\n", [[0, 0.5, 0.2], [1, 0.1, 0.3]]),
        (",a,b\n0,0.5,0.2\n", [[0.5, 0.2]]),
        ("No action,a,b\n0,0.5,0.2\n", [[0, 0.5, 0.2]]),
        ("no,yes,maybe\n1,0.5,0.2\n0,0.1,0.3\n", [[1, 0.5, 0.2], [0, 0.1, 0.3]]),
        ("Expert,a,b\n1,0.5,0.2\n1,0.1,0.3\n", [[1, 0.5, 0.2], [1, 0.1, 0.3]]),
    ],
)
def test_integer_rows_are_teachers_unless_they_are_a_header(content, rows):
    assert read_table(content)[0] == rows


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,1\n0.5,0.2\n", "t.csv:1: this row could be a header or values; set `header: true`"),
        ("1,0.27,0.65\n2,0.35,0\n", "set `columns: [2, 3]` to leave it out"),
        ("who,1,2\n100,0.5,0.2\n", "column 1 ('who') could be values"),
        ("step,a,b\n0.27,0.65,1\n0.35,0,0.2\n", "`columns: [step, a, b]` to read it"),
        ("a,b,Total\n0.2,0.3,0.5\n", "`columns: [a, b]` to leave it out"),
        ("a,a,b\n0.2,0.3,0.5\n", "t.csv:1: 'a' heads 2 columns"),
        ("1,0.5,0.2\n", "column 1 could be values, or row numbers"),
        (",0.1,0.2\nAnn,0.5,0.2\n", "t.csv:1: this row could be a header or values"),
        ("Dose,0.1,0.2\nT1,0.5,0.2\nT2,0.1,0.3\n", "could be a header or values"),
        ("Dose,0.1,0.2\n1,0.5,0.2\n2,0.1,0.3\n", "could be a header or values"),
        ("none,0.1,0.2\n0.3,0.5,0.2\n", "set `header: true`"),
        ("run_id,0.1,0.2\nx,0.5,0.2\n", "could be a header or values"),
        ("when,0.1,0.2\n9:00,0.5,0.2\n", "could be a header or values"),
        ("arm,mean,sd\nA,0.5,0.1\nB,0.7,0.2\n", "'mean' suggests a row for each action"),
        ("server,rate,std dev\nA,0.5,0.1\nB,0.7,0.2\n", "'std dev' suggests a row for each"),
        ("Action,Ann,Bo\nleft,0.5,0.1\nright,0.7,0.2\n", "'Action' suggests a row for each"),
        ("arm 1,0.5,0.1\narm 2,0.7,0.2\n", "'arm 1' suggests a row for each action"),
        ("a,b\n" + "1,0\n1,1\n" * 250, "rows of zeros and ones, this could be a log"),
        ("1\n0\n" * 250, "kind: trace"),
        ("time,a,b\n9:00,0.5,0.1\n9:01,0.7,0.2\n", "a column headed 'time'"),
        ("Teacher,reward\nAnn,0.5\nBo,0.2\n", "give each action a column"),
        ("0.5\nO.2\n0.1\n", "t.csv:2: column 1: 'O.2'"),
        ("arm,mean\na,\nb,0.2\nc,0.5\n", "t.csv:2: column 2 is empty"),
        ("arm,mean\na,about 0.3\nb,0.2\nc,0.5\n", "t.csv:2: column 2: 'about 0.3'"),
        ("0.5,0.2,12 ms\n", "column 3: '12 ms'"),
        ("a,b,c\n0.5,0.2,#DIV/0!\n", "column 3: '#DIV/0!'"),
        ("3,0\n5,1\n", "scale: [worst, best]"),
        ("27,65,88\n0.1,0.2,0.3\n", "t.csv:1: column 1: 27 is not from 0 to 1"),
        ("0.27,O.65,0.88\n0.1,0.2,0.3\n", "t.csv:1: column 2: 'O.65' is not a number"),
        ("O.27,0.65,0.88\n", "column 1: 'O.27'"),
        ("about 0.27,0.65,0.88\n", "column 1: 'about 0.27'"),
        ("n/a,0.65,0.88\n0.1,0.2,0.3\n", "column 1: 'n/a'"),
        ("Teacher,x,y\nAnn,n/a,0.65\nBo,0.1,0.2\n", "t.csv:2: column 2: 'n/a'"),
        ("Teacher,x,y\nAnn,0.65,#DIV/0!\nBo,0.1,0.2\n", "t.csv:2: column 3: '#DIV/0!'"),
        ("0.27,,0.88\n0.1,0.2,0.3\n", "t.csv:1: column 2 is empty"),
        ("0.27\n0.1,0.2,0.3\n", "t.csv:1"),
        ("0.1,0.2,0.3\n0.1,0.2\n", "t.csv:2: column 3 is empty"),
        ("a,b,c\nAnn,,\n0.1,0.2\n0.1,0.2,0.3\n", "t.csv:2: column 1: 'Ann'"),
        ("0,27,0,65\n", "If the commas are decimal"),
        (NAMED + "Mean,0.31,0.32,0.64\n", "t.csv:4: 'Mean' could summarise the rows"),
        (b"PK\x03\x04\xff\x00\x81", "save it as CSV"),
        ("", "found no numbers"),
    ],
)
def test_an_ambiguous_or_invalid_table_is_reported(content, expected):
    assert expected in get_error(content)


def test_phases_whose_columns_are_in_another_order_are_rejected():
    write_file("a.csv", "x,y\n0.1,0.9\n"), write_file("b.csv", "y,x\n0.1,0.9\n")
    environment = {"phases": [{"reward": "a.csv"}, {"reward": "b.csv"}], "switching": {"every": 5}}
    assert "as before, in this order: x, y" in capture_input_error(make_config(environment, L_RI))


def test_payoffs_whose_labels_are_in_another_order_are_rejected():
    (
        write_file("a.csv", ",x,y\nup,0.1,0.9\ndown,0,1\n"),
        write_file("b.csv", ",y,x\nup,0.1,0.9\ndown,0,1\n"),
    )
    environment = {"kind": "game", "payoffs": ["a.csv", "b.csv"]}
    assert "as before, in this order: up, down; x, y" in capture_input_error(
        make_config(environment, L_RI)
    )


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0.7\n0.25\n1\n", []),
        ("mean\n0,7\n0,25\n1\n", []),
        ("arm,mean\n1,0.7\n2,0.25\n3,1\n", []),
        (",0\n0,0.7\n1,0.25\n2,1.0\n", []),
        ("a;0,7\nb;0,25\nc;1\n", ["a", "b", "c"]),
        ("reward,arm,remark\n70%,a,\n25%,b,new\n100%,c,\n", ["a", "b", "c"]),
    ],
)
def test_one_mean_a_line_is_one_teacher(content, names):
    assert read_table(content) == ([[0.7, 0.25, 1]], names, [])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("3,0\n5,1\n", ([[3, 0], [5, 1]], [], [])),
        ("0,1\n1,0\n", ([[0, 1], [1, 0]], [], [])),
        ("1,2\n2,-4\n", ([[1, 2], [2, -4]], [], [])),
        ("no,yes\n3,0\n5,1\n", ([[3, 0], [5, 1]], ["no", "yes"], [])),
        (",1,2\n1,3,0\n2,5,1\n", ([[3, 0], [5, 1]], [], [])),
        ("Action,C,D\nup,3,0\ndown,5,1\n", ([[3, 0], [5, 1]], ["C", "D"], ["up", "down"])),
        ("Action,10,20\n10,3,0\n30,5,1\n", ([[3, 0], [5, 1]], ["10", "20"], ["10", "30"])),
        ("1,200;0,5\n-3;1\n", ([[1.2, 0.5], [-3, 1]], [], [])),
        ("1.200;0,5\n3;1.234,5\n", ([[1200, 0.5], [3, 1234.5]], [], [])),
        ('"1,200",0.5\n3,"1,234,567"\n', ([[1200, 0.5], [3, 1234567]], [], [])),
        ("1 200;1'300\n3;4\n", ([[1200, 1300], [3, 4]], [], [])),
    ],
)
def test_payoffs_may_be_any_numbers(content, expected):
    assert read_table(content, **GAME) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2\n3,0\n5,1\n", "t.csv:1: this row could be a header or values"),
        ("1,3,0\n2,5,1\n", "set `columns: [2, 3]` to leave it out"),
        (",X,a,b\n1,1,3,0\n2,2,5,1\n3,3,4,2\n", "`columns: [a, b]` to leave it out"),
        ('"1,200",5\n3,4\n', "1,200 is ambiguous; set `decimal: point`"),
        ("1.200;5\n3;4\n", "1.200 is ambiguous"),
        ("3,inf\n5,1\n", "'inf' is not a number"),
        ('"3,3","0,5"\n"5,0","1,1"\n', "'3,3' could be one payoff or two"),
        ("3/3,1/5\n5/1,2/2\n", "'3/3' could be one payoff or two"),
        ("(3, 3);(0, 5)\n(5, 0);(1, 1)\n", "each cell holds two payoffs"),
        ("i,j,u,v\nC,C,3,3\nC,D,0,5\nD,C,5,0\nD,D,1,1\n", "`step_column: i`"),
        ("[[3 4 2]\n [5 1 2]]\n", "remove its brackets"),
        ('NFG 1 R "" { "A" "B" } { 2 2 }\n\n3 3 5 0 0 5 1 1\n', ".nfg format is not supported"),
    ],
)
def test_ambiguous_payoffs_are_rejected(content, expected):
    assert expected in get_error(content, **GAME)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1,2\n3,0\n5,1\n", {"header": True}, [[3, 0], [5, 1]]),
        ("1,2\n3,0\n5,1\n", {"header": False}, [[1, 2], [3, 0], [5, 1]]),
        ("1,3,0\n2,5,1\n", {"columns": [3, 2]}, [[0, 3], [1, 5]]),
        ("1,3,0\n2,5,1\n", {"columns": [1, 2, 3]}, [[1, 3, 0], [2, 5, 1]]),
        ("id,2,3\nx,3,0\ny,5,1\n", {"columns": [3, 2]}, [[0, 3], [1, 5]]),
        ("yes,no,n\n3,0,1\n5,1,2\n", {"columns": [False, True]}, [[0, 3], [1, 5]]),
        ("1,200;5\n3;4\n", {"decimal": "point"}, [[1200, 5], [3, 4]]),
        ("1,200;5\n3;4\n", {"decimal": "comma"}, [[1.2, 5], [3, 4]]),
        ("3,3;0,5\n5,0;1,1\n", {"decimal": "comma"}, [[3.3, 0.5], [5, 1.1]]),
    ],
)
def test_a_key_selects_the_reading(content, options, expected):
    path = write_file("game.csv", content)
    section = load_section({"kind": "game", "common": path, "scale": [0, 2000], **options})
    assert section["common"] == expected and not options.keys() & section.keys()


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"\n', {}),
        ("Dilemma, C, D\nC, 3 3, 0 5\nD, 5 0, 1 1\n", {}),
        ("C,D\n[3,3],[0,5]\n(5, 0),(1.0, 1.0)\n", {}),
        ("3,3 0,5\n5,0 1,1\n", {}),
        ("3,3;0,5\n5,0;1,1\n", {}),
        ("3/3\t0/5\n5/0\t1/1\n", {}),
        (
            "i,j,u,v\nC,C,3,3\nC,D,0,5\nD,C,5,0\nD,D,1,1\n",
            {"step_column": "i", "action_column": "j", "reward_column": ["u", "v"]},
        ),
    ],
)
def test_one_file_of_pairs_gives_both_players_payoffs(content, options):
    game = {"kind": "game", "payoffs": write_file("game.csv", content), "scale": [0, 5], **options}
    assert load_section(game)["payoffs"] == [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Łódź", "Kraków", "Gdańsk"], "cp1250"),
        (["Москва", "Казань", "Тверь"], "cp1251"),
        (["Genève", "København", "São Paulo"], "cp1252"),
        (["Öl", "Größe", "b"], "cp1252"),
        (["Łódź", "Тверь", "東京"], "utf-8"),
        (["Łódź", "Тверь", "東京"], "utf-16"),
    ],
)
@pytest.mark.parametrize("row_count", [1, 3000])
def test_names_are_decoded(names, encoding, row_count):
    content = ";".join(names) + "\r\n" + "0,1;0,2;0,3\r\n" * row_count
    assert read_table(content.encode(encoding), **TRACE)[1] == names


CELLS = st.sampled_from(["", "0", "1", "2", "0.5", "1,200", "a", "step", "# x", '"', "(1,2)", "-"])


@settings(max_examples=300)
@given(
    st.lists(st.lists(CELLS, max_size=4), max_size=5),
    st.sampled_from(",; "),
    st.sampled_from([{}, GAME, TRACE, GAME | {"expects_pairs": True}]),
    st.sampled_from(
        [{}, {"header": True}, {"columns": [2, 1]}, dict(zip(LOG_KEYS, (1, 2, 3), strict=True))]
    ),
)
def test_any_text_is_read_or_rejected(rows, separator, table_options, key_options):
    try:
        values = read_table("\n".join(map(separator.join, rows)), **table_options, **key_options)[0]
    except InputError as error:
        assert re.match(r"t\.csv(:\d+)?: ", str(error))
    else:
        assert np.size(values) and np.isfinite(values).all()
