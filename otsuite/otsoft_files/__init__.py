"""Output under OTSoft 2.7's file names and in its layouts, for scripts that parse those files.

A file's name is the input's stem followed by a fixed *suffix*, such as "DraftOutput.txt".
"""
