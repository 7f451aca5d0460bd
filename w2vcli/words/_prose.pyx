"""Lowercases prose and blanks what lies between its words, ahead of the plain tokeniser."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

import unicodedata

import numpy as np

cdef enum Kind:
    UNSEEN  # not yet looked up
    GAP
    LETTER
    DIGIT
    MARK  # continues a word, but starts none
    APOSTROPHE  # stays between letters: don't
    QUOTE  # stays between Hebrew letters, where it marks an abbreviation
    POINT  # stays between digits: 3.14, 1,000
    JOINER  # stays within a word: the joiners of Persian and Indic scripts, l·l, and Hebrew's ״
    INVISIBLE  # a soft hyphen, a direction mark or a variation selector

cdef enum:
    CODE_POINTS = 0x110000
    STRAY = 0xDC80  # stands for any byte that is not UTF-8
    CAPITAL_SIGMA = 0x3A3
    FINAL_SIGMA = 0x3C2
    DOT_ABOVE = 0x307


# Filled on first sight of each character: all of Unicode would take a second.
cdef struct Character:
    uint8_t kind
    uint8_t is_cased

cdef Character characters[CODE_POINTS]
cdef uint32_t lowered[CODE_POINTS]


cdef Kind kind_of(str character):
    category = unicodedata.category(character)
    if character in "'\u2019":
        return APOSTROPHE
    if character == '"':
        return QUOTE
    if character == "\u05f3":  # Hebrew's geresh
        return MARK
    if character in ".,":
        return POINT
    if character in "\u200c\u200d\u00b7\u05f4":
        return JOINER
    if "\ufe00" <= character <= "\ufe0f" or (category == "Cf" and character != "\u200b"):
        return INVISIBLE
    if category[0] == "L" or category in ("Pc", "Cs"):
        return LETTER
    return DIGIT if category[0] == "N" else MARK if category[0] == "M" else GAP


cdef int learn(uint32_t code) except -1 with gil:
    character = chr(code)
    lowered[code] = ord(character.lower()[0])  # only İ has two, and plain i suits Turkish
    characters[code].is_cased = character.lower() != character.upper()
    characters[code].kind = kind_of(character)
    return 0


cdef inline int read_character(const uint8_t *text, uint32_t *code) except -1 nogil:
    """Decodes one character and returns its length. `text` must end in a NUL."""
    cdef int length = 1, index
    cdef uint32_t value = text[0]
    if value >= 0x80:
        length = 2 + (value >= 0xE0) + (value >= 0xF0)
        value = value & (0xFF >> (length + 1)) if 0xC2 <= value <= 0xF4 else CODE_POINTS
        for index in range(1, length):
            if value >= CODE_POINTS or text[index] & 0xC0 != 0x80:
                value = CODE_POINTS
                break
            value = value << 6 | text[index] & 0x3F
        if value >= CODE_POINTS or 0xD800 <= value < 0xE000 or utf8_length(value) != length:
            value, length = STRAY, 1
        if characters[value].kind == UNSEEN:
            learn(value)
    code[0] = value
    return length


cdef inline int utf8_length(uint32_t code) noexcept nogil:
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)


cdef inline uint8_t *write_character(uint8_t *out, uint32_t code) noexcept nogil:
    cdef int length = utf8_length(code), index
    for index in range(length - 1, 0, -1):
        out[index] = 0x80 | code & 0x3F
        code >>= 6
    out[0] = code if length == 1 else (0xFF00 >> length) & 0xFF | code
    return out + length


for ascii_code in range(0x80):
    learn(ascii_code)


cdef inline bint is_hebrew(uint32_t code) noexcept nogil:
    return 0x591 <= code <= 0x5F2 and characters[code].kind != GAP  # a letter, or a mark on one


cdef inline bint belongs_to_word(
    uint32_t previous, uint8_t kind, uint32_t following
) noexcept nogil:
    cdef uint8_t before = characters[previous].kind, after = characters[following].kind
    cdef bint in_word = before == LETTER or before == DIGIT or before == MARK
    if kind == QUOTE:
        return is_hebrew(previous) and is_hebrew(following) and after == LETTER
    if kind == APOSTROPHE and is_hebrew(previous):  # typed for a geresh, which may end a word
        return True
    if kind == APOSTROPHE or kind == JOINER:
        return in_word and (after == LETTER or (kind == JOINER and after == MARK))
    if kind == POINT:
        return before == DIGIT and after == DIGIT
    return kind == LETTER or kind == DIGIT or (kind == MARK and (in_word or before == JOINER))


cdef inline bint follows_cased(const uint8_t *start, const uint8_t *place) except -1 nogil:
    """Whether the last character before `place`, passing over accents, has case."""
    cdef uint32_t code
    while place > start:
        place -= 1
        while place > start and place[0] & 0xC0 == 0x80:
            place -= 1
        read_character(place, &code)
        if characters[code].kind != MARK and characters[code].kind != INVISIBLE:
            return characters[code].is_cased
    return False


def rewrite_prose(bytes text, bint lowercase, bint words_only):
    """`text` in lower case, or with a space for each character outside a word, or both."""
    cdef uint8_t[::1] buffer = np.empty(len(text) * 3 // 2 + 1, np.uint8)  # Ⱥ grows by a byte
    cdef const uint8_t *start = text
    cdef const uint8_t *place = start
    cdef const uint8_t *limit = place + len(text)
    cdef uint8_t *out = &buffer[0]
    cdef uint32_t code, previous = c" ", following
    cdef uint8_t kind
    cdef int length
    cdef int64_t run

    # What a byte becomes when that needs no context; 0 for the others.
    cdef uint8_t plain[256]
    for code in range(256):
        plain[code] = 0
        if code < 0x80 and not words_only or characters[code].kind in (LETTER, DIGIT):
            plain[code] = 0 if code >= 0x80 else lowered[code] if lowercase else code
        elif code < 0x80 and characters[code].kind == GAP:
            plain[code] = code if code in (0, 10, 13) else c" "

    with nogil:
        while place < limit:
            run = 0
            while plain[place[run]]:  # the final NUL stops this
                out[run] = plain[place[run]]
                run += 1
            if run:
                place, out, previous = place + run, out + run, out[run - 1]
                continue
            length = read_character(place, &code)
            kind = characters[code].kind
            following = code
            if kind != LETTER or code == CAPITAL_SIGMA:
                read_character(place + length, &following)
            if (words_only and kind == INVISIBLE) or (
                lowercase and code == DOT_ABOVE and place > start and (place - 1)[0] == c"I"
            ):  # I and a dot are İ, which becomes a plain i
                place += length
                continue
            if words_only and not belongs_to_word(previous, kind, following):
                code = c" "
            elif words_only and kind == APOSTROPHE:
                code = c"'"
            if code == STRAY:
                out[0] = place[0]
                out += 1
            elif not lowercase:
                out = write_character(out, code)
            elif code == CAPITAL_SIGMA and (
                follows_cased(start, place) and not characters[following].is_cased
            ):
                out = write_character(out, FINAL_SIGMA)
            else:
                out = write_character(out, lowered[code])
            previous = code
            place += length
    return (&buffer[0])[:out - &buffer[0]]
