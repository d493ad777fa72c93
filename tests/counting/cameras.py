"""Cameras on loopback. Each frame's top left tells its number, as in `numbered`."""

import base64
import io
import itertools
import re
import socket
import socketserver
import struct
import threading
from contextlib import suppress

import av
import numpy as np
from PIL import Image

PASSWORD = "s3cret"
LOGIN = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()


class Camera(socketserver.ThreadingTCPServer):
    """Serves /mjpeg and /still.jpg over HTTP, and H.264 over RTSP. It shows `self.number`."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, port=0, number=1):
        super().__init__(("127.0.0.1", port), Connection)
        self.port, self.number, self.sent = self.server_address[1], number, 0
        self.stopped, self.stalls, self.recording = threading.Event(), False, b""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def url(self, kind="mjpeg", password=PASSWORD):
        scheme = "rtsp" if kind == "h264" else "http"
        return f"{scheme}://admin:{password}@127.0.0.1:{self.port}/{kind}?pwd={password}"

    def stop(self):
        self.stopped.set(), self.shutdown(), self.server_close()

    def frame(self):
        pixels = np.random.default_rng(0).integers(0, 255, (48, 160, 3), np.uint8)
        pixels[:, :32] = 4 * self.number
        return pixels

    def jpeg(self):
        Image.fromarray(self.frame()).save(content := io.BytesIO(), "JPEG")
        return content.getvalue()

    def ticks(self):
        while not self.stopped.wait(0.01):
            yield
            self.sent += 1


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while request := b"".join(itertools.takewhile(bytes.strip, self.rfile)).decode():
                if self.answer(request):
                    return

    def answer(self, request):
        """Whether the connection is done with."""
        method, path, protocol = request.split()[:3]

        def reply(*headers, body=b"", status="200 OK"):
            headers += (f"Content-Length: {len(body)}",) if body else ()
            lines = [f"{protocol} {status}", *re.findall(r"CSeq: \d+", request), *headers, "", ""]
            self.wfile.write("\r\n".join(lines).encode() + body)

        if LOGIN not in request:
            reply('WWW-Authenticate: Basic realm="camera"', status="401 Unauthorized")
            return method == "GET"
        if method == "DESCRIBE":
            reply(body=b"v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n")
        elif method == "SETUP":
            reply("Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        elif method == "PLAY":
            reply("Session: 1"), self.send_h264()
        elif path.startswith("/mjpeg"):
            reply("Content-Type: multipart/x-mixed-replace; boundary=next"), self.send_jpegs()
        elif path.startswith("/still"):
            reply("Content-Type: image/jpeg", body=self.server.jpeg())
        else:
            reply(body=self.server.recording)
        return method in ("GET", "PLAY")

    def send_jpegs(self):
        for _ in self.server.ticks():
            jpeg = self.server.jpeg()
            head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")
            if self.server.stalls:
                self.server.stalls = False
                self.server.stopped.wait()

    def send_h264(self):
        """RFC 6184's single NAL units, interleaved as in section 10.12 of RFC 2326."""
        encoder, sequence = av.CodecContext.create("libx264", "w"), itertools.count()
        encoder.width, encoder.height, encoder.pix_fmt = 160, 48, "yuv420p"
        encoder.options = {"tune": "zerolatency", "g": "8", "threads": "1", "qp": "25"}
        for index, _ in enumerate(self.server.ticks()):
            for packet in encoder.encode(av.VideoFrame.from_ndarray(self.server.frame())):
                for unit in bytes(packet).split(b"\0\0\1")[1:]:
                    rtp = struct.pack("!BBHII", 0x80, 96, next(sequence), 900 * index, 1) + unit
                    self.wfile.write(b"$\0" + struct.pack("!H", len(rtp)) + rtp)
