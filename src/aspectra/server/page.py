"""The page at `/`: one file, under a policy that lets it reach nothing but this server."""

import base64
import hashlib
import re
from importlib import resources

from fastapi.responses import HTMLResponse


def page() -> HTMLResponse:
    html = resources.files("aspectra.server").joinpath("page.html").read_text(encoding="utf-8")
    policy = [
        "default-src 'none'",
        "connect-src 'self'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    for tag, content in re.findall(r"<(script|style)>(.*?)</\1>", html, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        policy.append(f"{tag}-src 'sha256-{digest}'")
    return HTMLResponse(html, headers={"Content-Security-Policy": "; ".join(policy)})
