import pytest

ENCODERS = {
    "tabs": lambda text: text.encode(),
    "excel": lambda text: text.replace("\t", ",").replace("\n", "\r\n").encode("utf-8-sig"),
    "german": lambda text: text.replace("\t", ";").replace(".", ",").encode(),
    "titled": lambda text: ("My file\n\n" + text.replace("\t", " \t ") + "\t\n").encode("utf-16"),
}


@pytest.fixture(params=ENCODERS)
def write_side_file(request, tmp_path):
    """A function that saves tab-delimited text in each dialect, and returns the path."""

    def write_side_file(text):
        path = tmp_path / "side"
        path.write_bytes(ENCODERS[request.param](text))
        return path

    return write_side_file
