"""The few calls of Windows that Python does not offer, with their constants."""

import ctypes
import os
import sys
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPDWORD, LPVOID

from w2vcli.system.streams import StrPath

assert sys.platform == "win32"  # for mypy

GENERIC_READ, GENERIC_WRITE, DELETE = 1 << 31, 1 << 30, 1 << 16
SHARE_WRITE, SHARE_ALL = 2, 7
CREATE_NEW, OPEN_EXISTING, OPEN_ALWAYS = 1, 3, 4
ERROR_SHARING_VIOLATION = 32

_ACCESS_LIST = 4  # DACL_SECURITY_INFORMATION
_MOST_SECURITY_BYTES = 1 << 17  # an access list has at most 64 kB

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.argtypes = [LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE]
_kernel.CreateFileW.restype = HANDLE
_kernel.CloseHandle.argtypes = [HANDLE]
_kernel.VirtualUnlock.argtypes = [LPVOID, ctypes.c_size_t]
_security = ctypes.WinDLL("advapi32", use_last_error=True)
_security.GetFileSecurityW.argtypes = [LPCWSTR, DWORD, LPVOID, DWORD, LPDWORD]
_security.SetFileSecurityW.argtypes = [LPCWSTR, DWORD, LPVOID]


class _MemoryStatus(ctypes.Structure):
    _fields_ = (
        ("length", DWORD),
        ("load", DWORD),
        ("physical", ctypes.c_uint64),
        ("others", ctypes.c_uint64 * 6),
    )


def create_file(path: StrPath, access: int, sharing: int, creation: int) -> int:
    """A handle, which no child process inherits."""
    name = os.fspath(path)
    if "\0" in name:
        raise ValueError("embedded null character")
    handle: int = _kernel.CreateFileW(name, access, sharing, None, creation, 0, None)
    if handle == HANDLE(-1).value:
        raise _last_error(name)
    return handle


def close_handle(handle: int) -> None:
    _kernel.CloseHandle(handle)


def copy_access_list(old: StrPath, new: StrPath) -> None:
    buffer, size = ctypes.create_string_buffer(_MOST_SECURITY_BYTES), DWORD()
    if not _security.GetFileSecurityW(os.fspath(old), _ACCESS_LIST, buffer, len(buffer), size):
        raise _last_error(old)
    if not _security.SetFileSecurityW(os.fspath(new), _ACCESS_LIST, buffer):
        raise _last_error(new)


def physical_memory() -> int:
    status = _MemoryStatus(ctypes.sizeof(_MemoryStatus))
    if not _kernel.GlobalMemoryStatusEx(ctypes.byref(status)):
        raise _last_error(None)
    return int(status.physical)


def drop_pages(address: int, size: int) -> None:
    """Unlocking pages that are not locked takes them out of the process's working set."""
    _kernel.VirtualUnlock(address, size)


def _last_error(path: StrPath | None) -> OSError:
    code = ctypes.get_last_error()
    return OSError(None, ctypes.FormatError(code).rstrip(". \r\n"), path, code)
