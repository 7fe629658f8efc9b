"""The reports of `--otsoft-files`, against reports that OTSoft 2.7 wrote."""

import re

import pytest

from support.external import get_shared_path, load_golden_cases
from support.otsoft_files import OtsoftOutput, parse_report


@pytest.fixture
def output(tmp_path):
    return OtsoftOutput(tmp_path / "out")


def iter_golden_reports(*algorithms):
    """Yield each case, its command-line arguments (input file first) and OTSoft's sections."""
    for case in load_golden_cases(*algorithms):
        if case["produced_by"] == "OTSoft 2.7":
            arguments = [get_shared_path(f"otsoft_golden/{case['input_file']}"), "--force"]
            if case["apriori_file"]:
                arguments += ["--apriori", get_shared_path(f"otsoft_golden/{case['apriori_file']}")]
            text = get_shared_path(f"otsoft_golden/{case['output_file']}").read_text("cp1252")
            yield case, arguments, parse_report(text.splitlines())


def drop_lines_before(pattern, lines):
    start = next(index for index, line in enumerate(lines) if re.match(pattern, line))
    return lines[start:]


def extract_ranking_data(heading, lines):
    """Return the content of a ranking report's section, without its prose."""
    if "Status" in heading:
        matches = [re.match(r" +\S+ +(Necessary|Not necessary( \(but)?)", line) for line in lines]
        joint_removability = re.findall("will (still|NOT) work", " ".join(lines))[-1:]
        return [match[0] for match in matches if match], joint_removability
    if "Tableaux" in heading:
        return drop_lines_before("/", lines)
    return drop_lines_before(" ", lines), lines[0].startswith("A ranking was found")


def extract_typology_tokens(lines, start_pattern):
    """Return the tokens of tables, without prose and without the markers that OTSoft misplaces."""
    return [
        re.sub(r"(?<!-)>|\(actual\)", "", line).split()
        for line in drop_lines_before(start_pattern, lines)
        if not re.match(r"For a tabbed|\(output|Nothing is implicated by|\S.*\.\s*$", line)
    ]


def extract_prose_six_grams(sections):
    bodies = [lines for heading, lines in sections.items() if heading != "title"]
    prose = [line for lines in bodies for line in lines if re.search(r"( [a-z]+){4}", line)]
    words = re.findall(r"[a-z]+", " ".join(prose).lower())
    return {tuple(words[start : start + 6]) for start in range(len(words) - 5)}


def get_summary(sections):
    return next(lines for heading, lines in sections.items() if "Summary" in heading)


def test_ranking_report_matches_otsoft(output):
    compared_count = 0
    for case, arguments, expected in iter_golden_reports("rcd", "bcd", "lfcd"):
        if case["trust"] != "right" and case["id"] != "TinyIllustrativeFile_rcd_apriori":
            continue
        if "mib" in case["output_file"]:
            arguments += ["--basis", "mib"]
        if "specific" in case["output_file"]:
            arguments.append("--specific")
        output.run_command("learn", case["algorithm"], *arguments)
        actual = output.read_report(arguments[0].stem)
        assert list(actual)[: len(expected)] == list(expected)
        assert actual["title"] == expected.pop("title")
        for heading, lines in expected.items():
            if "Status" in heading and case["apriori_file"]:
                continue  # OTSoft's necessity analysis is wrong with a priori rankings
            expected_data = extract_ranking_data(heading, lines)
            assert extract_ranking_data(heading, actual[heading]) == expected_data, case["id"]
        compared_count += 1
    assert compared_count == 14


def test_typology_files_match_otsoft(output):
    start_patterns = {
        "Constraints": " ",
        "Summary": " ",
        "Winners": "/",
        "T-orders": "If",
        "Listing": "",
    }
    reports = list(iter_golden_reports("factorial_typology"))
    assert len(reports) == 5
    for case, arguments, expected in reports:
        if case["options"]["include_full_listing"]:
            arguments.append("--grammars")
        output.run_command("typology", *arguments)
        stem = arguments[0].stem
        actual = output.read_report(stem)
        assert list(actual) == list(expected)
        for heading in expected:
            for keyword, start_pattern in start_patterns.items():
                if keyword in heading:
                    expected_tokens = extract_typology_tokens(expected[heading], start_pattern)
                    assert (
                        extract_typology_tokens(actual[heading], start_pattern) == expected_tokens
                    )
        summary, expected_summary = get_summary(actual), get_summary(expected)
        for count_pattern in r"possible grammars is (\d+)", r"(\d+) different output patterns":
            expected_count = re.search(count_pattern, str(expected_summary))[1]
            assert re.search(count_pattern, str(summary))[1] == expected_count

        corrected_case = case if case["trust"] == "right" else case | case["trust"]["right"]
        marked_mappings = {
            (line.split()[0], candidate)
            for line in summary
            if line.startswith("/")
            for candidate in re.findall(r">(\S+)", line)
        }
        winners = corrected_case["marked_as_winner"]
        assert marked_mappings == {(f"/{label}/", winner) for label, winner in winners.items()}
        header, *patterns = output.read_rows(f"{stem}FTSum.txt")
        assert header == [f"/{label}/" for label in case["inputs"]]
        assert patterns == case["patterns"]
        _, *t_order_rows = output.read_rows(f"{stem}TOrder.txt")
        assert [row for row in t_order_rows if len(row) == 4] == case["t_order"]


def test_maxent_report_matches_otsoft(output):
    ((_, arguments, expected),) = iter_golden_reports("maxent")
    output.run_command("learn", "maxent", *arguments, "--sigma", 1e-5)  # OTSoft's weights were 0
    actual = output.read_report()
    assert actual["title"] == expected.pop("title")
    for heading, lines in expected.items():
        expected_tokens = [line.split() for line in lines if not line.startswith("Learning time")]
        assert [line.split() for line in actual[heading]] == expected_tokens


def test_report_prose_shares_no_six_gram_with_otsoft(output):
    six_grams, otsoft_six_grams = set(), set()
    for case, arguments, otsoft_report in iter_golden_reports("rcd", "factorial_typology"):
        command = ["learn", "rcd"] if case["algorithm"] == "rcd" else ["typology", "--grammars"]
        output.run_command(*command, *arguments)
        six_grams |= extract_prose_six_grams(output.read_report(arguments[0].stem))
        otsoft_six_grams |= extract_prose_six_grams(otsoft_report)
    assert len(six_grams) > 100
    assert not six_grams & otsoft_six_grams
