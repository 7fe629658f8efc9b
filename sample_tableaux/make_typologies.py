"""Regenerate azba.txt and voice_aspiration.txt: the typologies of Magri's David defeats Goliath."""

import itertools
import re
from pathlib import Path

import otio

SEGMENT = re.compile(r".h?")  # "h" marks aspiration


def make_gen(*segment_classes):
    """Return a GEN that replaces a form's one segment of each class by any member of that class."""

    def generate_candidates(form):
        for replacements in itertools.product(*segment_classes):
            substitutions = {
                segment: replacement
                for members, replacement in zip(segment_classes, replacements, strict=True)
                for segment in members
            }
            yield "".join(substitutions.get(segment, segment) for segment in SEGMENT.findall(form))

    return generate_candidates


def make_ident(segments_with_feature, before=None):
    """Return an Ident constraint; with `before`, only for segments that precede that segment."""

    def count_violations(form, candidate):
        underlying, surface = SEGMENT.findall(form), SEGMENT.findall(candidate)
        return sum(
            (old in segments_with_feature) != (new in segments_with_feature)
            for old, new, following in zip(underlying, surface, [*surface[1:], ""], strict=True)
            if before is None or following == before
        )

    return count_violations


def build_azba():
    """Build the voicing typology of Prince & Tesar (2004), after Lombardi (1999)."""
    forms = "pa ba ap ab sa za as az apsa apza absa abza aspa azpa asba azba"
    constraints = {
        "Ident(stop voice)": make_ident({"b"}),
        "Ident(fric voice)": make_ident({"z"}),
        "Ident(stop voice)/_V": make_ident({"b"}, before="a"),
        "Ident(fric voice)/_V": make_ident({"z"}, before="a"),
        "*VoicedStop": "b",
        "*VoicedFric": "z",
        "Agree(voice)": "[ps][bz]|[bz][ps]",
    }
    return otio.build(forms.split(), make_gen(["p", "b"], ["s", "z"]), constraints)


def build_voice_aspiration():
    """Build the voicing and aspiration typology of Hayes (2004)."""
    stops, voiced, aspirated = ["t", "d", "th", "dh"], {"d", "dh"}, {"th", "dh"}
    forms = [frame.format(stop) for frame in ("{}a", "a{}", "a{}a") for stop in stops]
    constraints = {
        "Ident(voice)": make_ident(voiced),
        "Ident(asp)": make_ident(aspirated),
        "Ident(voice)/_V": make_ident(voiced, before="a"),
        "Ident(asp)/_V": make_ident(aspirated, before="a"),
        "*Voiced": "d",
        "*V[-voice]V": "ath?a",
        "*Aspirated": "h",
        "*Breathy": "dh",
    }
    return otio.build(forms, make_gen(stops), constraints)


if __name__ == "__main__":
    directory = Path(__file__).parent
    otio.write(build_azba(), directory / "azba.txt", force=True)
    otio.write(build_voice_aspiration(), directory / "voice_aspiration.txt", force=True)
