"""The server's handle on the process that holds the GPU."""

import signal
import socket
import threading

from matching.vision.errors import DeviceFault
from matching.vision.results import Code, Failure
from matching.vision.sandbox.messages import CheckDevice, DeviceState, Start
from matching.vision.sandbox.process import Process


class DeviceProcess(Process):
    program = "matching.vision.device.host"
    title = "The GPU's process"
    passed_on = (*Process.passed_on, "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")

    def __init__(self, start: Start) -> None:
        self._asking = threading.Lock()
        self._fault = ""
        self._door, theirs = socket.socketpair()
        try:
            super().__init__(start, theirs)
        except BaseException:
            self._door.close()
            raise

    def connect(self) -> socket.socket:
        """For a new analysis process to inherit."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._door, [b"+"], [theirs.fileno()])
            except OSError:
                ours.close()
                raise DeviceFault("The GPU's process has ended.") from None
        return ours

    def check(self, *, try_it: bool = True) -> DeviceState:
        """Raises `DeviceFault` with the cause, unless a run goes through."""
        with self._asking:
            if not self._fault:
                state = self._exchange(CheckDevice(try_it), DeviceState, self._start.deadline, None)
                self._fault = self._cause(state) if isinstance(state, Failure) else state.fault
            if self._fault:
                raise DeviceFault(f"The GPU failed. {self._fault}")
            assert isinstance(state, DeviceState)
            return state

    def close(self) -> None:
        self.kill()
        with self._asking:
            self._fault = self._fault or "Its process was stopped."
            self.stop()
            self._door.close()

    def _cause(self, failure: Failure) -> str:
        if failure.code is Code.TIMEOUT:
            return f"It gave no answer in {self._start.deadline:.0f} seconds."
        if failure.code is Code.OUT_OF_MEMORY:
            return "Its process took too much of the machine's memory."
        status = self._child.returncode
        return f"Its process ended: {signal.strsignal(-status) if status < 0 else f'status {status}'}."
