"""The Lark grammar of the language, installed as package data."""
