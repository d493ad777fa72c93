"""Pretrained encoders, from the Hugging Face hub or a folder."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import nn

from ..support.errors import UserError
from ..support.progress import say

REPOSITORIES = {
    "dinov2-s": "timm/vit_small_patch14_dinov2.lvd142m",
    "vgg16": "timm/vgg16.tv_in1k",
    "vgg16-bn": "timm/vgg16_bn.tv_in1k",
    "vgg19": "timm/vgg19.tv_in1k",
}
FILE = "model.safetensors"


def load_pretrained(encoder: nn.Module, name: str, folder: Path | None) -> None:
    """Fill `encoder` with the named weights. The tiny encoders have none."""
    if name not in REPOSITORIES:
        return
    path = folder / FILE if folder else download(name)
    try:
        with safe_open(path, "pt") as file:
            encoder.load_state_dict({key: file.get_tensor(key) for key in encoder.state_dict()})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise UserError(f"{path}: not the {FILE} of {REPOSITORIES[name]} ({error})") from error


def download(name: str) -> Path:
    import huggingface_hub as hub

    repository = REPOSITORIES[name]
    if isinstance(cached := hub.try_to_load_from_cache(repository, FILE), str):
        return Path(cached)
    url = hub.hf_hub_url(repository, FILE)
    try:
        hub.get_hf_file_metadata(url)  # fails at once where the download would keep retrying
        say(f"Downloading the encoder {repository}, once.")
        return Path(hub.hf_hub_download(repository, FILE))
    except Exception as error:  # the hub's HTTP client raises its own types
        raise UserError(
            f"Cannot download the encoder ({error}). Connect to the internet once, or save {url} "
            "in a folder and name that folder with --encoder (or compute.encoder_folder)."
        ) from error
