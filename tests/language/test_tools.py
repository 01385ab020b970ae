"""The formatter, completion, highlighting and start-up."""

import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.token import Keyword, Name

from seqql.errors import Error
from seqql.language.completion import can_go_on, expected_after
from seqql.language.lexer import SeqqlLexer
from seqql.language.script import check, formatted, last_token, statements
from seqql.language.tokens import scan

MINE = "MINE PATTERNS FROM t "
UNTIDY = """-- head


create table x as (mine closed patterns from 'a.csv'(object  a,time t) dimensions(g) -- trailing
-- own line
matching a-[gap<=2days,no b]->(c|order){2,3}~>(a,...)[spread<=1]->book[g=1]->!d+
define d as price>5 /* inside */ and x where avg(p)between -1 and 2
and length<3 having support>=1% order by support desc);;
select 1,
  2 -- end"""
TIDY = """-- head

CREATE TABLE x AS (
    MINE CLOSED PATTERNS
    FROM 'a.csv' (OBJECT a, TIME t)
    DIMENSIONS (g) -- trailing
    -- own line
    MATCHING a -[gap <= 2 days, NO b]-> (c | order){2,3} ~> (a, ...)[spread <= 1] -> book[g=1] -> !d+
    DEFINE d AS price>5 /* inside */ and x
    WHERE avg(p) BETWEEN -1 AND 2
        AND length < 3
    HAVING support >= 1%
    ORDER BY support DESC
);
select 1,
  2; -- end
"""
WORDS = [
    lexeme.text for lexeme in scan(TIDY.replace("price>5", "dear").replace("and x", "")) if lexeme.kind != "COMMENT"
]


def comments(text):
    return [lexeme.text for lexeme in scan(text) if lexeme.kind == "COMMENT"]


def test_layout():
    assert formatted(UNTIDY) == TIDY
    assert statements(UNTIDY) == statements(TIDY)


@settings(deadline=None, max_examples=50)
@given(st.data())
def test_formatting_keeps_comments_and_meaning_and_is_idempotent(data):
    spaces = st.sampled_from([" ", "\n", "\n\n\n", " -- a\n", "\r\n--b\r\n", " /* c\n */ ", "/*d*/"])
    text = "".join(word + data.draw(spaces) for word in WORDS)
    tidy = formatted(text)
    assert comments(tidy) == comments(text)
    assert statements(tidy) == statements(text)
    assert formatted(tidy) == tidy


@settings(deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(WORDS) - 1), st.sampled_from([*WORDS, "", "'", "$p", "x.y"])), max_size=3))
def test_damaged_text_gives_statements_or_an_error(changes):
    words = list(WORDS)
    for position, word in changes:
        words[position] = word
    text = " ".join(words)
    assert all(isinstance(error, Error) and error.place for error in check(text))
    assert "".join(value for _, _, value in SeqqlLexer().get_tokens_unprocessed(text)) == text


@pytest.mark.parametrize(
    ("text", "token"),
    [("", ""), ("SHOW TABLES; -- a", ";"), ("SHOW TABLES", "TABLES"), ("SELECT ';", "';"), ("SELECT 1 /* ;", "/* ;")],
)
def test_last_token(text, token):
    assert last_token(text) == token


@pytest.mark.parametrize("text", ["", "SHOW TABLES;", "exit", "SHOW TABLES; MINE PATERNS", MINE + "WHERE gap 2"])
def test_text_that_is_whole_or_past_saving_cannot_go_on(text):
    assert not can_go_on(text)


@pytest.mark.parametrize("text", [TIDY, "MATCH ALL NODES x:a, y:b FROM t WHERE 2 * abs(x.p) > y.p AND span < 2"])
def test_a_statement_can_go_on_after_any_token(text):
    ends = [lexeme.end for lexeme in scan(text) if lexeme.kind != "COMMENT" and lexeme.key != ";"]
    assert [text[:end] for end in ends if not can_go_on(text[:end])] == []


@pytest.mark.parametrize(
    ("text", "offered", "withheld", "names"),
    [
        ("SHOW TABLES; MI", "MINE", "FROM", set()),
        (MINE + "WHERE length <= 2 ", "COUNT BY", "MATCHING", set()),
        (MINE + "WHERE gap <= 2 ", "hours", "LAG", {"granularity"}),
        (MINE + "WHERE CONTAINS ", "UNDER", "IN", {"event"}),
        (MINE + "MATCHING a -> 'add to", "UNDER", "WHERE", {"event"}),
        (MINE + "(OBJECT ", "NONE", "TIME", {"column"}),
        (MINE + "ORDER BY ", "support", "lift", set()),
        ("MATCH a FROM t ", "LIMIT", "HAVING", set()),
    ],
)
def test_expected(text, offered, withheld, names):
    next_up = expected_after(text)
    assert offered in next_up.keywords
    assert withheld not in next_up.keywords
    assert next_up.names == names


def test_a_keyword_in_a_shape_is_highlighted_as_a_name():
    styles = [
        style for style, word in SeqqlLexer().get_tokens("MATCH order -> pay FROM t order BY 1") if word == "order"
    ]
    assert styles == [Name, Keyword]


def test_parsing_needs_no_cache_folder_and_no_heavy_library(tmp_path):
    (tmp_path / "file").touch()
    program = (
        "import sys; from seqql.language.script import statements;"
        "statements('MATCH ANY PATH x:a -> y:b FROM t');"
        "print({'numpy', 'numba', 'duckdb', 'networkx'} & set(sys.modules))"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "file" / "cache")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")
