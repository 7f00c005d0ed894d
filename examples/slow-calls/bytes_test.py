"""Has zeep call the example's service through a tap, and compares the bytes at both ends.

It prints the service's URL, reads the tap's from stdin, and prints a line for each call.
"""

import codecs
import email
import gzip
import threading
from typing import Any

import service
from zeep import Client, Transport
from zeep.exceptions import Fault

ATTACHMENT = bytes(range(256)) * 400
at_service: list[bytes] = []
at_client: list[bytes] = []


def pack(packing: str, content_type: str, envelope: bytes) -> tuple[str, bytes]:
    if packing == "BOM":
        return content_type, codecs.BOM_UTF8 + envelope
    if packing == "UTF-16":
        return content_type.replace("utf-8", "utf-16"), envelope.decode().replace("utf-8", "utf-16").encode("utf-16")
    if packing == "gzip":
        return content_type, gzip.compress(envelope)
    if packing == "multipart":
        root = f"--edge\r\nContent-Type: {content_type}\r\nContent-ID: <root>\r\n\r\n".encode() + envelope
        rest = b"\r\n--edge\r\nContent-Type: application/octet-stream\r\nContent-ID: <more>\r\n\r\n" + ATTACHMENT
        return 'multipart/related; boundary=edge; start="<root>"', root + rest + b"\r\n--edge--\r\n"
    return content_type, envelope


def unpack(packing: str, content_type: str, body: bytes) -> bytes:
    if packing == "multipart":
        _, root, _ = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).walk()
        return str(root.get_payload()).encode()
    return gzip.decompress(body) if packing == "gzip" else body


class Witness(service.Orders):
    def do_POST(self) -> None:
        packing, request = self.headers["Packing"], self.rfile.read(int(self.headers["Content-Length"]))
        status, content_type, envelope = service.answer(unpack(packing, self.headers["Content-Type"], request))
        content_type, response = pack(packing, content_type, envelope)
        at_service[:] = request, response
        self.reply(status, content_type, response, "gzip" if packing == "gzip" else "")


class Packer(Transport):
    packing = ""

    def load(self, url: str) -> Any:
        assert url.startswith(tap), f"{url} goes round the tap"
        return super().load(url)  # type: ignore[no-untyped-call]

    def post(self, address: str, message: bytes, headers: dict[str, str]) -> Any:
        assert address == tap, f"{address} goes round the tap"
        headers["Content-Type"], request = pack(self.packing, headers["Content-Type"], message)
        headers["Packing"] = self.packing
        if self.packing == "gzip":
            headers["Content-Encoding"] = "gzip"
        response = self.session.post(address, data=request, headers=headers, stream=True)
        raw = response.raw.read(decode_content=False)
        at_client[:] = request, raw
        response._content = gzip.decompress(raw) if self.packing == "gzip" else raw
        return response


threading.Thread(target=service.listen(Witness, 0).serve_forever, daemon=True).start()
tap = input()
packer = Packer()  # type: ignore[no-untyped-call]
client = Client(tap + "?wsdl", transport=packer)  # type: ignore[no-untyped-call]
for port in "Soap11", "Soap12":
    for packer.packing in "plain", "BOM", "UTF-16", "gzip", "multipart":
        for item in "pen", "moon":
            at_service.clear()
            try:
                reply = client.bind("Orders", port).Order("Zoë <&>", item)
            except Fault as fault:
                reply = fault.message
            reply = getattr(reply, "root", reply)  # zeep wraps a result that has attachments
            print(port, packer.packing, reply, "same" if at_client == at_service else "DIFFERENT")
