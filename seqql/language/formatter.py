"""The standard layout of a script. It moves white space and capitalises keywords, and changes nothing else."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter

from lark import Token, Tree

from seqql.language.parser import StatementParser, is_keyword
from seqql.language.tokens import CLOSERS, OPENERS, Script, scan, split_statements

_INDENT = "    "
_TIGHT_AFTER = OPENERS | {"!", "-", ":"}
_TIGHT_BEFORE = CLOSERS | {",", ":", "%", "*", "+", "?", "{", "["}

_start = attrgetter("start")


@dataclass
class _Piece:
    """A token or a comment, its stretch of the script, and how it joins the piece before it."""

    text: str
    start: int
    end: int
    is_tight: bool = False
    starts_line: bool = False
    depth: int = 0
    comments_before: list[_Piece] = field(default_factory=list)


def laid_out(script: Script) -> str:
    tokens = [piece for lexemes in split_statements(script.text) for piece in _pieces(StatementParser(script, lexemes))]
    end = _Piece("", len(script.text), len(script.text), starts_line=True)
    tokens.append(end)
    for comment in (lexeme for lexeme in scan(script.text) if lexeme.kind == "COMMENT"):
        following = bisect_right(tokens, comment.start, key=_start)
        is_inside_sql = following > 0 and tokens[following - 1].end > comment.start
        if not is_inside_sql:
            tokens[following].comments_before.append(_Piece(comment.text.rstrip(), comment.start, comment.end))
    pieces = [(piece, token) for token in tokens for piece in (*token.comments_before, token)]
    joined = (_joint(script, before, piece, token) + piece.text for (before, _), (piece, token) in pairwise(pieces))
    return pieces[0][0].text + "".join(joined)


def _pieces(parser: StatementParser) -> list[_Piece]:
    tree = parser.parse()
    pieces = [_piece(token) for token in parser.tokens]
    for before, piece in pairwise(pieces):
        piece.is_tight = before.text in _TIGHT_AFTER or piece.text in _TIGHT_BEFORE
    pieces[0].starts_line = True
    for subtree in tree.iter_subtrees_topdown():
        _arrange(subtree, pieces)
    return [*pieces, _Piece(";", pieces[-1].end, pieces[-1].end, is_tight=True)]


def _piece(token: Token) -> _Piece:
    start = token.start_pos or 0
    return _Piece(token.upper() if is_keyword(token) else str(token), start, start + len(token))


def _arrange(tree: Tree[Token], pieces: list[_Piece]) -> None:
    def extent(subtree: Tree[Token]) -> range:
        return range(*(bisect_left(pieces, end, key=_start) for end in (subtree.meta.start_pos, subtree.meta.end_pos)))

    subtrees = [child for child in tree.children if isinstance(child, Tree)]
    match tree.data:
        case "copies" | "attribute" | "aggregate" | "qualified":
            for index in extent(tree)[1:]:
                pieces[index].is_tight = True
        case "rigid" | "elastic" | "implies" if subtrees:
            pieces[extent(tree)[-1]].is_tight = True
        case "clauses":
            for clause in subtrees:
                pieces[extent(clause)[0]].starts_line = True
        case "mine" | "match" | "dependencies":
            source = subtrees[-2]
            pieces[extent(source)[0] - 1].starts_line = True
            own = extent(tree)
            if own.start > 0 and pieces[own.start - 1].text == "(":
                pieces[own.start].starts_line = pieces[own.stop].starts_line = True
                for index in own:
                    pieces[index].depth += 1


def _joint(script: Script, before: _Piece, piece: _Piece, token: _Piece) -> str:
    """The white space before a piece, which is `token` or a comment before it."""
    breaks = script.text.count("\n", before.end, piece.start)
    is_comment, follows_comment = piece is not token, before.text.startswith(("--", "/*"))
    # The author's line breaks stay, except before a sign that belongs to the token before it.
    keeps_break = breaks > 0 and (is_comment or follows_comment or piece.text not in (",", ";"))
    if piece.starts_line or keeps_break or before.text.startswith("--"):
        has_blank_line = breaks > 1 and token.starts_line and piece.text != ""
        is_continuation = not token.starts_line and token.text != ")"
        return "\n" * (1 + has_blank_line) + _INDENT * (token.depth + is_continuation)
    return "" if piece.is_tight and not follows_comment else " "
