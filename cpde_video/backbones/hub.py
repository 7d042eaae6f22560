"""Weights from huggingface.co. Nothing is fetched once the files are here."""

import logging
import os
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_video.backbones.weights import FILES, TOKENIZER

logger = logging.getLogger(__name__)


def download(repository: str, has_text: bool, revision: str | None = None, megabytes: int | None = None) -> Path:
    """The folder that holds the repository's files."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    files = (*FILES, TOKENIZER) if has_text else FILES
    paths = [try_to_load_from_cache(repository, file, revision=revision) for file in files]
    if all(isinstance(path, str) for path in paths):
        return Path(str(paths[0])).parent
    # The hub read its environment when it was first imported, perhaps by timm. Its native downloader reads it later.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # A warning, so that Python callers see it too.
    logger.warning("Downloading %s%s from huggingface.co, once.", repository, f" ({megabytes} MB)" if megabytes else "")
    try:
        # This fails at once without a network, where a download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(repository, "model.safetensors", revision=revision))
        paths = [hf_hub_download(repository, file, revision=revision) for file in files]
    except Exception as error:  # the hub's client raises those of whichever HTTP library it uses
        by_hand = (
            f"copy {', '.join(files)} from https://huggingface.co/{repository}/tree/{revision or 'main'} "
            "into a folder and give that folder as the model."
        )
        cause = _cause(error, constants.HF_HUB_CACHE)
        raise CpdeError(f"The weights of {repository} are not on this machine, and {cause}, or {by_hand}") from error
    return Path(str(paths[0])).parent


def _cause(error: Exception, cache: str) -> str:
    """What went wrong, and the first thing to try."""
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return f"cannot be saved in {cache} ({error.strerror}). Name another folder in HF_HUB_CACHE"
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub does not give them as safetensors (HTTP {status}). Check the name"
    return f"cannot be downloaded ({type(error).__name__}). Connect once"
