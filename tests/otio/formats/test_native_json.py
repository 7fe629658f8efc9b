"""The native JSON format."""

import pytest

import otio
from otio.formats import native_json
from support.paths import SAMPLES


def test_from_dict_rejects_later_version():
    data = native_json.to_dict(otio.read(SAMPLES / "nasals.txt")) | {"format_version": 2}
    with pytest.raises(otio.InputError, match="Update otsuite"):
        native_json.from_dict(data)
