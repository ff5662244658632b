# Shows the workbench at workbench/, behind the Jupyter server's own login. See docs/teaching.md.
import secrets
import sysconfig
from pathlib import Path

import tornado.websocket

c = get_config()  # noqa: F821

# Others on the machine can reach the workbench's port, so it keeps its token, and the proxy supplies it.
token = secrets.token_hex(24)
c.ServerProxy.servers.update(
    {
        "workbench": {
            "command": [
                str(Path(sysconfig.get_path("scripts"), "ufa-widgets")),
                *("serve", "--no-browser", "--port", "{port}", "--base-url", "{base_url}workbench/"),
            ],
            "absolute_url": True,
            "environment": {"UFA_WIDGETS_TOKEN": token},
            "request_headers_override": {"Authorization": f"token {token}"},
            "timeout": 60,
            "launcher_entry": {"title": "Workbench"},
        }
    }
)

# A download is one message. The proxy has no option for their size, and reads this one, of 10 MiB.
tornado.websocket._default_max_message_size = 300 * 2**20
