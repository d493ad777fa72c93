"""The commands and their options. Each imports its work when called, so `--help` is quick."""
