"""Where live pictures come from, and a name for it that holds no password."""

import os
import re
import sys
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..support.errors import UserError

SCHEMES = ("rtsp", "rtsps", "http", "https")
CAMERA = re.compile(r"camera:([^@]+)|(/dev/(?:video\d+|v4l/.+))")
URL = re.compile(r"\s*\w[\w+.-]+:/|[^/:]+:.*@")  # also one that lost a slash, or its scheme


@dataclass(frozen=True)
class Address:
    name: str  # the only part that may be shown
    target: str = field(repr=False)  # as FFmpeg takes it
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)


def is_live(text: str) -> bool:
    return bool(CAMERA.fullmatch(text) or (URL.match(text) and not os.path.lexists(text)))


def parse_address(text: str) -> Address:
    camera = CAMERA.fullmatch(text)
    return _camera(text, camera[1] or camera[2]) if camera else _stream(text.strip())


def _camera(name: str, device: str) -> Address:
    if sys.platform == "darwin":  # FFmpeg's default of 29.97 frames a second is seldom offered
        return Address(name, device, "avfoundation", {"framerate": "30"})
    if sys.platform == "win32":
        return Address(name, f"video={device}", "dshow")
    return Address(name, f"/dev/video{device}" if device.isdigit() else device, "v4l2")


def _stream(url: str) -> Address:
    import ssl  # slow to import

    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in SCHEMES and parts.hostname and parts.port != 0
    except ValueError:  # its message would quote the address
        is_valid = False
    if not is_valid:
        raise UserError(
            "the live input's address is not understood. Write it as camera:0, or as "
            "rtsp://user:password@host/path with rtsp, rtsps, http or https. In a password, "
            "write / ? # as %2F %3F %23."
        )
    # Cameras also take passwords as parameters, in the query or in the path. An @ after the host
    # may be the true end of a password that holds a slash.
    host, path = parts.netloc.rpartition("@")[2], re.split(r"[^/]*[=&;:]", parts.path)[0]
    place = host + path if url.count("@") == parts.netloc.count("@") else "..."
    options = {
        "protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp,udp,crypto",  # no local files
        "rtsp_flags": "prefer_tcp",  # UDP loses packets, which smears frames
        "analyzeduration": "1",  # microseconds; by default FFmpeg first watches for 5 seconds
        "fpsprobesize": "0",
        "tls_verify": "1",
    }
    if parts.scheme.startswith("rtsp"):  # it describes its streams, so none needs probing
        options |= {"probesize": "32", "allowed_media_types": "video"}
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    target = parts.scheme + url[len(parts.scheme) :]  # FFmpeg knows schemes in lower case only
    return Address(f"{parts.scheme}://{place}", target, None, options)
