"""Registers the server with systemd, launchd or Task Scheduler, so that it starts at login."""

import getpass
import os
import plistlib
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from xml.sax.saxutils import escape

from memsea.core.errors import MemseaError
from memsea.home import home
from memsea.locations import settings_folder
from memsea.setup.launcher import own_program

DESCRIPTION = "Memsea: long-term memory for AI agents"
STOP_SECONDS = 30


class ServiceManager(ABC):
    kind: str
    path: Path  # of the definition
    encoding = "utf-8"

    @abstractmethod
    def definition(self) -> str: ...

    @abstractmethod
    def start(self) -> None:
        """Register the definition, which is on disk, and start it afresh."""

    @abstractmethod
    def stop(self) -> None:
        """Stop it and take it out of the manager."""

    @abstractmethod
    def is_registered(self) -> bool: ...


class Systemd(ServiceManager):
    kind = "systemd user unit"
    unit = "memsea.service"

    def __init__(self) -> None:
        self.path = settings_folder() / "systemd" / "user" / self.unit

    def definition(self) -> str:
        # systemd refuses a program with a quote in its path, but takes one in an argument.
        command = " ".join(map(_quote_for_systemd, ["/usr/bin/env", own_program(), *_arguments()]))
        return (
            f"[Unit]\nDescription={DESCRIPTION}\n\n"
            f"[Service]\nExecStart={command}\nRestart=on-failure\nRestartSec=10\n"
            f"TimeoutStopSec={STOP_SECONDS}\n\n"
            "[Install]\nWantedBy=default.target\n"
        )

    def start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.unit)
        _run("systemctl", "--user", "restart", self.unit)

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.unit)

    def is_registered(self) -> bool:
        return _succeeds("systemctl", "--user", "is-enabled", self.unit)


class Launchd(ServiceManager):
    kind = "launchd agent"
    label = "memsea.server"

    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{self.label}.plist"

    def definition(self) -> str:
        job = {
            "Label": self.label,
            "ProgramArguments": [own_program(), *_arguments()],
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ExitTimeOut": STOP_SECONDS,
            # Hooks wait for it, so it must not be throttled as background work is.
            "ProcessType": "Interactive",
        }
        return plistlib.dumps(job).decode()

    def start(self) -> None:
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        _run("launchctl", "bootout", f"{self._domain}/{self.label}")

    def is_registered(self) -> bool:
        return _succeeds("launchctl", "print", f"{self._domain}/{self.label}")

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"


class TaskScheduler(ServiceManager):
    kind = "scheduled task"
    encoding = "utf-16"
    task = "Memsea"

    def __init__(self) -> None:
        self.path = home() / "service-task.xml"

    def definition(self) -> str:
        # memsea.exe would keep a console window open. -P keeps the folder's modules from loading.
        windowless = Path(sys.executable).with_name("pythonw.exe")
        arguments = ["-P", "-c", "from memsea.cli.main import main; main()", *_arguments()]
        user = escape("\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()])))
        # RestartOnFailure covers only a failure to start. So a trigger fires every minute, and
        # is ignored while the server runs.
        return f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{DESCRIPTION}</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>"{escape(str(windowless))}"</Command>
      <Arguments>{escape(subprocess.list2cmdline(arguments))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""

    def start(self) -> None:
        _run("schtasks", "/Create", "/TN", self.task, "/XML", str(self.path), "/F")
        _run("schtasks", "/Run", "/TN", self.task)

    def stop(self) -> None:
        _succeeds("schtasks", "/Change", "/TN", self.task, "/DISABLE")  # or it could start again
        _succeeds("schtasks", "/End", "/TN", self.task)  # it may not be running
        _run("schtasks", "/Delete", "/TN", self.task, "/F")

    def is_registered(self) -> bool:
        return _succeeds("schtasks", "/Query", "/TN", self.task)


def platform_manager() -> ServiceManager:
    by_platform: dict[str, type[ServiceManager]] = {"win32": TaskScheduler, "darwin": Launchd}
    return by_platform.get(sys.platform, Systemd)()


def _arguments() -> list[str]:
    return ["service", "run", "--home", str(home())]


def _quote_for_systemd(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"}
    return '"' + word.translate(str.maketrans(escapes)) + '"'


def _run(*command: str) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise MemseaError(f"{command[0]} cannot be run: {error.strerror}.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).strip() or f"exit code {done.returncode}"
        raise MemseaError(f"`{' '.join(command)}` failed: {said.rstrip('.')}.")


def _succeeds(*command: str) -> bool:
    try:
        _run(*command)
    except MemseaError:
        return False
    return True
