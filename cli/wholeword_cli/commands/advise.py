"""Define `wholeword advise`."""

from typing import Annotated, Any

from typer import Argument, BadParameter

import wholeword
from wholeword.advice.spec import AdviceOptions
from wholeword.reading.options import ReadOptions
from wholeword_cli.arguments.flags import TermOptions, given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, DryRun, Name, Offline, OptionalUrl, Quiet, Wait
from wholeword_cli.display.advice import show_advice
from wholeword_cli.execution.local import local_run, reject_ids, run_dry


@with_flags(AdviceOptions, ReadOptions, TermOptions)
def advise(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="Try it on these files and folders, or with --url on a corpus id."),
    ],
    url: OptionalUrl = None,
    name: Name = None,
    wait: Wait = True,
    offline: Offline = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword advise notes.jsonl --model openai-community/gpt2
      wholeword advise contracts/ --terms terms.xlsx --tokens-per-month 2e9 --price 0.5

    For each model, it measures keeping the tokenizer, extending it, trimming it and training a new one like
    it. It recommends one of these, and writes nothing. A TOKENIZER is a file, a folder or a Hugging Face
    repository name.
    """
    fields = given_fields(flags)
    if dry_run:
        read = {name: it for name, it in fields.items() if name not in AdviceOptions.model_fields}
        lists = {name: fields.get(name) for name in ("glossary", "exclude")}
        run_dry(files, read | lists | {"evaluate_on": fields.get("general", [])}, as_json, quiet)
    elif url:
        from wholeword_cli.execution.remote import run_job

        run_job(
            url,
            lambda client, on_upload: client.advise(files, name=name, on_upload=on_upload, **fields),
            out=None,
            wait=wait,
            as_json=as_json,
            quiet=quiet,
        )
    elif name or not wait:
        raise BadParameter("it needs --url.", param_hint="--name" if name else "--no-wait")
    else:
        reject_ids([files, fields])
        with local_run(offline, quiet) as shared:
            advice = wholeword.advise(files, **shared, **fields)
        show_advice(advice, as_json)
