"""Write the sample `violations.csv`, and simulate `simulated_responses.csv` from it.

No person gave these responses. They are drawn from the mixed-effects MaxEnt grammar below.
"""

import csv
from pathlib import Path

import numpy as np

WEIGHTS = {"*Complex": 4.5, "Dep": 2.5, "Contig-ST": 2.6, "Contig-TR": 0.3, "SyllCon": 1.2}
DEP_SD = 0.9
"""The standard deviation of the participants' offsets to the weight of Dep."""
COMPLEX_SLOPE = -0.25
"""The change in the weight of *Complex per year of exposure to a language with clusters."""
PARTICIPANT_COUNT, BLOCK_COUNT = 24, 3
INPUTS = ("spa", "sti", "sku", "sto", "pla", "tri", "kru", "blo", "sa", "pu")
CONSTRAINTS = ("*Complex", "Dep", "Contig", "Contig-ST", "Contig-TR", "SyllCon")


def list_candidates(word: str) -> dict[str, list[str]]:
    """Return the constraints violated by the faithful form, by prothesis and by anaptyxis."""
    if len(word) == 2:  # a control item, with no cluster
        return {word: [], f"e{word}": ["Dep"]}
    is_falling = word.startswith("s")
    return {
        word: ["*Complex"],
        f"e{word}": ["Dep"] if is_falling else ["Dep", "SyllCon"],
        f"{word[0]}e{word[1:]}": ["Dep", "Contig", "Contig-ST" if is_falling else "Contig-TR"],
    }


def simulate_responses(seed: int) -> list[list[object]]:
    """Draw each participant's exposure and offset, then one response per block and input."""
    generator = np.random.default_rng(seed)
    rows: list[list[object]] = []
    for participant in range(1, PARTICIPANT_COUNT + 1):
        exposure = int(generator.integers(0, 9))
        weights = dict(WEIGHTS)
        weights["*Complex"] += COMPLEX_SLOPE * exposure
        weights["Dep"] += generator.normal(0, DEP_SD)
        for word in INPUTS * BLOCK_COUNT:
            candidates = list_candidates(word)
            penalties = [sum(weights.get(name, 0) for name in row) for row in candidates.values()]
            scores = np.exp(-np.array(penalties))
            response = generator.choice(list(candidates), p=scores / scores.sum())
            rows.append([f"sim{participant:02}", exposure, word, response])
    return rows


def write_table(name: str, headings: list[str], rows: list[list[object]]) -> None:
    with Path(__file__).with_name(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([headings, *rows])


if __name__ == "__main__":
    violation_rows: list[list[object]] = [
        [word, candidate, *map(violated.count, CONSTRAINTS)]
        for word in INPUTS
        for candidate, violated in list_candidates(word).items()
    ]
    write_table("violations.csv", ["input", "candidate", *CONSTRAINTS], violation_rows)
    response_headings = ["participant", "exposure", "input", "response"]
    write_table("simulated_responses.csv", response_headings, simulate_responses(seed=1))
