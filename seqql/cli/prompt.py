"""The line editor: highlighting, history, completion, and Enter that waits for a whole statement."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer

from seqql.cli.completion import QueryCompleter
from seqql.language.lexer import SeqqlLexer
from seqql.session.connection import Connection


def typed_inputs(connection: Connection, is_ready: Callable[[str], bool]) -> Iterator[str]:
    keys = KeyBindings()

    @keys.add("enter")
    def run_or_go_on(press: KeyPressEvent) -> None:
        buffer = press.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_ready(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline()

    session: PromptSession[str] = PromptSession(
        "seqql> ",
        prompt_continuation="   ... ",
        multiline=True,
        key_bindings=keys,
        lexer=PygmentsLexer(SeqqlLexer),
        history=_history(),
        completer=QueryCompleter(connection),
        complete_while_typing=False,
    )
    while True:
        try:
            yield session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _history() -> History:
    path = user_state_path("seqql") / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
