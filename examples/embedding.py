"""An app that lets its users write queries over its data, and reach nothing else."""

import seqql

SESSIONS = [
    ["home", "search", "product", "cart", "pay"],
    ["home", "product", "cart", "pay"],
    ["search", "product", "help"],
    ["home", "search", "product", "cart", "help"],
]


def answer(connection: seqql.Connection, text: str, **params: object) -> None:
    try:
        print(connection.execute(text, params))
    except seqql.Error as error:
        print(f"refused: {error.reason}")


with seqql.connect(allow_files=False, timeout=60, max_patterns=100_000, memory_limit="1GB") as connection:
    connection.register("sessions", SESSIONS)
    answer(connection, "MINE MAXIMAL PATTERNS FROM sessions MATCHING _+ -> $goal HAVING support >= 2", goal="pay")
    answer(connection, "MINE PATTERNS FROM 'shop.csv'")
    answer(connection, "SET max_patterns = 1000000000")
