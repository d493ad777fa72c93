"""Pretrained encoders, from the Hugging Face hub or a folder."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import nn

from ..recipe import Encoder
from ..support.console import say
from ..support.errors import UserError
from ..support.files import file_digest

REPOSITORIES = {
    "dinov2-s": "timm/vit_small_patch14_dinov2.lvd142m",
    "vgg16": "timm/vgg16.tv_in1k",
    "vgg16-bn": "timm/vgg16_bn.tv_in1k",
    "vgg19": "timm/vgg19.tv_in1k",
}
PINNED = {  # the default revision, and how the SHA-256 of its weights starts
    REPOSITORIES["dinov2-s"]: ("4610ca143709d58a633b6397a74412c2c3842454", "04d27f3400d059fc"),
    REPOSITORIES["vgg16"]: ("b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", "57b026918159a6bf"),
    "timm/convnext_tiny.fb_in22k": ("342f2588bb2ea79d793d0712c9be16ec6ae0149a", "2b40f8d53b566a8c"),
}
FILE = "model.safetensors"


def load_pretrained(module: nn.Module, encoder: Encoder, folder: Path | None) -> None:
    """Fill `module` with the encoder's weights. The tiny encoders have none."""
    if encoder.name not in REPOSITORIES:
        return
    path = weights_file(encoder, folder)
    try:
        with safe_open(path, "pt") as file:
            module.load_state_dict({key: file.get_tensor(key) for key in module.state_dict()})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise UserError(f"{path}: not the {FILE} of {encoder.name} ({error})") from error


def weights_file(encoder: Encoder, folder: Path | None = None) -> Path:
    repository = REPOSITORIES.get(encoder.name, f"timm/{encoder.name}")
    pinned = None if encoder.revision else PINNED.get(repository)
    revision = pinned[0] if pinned else encoder.revision or "main"
    path = folder / FILE if folder else _download(repository, revision)
    if not path.is_file() or (pinned and file_digest(path) != pinned[1]):
        raise UserError(
            f"{path}: not the {FILE} of {repository} at revision {revision}. Fetch it again, or "
            "to train on other weights, give them a name in encoder.revision."
        )
    return path


def _download(repository: str, revision: str) -> Path:
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(repository, FILE, revision=revision), str):
        return Path(cached)
    url = hub.hf_hub_url(repository, FILE, revision=revision)
    try:
        hub.get_hf_file_metadata(url)  # fails at once where the download would keep retrying
        say(f"Downloading the encoder {repository}, once.")
        return Path(hub.hf_hub_download(repository, FILE, revision=revision))
    except Exception as error:  # the hub's HTTP client raises its own types
        advice = "Connect to the internet once"
        if isinstance(error, OSError) and error.errno:
            advice = (
                f"Make room in {hub.constants.HF_HUB_CACHE}, or set HF_HOME to a writable folder"
            )
        raise UserError(
            f"Cannot download the encoder ({error}). {advice}, or save {url} in a folder and name "
            "that folder with --encoder (or compute.encoder_folder)."
        ) from error
