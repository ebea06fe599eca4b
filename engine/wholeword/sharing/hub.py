"""This module pushes files to a repository on the Hugging Face Hub, with this machine's login."""

from collections.abc import Mapping

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError, LocalTokenNotFoundError

from wholeword.errors import PublishError, WholewordError
from wholeword.formats.exports.bundle import FORMATS
from wholeword.formats.id_map import ID_MAP_FILE
from wholeword.output import CARD_FILE, MANIFEST_FILE, REPORT_FILE, SPARE_CARD_FILE

_MOST_NAMED = 8
_OUR_FILES = {ID_MAP_FILE, REPORT_FILE, *(name for each in FORMATS for name in each.files)}


def push_files(repository: str, files: Mapping[str, bytes], public: bool) -> tuple[str, list[str], list[str]]:
    """Push the files in one commit. Return the repository's address, the files' names there, and warnings."""
    api = HfApi()
    try:
        repository, present, warnings = _prepare(api, repository, public)
        # A model's own card is not ours to replace.
        if CARD_FILE in present and (MANIFEST_FILE not in present or SPARE_CARD_FILE in present):
            files = {SPARE_CARD_FILE if name == CARD_FILE else name: it for name, it in files.items()}
        # An earlier copy's `merges.txt` would still spell the entries that this copy leaves out.
        stale = (present & _OUR_FILES) - files.keys() if MANIFEST_FILE in present else set()
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, content) for name, content in sorted(files.items())),
            *map(CommitOperationDelete, sorted(stale)),
        ]
        api.create_commit(repository, operations, commit_message="Add a tokenizer from Wholeword")
    except WholewordError:
        raise
    except Exception as error:
        raise _failure(repository, error) from None
    if others := sorted(present - {*files, *stale, ".gitattributes"}):
        listed = ", ".join(others[:_MOST_NAMED]) + (" and others" if others[_MOST_NAMED:] else "")
        warnings.append(f"The repository also holds {listed}. They were neither checked nor changed.")
    if "tokenizer.json" in present:
        warnings.append("The repository's history keeps the earlier tokenizer, with every entry that it had.")
    return f"{api.endpoint}/{repository}", sorted(files), warnings


def _prepare(api: HfApi, repository: str, public: bool) -> tuple[str, set[str], list[str]]:
    """Create the repository if it is new. Return its full name, the files that it has, and warnings."""
    try:
        return api.create_repo(repository, private=not public).repo_id, set(), []
    except HfHubHTTPError as error:
        # A token that may write to one repository may lack the right to create any.
        if error.response.status_code not in (403, 409):
            raise
    repository = repository if "/" in repository else api.get_full_repo_name(repository)
    # The Hub ignores `private` for a repository that exists.
    existing = api.model_info(repository)
    if not (existing.private or public):
        raise PublishError(
            f"{repository} exists and is public, so nothing was pushed.",
            "Choose another name, make it private on the Hub, or allow it with `public`.",
        )
    stays_private = [f"{repository} was private, and stays so. Change that in its settings on the Hub."]
    present = {each.rfilename for each in existing.siblings or ()}
    return repository, present, stays_private if existing.private and public else []


def _failure(repository: str, error: Exception) -> PublishError:
    status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
    if status in (401, 403, 404) or isinstance(error, LocalTokenNotFoundError):
        return PublishError(
            f"Hugging Face refused to write to {repository} ({status or 'there is no login'}).",
            "Check the name. Run `hf auth login`, or set HF_TOKEN, with a token that may write to it.",
        )
    cause = f"it answered {status}" if status else type(error).__name__
    return PublishError(
        f"The tokenizer could not be pushed to the Hugging Face hub ({cause}).",
        "Check the network and try again.",
    )
