"""Serve the playground, which shows how several tokenizers split a text, and the steps for one word."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from wholeword.formats.encoding.pieces import Piece
from wholeword_reports.views.figures import Cell, cell
from wholeword_service.dashboard.pages.choices import FormChoices
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.text_layout import Line, lay_out
from wholeword_service.schemas import EncodeRequest, ListQuery, Sampling, Tokenizer
from wholeword_service.schemas.common import MAX_PAGE_SIZE, RequestModel
from wholeword_service.tokenizers.encoding import encode
from wholeword_service.tokenizers.queries import explain_word, get_tokenizer, list_tokenizers
from wholeword_service.tokenizers.storing import open_tokenizer
from wholeword_service.web.dependencies import CallerScope

MAX_TOKENIZERS = 16
MAX_DRAWN_TOKENS = 3000

# These examples are model-written.
EXAMPLES = {
    "medical": "Started atorvastatin 40 mg and metformin for hyperlipidemia and type 2 diabetes mellitus. "
    "Platelets 92 × 10⁹/L; thrombocytopenia resolved after enoxaparin was stopped.",
    "legal": "The claim under 42 U.S.C. § 1983 is barred by res judicata. Notwithstanding the foregoing, the "
    "Indemnitee may petition for certiorari.",
    "multilingual": "The patient was discharged on Monday.\nमरीज़ को सोमवार को अस्पताल से छुट्टी मिली।\n"
    "خرج المريض من المستشفى يوم 12 مارس.\nผู้ป่วยออกจากโรงพยาบาลเมื่อวันจันทร์\n患者は月曜日に退院しました。",
}

router = page_router()


class PlaygroundRequest(RequestModel):
    tokenizers: list[str] = Field(max_length=MAX_TOKENIZERS)
    text: str
    sample: Sampling | None = None


@dataclass(frozen=True)
class Panel:
    """A panel shows how one tokenizer splits the text."""

    tokenizer: Tokenizer
    count: int
    against_first: Cell
    unknown: int
    drawn: list[Piece]
    lines: list[Line]
    is_sampled: bool


@router.get("/playground")
def playground_page(
    request: Request, scope: CallerScope, tokenizer: Annotated[list[str] | None, Query(max_length=64)] = None
) -> Response:
    tokenizers = list_tokenizers(scope, ListQuery(limit=MAX_PAGE_SIZE)).data
    known = {each.id: each for each in tokenizers}
    chosen = [
        known[each] for each in dict.fromkeys(tokenizer or _default_selection(tokenizers)) if each in known
    ]
    presets = [each.spec.preset for each in chosen if each.spec and each.spec.preset in EXAMPLES]
    return page(
        request,
        "pages/playground",
        choices=FormChoices(scope),
        chosen=[each.id for each in chosen[:MAX_TOKENIZERS]],
        examples=EXAMPLES,
        text=EXAMPLES[str(presets[0]) if presets else "medical"],
    )


def _default_selection(tokenizers: list[Tokenizer]) -> list[str]:
    """Select the newest trained tokenizer after its baselines, or else the two newest tokenizers."""
    for tokenizer in tokenizers:
        if tokenizer.contenders:
            return [*(each.tokenizer_id for each in tokenizer.contenders[1:]), tokenizer.id]
    return [tokenizer.id for tokenizer in tokenizers[:2]]


@router.post("/playground/encode")
def playground_segmentations(request: Request, scope: CallerScope, body: PlaygroundRequest) -> Response:
    panels: list[Panel] = []
    for tokenizer_id in body.tokenizers:
        can_sample = body.sample and open_tokenizer(scope, tokenizer_id).layout.kind in ("BPE", "Unigram")
        encoding = EncodeRequest(text=body.text, sample=body.sample if can_sample else None)
        tokens = encode(scope, tokenizer_id, encoding)
        count, unknown = len(tokens.ids), int((tokens.ids == tokens.tokenizer.layout.unknown_id).sum())
        # An unknown token shortens the text but is no gain, and a sampled segmentation is longer by design.
        is_comparable = not (unknown or (panels and panels[0].unknown) or body.sample)
        delta = cell(count, panels[0].count if panels else None, "count", "lower" if is_comparable else None)
        drawn = tokens.first_pieces(MAX_DRAWN_TOKENS)
        tokenizer = get_tokenizer(scope, tokenizer_id)
        panels.append(
            Panel(tokenizer, count, delta, unknown, drawn, lay_out(body.text, drawn), bool(can_sample))
        )
    return page(request, "fragments/segmentations", panels=panels, sample=body.sample)


@router.post("/playground/explain")
def playground_steps(request: Request, scope: CallerScope, body: PlaygroundRequest) -> Response:
    explained = [
        (get_tokenizer(scope, each), explain_word(scope, each, body.text)) for each in body.tokenizers
    ]
    return page(request, "fragments/steps", explained=explained, word=body.text)
