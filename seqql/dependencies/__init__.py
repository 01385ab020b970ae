"""`MINE DEPENDENCIES`: multi-stream dependency detection (MSDD)."""
