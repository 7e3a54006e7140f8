"""A person who agrees to whatever a link asks: it follows the redirects, on loopback only."""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

link = sys.argv[1]
while link:
    url = urlsplit(link)
    assert url.hostname in ("localhost", "127.0.0.1"), link
    connection = HTTPConnection("127.0.0.1", url.port)
    connection.request("GET", f"{url.path}?{url.query}")
    link = connection.getresponse().getheader("Location")
