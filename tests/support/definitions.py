"""Writing definition files in tests, and the definitions of Lamont's footing systems."""

import otio

HEADINGS = ("kind", "name", "pattern", "replacement", "violates", "count", "output", "frequency")


def make_input(form, output="", frequency=""):
    return "input", form, "", "", "", "", output, str(frequency)


def make_class(name, members):
    return "class", name, members


def make_operation(pattern, replacement, violates=""):
    return "operation", f"{pattern} to {replacement}", pattern, replacement, violates


def make_constraint(name, pattern="", count=""):
    return "constraint", name, pattern, "", "", count


def write_definitions(directory, rows):
    path = directory / "definitions.txt"
    path.write_text("".join("\t".join(row) + "\n" for row in [HEADINGS, *rows]), "utf-8")
    return path


def read_definitions(directory, rows, **options):
    return otio.read(write_definitions(directory, rows), **options)


def list_violations(tableaux):
    """Return (candidate, violation counts) for each row."""
    return list(zip(tableaux.candidates, tableaux.compact_violations.tolist(), strict=True))


def build_footing_rows(is_directional):
    """Return the traditional or the directional system of Lamont (2022, Phonology 39)."""
    rows = [make_input("s" * length) for length in range(2, 10)]
    rows += [make_operation("s", "F"), make_operation("ss", "Tt"), make_operation("ss", "iI")]
    patterns = ["s", "iI|F", "Tt|F", "^s", "s$", "[^s]$", "[FtI][FTi]"]
    countings = ["left-to-right", "right-to-left"] if is_directional else [""]
    rows += [
        make_constraint(f"*{p} {count}".strip(), p, count) for p in patterns for count in countings
    ]
    rows.append(make_constraint("Hd(PrWd)", "^s+$"))
    if not is_directional:
        rows.append(make_constraint("AllFtL", ".+[FTi]", "spans"))
        rows.append(make_constraint("AllFtR", "[FtI].+", "spans"))
    return rows
