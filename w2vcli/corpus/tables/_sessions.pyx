"""Turns sorted events into a line of text for each session."""

from libc.stdint cimport int64_t
from libc.string cimport memchr, memcmp


def join_sessions(bytes events, bytes session):
    """(text, last session), from whole `session TAB item` lines that follow one of `session`.

    Each item comes after a space, or after a newline if it starts a session. Its own spaces
    become NULs, as `INNER_SPACE` in text.py says.
    """
    cdef bytearray text = bytearray(len(events))
    cdef char *start = text
    cdef char *out = start
    cdef const char *place = events
    cdef const char *limit = place + len(events)
    cdef const char *last = session
    cdef const char *tab
    cdef bint is_same
    cdef int64_t last_length = len(session)
    with nogil:
        while place < limit:
            tab = <const char *>memchr(place, c"\t", limit - place)
            if last_length:
                is_same = tab - place == last_length and memcmp(place, last, last_length) == 0
                out[0] = c" " if is_same else c"\n"
                out += 1
            last, last_length = place, tab - place
            place = tab + 1
            while place[0] != c"\n":
                out[0] = 0 if place[0] == c" " else place[0]
                out += 1
                place += 1
            place += 1
    return start[:out - start], last[:last_length]
