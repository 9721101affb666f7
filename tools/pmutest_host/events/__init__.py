"""Event names and event lists, from libpfm4 and from the vendors' files."""
