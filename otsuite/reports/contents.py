"""The descriptions of sections in a workbook's table of contents."""

from otio.documents import Document, Heading, Section
from otio.text import format_list
from otsuite.reports.sections import get_section_name

_DESCRIPTIONS_BY_NAME = {
    "summary": "The verdict",
    "grammar": "The grammar, and how well it fits",
    "grammars": "Each grammar",
    "tableaux": "Each input’s candidates, with their violations and the grammar’s choice",
    "arguments": "Which constraints must dominate which, and why",
    "necessity": "Which constraints are necessary",
    "mini-tableaux": "A tableau for each winner-loser pair that proves a ranking by itself",
    "steps": "How the result was reached, step by step",
    "fit": "A chart of the fit, its points, and the largest residuals",
    "predictions": "Each candidate’s observed proportion and predicted probability",
    "test-predictions": "The predictions for the test file",
    "ercs": "Every winner-loser pair, with the constraints that prefer each",
    "statistics": "The log likelihood, degrees of freedom and information criteria",
    "likelihood-ratio-tests": "Whether each constraint improves the fit significantly",
    "cross-validation": "The fit to inputs that were held out of training",
    "bootstrap": "Intervals for the weights, from resampled data",
    "learning": "The learning schedule and curves",
    "learning-curves": "Learning curves",
    "ranking-probabilities": "How often one constraint outranks another",
    "patterns": "Each pattern of outputs that some grammar generates",
    "possible-winners": "Which candidates win under some grammar",
    "t-order": "Which outputs imply which others",
    "errors": "Each error of the learner, and the demotion that it caused",
    "parses": "The parse that was assigned to each overt form",
    "exceptions": "The indexed constraints and their words",
    "licit-forms": "The forms that the grammar maps to themselves",
    "overgenerated-forms": "The unobserved forms that the grammar allows",
    "languages": "The result for each language",
    "runs": "The result of each run",
    "run-details": "The version, input file, constraint classes and settings",
}


def add_descriptions(document: Document) -> Document:
    """Describe each section that has no description, by its name or else by its headings."""
    sections = [
        section._replace(description=section.description or _describe_section(section))
        for section in document.sections
    ]
    return document._replace(sections=sections)


def _describe_section(section: Section) -> str:
    headings = [block.text for block in section.blocks if isinstance(block, Heading)]
    default = format_list(headings, 4) or section.title
    return _DESCRIPTIONS_BY_NAME.get(get_section_name(section), default)
