"""Option formatting and label normalization."""

import pytest

from otio.text import format_option, normalize_label, use_shell_options, uses_shell_options


@pytest.mark.parametrize(
    ("arguments", "python_text", "shell_text"),
    [
        (["max_steps"], "max_steps=", "--max-steps"),
        (["noise", 0], "noise=0", "--noise 0"),
        (["basis", "mib"], "basis='mib'", "--basis mib"),
        (["force", True], "force=True", "--force"),
        (["bias", False], "bias=False", "--no-bias"),
        (["only", ["A", "B"]], "only=['A', 'B']", "--only A,B"),
    ],
)
def test_format_option_follows_context(arguments, python_text, shell_text):
    with use_shell_options():
        assert format_option(*arguments) == shell_text
    assert format_option(*arguments) == python_text


def test_use_shell_options_restores_state_after_error():
    with pytest.raises(KeyError), use_shell_options():
        raise KeyError
    assert not uses_shell_options()


def test_normalize_label_ignores_encoding_differences():
    assert normalize_label(" E\u0301\xa0a ") == "\xc9 a"
    assert normalize_label(" E\u0301\xa0a ", casefold=True) == "\xe9 a"
