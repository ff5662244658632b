"""Voila, narrowed to one page that needs a token and nothing from outside."""

from __future__ import annotations

import hashlib
import logging
import os
import re
import secrets
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from jupyter_server.auth.identity import PasswordIdentityProvider
from jupyter_server.base.handlers import FileFindHandler, JupyterHandler, Template404
from tornado.httpserver import HTTPServer
from tornado.web import Application, RedirectHandler, RequestHandler, authenticated
from traitlets.config import Config
from voila.app import Voila
from voila.configuration import VoilaConfiguration
from voila.static_file_handler import AllowListFileHandler
from voila.tornado.handler import TornadoVoilaHandler

from .forking import KernelParent
from .kernels import kernel_config, kernel_of_request, visitor_of_request

TEMPLATE_FOLDER = Path(__file__).parent / "template"

# Room for a 200 MB upload, even as base64 text.
LARGEST_MESSAGE_BYTES = 300 * 2**20

# Whatever else is installed would slow the page down, and might call out.
BROWSER_EXTENSIONS = [
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
    "anywidget",
    "bqplot",
    "bqscales",
]


class PageHandler(TornadoVoilaHandler):
    """Renders the page, and ends its kernel if the visitor left before it arrived."""

    abandoned = False

    async def get(self, path: str | None = None) -> None:
        self.xsrf_token  # noqa: B018  Reading it sets the cookie that the page's shutdown request needs.
        # What tells one browser's studies from another's.
        visitor = self.get_cookie("ufa-visitor") or ""
        visitor = visitor if re.fullmatch("[0-9a-f]{32}", visitor) else secrets.token_hex(16)
        self.set_cookie(
            "ufa-visitor", visitor, path=self.base_url, expires_days=400, httponly=True, samesite="Lax"
        )
        visitor_of_request.set(visitor)
        with self.kernel_manager.loading_page() as kernel_id:
            await super().get()
        if self.abandoned:
            await self.kernel_manager.shutdown_kernel(kernel_id)

    def on_connection_close(self) -> None:
        self.abandoned = True


class AliveHandler(JupyterHandler):
    """Tells a page that hears nothing whether its kernel is still there."""

    @authenticated
    async def get(self, kernel_id: str) -> None:
        kernels = self.kernel_manager
        self.set_header("Cache-Control", "no-store")
        self.write({"alive": kernel_id in kernels and await kernels.get_kernel(kernel_id).is_alive()})  # type: ignore[misc]


class ExtensionHandler(FileFindHandler):
    """Lets the browser keep extension files that have a hash of their content in their name."""

    def set_headers(self) -> None:
        super().set_headers()
        if re.search(r"\.[0-9a-f]{8,}\.js$", self.request.path):
            self.set_header("Cache-Control", "private, max-age=31536000, immutable")


class TokenLogin(PasswordIdentityProvider):
    """Works behind another Jupyter server, as on Binder, whose own token and cookie arrive here too."""

    def get_token(self, handler: RequestHandler) -> str | None:
        from_proxy = self.auth_header_pat.match(handler.request.headers.get("Authorization", ""))
        return from_proxy[2] if from_proxy and from_proxy[1] == "token" else super().get_token(handler)

    def get_cookie_name(self, handler: RequestHandler) -> str:
        return f"ufa-{super().get_cookie_name(handler)}"


class WorkbenchVoila(Voila):
    """Set up in code alone: `initialize`, which reads voila.json and voila.py, is never called."""

    def __init__(
        self, environment: Mapping[str, str], private_folder: Path, *, token: str, base_url: str, theme: str
    ) -> None:
        # Templates and extensions of this environment come before any in the user's home folder.
        os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
        config = _page_config(theme)
        config.merge(kernel_config(environment, private_folder))
        super().__init__(config=config, token=token, base_url=base_url, log_level=logging.ERROR)
        self.identity_provider_class = TokenLogin
        # Logins then outlast a restart, and end when the token is renewed.
        self.cookie_secret = hashlib.sha256(f"cookies {token}".encode()).digest()
        self.notebook_path = str(TEMPLATE_FOLDER / "workbench.ipynb")
        self.connection_dir = str(private_folder)
        self.voila_configuration = VoilaConfiguration(parent=self)
        self.setup_template_dirs()
        self.template_paths = [str(TEMPLATE_FOLDER)]

    @asynccontextmanager
    async def serving(
        self, sockets: list[socket.socket], parent: KernelParent | None = None
    ) -> AsyncIterator[None]:
        """Answer requests on `sockets`; on leaving, shut every kernel down."""
        # Refused and mistyped requests are routine, and their addresses can hold the token.
        logging.getLogger("tornado.access").disabled = True
        logging.getLogger("tornado").setLevel(logging.ERROR)
        settings = self.init_settings()
        self.kernel_manager.kernel_parent = parent
        settings.update(
            jinja2_env=settings["voila_jinja2_env"],  # Our login and error pages.
            default_handler_class=Template404,
            websocket_max_message_size=LARGEST_MESSAGE_BYTES,
        )
        server = HTTPServer(Application(self._routes(), **settings), max_buffer_size=LARGEST_MESSAGE_BYTES)
        server.add_sockets(sockets)
        try:
            yield
        finally:
            server.stop()
            # Pages that are still loading fail when their kernels go, which is no news to the user.
            for logger in (self.log, logging.getLogger("tornado"), logging.getLogger("asyncio")):
                logger.setLevel(logging.CRITICAL)
            await server.close_all_connections()
            await self.kernel_manager.shutdown_pages()

    def _routes(self) -> list[Any]:
        routes: list[Any] = [(re.escape(self.base_url) + "alive/([0-9a-f-]+)", AliveHandler)]
        for pattern, handler, *options in self.init_handlers():
            if handler is TornadoVoilaHandler:
                routes.append((re.escape(self.base_url), PageHandler, *options))
            elif handler is FileFindHandler:
                routes.append((pattern, ExtensionHandler, *options))
            elif handler is not AllowListFileHandler:
                # Voila puts the base URL before all its routes but those of the login.
                prefix = self.base_url[:-1] if pattern in ("/login", "/logout") else ""
                routes.append((prefix + pattern, handler, *options))
        if self.base_url != "/":
            routes.append((re.escape(self.base_url[:-1]), RedirectHandler, {"url": self.base_url}))
        return routes


def _name_the_kernel(page_config: dict[str, Any], **_: Any) -> dict[str, Any]:
    return {**page_config, "kernelId": kernel_of_request.get()}


def _page_config(theme: str) -> Config:
    config = Config()
    config.VoilaConfiguration.theme = theme
    config.VoilaConfiguration.allow_template_override = "NO"
    config.VoilaConfiguration.attempt_fix_notebook = False
    config.VoilaConfiguration.extension_allowlist = BROWSER_EXTENSIONS
    config.VoilaConfiguration.page_config_hook = _name_the_kernel
    config.VoilaConfiguration.show_tracebacks = True  # The template shows only the error's message.
    # The limiter drops widget updates, which leaves the page wrong for good.
    config.ZMQChannelsWebsocketConnection.limit_rate = False
    # Otherwise reading the notebook writes a signature database to the user's home folder.
    config.NotebookNotary.db_file = ":memory:"
    config.NotebookNotary.secret = os.urandom(32)
    return config
