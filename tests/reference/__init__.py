"""A slow, literal reading of the language, for tiny logs. It shares no code with seqql.

Each part of a query is a small object that prints itself as query text and says what it means. Answers come from
listing every occurrence and counting them.
"""
