"""A kernel ends quietly, whichever of its threads is the slower."""

from jupyter_client.manager import KernelManager

from ufa_widgets.app.server.kernels import ThisInterpreter

# Holds the control thread after it has told the main thread to end, as a busy machine can.
SLOW_CONTROL_THREAD = """
import os, time
kernel = get_ipython().kernel

# Exit empties the globals, hence the defaults.
async def shut_down_slowly(*request, kernel=kernel, os=os, time=time):
    await kernel.shutdown_request(*request)
    time.sleep(0.3)
    os.write(2, b"closed too early" if kernel.iopub_thread.closed else b"still open")

kernel.control_handlers["shutdown_request"] = shut_down_slowly
"""


def test_a_kernel_keeps_its_sockets_until_it_has_answered_the_shutdown(tmp_path):
    manager = KernelManager(kernel_spec_manager=ThisInterpreter())
    printed = tmp_path / "printed.txt"
    with printed.open("wb") as sink:
        manager.start_kernel(stderr=sink)
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=60)
        assert client.execute_interactive(SLOW_CONTROL_THREAD, timeout=60)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
    assert printed.read_text() == "still open"
